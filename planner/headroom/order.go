package headroom

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/simbridge"
)

// drainByOrder moves all that can move off a host whatever that costs, and wakes hosts for it if need be.
// The host stays on. The planner makes up the reserve by itself, since that no longer counts the host.
func (p *packer) drainByOrder(goal hostGoal) error {
	n := goal.host
	movable := slices.DeleteFunc(largestFirst(n.Tasks), func(task *simbridge.Task) bool { return task.Pinned != "" })
	if len(movable) == 0 {
		p.Decline(goal.Goal, cmp.Or(whyPinned(n.Tasks), "other plans are emptying it"))
		return nil
	}
	var stuck []*simbridge.Task
	changes := p.try(func() { stuck = p.relocate(movable, p.hostsFor) })
	if len(stuck) == len(movable) {
		p.Decline(goal.Goal, p.noHostFor(stuck[0]))
		return nil
	}
	summary := "move " + tasks(len(movable)-len(stuck)) + " off " + n.Name
	return p.impose(goal.Goal, simbridge.Candidate{Summary: summary, Changes: changes})
}

// sleepByOrder empties a host onto those that run and switches it off, or does none of that.
func (p *packer) sleepByOrder(goal hostGoal) error {
	n := goal.host
	if reason := p.whyStuck(n); reason != "" {
		p.Decline(goal.Goal, reason)
		return nil
	}
	summary := summaryOfVacating(n)
	var stuck []*simbridge.Task
	changes := p.try(func() {
		stuck = p.relocate(largestFirst(n.Tasks), p.runningHostsFor)
		if stuck == nil {
			p.shut(n)
		}
	})
	if stuck != nil {
		p.Decline(goal.Goal, p.noRunningHostFor(stuck[0]))
		return nil
	}
	return p.impose(goal.Goal, simbridge.Candidate{Summary: summary, Changes: changes})
}

// runningHostsFor returns the cheapest hosts that are on and would not be overloaded by a task. It prefers
// those that keep their margin with it.
func (p *packer) runningHostsFor(task *simbridge.Task) []*node {
	carries := func(n *node) bool {
		hasCPU := p.delegated || n.Demand.Mean+task.Demand.Mean <= n.capacity
		return n.On && !n.leaving && hasCPU && n.Admits(task) == nil
	}
	keepsMargin := func(n *node) bool { return p.slack(n, n.Demand.Plus(task.Demand)) >= 0 && carries(n) }
	if hosts := p.twoCheapest(task, p.targets.hosts, keepsMargin); len(hosts) > 0 {
		return hosts
	}
	all := make([]*node, len(p.store))
	for i := range p.store {
		all[i] = &p.store[i]
	}
	if hosts := p.twoCheapest(task, all, keepsMargin); len(hosts) > 0 {
		return hosts
	}
	return p.twoCheapest(task, all, carries)
}
