package headroom

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// isEvacuation reports whether a goal orders a host emptied. An empty goal does so too if it answers a
// one-off event, since no later request would have it weighed again.
func (p *packer) isEvacuation(goal *planner.Goal) bool {
	return goal.Kind == goalEvacuate || goal.Kind == goalEmpty && p.OneOff(goal)
}

// evacuateAll first marks all the hosts that are to go, so that no task moves to one of them.
func (p *packer) evacuateAll() error {
	var goals []hostGoal
	for _, goal := range p.takeGoals(p.isEvacuation) {
		if host := p.RunningHost(goal); host != nil {
			goals = append(goals, hostGoal{Goal: goal, host: p.nodes[host]})
			p.nodes[host].leaving = true
		}
	}
	if len(goals) == 0 {
		return nil
	}
	p.listTargets()
	for _, goal := range goals {
		if err := p.evacuate(goal); err != nil {
			return err
		}
	}
	return nil
}

// evacuate empties a host and switches it off whatever that costs, and wakes the hosts that its
// tasks and the reserve then need.
func (p *packer) evacuate(goal hostGoal) error {
	n := goal.host
	if p.RunningHost(goal.Goal) == nil {
		return nil // another goal about it has switched it off
	}
	switch goal.Order() {
	case "":
	case knowledge.OrderDrain:
		return p.drainByOrder(goal)
	default:
		return p.sleepByOrder(goal)
	}
	if reason := p.whyStuck(n); reason != "" {
		p.Decline(goal.Goal, reason)
		if slices.ContainsFunc(n.Tasks, inFlight) {
			p.Revisit(goal.Goal, p.Now.Add(time.Minute))
		}
		return nil
	}
	var stuck []*simbridge.Task
	changes := p.try(func() {
		stuck = p.relocate(largestFirst(n.Tasks), p.hostsFor)
		if stuck == nil {
			p.shut(n)
		}
	})
	if stuck != nil {
		p.Decline(goal.Goal, p.noHostFor(stuck[0]))
		return nil
	}
	return p.impose(goal.Goal, simbridge.Candidate{Summary: "evacuate " + n.Name, Changes: p.withReserve(changes, n)})
}

func inFlight(task *simbridge.Task) bool { return task.Pinned == simbridge.InFlight }

// withReserve adds the wakes that make up the reserve after some changes, if a few will do.
func (p *packer) withReserve(changes []simbridge.Change, leaving *node) []simbridge.Change {
	more := slices.Clone(changes)
	suits := func(spare *node) bool {
		taken := slices.ContainsFunc(more, func(change simbridge.Change) bool { return change.Host == spare.Host })
		return !spare.On && !taken && (!spare.Tainted() || leaving.Tainted())
	}
	for woken := 0; p.LimitOn(more).Cause.IsReserve(); woken++ {
		spares := p.spares(1, true, suits)
		if len(spares) == 0 || woken == maxReplacements || p.power.limit != 0 {
			return changes
		}
		more = append(more, simbridge.Change{Verb: simbridge.PowerOn, Host: spares[0].Host})
	}
	return more
}

// relocate moves each task to the first of the hosts that are offered for it, in a trial. It returns
// those that have nowhere to go.
func (p *packer) relocate(tasks []*simbridge.Task, offer func(*simbridge.Task) []*node) (stuck []*simbridge.Task) {
	budget := p.power
	defer func() { p.power = budget }()
	for _, task := range tasks {
		hosts := offer(task)
		if len(hosts) == 0 {
			stuck = append(stuck, task)
			continue
		}
		n := hosts[0]
		if !n.On {
			p.power.wake(n.Host)
		}
		p.open(n)
		p.put(task, n)
	}
	return stuck
}

// repairAll moves tasks off the goals' hosts where they break a constraint, whatever that costs.
// Where the cluster has a scheduler of its own, that is the judge of what may stay.
func (p *packer) repairAll() error {
	if p.delegated {
		return nil
	}
	for _, goal := range slices.Clone(p.goals) {
		n := p.nodes[p.model.Host(goal.Subject)]
		if goal.Kind == goalPlace || n == nil || !n.On || !slices.ContainsFunc(n.Tasks, breaches) {
			continue
		}
		repaired, err := p.repair(goal, n)
		if err != nil {
			return err
		}
		if repaired || goal.Kind == goalEmpty {
			p.takeGoals(func(other *planner.Goal) bool { return other == goal })
		}
	}
	return nil
}

func breaches(task *simbridge.Task) bool { return task.Breach() != "" }

// repair moves as many of a host's misplaced tasks as have somewhere to go, the least memory first.
// If none has, it says why.
func (p *packer) repair(goal *planner.Goal, n *node) (repaired bool, _ error) {
	p.listTargets()
	misplaced := slices.DeleteFunc(slices.Clone(n.Tasks), func(task *simbridge.Task) bool { return !breaches(task) })
	slices.SortStableFunc(misplaced, func(a, b *simbridge.Task) int { return int(a.Memory - b.Memory) })
	moves := 0
	changes := p.try(func() {
		for _, task := range misplaced {
			if task.Pinned == "" && breaches(task) {
				stuck := p.relocate([]*simbridge.Task{task}, p.hostsFor)
				if stuck == nil {
					moves++
				}
			}
			if moves > 0 && p.power.limit != 0 {
				return // the cap is asked host by host
			}
		}
	})
	if moves > 0 {
		summary := fmt.Sprintf("move %s off %s to repair a constraint", tasks(moves), n.Name)
		return true, p.impose(goal, simbridge.Candidate{Summary: summary, Changes: changes})
	}
	task := misplaced[max(slices.IndexFunc(misplaced, func(task *simbridge.Task) bool { return task.Pinned == "" }), 0)]
	why := "it stays, as " + task.Pinned
	if task.Pinned == "" {
		why = "no other host can take it" + p.obstacles(task, true)
	}
	p.Decline(goal, fmt.Sprintf("%s breaks a constraint, since %s %s; %s", task.Name, n.Name, task.Breach(), why))
	return false, nil
}
