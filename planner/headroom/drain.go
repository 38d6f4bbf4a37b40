package headroom

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/simbridge"
)

// maxFailedDrains bounds the hosts that a round tries to drain in vain.
const maxFailedDrains = 200

// drainAll is emptyAll under a scheduler. Every move there is a restart, so tasks go only to the
// fullest hosts, from which they will not have to move again.
func (p *packer) drainAll(goals []hostGoal) error {
	p.listPools()
	p.putSavingsFirst(goals)
	p.listTargets()
	for _, goal := range goals {
		if err := p.tryToDrain(goal); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) tryToDrain(goal hostGoal) error {
	n := goal.host
	if p.RunningHost(goal.Goal) == nil {
		return nil // another goal about it has switched it off
	}
	if reason := p.mustStay(n); reason != "" {
		return p.chooseForHost(goal, nil, reason)
	}
	if left := p.allowance(n); left.Left == 0 {
		p.Postpone(goal.Goal, left.Obstacle()) // a search would be in vain
		return nil
	}
	if p.isNeededAnyway(n) {
		return p.replaceOrPostpone(goal)
	}
	if p.failedTries >= maxFailedDrains {
		return p.chooseForHost(goal, nil, "the round has tried as many emptier hosts in vain as it may")
	}
	evicts := len(n.Tasks) > 0
	candidate, reason := p.drain(n)
	var candidates []simbridge.Candidate
	if reason == "" && p.power.exceeded() {
		return p.impose(goal.Goal, candidate)
	}
	if reason == "" {
		candidates = append(candidates, candidate)
	}
	err := p.chooseForHost(goal, append(candidates, p.takeOvers(n)...), reason)
	switch {
	case evicts && n.On:
		p.failedTries++
	case evicts:
		p.destinationsListed = false // their order has changed
	}
	return err
}

// isNeededAnyway reports whether the reserve would keep a host on wherever its tasks went. In a large cluster it
// keeps many for weeks, and a search for each in every round would only find a further reason.
func (p *packer) isNeededAnyway(n *node) bool {
	return p.IsLarge() && p.Limits().NeedsCapacityOf(p.View.Host(n.Name))
}

// replaceOrPostpone answers a goal about a host that can go only if another takes its place.
func (p *packer) replaceOrPostpone(goal hostGoal) error {
	if candidates := p.takeOvers(goal.host); len(candidates) > 0 {
		return p.chooseForHost(goal, candidates, "")
	}
	p.Postpone(goal.Goal, p.LimitOn([]simbridge.Change{{Verb: simbridge.PowerOff, Host: goal.host.Host}}))
	return nil
}

// drain tries evicting a host's tasks and switching it off, or returns why that cannot be.
func (p *packer) drain(n *node) (candidate simbridge.Candidate, reason string) {
	if warm := p.whyWarm(n); warm != "" {
		return candidate, warm
	}
	fullness := n.fullness()
	leaving := slices.Clone(n.Tasks)
	slices.SortStableFunc(leaving, func(a, b *simbridge.Task) int {
		return cmp.Compare(b.Needs().ShareOf(n.Whole()), a.Needs().ShareOf(n.Whole()))
	})
	if len(leaving) > 0 {
		p.listDestinations()
	}
	var stuck *simbridge.Task
	candidate.Summary = summaryOfVacating(n)
	candidate.Changes = p.try(func() {
		stuck = p.evictAll(leaving)
		if stuck != nil {
			return
		}
		p.shut(n)
		p.closeEmptier(fullness, leaving)
	})
	if stuck != nil {
		reason = p.noRunningHostFor(stuck)
	}
	return candidate, reason
}

// evictAll moves each task to its destination, in a trial. It returns the first that has none.
func (p *packer) evictAll(tasks []*simbridge.Task) (stuck *simbridge.Task) {
	for _, task := range tasks {
		destination := p.destinationOf(task)
		if destination == nil {
			return task
		}
		p.put(task, destination)
	}
	return nil
}

// closeEmptier soft-cordons, in a trial, the hosts that the scheduler would prefer for some evicted
// tasks and that are emptier than the one they leave. A move there would be in vain.
func (p *packer) closeEmptier(than float64, evicted []*simbridge.Task) {
	if len(evicted) == 0 {
		return
	}
	var emptier []*node
	for i := range p.store {
		n := &p.store[i]
		if !n.On || n.SoftCordoned || n.fullness() >= than || slices.ContainsFunc(n.Tasks, inFlight) {
			continue
		}
		attracts := func(task *simbridge.Task) bool { return task.Needs().Fits(n.Free()) && n.Suits(task) }
		if slices.ContainsFunc(evicted, attracts) {
			emptier = append(emptier, n)
		}
	}
	sortBestFirst(emptier, (*node).fullness)
	p.softCordon(emptier)
}
