package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// Revisit has a goal come back in a round at a later time, or sooner if its rule raises another
// for the same subject, which then takes its place. Meanwhile it needs no answer.
func (r *Round) Revisit(goal *Goal, at time.Time) {
	if !at.After(r.Now) {
		at = r.Now.Add(time.Nanosecond)
	}
	goal.answered = true
	goal.origin.Held = hold{}
	r.planner.forget(goal)
	r.planner.parked[goal.key()] = goal
	r.planner.revisits.Set(&goal.revisit, at, goal)
}

// Retire ends a goal that has come back and needs no further answer.
func (r *Round) Retire(goal *Goal) { goal.answered = true }

type goalKey struct {
	rule, subject string
	// question keeps a later request from replacing a goal that waits for an answer.
	question knowledge.ID
}

func (g *Goal) key() goalKey {
	return goalKey{g.origin.Name, g.Series.Key(g.Subject), g.origin.Question}
}

// parking holds the goals that strategies have asked to see again.
type parking struct {
	parked   map[goalKey]*Goal
	revisits timers.Queue[*Goal]
	// unawaited holds the kinds of news that no parked goal awaits. It only saves a search.
	unawaited map[news]bool
	// resumedAt is the view's count of changes when goals last got news of sensors, to the same end.
	resumedAt uint64
}

// forget drops the parked goal of the same rule and subject, if there is one.
func (p *parking) forget(goal *Goal) {
	if parked := p.parked[goal.key()]; parked != nil {
		p.revisits.Cancel(&parked.revisit)
		delete(p.parked, goal.key())
	}
}

// takeDue returns the parked goals whose time has come.
func (p *Planner) takeDue(now time.Time) (due []*Goal) {
	for p.revisits.Due(now, true) {
		goal, _ := p.revisits.Take()
		delete(p.parked, goal.key())
		goal.answered = false
		if !p.isOutdated(goal) {
			due = append(due, goal)
		}
	}
	return due
}

// wake brings forward a strategy's goals for some subjects.
func (p *parking) wake(strategy string, subjects []string, now time.Time) {
	for _, subject := range subjects {
		wanted := func(goal *Goal) bool { return goal.origin.Strategy == strategy && goal.Subject == subject }
		for _, goal := range p.parkedWhere(wanted) {
			p.revisits.Set(&goal.revisit, now, goal)
		}
	}
}

// parkedWhere lists some of the parked goals, in an order that a restart does not change.
func (p *parking) parkedWhere(wanted func(*Goal) bool) (goals []*Goal) {
	for _, goal := range p.parked {
		if wanted(goal) {
			goals = append(goals, goal)
		}
	}
	slices.SortFunc(goals, func(a, b *Goal) int {
		return cmp.Or(
			cmp.Compare(a.origin.Name, b.origin.Name), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Series, b.Series),
			cmp.Compare(a.origin.Question, b.origin.Question),
		)
	})
	return goals
}
