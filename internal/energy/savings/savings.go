// Package savings sets what the loop has done against what meters and power models say, and keeps a
// ledger of it. It only reports: nothing here reaches a decision. docs/guides/savings.md describes the figures.
package savings

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/knowledge"
)

// Baseline is what every saving is stated against. The work that sleeping hosts handed over is
// taken to cost the same wherever it runs.
const Baseline = "sleeping hosts left on and idle"

// Savings adds up the sleep of hosts, from one look at the cluster to the next. It counts only the
// time between its own looks, so no hour is counted twice however often the log is read again.
// Its JSON is the content of [File].
type Savings struct {
	Measured Saving `json:"measured"`
	Modelled Saving `json:"modelled"`
	// Idle is each host's last reading while it was on with nothing to do.
	Idle map[string]knowledge.Watts `json:"idle_watts"`
	// Charged holds the sleeping hosts whose stop and boot have been taken off the saving.
	Charged map[string]bool `json:"charged"`
	// Ledger is nil in a file of release 1.0.0.
	Ledger *ledger `json:"ledger"`

	looked time.Time
	// moved counts the tasks that have been moved since the last look, by the host that they left.
	moved map[string]int
	// busy holds when each running host was last seen with work.
	busy map[string]time.Time
}

// NewSavings returns savings of nothing.
func NewSavings(now time.Time) *Savings {
	return &Savings{
		Measured: Saving{Basis: Measured, Baseline: Baseline, Since: now},
		Modelled: Saving{Basis: Modelled, Baseline: Baseline, Since: now},
		Idle:     map[string]knowledge.Watts{},
		Charged:  map[string]bool{},
		Ledger:   newLedger(now),
		moved:    map[string]int{},
		busy:     map[string]time.Time{},
	}
}

// Hear takes the next record of the log. The next look books what it has heard.
func (s *Savings) Hear(record knowledge.Record) {
	action, isAction := record.Body.(*knowledge.Action)
	if !isAction || action.State != knowledge.Done {
		return
	}
	if action.Name == knowledge.DoMigrate || action.Name == knowledge.DoEvict {
		s.moved[action.With.From()]++
	}
}

// Look counts the time since the last look. It leaves out the time before the first look, and a gap
// of over [knowledge.SampleLife], since nobody saw the cluster then.
func (s *Savings) Look(view *knowledge.View, now time.Time) {
	from := s.looked
	s.looked = now
	if from.After(now) || now.Sub(from) > knowledge.SampleLife {
		from = now
	}
	for from.Before(now) {
		to := instant.Earlier(now, nextHour(from, s.Ledger.zone))
		s.countSpan(view, from, to)
		from = to
	}
	s.countBoots(view, now)
	s.countMoves(view, now)
	s.noteIdleDraws(view, now)
}

// countSpan books a span that lies within one hour of the ledger.
func (s *Savings) countSpan(view *knowledge.View, from, to time.Time) {
	hour := s.Ledger.watch(from, to)
	tariff := view.Tariff()
	priced := slices.ContainsFunc(tariff, func(p knowledge.Period) bool { return p.Price != 0 })
	carbonKnown := slices.ContainsFunc(tariff, func(p knowledge.Period) bool { return p.Carbon != 0 })
	var awaited []*knowledge.Host
	for host := range view.Hosts() {
		if !isOffToSave(host) {
			continue
		}
		if isAwaited(view, host) {
			awaited = append(awaited, host)
		}
		start := instant.Later(from, host.Since)
		if !start.Before(to) {
			continue
		}
		rate := tariff.Mean(start, to)
		s.countByBasis(view, host, start, to, rate)
		saved := s.sleepOf(view, host, start, to)
		if saved.HostHours == 0 {
			continue
		}
		saved.Money = saved.kWh() * rate.Price
		saved.CO2 = saved.kWh() * rate.Carbon / 1000
		if priced {
			saved.PricedHours = saved.HostHours
		}
		if carbonKnown {
			saved.CarbonHours = saved.HostHours
		}
		s.Charged[host.Name] = true
		hour.book(s.Ledger.groupOf(view, host), saved)
	}
	for host, waiters := range waitersFor(view, awaited, to) {
		hour.book(s.Ledger.groupOf(view, host), tally{Waiting: waiters * to.Sub(from).Seconds()})
	}
}

// isOffToSave reports whether the loop has switched a host off that would otherwise be in service.
// One that has failed, or is drained for maintenance, would have done no work anyway.
func isOffToSave(host *knowledge.Host) bool {
	if host.Sleep == "" || host.State == knowledge.HostOn {
		return false
	}
	failed := host.State == knowledge.HostFailed || host.SetAside != "" || host.Labels[knowledge.LabelWakeFailed] != ""
	return !failed && !inMaintenance(host)
}

func inMaintenance(host *knowledge.Host) bool {
	_, drainedByOthers := host.Labels[knowledge.LabelDrained]
	return drainedByOthers || host.Drained()
}

// isAsleep reports whether a host is off, and no wake has begun. A boot is paid for by [switchingCost].
func isAsleep(host *knowledge.Host) bool {
	return host.State == knowledge.HostOff && host.Woken.IsZero()
}

// sleepOf returns the energy that a host saved over a span, by its meter where that can say and
// otherwise by its model. It is zero if neither can.
func (s *Savings) sleepOf(view *knowledge.View, host *knowledge.Host, from, to time.Time) tally {
	idle := s.idleDraw(host)
	asleep := offDraw(view, host, to)
	if !isAsleep(host) || idle.Sources == 0 || asleep.Sources == 0 {
		return tally{}
	}
	span := to.Sub(from)
	saved := tally{HostHours: span.Hours(), Sleep: (idle.Watts - asleep.Watts).For(knowledge.SecondsOf(span)).KWh()}
	switch {
	case idle.Sources == Meters && asleep.Sources == Meters:
		saved.Measured = saved.Sleep
	case idle.Sources == Models && host.Labels[powermodel.Label] == powermodel.Assumed:
		saved.Guessed = saved.Sleep
	}
	if host.Hardware != nil && !s.Charged[host.Name] {
		saved.Switching = switchingCost(host).KWh()
	}
	return saved
}

// countBoots counts the hosts that have come back from a sleep which was counted, whoever woke them.
func (s *Savings) countBoots(view *knowledge.View, now time.Time) {
	for name := range s.Charged {
		host := view.Host(name)
		switch {
		case host == nil:
			delete(s.Charged, name)
		case host.State == knowledge.HostOn:
			delete(s.Charged, name)
			s.Ledger.watch(now, now).book(s.Ledger.groupOf(view, host), tally{Boots: 1})
		}
	}
}

func (s *Savings) countMoves(view *knowledge.View, now time.Time) {
	for name, moves := range s.moved {
		host := view.Host(name)
		if host == nil {
			host = &knowledge.Host{Name: name} // it has left the cluster since
		}
		if !inMaintenance(host) {
			s.Ledger.watch(now, now).book(s.Ledger.groupOf(view, host), tally{Moves: float64(moves)})
		}
	}
	clear(s.moved)
}
