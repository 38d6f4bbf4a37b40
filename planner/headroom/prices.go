package headroom

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

const (
	// horizon is how long a decision is expected to stand.
	horizon knowledge.Seconds = 3600
	// Moving all the tasks of a full host is as disruptive as this share of its idle power over
	// the horizon. A host of few tasks counts as one of fewestTasks.
	disruption, fewestTasks = 0.8, 24
)

// mix is all the tasks together, which says what a full host looks like.
type mix struct {
	simbridge.Demand
	tasks, memory float64
}

func mixOf(tasks []*simbridge.Task) (m mix) {
	for _, task := range tasks {
		m.Demand = m.Plus(task.Demand)
		m.memory += float64(task.Memory)
	}
	m.tasks = float64(len(tasks))
	m.Mean = max(m.Mean, 1)
	return m
}

// wellFilled is the load at which hosts are compared.
const wellFilled = 0.8

// fills returns the demand on a host that is well filled with such tasks, in CPU or in memory.
func (m mix) fills(capacity knowledge.MIPS, memory knowledge.Megabytes) knowledge.MIPS {
	if memory == 0 || m.memory == 0 {
		return wellFilled * capacity
	}
	return min(wellFilled*capacity, m.Mean*knowledge.MIPS(float64(memory)/m.memory))
}

// setPrices works out how often a full host may be overloaded, and the price of unmet demand at
// which the cheapest packing is just that full.
func (p *packer) setPrices(typical *node, load mix) {
	full := wellFilled * typical.capacity
	allowed := p.options.unserved
	// An overload loses about half a deviation, so the steadier the load, the more often one can come.
	lossPerOverload := 0.55 * math.Sqrt(load.Variance/float64(load.Mean*full))
	overloaded := aim * allowed / min(max(lossPerOverload, 1.0/16), 1.0/4)
	overloaded *= p.Service.riskFactor(allowed, p.throttledShare, p.Now) * p.relativeRate()
	overloaded = min(overloaded, 0.25)

	p.margin = simbridge.Deviations(overloaded)
	p.terms.Unserved = knowledge.Joules(float64(typical.idle) / (overloaded * float64(full)))
	tasksPerHost := load.tasks * float64(load.fills(typical.capacity, typical.Memory)/load.Mean)
	p.terms.Move = typical.idle.For(horizon) * knowledge.Joules(disruption/max(tasksPerHost, fewestTasks))
}

// throttledShare returns the share of the latest demand that went unmet because single cores were
// too slow, which no host's load shows. What even full speed would lose counts only so far, since
// no margin can make up for it.
func (p *packer) throttledShare() float64 {
	var wanted, lost, lostAnyway knowledge.MIPS
	for _, n := range p.used {
		for _, task := range n.Tasks {
			wanted += task.Latest
			lost += max(task.Latest-n.Delivers(task, n.Step.Speed), 0)
			lostAnyway += max(task.Latest-n.Delivers(task, n.top.Speed), 0)
		}
	}
	wanted = max(wanted, 1)
	return float64((lost-lostAnyway)/wanted) + min(float64(lostAnyway/wanted), p.options.unserved/2)
}

// movePrice is what a move must save each second to be worth making.
func (p *packer) movePrice() knowledge.Watts {
	return knowledge.Watts(p.terms.Move) / knowledge.Watts(horizon)
}
