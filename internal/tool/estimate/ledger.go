package estimate

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

// ledger is the time that each host of a run spent in each state. With it the run can be priced under
// another power model, without running again.
type ledger struct {
	start  time.Time
	length time.Duration
	// hosts are in the order of their first report, so that sums round alike every time.
	hosts  []*account
	byName map[string]*account
}

type account struct {
	name     string
	hardware *knowledge.Hardware
	state    knowledge.HostState
	since    time.Duration
	spent    map[knowledge.HostState]time.Duration
}

func newLedger(start time.Time) *ledger { return &ledger{start: start, byName: map[string]*account{}} }

func (l *ledger) hear(record knowledge.Record) {
	facts, ok := record.Body.(*knowledge.Facts)
	if !ok {
		return
	}
	for _, fact := range facts.Hosts {
		host := l.byName[fact.Name]
		if host == nil && fact.Hardware != nil {
			host = &account{
				name: fact.Name, hardware: fact.Hardware, state: knowledge.HostOn, since: record.Time.Sub(l.start),
				spent: map[knowledge.HostState]time.Duration{},
			}
			l.byName[fact.Name] = host
			l.hosts = append(l.hosts, host)
		}
		if host != nil && fact.State != "" {
			host.enter(fact.State, record.Time.Sub(l.start))
		}
	}
}

func (a *account) enter(state knowledge.HostState, at time.Duration) {
	a.spent[a.state] += at - a.since
	a.state = state
	a.since = at
}

func (l *ledger) close(end time.Duration) {
	l.length = end
	for _, host := range l.hosts {
		host.enter(host.state, end)
	}
}

// powerModel gives some hosts other hardware than they ran with. A nil one changes none.
type powerModel map[string]*knowledge.Hardware

func modelOf(spec *cluster.Spec) powerModel {
	model := powerModel{}
	if spec != nil {
		for _, host := range spec.Hosts {
			model[host.Name] = host.Hardware
		}
	}
	return model
}

func (m powerModel) of(host *account) *knowledge.Hardware {
	if other := m[host.name]; other != nil {
		return other
	}
	return host.hardware
}

// idleKWh returns what a host uses in a state, with no work.
func idleKWh(hardware *knowledge.Hardware, state knowledge.HostState, length time.Duration) float64 {
	return hardware.Draw(state, hardware.Frequency(1), 0).For(knowledge.Seconds(length.Seconds())).KWh()
}

// sleepKWh returns what a host saves by being off for a time.
func sleepKWh(hardware *knowledge.Hardware, length time.Duration) float64 {
	return idleKWh(hardware, knowledge.HostOn, length) - idleKWh(hardware, knowledge.HostOff, length)
}

// switchingKWh returns what the run's switching saved against a baseline of some length, in which each
// host is idle for as long as it is part of the cluster.
func (l *ledger) switchingKWh(model powerModel, length time.Duration) (saved float64) {
	for _, host := range l.hosts {
		hardware := model.of(host)
		saved += idleKWh(hardware, knowledge.HostOn, length-l.length)
		savedIn := func(state knowledge.HostState, spent time.Duration) float64 {
			return idleKWh(hardware, knowledge.HostOn, spent) - idleKWh(hardware, state, spent)
		}
		longer := host.longerBoots(hardware)
		saved += savedIn(knowledge.HostOff, host.spent[knowledge.HostOff]-longer)
		saved += savedIn(knowledge.HostBooting, host.spent[knowledge.HostBooting]+longer)
		saved += savedIn(knowledge.HostStopping, host.spent[knowledge.HostStopping])
	}
	return saved
}

// longerBoots returns how much of the host's time off would have gone to its boots, on other hardware.
func (a *account) longerBoots(other *knowledge.Hardware) time.Duration {
	if a.hardware.Boot.Duration == 0 {
		return 0
	}
	more := float64(other.Boot.Duration/a.hardware.Boot.Duration) - 1
	return min(time.Duration(more*float64(a.spent[knowledge.HostBooting])), a.spent[knowledge.HostOff])
}

// sleepKWh returns what all hosts save by being off for a time.
func (l *ledger) sleepKWh(model powerModel, length time.Duration) (saved float64) {
	for _, host := range l.hosts {
		saved += sleepKWh(model.of(host), length)
	}
	return saved
}

// workWatts returns how much more all hosts draw at full load than idle.
func (l *ledger) workWatts(model powerModel) (watts float64) {
	for _, host := range l.hosts {
		curve := model.of(host).Frequency(1).Curve
		watts += float64(curve.At(1) - curve.At(0))
	}
	return watts
}
