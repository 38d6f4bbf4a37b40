package knowledge

import (
	"iter"
	"time"
)

// HostState is a host's power state. It is empty until a sensor reports it.
type HostState string

// The states of a host.
const (
	HostOn       HostState = "on"
	HostBooting  HostState = "booting"
	HostStopping HostState = "stopping"
	HostOff      HostState = "off"
	HostFailed   HostState = "failed"
	// HostRemoved says that a host has left the cluster. The knowledge base forgets it and its tasks.
	HostRemoved HostState = "removed"
)

// Host is a machine of the managed cluster.
type Host struct {
	Name string `json:"name,omitzero"`
	// Order counts hosts as they were first reported. It breaks ties the way an inventory reads,
	// where names would put h10 before h2.
	Order int `json:"order,omitzero"`
	// Hardware is nil until a sensor describes it. Nothing is planned on such a host.
	Hardware *Hardware         `json:"hardware,omitzero"`
	Labels   map[string]string `json:"labels,omitzero"`
	// Calibration is nil unless a connector has read its meter.
	Calibration *Calibration `json:"calibration,omitzero"`
	// Capacity is what its tasks may hold of the resources other than memory.
	Capacity Amounts   `json:"capacity,omitzero"`
	State    HostState `json:"state,omitzero"`
	// Since is when State last changed.
	Since time.Time `json:"since,omitzero"`
	// Found says that State is the first that was ever reported.
	Found bool `json:"found,omitzero"`
	// Speed is the current frequency, as a fraction of full speed.
	Speed float64 `json:"speed,omitzero"`
	// Sleep is empty unless the loop has switched it off since it last came on.
	Sleep Sleep `json:"sleep,omitzero"`
	// Doubted is when switching it off last failed.
	Doubted time.Time `json:"doubted,omitzero"`
	// SetAside says how waking it failed, until it shows healthy.
	SetAside string `json:"set_aside,omitzero"`
	// Woken is when the wake that is under way was first attempted, and Stalled when its calls had
	// kept failing for too long.
	Woken   time.Time `json:"woken,omitzero"`
	Stalled time.Time `json:"stalled,omitzero"`
	// Lost is when it failed, or someone else drained it or switched it off, until it is back in service.
	Lost time.Time `json:"lost,omitzero"`
	// Vacated is when a sensor last reported its only task gone.
	Vacated time.Time `json:"vacated,omitzero"`
	// Boots are the times of the last day at which the loop woke it. They are kept only under a budget.
	Boots []time.Time `json:"boots,omitzero"`
	// Orders holds an operator's latest order of each kind, whether or not it has ended, oldest first.
	Orders []*HostOrder `json:"orders,omitzero"`

	tolerations []string
	// queued says that it belongs to a [Queue], which every budget asks.
	queued bool
}

// Cordoned reports whether the loop has closed the host to new work.
func (h *Host) Cordoned() bool { return h.Labels[LabelCordoned] == "true" }

// SoftCordoned reports whether the loop has asked the scheduler to use the host last.
func (h *Host) SoftCordoned() bool { return h.Labels[LabelSoftCordoned] == "true" }

// available reports whether the host is on, and nobody else has drained it.
func (h *Host) available() bool {
	_, drained := h.Labels[LabelDrained]
	return h.State == HostOn && !drained
}

// Sleep is how far the loop got with switching a host off.
type Sleep string

// The values of [Sleep]. After a power_off that failed it is in doubt: the host may yet go off, until a sensor
// reports it on.
const (
	SleepAsked   Sleep = "asked"
	SleepInDoubt Sleep = "in doubt"
)

// defaultPowerOffDoubt stands for a [Safety.PowerOffDoubt] of zero.
const defaultPowerOffDoubt = 30 * time.Minute

// PowerOffDoubt returns how long a power_off that failed may still take effect.
func (v *View) PowerOffDoubt() time.Duration {
	if v.safety.PowerOffDoubt > 0 {
		return v.safety.PowerOffDoubt.Duration()
	}
	return defaultPowerOffDoubt
}

// MayBeStopping reports whether a power_off of the host has failed within [View.PowerOffDoubt].
func (v *View) MayBeStopping(host *Host, now time.Time) bool {
	return !host.Doubted.IsZero() && now.Sub(host.Doubted) < v.PowerOffDoubt()
}

// ReasonOverdue follows a host's name, in the reason of a step that has stopped waiting for its boot.
const ReasonOverdue = " is overdue in booting, and another host has come on"

// unknownBootAllowance is the [Host.BootAllowance] of a host whose boot time is not known.
const unknownBootAllowance = 5 * time.Minute

// BootAllowance returns how long a boot may take before it is overdue: half as long again as it
// should, and a minute for the call and the report.
func (h *Host) BootAllowance() time.Duration {
	if h.Hardware == nil || h.Hardware.Boot.Duration == 0 {
		return unknownBootAllowance
	}
	return h.Hardware.Boot.Duration.Duration()*3/2 + time.Minute
}

// BootDue returns when the boot that is under way becomes overdue, whoever began it.
func (h *Host) BootDue() (due time.Time, booting bool) {
	switch {
	case h.State == HostOn:
		return time.Time{}, false
	case !h.Stalled.IsZero() && h.State == HostOff:
		return h.Stalled, true
	case !h.Woken.IsZero():
		return h.Woken.Add(h.BootAllowance()), true
	default:
		return h.Since.Add(h.BootAllowance()), h.State == HostBooting
	}
}

// Overdue reports whether the host should have come up by now. No work should wait for it while
// another could be woken.
func (h *Host) Overdue(now time.Time) bool {
	due, booting := h.BootDue()
	return booting && !now.Before(due)
}

// Occupancy is what is installed on a host or on its way there.
type Occupancy struct {
	Tasks  int       `json:"tasks,omitzero"`
	Memory Megabytes `json:"memory,omitzero"`
	// Cores are those that batch jobs hold.
	Cores int `json:"cores,omitzero"`
}

// Host returns a host, or nil.
func (v *View) Host(name string) *Host { return v.hosts.get(name) }

// Hosts lists the hosts by name.
func (v *View) Hosts() iter.Seq[*Host] { return v.hosts.all() }

// HostCount returns how many hosts are known.
func (v *View) HostCount() int { return v.hosts.size() }

// Occupancy returns what a host holds. A task in transit counts at both ends.
func (v *View) Occupancy(host string) Occupancy { return v.occupancy[host] }
