package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/knowledge"
)

// An entry's text is JSON Lines, a record a line.
const summaryKey = "Mapek-Entry"

// summary is what a reader can know of an entry without decoding it.
type summary struct {
	Records uint64 `json:"records"`
	// Decisions counts the records that the timeline shows, so operators' orders too.
	Decisions int `json:"decisions,omitempty"`
	// Clock is the least stamp that an input after this entry may have.
	Clock time.Time `json:"clock,omitzero"`
}

// Cursor is a place between two messages. No writer knows it, so every reader works it out.
type Cursor struct {
	Sequence uint64 `json:"sequence"`
	// Position is the number of records before it.
	Position uint64 `json:"position"`
	// Clock is the least stamp that the next input may have.
	Clock time.Time `json:"clock,omitzero"`
}

// Batch is an entry being put together. The zero Batch is empty.
type Batch struct {
	text []byte
	summary
}

// Add encodes records at once, so the caller may reuse them. On an error it adds none.
func (b *Batch) Add(records ...knowledge.Record) error {
	grown := *b
	for _, record := range records {
		line, err := record.MarshalJSON()
		if err != nil {
			return err
		}
		// Nothing is stored that cannot be read back, such as data nested to the very limit.
		if err := jx.DecodeBytes(line).Validate(); err != nil {
			return err
		}
		grown.text = append(append(grown.text, line...), '\n')
		grown.Records++
		if _, shown := record.Entry(); shown {
			grown.Decisions++
		}
		if record.Input == 0 {
			grown.Clock = record.Time
			if tick, ok := record.Body.(*knowledge.Tick); ok && tick.Final {
				grown.Clock = record.Time.Add(time.Nanosecond)
			}
		}
	}
	*b = grown
	return nil
}

// Size returns the bytes that the records take before compression.
func (b *Batch) Size() int { return len(b.text) }

// Entry is a batch as read from the log.
type Entry struct {
	// Writer is the name that it was appended under.
	Writer string
	// End is the place after it. Its sequence rises from each entry to the next, sometimes by more than 1.
	End Cursor
	// Size is that of the [Batch].
	Size   int
	Stored time.Time

	start   Cursor
	summary summary
	block   []byte
}

// Records decodes the entry, and gives each record its position.
func (e Entry) Records() ([]knowledge.Record, error) { return e.RecordsWithout() }

// RecordsWithout is like [Entry.Records], but saves time by leaving the bodies of some kinds empty.
func (e Entry) RecordsWithout(unread ...knowledge.Kind) ([]knowledge.Record, error) {
	text, err := e.text(nil)
	if err != nil || e.Writer == lostWriter {
		return nil, err
	}
	var records []knowledge.Record
	for line := range bytes.Lines(text) {
		var record knowledge.Record
		if err := record.UnmarshalJSON(emptied(line, unread)); err != nil {
			return nil, damaged(e.End.Sequence, err)
		}
		record.Position = e.start.Position + uint64(len(records)) + 1
		// Several processes may stamp inputs, each by its own clock, and the log's never goes back.
		if record.Input == 0 && record.Time.Before(e.start.Clock) {
			record.Time = e.start.Clock
			if tick, ok := record.Body.(*knowledge.Tick); ok {
				tick.Final = false // more may follow with this stamp
			}
		}
		records = append(records, record)
	}
	if uint64(len(records)) != e.summary.Records {
		return nil, damaged(e.End.Sequence, fmt.Errorf("it holds %d records and announces %d", len(records), e.summary.Records))
	}
	return records, nil
}

// Encoded returns the JSON of each of [Entry.Records], and the position of the first. It is far faster than
// encoding those again, since most are as they were stored.
func (e Entry) Encoded() (texts [][]byte, first uint64, err error) {
	text, err := e.text(nil)
	if err != nil || e.Writer == lostWriter {
		return nil, 0, err
	}
	for line := range bytes.Lines(text) {
		stored := Line{text: bytes.TrimSuffix(line, []byte("\n"))}
		isRestamped := e.Writer == Intake && stored.Time().Before(e.start.Clock)
		if isRestamped || !jx.Valid(stored.text) {
			return e.encodedAgain()
		}
		texts = append(texts, stored.text)
	}
	if uint64(len(texts)) != e.summary.Records {
		return e.encodedAgain()
	}
	return texts, e.start.Position + 1, nil
}

// encodedAgain is for an entry in which [Entry.Records] has something to correct, or damage to report.
func (e Entry) encodedAgain() (texts [][]byte, first uint64, err error) {
	records, err := e.Records()
	if err != nil {
		return nil, 0, err
	}
	for _, record := range records {
		text, err := record.MarshalJSON()
		if err != nil {
			return nil, 0, err
		}
		texts = append(texts, text)
	}
	return texts, e.start.Position + 1, nil
}

// timeline returns the records that hold a decision or an order, and spends no time on an entry that has none.
func (e Entry) timeline() ([]knowledge.Record, error) {
	if e.summary.Decisions == 0 {
		return nil, nil
	}
	records, err := e.Records()
	return slices.DeleteFunc(records, func(record knowledge.Record) bool {
		_, shown := record.Entry()
		return !shown
	}), err
}

// load makes an entry of the message that follows a place.
func (l *Log) load(ctx context.Context, start Cursor, message *jetstream.RawStreamMsg) (entry Entry, err error) {
	entry = Entry{Writer: strings.TrimPrefix(l.entries.topicOf(message), entryTopic), Stored: message.Time, start: start}
	entry.summary, err = readHeader[summary](message, summaryKey)
	if err != nil {
		return Entry{}, err
	}
	entry.block, err = l.entries.block(ctx, message)
	if err != nil {
		return Entry{}, err
	}
	entry.Size, err = s2.DecodedLen(entry.block)
	if err != nil {
		return Entry{}, damaged(message.Sequence, err)
	}
	clock := slices.MaxFunc([]time.Time{start.Clock, entry.summary.Clock}, time.Time.Compare)
	entry.End = Cursor{message.Sequence, start.Position + entry.summary.Records, clock}
	return entry, nil
}

// readHeader returns the value that [shelf.put] stored under a key. It refuses a format that is too new.
func readHeader[T any](message *jetstream.RawStreamMsg, key string) (value T, err error) {
	if err := CheckFormat(message.Header.Get(formatKey)); err != nil {
		return value, fmt.Errorf("message %d of the log: %w", message.Sequence, err)
	}
	if err := json.Unmarshal([]byte(message.Header.Get(key)), &value); err != nil {
		return value, damaged(message.Sequence, err)
	}
	return value, nil
}
