package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/knowledge"
)

// The archive keeps decisions and orders for longer than the log does. It is a row of pages, each with
// those up to the place in its header, as JSON Lines.
const (
	pageTopic = "page"
	pageSize  = 1 << 20
)

// archived is a line of a page. [linesOfPage] relies on the order of its fields.
type archived struct {
	Position uint64           `json:"position"`
	Record   knowledge.Record `json:"record"`
}

// Decisions is [Log.Timeline] without the orders.
func (l *Log) Decisions(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return func(yield func(knowledge.Record, error) bool) {
		for record, err := range l.Timeline(ctx, after) {
			_, isOrder := record.Body.(*knowledge.Command)
			if !isOrder && !yield(record, err) {
				return
			}
		}
	}
}

// Timeline yields the records after a position that hold a decision or an order, from the archive and
// then from the log. An error ends them. If some kinds of [knowledge.Record.Entry] are given, it decodes no others.
func (l *Log) Timeline(ctx context.Context, after uint64, kinds ...knowledge.Kind) iter.Seq2[knowledge.Record, error] {
	return func(yield func(knowledge.Record, error) bool) {
		for line, err := range l.timelineLines(ctx, after) {
			if err != nil {
				yield(knowledge.Record{}, err)
				return
			}
			if line.Position <= after || len(kinds) > 0 && !slices.Contains(kinds, line.entryKind()) {
				continue
			}
			record, err := line.Record()
			if err != nil {
				yield(knowledge.Record{}, err)
				return
			}
			if _, shown := record.Entry(); shown && !yield(record, nil) {
				return
			}
		}
	}
}

// timelineLines yields the lines of the pages and entries that reach beyond a position. An error ends them.
func (l *Log) timelineLines(ctx context.Context, after uint64) iter.Seq2[*Line, error] {
	return func(yield func(*Line, error) bool) {
		wanted := true
		emit := func(line *Line) bool {
			wanted = yield(line, nil)
			return wanted
		}
		through, err := l.readArchive(ctx, after, emit)
		if err == nil && wanted {
			err = l.readUnarchived(ctx, max(after, through), emit)
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// readUnarchived emits the lines of the log itself that come after a position.
func (l *Log) readUnarchived(ctx context.Context, after uint64, emit func(*Line) bool) error {
	for entry, err := range l.Stored(ctx, after) {
		if err != nil {
			return err
		}
		lines, err := entry.Lines()
		if err != nil {
			return err
		}
		for i := range lines {
			if lines[i].Position > after && !emit(&lines[i]) {
				return nil
			}
		}
	}
	return nil
}

// readArchive emits the pages that reach beyond a position, and returns the position that they reach.
func (l *Log) readArchive(ctx context.Context, after uint64, emit func(*Line) bool) (through uint64, err error) {
	last, err := asFiled(l.archive.last(ctx, pageTopic))
	if err != nil || last.at.Position <= after {
		return 0, err
	}
	next, err := l.firstPage(ctx, func(end Cursor) bool { return end.Position > after }, last.sequence())
	for err == nil {
		var page filed
		page, err = asFiled(l.archive.from(ctx, next, pageTopic))
		if err != nil || page.message == nil {
			break
		}
		next = page.sequence() + 1
		through = page.at.Position
		lines, err := l.linesOf(ctx, page)
		if err != nil {
			return 0, err
		}
		for i := range lines {
			if !emit(&lines[i]) {
				return through, nil
			}
		}
	}
	return through, err
}

// firstPage returns a sequence from which the next page is the first whose end is beyond some place.
func (l *Log) firstPage(ctx context.Context, beyond func(Cursor) bool, high uint64) (low uint64, err error) {
	for low < high {
		middle := low + (high-low)/2
		page, err := asFiled(l.archive.from(ctx, middle, pageTopic))
		if err != nil {
			return 0, err
		}
		if beyond(page.at) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low, nil
}

// archiveUpTo copies the decisions that the archive lacks. If it fails with [ErrOvertaken],
// another process is doing so.
func (l *Log) archiveUpTo(ctx context.Context, origin, end Cursor) error {
	last, err := asFiled(l.archive.last(ctx, pageTopic))
	if err != nil {
		return err
	}
	start, previous := origin, last.sequence()
	if last.at.Sequence > origin.Sequence {
		start = last.at
	}
	var page bytes.Buffer
	for entry, err := range l.Between(ctx, start, end.Sequence) {
		if err == nil {
			err = addDecisions(&page, entry)
		}
		if err == nil && (page.Len() >= pageSize || entry.End.Sequence == end.Sequence) {
			previous, err = l.putPage(ctx, page.Bytes(), entry.End, previous)
			page.Reset()
		}
		if err != nil {
			return fmt.Errorf("archive decisions: %w", err)
		}
	}
	return nil
}

func addDecisions(page *bytes.Buffer, entry Entry) error {
	records, err := entry.timeline()
	for _, record := range records {
		if err := json.NewEncoder(page).Encode(archived{record.Position, record}); err != nil {
			return err
		}
	}
	return err
}

func (l *Log) putPage(ctx context.Context, text []byte, through Cursor, previous uint64) (uint64, error) {
	return l.archive.put(ctx, pageTopic, cursorKey, through, text, jetstream.WithExpectLastSequencePerSubject(previous))
}

// LimitArchive has the archive forget its oldest decisions beyond an age and a size.
func (l *Log) LimitArchive(ctx context.Context, age time.Duration, bytes int64) error {
	info, err := l.archive.info(ctx)
	if err != nil || (info.Config.MaxAge == age && info.Config.MaxBytes == bytes) {
		return err
	}
	config := info.Config
	config.MaxAge, config.MaxBytes, config.Duplicates = age, bytes, min(config.Duplicates, age)
	return l.archive.reconfigure(ctx, config)
}
