package inventory

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/energy/meterfit"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
)

// longestTransition is how long a host may have power without its scheduler seeing it, before it counts as failed.
const longestTransition = 20 * time.Minute

// reportReading adds what a device has said of a host. A zero reading stands for one that failed.
func (inv *Inventory) reportReading(
	events []knowledge.Event, from *member, host string, reading connector.Reading, now time.Time,
) []knowledge.Event {
	record := inv.picture.host(host)
	record.readings[from] = reading
	percent, loaded := inv.load(host)
	if merged := inv.reading(record); reading.Watts > 0 || merged.Watts == 0 && reading.PartWatts > 0 {
		metered := meterfit.Reading{Power: reading.Power, Watts: reading.Watts, PartWatts: reading.PartWatts}
		record.fit.Learn(record.fact, metered, percent, loaded)
	}
	events = inv.reportHost(events, host, now)
	if inv.surveyor == nil && reading.Percent != nil {
		events = append(events, knowledge.LoadFact{Host: host, Percent: *reading.Percent}.Event(now))
	}
	if reading.Watts > 0 {
		events = append(events, knowledge.PowerFact{Host: host, Watts: reading.Watts}.Event(now))
	}
	return events
}

// reading merges those of a host's devices. The first in the config has the last word.
func (inv *Inventory) reading(record *hostRecord) (merged connector.Reading) {
	for _, m := range inv.members {
		r := record.readings[m]
		merged.Power = cmp.Or(merged.Power, r.Power)
		merged.Watts = cmp.Or(merged.Watts, r.Watts)
		merged.Percent = cmp.Or(merged.Percent, r.Percent)
		merged.Speed = cmp.Or(merged.Speed, r.Speed)
		merged.Cores = cmp.Or(merged.Cores, r.Cores)
		merged.Memory = cmp.Or(merged.Memory, r.Memory)
	}
	return merged
}

// awaitsPower reports whether a host's BMC has yet to be asked for the first time.
func (inv *Inventory) awaitsPower(record *hostRecord, host string) bool {
	return slices.ContainsFunc(inv.members, func(m *member) bool {
		_, asked := record.readings[m]
		return !asked && m.readsPower() && m.serves(host)
	})
}

// load prefers the scheduler's figure, since the planner's demand is made of the same.
func (inv *Inventory) load(host string) (percent float64, known bool) {
	node := inv.picture.nodes[host]
	measured := inv.reading(inv.picture.host(host)).Percent
	switch {
	case node != nil && node.State != knowledge.HostOn:
		return 0, false
	case node != nil && !node.Unsampled:
		return node.Percent, true
	case measured != nil:
		return *measured, true
	default:
		return 0, false
	}
}

// reportHost adds a host's description, if that has changed.
func (inv *Inventory) reportHost(events []knowledge.Event, name string, now time.Time) []knowledge.Event {
	record := inv.picture.host(name)
	var fact knowledge.HostFact
	if node := inv.picture.nodes[name]; node != nil {
		fact = inv.describeNode(record, node, now)
	} else if inv.surveyor == nil {
		fact = inv.describeByDevices(record, name)
	}
	fact.Speed = cmp.Or(fact.Speed, record.fact.Speed)
	fact.Calibration = record.fit.Checkpoint()
	if fact.State == "" || !record.resend && reflect.DeepEqual(fact, record.fact) {
		return events
	}
	if fact.State != record.fact.State {
		record.since = now
	}
	record.fact = fact
	record.resend = false
	return append(events, fact.Event(now))
}

// describeNode returns a fact with no state if it is too early to tell.
func (inv *Inventory) describeNode(record *hostRecord, node *connector.Node, now time.Time) knowledge.HostFact {
	if node.State == "" {
		return knowledge.HostFact{}
	}
	// An earlier run may just have switched a cordoned node off, and calling it on would lift its cordon.
	if node.State == knowledge.HostOn && node.Cordoned() && inv.awaitsPower(record, node.Name) {
		return knowledge.HostFact{}
	}
	reading := inv.reading(record)
	record.followBoot(node, reading.Power, now)
	fact := knowledge.HostFact{
		Name: node.Name, State: record.stateFrom(node, reading.Power, now), Speed: reading.Speed,
		Capacity: node.Capacity, Labels: make(map[string]string, len(node.Labels)+1),
	}
	maps.Copy(fact.Labels, node.Labels)
	fact.Hardware, fact.Labels[powermodel.Label] = inv.hardware(record, fact, node.Cores, node.Memory)
	if node.Silent != nil && node.Cores == 0 {
		fact.Hardware = nil // it has never answered
	}
	if reason := inv.uncertainty(record, node.Name, fact.State); reason != "" {
		fact.Labels[knowledge.LabelUncertain] = reason
	}
	if inv.unserved(knowledge.DoPowerOff, node.Name) || inv.unserved(knowledge.DoPowerOn, node.Name) {
		fact.Labels[knowledge.LabelProtected] = "true"
	}
	return fact
}

// describeByDevices leaves the labels to whatever else describes the host.
func (inv *Inventory) describeByDevices(record *hostRecord, name string) knowledge.HostFact {
	reading := inv.reading(record)
	fact := knowledge.HostFact{Name: name, State: reading.Power, Speed: reading.Speed, Hardware: record.fact.Hardware}
	fact.PowerOnly = reading.Power == knowledge.HostOn
	if fact.State == "" && reading.Percent != nil {
		fact.State = knowledge.HostOn
	}
	if reading.Cores > 0 {
		fact.Hardware, _ = inv.hardware(record, fact, reading.Cores, reading.Memory)
	}
	return fact
}

// followBoot notes the start of a boot that only a BMC shows, and the end of any.
func (h *hostRecord) followBoot(node *connector.Node, power knowledge.HostState, now time.Time) {
	hasPower := power == knowledge.HostOn || power == knowledge.HostBooting
	// A scheduler that says booting also says how that ends.
	seen := node.State == knowledge.HostOn || node.State == knowledge.HostBooting
	if seen || now.Sub(h.woken) > longestTransition {
		h.woken = time.Time{}
	}
	if h.fact.State == knowledge.HostOff && hasPower && node.State == knowledge.HostFailed {
		h.woken = now
	}
}

// stateFrom reconciles a scheduler, which knows whether a node can work, with a BMC, which knows
// whether it has power. A node is off only when neither says otherwise.
func (h *hostRecord) stateFrom(node *connector.Node, power knowledge.HostState, now time.Time) knowledge.HostState {
	const on, off, failed = knowledge.HostOn, knowledge.HostOff, knowledge.HostFailed
	const booting, stopping = knowledge.HostBooting, knowledge.HostStopping
	switch before := h.fact.State; {
	case node.Labels[knowledge.LabelWakeFailed] != "":
		return failed
	case node.State == on && (power == off || power == stopping) && node.Cordoned():
		return stopping // a scheduler takes a while to miss a node
	case node.State == failed && power == off && !h.busy: // with tasks, the loss of its power is a failure
		return off
	case (node.State == off || node.State == failed) && power != off && !h.woken.IsZero():
		return booting
	case node.State != off || power == "" || power == off:
		return node.State
	case before == failed || (before == booting || before == stopping) && now.Sub(h.since) > longestTransition:
		return failed
	case before == on || before == stopping:
		return stopping
	default:
		return booting
	}
}
