package headroom

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// maxLongShots bounds the hosts that a round tries to empty in vain, beyond those that the sums
// say are not needed.
const maxLongShots = 2

// emptyAll first picks the hosts that are not needed, so that no task moves to one that goes next.
func (p *packer) emptyAll() error {
	goals := p.hostGoals(goalEmpty, func(n *node) float64 { return float64(n.Demand.Mean) / float64(n.top.Curve.At(0)+1) / n.wastefulness })
	if len(goals) == 0 {
		return nil
	}
	p.markSurplus(goals)
	p.listTargets()
	longShots := 0
	for _, goal := range goals {
		n, expected := goal.host, goal.host.leaving || len(goal.host.Tasks) == 0 || p.power.exceeded()
		var err error
		switch reason := p.mustStay(n); {
		case !n.On:
			p.Decline(goal.Goal, alreadyOff)
		case reason != "":
			err = p.settle(goal, nil, reason)
		case !expected && longShots >= maxLongShots:
			err = p.settle(goal, p.economise(n), "the other running hosts lack the room for its tasks"+p.obstacles(n.Tasks[0], false))
		default:
			if err = p.empty(goal); n.On && !expected {
				longShots++
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mustStay returns why a host cannot be emptied now, or "".
func (p *packer) mustStay(n *node) string {
	if n.Protected {
		return "it is protected"
	}
	if row := p.View.Host(n.Name); row.State == knowledge.HostOn && !p.power.exceeded() {
		if until, reason := p.View.Safety().Resting(row); until.After(p.Now) {
			return "it could not be woken again, as " + reason
		}
	}
	if i := slices.IndexFunc(n.Tasks, func(task *simbridge.Task) bool { return task.Pinned != "" }); i >= 0 {
		return fmt.Sprintf("%s stays, as %s", n.Tasks[i].Name, n.Tasks[i].Pinned)
	}
	return ""
}

// markSurplus marks as many of the goals' hosts as the rest could do without, if tasks were fluid.
func (p *packer) markSurplus(goals []hostGoal) {
	var all simbridge.Demand
	var capacity knowledge.MIPS
	var freeMemory float64
	staying := p.staying()
	for _, n := range staying {
		all, capacity, freeMemory = all.Plus(n.Demand), capacity+n.capacity, freeMemory+memoryOf(n)-float64(n.Held)
	}
	hosts := float64(len(staying))
	for _, goal := range goals {
		n := goal.host
		if !n.used || n.leaving || p.mustStay(n) != "" || p.isDeadEnd(n, staying) {
			continue
		}
		margins := knowledge.MIPS(p.margin * math.Sqrt((hosts-1)*all.Variance))
		if capacity-n.capacity < all.Mean+margins || freeMemory < memoryOf(n) {
			return
		}
		n.leaving, capacity, freeMemory, hosts = true, capacity-n.capacity, freeMemory-memoryOf(n), hosts-1
	}
}

// isDeadEnd picks a host with a pod that none of the staying hosts admits. Sums do not see node
// pools, and would mark all the hosts of one. The look is too slow for a large cluster.
func (p *packer) isDeadEnd(n *node, staying []*node) bool {
	return p.View.Names(knowledge.DoEvict) && len(staying) <= maxTargets && slices.ContainsFunc(n.Tasks, func(task *simbridge.Task) bool {
		return !slices.ContainsFunc(staying, func(other *node) bool { return !other.leaving && other.Admits(task) == nil })
	})
}

func memoryOf(n *node) float64 {
	const plenty = 1e12
	return cmp.Or(float64(n.Memory), plenty)
}

// empty weighs switching a host off, with its tasks spread over the others or handed to a more
// efficient host, against leaving it on.
func (p *packer) empty(goal hostGoal) error {
	n, wasLeaving := goal.host, goal.host.leaving
	leaving := slices.Clone(n.Tasks)
	slices.SortStableFunc(leaving, func(a, b *simbridge.Task) int { return cmp.Compare(b.Demand.Mean, a.Demand.Mean) })
	targets, summary := p.targets.hosts, "switch off "+n.Name
	var candidates []simbridge.Candidate
	changes, stuck := p.vacate(n, leaving, nil, targets)
	if len(leaving) > 0 {
		summary = "move " + tasks(len(leaving)) + " and " + summary
	}
	if stuck == nil {
		candidates = append(candidates, simbridge.Candidate{Summary: summary, Changes: changes})
	}
	if stuck == nil && p.power.exceeded() {
		return p.commit(func() error { return p.Impose(goal.Goal, p.terms, candidates[0]) })
	}
	if len(leaving) > 0 {
		for _, spare := range p.spares(1, leaving[0].Choosy(), func(spare *node) bool { return spare.Admits(leaving[0]) == nil }) {
			if spare.wastefulness >= n.wastefulness {
				continue
			}
			if changes, stuck := p.vacate(n, leaving, spare, targets); stuck == nil {
				candidates = append(candidates, simbridge.Candidate{Summary: "take " + spare.Name + " into use, " + summary, Changes: changes})
			}
		}
	}
	var reason string
	if stuck != nil {
		reason = "no other running host can take " + stuck.Name + p.obstacles(stuck, false)
	}
	err := p.settle(goal, append(candidates, p.economise(n)...), reason)
	n.leaving = false
	if n.On && wasLeaving {
		p.targets.add(n)
	}
	return err
}

// vacate tries moving a host's tasks to the targets and perhaps a spare host, and switching it
// off. It returns the first task that has nowhere to go, if there is one.
func (p *packer) vacate(n *node, leaving []*simbridge.Task, spare *node, targets []*node) (changes []simbridge.Change, stuck *simbridge.Task) {
	changes = p.try(func() {
		if len(leaving) == 0 {
			targets = nil
		} else if spare != nil {
			p.open(spare)
			targets = append(slices.Clip(targets), spare)
		}
		s := p.searchAmong(targets)
		for _, task := range leaving {
			best, _ := s.cheapest(task)
			if best < 0 && task.Choosy() {
				s.widen(task)
				best, _ = s.cheapest(task)
			}
			if best < 0 {
				stuck = task
				return
			}
			s.assign(task, best)
		}
		_ = p.model.Apply(simbridge.Change{Verb: simbridge.PowerOff, Host: n.Host}) // it is empty and not protected
	})
	return changes, stuck
}

// economise looks for moves that pay although the host stays on, as where power curves differ.
// A scheduler would put those tasks straight back, since only a host that is to go off is cordoned.
func (p *packer) economise(n *node) []simbridge.Candidate {
	if n.searched || n.leaving || p.searches >= maxSearches || p.View.Names(knowledge.DoEvict) {
		return nil
	}
	return p.spread(n)
}
