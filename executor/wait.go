package executor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// symptomOn is a symptom of one subject, in any series.
type symptomOn struct{ symptom, subject string }

// beginWait starts a step that only waits.
func (e *Executor) beginWait(s *step) {
	if s.UntilClear != "" && s.ObserveOnly {
		e.finish(s, knowledge.Observed, "nothing was done that could clear "+s.UntilClear)
		return
	}
	if s.UntilClear != "" && e.hasCleared(s, s.UntilClear) {
		e.finish(s, knowledge.Done, s.UntilClear+" is clear already")
		return
	}
	length := cmp.Or(s.Wait, s.Timeout, knowledge.TimeAllowed(0))
	e.setPhase(s, waiting)
	e.timers.Set(&s.timer, e.now.Add(length.Duration()), s)
	reason := "for " + format(length)
	if s.UntilClear != "" {
		e.awaitClearing(s, s.UntilClear)
		reason = fmt.Sprintf("until %s clears, for at most %s", s.UntilClear, format(length))
	}
	e.emitAction(s, knowledge.Waiting, reason)
}

// endWait follows the deadline of a step that only waits.
func (e *Executor) endWait(s *step) {
	if s.UntilClear == "" {
		e.finish(s, knowledge.Done, "")
		return
	}
	e.finish(s, knowledge.Failed, e.notCleared(s, cmp.Or(s.Timeout, knowledge.TimeAllowed(0))))
}

// awaitConfirmingSymptom follows an effector's success with an action that a symptom confirms.
func (e *Executor) awaitConfirmingSymptom(s *step) {
	symptom := s.row.Confirm
	if e.hasCleared(s, symptom) {
		e.finish(s, knowledge.Done, "")
		return
	}
	e.setPhase(s, clearing)
	e.awaitClearing(s, symptom)
	e.emitAction(s, knowledge.Waiting, "the effector reported success, and "+symptom+" has yet to clear")
}

func (e *Executor) notCleared(s *step, within knowledge.Seconds) string {
	reason := fmt.Sprintf("%s did not clear within %s", s.Awaits, format(within))
	last := e.view.SymptomOf(knowledge.Trigger{Symptom: s.Awaits, Subject: s.Subject, Series: s.series()})
	if last != nil && last.State == knowledge.Stale {
		reason += ", and its evidence has stopped"
	}
	return reason
}

func (e *Executor) awaitClearing(s *step, symptom string) {
	s.Awaits = symptom
	key := symptomOn{symptom, s.Subject}
	// The order is that of the ids, so that a restored executor has the same.
	place, _ := slices.BinarySearchFunc(e.awaiting[key], s, byID)
	e.awaiting[key] = slices.Insert(e.awaiting[key], place, s)
}

// series returns the plan's, for a step that is about the plan's subject.
func (s *step) series() knowledge.Series {
	if s.Subject == s.run.plan.Subject {
		return s.run.plan.Series
	}
	return ""
}

// hasCleared reports whether a symptom is inactive for a step's subject.
func (e *Executor) hasCleared(s *step, symptom string) bool {
	trigger := knowledge.Trigger{Symptom: symptom, Subject: s.Subject, Series: s.series()}
	if trigger == s.run.plan.Trigger {
		return !s.run.LostSight && e.view.SymptomOf(trigger) == nil
	}
	return !e.view.Uncleared(symptom, s.Subject, s.series())
}

// handleSymptom ends the waits for a symptom that has cleared.
func (e *Executor) handleSymptom(symptom *knowledge.Symptom) {
	if len(e.awaiting) == 0 && len(e.answering) == 0 {
		return
	}
	// The monitor gives a reason only when it ends a symptom without evidence, as when its rule changes.
	withdrawn := symptom.State == knowledge.Inactive && symptom.Reason != ""
	e.setLostSight(symptom.Trigger(), withdrawn)
	if symptom.State != knowledge.Inactive || withdrawn {
		return
	}
	for _, s := range slices.Clone(e.awaiting[symptomOn{symptom.Name, symptom.Subject}]) {
		if e.unfinished[s.ID] != nil && e.hasCleared(s, s.Awaits) {
			e.finish(s, knowledge.Done, symptom.Name+" cleared")
		}
	}
}

// setLostSight tells the plans that answer a symptom whether the monitor has dropped it without a recovery.
func (e *Executor) setLostSight(trigger knowledge.Trigger, lost bool) {
	for _, r := range e.answering[trigger] {
		r.LostSight = lost
	}
}

// watchTrigger lists a plan that will wait for the very symptom which it answers.
func (e *Executor) watchTrigger(r *run) {
	if r.WatchesTrigger {
		e.answering[r.plan.Trigger] = append(e.answering[r.plan.Trigger], r)
	}
}

func (e *Executor) waitsForTrigger(plan *knowledge.Plan) bool {
	symptom := plan.Trigger.Symptom
	return symptom != "" && slices.ContainsFunc(plan.Steps, func(planned knowledge.Step) bool {
		return planned.UntilClear == symptom || e.view.ActionType(planned.Do).Confirm == symptom
	})
}
