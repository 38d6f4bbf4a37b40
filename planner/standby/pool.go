package standby

import (
	"iter"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// pool is a queue with its nodes and jobs.
type pool struct {
	// Nodes are in the order of their first report, which is taken for the scheduler's preference.
	Nodes           []*node
	Waiting, Active []*job
	ReportedAt      time.Time
	// Reports counts those that have been closed.
	Reports int

	// Allocated holds the cores of each job that got some since the last round, and Freed says
	// that a job gave some back.
	Allocated []int
	Freed     bool

	census
	Forecast forecast
}

// levelsReached gives the level to which each newly allocated job brought the pool. Only the last is
// reported, so it takes the others to have been packed as tightly.
func (p *pool) levelsReached() iter.Seq[int] {
	return func(yield func(int) bool) {
		later := 0
		for _, cores := range p.Allocated {
			later += cores
		}
		for _, cores := range p.Allocated {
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
	Name  string
	pool  *pool
	State knowledge.JobState
	Since time.Time
	Cores int
	// Report is the number of the last one that named it.
	Report int
}

type node struct {
	Name string
	pool *pool
	// Host is nil until a sensor has given its state and hardware, and while it has failed or
	// is in the hands of someone else.
	Host      *knowledge.Host
	On, Up    bool // Up includes booting
	Protected bool
	Taken     int
	FreedAt   time.Time

	// Step is the last unfinished one that switches it, and Waking says which way.
	Step      knowledge.ID
	Waking    bool
	RestUntil time.Time
	// Missed is when a step last did not switch it.
	Missed time.Time
	// UnwakeableUntil is 0 unless a wake is likely to be held back or to fail. Such a node is not
	// switched off, and is woken only for a job that holds it.
	UnwakeableUntil time.Time
}

func (n *node) describe(view *knowledge.View) {
	host, safety := view.Host(n.Name), view.Safety()
	if n.pool.recount(); host == nil || host.Hardware == nil || host.State == "" || host.State == knowledge.HostFailed || safety.LeftAlone(host) != "" {
		n.Host = nil
		return
	}
	n.Host, n.On, n.Protected = host, host.State == knowledge.HostOn, safety.Protects(host.Name, host.Labels)
	n.Up = n.On || host.State == knowledge.HostBooting
	n.UnwakeableUntil, _ = safety.Resting(host)
	if until := n.Missed.Add(setAsideFor); host.SetAside != "" && until.After(n.UnwakeableUntil) {
		n.UnwakeableUntil = until
	}
}

func (n *node) take(cores int, now time.Time) {
	before := *n
	n.Taken = cores
	switch p := n.pool; {
	case before.Taken == cores:
	case cores == 0:
		n.FreedAt = now
		p.recount()
	case before.Taken == 0 || n.Host == nil:
		p.recount()
	default:
		change := n.freeCores() - before.freeCores()
		p.gaps, p.free = p.gaps+change, p.free+change
	}
}

func (n *node) freeCores() int { return max(n.Host.Hardware.Cores-n.Taken, 0) }

func (n *node) idleSince() time.Time {
	if n.Host.Since.After(n.FreedAt) {
		return n.Host.Since
	}
	return n.FreedAt
}

func (n *node) willBeUp() bool {
	if n.Step != "" {
		return n.Waking
	}
	return n.Up
}

func (n *node) canSleep() bool {
	return n.On && n.Step == "" && !n.Protected && n.RestUntil.IsZero() && n.UnwakeableUntil.IsZero()
}

// canWake is false for a node that someone else is stopping, since no step says when that ends.
func (n *node) canWake() bool {
	return (n.Step != "" || n.Host.State == knowledge.HostOff) && n.RestUntil.IsZero()
}
