package headroom

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// maxFailedTries bounds the hosts that a round tries to empty in vain, beyond the surplus ones.
const maxFailedTries = 2

// emptyAll first marks the hosts that are not needed, so that no task moves to one that goes next.
func (p *packer) emptyAll() error {
	goals := p.hostGoals(goalEmpty, p.usefulness)
	if len(goals) == 0 {
		return nil
	}
	if pause := p.View.ShrinkingPause(); pause.Blocks() {
		for _, goal := range goals {
			p.Postpone(goal.Goal, pause)
		}
		return nil
	}
	if p.delegated {
		return p.drainAll(goals)
	}
	p.markSurplus(goals)
	p.listTargets()
	p.putSavingsFirst(goals)
	for _, goal := range goals {
		if err := p.tryToEmpty(goal); err != nil {
			return err
		}
		if n := goal.host; n.On && len(n.Tasks) == 0 && staysForLong(goal.HeldBy()) && p.power.limit == 0 {
			p.use(n) // it draws its idle power anyway
		}
	}
	return nil
}

// staysForLong reports whether a host that was not switched off, for a limit or for none, will
// still be on when moves to it have ended.
func staysForLong(cause knowledge.Cause) bool {
	return cause == "" || cause == knowledge.CauseCalendar || cause.IsReserve()
}

// putSavingsFirst orders the idle hosts, which come first, by what their sleep saves. If a budget
// lets only some of the surplus hosts go, those take their turn among them by the same measure.
func (p *packer) putSavingsFirst(goals []hostGoal) {
	count := slices.IndexFunc(goals, func(goal hostGoal) bool { return len(goal.host.Tasks) > 0 })
	if count < 0 {
		count = len(goals)
	}
	if last := lastLeaving(goals); last >= count && p.allowance(goals[last].host).Left <= last {
		count = last + 1
	}
	saving := func(n *node) knowledge.Watts { return n.idle - knowledge.Watts(len(n.Tasks))*p.movePrice() }
	slices.SortStableFunc(goals[:count], func(a, b hostGoal) int { return cmp.Compare(saving(b.host), saving(a.host)) })
}

func lastLeaving(goals []hostGoal) int {
	for i, goal := range slices.Backward(goals) {
		if goal.host.leaving {
			return i
		}
	}
	return -1
}

// allowance returns how many more hosts like one the budgets let go for now.
func (p *packer) allowance(n *node) knowledge.Allowance {
	return p.Limits().SwitchOffsLeft(p.View.Host(n.Name))
}

// usefulness ranks hosts for emptying: least for one that does little, idles high and works wastefully.
// A scheduler fills a host by requests, so there a host does as much as its scarcest resource says.
func (p *packer) usefulness(n *node) float64 {
	work := float64(n.Demand.Mean)
	if p.delegated {
		work = n.fullness() * float64(n.capacity)
	}
	return work / float64(n.top.Curve.At(0)+1) / n.wattsPerMIPS
}

func (p *packer) tryToEmpty(goal hostGoal) error {
	n := goal.host
	if p.RunningHost(goal.Goal) == nil {
		return nil // another goal about it has switched it off
	}
	if reason := p.mustStay(n); reason != "" {
		return p.chooseForHost(goal, nil, reason)
	}
	if n.leaving || len(n.Tasks) == 0 || p.power.exceeded() {
		if left := p.allowance(n); left.Left == 0 {
			p.Postpone(goal.Goal, left.Obstacle()) // a search would be in vain
			return nil
		}
		return p.empty(goal)
	}
	if p.failedTries >= maxFailedTries {
		candidates := append(p.replace(n, p.replacements(n)), p.rebalance(n)...)
		reason := "the other running hosts lack the room for its tasks"
		if n.Tasks[0].Constrained() || len(p.model.Hosts) <= maxTargets {
			reason += p.obstacles(n.Tasks[0], false)
		}
		return p.chooseForHost(goal, candidates, reason)
	}
	err := p.empty(goal)
	if n.On {
		p.failedTries++
	}
	return err
}

// mustStay returns why a host cannot be emptied now, or "".
func (p *packer) mustStay(n *node) string {
	if reason := p.whyStuck(n); reason != "" {
		return reason
	}
	if row := p.View.Host(n.Name); row.State == knowledge.HostOn && !p.power.exceeded() {
		if wear := p.View.Standing(row, p.Now).Wear(); wear.Blocks() {
			return "it could not be woken again, as " + wear.Reason
		}
	}
	return ""
}

// whyStuck returns why a host cannot be emptied at any price, or "".
func (p *packer) whyStuck(n *node) string {
	if n.Protected {
		return p.View.Standing(p.View.Host(n.Name), p.Now).Protection().Reason
	}
	return whyPinned(n.Tasks)
}

// whyPinned names the first of some tasks that may not move, or returns "".
func whyPinned(tasks []*simbridge.Task) string {
	for _, task := range tasks {
		if task.Pinned != "" {
			return fmt.Sprintf("%s stays, as %s", task.Name, task.Pinned)
		}
	}
	return ""
}

// markSurplus marks as many of the goals' hosts as the rest could do without, if tasks could be
// divided freely. It leaves named resources out: where those are nearly booked, only trying many
// hosts finds the few whose tasks fit elsewhere.
func (p *packer) markSurplus(goals []hostGoal) {
	var demand simbridge.Demand
	var capacity knowledge.MIPS
	var freeMemory knowledge.Megabytes
	staying := slices.DeleteFunc(p.staying(), func(n *node) bool { return len(n.Tasks) == 0 && n.Tainted() })
	for _, n := range staying {
		demand = demand.Plus(n.Demand)
		capacity += n.capacity
		freeMemory += n.Free().Memory
	}
	hosts := len(staying)
	for _, goal := range goals {
		n := goal.host
		if !n.used || n.leaving || p.mustStay(n) != "" || p.isHeld(n) {
			continue
		}
		margins := knowledge.MIPS(p.margin * math.Sqrt(float64(hosts-1)*demand.Variance))
		if capacity-n.capacity < demand.Mean+margins || freeMemory < n.MemoryLimit() {
			return
		}
		n.leaving = true
		capacity -= n.capacity
		freeMemory -= n.MemoryLimit()
		hosts--
	}
}

// isHeld reports whether one of a host's own limits keeps it on for now.
func (p *packer) isHeld(n *node) bool {
	return p.View.Standing(p.View.Host(n.Name), p.Now).SwitchOff().Blocks()
}

// empty weighs switching a host off, with its tasks spread over the others or handed to hosts that
// would carry them for less, against leaving it on.
func (p *packer) empty(goal hostGoal) error {
	n := goal.host
	leaving := largestFirst(n.Tasks)
	var candidates []simbridge.Candidate
	var reason string
	candidate, stuck := p.vacate(n, leaving, nil)
	switch {
	case stuck != nil:
		reason = p.noRunningHostFor(stuck)
	case p.power.exceeded():
		return p.impose(goal.Goal, candidate)
	default:
		candidates = append(candidates, candidate)
	}
	candidates = append(candidates, p.takeOvers(n)...)
	candidates = append(candidates, p.rebalance(n)...)

	err := p.chooseForHost(goal, candidates, reason)
	if n.On && n.leaving {
		p.targets.add(n) // it stays after all, and can take tasks
	}
	n.leaving = false
	return err
}

// takeOvers returns the candidates in which smaller or more efficient hosts take the place of one.
func (p *packer) takeOvers(n *node) []simbridge.Candidate {
	if len(n.Tasks) == 0 {
		return nil
	}
	replacements := p.replacements(n)
	candidates := p.replace(n, replacements)
	spare := p.betterSpare(n)
	if spare != nil && !slices.Equal(replacements, []*node{spare}) {
		candidates = append(candidates, p.replace(n, []*node{spare})...)
	}
	return candidates
}

// replace returns the candidate in which some unused hosts take the place of one, if they can.
func (p *packer) replace(n *node, spares []*node) []simbridge.Candidate {
	if len(spares) == 0 {
		return nil
	}
	candidate, stuck := p.vacate(n, largestFirst(n.Tasks), spares)
	if stuck != nil {
		return nil
	}
	return []simbridge.Candidate{candidate}
}

// vacate tries moving a host's tasks to the targets and to some unused hosts, and switching it
// off. It returns the first task that has nowhere to go, if there is one.
func (p *packer) vacate(
	n *node, leaving []*simbridge.Task, spares []*node,
) (candidate simbridge.Candidate, stuck *simbridge.Task) {
	candidate.Summary = summaryOfVacating(n)
	for _, spare := range slices.Backward(spares) {
		candidate.Summary = "take " + spare.Name + " into use, " + candidate.Summary
	}
	candidate.Changes = p.try(func() {
		for _, spare := range spares {
			p.open(spare)
		}
		if len(leaving) > 0 {
			stuck = p.searchAmong(append(slices.Clip(p.targets.hosts), spares...)).assignAll(leaving)
		}
		if stuck == nil {
			p.shut(n)
		}
	})
	return candidate, stuck
}

func summaryOfVacating(n *node) string {
	if len(n.Tasks) == 0 {
		return "switch off " + n.Name
	}
	return "move " + tasks(len(n.Tasks)) + " and switch off " + n.Name
}

// rebalance looks for moves that pay although the host stays on, as where power curves differ.
func (p *packer) rebalance(n *node) []simbridge.Candidate {
	if n.searched || n.leaving || p.searches >= maxSearches {
		return nil
	}
	return p.spread(n)
}
