package executor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// phase is where an unfinished step stands.
type phase string

const (
	unreached  phase = ""
	held       phase = "held"   // by a limit
	queued     phase = "queued" // for its effector
	sent       phase = "sent"
	accepted   phase = "accepted"   // the effector has taken it on, and will report its end
	confirming phase = "confirming" // the effector has reported success, and no sensor has yet
	clearing   phase = "clearing"   // the effector has reported success, and the symptom has yet to clear
	waiting    phase = "waiting"    // it is a step that only waits
	backingOff phase = "backing off"
)

// step is one step of a run.
type step struct {
	*knowledge.Step
	stepState
	// row is its action's row in the table of actions.
	row    *knowledge.ActionType
	run    *run
	timer  timers.Timer[*step]
	inLine bool
}

// stepState is the part of a step that a snapshot holds.
type stepState struct {
	// Index is its place in the plan, or that of the step which it Undoes.
	Index  int   `json:"index"`
	Undoes bool  `json:"undoes,omitempty"`
	Phase  phase `json:"phase,omitempty"`

	WaitsFor  int            `json:"waits_for,omitempty"`
	Followers []knowledge.ID `json:"followers,omitempty"`
	// ObserveOnly is set once a step before it was only observed, and so never happened.
	ObserveOnly bool `json:"rehearsal,omitempty"`
	// AfterOtherPlan says that it follows a step of another plan, which may have been only observed.
	AfterOtherPlan bool `json:"after_other_plan,omitempty"`
	// Shrinks is the host that it works towards switching off, if any.
	Shrinks string `json:"shrinks,omitempty"`

	Effector string `json:"effector,omitempty"`
	Attempts int    `json:"attempts,omitempty"`
	Sequence uint64 `json:"sequence,omitempty"`
	// Spent is how much of its timeout the failed attempts and their pauses have taken.
	Spent time.Duration `json:"spent_ns,omitempty"`
	// HeldSince and HeldFor are when it was first held back, and the reason last given.
	HeldSince time.Time `json:"held_since,omitzero"`
	HeldFor   string    `json:"held_for,omitempty"`
	// Output is the effector's answer to the latest attempt.
	Output      knowledge.Data `json:"output,omitempty"`
	OutputError string         `json:"output_error,omitempty"`
	// Awaits is the symptom that it is waiting to see cleared.
	Awaits string `json:"awaits,omitempty"`
	// Filled says that the executor has filled some of it in, and Approved that a person has approved it since.
	Filled   bool `json:"filled,omitempty"`
	Approved bool `json:"approved,omitempty"`
}

func byID(a, b *step) int { return cmp.Compare(a.ID, b.ID) }

func (s *step) underWay() bool {
	return s.Phase == sent || s.Phase == accepted || s.Phase == confirming || s.Phase == clearing
}

func (s *step) addsHost() bool    { return s.row.Capacity == knowledge.AddsHost }
func (s *step) removesHost() bool { return s.row.Capacity == knowledge.RemovesHost }
func (s *step) cordons() bool     { return s.row.Effect == knowledge.EffectCordoned }
func (s *step) uncordons() bool   { return s.row.Effect == knowledge.EffectUncordoned }
func (s *step) evicts() bool      { return s.row.Effect == knowledge.EffectTaskEvicted }

func (s *step) interruptsTask() bool { return s.row.Capacity == knowledge.InterruptsTask }

// steers reports whether a step sets or lifts a soft cordon.
func (s *step) steers() bool {
	return s.row.Effect == knowledge.EffectSoftCordoned || s.row.Effect == knowledge.EffectSoftUncordoned
}

// restores reports whether a step is an undo or an operator's order, which few checks may stop.
func (s *step) restores() bool { return s.Undoes || s.run.plan.Ordered }

// addStep makes a step of a run one of the unfinished.
func (e *Executor) addStep(r *run, state stepState) *step {
	s := &step{Step: &r.plan.Steps[state.Index], stepState: state, run: r}
	if s.Undoes {
		s.Step = s.Undo
	}
	s.row = e.view.ActionType(s.Do)
	e.unfinished[s.ID] = s
	for _, host := range s.Needs {
		e.needed[host]++
	}
	return s
}

func (e *Executor) removeStep(s *step) {
	delete(e.unfinished, s.ID)
	for _, host := range s.Needs {
		e.needed[host]--
		if e.needed[host] == 0 {
			delete(e.needed, host)
		}
	}
	e.timers.Cancel(&s.timer)
	if s.Phase == confirming {
		removeFrom(e.confirming, s.Subject, s)
	}
	if s.Awaits != "" {
		removeFrom(e.awaiting, symptomOn{s.Awaits, s.Subject}, s)
	}
	e.setPhase(s, unreached)
}

// attempt starts a step whose turn has come, if it passes every check.
func (e *Executor) attempt(s *step) {
	e.answered = capacityAnswer{}
	if s.Late != nil && s.Attempts == 0 {
		goesOn := e.resolveLate(s)
		if !goesOn {
			return
		}
	}
	if s.Waits() {
		e.beginWait(s)
		return
	}
	effector, listed := e.view.EffectorFor(s.Do)
	if !listed {
		e.refuseUnlisted(s)
		return
	}
	e.assign(s, effector.Name)
	if e.isObserved(s) {
		e.observe(s)
		return
	}
	if e.alreadyDone(s) {
		e.finish(s, knowledge.Done, alreadySo)
		return
	}
	if e.mustAwaitShutdown(s) {
		e.hold(s, limit{s.Subject + " is still shutting down", e.nextMinute()})
		return
	}
	if e.lacksOwnApproval(s) {
		e.askApproval(s)
		return
	}
	admitted := e.admit(s, e.modeOf(s), e.checkCluster(s))
	if admitted {
		e.startInTurn(s, effector)
	}
}

const alreadySo = "sensors show that it is so already"

// checkCluster returns why the cluster cannot take a step.
func (e *Executor) checkCluster(s *step) error {
	return cmp.Or(e.checkOrders(s), e.checkPrecondition(s), e.checkNeeds(s), e.checkCordon(s))
}

// admit reports whether a step may start. If not, it drops, refuses or holds the step. unfit is why
// the cluster cannot take it, or nil.
func (e *Executor) admit(s *step, mode knowledge.Mode, unfit error) bool {
	if unfit != nil {
		e.finish(s, knowledge.Dropped, unfit.Error())
		return false
	}
	if err := e.checkRights(s, mode); err != nil {
		e.finish(s, knowledge.Refused, err.Error())
		return false
	}
	if limit := e.limitOn(s); limit.holds() {
		e.hold(s, limit)
		return false
	}
	return true
}

func (e *Executor) start(s *step) {
	s.Attempts++
	s.Output = nil
	s.OutputError = ""
	if s.Attempts == 1 {
		e.sequence++
		s.Sequence = e.sequence
	}
	if e.needsTrial(s) {
		e.trials[s.Do] = trial{Step: s.ID, At: e.now}
	}
	e.setPhase(s, sent)
	s.HeldSince, s.HeldFor = time.Time{}, ""
	if !e.view.Awaits(s.run.plan.ID) { // what waits for approval is still dropped if its symptom clears
		s.run.Begun = true
		e.forgetUnstarted(s.run)
	}
	e.timers.Set(&s.timer, e.now.Add(e.timeout(s).Duration()), s)
	e.emitAction(s, knowledge.Started, "")
}

func (e *Executor) timeout(s *step) knowledge.Seconds {
	return cmp.Or(e.view.Safety().Timeouts[s.Do], s.Timeout, knowledge.TimeAllowed(s.row.Expected))
}

// finish ends a step, then deals with its plan and with the steps that waited for it.
func (e *Executor) finish(s *step, state knowledge.State, reason string) {
	e.removeStep(s)
	if state == knowledge.Done && !s.Waits() {
		e.endTrials(s.Do)
	}
	e.emitAction(s, state, reason)
	if s.migrates() && e.view.Safety().Migrations != (knowledge.MigrationLimits{}) {
		e.recheckHeld = true // it may be the next one's turn
	}

	r := s.run
	hadFailed := r.End == knowledge.Failed
	r.noteEnd(s, state, reason)
	if !hadFailed && r.End == knowledge.Failed && r.hasFailureSteps() {
		e.noteFailure(s)
	}
	if r.Remaining == 0 {
		e.undoOrEnd(r, reason)
	}
	if r.plan.StopOnFailure && !hadFailed && r.End == knowledge.Failed {
		e.halt(r)
	}
	e.releaseFollowers(s, state)
	e.reviewCordon(s, state)
}

// releaseFollowers attempts or drops the steps that waited for one that has ended.
func (e *Executor) releaseFollowers(s *step, state knowledge.State) {
	failed := !isSuccess(state)
	for _, id := range s.Followers {
		follower := e.unfinished[id]
		if follower == nil {
			continue
		}
		// An ordered wake or speeding up goes ahead, since the step that failed may have worked all the same.
		goesAhead := follower.run.plan.Ordered && e.view.OnlyAddsCapacity(follower.Step)
		if failed && !goesAhead {
			e.finish(follower, knowledge.Dropped, fmt.Sprintf("it had to follow %s of %s", s.Do, s.Subject))
			continue
		}
		if state == knowledge.Observed || !failed && s.ObserveOnly {
			follower.ObserveOnly = true
		}
		follower.WaitsFor--
		if follower.WaitsFor == 0 && !e.needsApproval(follower) {
			e.attempt(follower)
		}
	}
}

// isSuccess reports whether a step's end lets those after it go on.
func isSuccess(end knowledge.State) bool {
	return end == knowledge.Done || end == knowledge.Observed || end == knowledge.Skipped
}

func (e *Executor) emitAction(s *step, state knowledge.State, reason string) {
	plan := s.run.plan
	if s.Undoes && reason == "" {
		reason = "it undoes " + plan.Steps[s.Index].Do
	}
	action := &knowledge.Action{
		Header: knowledge.Header{
			Name: s.Do, Subject: s.Subject, State: state, Reason: reason,
			ID: s.ID, Cause: plan.ID, Rule: plan.Rule,
		},
		With: s.With, Effector: s.Effector, Attempt: s.Attempts, Sequence: s.Sequence,
	}
	action.Series = s.series()
	action.Filled = s.Filled
	switch {
	case state == knowledge.Started:
		action.Reads = s.Reads
	case action.Ended():
		action.Output = s.Output
	}
	if state == knowledge.Done && s.OutputError != "" {
		action.Reason = "its output was dropped, as " + s.OutputError
	}
	e.emit(action)
	e.noteAction(s, state)
}

func format(length knowledge.Seconds) string { return duration.Format(length.Duration()) }

// removeFrom takes an item out of the list under a key, and leaves no empty list behind.
func removeFrom[K, V comparable](lists map[K][]V, key K, item V) {
	lists[key] = slices.DeleteFunc(lists[key], func(other V) bool { return other == item })
	if len(lists[key]) == 0 {
		delete(lists, key)
	}
}
