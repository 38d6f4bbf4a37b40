package executor

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// limit is why a step must wait. The zero limit holds nothing back.
type limit struct {
	reason string
	// until is when to look again. It is zero if only another step or an order can lift it.
	until time.Time
}

func (l limit) holds() bool { return l.reason != "" }

// limitOn returns the first limit that holds a step back.
func (e *Executor) limitOn(s *step) limit {
	if s.row.LiftsMark() {
		return limit{} // it only gives back what the loop took
	}
	if pause := e.pauseLimit(s); pause.holds() {
		return pause
	}
	if pace := e.paceLimit(s); pace.holds() {
		return pace
	}
	if breaker := e.breakerLimit(s); breaker.holds() {
		return breaker
	}
	if cordon := e.cordonLimit(s); cordon.holds() {
		return cordon
	}
	if migrations := e.migrationLimit(s); migrations.holds() {
		return migrations
	}
	obstacle := e.capacityLimit(s)
	switch obstacle.Cause {
	case "", knowledge.CauseOtherPlan, knowledge.CauseAtOnce, knowledge.CauseDrainAtOnce, knowledge.CauseWakeAtOnce:
		return limit{reason: obstacle.Reason, until: obstacle.Until}
	case knowledge.CauseCalendar:
		return limit{obstacle.Reason, e.nextMinute()} // a step should not wait for hours unchecked
	default:
		return limit{obstacle.Reason, cmp.Or(obstacle.Until, e.nextMinute())}
	}
}

// pauseLimit returns the pause that holds a step back, if any.
func (e *Executor) pauseLimit(s *step) limit {
	order := e.view.Paused()
	switch {
	case order == nil || s.run.plan.Ordered && !e.servesOutdatedOrder(s):
		return limit{}
	case e.view.Halted(), s.run.plan.Ordered:
		return limit{reason: "the loop is paused" + order.Signature()}
	case e.takesCapacity(s):
		return limit{reason: e.view.ShrinkingPause().Reason}
	default:
		return limit{}
	}
}

// servesOutdatedOrder reports whether a step would disrupt work for an order that may have been released since.
func (e *Executor) servesOutdatedOrder(s *step) bool {
	t := e.trackerOf(s.run.plan)
	return t != nil && t.Outdated && (e.takesCapacity(s) || s.interruptsTask())
}

// takesCapacity reports whether a step closes a host, slows it, switches it off, or takes a task off it to that end.
// The later steps of a move do not, since its task would be left stopped without them.
func (e *Executor) takesCapacity(s *step) bool {
	return s.removesHost() || s.cordons() || e.slows(s) || s.Shrinks != "" && s.interruptsTask()
}

func (e *Executor) slows(s *step) bool {
	if s.row.Effect != knowledge.EffectSpeedSet {
		return false
	}
	host := e.view.Host(s.Subject)
	speed, _ := s.With.Speed()
	return host != nil && speed < host.Speed
}

// surplus is kept while the plans of one round come in, since a round may switch off thousands of
// idle hosts. A snapshot holds it, so that a restored executor gives the same answers.
type surplus struct {
	At    time.Time         `json:"at"`
	Hosts knowledge.Surplus `json:"hosts,omitempty"`
}

func (e *Executor) currentLimits() *knowledge.Limits {
	if e.limits == nil {
		e.limits = e.view.Limits(e.now)
	}
	return e.limits
}

// capacityAnswer is what the limits have said of a step.
type capacityAnswer struct {
	step     *step
	obstacle knowledge.Obstacle
}

// capacityLimit returns the limit on capacity that holds a step back. Several checks of one attempt read it.
func (e *Executor) capacityLimit(s *step) knowledge.Obstacle {
	if e.answered.step != s {
		e.answered = capacityAnswer{s, e.askLimits(s)}
	}
	return e.answered.obstacle
}

// askLimits asks the knowledge base about a step that changes the cluster's capacity. It asks
// before the first move off a host, and again before the host is switched off.
func (e *Executor) askLimits(s *step) knowledge.Obstacle {
	limits := e.currentLimits()
	if e.isObserved(s) {
		limits = limits.Observing()
	}
	plan := s.run.plan
	shrunk := e.host(s.Shrinks)
	switch {
	case s.Undoes:
	case s.addsHost():
		return limits.Wake(e.view.Host(s.Subject), plan)
	case shrunk != nil && (s.removesHost() || e.view.ShrunkBy(shrunk.Name) != plan.ID):
		e.limits.Assume(e.surplus.Hosts)
		obstacle := limits.SwitchOff(shrunk, plan, e.destinations(s.run, shrunk))
		if !obstacle.Blocks() && !e.surplus.Hosts[shrunk.Name] {
			e.surplus = surplus{At: e.now, Hosts: limits.Surplus(shrunk)}
		}
		return obstacle
	case e.slows(s):
		return e.standing(e.view.Host(s.Subject)).Calendar()
	}
	return knowledge.Obstacle{}
}

// destinations lists the hosts to which the rest of a plan moves tasks, while a host has any to move.
func (e *Executor) destinations(r *run, from *knowledge.Host) iter.Seq[string] {
	return func(yield func(string) bool) {
		if e.view.Occupancy(from.Name).Tasks == 0 {
			return
		}
		for s := range e.steps(r) {
			if host := s.Arrives(); host != "" && !yield(host) {
				return
			}
		}
	}
}

// nextMinute is when to look again at a limit that follows the sensors or the calendar.
func (e *Executor) nextMinute() time.Time { return e.now.Truncate(time.Minute).Add(time.Minute) }

// cordonedWait is how long an empty host may stand cordoned while a limit keeps it on.
const cordonedWait knowledge.Seconds = 60

// longestHold returns how long a step may be held, or 0 for ever. Switching off an empty host never
// goes out of date, but under its cordon the host is of no use to anyone.
func (e *Executor) longestHold(s *step) knowledge.Seconds {
	running := !e.view.Halted()
	switch {
	case s.servesOrderFor(s.Shrinks): // a host that went off hours after the order would be a surprise
		return e.view.Safety().Expiry
	case s.restores():
		return 0
	case running && e.needsTrial(s): // its effector may be back at any moment
		return 0
	case e.stillFires(s) && e.isPaced(s): // the request may never be raised again
		return 0
	case !s.removesHost():
		return e.view.Safety().Expiry
	case running && e.view.Host(s.Subject).Cordoned():
		return cordonedWait
	default:
		return 0
	}
}

// hold makes a step wait, and says why whenever that changes.
func (e *Executor) hold(s *step, why limit) {
	if s.Phase != held {
		e.joinHeld(s)
	}
	if longest := e.longestHold(s); longest > 0 {
		expiry := s.HeldSince.Add(longest.Duration())
		if !expiry.After(e.now) {
			e.finish(s, knowledge.Dropped, fmt.Sprintf("it has waited for %s: %s", format(longest), why.reason))
			return
		}
		if why.until.IsZero() || expiry.Before(why.until) {
			why.until = expiry
		}
	}
	e.timers.Cancel(&s.timer)
	if !why.until.IsZero() {
		e.timers.Set(&s.timer, why.until, s)
	}
	if !e.needsTrial(s) || !s.run.onlyNotifies() {
		e.noteUnstarted(s.run)
	}
	if s.HeldFor != why.reason {
		s.HeldFor = why.reason
		e.emitAction(s, knowledge.Waiting, why.reason)
		if s.cordons() {
			e.liftCordon(s.Subject, "") // an earlier plan's cordon is not kept for one that waits
		}
	}
}

func (e *Executor) joinHeld(s *step) {
	if len(e.held) == cap(e.held) {
		e.tidyHeld()
	}
	e.setPhase(s, held)
	s.HeldSince = e.now
	if s.Attempts > 0 || !e.isPaced(s) {
		e.held = append(e.held, s)
		return
	}
	e.leaveLine(s) // it may wait for hours, and a notification for its subject must not
	e.markUnbegunIfHarmless(s.run)
	replaced := false
	if e.stillFires(s) {
		replaced = e.replaceEarlier(s)
	}
	if !replaced && !slices.Contains(e.held, s) {
		e.held = append(e.held, s)
	}
}

// retryHeld gives each held step another attempt, oldest first.
func (e *Executor) retryHeld() {
	for _, s := range slices.Clone(e.held) {
		if s.Phase == held {
			e.attempt(s)
		}
	}
	e.tidyHeld()
}

// tidyHeld drops the steps that have ended. One that started keeps its turn, in case it is held again.
func (e *Executor) tidyHeld() {
	e.held = slices.DeleteFunc(e.held, func(s *step) bool { return e.unfinished[s.ID] == nil })
}
