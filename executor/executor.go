// Package executor turns plans into actions. It checks rights and means before each step, starts
// steps in the order of their dependencies, and ends a plan when its last step has an answer.
//
// It only decides. A started action is a record, which a driver carries to the effector.
package executor

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// defaultTimeout is the wait for an effector's answer to a step that sets none.
const defaultTimeout knowledge.Seconds = 300

// Executor is the last of the four components.
type Executor struct {
	view *knowledge.View
	// unfinished holds every step that is waiting or started.
	unfinished map[knowledge.ID]*step
	deadlines  deadlines
}

// run is a plan in progress.
type run struct {
	plan      *knowledge.Plan
	remaining int
	// end is how the plan ends if nothing else happens, and why.
	end    knowledge.State
	reason string
}

// step is one step of a run.
type step struct {
	*knowledge.Step
	run       *run
	waitsFor  int
	followers []*step
	// rehearsal is set once a step before it was only observed, and so never happened.
	rehearsal bool
	effector  string
	started   bool
}

// New returns an executor that reads the view.
func New(view *knowledge.View) *Executor {
	return &Executor{view: view, unfinished: map[knowledge.ID]*step{}}
}

// Step answers one record.
func (e *Executor) Step(in knowledge.Record, out *knowledge.Outbox) error {
	switch body := in.Body.(type) {
	case *knowledge.Plan:
		if body.State == knowledge.Planned {
			e.begin(body, in.Time, out)
		}
	case *knowledge.Result:
		e.settle(body, in.Time, out)
	case *knowledge.Tick:
		e.expire(in.Time, body.Final, out)
	}
	return nil
}

// Due returns the earliest time at which an effector's answer is overdue.
func (e *Executor) Due() (time.Time, bool) {
	for len(e.deadlines) > 0 {
		if first := e.deadlines[0]; e.unfinished[first.Action] != nil {
			return first.At, true
		}
		e.deadlines.pop()
	}
	return time.Time{}, false
}

func (e *Executor) begin(plan *knowledge.Plan, now time.Time, out *knowledge.Outbox) {
	run := &run{plan: plan, remaining: len(plan.Steps), end: knowledge.Observed}
	var ready []*step
	for i := range plan.Steps {
		next := &step{Step: &plan.Steps[i], run: run}
		for _, id := range next.After {
			// A step of another plan may have ended already. If it failed, the check of means notices.
			if before := e.unfinished[id]; before != nil {
				before.followers = append(before.followers, next)
				next.waitsFor++
			}
		}
		e.unfinished[next.ID] = next
		if next.waitsFor == 0 {
			ready = append(ready, next)
		}
	}
	if refused := e.firstWithoutRight(plan); refused != nil {
		e.refuse(run, refused, now, out)
		return
	}
	for _, next := range ready {
		e.attempt(next, now, out)
	}
}

func (e *Executor) firstWithoutRight(plan *knowledge.Plan) *step {
	for _, planned := range plan.Steps {
		if _, ok := e.view.EffectorFor(planned.Do); !ok {
			return e.unfinished[planned.ID]
		}
	}
	return nil
}

// refuse ends a plan before its first step. Stopping a task and only then finding that nothing
// may start it would be worse than doing nothing.
func (e *Executor) refuse(run *run, refused *step, now time.Time, out *knowledge.Outbox) {
	e.finish(refused, knowledge.Refused, noRight(refused), now, out)
	for _, planned := range run.plan.Steps {
		if other := e.unfinished[planned.ID]; other != nil {
			e.finish(other, knowledge.Dropped, "the plan needs "+refused.Do+", which was refused", now, out)
		}
	}
}

func noRight(s *step) string { return fmt.Sprintf("no effector lists the action %q", s.Do) }

// attempt starts a step whose turn has come, if it still may and can.
func (e *Executor) attempt(s *step, now time.Time, out *knowledge.Outbox) {
	effector, ok := e.view.EffectorFor(s.Do)
	if !ok {
		e.finish(s, knowledge.Refused, noRight(s), now, out)
		return
	}
	s.effector = effector.Name
	if effector.Mode != knowledge.ModeAct || s.rehearsal {
		e.finish(s, knowledge.Observed, "", now, out)
		return
	}
	if err := checkMeans(e.view, s.Step, s.run.plan.Strategy != ""); err != nil {
		e.finish(s, knowledge.Dropped, err.Error(), now, out)
		return
	}
	s.started = true
	e.deadlines.push(deadline{now.Add(s.timeout()), s.ID})
	out.Emit(now, s.action(knowledge.Started, ""))
}

func (e *Executor) settle(result *knowledge.Result, now time.Time, out *knowledge.Outbox) {
	switch s := e.unfinished[result.Action]; {
	case s == nil || !s.started: // delivery is at least once, so answers repeat
	case result.Error != "":
		e.finish(s, knowledge.Failed, result.Error, now, out)
	default:
		e.finish(s, knowledge.Done, "", now, out)
	}
}

func (e *Executor) expire(now time.Time, final bool, out *knowledge.Outbox) {
	for at, ok := e.Due(); ok && (at.Before(now) || final && at.Equal(now)); at, ok = e.Due() {
		late := e.unfinished[e.deadlines.pop().Action]
		e.finish(late, knowledge.Failed, fmt.Sprintf("no answer within %s, so its effect is unknown", late.timeout()), now, out)
	}
}

// finish ends a step, then deals with its plan and with the steps that waited for it.
func (e *Executor) finish(s *step, state knowledge.State, reason string, now time.Time, out *knowledge.Outbox) {
	delete(e.unfinished, s.ID)
	out.Emit(now, s.action(state, reason))
	if outcome := s.run.count(s, state, reason); outcome != nil {
		out.Emit(now, outcome)
	}
	for _, follower := range s.followers {
		switch {
		case e.unfinished[follower.ID] == nil:
		case state != knowledge.Done && state != knowledge.Observed:
			e.finish(follower, knowledge.Dropped, fmt.Sprintf("it had to follow %s of %s", s.Do, s.Subject), now, out)
		default:
			follower.rehearsal = follower.rehearsal || state == knowledge.Observed
			if follower.waitsFor--; follower.waitsFor == 0 {
				e.attempt(follower, now, out)
			}
		}
	}
}

// count notes how a step ended, and returns the plan's outcome after its last.
func (r *run) count(s *step, state knowledge.State, reason string) *knowledge.Outcome {
	switch {
	case r.end == knowledge.Failed || state == knowledge.Observed:
	case state == knowledge.Done:
		r.end = knowledge.Done
	default:
		r.end, r.reason = knowledge.Failed, fmt.Sprintf("%s of %s %s: %s", s.Do, s.Subject, state, reason)
	}
	if r.remaining--; r.remaining > 0 {
		return nil
	}
	outcome := &knowledge.Outcome{Header: r.plan.Header}
	outcome.State, outcome.Reason = r.end, r.reason
	return outcome
}

func (s *step) timeout() time.Duration { return cmp.Or(s.Timeout, defaultTimeout).Duration() }

func (s *step) action(state knowledge.State, reason string) *knowledge.Action {
	return &knowledge.Action{
		Header: knowledge.Header{
			Name: s.Do, Subject: s.Subject, State: state, Reason: reason,
			ID: s.ID, Cause: s.run.plan.ID, Rule: s.run.plan.Rule,
		},
		With:     s.With,
		Effector: s.effector,
	}
}
