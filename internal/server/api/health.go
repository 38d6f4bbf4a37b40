package api

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/monitor"
)

// health turns the status at each scrape into metrics. Which there are depends on what is known,
// so it describes none in advance.
type health struct{ console *console.Console }

func (health) Describe(chan<- *prometheus.Desc) {}

func (h health) Collect(out chan<- prometheus.Metric) {
	status, m := h.console.Status(), samples{out}
	for _, lag := range status.Lag {
		m.gauge("lag_entries", "Writes to the log that a component has yet to read.", float64(lag.Entries), "component", lag.Component)
		m.gauge("lag_seconds", "How long the oldest of them has waited.", float64(lag.Delay), "component", lag.Component)
	}
	// The zeros are there so that an alert on an increase sees the first drop.
	drops := map[monitor.Reason]uint64{monitor.Undeclared: 0, monitor.Malformed: 0, monitor.Late: 0, monitor.Duplicate: 0}
	for _, drop := range status.Dropped {
		drops[drop.Reason] += drop.Events
	}
	for reason, total := range drops {
		m.counter("events_dropped_total", "Events in the log that the monitor ignored.", float64(total), "reason", string(reason))
	}
	for _, entry := range status.KeptOn {
		const help = "What the sleep of the hosts that a cause keeps on would save."
		m.gauge("kept_on_watts", help, float64(entry.Watts), "cause", string(entry.Cause))
	}
	m.gauge("mode", "1 for the mode in force.", 1, "mode", string(status.Mode))
	m.gauge("paused", "1 while an operator has paused the loop.", oneIf(status.Paused != nil))
	m.gauge("log_full", "1 while events are refused for lack of room.", oneIf(status.Full != ""))
	m.gauge("log_damaged", "1 once the loop has met damage in its log.", oneIf(status.Damaged != ""))
	m.gauge("log_unreachable_seconds", "For how long NATS has not answered, or 0.", float64(status.Unreachable))
	m.gauge("lease_held", "1 in the process that sends actions.", oneIf(status.Lease == nil || status.Lease.Held))
	m.gauge("hosts_asleep", "Hosts that the loop has switched off.", float64(len(status.Asleep)))
	m.gauge("hosts_set_aside", "Hosts that did not wake.", float64(len(status.SetAside)))
	m.gauge("hosts_silent", "Running hosts with no recent load sample.", float64(len(status.Silent)))
	m.gauge("symptoms_firing", "Symptoms that are firing.", float64(len(status.Firing)))
	m.gauge("plans_awaiting", "Plans that wait for approval.", float64(len(status.Awaiting)))
	m.gauge("steps_waiting", "Steps that a limit holds back.", float64(len(status.Waiting)))
	m.gauge("actions_tripped", "Kinds of action that the circuit breaker has paused.", float64(len(status.Tripped)))
	m.gauge("reserve_short", "1 while the reserve lacks hosts that are not on their way.", oneIf(len(status.Short) > 0))
	m.energy(status)
	m.census(h.console.Census())
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

type samples struct{ out chan<- prometheus.Metric }

func (m samples) energy(status *console.Status) {
	const joulesPerKWh = 3.6e6
	m.gauge("saved_joules", "Energy saved against "+savings.Baseline+".", status.Saved.KWh*joulesPerKWh)
	m.gauge("saved_confirmed_ratio", "The share of that which meters confirm.", status.Saved.ConfirmedPercent/100)
	for _, saving := range status.Savings {
		// A name for each basis, since a label would invite a sum of the two.
		m.gauge("saved_"+string(saving.Basis)+"_joules", "Energy saved against "+saving.Baseline+".", saving.KWh*joulesPerKWh)
	}
	accuracy := status.Accuracy
	m.counter("predicted_joules_total", "Sizes of the changes in energy that measured plans predicted.", accuracy.Predicted*joulesPerKWh)
	m.counter("prediction_error_joules_total", "How far those predictions were from the meters.", accuracy.Error*joulesPerKWh)
	if accuracy.Model != nil {
		m.gauge("power_model_error_ratio", "How far the power models are from the running hosts' meters.", *accuracy.Model)
	}
}

func (m samples) census(census *console.Census) {
	m.hostTotals("", "", &census.Cluster)
	for name, totals := range census.Groups {
		m.hostTotals("group_", " of a group", totals, "group", name)
	}
	const unknown = "Hosts for whose power neither a meter nor a model speaks."
	m.gauge("hosts_power_unknown", unknown, float64(census.Cluster.PowerUnknown))
	m.gauge("saving_watts", "Power saved now against "+savings.Baseline+".", float64(census.Saving))
	for reason, hosts := range census.WaitingWakes {
		const help = "Hosts that the loop wants on and has not got."
		m.gauge("wakes_waiting", help, float64(hosts), "reason", string(reason))
	}
}

// hostTotals has a name of its own for groups, since they may overlap and must not be added to the whole.
func (m samples) hostTotals(prefix, scope string, totals *console.HostTotals, labels ...string) {
	with := func(name, value string) []string { return append([]string{name, value}, labels...) }
	for state, hosts := range totals.Hosts {
		m.gauge(prefix+"hosts", "Hosts"+scope+" by state.", float64(hosts), with("state", string(state))...)
	}
	help := "What the hosts" + scope + " draw, each by its meter or else by its model."
	m.gauge(prefix+"power_watts", help, float64(totals.Measured), with("basis", string(savings.Measured))...)
	m.gauge(prefix+"power_watts", help, float64(totals.Modelled), with("basis", string(savings.Modelled))...)
}

func (m samples) gauge(name, help string, value float64, label ...string) {
	m.add(prometheus.GaugeValue, name, help, value, label)
}

func (m samples) counter(name, help string, value float64, label ...string) {
	m.add(prometheus.CounterValue, name, help, value, label)
}

// add takes each label as a name and then a value.
func (m samples) add(kind prometheus.ValueType, name, help string, value float64, labels []string) {
	var names, values []string
	for label := range slices.Chunk(labels, 2) {
		names = append(names, label[0])
		values = append(values, strings.ToValidUTF8(label[1], "?"))
	}
	m.out <- prometheus.MustNewConstMetric(prometheus.NewDesc("mapek_"+name, help, names, nil), kind, value, values...)
}
