package bus

import (
	"context"
	"errors"
	"iter"
)

// Past is the log as it stood at one moment, read from its end backwards. It remembers what it has fetched, so it
// serves one question and one goroutine.
type Past struct {
	log *Log
	// origin is where the log starts, and end the sequence of its last entry.
	origin Cursor
	end    uint64
	// unbroken is the sequence after which the log is kept and nothing is lost.
	unbroken uint64
	// next holds, for a reader's name and a sequence, the first snapshot from there on.
	next map[placeOfSnapshot]Checkpoint
	// state is the last snapshot that was read, from the message with stateSequence.
	state         Snapshot
	stateSequence uint64

	// firstPage and lastPage are the sequences that the archive spans. Both are 0 if it is empty.
	firstPage, lastPage uint64
	// unarchived are the decisions and orders after the last page.
	unarchived []Line
	pages      map[uint64][]Line
	pagesSize  int
}

type placeOfSnapshot struct {
	reader   string
	sequence uint64
}

// Checkpoint is a place from which a reader can go on: that of a snapshot, or the start of a log that is whole.
type Checkpoint struct {
	Reader string
	At     Cursor
	stored filed
}

// Past returns the log up to its present end.
func (l *Log) Past(ctx context.Context) (p *Past, err error) {
	p = &Past{log: l, next: map[placeOfSnapshot]Checkpoint{}, pages: map[uint64][]Line{}}
	p.origin, err = l.Origin(ctx)
	if err != nil {
		return nil, err
	}
	lost, err := l.LastLoss(ctx)
	if err != nil {
		return nil, err
	}
	p.unbroken = max(p.origin.Sequence, lost)
	last, err := asFiled(l.archive.last(ctx, pageTopic))
	if err != nil {
		return nil, err
	}
	archive, err := l.archive.info(ctx)
	if err != nil {
		return nil, err
	}
	if last.message != nil {
		p.firstPage, p.lastPage = archive.State.FirstSeq, last.sequence()
	}
	p.end, err = l.End(ctx)
	if err != nil {
		return nil, err
	}
	archived := p.origin
	if last.at.Sequence > archived.Sequence {
		archived = last.at
	}
	return p, p.readUnarchived(ctx, archived)
}

func (p *Past) readUnarchived(ctx context.Context, archived Cursor) error {
	for entry, err := range p.Entries(ctx, archived, p.end) {
		if err != nil {
			return err
		}
		lines, err := entry.Lines()
		if err != nil {
			return err
		}
		p.unarchived = append(p.unarchived, lines...)
	}
	return nil
}

// End returns the sequence of the last entry.
func (p *Past) End() uint64 { return p.end }

// IsWhole reports whether the log still has every record that it ever had.
func (p *Past) IsWhole() bool { return p.unbroken == 0 }

// Entries is [Log.Between].
func (p *Past) Entries(ctx context.Context, after Cursor, end uint64) iter.Seq2[Entry, error] {
	return p.log.Between(ctx, after, min(end, p.end))
}

// State returns what a checkpoint's reader knew there.
func (p *Past) State(ctx context.Context, checkpoint Checkpoint) (Snapshot, error) {
	sequence := checkpoint.stored.sequence()
	if sequence != p.stateSequence {
		state, err := p.log.withState(ctx, checkpoint.stored)
		if err != nil {
			return Snapshot{}, err
		}
		p.state, p.stateSequence = state, sequence
	}
	return p.state, nil
}

// Earliest returns a reader's first checkpoint.
func (p *Past) Earliest(ctx context.Context, reader string) (Checkpoint, error) {
	earliest, err := p.log.earliest(ctx, reader, p.unbroken)
	return Checkpoint{reader, earliest.at, earliest}, err
}

// Checkpoints yields those of a reader that are early enough, the latest first. If one is early enough, so must be
// all before it. An error ends them.
func (p *Past) Checkpoints(ctx context.Context, reader string, early func(Cursor) bool) iter.Seq2[Checkpoint, error] {
	return func(yield func(Checkpoint, error) bool) {
		// descend halves the sequences from low to below high, since a stream can be searched forwards only.
		var descend func(low, high uint64) bool
		descend = func(low, high uint64) bool {
			if low >= high {
				return true
			}
			first, err := p.firstSnapshotFrom(ctx, reader, low)
			if err != nil {
				yield(Checkpoint{}, err)
				return false
			}
			sequence := first.stored.sequence()
			if sequence == 0 || sequence >= high || !early(first.At) {
				return true
			}
			middle := (sequence + 1 + high) / 2
			usable := first.At.Sequence >= p.unbroken && first.At.Sequence <= p.end
			return descend(middle, high) && descend(sequence+1, middle) && (!usable || yield(first, nil))
		}
		latest, err := p.log.lastSequence(ctx, snapshotTopic+reader)
		if err != nil {
			yield(Checkpoint{}, err)
			return
		}
		if descend(latest, latest+1) && descend(p.unbroken+1, latest) && p.IsWhole() {
			yield(Checkpoint{Reader: reader}, nil)
		}
	}
}

// Checkpoint returns the first of [Past.Checkpoints], if there is one.
func (p *Past) Checkpoint(ctx context.Context, reader string, early func(Cursor) bool) (Checkpoint, bool, error) {
	for checkpoint, err := range p.Checkpoints(ctx, reader, early) {
		return checkpoint, err == nil, err
	}
	return Checkpoint{}, false, nil
}

func (p *Past) firstSnapshotFrom(ctx context.Context, reader string, sequence uint64) (Checkpoint, error) {
	for asked, known := range p.next {
		isNext := known.stored.message == nil || sequence <= known.stored.sequence()
		if asked.reader == reader && asked.sequence <= sequence && isNext {
			return known, nil
		}
	}
	stored, err := asFiled(p.log.entries.from(ctx, sequence, snapshotTopic+reader))
	if err != nil {
		return Checkpoint{}, err
	}
	found := Checkpoint{reader, stored.at, stored}
	p.next[placeOfSnapshot{reader, sequence}] = found
	return found, nil
}

// Backward yields the decisions and orders a page at a time, the latest page first. It starts with the first page
// whose end is late enough, or else with those that are in no page yet. An error ends them.
func (p *Past) Backward(ctx context.Context, late func(end Cursor) bool) iter.Seq2[[]Line, error] {
	return func(yield func([]Line, error) bool) {
		sequence, err := p.firstPageToEnd(ctx, late)
		if err != nil {
			yield(nil, err)
			return
		}
		if sequence > p.lastPage && !yield(p.unarchived, nil) {
			return
		}
		for sequence = min(sequence, p.lastPage); sequence >= max(p.firstPage, 1); sequence-- {
			if lines, err := p.page(ctx, sequence); !yield(lines, err) || err != nil {
				return
			}
		}
	}
}

// firstPageToEnd returns the sequence of the first page that ends late enough, or one beyond the last page.
func (p *Past) firstPageToEnd(ctx context.Context, late func(Cursor) bool) (uint64, error) {
	last, err := asFiled(p.log.archive.from(ctx, p.lastPage, pageTopic))
	if err != nil || p.lastPage == 0 || !late(last.at) {
		return p.lastPage + 1, err
	}
	first, err := p.log.firstPage(ctx, late, p.lastPage)
	if err != nil {
		return 0, err
	}
	page, err := asFiled(p.log.archive.from(ctx, first, pageTopic))
	return page.sequence(), err
}

// keptPages bounds the bytes of the pages that a [Past] remembers.
const keptPages = 48 << 20

func (p *Past) page(ctx context.Context, sequence uint64) ([]Line, error) {
	if lines, known := p.pages[sequence]; known {
		return lines, nil
	}
	lines, err := p.log.pageAt(ctx, sequence)
	if err == nil && p.pagesSize < keptPages {
		p.pages[sequence] = lines
		for i := range lines {
			p.pagesSize += lines[i].Size()
		}
	}
	return lines, err
}

// pageAt returns the lines of a page. There are none if the message has expired, or is a piece of a later page.
func (l *Log) pageAt(ctx context.Context, sequence uint64) ([]Line, error) {
	page, err := asFiled(l.archive.from(ctx, sequence, pageTopic))
	if err != nil || page.sequence() != sequence {
		return nil, err
	}
	return l.linesOf(ctx, page)
}

func (l *Log) linesOf(ctx context.Context, page filed) ([]Line, error) {
	text, err := l.archive.text(ctx, page.message)
	if err != nil && !errors.Is(err, ErrTrimmed) { // the oldest page expires piece by piece
		return nil, err
	}
	return linesOfPage(text, page.sequence())
}
