package standby

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// census sorts a pool's usable nodes, with every unfinished step counted as done. A round counts again
// only the nodes that have changed, unless one has come, gone or got other hardware.
type census struct {
	// current is false if all nodes are to be counted afresh.
	current bool
	// marked are the nodes to count again, and deadlines says when others end a rest or become overdue.
	marked    []*node
	deadlines timers.Queue[*node]
	// queue is the one that the present round is about.
	queue *knowledge.Queue
	// busy counts the nodes with cores taken, and gaps their cores that are not.
	busy, gaps int
	// free counts all cores that are not taken.
	free int
	// held are busy nodes to wake. awake and asleep are the spare ones. All are in the pool's order, but
	// asleep begins with those that are still on, and so need no boot.
	held, awake, asleep []*node
	// stoppable are the awake nodes that may be switched off, those first that the scheduler would take last.
	stoppable []*node
	// resting counts the spare nodes that are in neither list, since they may not be woken yet or are overdue.
	resting int
	// awaited says that waiting jobs could start on spare nodes.
	awaited bool
	// wanted is how many spare nodes the waiting jobs could use now. It is 0 with a scheduler
	// that gives jobs sleeping nodes by itself.
	wanted int
	// typical is the first node's hardware, which stands for all in a forecast.
	typical *knowledge.Hardware
	costs   simbridge.NodeCosts
	// mixed says that some nodes save more than others by being off.
	mixed bool
}

// entry is how the census has counted a node.
type entry struct {
	// order is its place in the pool.
	order int
	role  role
	free  int

	marked   bool
	deadline timers.Timer[*node]
}

// recount has the next census count all nodes afresh.
func (c *census) recount() { c.current = false }

// mark has the next census count a node again. It must follow each change to what [node.roleAt] reads.
func (c *census) mark(n *node) {
	if c.current && !n.counted.marked {
		n.counted.marked = true
		c.marked = append(c.marked, n)
	}
}

// takeCensus reports whether the pool has a usable node.
func (p *pool) takeCensus(view *knowledge.View, queue *knowledge.Queue, now time.Time) bool {
	if p.current {
		p.countChanged(view, now)
	}
	if !p.current { // one of the changes may have called for it
		p.countAll(view, now)
	}
	p.queue = queue
	p.countWanted()
	return p.typical != nil
}

func (p *pool) countChanged(view *knowledge.View, now time.Time) {
	for p.deadlines.Due(now, true) {
		n, _ := p.deadlines.Take()
		p.mark(n)
	}
	for _, n := range p.marked {
		p.count(n, view, now)
	}
	p.marked = p.marked[:0]
}

func (p *pool) countAll(view *knowledge.View, now time.Time) {
	p.census = census{}
	for i, n := range p.Nodes {
		n.counted = entry{order: i}
		p.count(n, view, now)
		if n.host == nil {
			continue
		}
		if p.typical == nil {
			p.typical = n.host.Hardware
			p.costs = simbridge.NodeCostsOf(p.typical)
		}
		p.mixed = p.mixed || n.idleWatts != p.costs.Idle
	}
	p.current = true
}

// count brings a node's entry up to date.
func (c *census) count(n *node, view *knowledge.View, now time.Time) {
	if n.Stale {
		n.update(view, now)
	}
	n.endRests(now)
	role, until := n.roleAt(now)
	c.sum(&n.counted, -1)
	if role != n.counted.role {
		c.list(n, false)
		n.counted.role = role
		c.list(n, true)
	}
	n.counted.free = n.freeCores()
	c.sum(&n.counted, +1)
	n.counted.marked = false

	until = instant.FirstDue(until, instant.FirstDue(n.RestUntil, n.UnwakeableUntil))
	if until.IsZero() {
		c.deadlines.Cancel(&n.counted.deadline)
	} else {
		c.deadlines.Set(&n.counted.deadline, until, n)
	}
}

// sum adds an entry to the sums, or takes it off.
func (c *census) sum(e *entry, sign int) {
	switch e.role {
	case unusable:
		return
	case busy, held:
		c.busy += sign
		c.gaps += sign * e.free
	case resting:
		c.resting += sign
	}
	c.free += sign * e.free
}

// list puts a node in the lists of its counted role, or takes it out of them.
func (c *census) list(n *node, in bool) {
	switch n.counted.role {
	case held:
		c.held = listed(c.held, n, in, inOrder)
	case awake:
		c.awake = listed(c.awake, n, in, inOrder)
	case stoppable:
		c.awake = listed(c.awake, n, in, inOrder)
		c.stoppable = listed(c.stoppable, n, in, lastFirst)
	case lingering, asleep:
		c.asleep = listed(c.asleep, n, in, lingeringFirst)
	}
}

// listed returns a sorted list with a node, or without it.
func listed(list []*node, n *node, in bool, compare func(a, b *node) int) []*node {
	place, _ := slices.BinarySearchFunc(list, n, compare)
	if in {
		return slices.Insert(list, place, n)
	}
	return slices.Delete(list, place, place+1)
}

func inOrder(a, b *node) int   { return a.counted.order - b.counted.order }
func lastFirst(a, b *node) int { return inOrder(b, a) }

func lingeringFirst(a, b *node) int {
	return cmp.Or(cmp.Compare(a.counted.role, b.counted.role), inOrder(a, b))
}

// countWanted works out what the waiting jobs could use now.
func (c *census) countWanted() {
	cores := 0
	for _, j := range c.queue.Waiting {
		if cores+j.Cores > c.free {
			break
		}
		cores += j.Cores
	}
	c.awaited = cores > c.gaps
	c.wanted = 0
	for _, spares := range [...][]*node{c.awake, c.asleep} {
		for i := 0; i < len(spares) && cores > c.gaps; i++ {
			c.wanted++
			cores -= spares[i].freeCores()
		}
	}
}

func (c *census) spares() int { return len(c.awake) + len(c.asleep) + c.resting }

// rankFor returns how many spare nodes a job would take.
func (c *census) rankFor(cores int) int {
	return (max(cores-c.gaps, 0) + c.typical.Cores - 1) / c.typical.Cores
}

// resize returns the candidate that comes nearest to leaving a number of spare nodes awake. It wakes
// those that the scheduler would take first, and switches off those that it would take last.
func (c *census) resize(awake int) candidate {
	if awake >= len(c.awake) {
		return candidate{wake: c.asleep[:min(awake-len(c.awake), len(c.asleep))]}
	}
	return candidate{sleep: c.stoppable[:min(len(c.awake)-awake, len(c.stoppable))]}
}
