package estimate

import (
	"context"
	"fmt"

	"github.com/mapek-project/mapek/internal/sim/simulation"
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
		s.baseline = baselineOf(s.ours, s.rival)
		if s.length() <= 0 || len(s.hosts.hosts) == 0 {
			return nil, fmt.Errorf("%s has no work that its cluster can run, so there is nothing to estimate",
				s.scenario.Workload)
		}
	}
	return studies, nil
}

// billed returns the saving in money or carbon, which the runs have added up hour by hour. What they did
// not meter, which is outages and the ends of the range, counts at the mean rate.
func (s *study) billed(key string) Range {
	ran := s.asItRan().Figures
	if ran[keyEnergy] == 0 {
		return Range{}
	}
	bill := s.energy().times(ran[key] / ran[keyEnergy])
	byTiming := bill.Baseline - s.ours.result.Figures[key] - bill.Saved
	return bill.plus(Range{Saved: byTiming, Low: byTiming, High: byTiming})
}
