package executor

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// trial is the last attempt that a tripped breaker let through, to see whether its effector is back.
type trial struct {
	Step knowledge.ID `json:"step"`
	At   time.Time    `json:"at"`
}

// breakerLimit returns why the circuit breaker holds a step back.
func (e *Executor) breakerLimit(s *step) limit {
	if e.needsTrial(s) {
		return e.trialLimit(s)
	}
	if own := e.breakerPause(s.Do); own.holds() && !s.restores() {
		return own
	}
	if s.serves(knowledge.DoPowerOff) && !s.run.plan.Ordered {
		return e.breakerPause(knowledge.DoPowerOff)
	}
	return limit{}
}

func (e *Executor) breakerPause(action string) limit {
	until, tripped := e.view.TrippedUntil(action)
	if !tripped || !until.After(e.now) {
		return limit{}
	}
	return limit{action + " has failed too often in a row, and is paused", until}
}

// onTrial reports whether an action's breaker has tripped, and lets attempts through one by one.
func (e *Executor) onTrial(action string) bool {
	_, tripped := e.view.TrippedUntil(action)
	return tripped && e.view.Safety().BreakerTrial > 0
}

// needsTrial reports whether a step may start only as a trial. One that takes a host or task out of
// service waits out the whole pause instead, since a trial would do harm.
func (e *Executor) needsTrial(s *step) bool {
	if !e.onTrial(s.Do) || s.restores() || s.Shrinks != "" {
		return false
	}
	return !s.interruptsTask() || e.view.Task(s.Subject) == nil
}

func (e *Executor) trialLimit(s *step) limit {
	interval := e.view.Safety().BreakerTrial.Duration()
	last := e.trials[s.Do]
	next := last.At.Add(interval)
	if unanswered := e.unfinished[last.Step]; unanswered != nil && unanswered.Phase == sent {
		next = e.now.Add(interval)
	}
	if !next.After(e.now) {
		return limit{}
	}
	return limit{s.Do + " has failed too often in a row, so one is tried at a time", next}
}

// endTrials follows a success, which closes the action's breaker.
func (e *Executor) endTrials(action string) {
	if e.onTrial(action) {
		delete(e.trials, action)
		e.recheckHeld = true
	}
}

// onlyNotifies reports whether a plan is still worth running once its symptom has cleared.
func (r *run) onlyNotifies() bool {
	return !slices.ContainsFunc(r.plan.Steps, func(s knowledge.Step) bool { return s.Do != "notify" })
}
