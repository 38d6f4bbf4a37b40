package planner

import (
	"cmp"
	"slices"
	"time"
)

// Waker is a [Learner] whose goals wait for something to happen, with [Round.Revisit] as a limit.
type Waker interface {
	// Wake is asked after each Learn for the subjects whose goals should come back at once.
	Wake() []string
}

// Retire ends a goal that has come back and needs no further answer.
func (r *Round) Retire(goal *Goal) { goal.answered = true }

func (p *Planner) wake(waker Waker, now time.Time) {
	for _, subject := range waker.Wake() {
		var goals []*Goal
		for _, goal := range p.parked {
			if owner, ok := p.strategies[goal.origin.Strategy].(Waker); ok && owner == waker && goal.Subject == subject {
				goals = append(goals, goal)
			}
		}
		slices.SortFunc(goals, func(a, b *Goal) int { return cmp.Compare(a.origin.Name, b.origin.Name) })
		for _, goal := range goals {
			p.revisits.Set(&goal.revisit, now, goal)
		}
	}
}
