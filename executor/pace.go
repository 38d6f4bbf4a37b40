package executor

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// isPaced reports whether an action budget, or a calendar window that lists its action, may hold a step.
func (e *Executor) isPaced(s *step) bool { return !s.restores() && e.view.Paces(s.run.plan, s.Step) }

// paceLimit returns why an action budget or the calendar holds a step back.
func (e *Executor) paceLimit(s *step) limit {
	if s.restores() {
		return limit{}
	}
	own, turns := e.currentLimits().Pace(s.run.plan, s.Step, e.isObserved(s))
	if own.Cause == knowledge.CauseCalendar {
		return limit{own.Reason, e.nextMinute()}
	}
	if own.Blocks() {
		return limit{own.Reason, own.Until}
	}
	for _, turn := range turns {
		if turn.Blocks() {
			return limit{turn.Reason, cmp.Or(turn.Until, e.nextMinute())}
		}
	}
	return e.awaitTurn(s, turns)
}

// awaitTurn holds a step for which its budgets have room while an older one waits, so that none
// starves and the actions on one subject keep their order.
func (e *Executor) awaitTurn(s *step, turns []knowledge.Turn) limit {
	if s.Phase == queued {
		return limit{} // it has had its turn
	}
	for _, turn := range turns {
		if turn.Ahead {
			continue
		}
		if e.anyOlder(s, func(other *step) bool { return other.Phase == held && other.HeldFor == turn.Reason }) {
			e.recheckPaced = true
			return limit{turn.Reason, e.nextMinute()}
		}
		// One at a time joins a busy effector's queue, or all would move there and back for each place.
		isQueued := func(other *step) bool { return other.Phase == queued && other.Effector == s.Effector }
		if s.HeldFor == turn.Reason && !e.hasRoom(s.readyList()) && e.anyOlder(s, isQueued) {
			return limit{turn.Reason, e.nextMinute()}
		}
	}
	return limit{}
}

// anyOlder reports whether a paced step that was held before this one meets a test.
func (e *Executor) anyOlder(s *step, meets func(*step) bool) bool {
	for _, other := range e.held {
		if other == s {
			return false
		}
		if meets(other) && e.isPaced(other) {
			return true
		}
	}
	return false
}

// retryPaced gives the paced steps another attempt, oldest first. Thousands may wait for one budget,
// so it leaves the rest of them alone once one is held again.
func (e *Executor) retryPaced() {
	e.recheckPaced = false
	var spent []string
	for _, s := range slices.Clone(e.held) {
		if s.Phase != held || slices.Contains(spent, s.HeldFor) || !e.isPaced(s) {
			continue
		}
		e.attempt(s)
		if s.Phase == held {
			spent = append(spent, s.HeldFor)
		}
	}
	e.tidyHeld()
}

// stillFires reports whether the symptom that a step answers has yet to clear. It is false for a one-off.
func (e *Executor) stillFires(s *step) bool {
	symptom := e.view.SymptomOf(s.run.plan.Trigger)
	return symptom != nil && (symptom.State == knowledge.Firing || symptom.State == knowledge.Stale)
}

// replaceEarlier gives a step the turn of the same step of an earlier plan, and drops that plan. A
// request that repeats would otherwise pile up restarts of one subject, with ever older arguments.
func (e *Executor) replaceEarlier(s *step) (replaced bool) {
	plan := s.run.plan
	turn := slices.IndexFunc(e.held, func(other *step) bool {
		same := other.Subject == s.Subject && other.Do == s.Do && other.Index == s.Index && other.run != s.run
		sameCause := same && other.run.plan.Name == plan.Name && other.run.plan.Trigger == plan.Trigger
		return sameCause && other.Phase == held && other.Attempts == 0 && !other.Undoes
	})
	if turn < 0 {
		return false
	}
	earlier := e.held[turn]
	e.held[turn] = s
	e.abandon(earlier.run, knowledge.Dropped, "a later plan for the same symptom takes its turn")
	return true
}

// markUnbegunIfHarmless counts a plan as not begun if it has taken only harmless steps, such as notifications,
// so that its paced step is dropped when the symptom clears.
func (e *Executor) markUnbegunIfHarmless(r *run) {
	for i := range r.plan.Steps {
		step := &r.plan.Steps[i]
		action := e.view.Action(step.ID)
		if action == nil || action.Attempt == 0 {
			continue
		}
		if step.Undo != nil || e.view.ActionType(step.Do).Subject != "" || e.view.HarmOf(step.Do) != knowledge.HarmNone {
			return
		}
	}
	r.Begun = false
}
