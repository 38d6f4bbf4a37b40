package standby

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// census sorts a pool's usable nodes, with every unfinished step counted as done.
type census struct {
	current bool
	// busy counts the nodes with cores taken, and gaps their cores that are not.
	busy, gaps int
	// free counts all cores that are not taken.
	free int
	// held are busy nodes to wake. awake and asleep are the spare ones.
	held, awake, asleep []*node
	// lingering counts those at the head of asleep, which are still on and so need no boot.
	lingering int
	// wanted is how many spare nodes the waiting jobs could use now. It is 0 with a scheduler
	// that gives jobs sleeping nodes by itself.
	wanted int
	// typical is the first node's hardware, which stands for all in a forecast.
	typical *knowledge.Hardware
	costs   costs
}

// recount says that a node has changed in a way that the census cannot follow by itself.
func (c *census) recount() { c.current = false }

// takeCensus reports whether the pool has a usable node.
func (p *pool) takeCensus(now time.Time) bool {
	if !p.current {
		p.census = census{current: true, held: p.held[:0], awake: p.awake[:0], asleep: p.asleep[:0]}
		for _, n := range p.Nodes {
			p.expire(&n.RestUntil, now)
			p.expire(&n.UnwakeableUntil, now)
			if n.Host != nil {
				p.add(n)
			}
		}
	}
	cores := 0
	for _, j := range p.Waiting {
		if cores+j.Cores > p.free {
			break
		}
		cores += j.Cores
	}
	p.wanted = 0
	for _, spares := range [...][]*node{p.awake, p.asleep} {
		for i := 0; i < len(spares) && cores > p.gaps; i++ {
			p.wanted, cores = p.wanted+1, cores-spares[i].freeCores()
		}
	}
	return p.typical != nil
}

// expire clears a time that has come. While one is set, each round needs a census of its own.
func (c *census) expire(until *time.Time, now time.Time) {
	if !until.IsZero() {
		c.recount()
		if !now.Before(*until) {
			*until = time.Time{}
		}
	}
}

func (c *census) add(n *node) {
	if c.typical == nil {
		c.typical, c.costs = n.Host.Hardware, costsOf(n.Host.Hardware)
	}
	free, up := n.freeCores(), n.willBeUp()
	switch {
	case n.Taken > 0:
		c.busy, c.gaps = c.busy+1, c.gaps+free
		if !up && n.canWake() {
			c.held = append(c.held, n)
		}
	case up:
		c.awake = append(c.awake, n)
	case !n.canWake():
		return
	case !n.UnwakeableUntil.IsZero(): // a job that needs it too keeps its other nodes meanwhile
	case n.lingers():
		c.asleep, c.lingering = slices.Insert(c.asleep, c.lingering, n), c.lingering+1
	default:
		c.asleep = append(c.asleep, n)
	}
	c.free += free
}

func (c *census) spares() int { return len(c.awake) + len(c.asleep) }

// rankFor returns how many spare nodes a job would take.
func (c *census) rankFor(cores int) int {
	return (max(cores-c.gaps, 0) + c.typical.Cores - 1) / c.typical.Cores
}

// resize returns the choice that leaves a number of spare nodes awake. It wakes those that the
// scheduler would take first, and switches off those that it would take last.
func (c *census) resize(awake int) (chosen choice) {
	chosen.wake = c.asleep[:min(max(awake-len(c.awake), 0), len(c.asleep))]
	for i := len(c.awake) - 1; i >= 0 && len(c.awake)-len(chosen.sleep) > awake; i-- {
		if c.awake[i].canSleep() {
			chosen.sleep = append(chosen.sleep, c.awake[i])
		}
	}
	return chosen
}
