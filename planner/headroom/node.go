package headroom

import (
	"cmp"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// node is a usable host as searches see it: at the top speed that the strategy may give it.
// Slowing down comes afterwards, with whatever room the packing has left.
type node struct {
	*simbridge.Host
	order    int
	top      knowledge.Frequency
	capacity knowledge.MIPS
	// wattsPerMIPS is what its work costs when it is well filled.
	wattsPerMIPS float64
	// idle is what switching it off would save, apart from its work.
	idle    knowledge.Watts
	tunable bool
	// leaving marks a host that this round means to empty, and used one that is among the packer's.
	leaving, used bool
	// searched says that this round has looked for moves off it.
	searched bool
	// stays is the answer of [staysOn], if staysKnown. Pinned tasks do not move, so it holds for the round.
	stays, staysKnown bool
	// destination is where it stood when the packer's destinations were last listed.
	destination destinationRank
}

func newNode(host *simbridge.Host, order int, options options, load mix) node {
	n := node{Host: host, order: order, top: host.Step}
	n.used = len(host.Tasks) > 0 || host.On && host.Protected // a host that must stay on is free room
	n.tunable = options.frequencies && host.Governor == "" && len(host.Frequencies) > 1
	if n.tunable {
		n.top = host.Frequency(1)
	}
	n.capacity = host.Capacity(n.top.Speed)
	n.idle = max(n.top.Curve.At(0)-n.OffWatts, 1)
	filled := load.fills(n.capacity, host.Memory)
	n.wattsPerMIPS = float64(n.top.Curve.At(float64(filled/n.capacity))-host.OffWatts) / float64(filled)
	return n
}

// sortByRank puts the highest rank first, and leaves equals in their order. It asks for each rank once.
func sortByRank(hosts []*node, rankOf func(*node) float64) {
	type ranked struct {
		host  *node
		rank  float64
		place int
	}
	list := make([]ranked, len(hosts))
	for i, n := range hosts {
		list[i] = ranked{n, rankOf(n), i}
	}
	slices.SortFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.rank, a.rank), a.place-b.place) })
	for i := range list {
		hosts[i] = list[i].host
	}
}

// cost returns what the host would cost each second with a demand.
func (p *packer) cost(n *node, demand simbridge.Demand) knowledge.Watts {
	return p.terms.Weigh(demand.On(n.capacity, n.top.Curve))
}

// extraCost returns what the host would cost with a demand, beyond what it does when it is off.
func (p *packer) extraCost(n *node, demand simbridge.Demand) knowledge.Watts {
	return p.cost(n, demand) - n.OffWatts
}

// costOfMove returns the disruption and the lost service of a move whose gain lasts some horizons.
func (p *packer) costOfMove(task *simbridge.Task, to *node, horizons knowledge.Watts) knowledge.Watts {
	lost := p.model.LostInTransit(simbridge.Change{Verb: simbridge.Put, Host: to.Host, Task: task})
	return p.movePrice()/horizons + p.terms.Weigh(simbridge.Rate{Unserved: knowledge.MIPS(lost / float64(horizon))})
}

// isLike reports whether two hosts would serve alike.
func (n *node) isLike(other *node) bool {
	return n.isOfKind(other) && n.On == other.On && len(n.Labels) == 0 && len(other.Labels) == 0
}

// isOfKind reports whether two hosts are of one size and efficiency.
func (n *node) isOfKind(other *node) bool {
	return n.wattsPerMIPS == other.wattsPerMIPS && n.capacity == other.capacity && n.Memory == other.Memory
}

// throttling is the cost of the task's cores being too slow for it there.
func (p *packer) throttling(n *node, task *simbridge.Task) knowledge.Watts {
	return p.terms.Weigh(simbridge.Rate{Unserved: n.Throttles(task, n.top.Speed)})
}

// addedCost is what a task would add to the host's cost, which is now as given.
func (p *packer) addedCost(n *node, now knowledge.Watts, task *simbridge.Task) knowledge.Watts {
	return p.cost(n, n.Demand.Plus(task.Demand)) + p.throttling(n, task) - now
}

// savedCost is what the host would be spared without one of its tasks.
func (p *packer) savedCost(n *node, now knowledge.Watts, task *simbridge.Task) knowledge.Watts {
	return now + p.throttling(n, task) - p.cost(n, n.Demand.Minus(task.Demand))
}

// mismatch prices the margin that a task would waste once the host is full, among tasks that vary
// more or less than it does. It counts several times over, as it lasts for as long as the task stays.
func (p *packer) mismatch(n *node, task *simbridge.Task) knowledge.Watts {
	const horizons = 8
	host, own := math.Sqrt(volatility(n.Demand)), math.Sqrt(volatility(task.Demand))
	if host == 0 {
		return 0
	}
	full := wellFilled * float64(n.capacity)
	wasted := p.margin * float64(task.Demand.Mean) * (host - own) * (host - own) / (2 * host * math.Sqrt(full))
	return n.idle * knowledge.Watts(horizons*wasted/full)
}

// volatility is the variance that comes with each MIPS of a demand.
func volatility(d simbridge.Demand) float64 { return d.Variance / max(float64(d.Mean), 1) }

// risk is the part of the host's cost that is unmet demand.
func (p *packer) risk(n *node) knowledge.Watts {
	return p.terms.Weigh(simbridge.Rate{Unserved: n.Demand.Above(n.capacity)})
}

// slack returns the capacity that the host would have beyond its margin.
func (p *packer) slack(n *node, demand simbridge.Demand) knowledge.MIPS {
	return n.capacity - demand.Mean - knowledge.MIPS(p.margin)*demand.Deviation()
}

// room is the share of the host that is free, in whichever of CPU and memory is scarcer.
func (p *packer) room(n *node) float64 {
	free := float64(p.slack(n, n.Demand) / n.capacity)
	if n.Memory != 0 {
		free = min(free, 1-float64(n.Held)/float64(n.Memory))
	}
	return free
}

// bestStep returns the frequency at which the host costs least.
func (p *packer) bestStep(n *node) knowledge.Frequency {
	// A change has to be worth a little, or noise would keep it going.
	const worthwhile = 0.002
	best, least := n.Step, (1-worthwhile)*p.terms.Weigh(n.Rate(n.Outlook))
	if n.tunable {
		for _, step := range n.Frequencies {
			if cost := p.terms.Weigh(n.Rate(n.At(step))); cost < least {
				best, least = step, cost
			}
		}
	}
	return best
}
