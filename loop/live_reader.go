package loop

import (
	"context"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// readAhead is how many entries a reader may fall behind before it holds the others up.
const readAhead = 16

// delivery is an entry of the log, decoded once for all the readers in this process.
type delivery struct {
	bus.Entry
	records []knowledge.Record
	// reopened is set on the first entry since the start: the actions that were unanswered before it.
	reopened []knowledge.Record
	// view is the ledger's, as it was before this entry. It is set only if a stepper has asked for it.
	view []byte
}

// consumer is what a reader does with the log.
type consumer interface {
	consume(delivery) error
	// flush is called after each run of deliveries, which count as read once it returns, and a
	// last time when the loop stops.
	flush(ctx context.Context, last bool) error
}

// reader feeds one consumer, on a goroutine of its own.
type reader struct {
	name     string
	consumer consumer
	// after is the sequence up to which it needs nothing.
	after    uint64
	inbox    chan delivery
	progress *progress
	place    *place
}

func (l *Live) addReader(name string, consumer consumer, after uint64) *reader {
	added := &reader{
		name:     name,
		consumer: consumer,
		after:    after,
		inbox:    make(chan delivery, readAhead),
		progress: l.progress,
		place:    l.progress.addPlace(after),
	}
	l.readers = append(l.readers, added)
	return added
}

// run feeds the consumer until ctx ends. It writes under finishing, so that a stop leaves no write in doubt.
func (r *reader) run(ctx, finishing context.Context) error {
	for {
		var next delivery
		select {
		case next = <-r.inbox:
		case <-ctx.Done():
			return r.consumer.flush(finishing, true)
		}
		// Taking all that is waiting lets a component that is behind answer with one write.
		for waiting := len(r.inbox); ; waiting-- {
			if err := r.consumer.consume(next); err != nil {
				return err
			}
			if waiting == 0 {
				break
			}
			next = <-r.inbox
		}
		if err := r.consumer.flush(finishing, false); err != nil {
			return err
		}
		r.progress.update(func() { *r.place = place{next.End.Sequence, next.Stored} })
	}
}

// follow hands every entry to the ledger and the readers. Those up to end were stored before this start.
func (l *Live) follow(ctx context.Context, from bus.Cursor, end uint64) error {
	previous := from.Sequence
	l.openedAt.Store(from.Position)
	for entry, err := range l.log.Follow(ctx, from) {
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			return err
		}
		next := delivery{Entry: entry}
		if previous <= end && entry.End.Sequence > end {
			next.reopened = l.ledger.open()
		}
		previous = entry.End.Sequence
		if entry.End.Sequence <= end {
			l.openedAt.Store(entry.End.Position)
		}
		l.followedTo.Store(entry.End.Position)
		if err := l.enter(&next); err != nil {
			return err
		}
		l.handOut(ctx, next)
		if l.ledger.saver.due(false) {
			l.ledger.saver.save(l.finishing, false, l.ledger.write)
		}
	}
	if l.ledger.saver.due(true) {
		l.ledger.saver.save(l.finishing, true, l.ledger.write)
	}
	return nil
}

// enter decodes an entry, and brings the ledger up to it unless its snapshot is further on.
func (l *Live) enter(next *delivery) (err error) {
	began := time.Now()
	next.records, err = next.Records()
	if err != nil {
		return err
	}
	for _, record := range next.records {
		addZonesToRecord(record.Body)
	}
	if next.End.Sequence <= l.ledger.saver.at.Sequence {
		return nil
	}
	if slices.ContainsFunc(l.steppers, func(s *stepper) bool { return s.diverged.Load() }) {
		next.view, err = l.ledger.viewSnapshot()
		if err != nil {
			return err
		}
	}
	if err := l.ledger.note(next.records); err != nil {
		return err
	}
	l.intake.raiseFloor(next.End.Clock)
	l.ledger.saver.pass(next, time.Since(began))
	return nil
}

func (l *Live) handOut(ctx context.Context, next delivery) {
	l.progress.appended(next.End.Sequence)
	for _, reader := range l.readers {
		if next.End.Sequence <= reader.after {
			continue
		}
		select {
		case reader.inbox <- next:
		case <-ctx.Done():
			return
		}
	}
	l.progress.follow(next.End.Sequence)
}

// observer shows the log to the program's OnRecord.
type observer struct {
	onRecord func(knowledge.Record) error
	outlets  outlets
}

func (o *observer) consume(next delivery) error {
	forProgram := slices.DeleteFunc(next.reopened, func(record knowledge.Record) bool {
		return o.outlets.of(record.Body.(*knowledge.Action)).Dispatcher != nil
	})
	for _, record := range append(forProgram, next.records...) {
		if err := o.onRecord(record); err != nil {
			return err
		}
	}
	return nil
}

func (*observer) flush(context.Context, bool) error { return nil }
