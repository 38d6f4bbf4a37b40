package headroom

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	// maxReplacements bounds the unused hosts that take the place of one, and maxKinds the kinds compared.
	maxReplacements, maxKinds = 4, 32
	// leastGain is the share of its cost that a new set of hosts must save, or noise would keep changing it.
	leastGain = 0.02
)

// betterSpare returns an unused host that is more efficient than n when both are well filled, and
// admits its largest task. It returns nil if there is none.
func (p *packer) betterSpare(n *node) *node {
	p.sortSpares()
	isBetter := func(kind []*node) bool { return len(kind) > 0 && kind[0].wattsPerMIPS < n.wattsPerMIPS }
	if !slices.ContainsFunc(p.spare, isBetter) {
		return nil
	}
	largest := largestFirst(n.Tasks)[0]
	spares := p.spares(1, largest.Constrained(), func(spare *node) bool { return spare.Admits(largest) == nil })
	if len(spares) == 0 || spares[0].wattsPerMIPS >= n.wattsPerMIPS {
		return nil
	}
	return spares[0]
}

// replacements returns the unused hosts of one kind that would carry a host's present tasks for the
// least, if that is clearly less than it costs itself. A small host wins here that is wasteful when full.
func (p *packer) replacements(n *node) (best []*node) {
	if len(n.Tasks) == 0 {
		return nil
	}
	most := min(maxReplacements, len(n.Tasks))
	if p.delegated || p.power.limit != 0 {
		most = 1 // a scheduler would not share the tasks out as planned, and the cap is asked host by host
	}
	least := (1 - leastGain) * p.extraCost(n, n.Demand)
	p.sortSpares()
	for _, kind := range p.spare[:min(len(p.spare), maxKinds)] {
		if len(kind) == 0 {
			continue
		}
		for count := 1; count <= most; count++ {
			share := simbridge.Demand{
				Mean: n.Demand.Mean / knowledge.MIPS(count), Variance: n.Demand.Variance / float64(count),
			}
			cost := knowledge.Watts(count) * p.extraCost(kind[0], share)
			if cost >= least {
				continue
			}
			if hosts := p.ableToShare(kind, count, n.Tasks); hosts != nil {
				best, least = hosts, cost
			}
		}
	}
	return best
}

// ableToShare returns so many unused hosts of a kind, if they suit some tasks and together have the
// room for them.
func (p *packer) ableToShare(kind []*node, count int, tasks []*simbridge.Task) (hosts []*node) {
	var needed, free knowledge.Resources
	for _, task := range tasks {
		needed.Add(task.Needs())
	}
	for _, spare := range kind[:min(len(kind), maxTargets)] {
		refuses := func(task *simbridge.Task) bool { return spare.Admits(task) != nil }
		if !p.available(spare) || slices.ContainsFunc(tasks, refuses) {
			continue
		}
		hosts = append(hosts, spare)
		free.Add(spare.Free())
		if len(hosts) == count {
			break
		}
	}
	if len(hosts) < count || !needed.Fits(free) {
		return nil
	}
	return hosts
}
