package standby

import (
	"iter"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// pool is a queue with its nodes and jobs.
type pool struct {
	// Nodes are in the order of their first report, which is taken for the scheduler's preference.
	Nodes      []*node   `json:"nodes"`
	Waiting    []*job    `json:"waiting"`
	Active     []*job    `json:"active"`
	ReportedAt time.Time `json:"reported_at,omitzero"`
	// Reports counts those that have been closed.
	Reports int `json:"reports"`

	// Allocated holds the cores of each job that got some since the last round, and Freed says
	// that a job gave some back.
	Allocated []int `json:"allocated"`
	Freed     bool  `json:"freed,omitzero"`

	census
	Forecast forecast `json:"forecast"`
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
	Name  string `json:"name"`
	pool  *pool
	State knowledge.JobState `json:"state"`
	Since time.Time          `json:"since,omitzero"`
	Cores int                `json:"cores"`
	// Report is the number of the last one that named it.
	Report int `json:"report"`
}

type node struct {
	Name string `json:"name"`
	pool *pool
	// Host is nil until a sensor has given its state and hardware, and while it has failed or
	// is in the hands of someone else.
	Host      *knowledge.Host `json:"host,omitzero"`
	On        bool            `json:"on,omitzero"`
	Up        bool            `json:"up,omitzero"` // Up includes booting
	Protected bool            `json:"protected,omitzero"`
	Taken     int             `json:"taken"`
	FreedAt   time.Time       `json:"freed_at,omitzero"`

	// Step is the last unfinished one that switches it, and Waking says which way.
	Step      knowledge.ID `json:"step,omitzero"`
	Waking    bool         `json:"waking,omitzero"`
	RestUntil time.Time    `json:"rest_until,omitzero"`
	// DroppedBy is the last plan that was to wake it and never tried.
	DroppedBy knowledge.ID `json:"dropped_by,omitzero"`
	// Missed is when a step last did not switch it.
	Missed time.Time `json:"missed,omitzero"`
	// UnwakeableUntil is 0 unless a wake is likely to be held back or to fail. Such a node is not
	// switched off, and is woken only for a job that holds it.
	UnwakeableUntil time.Time `json:"unwakeable_until,omitzero"`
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
