package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/knowledge"
)

// ErrOvertaken says that the log holds an entry under a writer's name which it did not write.
var ErrOvertaken = errors.New("another writer of the same name has appended since")

// Writer appends entries under one name. It is for one goroutine at a time.
type Writer struct {
	log      *Log
	name     string
	previous uint64
}

// Tail is where a writer had got to when it was opened. It is zero for a new writer.
type Tail struct {
	// Sequence is that of its last entry.
	Sequence uint64
	// Record is the last one in that entry, without its position.
	Record knowledge.Record
}

// Writer continues from the last entry under a name, which must be one word of the program's own.
func (l *Log) Writer(ctx context.Context, name string) (*Writer, Tail, error) {
	last, err := l.last(ctx, name)
	if err != nil {
		return nil, Tail{}, err
	}
	tail := Tail{Sequence: last.Sequence}
	if last.count > 0 {
		records, err := last.Records()
		if err != nil {
			return nil, Tail{}, err
		}
		tail.Record = records[len(records)-1]
		tail.Record.Position = 0
	}
	return &Writer{log: l, name: name, previous: last.Sequence}, tail, nil
}

// Append stores a batch as one entry and returns its sequence. After an error the entry may be
// stored or not, but never in part; if it is, every further append fails with [ErrOvertaken].
func (w *Writer) Append(ctx context.Context, batch *Batch) (uint64, error) {
	message := nats.NewMsg(entryPrefix + w.name)
	message.Header.Set(formatKey, strconv.Itoa(format))
	message.Header.Set(countKey, strconv.Itoa(batch.count))
	message.Data = s2.Encode(nil, batch.text)
	for ; len(message.Data) > partSize; message.Data = message.Data[partSize:] {
		ack, err := w.log.jetStream.Publish(ctx, partSubject, message.Data[:partSize])
		if err != nil {
			return 0, fmt.Errorf("append to the log: %w", err)
		}
		message.Header.Add(partKey, strconv.FormatUint(ack.Sequence, 10))
	}
	ack, err := w.log.jetStream.PublishMsg(ctx, message, jetstream.WithExpectLastSequencePerSubject(w.previous))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		err = ErrOvertaken
	}
	if err != nil {
		return 0, fmt.Errorf("append to the log: %w", err)
	}
	w.previous = ack.Sequence
	return ack.Sequence, nil
}
