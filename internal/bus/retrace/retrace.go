// Package retrace steps fresh components over parts of a running loop's log. That gives their verdicts again, which
// the log does not hold.
package retrace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// The components that give verdicts.
const (
	Monitor  = "monitor"
	Analyzer = "analyzer"
	Planner  = "planner"
)

// Witness is a fresh component that goes over the log from a snapshot.
type Witness interface {
	// Follow steps over the next record, which the component itself may have written.
	Follow(record knowledge.Record, own bool) error
	// Diverged returns the position of the record to which it gave another answer than the log has, or 0.
	Diverged() uint64
	View() *knowledge.View
}

// Loop is what it takes to look into a running loop's past.
type Loop struct {
	Log *bus.Log
	// NoteDamage must be shown the error of each reading of the log, and returns it.
	NoteDamage func(error) error
	NewWitness func(component string, from bus.Snapshot, listener Listener) (Witness, error)
	// ViewIn returns the view in a component's snapshot, and spares the time to restore the rest.
	ViewIn func(bus.Snapshot) (*knowledge.View, error)
}

// Holder is embedded in a *loop.Live, so that this module can reach its [Loop] and other programs cannot.
type Holder struct{ loop Loop }

// Hold returns the holder of a loop.
func Hold(loop Loop) Holder { return Holder{loop} }

func (h *Holder) held() Loop { return h.loop }

// Of returns what a *loop.Live holds.
func Of(live interface{ held() Loop }) Loop { return live.held() }

// End is a position beyond every record.
const End = math.MaxUint64

// Span is a part of the log for one component. It starts at a checkpoint of that component, and ends with the first
// entry that both reaches a position and passes a time.
type Span struct {
	From    bus.Checkpoint
	Through uint64
	Until   time.Time
}

// Listener hears a run.
type Listener struct {
	// Restored sees a component's view at the start of its span.
	Restored func(*knowledge.View)
	// Record sees each record that is read, before the components do. Events and facts may have been emptied.
	Record func(knowledge.Record)
	// Verdict and Watched are as in a [knowledge.Outbox].
	Verdict func(knowledge.Verdict)
	Watched map[string]bool
	// Focused has the monitor keep symptoms and windows for the watched subjects alone, which is much faster. If it
	// then diverges, that may be for lack of the others.
	Focused bool
}

// run is one pass over some spans.
type run struct {
	Loop
	past     *bus.Past
	listener Listener
	// waiting are the spans yet to start, in order.
	waiting []Span
	// active is by component.
	active   map[string]*stepping
	diverged uint64
}

type stepping struct {
	Witness
	through uint64
	until   time.Time
}

func (s *stepping) endsAt(at bus.Cursor) bool {
	return at.Position >= s.through && (s.until.IsZero() || at.Clock.After(s.until))
}

// Run goes over some spans, in the order of the log, and skips what lies between them. It returns the first position
// at which a component diverged, or 0.
func (l Loop) Run(ctx context.Context, past *bus.Past, spans []Span, listener Listener) (diverged uint64, err error) {
	r := &run{Loop: l, past: past, listener: listener, active: map[string]*stepping{}}
	r.waiting = slices.SortedFunc(slices.Values(spans), func(a, b Span) int {
		return cmp.Compare(a.From.At.Sequence, b.From.At.Sequence)
	})
	for len(r.waiting) > 0 && err == nil {
		err = r.readOn(ctx, r.waiting[0].From.At)
	}
	return r.diverged, err
}

// readOn reads from a place for as long as some component is in a span.
func (r *run) readOn(ctx context.Context, from bus.Cursor) error {
	if err := r.startAt(ctx, from); err != nil {
		return err
	}
	for entry, err := range r.past.Entries(ctx, from, r.past.End()) {
		if err != nil {
			return err
		}
		if err := r.step(entry); err != nil {
			return err
		}
		if err := r.startAt(ctx, entry.End); err != nil {
			return err
		}
		maps.DeleteFunc(r.active, func(_ string, s *stepping) bool { return s.endsAt(entry.End) })
		if len(r.active) == 0 {
			break
		}
	}
	return nil
}

// startAt begins the spans that start at a place. A component that is there already just goes on for longer.
func (r *run) startAt(ctx context.Context, at bus.Cursor) error {
	for len(r.waiting) > 0 && r.waiting[0].From.At.Sequence <= at.Sequence {
		span := r.waiting[0]
		r.waiting = r.waiting[1:]
		component := span.From.Reader
		if r.active[component] == nil {
			snapshot, err := r.past.State(ctx, span.From)
			if err != nil {
				return err
			}
			witness, err := r.NewWitness(component, snapshot, r.listener)
			if err != nil {
				return err
			}
			r.active[component] = &stepping{Witness: witness}
			r.listener.Restored(witness.View())
		}
		running := r.active[component]
		running.through = max(running.through, span.Through)
		if span.Until.After(running.until) {
			running.until = span.Until
		}
	}
	return nil
}

func (r *run) step(entry bus.Entry) error {
	records, err := entry.RecordsWithout(r.unread()...)
	if err != nil {
		return err
	}
	for _, record := range records {
		r.listener.Record(record)
		for _, component := range [...]string{Monitor, Analyzer, Planner} {
			witness := r.active[component]
			if witness == nil {
				continue
			}
			if err := witness.Follow(record, entry.Writer == component); err != nil {
				return fmt.Errorf("%s: %w", component, err)
			}
			r.diverged = cmp.Or(r.diverged, witness.Diverged())
		}
	}
	return nil
}

// unread returns the kinds of records whose bodies no active component reads. Only the monitor reads events, and
// it has its own facts in its view already.
func (r *run) unread() []knowledge.Kind {
	switch {
	case r.active[Monitor] == nil:
		return []knowledge.Kind{knowledge.KindEvents}
	case len(r.active) == 1:
		return []knowledge.Kind{knowledge.KindFacts}
	default:
		return nil
	}
}
