package headroom

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

func (p *packer) largestTaskFirst(goal *planner.Goal) float64 {
	if task := p.Model.Task(goal.Subject); task != nil {
		return -float64(task.Demand.Mean)
	}
	return 0
}

// place gives a waiting task the cheapest running host that keeps its margin. Only when there is
// none does it take another host into use, and only when there is no other does it overfill one.
func (p *packer) place(goal *planner.Goal) error {
	task := p.Model.Task(goal.Subject)
	switch {
	case task == nil:
		p.Decline(goal, "no sensor has reported such a task")
		return nil
	case task.Pinned != "":
		p.Decline(goal, task.Pinned)
		return nil
	case task.Host != nil:
		p.Decline(goal, "it is on "+task.Host.Name+" already")
		return nil
	}
	roomy := slices.DeleteFunc(slices.Clone(p.targets()), func(host *simbridge.Host) bool { return p.slack(host, host.With(task)) < 0 })
	hosts := p.twoCheapest(task, roomy)
	if len(hosts) == 0 {
		hosts = p.bestSpare(task)
	}
	if len(hosts) == 0 {
		hosts = p.twoCheapest(task, slices.Clone(p.occupied))
	}
	if len(hosts) == 0 {
		p.Decline(goal, fmt.Sprintf("no usable host has %d MB free", task.Memory))
		return nil
	}
	candidates := make([]simbridge.Candidate, len(hosts))
	for i, host := range hosts {
		candidates[i].Summary = fmt.Sprintf("put %s on %s", task.Name, host.Name)
		candidates[i].Changes = p.Model.Try(func() {
			p.open(host)
			p.apply(simbridge.Put, host, task)
		})
	}
	return p.choose(goal, candidates)
}

// twoCheapest returns a winner and a runner-up. It reorders the targets.
func (p *packer) twoCheapest(task *simbridge.Task, targets []*simbridge.Host) (hosts []*simbridge.Host) {
	for range 2 {
		if best, _ := p.cheapest(task, targets); best != nil {
			hosts = append(hosts, best)
			targets = slices.DeleteFunc(targets, func(host *simbridge.Host) bool { return host == best })
		}
	}
	return hosts
}

// bestSpare returns the most efficient unused host that is large enough, or failing that any
// that admits the task. It offers no runner-up: priced for one task, a small wasteful host would
// beat the efficient one that the next tasks are going to fill.
func (p *packer) bestSpare(task *simbridge.Task) []*simbridge.Host {
	admits := func(host *simbridge.Host) bool { return host.Admits(task) == nil }
	for _, suits := range []func(*simbridge.Host) bool{
		func(host *simbridge.Host) bool { return admits(host) && p.slack(host, host.With(task)) >= 0 },
		admits,
	} {
		if i := slices.IndexFunc(p.spare, suits); i >= 0 {
			return []*simbridge.Host{p.spare[i]}
		}
	}
	return nil
}
