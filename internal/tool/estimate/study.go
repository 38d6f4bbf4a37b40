package estimate

import (
	"context"
	"fmt"
	"math"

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

// mostRateFactor is how far above the mean the rate of a saving can be. Beyond it, too little was saved to tell.
const mostRateFactor = 3

// billed returns the saving in money or carbon, which the runs have added up hour by hour. What they did
// not meter counts at a mean rate: outages at that of all energy, and the range at that of the energy saved.
func (s *study) billed(key string) Range {
	ran := s.asItRan().Figures
	if ran[keyEnergy] == 0 {
		return Range{}
	}
	kwh := s.energy()
	rate := ran[key] / ran[keyEnergy]
	baseline := kwh.Baseline * rate
	saved := baseline - s.ours.result.Figures[key]
	if math.Abs(saved) < mostRateFactor*math.Abs(kwh.Saved*rate) {
		rate = saved / kwh.Saved
	}
	margins := Range{Low: kwh.Low - kwh.Saved, High: kwh.High - kwh.Saved}.times(rate)
	return margins.plus(Range{Baseline: baseline, Saved: saved, Low: saved, High: saved})
}
