package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/knowledge"
)

// An entry is stored as JSON Lines, a record a line, in one S2 block. If that is too large for a
// message, all but its last piece go first, on partSubject, and the entry's own message lists
// their sequences. Pieces that no entry lists mean nothing, so a crash part-way stores nothing.
const (
	countKey = "Mapek-Records"
	partKey  = "Mapek-Part"
	// partSize leaves room for headers in NATS's default payload of 1 MiB.
	partSize = 768 << 10
)

// Batch is an entry being put together. The zero Batch is empty.
type Batch struct {
	text  []byte
	count int
}

// Add encodes records at once, so the caller may reuse them. On an error it adds none.
func (b *Batch) Add(records ...knowledge.Record) error {
	text := b.text
	for _, record := range records {
		// Marshal also checks the line, so nothing is stored that cannot be read back.
		line, err := json.Marshal(record)
		if err != nil {
			return err
		}
		text = append(append(text, line...), '\n')
	}
	b.text, b.count = text, b.count+len(records)
	return nil
}

// Size returns the bytes that the records take before compression.
func (b *Batch) Size() int { return len(b.text) }

// Entry is a batch as read from the log.
type Entry struct {
	// Writer is the name that it was appended under.
	Writer string
	// Sequence rises from each entry to the next, sometimes by more than 1.
	Sequence uint64
	// Size is that of the [Batch].
	Size int

	// before is the number of records in earlier entries.
	before uint64
	count  uint64
	block  []byte
}

// Records decodes the entry, and gives each record its position.
func (e Entry) Records() ([]knowledge.Record, error) {
	text, err := s2.Decode(nil, e.block)
	if err != nil {
		return nil, damaged(e.Sequence, err)
	}
	records := make([]knowledge.Record, 0, bytes.Count(text, []byte{'\n'}))
	for line := range bytes.Lines(text) {
		var record knowledge.Record
		if err := record.UnmarshalJSON(line); err != nil {
			return nil, damaged(e.Sequence, err)
		}
		record.Position = e.before + uint64(len(records)) + 1
		records = append(records, record)
	}
	if uint64(len(records)) != e.count {
		return nil, damaged(e.Sequence, fmt.Errorf("it holds %d records and announces %d", len(records), e.count))
	}
	return records, nil
}

// load makes an entry of its message and the pieces that the message lists.
func (l *Log) load(ctx context.Context, message *jetstream.RawStreamMsg) (entry Entry, err error) {
	if err := checkFormat(message.Header.Get(formatKey)); err != nil {
		return Entry{}, fmt.Errorf("message %d of the log: %w", message.Sequence, err)
	}
	entry = Entry{Writer: strings.TrimPrefix(message.Subject, entryPrefix), Sequence: message.Sequence}
	if entry.count, err = strconv.ParseUint(message.Header.Get(countKey), 10, 64); err != nil {
		return Entry{}, damaged(message.Sequence, err)
	}
	for _, listed := range message.Header.Values(partKey) {
		sequence, err := strconv.ParseUint(listed, 10, 64)
		if err != nil {
			return Entry{}, damaged(message.Sequence, err)
		}
		part, err := l.stream.GetMsg(ctx, sequence)
		if err != nil {
			return Entry{}, fmt.Errorf("read message %d of the log: %w", sequence, err)
		}
		entry.block = append(entry.block, part.Data...)
	}
	entry.block = append(entry.block, message.Data...)
	if entry.Size, err = s2.DecodedLen(entry.block); err != nil {
		return Entry{}, damaged(message.Sequence, err)
	}
	return entry, nil
}

func damaged(sequence uint64, err error) error {
	return fmt.Errorf("the log is damaged at message %d: %w", sequence, err)
}
