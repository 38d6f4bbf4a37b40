package standby

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// node is a host of a pool.
type node struct {
	Name string `json:"name"`
	pool *pool
	// host is the knowledge base's row. It is nil until a sensor has given its state and hardware,
	// and while it has failed or is left alone.
	host      *knowledge.Host
	protected bool
	// Stale says that its host or the limits have changed since the last census.
	Stale bool `json:"stale,omitzero"`
	// cores and idleWatts, which it saves by being off, spare each census a look at the hardware.
	cores     int
	idleWatts knowledge.Watts
	taken     int
	FreedAt   time.Time `json:"freed_at,omitzero"`
	counted   entry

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

// link points the node to its host's latest row.
func (n *node) link(view *knowledge.View, now time.Time) {
	before := n.host
	n.host = nil
	host := view.Host(n.Name)
	if host == nil || host.Hardware == nil || host.State == "" || host.State == knowledge.HostFailed {
		return
	}
	standing := view.Standing(host, now)
	if standing.LeftAlone().Blocks() {
		return
	}
	n.host = host
	n.protected = standing.Protection().Blocks()
	if before == nil || before.Hardware != host.Hardware {
		n.cores = host.Hardware.Cores
		n.idleWatts = simbridge.NodeCostsOf(host.Hardware).Idle
	}
}

// changed notes a change in the host or in the limits. A boot brings several, so the next census reads them as one.
func (n *node) changed() {
	n.Stale = true
	n.pool.mark(n)
}

// update reads the host and its limits again.
func (n *node) update(view *knowledge.View, now time.Time) {
	n.Stale = false
	before := n.hardware()
	n.link(view, now)
	if n.hardware() != before {
		n.pool.recount()
	}
	if n.host == nil {
		return
	}
	n.UnwakeableUntil = view.Standing(n.host, now).Wear().Until
	if until := n.Missed.Add(setAsideFor); n.host.SetAside != "" && until.After(n.UnwakeableUntil) {
		n.UnwakeableUntil = until
	}
}

// hardware is nil while the node is not usable.
func (n *node) hardware() *knowledge.Hardware {
	if n.host == nil {
		return nil
	}
	return n.host.Hardware
}

func (n *node) take(cores int, now time.Time) {
	if cores == n.taken {
		return
	}
	if cores == 0 {
		n.FreedAt = now
	}
	n.taken = cores
	n.pool.mark(n)
}

// endRests clears the times that have come.
func (n *node) endRests(now time.Time) {
	if !now.Before(n.RestUntil) {
		n.RestUntil = time.Time{}
	}
	if !now.Before(n.UnwakeableUntil) {
		n.UnwakeableUntil = time.Time{}
	}
}

func (n *node) on() bool { return n.host.State == knowledge.HostOn }

func (n *node) freeCores() int { return max(n.cores-n.taken, 0) }

func (n *node) idleSince() time.Time {
	if n.host.Since.After(n.FreedAt) {
		return n.host.Since
	}
	return n.FreedAt
}

func (n *node) willBeUp() bool {
	if n.Step != "" {
		return n.Waking
	}
	return n.on() || n.host.State == knowledge.HostBooting
}

// lingers reports whether the node is to go off, while a limit or an approval holds that back.
func (n *node) lingers() bool { return n.on() && !n.willBeUp() && n.host.Sleep == "" }

func (n *node) canSleep() bool {
	return n.on() && n.Step == "" && !n.protected && n.RestUntil.IsZero() && n.UnwakeableUntil.IsZero()
}

// canWake is false for a node that someone else is stopping, since no step says when that ends.
func (n *node) canWake() bool {
	return (n.Step != "" || n.host.State == knowledge.HostOff) && n.RestUntil.IsZero()
}
