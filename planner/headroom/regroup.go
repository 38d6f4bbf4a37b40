package headroom

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// In a small cluster one host too many is much of the bill, and the way to a better set of hosts
// often passes through no better one. So there the strategy also searches the sets themselves.
const (
	// A cluster is small if it has no more hosts in use, and no more tasks that can move.
	smallHosts, smallTasks = 8, 48
	// maxRegrouped bounds the hosts of a search, in use or not.
	maxRegrouped = 12
	// maxSets bounds the sets of hosts that are packed, and maxBranches the placements tried for each.
	maxSets, maxBranches = 24, 2000
	// regroupEvery is the least time between two searches.
	regroupEvery = 15 * time.Minute
	// regroupLasts is how many horizons a new set of hosts pays for.
	regroupLasts = 8
)

// regrouping returns the best new arrangement of a small cluster, if it relieves a host of some work.
// It is searched for once, and holds until the round commits something.
func (p *packer) regrouping(n *node) []simbridge.Candidate {
	if p.model.Mark() > 0 || p.delegated {
		return nil
	}
	if len(n.Tasks) > 0 && p.Now.Sub(p.Regrouped) >= regroupEvery && len(p.used) <= smallHosts {
		p.Regrouped = p.Now
		p.regrouped = p.regroup()
	}
	leaves := func(change simbridge.Change) bool { return change.Verb == simbridge.Put && change.Task.Host == n.Host }
	if !slices.ContainsFunc(p.regrouped, leaves) {
		return nil
	}
	changes := p.try(func() {
		for _, change := range p.regrouped {
			_ = p.model.Apply(change) // the model has put them in order
		}
	})
	return []simbridge.Candidate{{Summary: regroupSummary(p.regrouped), Changes: changes, Horizons: regroupLasts}}
}

func regroupSummary(changes []simbridge.Change) string {
	names := map[simbridge.Verb][]string{}
	for _, change := range changes {
		names[change.Verb] = append(names[change.Verb], change.Host.Name)
	}
	summary := "move " + tasks(len(names[simbridge.Put]))
	if woken := names[simbridge.PowerOn]; woken != nil {
		summary = fmt.Sprintf("take %s into use, %s", strings.Join(woken, ", "), summary)
	}
	if stopped := names[simbridge.PowerOff]; stopped != nil {
		summary += " and switch off " + strings.Join(stopped, ", ")
	}
	return summary
}

// bin is a host in the search for a regrouping.
type bin struct {
	*node
	// mustRun says that it is in every set.
	mustRun bool
	// slope is the least that each MIPS costs on it, at any load.
	slope knowledge.Watts
	// These follow the tasks that the search has given it.
	tasks  []*simbridge.Task
	demand simbridge.Demand
	free   knowledge.Resources
	cost   knowledge.Watts
}

// arranger is a branch-and-bound search over the sets of hosts that could run, and over the packings of each.
type arranger struct {
	*packer
	bins []*bin
	// movable are the tasks to arrange, hardest first, and chosen is where each has been put.
	movable []*simbridge.Task
	chosen  []*bin
	// set is the bins being packed, cheapest slope first, and branches what is left of its count.
	set      []*bin
	branches int
	// onlyDrains says that just the tasks of the one host that the set leaves out may move. The budgets
	// judge one host's draining at a time, so they might hold back part of a plan that does more.
	onlyDrains bool
	// best is the cheapest arrangement so far, and toBeat what a better one may cost.
	best   []simbridge.Change
	toBeat knowledge.Watts
}

// regroup returns the changes that lead to the cheapest arrangement, or nil if that saves little.
func (p *packer) regroup() []simbridge.Change {
	a := &arranger{packer: p}
	for _, n := range p.staying() {
		if slices.ContainsFunc(n.Tasks, inFlight) {
			p.Regrouped = time.Time{} // the next round will see what the present plans leave
			return nil
		}
		a.addBin(n)
		a.toBeat += p.extraCost(n, n.Demand)
		for _, task := range n.Tasks {
			if task.Pinned == "" {
				a.movable = append(a.movable, task)
				a.toBeat += p.throttling(n, task)
			}
		}
	}
	if len(a.movable) == 0 || len(a.movable) > smallTasks || p.power.limit != 0 {
		return nil
	}
	a.toBeat *= 1 - leastGain
	a.addSpares()
	a.sortTasks()
	a.chosen = make([]*bin, len(a.movable))
	for _, set := range a.promisingSets() {
		if set.bound < a.toBeat {
			a.packSet(set.members)
		}
	}
	return a.best
}

func (a *arranger) addBin(n *node) {
	b := &bin{node: n, free: freeOfPinned(n), slope: knowledge.Watts(math.Inf(1))}
	b.mustRun = n.used && (len(n.Tasks) == 0 || a.mustStay(n) != "")
	for _, task := range n.Tasks {
		if task.Pinned != "" {
			b.tasks = append(b.tasks, task)
			b.demand = b.demand.Plus(task.Demand)
		}
	}
	curve := n.top.Curve
	for i := 1; i < len(curve); i++ {
		served := float64(n.capacity) * float64(i) / float64(len(curve)-1)
		b.slope = min(b.slope, (curve[i]-curve[0])/knowledge.Watts(served))
	}
	b.cost = a.extraCost(n, b.demand)
	a.bins = append(a.bins, b)
}

// freeOfPinned returns what a host would have free with only the tasks that cannot move.
func freeOfPinned(n *node) (free knowledge.Resources) {
	free.Add(n.Free())
	for _, task := range n.Tasks {
		if task.Pinned == "" {
			free.Add(task.Needs())
		}
	}
	return free
}

// addSpares adds an unused host of each kind, then a second of each, and so on.
func (a *arranger) addSpares() {
	suits := func(n *node) bool {
		added := slices.ContainsFunc(a.bins, func(b *bin) bool { return b.node == n })
		return !added && slices.ContainsFunc(a.movable, func(task *simbridge.Task) bool { return n.Admits(task) == nil })
	}
	for len(a.bins) < maxRegrouped {
		spares := a.spares(maxRegrouped-len(a.bins), false, suits)
		if len(spares) == 0 {
			break
		}
		for _, n := range spares {
			a.addBin(n)
		}
	}
	slices.SortStableFunc(a.bins, func(x, y *bin) int { return cmp.Compare(x.slope, y.slope) })
}

// sortTasks puts first those that take the greatest share of the hosts, in CPU and memory together.
func (a *arranger) sortTasks() {
	var capacity, memory float64
	for _, b := range a.bins {
		capacity += float64(b.capacity)
		memory += float64(b.MemoryLimit())
	}
	size := func(task *simbridge.Task) float64 {
		return float64(task.Demand.Mean)/capacity + float64(task.Memory)/memory
	}
	slices.SortStableFunc(a.movable, func(x, y *simbridge.Task) int { return cmp.Compare(size(y), size(x)) })
}

// hostSet is some of the bins, a bit for each, and the least that they could cost.
type hostSet struct {
	members uint
	bound   knowledge.Watts
}

// promisingSets returns the sets that could beat the present one, the most promising first.
func (a *arranger) promisingSets() (sets []hostSet) {
	for members := uint(1); members < 1<<len(a.bins); members++ {
		usable := a.takeSet(members)
		if !usable {
			continue
		}
		if bound := a.fixedCost() + a.leastFor(a.movable); bound < a.toBeat {
			sets = append(sets, hostSet{members, bound})
		}
	}
	slices.SortStableFunc(sets, func(x, y hostSet) int {
		return cmp.Or(cmp.Compare(x.bound, y.bound), bits.OnesCount(x.members)-bits.OnesCount(y.members))
	})
	return sets[:min(len(sets), maxSets)]
}

// takeSet makes some bins the set. It reports false if that leaves out a host that must run, or
// too many, or has one in place of its twin, which would be the same set over again.
func (a *arranger) takeSet(members uint) bool {
	a.set = a.set[:0]
	stopped := 0
	for i, b := range a.bins {
		if members&(1<<i) == 0 {
			if b.mustRun {
				return false
			}
			if b.used {
				stopped++
			}
			continue
		}
		for j, other := range a.bins[:i] {
			if !b.used && members&(1<<j) == 0 && b.isLike(other.node) {
				return false
			}
		}
		a.set = append(a.set, b)
	}
	a.onlyDrains = stopped > 0 && len(a.View.Safety().Budgets) > 0
	return stopped == 1 || !a.onlyDrains
}

// fixedCost is what the set costs before any task is arranged, with its boots.
func (a *arranger) fixedCost() (cost knowledge.Watts) {
	for _, b := range a.set {
		cost += b.cost
		if !b.On {
			cost += knowledge.Watts(b.Boot.Energy()+b.Stop.Energy()) / knowledge.Watts(regroupLasts*horizon)
		}
	}
	return cost
}

// leastFor returns about the least that some tasks could add to the set's cost, if they could be
// divided freely. It is infinite if they do not fit.
func (a *arranger) leastFor(tasks []*simbridge.Task) (cost knowledge.Watts) {
	var demand knowledge.MIPS
	var memory knowledge.Megabytes
	for _, task := range tasks {
		demand += task.Demand.Mean
		memory += task.Memory
	}
	for _, b := range a.set {
		taken := min(demand, max(b.capacity-b.demand.Mean, 0))
		cost += b.slope * knowledge.Watts(taken)
		demand -= taken
		memory -= max(b.free.Memory, 0)
	}
	if demand > 0 || memory > 0 {
		return knowledge.Watts(math.Inf(1))
	}
	return cost
}

func (a *arranger) packSet(members uint) {
	a.takeSet(members)
	a.branches = maxBranches
	a.pack(0, a.fixedCost())
}

// option is a bin for a task, and what the task would add to the arrangement's cost there.
type option struct {
	*bin
	cost, added knowledge.Watts
}

// pack tries the hosts for each task from one on, given the cost of those before it.
func (a *arranger) pack(next int, cost knowledge.Watts) {
	if next == len(a.movable) {
		a.keep(cost)
		return
	}
	task := a.movable[next]
	for _, o := range a.optionsFor(task) {
		if a.branches <= 0 {
			return
		}
		a.branches--
		b := o.bin
		demand, before := b.demand, b.cost
		b.tasks = append(b.tasks, task)
		b.demand = demand.Plus(task.Demand)
		b.cost = o.cost
		b.free.Take(task.Needs())
		a.chosen[next] = b
		if cost+o.added+a.leastFor(a.movable[next+1:]) < a.toBeat {
			a.pack(next+1, cost+o.added)
		}
		b.free.Add(task.Needs())
		b.cost = before
		b.demand = demand
		b.tasks = b.tasks[:len(b.tasks)-1]
	}
}

// optionsFor lists the bins of the set that can take a task, cheapest first.
func (a *arranger) optionsFor(task *simbridge.Task) (options []option) {
	isHome := func(b *bin) bool { return b.Host == task.Host }
	mayMove := !a.onlyDrains || !slices.ContainsFunc(a.set, isHome)
	for _, b := range a.set {
		if !task.Needs().Fits(b.free) || !b.Suits(task) {
			continue
		}
		stays := isHome(b)
		if !stays && (!mayMove || !task.MayJoin(b.tasks)) {
			continue
		}
		o := option{bin: b, cost: a.extraCost(b.node, b.demand.Plus(task.Demand))}
		o.added = o.cost - b.cost + a.throttling(b.node, task)
		if !stays {
			o.added += a.costOfMove(task, b.node, regroupLasts)
		}
		options = append(options, o)
	}
	slices.SortStableFunc(options, func(x, y option) int { return cmp.Compare(x.added, y.added) })
	return options
}

// keep makes the present arrangement the best, if its changes can be put in an order, and no limit
// would hold them back.
func (a *arranger) keep(cost knowledge.Watts) {
	var changes []simbridge.Change
	for _, b := range a.set {
		if !b.On && len(b.tasks) > 0 {
			changes = append(changes, simbridge.Change{Verb: simbridge.PowerOn, Host: b.Host})
		}
	}
	for i, task := range a.movable {
		if a.chosen[i].Host != task.Host {
			changes = append(changes, simbridge.Change{Verb: simbridge.Put, Host: a.chosen[i].Host, Task: task})
		}
	}
	for _, b := range a.bins {
		if b.used && !b.mustRun && len(b.tasks) == 0 {
			changes = append(changes, simbridge.Change{Verb: simbridge.PowerOff, Host: b.Host})
		}
	}
	ordered, err := a.model.Order(changes)
	if err != nil {
		return
	}
	if a.LimitOn(ordered).Blocks() {
		a.branches = 0 // the limits count hosts, so they would hold back other packings of this set too
		return
	}
	a.best, a.toBeat = ordered, cost
}
