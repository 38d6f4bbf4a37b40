package bus

import (
	"context"
	"iter"
	"math"
	"sort"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// A mark is set after so many messages or bytes, which bounds what a reader skips to reach a position.
	markEvery, markBytes = 256, 1 << 20
	maxMarks             = 1024
)

// Follow yields the entries after a place, and waits for new ones. It ends with an error, at the
// latest that of the context. A process has one follower.
func (l *Log) Follow(ctx context.Context, after Cursor) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		l.mark(after)
		marked := after.Sequence
		bytes := 0
		for entry, err := range l.Between(ctx, after, math.MaxUint64) {
			if err != nil {
				yield(entry, err)
				return
			}
			bytes += entry.Size
			if bytes >= markBytes || entry.End.Sequence >= marked+markEvery {
				l.mark(entry.End)
				marked = entry.End.Sequence
				bytes = 0
			}
			l.noteRead(entry.End)
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// Records yields the records after a position that are still kept, up to the present end of the
// log. An error ends them.
func (l *Log) Records(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.decoded(ctx, after, Entry.Records)
}

// decoded is like [Log.Records], but yields only what decode finds in each entry.
func (l *Log) decoded(
	ctx context.Context, after uint64, decode func(Entry) ([]knowledge.Record, error),
) iter.Seq2[knowledge.Record, error] {
	return func(yield func(knowledge.Record, error) bool) {
		for entry, err := range l.Stored(ctx, after) {
			var records []knowledge.Record
			if err == nil {
				records, err = decode(entry)
			}
			if err != nil {
				yield(knowledge.Record{}, err)
				return
			}
			for _, record := range records {
				if record.Position > after && !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Inputs is [Log.Records] without the components' outputs, which it does not decode.
func (l *Log) Inputs(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.decoded(ctx, after, func(entry Entry) ([]knowledge.Record, error) {
		if entry.Writer != Intake {
			return nil, nil
		}
		return entry.Records()
	})
}

// Stored yields the entries that are still kept and hold records after a position, up to the
// present end of the log. The first may also hold earlier records.
func (l *Log) Stored(ctx context.Context, after uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		start, err := l.Origin(ctx)
		var end uint64
		if err == nil {
			end, err = l.End(ctx)
		}
		if err != nil {
			yield(Entry{}, err)
			return
		}
		if mark := l.markBefore(after); mark.Sequence > start.Sequence {
			start = mark
		}
		for entry, err := range l.Between(ctx, start, end) {
			if (err != nil || entry.End.Position > after) && !yield(entry, err) {
				return
			}
		}
	}
}

// Between yields the entries after a place, up to a sequence. An error ends them.
func (l *Log) Between(ctx context.Context, at Cursor, end uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for message, err := range l.entries.scan(ctx, at.Sequence+1, end) {
			var entry Entry
			if err == nil {
				if !strings.HasPrefix(l.entries.topicOf(message), entryTopic) {
					continue
				}
				entry, err = l.load(ctx, at, message)
			}
			if !yield(entry, err) || err != nil {
				return
			}
			at = entry.End
		}
	}
}

func (l *Log) mark(at Cursor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.marks = append(l.marks[max(0, len(l.marks)+1-maxMarks):], at)
}

// markBefore returns the last mark with no record after the position before it, if there is one.
func (l *Log) markBefore(position uint64) Cursor {
	l.mu.Lock()
	defer l.mu.Unlock()
	if beyond := sort.Search(len(l.marks), func(i int) bool { return l.marks[i].Position > position }); beyond > 0 {
		return l.marks[beyond-1]
	}
	return Cursor{}
}
