package loop

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// Errors of a live loop, for [errors.Is].
var (
	// ErrInvalid says that what was submitted or reported is unusable. None of it was stored.
	ErrInvalid = errors.New("refused")
	// ErrBusy says that the loop is too far behind to take more. None of it was stored.
	ErrBusy = errors.New("the loop is too far behind to take more events")
	// ErrFull says that the log has no room. None of it was stored, and the loop goes on.
	ErrFull = errors.New("there is no room for the log")
	// ErrUnavailable says that NATS did not answer. What was sent may be stored or not.
	ErrUnavailable = errors.New("NATS does not answer")
	// ErrStopped says that the loop was closed, or has failed.
	ErrStopped = errors.New("the loop has stopped")
)

// Collector brings in events from sensors.
type Collector interface {
	// Collect passes events to submit, which is [Live.Submit], until it has no more or the
	// context ends. An error stops the loop.
	Collect(ctx context.Context, submit func(context.Context, ...knowledge.Event) error) error
}

// Dispatcher carries out actions.
type Dispatcher interface {
	// Dispatch returns nil once the action has succeeded, and an error, which goes in the log, if
	// it has failed. The context ends when the executor stops waiting or the loop stops.
	// Calls for different subjects overlap. After a restart an action may come again, with the same id.
	Dispatch(ctx context.Context, action *knowledge.Action) error
}

// Effector is the right to perform some actions, with the means.
type Effector struct {
	knowledge.Effector
	// Dispatcher may be nil. The program then sees started actions through OnRecord, and answers
	// with [Live.Report].
	Dispatcher Dispatcher
}

// LiveOptions configures [Start].
//
// OnRecord may be called before Start returns. It sees the records appended from this start on,
// after the earlier started actions that the program has yet to answer. It may submit and report,
// but not settle, wait or close.
type LiveOptions struct {
	Options
	// DataDir holds the log, and is locked while the loop runs. If it is empty, the log is
	// temporary: it is not synced to disk, and Close removes it.
	DataDir    string
	Effectors  []Effector
	Collectors []Collector
	// Clock stamps what comes in, and the program must then call [Live.Tick] itself. If it is nil,
	// the loop uses the wall clock and ticks whenever a component has something due.
	Clock func() time.Time
}

// Live is a running loop: each component on a goroutine of its own, around a log in NATS
// JetStream. Its methods are safe for concurrent use.
type Live struct {
	log      *bus.Log
	intake   *intake
	progress *progress
	counted  *counted
	ledger   *ledger
	check    atomic.Pointer[func(*knowledge.Event) error]

	// running ends when the loop starts to stop.
	running context.Context
	stop    context.CancelFunc
	// failure is set once, before running ends.
	failure    error
	failed     sync.Once
	goroutines sync.WaitGroup
	closeLog   func() error
}

// Submit returns once the events are in the log. It takes all or none: an error that is
// [ErrInvalid] names the first bad one, and [ErrBusy] comes after a second's wait for room.
// Calls made at the same time share one write to disk.
func (l *Live) Submit(ctx context.Context, events ...knowledge.Event) error {
	for i := range events {
		if err := (*l.check.Load())(&events[i]); err != nil {
			return fmt.Errorf("%w: event %d (%s): %w", ErrInvalid, i+1, describeEvent(&events[i]), err)
		}
	}
	if err := l.progress.awaitRoom(ctx); err != nil || len(events) == 0 {
		return err
	}
	return l.intake.append(ctx, &knowledge.Events{Batch: events})
}

func describeEvent(event *knowledge.Event) string {
	described := fmt.Sprintf("type %.60q, subject %.60q", event.Type, event.Subject)
	if event.ID != "" {
		return fmt.Sprintf("id %.60q, %s", event.ID, described)
	}
	return described
}

// Report answers started actions, and returns once the results are in the log.
func (l *Live) Report(ctx context.Context, results ...knowledge.Result) error {
	bodies := make([]knowledge.Body, len(results))
	for i := range results {
		if results[i].Action == "" {
			return fmt.Errorf("%w: result %d names no action", ErrInvalid, i+1)
		}
		bodies[i] = &results[i]
	}
	if err := l.progress.alive(ctx); err != nil || len(bodies) == 0 {
		return err
	}
	return l.intake.append(ctx, bodies...)
}

// Tick logs the clock's time. That expires the deadlines before it, and has the planner answer the
// requests that have reached the log, so settle first. More events may follow with the same stamp.
func (l *Live) Tick(ctx context.Context) error {
	if err := l.progress.alive(ctx); err != nil {
		return err
	}
	return l.intake.append(ctx, &knowledge.Tick{})
}

// Settle returns once the components and OnRecord have read the whole log and have nothing more
// to say. It does not wait for a dispatcher's answer or for a tick that is yet to come.
func (l *Live) Settle(ctx context.Context) error { return l.progress.settle(ctx) }

// Records yields the records after a position, up to the present end of the log. An error ends them.
func (l *Live) Records(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.stored(ctx, after, false)
}

// Decisions is like [Live.Records], but yields only those that hold a [knowledge.Decision], and
// spends no time on decoding events.
func (l *Live) Decisions(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.stored(ctx, after, true)
}

func (l *Live) stored(ctx context.Context, after uint64, onlyDecisions bool) iter.Seq2[knowledge.Record, error] {
	return func(yield func(knowledge.Record, error) bool) {
		for entry, err := range l.log.Stored(ctx, after) {
			var records []knowledge.Record
			if err == nil && (!onlyDecisions || entry.Writer != intakeName) {
				records, err = entry.Records()
			}
			if err != nil {
				yield(knowledge.Record{}, err)
				return
			}
			for _, record := range records {
				_, decides := record.Decision()
				if record.Position > after && (decides || !onlyDecisions) && !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Done is closed when the loop starts to stop, for whatever reason.
func (l *Live) Done() <-chan struct{} { return l.running.Done() }

// Wait blocks until the loop has stopped, and returns the failure that stopped it. It returns nil
// after Close or the end of Start's context. The log stays readable until Close.
func (l *Live) Wait() error {
	<-l.running.Done()
	l.goroutines.Wait()
	l.abort(nil) // so that nothing sets the failure from now on
	return l.failure
}

// Close stops the loop, waits for it and releases the log. Its error includes that of [Live.Wait].
// What was stored but not yet decided is decided at the next start on the same folder.
func (l *Live) Close() error {
	l.stop()
	return errors.Join(l.Wait(), l.closeLog())
}

// abort stops the loop. An error is its failure, unless it was already stopping.
func (l *Live) abort(err error) {
	l.failed.Do(func() {
		if l.running.Err() == nil {
			l.failure = err
			l.stop()
		}
	})
}

// spawn runs a part of the loop until it ends or the loop stops.
func (l *Live) spawn(name string, run func(context.Context) error) {
	l.goroutines.Go(func() {
		if err := run(l.running); err != nil {
			l.abort(fmt.Errorf("%s: %w", name, err))
		}
	})
}
