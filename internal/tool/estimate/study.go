package estimate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
)

// study is the full runs of one part of a history.
type study struct {
	*baseline
	ours, rival *trial
}

func studyAll(ctx context.Context, parts []*simulation.Scenario, p *profile, progress Progress) ([]*study, error) {
	var studies []*study
	var trials []*trial
	for _, part := range parts {
		s := &study{
			ours:  &trial{scenario: part, strategy: p.strategy, withBaseline: true},
			rival: &trial{scenario: part, strategy: p.rival.strategy},
		}
		studies = append(studies, s)
		trials = append(trials, s.ours, s.rival)
	}
	if err := runAll(ctx, trials, func(done float64) { progress("simulating the history", done) }); err != nil {
		return nil, err
	}
	for _, s := range studies {
		s.baseline = baselineOf(s.ours)
		if s.length() <= 0 || len(s.hosts.hosts) == 0 {
			return nil, fmt.Errorf("%s has no work that its cluster can run, so there is nothing to estimate",
				s.scenario.Workload)
		}
	}
	return studies, nil
}

// baseline is the cluster as it really ran: every host on, except while the source says that it was off.
type baseline struct {
	scenario *simulation.Scenario
	alwaysOn *simulation.Result
	hosts    *ledger
	outages  []outage
}

// outage is a time in which a host was really off. It counts from the start of the run.
type outage struct {
	host     *account
	from, to time.Duration
}

// baselineOf gives the outages of a host that the simulated cluster lacks to one that the source does not
// name, since a cluster file seldom has the real names. A smaller cluster leaves such hosts out.
func baselineOf(t *trial) *baseline {
	b := &baseline{scenario: t.scenario, alwaysOn: t.alwaysOn, hosts: t.hosts}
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
	for _, span := range slices.SortedFunc(slices.Values(spans), func(x, y site.Span) int { return x.From.Compare(y.From) }) {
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
	for _, o := range b.outages {
		kwh += sleepKWh(model.of(o.host), o.to-o.from)
	}
	return kwh
}

func (b *baseline) kwh() float64 { return b.alwaysOn.Figures[keyEnergy] - b.alreadySaved(nil) }

func (b *baseline) savedBy(t *trial) float64 { return b.kwh() - t.result.Figures[keyEnergy] }

// savedUnder prices a run under another power model. The time that hosts spent in each state is priced
// exactly. The small rest, which comes of where the work ran, is scaled by what work costs.
func (b *baseline) savedUnder(model powerModel, t *trial) float64 {
	rest := b.alwaysOn.Figures[keyEnergy] - t.result.Figures[keyEnergy] - t.hosts.switchingKWh(nil, b.length())
	if own := t.hosts.workWatts(nil); own > 0 {
		rest *= t.hosts.workWatts(model) / own
	}
	return t.hosts.switchingKWh(model, b.length()) + rest - b.alreadySaved(model)
}

// energy returns what the default strategy saves, in kWh.
func (s *study) energy() Range {
	saved := s.savedBy(s.ours)
	kwh := Range{Baseline: s.kwh(), Saved: saved, Low: saved, High: saved}
	if s.scenario.Low != nil {
		low := s.savedUnder(modelOf(s.scenario.Low), s.ours)
		high := s.savedUnder(modelOf(s.scenario.High), s.ours)
		kwh.Low = min(saved, low, high)
		kwh.High = max(saved, low, high)
	}
	return kwh
}

// billed returns the saving in money or carbon, which the runs have added up hour by hour. What they did
// not meter, which is outages and the other power models, counts at the mean rate.
func (s *study) billed(key string) Range {
	alwaysOn := s.alwaysOn.Figures
	if alwaysOn[keyEnergy] == 0 {
		return Range{}
	}
	rate := alwaysOn[key] / alwaysOn[keyEnergy]
	bill := s.energy().times(rate)
	byTiming := bill.Baseline - s.ours.result.Figures[key] - bill.Saved
	return bill.plus(Range{Saved: byTiming, Low: byTiming, High: byTiming})
}

// hostsOn returns how many hosts were really on over time.
func (b *baseline) hostsOn() []simulation.Span {
	spans := slices.Clone(b.alwaysOn.History)
	for i := range spans {
		span := &spans[i]
		for _, o := range b.outages {
			span.HostsOn -= float64(max(min(o.to, span.To)-max(o.from, span.From), 0)) / float64(span.To-span.From)
		}
	}
	return spans
}
