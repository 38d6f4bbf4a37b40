package standby

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// node is a host of a pool.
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

func (n *node) describe(view *knowledge.View, now time.Time) {
	host, safety := view.Host(n.Name), view.Safety()
	n.pool.recount()
	if host == nil || host.Hardware == nil || host.State == "" || host.State == knowledge.HostFailed || safety.LeftAlone(host) != "" {
		n.Host = nil
		return
	}
	n.Host, n.On, n.Protected = host, host.State == knowledge.HostOn, safety.Protects(host.Name, host.Labels)
	n.Up = n.On || host.State == knowledge.HostBooting
	if host.Sleep == knowledge.SleepAsked && (n.On || host.State == knowledge.HostStopping) { // its rest is still to come
		stopped := *host
		stopped.State, stopped.Since = knowledge.HostOff, now
		host = &stopped
	}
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

// lingers picks a node that is to go off, while a limit or an approval holds that back.
func (n *node) lingers() bool { return n.On && !n.willBeUp() && n.Host.Sleep == "" }

func (n *node) canSleep() bool {
	return n.On && n.Step == "" && !n.Protected && n.RestUntil.IsZero() && n.UnwakeableUntil.IsZero()
}

// canWake is false for a node that someone else is stopping, since no step says when that ends.
func (n *node) canWake() bool {
	return (n.Step != "" || n.Host.State == knowledge.HostOff) && n.RestUntil.IsZero()
}
