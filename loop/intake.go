package loop

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// intakeName is the writer of every record that comes from outside the loop.
	intakeName = "intake"
	// tickGap is the least time between automatic ticks, so that a stream of requests is planned in rounds.
	tickGap = 20 * time.Millisecond
)

// intake stamps what comes in and appends it. Callers that arrive during a write form a group,
// and one of them then writes for all.
type intake struct {
	clock    func() time.Time
	progress *progress
	abort    func(error)

	// turn is held by the caller that is using the writer.
	turn   chan struct{}
	writer *bus.Writer

	mu        sync.Mutex
	gathering *arrivals
	// floor is the least stamp that the next arrival may get. It changes under mu.
	floor atomic.Pointer[time.Time]
}

// arrivals is a group of callers' records, which will be one entry.
type arrivals struct {
	batch bus.Batch
	// err is set before written is closed.
	err     error
	written chan struct{}
}

func newArrivals() *arrivals { return &arrivals{written: make(chan struct{})} }

func newIntake(ctx context.Context, log *bus.Log, clock func() time.Time, progress *progress, abort func(error)) (*intake, error) {
	writer, tail, err := log.Writer(ctx, intakeName)
	if clock == nil {
		clock = time.Now
	}
	in := &intake{
		clock: clock, progress: progress, abort: abort,
		turn: make(chan struct{}, 1), writer: writer, gathering: newArrivals(),
	}
	in.raiseFloor(tail.Record)
	return in, err
}

// now is the stamp that an arrival would get. It stands still while the clock is behind the log.
func (in *intake) now() time.Time {
	now, floor := in.clock().UTC(), *in.floor.Load()
	if now.Before(floor) {
		return floor
	}
	return now
}

func (in *intake) raiseFloor(last knowledge.Record) {
	floor := last.Time
	if tick, ok := last.Body.(*knowledge.Tick); ok && tick.Final {
		floor = floor.Add(time.Nanosecond)
	}
	in.floor.Store(&floor)
}

// append returns once the bodies are in the log. It sees a write through even if the context
// ends, so that a caller is not left to guess.
func (in *intake) append(ctx context.Context, bodies ...knowledge.Body) error {
	group, err := in.join(bodies)
	if err != nil {
		return err
	}
	select {
	case <-group.written:
	case in.turn <- struct{}{}:
		in.write(context.WithoutCancel(ctx), group)
		<-in.turn
	}
	return group.err
}

func (in *intake) join(bodies []knowledge.Body) (*arrivals, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	records, now := make([]knowledge.Record, len(bodies)), in.now()
	for i, body := range bodies {
		records[i] = knowledge.Record{Time: now, Body: body}
	}
	group := in.gathering
	before := group.batch.Size()
	if err := group.batch.Add(records...); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	in.raiseFloor(records[len(records)-1])
	in.progress.addBacklog(group.batch.Size() - before)
	return group, nil
}

// write appends a group, unless another of its callers has had a turn already.
func (in *intake) write(ctx context.Context, group *arrivals) {
	in.mu.Lock()
	waiting := in.gathering == group
	if waiting {
		in.gathering = newArrivals()
	}
	in.mu.Unlock()
	if !waiting {
		return
	}
	defer close(group.written)
	sequence, err := in.writer.Append(ctx, &group.batch)
	if err != nil {
		in.abort(fmt.Errorf("%s: %w", intakeName, err))
		group.err = fmt.Errorf("%w: %w", ErrStopped, err)
		return
	}
	in.progress.appended(sequence)
}

// tickWhenDue appends a tick whenever one would give a component work, and never otherwise.
func (l *Live) tickWhenDue(ctx context.Context) error {
	for {
		if err := l.progress.awaitDue(ctx, l.intake.now); err != nil {
			return err
		}
		gap := time.After(tickGap)
		if err := l.intake.append(ctx, &knowledge.Tick{Final: true}); err != nil {
			return err
		}
		// Until the components have read the tick, what they said was due is out of date.
		if err := l.progress.catchUp(ctx); err != nil {
			return err
		}
		<-gap
	}
}
