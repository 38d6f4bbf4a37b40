package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// defaultCalls bounds the calls in progress to one effector, so one that hangs holds up no other.
const defaultCalls = 32

// right returns the effector as the log holds it. The executor starts no more actions than can be
// sent at once, so none spends its timeout in a queue.
func (e Effector) right() knowledge.Effector {
	right := e.Effector
	if e.Dispatcher != nil && right.AtOnce <= 0 {
		right.AtOnce = defaultCalls
	}
	return right
}

// calls sends started actions to their effectors, for one term of the lease: those for one
// effector and subject one at a time, in log order.
type calls struct {
	outlets outlets
	intake  *intake
	lease   *bus.Lease
	spawn   func(func(context.Context) error)

	mu sync.Mutex
	// lines holds calls in order. The first of each is in progress, or ready at its outlet.
	lines map[line][]*call
	open  map[knowledge.ID]*call
}

type line struct{ effector, subject string }

func (c *call) line() line { return line{c.action.Effector, c.action.Subject} }

// outlet is an effector with the calls that wait only for room at it.
type outlet struct {
	Effector
	ready   []*call
	workers int
}

type call struct {
	action *knowledge.Action
	outlet *outlet
	// withdrawn says that the action has ended without this call's answer.
	withdrawn bool
	cancel    context.CancelCauseFunc
}

func newCalls(outlets outlets, intake *intake, lease *bus.Lease, spawn func(func(context.Context) error)) *calls {
	return &calls{
		outlets: outlets,
		intake:  intake,
		lease:   lease,
		spawn:   spawn,
		lines:   map[line][]*call{},
		open:    map[knowledge.ID]*call{},
	}
}

// outlets holds the effectors by name.
type outlets map[string]*outlet

func newOutlets(effectors []Effector) outlets {
	byName := outlets{"": {Effector: Effector{Dispatcher: revoked{}}}}
	for _, effector := range effectors {
		byName[effector.Name] = &outlet{Effector: effector}
	}
	return byName
}

// of returns the outlet for an action. It checks the right again, since the action may have started
// under an earlier run's effectors.
func (o outlets) of(action *knowledge.Action) *outlet {
	named := o[action.Effector]
	if named != nil && named.Mode.Acts() &&
		(slices.Contains(named.Actions, action.Name) || slices.Contains(named.Actions, knowledge.AnyAction)) {
		return named
	}
	return o[""]
}

// revoked answers for an effector that has lost the right to an action.
type revoked struct{}

func (revoked) Dispatch(_ context.Context, action *knowledge.Action) error {
	return fmt.Errorf("unanswered before a restart, and effector %q may no longer perform it", action.Effector)
}

// note queues the actions that the records start, and withdraws the calls of those that they end.
func (c *calls) note(records []knowledge.Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, record := range records {
		started, id := actionChange(record)
		// A retry has the same id, and takes the place of an attempt that never answered.
		if earlier := c.open[id]; earlier != nil {
			earlier.withdrawn = true
			earlier.cancel(ErrActionEnded)
		}
		if started != nil {
			c.add(started)
		}
	}
}

func (c *calls) add(action *knowledge.Action) {
	added := &call{action: action, outlet: c.outlets.of(action), cancel: func(error) {}}
	if added.outlet.Dispatcher == nil {
		return // the program answers it
	}
	c.open[action.ID] = added
	c.lines[added.line()] = append(c.lines[added.line()], added)
	if len(c.lines[added.line()]) == 1 {
		c.makeReady(added)
	}
}

func (c *calls) makeReady(first *call) {
	at := first.outlet
	at.ready = append(at.ready, first)
	if at.workers < at.right().AtOnce {
		at.workers++
		c.spawn(func(ctx context.Context) error { return c.work(ctx, at) })
	}
}

// work makes an outlet's calls until none is ready.
func (c *calls) work(ctx context.Context, at *outlet) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(at.ready) > 0 && ctx.Err() == nil {
		next := at.ready[0]
		at.ready = at.ready[1:]
		if !next.withdrawn {
			var wanted context.Context
			wanted, next.cancel = context.WithCancelCause(ctx)
			c.mu.Unlock()
			err := c.send(wanted, next)
			c.mu.Lock()
			next.cancel(nil)
			if err != nil {
				return err
			}
		}
		c.finish(next)
	}
	at.workers--
	return nil
}

// send gives an action to its dispatcher and logs the result. It logs nothing if the call is interrupted.
func (c *calls) send(ctx context.Context, call *call) error {
	err := c.lease.Confirm(ctx)
	if err != nil {
		return nil //nolint:nilerr // the next holder of the lease sends it
	}
	answer := new(answer)
	err = call.outlet.Dispatcher.Dispatch(context.WithValue(ctx, answerKey{}, answer), call.action)
	if err != nil && ctx.Err() != nil {
		return nil //nolint:nilerr // no answer is not a failure
	}
	result := answer.resultOf(call.action)
	if err != nil {
		result.Error = cmp.Or(err.Error(), "failed")
		result.Permanent = errors.Is(err, ErrPermanent)
	}
	err = c.intake.retry(ctx, func() error { return c.intake.append(ctx, result) })
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the next holder of the lease sends it again
	}
	return err
}

// finish takes the first call off its line, and makes the next one ready.
func (c *calls) finish(first *call) {
	if c.open[first.action.ID] == first {
		delete(c.open, first.action.ID)
	}
	if rest := c.lines[first.line()][1:]; len(rest) > 0 {
		c.lines[first.line()] = rest
		c.makeReady(rest[0])
	} else {
		delete(c.lines, first.line())
	}
}

// actionChange returns the id of the action that a record starts or ends, and the action if it starts.
func actionChange(record knowledge.Record) (started *knowledge.Action, id knowledge.ID) {
	switch body := record.Body.(type) {
	case *knowledge.Action:
		if body.State == knowledge.Started {
			return body, body.ID
		}
		return nil, body.ID
	case *knowledge.Result:
		return nil, body.Action
	default:
		return nil, ""
	}
}
