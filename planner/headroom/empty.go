package headroom

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

func (p *packer) mostWastefulHostFirst(goal *planner.Goal) float64 {
	if host := p.Model.Host(goal.Subject); host != nil {
		return float64(host.Demand.Mean) / max(float64(host.Rate(host.Outlook).Watts), 1)
	}
	return 0
}

// empty weighs moving all of a host's tasks and switching it off against leaving it on.
func (p *packer) empty(goal *planner.Goal) error {
	host := p.runningHost(goal)
	if host == nil {
		return nil
	}
	leaving := slices.Clone(host.Tasks)
	if i := slices.IndexFunc(leaving, func(task *simbridge.Task) bool { return task.Pinned != "" }); i >= 0 {
		p.Decline(goal, fmt.Sprintf("%s stays, as %s", leaving[i].Name, leaving[i].Pinned))
		return nil
	}
	slices.SortStableFunc(leaving, func(a, b *simbridge.Task) int { return cmp.Compare(b.Demand.Mean, a.Demand.Mean) })

	var stuck *simbridge.Task
	changes := p.Model.Try(func() {
		if stuck = p.rehouse(leaving); stuck == nil {
			p.apply(simbridge.PowerOff, host, nil)
		}
	})
	if stuck != nil {
		p.Decline(goal, "no other running host has room for "+stuck.Name)
		return nil
	}
	summary := "switch off " + host.Name
	if len(leaving) > 0 {
		summary = "move " + tasks(len(leaving)) + " and " + summary
	}
	return p.choose(goal, []simbridge.Candidate{{Summary: summary, Changes: changes}})
}

// rehouse moves each task to the fullest host that keeps its margin, and returns the first that
// finds none. Filling the full ones leaves the emptiest hosts free to go next.
func (p *packer) rehouse(leaving []*simbridge.Task) *simbridge.Task {
	for _, task := range leaving {
		var best *simbridge.Host
		for _, host := range p.occupied {
			if host.On && host.Admits(task) == nil && (best == nil || p.slack(host, host.Outlook) < p.slack(best, best.Outlook)) &&
				p.slack(host, host.With(task)) >= 0 {
				best = host
			}
		}
		if best == nil {
			return task
		}
		p.apply(simbridge.Put, best, task)
	}
	return nil
}
