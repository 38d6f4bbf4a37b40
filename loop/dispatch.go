package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/mapek-project/mapek/knowledge"
)

// maxCalls bounds the calls in progress to one effector, so one that hangs holds up no other.
const maxCalls = 32

// calls sends started actions to their effectors: those for one subject one at a time, in log order.
type calls struct {
	outlets map[string]*outlet
	intake  *intake
	spawn   func(name string, run func(context.Context) error)

	earlier unanswered
	// sending starts with this run's first input, by when the stored log has been read and checked.
	sending bool

	mu sync.Mutex
	// lines holds each subject's calls. The first is in progress, or ready at its outlet.
	lines map[string][]*call
	open  map[knowledge.ID]*call
}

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
	cancel    context.CancelFunc
}

func newCalls(effectors []Effector, intake *intake, spawn func(string, func(context.Context) error)) *calls {
	c := &calls{
		outlets: map[string]*outlet{"": {Effector: Effector{Dispatcher: revoked{}}}},
		intake:  intake, spawn: spawn, lines: map[string][]*call{}, open: map[knowledge.ID]*call{},
	}
	for _, effector := range effectors {
		c.outlets[effector.Name] = &outlet{Effector: effector}
	}
	return c
}

// outletFor checks the right again, since the action may have started under an earlier run's effectors.
func (c *calls) outletFor(action *knowledge.Action) *outlet {
	named := c.outlets[action.Effector]
	if named != nil && named.Mode == knowledge.ModeAct &&
		(slices.Contains(named.Actions, action.Name) || slices.Contains(named.Actions, knowledge.AnyAction)) {
		return named
	}
	return c.outlets[""]
}

func (c *calls) leftToProgram(action *knowledge.Action) bool {
	return c.outletFor(action).Dispatcher == nil
}

// revoked answers for an effector that has lost the right to an action.
type revoked struct{}

func (revoked) Dispatch(_ context.Context, action *knowledge.Action) error {
	return fmt.Errorf("unanswered before a restart, and effector %q may no longer perform it", action.Effector)
}

func (c *calls) consume(_ context.Context, next delivery) error {
	c.sending = c.sending || (!next.earlier && next.writer == intakeName)
	if !c.sending {
		c.earlier.note(next.records)
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, records := range [...][]knowledge.Record{c.earlier.take(), next.records} {
		for _, record := range records {
			if started, ended := actionChange(record); started != nil {
				c.add(started)
			} else if call := c.open[ended]; call != nil {
				call.withdrawn = true
				call.cancel()
			}
		}
	}
	return nil
}

func (*calls) flush(context.Context) error { return nil }

func (c *calls) add(action *knowledge.Action) {
	if c.leftToProgram(action) {
		return
	}
	added := &call{action: action, outlet: c.outletFor(action), cancel: func() {}}
	c.open[action.ID] = added
	c.lines[action.Subject] = append(c.lines[action.Subject], added)
	if len(c.lines[action.Subject]) == 1 {
		c.makeReady(added)
	}
}

func (c *calls) makeReady(first *call) {
	at := first.outlet
	at.ready = append(at.ready, first)
	if at.workers < maxCalls {
		at.workers++
		c.spawn("dispatch", func(ctx context.Context) error { return c.work(ctx, at) })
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
			wanted, next.cancel = context.WithCancel(ctx)
			c.mu.Unlock()
			err := c.send(wanted, next)
			c.mu.Lock()
			next.cancel()
			if err != nil {
				return err
			}
		}
		c.finish(next)
	}
	at.workers--
	return nil
}

func (c *calls) send(ctx context.Context, call *call) error {
	result := &knowledge.Result{Action: call.action.ID}
	if err := call.outlet.Dispatcher.Dispatch(ctx, call.action); err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // an interrupted call has no answer, which is not a failure
		}
		result.Error = cmp.Or(err.Error(), "failed")
	}
	return c.intake.append(ctx, result)
}

func (c *calls) finish(first *call) {
	if c.open[first.action.ID] == first {
		delete(c.open, first.action.ID)
	}
	subject := first.action.Subject
	if rest := c.lines[subject][1:]; len(rest) > 0 {
		c.lines[subject] = rest
		c.makeReady(rest[0])
	} else {
		delete(c.lines, subject)
	}
}

// actionChange returns the action that a record starts, or else the id of one that it ends.
func actionChange(record knowledge.Record) (started *knowledge.Action, ended knowledge.ID) {
	switch body := record.Body.(type) {
	case *knowledge.Action:
		if body.State == knowledge.Started {
			return body, ""
		}
		return nil, body.ID
	case *knowledge.Result:
		return nil, body.Action
	default:
		return nil, ""
	}
}

// unanswered holds the records of actions that have started, and have neither a result nor an end.
type unanswered map[knowledge.ID]knowledge.Record

func (u *unanswered) note(records []knowledge.Record) {
	if *u == nil {
		*u = unanswered{}
	}
	for _, record := range records {
		if started, ended := actionChange(record); started != nil {
			(*u)[started.ID] = record
		} else {
			delete(*u, ended)
		}
	}
}

// take returns them in log order, and forgets them.
func (u *unanswered) take() []knowledge.Record {
	records := slices.SortedFunc(maps.Values(*u), func(a, b knowledge.Record) int { return cmp.Compare(a.Position, b.Position) })
	*u = nil
	return records
}
