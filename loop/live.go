package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Errors of a live loop, for [errors.Is].
var (
	// ErrInvalid says that what was submitted or reported is unusable. None of it was stored.
	ErrInvalid = errors.New("refused")
	// ErrBusy says that the loop is too far behind to take more. None of it was stored.
	ErrBusy = errors.New("the loop is too far behind to take more events")
	// ErrFull says that the log has no room. None of it was stored, and the loop goes on.
	ErrFull = bus.ErrFull
	// ErrUnavailable says that NATS did not answer. What was sent may be stored or not.
	ErrUnavailable = bus.ErrUnavailable
	// ErrDamaged says that the log lacks something that it had stored. A loop does not start on
	// such a log, and one that is running pauses or stops. [Recover] mends it.
	ErrDamaged = bus.ErrDamaged
	// ErrStopped says that the loop was closed, or has failed.
	ErrStopped = errors.New("the loop has stopped")
)

// Live is a running loop: each component on a goroutine of its own, around a log in NATS
// JetStream. Its methods are safe for concurrent use.
type Live struct {
	pastHolder
	options LiveOptions
	// components names all four, wherever they run.
	components []string
	log        *bus.Log
	// public is nil if no other program can reach the NATS server.
	public   *bus.Public
	intake   *intake
	progress *progress
	ledger   *ledger
	// tasks is shared by the views of the ledger and the components.
	tasks    *knowledge.TaskPool
	readers  []*reader
	steppers []*stepper
	trimNow  chan struct{}
	// savesUnderWay counts the snapshots that are being taken or stored.
	savesUnderWay atomic.Int32
	// openedAt is the log's last position when this process opened it, and followedTo the last read since.
	openedAt, followedTo atomic.Uint64
	// damage is the first that was met in a part of the log which the loop had already read.
	damage atomic.Pointer[error]

	// rules are this process's, which are in force while it is leading.
	rulesMu sync.Mutex
	rules   *rules.Set
	leading atomic.Bool

	// running ends when the loop starts to stop.
	running context.Context
	// finishing ends a little later, so that the last writes can complete.
	finishing context.Context
	stop      context.CancelFunc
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
	events = slices.Clone(events)
	if err := l.checkEvents(events); err != nil {
		return err
	}
	return l.storeEvents(ctx, events)
}

// checkEvents also gives the events' fields their declared types.
func (l *Live) checkEvents(events []knowledge.Event) error {
	set := cmp.Or(l.ledger.rulesInForce(), l.options.Rules)
	for i := range events {
		if err := checkEvent(set, &events[i]); err != nil {
			return fmt.Errorf("%w: event %d (%s): %w", ErrInvalid, i+1, describeEvent(&events[i]), err)
		}
	}
	return nil
}

func (l *Live) storeEvents(ctx context.Context, events []knowledge.Event) error {
	if err := l.progress.awaitRoom(ctx); err != nil {
		return err
	}
	if len(events) == 0 {
		return nil
	}
	if err := l.log.RoomForEvents(); err != nil {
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

// Settle returns once the components of this process and OnRecord have read the whole log and
// have nothing more to say. It does not wait for a dispatcher's answer or for a tick yet to come.
func (l *Live) Settle(ctx context.Context) error { return l.progress.settle(ctx) }

// Records yields the records after a position that are still kept, up to the present end of the
// log. An error ends them.
func (l *Live) Records(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.notingDamage(l.log.Records(ctx, after))
}

// Decisions is like [Live.Records], but yields only those that hold a [knowledge.Decision], which
// are kept for longer. It spends no time on events.
func (l *Live) Decisions(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.notingDamage(l.log.Decisions(ctx, after))
}

// Timeline is like [Live.Decisions], and also yields operators' orders. [knowledge.Record.Entry] reads both.
// If some kinds of entry are given, it spends little time on the others and leaves them out.
func (l *Live) Timeline(ctx context.Context, after uint64, kinds ...knowledge.Kind) iter.Seq2[knowledge.Record, error] {
	return l.notingDamage(l.log.Timeline(ctx, after, kinds...))
}

// Inputs is like [Live.Records], but yields only what came from outside, such as events and orders.
func (l *Live) Inputs(ctx context.Context, after uint64) iter.Seq2[knowledge.Record, error] {
	return l.notingDamage(l.log.Inputs(ctx, after))
}

func (l *Live) notingDamage(records iter.Seq2[knowledge.Record, error]) iter.Seq2[knowledge.Record, error] {
	return func(yield func(knowledge.Record, error) bool) {
		for record, err := range records {
			if !yield(record, l.noteDamage(err)) {
				return
			}
		}
	}
}

// NATSAddress returns where clients reach the embedded server, or nil without a [NATSListener].
func (l *Live) NATSAddress() net.Addr { return l.log.Address() }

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

// Close stops the loop, takes snapshots and releases the log. Its error includes that of [Live.Wait].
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
