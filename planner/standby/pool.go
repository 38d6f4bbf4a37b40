package standby

import (
	"iter"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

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

// levelsReached gives the level to which each newly allocated job brought the pool. Only the last is
// reported, so it takes the others to have been packed as tightly.
func (p *pool) levelsReached() iter.Seq[int] {
	return func(yield func(int) bool) {
		later := 0
		for _, cores := range p.allocated {
			later += cores
		}
		for _, cores := range p.allocated {
			level := p.busy
			if later -= cores; later > 0 {
				level -= (later + p.gaps) / p.typical.Cores
			}
			if !yield(level) {
				return
			}
		}
	}
}

type job struct {
	pool  *pool
	state knowledge.JobState
	since time.Time
	cores int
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
	if n.pool.recount(); host == nil || host.Hardware == nil || host.State == "" || host.State == knowledge.HostFailed {
		n.host = nil
		return
	}
	n.host, n.on, n.protected = host, host.State == knowledge.HostOn, host.Labels[knowledge.LabelProtected] == "true"
	n.up = n.on || host.State == knowledge.HostBooting
}

func (n *node) take(cores int, now time.Time) {
	before := *n
	n.taken = cores
	switch p := n.pool; {
	case before.taken == cores:
	case cores == 0:
		n.freedAt = now
		p.recount()
	case before.taken == 0 || n.host == nil:
		p.recount()
	default:
		change := n.freeCores() - before.freeCores()
		p.gaps, p.free = p.gaps+change, p.free+change
	}
}

func (n *node) freeCores() int { return max(n.host.Hardware.Cores-n.taken, 0) }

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
