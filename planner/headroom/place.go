package headroom

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge"
)

// placeAll goes from the largest task down. Large tasks vary most, and so end up sharing a margin.
func (p *packer) placeAll() error {
	goals := p.takeGoals(ofKind(goalPlace))
	if len(goals) == 0 {
		return nil
	}
	p.listTargets()
	demand := func(goal *planner.Goal) float64 {
		if task := p.model.Task(goal.Subject); task != nil {
			return float64(task.Demand.Mean)
		}
		return math.Inf(1) // a goal about no task is declined first
	}
	slices.SortStableFunc(goals, func(a, b *planner.Goal) int { return cmp.Compare(demand(b), demand(a)) })
	for _, goal := range goals {
		if err := p.place(goal); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) place(goal *planner.Goal) error {
	task := p.WaitingTask(goal)
	if task == nil {
		return nil
	}
	if start := p.bestStart(task.Name); start.After(p.Now) {
		from := start.Format(time.RFC3339)
		p.Decline(goal, fmt.Sprintf("it may wait, and its %s is least from %s", p.options.minimize, from))
		p.Revisit(goal, start)
		return nil
	}
	hosts := p.hostsFor(task)
	if len(hosts) == 0 {
		if wait := p.soonestHost(task); wait.Blocks() {
			p.Postpone(goal, wait)
		} else {
			p.Decline(goal, p.whyNowhere(task))
		}
		return nil
	}
	candidates := make([]simbridge.Candidate, len(hosts))
	for i, n := range hosts {
		candidates[i].Summary = "put " + task.Name + " on " + n.Name
		candidates[i].Changes = p.try(func() {
			p.open(n)
			p.put(task, n)
		})
	}
	return p.choose(goal, candidates)
}

// hostsFor returns the cheapest hosts in use that keep their margin with the task. Only when there
// is none does it offer an unused host, and only when there is none of those one to overfill.
func (p *packer) hostsFor(task *simbridge.Task) []*node {
	admits := func(n *node) bool { return !n.leaving && n.Admits(task) == nil }
	// A scheduler keeps no margin, and would leave a host that was woken for the sake of one empty.
	keepsMargin := func(n *node) bool {
		return (p.delegated || p.slack(n, n.Demand.Plus(task.Demand)) >= 0) && admits(n)
	}

	hosts := p.twoCheapest(task, p.withFewestReplicas(task, p.targets.hosts, keepsMargin), keepsMargin)
	if len(hosts) == 0 && task.Constrained() {
		hosts = p.twoCheapest(task, p.used, keepsMargin) // those that suit it may not be among the roomiest
	}
	if len(hosts) > 0 {
		return hosts
	}
	// An unused host gets no runner-up: priced for one task, a small wasteful host would beat the
	// efficient one that the next tasks are going to fill.
	for _, suits := range [...]func(*node) bool{keepsMargin, admits} {
		if unused := p.spares(1, task.Constrained(), suits); len(unused) > 0 {
			return unused
		}
	}
	return p.overfill(task)
}

// withFewestReplicas narrows some hosts to those that suit a task and have the fewest replicas of
// its service, so that a service starts out as far apart as the hosts in use allow.
func (p *packer) withFewestReplicas(task *simbridge.Task, among []*node, suits func(*node) bool) (hosts []*node) {
	if p.delegated || task.Labels[knowledge.LabelService] == "" {
		return among
	}
	fewest := math.MaxInt
	for _, n := range among {
		count := task.ReplicasAmong(n.Tasks)
		if count > fewest || !n.On || !suits(n) {
			continue
		}
		if count < fewest {
			hosts, fewest = nil, count
		}
		hosts = append(hosts, n)
	}
	return hosts
}

// overfill returns hosts for a task that keeps its margin nowhere. Price cannot choose among those
// that it would overload, since one that is full already draws no more: it goes to the least full.
func (p *packer) overfill(task *simbridge.Task) []*node {
	if len(p.targets.reserve) == 0 {
		p.listTargets() // hosts that left the shortlist as full may now be the roomiest
	}
	admits := func(n *node) bool { return n.On && !n.leaving && n.Admits(task) == nil }
	holds := func(n *node) bool { return n.Demand.Mean+task.Demand.Mean <= n.capacity && admits(n) }
	for _, among := range [...][]*node{p.targets.hosts, p.used} {
		if hosts := p.twoCheapest(task, among, holds); len(hosts) > 0 {
			return hosts
		}
		able := slices.DeleteFunc(slices.Clone(among), func(n *node) bool { return !admits(n) })
		if len(able) > 0 {
			return p.roomiest(able, 1)
		}
	}
	return nil
}

// twoCheapest returns a winner and a runner-up among the hosts that suit.
func (p *packer) twoCheapest(task *simbridge.Task, among []*node, suits func(*node) bool) (hosts []*node) {
	var suitable []*node
	for _, n := range among {
		if suits(n) {
			suitable = append(suitable, n)
		}
	}
	for range 2 {
		if best, _ := p.searchAmong(suitable).cheapest(task); best >= 0 {
			hosts = append(hosts, suitable[best])
			suitable = slices.Delete(suitable, best, best+1)
		}
	}
	return hosts
}

// soonestHost returns what a task must wait for, if a host could take it but for a wear limit or
// a boot that is overdue.
func (p *packer) soonestHost(task *simbridge.Task) (soonest knowledge.Obstacle) {
	if p.explained >= maxExplained {
		return soonest
	}
	for _, host := range p.model.Hosts {
		if host.On && host.Unusable == "" || !host.Suits(task) || !task.Needs().Fits(host.Free()) {
			continue
		}
		wait := p.delayOf(p.View.Host(host.Name))
		if wait.Blocks() && (!soonest.Blocks() || wait.Until.Before(soonest.Until)) {
			soonest = wait
			soonest.Reason = "it waits for " + host.Name + ", as " + wait.Reason
		}
	}
	if soonest.Blocks() {
		p.explained++
	}
	return soonest
}

// delayOf returns what keeps a host from coming into service, if that will pass by itself.
func (p *packer) delayOf(host *knowledge.Host) knowledge.Obstacle {
	standing := p.View.Standing(host, p.Now)
	switch {
	case host.State == knowledge.HostFailed || host.SetAside != "" || standing.LeftAlone().Blocks():
		return knowledge.Obstacle{}
	case host.Overdue(p.Now):
		return knowledge.Obstacle{Cause: knowledge.CauseState, Reason: "its boot is overdue"}
	case host.State == knowledge.HostOff || host.Sleep == knowledge.SleepAsked:
		return standing.Wear()
	default:
		return knowledge.Obstacle{}
	}
}

func (p *packer) whyNowhere(task *simbridge.Task) string {
	admits := func(host *simbridge.Host) bool { return host.Admits(task) == nil }
	switch {
	case p.options.powerCap > 0 && slices.ContainsFunc(p.model.Hosts, admits):
		return "the power cap allows no other host, and those that run cannot take it"
	case task.Constrained():
		return fmt.Sprintf("no usable host meets its labels and has %d MB free", task.Memory) + p.obstacles(task, true)
	}
	if obstacles := p.obstacles(task, true); obstacles != "" {
		return "no host can take it" + obstacles
	}
	return fmt.Sprintf("no usable host has %d MB free", task.Memory)
}

// noHostFor words why a task cannot leave its host, although others may be woken for it.
func (p *packer) noHostFor(task *simbridge.Task) string {
	return "no other host can take " + task.Name + p.obstacles(task, true)
}

// noRunningHostFor words why a task cannot leave its host for one that is on.
func (p *packer) noRunningHostFor(task *simbridge.Task) string {
	return "no other running host can take " + task.Name + p.obstacles(task, false)
}

// obstacles ends a reason with what keeps a task off the other hosts.
func (p *packer) obstacles(task *simbridge.Task, sleepersToo bool) string {
	if p.explained >= maxExplained {
		return ""
	}
	p.explained++
	if found := p.model.Obstacles(task, sleepersToo); found != "" {
		return ": " + found
	}
	return ""
}

// maxExplained bounds the reasons of one round that cost a look at every host.
const maxExplained = 200
