package estimate

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
)

// baseline is the cluster as it really ran: every host on, except while the source says that it was off.
type baseline struct {
	scenario *simulation.Scenario
	alwaysOn *simulation.Result
	hosts    *ledger
	outages  []outage
	// timeout, if set, replaces the outages. It stands for a cluster that switches idle hosts off by itself.
	timeout *trial
}

// outage is a time in which a host was really off. It counts from the start of the run.
type outage struct {
	host     *account
	from, to time.Duration
}

// baselineOf gives the outages of a host that the simulated cluster lacks to one that the source does not
// name, since a cluster file seldom has the real names. A smaller cluster leaves such hosts out.
func baselineOf(t, rival *trial) *baseline {
	b := &baseline{scenario: t.scenario, alwaysOn: t.alwaysOn, hosts: t.hosts}
	if t.scenario.PowersDown {
		b.timeout = rival
		return b
	}
	named := map[string]bool{}
	for _, host := range t.scenario.Hosts {
		named[host.Name] = true
	}
	unnamed := slices.DeleteFunc(slices.Clone(t.hosts.hosts), func(a *account) bool { return named[a.name] })
	if len(t.hosts.hosts) < len(t.scenario.Hosts) {
		unnamed = nil
	}
	for _, host := range t.scenario.Hosts {
		simulated := t.hosts.byName[host.Name]
		if simulated == nil && len(host.Off) > 0 && len(unnamed) > 0 {
			simulated, unnamed = unnamed[0], unnamed[1:]
		}
		if simulated != nil {
			b.addOutages(simulated, host.Off)
		}
	}
	return b
}

// addOutages counts time once, where spans overlap.
func (b *baseline) addOutages(host *account, spans []site.Span) {
	began := b.scenario.Began
	var covered time.Duration
	byStart := func(x, y site.Span) int { return x.From.Compare(y.From) }
	for _, span := range slices.SortedFunc(slices.Values(spans), byStart) {
		if began.IsZero() && span != (site.Span{}) {
			continue // a history without dates cannot be matched to it
		}
		from, to := covered, b.length()
		if !span.From.IsZero() {
			from = max(from, span.From.Sub(began))
		}
		if !span.To.IsZero() {
			to = min(to, span.To.Sub(began))
		}
		if from < to {
			b.outages = append(b.outages, outage{host, from, to})
			covered = to
		}
	}
}

func (b *baseline) length() time.Duration { return b.alwaysOn.Length }

// alreadySaved returns the kWh that the cluster saved by itself.
func (b *baseline) alreadySaved(model powerModel) (kwh float64) {
	if b.timeout != nil {
		return b.savedOnAlwaysOn(model, b.timeout)
	}
	for _, o := range b.outages {
		kwh += sleepKWh(model.of(o.host), o.to-o.from)
	}
	return kwh
}

func (b *baseline) kwh() float64 { return b.alwaysOn.Figures[keyEnergy] - b.alreadySaved(nil) }

func (b *baseline) savedBy(t *trial) float64 { return b.kwh() - t.result.Figures[keyEnergy] }

// savedUnder is [baseline.savedBy] under another power model.
func (b *baseline) savedUnder(model powerModel, t *trial) float64 {
	return b.savedOnAlwaysOn(model, t) - b.alreadySaved(model)
}

// savedOnAlwaysOn returns what a run saves against leaving every host on. The time that hosts spent in each
// state is priced exactly. The small rest, which comes of where the work ran, is scaled by what work costs.
func (b *baseline) savedOnAlwaysOn(model powerModel, t *trial) float64 {
	rest := b.alwaysOn.Figures[keyEnergy] - t.result.Figures[keyEnergy] - t.hosts.switchingKWh(nil, b.length())
	if own := t.hosts.workWatts(nil); own > 0 {
		rest *= t.hosts.workWatts(model) / own
	}
	return t.hosts.switchingKWh(model, b.length()) + rest
}

// asItRan returns the run that is most like the real cluster, with the hosts that were really on.
func (b *baseline) asItRan() *simulation.Result {
	if b.timeout != nil {
		return b.timeout.result
	}
	ran := *b.alwaysOn
	ran.History = slices.Clone(ran.History)
	for i := range ran.History {
		span := &ran.History[i]
		for _, o := range b.outages {
			span.HostsOn -= float64(max(min(o.to, span.To)-max(o.from, span.From), 0)) / float64(span.To-span.From)
		}
	}
	return &ran
}
