package executor

import (
	"fmt"
	"iter"
	"slices"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// run is a plan in progress.
type run struct {
	plan *knowledge.Plan
	runState
	approval timers.Timer[*run]
	// rule and its set are nil unless the plan has steps that are worked out late.
	rule *program.Plan
	set  *keptSet
}

// runState is the part of a run that a snapshot holds.
type runState struct {
	// Remaining counts the unfinished steps, the undoing one included.
	Remaining int `json:"remaining"`
	// End is how the plan ends if nothing else happens, and Reason why.
	End    knowledge.State `json:"end"`
	Reason string          `json:"reason,omitempty"`
	// Begun says that one of its steps has started, and Unstarted that it is listed as held before that.
	Begun     bool `json:"begun,omitempty"`
	Unstarted bool `json:"idle,omitempty"`
	// ObserveOnly makes all its steps merely observed.
	ObserveOnly bool `json:"rehearsal,omitempty"`
	// Supposed holds the hosts and tasks that its observed steps would have changed.
	Supposed map[string]bool `json:"supposed,omitempty"`
	Approved bool            `json:"approved,omitempty"`
	// WakesFirst lets the steps that only add capacity go ahead while the rest await approval.
	WakesFirst bool `json:"wakes_first,omitempty"`
	// Undo lists the steps that succeeded and can be undone, by index, in the order that they ended.
	Undo []int `json:"undo,omitempty"`
	// KeptOn holds the hosts that it is not to switch off after all. Dropping their steps is no failure.
	KeptOn map[string]bool `json:"spared,omitempty"`

	// FailedStep is the first to fail, in a plan that has steps for failure. FailureObserved says that it
	// was never going to act, and InFailureSteps that their turn has come.
	FailedStep      knowledge.ID `json:"failed_step,omitempty"`
	FailureObserved bool         `json:"failure_observed,omitempty"`
	InFailureSteps  bool         `json:"in_failure_steps,omitempty"`
	// WatchesTrigger says that a step waits for the symptom which the plan answers, and LostSight that
	// the monitor has dropped that symptom with no evidence of a recovery.
	WatchesTrigger bool `json:"watches_trigger,omitempty"`
	LostSight      bool `json:"lost_sight,omitempty"`
}

func (r *run) keepOn(host string) {
	if r.KeptOn == nil {
		r.KeptOn = map[string]bool{}
	}
	r.KeptOn[host] = true
}

// begin takes on a new plan, and starts it unless it must wait for approval.
func (e *Executor) begin(plan *knowledge.Plan) {
	r := &run{plan: plan, runState: runState{End: knowledge.Observed, WatchesTrigger: e.waitsForTrigger(plan)}}
	e.runs[plan.ID] = r
	e.ruleSets.take(r)
	e.watchTrigger(r)
	shrinks := e.view.ShrinksByStep(plan)
	var reversed []*step
	for i := range plan.Steps {
		if plan.Steps[i].OnFailure {
			continue
		}
		r.Remaining++
		s := e.addStep(r, stepState{Index: i, Shrinks: shrinks[plan.Steps[i].ID]})
		s.AfterOtherPlan = e.view.Safety().CheckObserved && followsOtherPlan(s.Step, shrinks)
		reversed = append(reversed, e.linkAfter(s)...)
	}
	// This comes after all links, so that a step which counts on a dropped move is dropped with it.
	for _, s := range reversed {
		e.callOff(s)
	}
	e.dropOverruled(e.steps(r))
	modes := e.modesOf(r)
	if s := modes.unlisted; s != nil {
		// Stopping a task and only then finding that nothing may start it would be worse than doing nothing.
		e.refuseUnlisted(s)
		if !r.InFailureSteps {
			e.abandon(r, knowledge.Failed, "the plan needs "+s.Do+", which was refused")
		}
		return
	}
	r.ObserveOnly = modes.observe && e.isIndivisible(r)
	if modes.approve && !plan.Ordered && !r.ObserveOnly {
		e.awaitApproval(r)
	}
	e.release(r)
	e.startWakesFor(r)
}

// linkAfter makes a step wait for those that it comes after. One of another plan may have ended
// already. If that one failed, the step's precondition notices. A wake does not wait for a switching
// off that has not started: those are returned.
func (e *Executor) linkAfter(s *step) (reversed []*step) {
	for _, id := range s.After {
		before := e.unfinished[id]
		if before == nil || before == s {
			continue
		}
		reverses := s.addsHost() && before.removesHost() && before.Subject == s.Subject
		if reverses && before.run != s.run && before.Attempts == 0 {
			reversed = append(reversed, before)
			continue
		}
		before.Followers = append(before.Followers, s.ID)
		s.WaitsFor++
	}
	return reversed
}

// callOff drops a switching off that has not started, and its whole plan if that is held back. The
// moves of any other plan go on, since the later plan was made and priced as if they were done.
func (e *Executor) callOff(s *step) {
	if e.unfinished[s.ID] == nil {
		return // it went with its plan
	}
	reason := "a later plan needs " + s.Subject
	if e.isHeldBack(s.run) {
		e.abandon(s.run, knowledge.Dropped, reason)
		return
	}
	s.run.keepOn(s.Subject)
	e.finish(s, knowledge.Dropped, reason)
}

// isHeldBack reports whether a plan has not begun because of a person or a limit, as against one
// that only waits for the steps of other plans.
func (e *Executor) isHeldBack(r *run) bool {
	if r.Begun {
		return false
	}
	for s := range e.steps(r) {
		if s.WaitsFor == 0 {
			return true
		}
	}
	return e.view.Awaits(r.plan.ID)
}

// isIndivisible reports whether a plan must be only observed if one of its steps is. Half of a move
// would strand its task, but one host can be switched without another.
func (e *Executor) isIndivisible(r *run) bool {
	for s := range e.steps(r) {
		switchesHost := s.addsHost() || s.removesHost() || s.cordons() || s.uncordons()
		if !switchesHost && !s.steers() {
			return r.plan.Strategy != ""
		}
	}
	return false
}

// steps lists the plan's steps that have not ended, as each is reached.
func (e *Executor) steps(r *run) iter.Seq[*step] {
	return func(yield func(*step) bool) {
		for i := range r.plan.Steps {
			if s := e.unfinished[r.plan.Steps[i].ID]; s != nil && !yield(s) {
				return
			}
		}
	}
}

// release starts the steps that wait for no other step, and for no person.
func (e *Executor) release(r *run) {
	for s := range e.steps(r) {
		if s.WaitsFor == 0 && s.Phase == unreached && !e.needsApproval(s) {
			e.attempt(s)
		}
	}
}

// halt drops the steps of a run that are not under way.
func (e *Executor) halt(r *run) {
	for s := range e.steps(r) {
		if !s.underWay() {
			e.finish(s, knowledge.Dropped, "the plan stopped when another step failed")
		}
	}
}

// abandon ends a plan that is held back. What is under way, such as a wake that went ahead of its
// approval, runs to its end.
func (e *Executor) abandon(r *run, end knowledge.State, reason string) {
	if r.End != knowledge.Failed {
		r.End, r.Reason = end, reason
	}
	wasInFailureSteps := r.InFailureSteps
	for s := range e.steps(r) {
		if !s.underWay() && s.OnFailure == wasInFailureSteps {
			e.finish(s, knowledge.Dropped, reason)
		}
	}
	if r.Remaining > 0 && r.InFailureSteps == wasInFailureSteps {
		e.stopAwaiting(r, end, reason)
	}
}

// stopAwaiting ends a plan's wait for approval, if it is waiting, while some of its steps go on.
func (e *Executor) stopAwaiting(r *run, state knowledge.State, reason string) {
	if e.view.Awaits(r.plan.ID) {
		e.approvals.Cancel(&r.approval)
		e.forgetUnstarted(r)
		e.emit(&knowledge.Progress{Header: r.header(state, reason)})
	}
}

// noteUnstarted lists a plan that is held before anything of it has happened.
func (e *Executor) noteUnstarted(r *run) {
	trigger := r.plan.Trigger
	if !r.Begun && !r.Unstarted && trigger != (knowledge.Trigger{}) {
		r.Unstarted = true
		e.unstarted[trigger] = append(e.unstarted[trigger], r)
	}
}

func (e *Executor) forgetUnstarted(r *run) {
	if r.Unstarted {
		r.Unstarted = false
		removeFrom(e.unstarted, r.plan.Trigger, r)
	}
}

// dropUnstarted drops the held plans whose symptom has cleared.
func (e *Executor) dropUnstarted(cleared knowledge.Trigger) {
	for _, r := range slices.Clone(e.unstarted[cleared]) {
		e.abandon(r, knowledge.Dropped, cleared.Symptom+" cleared before the plan could start")
	}
}

// noteEnd records how one of the run's steps ended.
func (r *run) noteEnd(s *step, state knowledge.State, reason string) {
	r.Remaining--
	calledOff := state == knowledge.Dropped && r.KeptOn[s.Shrinks]
	passedOver := state == knowledge.Skipped || state == knowledge.Done && s.Waits()
	if s.Undoes || state == knowledge.Observed || calledOff || passedOver {
		return
	}
	if state == knowledge.Done && s.Settles {
		r.Undo = slices.DeleteFunc(r.Undo, func(i int) bool { return r.plan.Steps[i].Subject == s.Subject })
	}
	if state == knowledge.Done && s.Undo != nil {
		r.Undo = append(r.Undo, s.Index)
	}
	switch {
	case r.End != knowledge.Observed && r.End != knowledge.Done: // the first failure stands
	case state == knowledge.Done:
		r.End = knowledge.Done
	default:
		r.End, r.Reason = knowledge.Failed, fmt.Sprintf("%s of %s %s: %s", s.Do, s.Subject, state, reason)
	}
}

// undoOrEnd follows a run's last step. A failed plan is undone step by step, and then takes its
// steps for failure, before it ends.
func (e *Executor) undoOrEnd(r *run, lastReason string) {
	if last := len(r.Undo) - 1; last >= 0 && r.End == knowledge.Failed {
		undo := e.addStep(r, stepState{Index: r.Undo[last], Undoes: true})
		r.Undo = r.Undo[:last]
		r.Remaining = 1
		e.attempt(undo)
		return
	}
	if r.hasFailureSteps() && !r.InFailureSteps {
		e.beginFailureSteps(r)
		return
	}
	switch {
	case r.End != knowledge.Observed:
	case len(r.KeptOn) > 0:
		r.End, r.Reason = knowledge.Dropped, lastReason
	case !e.observedAny(r): // its steps were all waits, or skipped
		r.End = knowledge.Done
	}
	if r.WatchesTrigger {
		removeFrom(e.answering, r.plan.Trigger, r)
	}
	e.ruleSets.giveBack(r)
	e.forgetUnstarted(r)
	e.approvals.Cancel(&r.approval)
	delete(e.runs, r.plan.ID)
	e.emit(&knowledge.Outcome{Header: r.header(r.End, r.Reason)})
	e.notePlanEnd(r)
}

func (e *Executor) observedAny(r *run) bool {
	return slices.ContainsFunc(r.plan.Steps, func(planned knowledge.Step) bool {
		action := e.view.Action(planned.ID)
		return action != nil && action.State == knowledge.Observed
	})
}

// header returns the plan's header in another state.
func (r *run) header(state knowledge.State, reason string) knowledge.Header {
	header := r.plan.Header
	header.State, header.Reason = state, reason
	return header
}

// orderedPlan returns a plan of the executor's own, which needs no rule and no approval. It gives
// the steps their ids.
func (e *Executor) orderedPlan(header knowledge.Header, steps ...knowledge.Step) *knowledge.Plan {
	e.sequence++
	header.State = knowledge.Planned
	header.ID = knowledge.DeriveID(knowledge.KindPlan, header.Cause, header.Name, header.Subject, e.now, int(e.sequence))
	for i := range steps {
		steps[i].ID = knowledge.DeriveID(knowledge.KindAction, header.ID, header.Name, steps[i].Subject, e.now, 0)
	}
	return &knowledge.Plan{Header: header, Steps: steps, Strategy: header.Name, Ordered: true}
}
