package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Messages name each other by sequence, so a rebuilt log has a stand-in for each that was lost.
const (
	// lostWriter has the entries that stand for lost ones. They count records, and hold none.
	lostWriter = "lost"
	// fillerTopic has the messages that stand for lost snapshots and pieces.
	fillerTopic = "filler"
)

// Gap is a stretch of the log that was lost.
type Gap struct {
	// After is the position before it.
	After uint64
	// Writes counts its messages. Records counts what they held, and is an estimate unless Exact.
	Writes, Records uint64
	Exact           bool
	// From and Until are when the messages on either side were stored, or zero if there is none.
	From, Until time.Time
}

// rebuilder copies what is readable of a log to a new one.
type rebuilder struct {
	*survey
	to   *Log
	loss *Loss
	// at is the end of what has been copied, and stored the time of the last readable message.
	at     Cursor
	stored time.Time
	// inGap says that the last gap has not ended.
	inGap bool
	// positionUnsure says that a gap of unknown size has ended since the last known place.
	positionUnsure bool
}

func (b *rebuilder) copyEntries(ctx context.Context, from *remains) error {
	if err := b.begin(ctx); err != nil {
		return err
	}
	err := from.each(ctx, func(message *jetstream.RawStreamMsg) error {
		if !b.slots[message.Sequence].readable || message.Sequence < b.First {
			return nil
		}
		if err := b.standInUpTo(ctx, message.Sequence-1); err != nil {
			return err
		}
		return b.copy(ctx, from.topicOf(message), message)
	})
	if err != nil {
		return err
	}
	return b.standInUpTo(ctx, b.Last)
}

// begin creates the stream. If the snapshot that tells where it starts is lost, one with no state goes first.
func (b *rebuilder) begin(ctx context.Context) error {
	b.at = Cursor{Sequence: b.First - 1, Position: b.start}
	if b.First == 1 || b.origins[b.First-1] {
		return b.to.entries.beginRestore(ctx, b.First)
	}
	if err := b.to.entries.beginRestore(ctx, b.First-1); err != nil {
		return err
	}
	return b.to.putEmpty(ctx, snapshotTopic+Ledger, cursorKey, Cursor{Sequence: b.First - 2, Position: b.start})
}

func (b *rebuilder) copy(ctx context.Context, topic string, message *jetstream.RawStreamMsg) error {
	dropConditions(message.Header)
	shelf := b.to.entries
	_, err := shelf.publish(ctx, &nats.Msg{Subject: shelf.prefix + topic, Header: message.Header, Data: message.Data})
	if b.inGap {
		gap := &b.loss.Gaps[len(b.loss.Gaps)-1]
		gap.Until = message.Time.UTC()
		b.positionUnsure = !gap.Exact
	}
	if _, known := b.places[message.Sequence]; known {
		b.positionUnsure = false
	}
	b.at = Cursor{Sequence: message.Sequence, Position: b.at.Position + b.slots[message.Sequence].records}
	b.stored = message.Time.UTC()
	b.inGap = false
	return err
}

func (b *rebuilder) standInUpTo(ctx context.Context, last uint64) (err error) {
	for b.at.Sequence < last && err == nil {
		b.at.Sequence++
		switch lost := b.slots[b.at.Sequence]; {
		case lost.readable:
			err = fmt.Errorf("message %d could be read once, but not again", b.at.Sequence)
		case lost.lostEntry():
			standIn := summary{Records: b.noteLost(lost), Clock: b.places[b.at.Sequence].Clock}
			err = b.to.putEmpty(ctx, entryTopic+lostWriter, summaryKey, standIn)
		default:
			if lost.topic != partTopic && lost.topic != fillerTopic {
				b.loss.Snapshots++
			}
			err = b.to.putEmpty(ctx, fillerTopic, summaryKey, summary{})
		}
	}
	return err
}

// noteLost adds an entry to the gaps, and returns the number of records that it stands for.
func (b *rebuilder) noteLost(lost slot) (records uint64) {
	records = lost.records
	if lost.placed {
		records = lost.end - min(lost.end, b.at.Position)
	}
	if !b.inGap {
		b.loss.Gaps = append(b.loss.Gaps, Gap{After: b.at.Position, From: b.stored})
	}
	gap := &b.loss.Gaps[len(b.loss.Gaps)-1]
	gap.Writes++
	gap.Records += records
	gap.Exact = lost.placed && !b.positionUnsure
	b.at.Position += records
	b.inGap = true
	return records
}

func (l *Log) putEmpty(ctx context.Context, topic, key string, value any) error {
	_, err := l.entries.put(ctx, topic, key, value, nil)
	return err
}

// copyArchive copies the readable pages. A page that follows a loss also gets the lost decisions
// that the log still has. Those after the last page are archived as usual, when the log is trimmed.
func (b *rebuilder) copyArchive(ctx context.Context, from *remains) error {
	if err := b.to.archive.beginRestore(ctx, 1); err != nil {
		return err
	}
	parts := map[uint64][]byte{}
	var through, previous, written uint64
	followsLoss := true
	return from.each(ctx, func(message *jetstream.RawStreamMsg) error {
		followsLoss = followsLoss || message.Sequence != previous+1
		previous = message.Sequence
		if from.topicOf(message) == partTopic {
			parts[message.Sequence] = message.Data
			return nil
		}
		text, at, err := joinPage(message, parts)
		clear(parts)
		if err != nil {
			followsLoss = true
			return nil //nolint:nilerr // the survey has counted it
		}
		if followsLoss {
			text, err = b.refill(ctx, through, at, text)
			if err != nil {
				return err
			}
		}
		through = at.Position
		followsLoss = false
		written, err = b.to.putPage(ctx, text, at, written)
		return err
	})
}

func joinPage(message *jetstream.RawStreamMsg, parts map[uint64][]byte) (text []byte, at Cursor, err error) {
	var block []byte
	for _, sequence := range partsOf(message) {
		if parts[sequence] == nil {
			return nil, at, errMissing
		}
		block = append(block, parts[sequence]...)
	}
	text, err = s2.Decode(nil, append(block, message.Data...))
	at, headerErr := readHeader[Cursor](message, cursorKey)
	return text, at, errors.Join(err, headerErr)
}

// refill puts the log's decisions between a position and a page in front of the page's text.
func (b *rebuilder) refill(ctx context.Context, after uint64, pageEnd Cursor, text []byte) ([]byte, error) {
	next := archived{Position: pageEnd.Position + 1}
	if line, _, found := bytes.Cut(text, []byte("\n")); found {
		if err := json.Unmarshal(line, &next); err != nil {
			return nil, err
		}
	}
	var page bytes.Buffer
	for record, err := range b.to.decoded(ctx, after, Entry.timeline) {
		if err != nil {
			return nil, err
		}
		if record.Position >= next.Position {
			break
		}
		if err := json.NewEncoder(&page).Encode(archived{record.Position, record}); err != nil {
			return nil, err
		}
	}
	return append(page.Bytes(), text...), nil
}
