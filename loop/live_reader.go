package loop

import (
	"context"

	"github.com/mapek-project/mapek/knowledge"
)

// readAhead is how many entries a reader may fall behind before it holds the others up.
const readAhead = 16

// delivery is an entry of the log, decoded once for all the readers in this process.
type delivery struct {
	writer   string
	sequence uint64
	records  []knowledge.Record
	// earlier says that the entry was stored before this start.
	earlier bool
}

// consumer is what a reader does with the log.
type consumer interface {
	consume(context.Context, delivery) error
	// flush is called after each run of deliveries, which count as read once it returns.
	flush(context.Context) error
}

// reader feeds one consumer, on a goroutine of its own.
type reader struct {
	name     string
	consumer consumer
	inbox    chan delivery
	advance  func(sequence uint64)
}

func (l *Live) newReader(name string, consumer consumer) *reader {
	return &reader{name, consumer, make(chan delivery, readAhead), l.progress.addReader()}
}

func (r *reader) run(ctx context.Context) error {
	for {
		var next delivery
		select {
		case next = <-r.inbox:
		case <-ctx.Done():
			return nil
		}
		// Taking all that is waiting lets a component that is behind answer with one write.
		for waiting := len(r.inbox); ; waiting-- {
			if err := r.consumer.consume(ctx, next); err != nil {
				return err
			}
			if waiting == 0 {
				break
			}
			next = <-r.inbox
		}
		if err := r.consumer.flush(ctx); err != nil {
			return err
		}
		r.advance(next.sequence)
	}
}

// follow hands every entry to every reader. Those up to end were stored before this start.
func (l *Live) follow(ctx context.Context, end uint64, readers []*reader) error {
	for entry, err := range l.log.Follow(ctx, 0) {
		if err != nil {
			return err
		}
		next := delivery{writer: entry.Writer, sequence: entry.Sequence, earlier: entry.Sequence <= end}
		if next.records, err = entry.Records(); err != nil {
			return err
		}
		l.ledger.note(next.records)
		for _, reader := range readers {
			select {
			case reader.inbox <- next:
			case <-ctx.Done():
				return nil
			}
		}
		if entry.Writer == intakeName && !next.earlier {
			l.progress.addBacklog(-entry.Size)
		}
	}
	return nil
}

// observer shows the log to the program's OnRecord.
type observer struct {
	onRecord func(knowledge.Record) error
	// answers reports whether it is the program that answers an action.
	answers func(*knowledge.Action) bool
	earlier unanswered
}

func (o *observer) consume(_ context.Context, next delivery) error {
	if next.earlier {
		o.earlier.note(next.records)
		return nil
	}
	for _, record := range o.earlier.take() {
		if o.answers(record.Body.(*knowledge.Action)) {
			if err := o.onRecord(record); err != nil {
				return err
			}
		}
	}
	for _, record := range next.records {
		if err := o.onRecord(record); err != nil {
			return err
		}
	}
	return nil
}

func (*observer) flush(context.Context) error { return nil }
