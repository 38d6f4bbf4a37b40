package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// hold is why a goal has been postponed.
type hold struct {
	// Cause is empty if the goal has had another answer since.
	Cause knowledge.Cause `json:"cause"`
	Since time.Time       `json:"since"`
	// Awaits is the news that brings the goal back before its time, if any.
	Awaits news `json:"awaits,omitempty"`
	// Changes is the view's count when it was postponed.
	Changes uint64 `json:"changes,omitempty"`
	// Idle says that the goal's subject was a host with no tasks.
	Idle bool `json:"idle,omitempty"`
}

// news is a kind of record that may lift a limit.
type news string

const (
	newsOfSwitch  news = "switch"  // the waking or switching off of a host has ended
	newsOfSensors news = "sensors" // a report that changes something
)

// leastWait keeps a stream of news from causing a round for each. In a large cluster the spare capacity
// holds many hosts for weeks. A request that repeats every minute then comes first and takes the goal's place,
// so that one round answers both.
func (n news) leastWait(cause knowledge.Cause, large bool) time.Duration {
	switch {
	case n == newsOfSwitch:
		return 5 * time.Second
	case cause == knowledge.CauseSpare && large:
		return 2 * time.Minute
	default:
		return time.Minute
	}
}

// longestHold is when a goal comes back if the news that it awaits does not come.
const longestHold = time.Hour

// Postpone declines a goal because of a limit, and has it come back when the limit may have lifted,
// if its symptom still holds then. A goal that meets the same limit again leaves no second record.
func (r *Round) Postpone(goal *Goal, limit knowledge.Obstacle) {
	if goal.origin.Held.Cause != limit.Cause {
		r.Decline(goal, limit.Reason)
	}
	if r.planner.parked[goal.key()] == goal && goal.origin.Held.Since.IsZero() {
		return // its strategy has a time of its own for it
	}
	held := hold{Cause: limit.Cause, Since: r.Now, Changes: r.View.Changes()}
	held.Idle = r.View.Host(goal.Subject) != nil && r.View.Occupancy(goal.Subject).Tasks == 0
	switch {
	case !limit.Until.IsZero(), limit.Cause == knowledge.CausePaused:
	case freesWithSwitch(limit.Cause):
		held.Awaits = newsOfSwitch
	default:
		held.Awaits = newsOfSensors
	}
	r.Revisit(goal, cmp.Or(limit.Until, r.Now.Add(longestHold)))
	goal.origin.Held = held
	delete(r.planner.unawaited, held.Awaits)
}

// HeldBy returns the limit for which the goal was last postponed, or "" if it has had another answer since.
func (g *Goal) HeldBy() knowledge.Cause { return g.origin.Held.Cause }

// freesWithSwitch reports whether a limit counts the hosts that are switching.
func freesWithSwitch(cause knowledge.Cause) bool {
	return slices.Contains([]knowledge.Cause{
		knowledge.CauseAtOnce, knowledge.CausePerMinute, knowledge.CausePerHour, knowledge.CauseOtherPlan,
		knowledge.CauseDrainAtOnce, knowledge.CauseDrainPerHour, knowledge.CauseWakeAtOnce,
	}, cause)
}

// resumePostponed brings forward the goals whose limit a record may have lifted.
func (p *Planner) resumePostponed(in knowledge.Record) {
	switch body := in.Body.(type) {
	case *knowledge.Facts:
		p.resumeAwaiting(newsOfSensors, in.Time)
	case *knowledge.Action:
		capacity := p.view.ActionType(body.Name).Capacity
		if body.Ended() && (capacity == knowledge.AddsHost || capacity == knowledge.RemovesHost) {
			p.resumeAwaiting(newsOfSwitch, in.Time)
		}
	case *knowledge.Effectors: // the limits themselves may have changed
		p.resumeWhere(func(goal *Goal) bool { return goal.HeldBy() != "" }, in.Time)
	case *knowledge.Command:
		if body.Order == knowledge.OrderResume {
			p.resumeWhere(func(goal *Goal) bool { return goal.HeldBy() == knowledge.CausePaused }, in.Time)
		}
	}
}

func (p *Planner) resumeWhere(wanted func(*Goal) bool, now time.Time) {
	for _, goal := range p.parkedWhere(wanted) {
		goal.origin.Held.Awaits = ""
		p.revisits.Set(&goal.revisit, now, goal)
	}
}

func (p *Planner) resumeAwaiting(kind news, now time.Time) {
	if len(p.parked) == 0 || p.unawaited[kind] {
		return
	}
	if kind == newsOfSensors {
		if p.resumedAt == p.view.Changes() {
			return // those that still wait were postponed since the last change
		}
		p.resumedAt = p.view.Changes()
	}
	stillAwaited := false
	for _, goal := range p.parkedWhere(func(goal *Goal) bool { return goal.origin.Held.Awaits == kind }) {
		held := &goal.origin.Held
		if kind == newsOfSensors && held.Changes == p.view.Changes() {
			stillAwaited = true
			continue
		}
		held.Awaits = ""
		at := held.Since.Add(kind.leastWait(held.Cause, isLarge(p.view)))
		if at.Before(now) {
			at = now
		}
		p.revisits.Set(&goal.revisit, at, goal)
	}
	if p.unawaited == nil {
		p.unawaited = map[news]bool{}
	}
	p.unawaited[kind] = !stillAwaited
}

// isOutdated reports whether what a postponed goal was raised for has passed.
func (p *Planner) isOutdated(goal *Goal) bool {
	switch origin := &goal.origin; {
	case origin.Held.Since.IsZero():
		return false
	case origin.Held.Cause == "", p.ruleOf(goal) == nil:
		return true
	case origin.Trigger == knowledge.Trigger{}:
		return !p.isOneOff(goal) // nothing shows whether a group's symptoms still hold
	case origin.Held.Idle && p.view.Occupancy(goal.Subject).Tasks > 0:
		return true
	default:
		symptom := p.view.SymptomOf(origin.Trigger)
		return symptom == nil || symptom.State != knowledge.Firing
	}
}
