package standby

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// maxAllocated bounds the jobs that are remembered between two rounds. Later ones teach nothing.
const maxAllocated = 10_000

// pool is a queue with its nodes and jobs.
type pool struct {
	// nodes are in the order of their first report, which is taken for the scheduler's preference.
	nodes           []*node
	waiting, active []*job
	reportedAt      time.Time

	// allocated holds the cores of each job that got some since the last round, and freed says
	// that a job gave some back.
	allocated []int
	freed     bool

	census
	forecast forecast
}

type job struct {
	pool  *pool
	state knowledge.JobState
	since time.Time
	cores int
	limit time.Duration
}

type node struct {
	pool *pool
	// host is nil until a sensor has given its state and hardware, and while it has failed.
	host      *knowledge.Host
	on, up    bool // up includes booting
	protected bool
	taken     int
	freedAt   time.Time

	// step is the last unfinished one that switches it, and waking says which way.
	step      knowledge.ID
	waking    bool
	restUntil time.Time
}

func (n *node) describe(host *knowledge.Host) {
	if host == nil || host.Hardware == nil || host.State == "" || host.State == knowledge.HostFailed {
		n.host = nil
		return
	}
	n.host, n.on, n.protected = host, host.State == knowledge.HostOn, host.Labels[knowledge.LabelProtected] == "true"
	n.up = n.on || host.State == knowledge.HostBooting
}

func (n *node) idleSince() time.Time {
	if n.host.Since.After(n.freedAt) {
		return n.host.Since
	}
	return n.freedAt
}

func (n *node) willBeUp() bool {
	if n.step != "" {
		return n.waking
	}
	return n.up
}

func (n *node) canSleep() bool { return n.on && n.step == "" && !n.protected && n.restUntil.IsZero() }

// canWake is false for a node that someone else is stopping, since no step says when that ends.
func (n *node) canWake() bool {
	return (n.step != "" || n.host.State == knowledge.HostOff) && n.restUntil.IsZero()
}

// census sorts a pool's usable nodes, with every unfinished step counted as done.
type census struct {
	// busy counts the nodes with cores taken, and gaps their cores that are not.
	busy, gaps int
	// free counts all cores that are not taken.
	free int
	// held are busy nodes to wake. awake and asleep are the spare ones.
	held, awake, asleep []*node
	// wanted is how many spare nodes the waiting jobs could use now. It is 0 with a scheduler
	// that gives jobs sleeping nodes by itself.
	wanted int
	// typical is the hardware that stands for all in a forecast.
	typical *knowledge.Hardware
}

// takeCensus reports whether the pool has a usable node.
func (p *pool) takeCensus(now time.Time) bool {
	c := census{held: p.held[:0], awake: p.awake[:0], asleep: p.asleep[:0]}
	for _, n := range p.nodes {
		if n.host == nil {
			continue
		}
		if !n.restUntil.IsZero() && !now.Before(n.restUntil) {
			n.restUntil = time.Time{}
		}
		if c.typical == nil {
			c.typical = n.host.Hardware
		}
		c.add(n)
	}
	cores := 0
	for _, j := range p.waiting {
		if cores+j.cores > c.free {
			break
		}
		cores += j.cores
	}
	for _, spares := range [...][]*node{c.awake, c.asleep} {
		for i := 0; i < len(spares) && cores > c.gaps; i++ {
			c.wanted, cores = c.wanted+1, cores-spares[i].host.Hardware.Cores
		}
	}
	p.census = c
	return c.typical != nil
}

func (c *census) add(n *node) {
	free, up := max(n.host.Hardware.Cores-n.taken, 0), n.willBeUp()
	switch {
	case n.taken > 0:
		if c.busy, c.gaps = c.busy+1, c.gaps+free; !up && n.canWake() {
			c.held = append(c.held, n)
		}
	case up:
		c.awake = append(c.awake, n)
	case n.canWake():
		c.asleep = append(c.asleep, n)
	default:
		return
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
