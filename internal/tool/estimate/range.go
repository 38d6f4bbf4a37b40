package estimate

import "time"

// A cluster that powers idle hosts down may wait this much less, or more, than the simple alternative does.
const (
	shorterTimeout = 10 * time.Minute
	longerTimeout  = 45 * time.Minute
)

// energy returns what the default strategy saves, in kWh. Each end of the range takes all guesses
// at their worst or best together, and needs no further run.
func (s *study) energy() Range {
	saved := s.savedBy(s.ours)
	lowModel, highModel := modelOf(s.scenario.Low), modelOf(s.scenario.High)
	underLow, underHigh := s.savedUnder(lowModel, s.ours), s.savedUnder(highModel, s.ours)
	kwh := Range{Baseline: s.kwh(), Saved: saved, Low: saved, High: saved}
	if s.scenario.Low != nil {
		kwh.Low = min(saved, underLow, underHigh)
		kwh.High = max(saved, underLow, underHigh)
	}
	if s.scenario.Sized { // a host more or less is one that would sleep throughout
		p := profileOf(s.scenario.Kind)
		kwh.Low = max(kwh.Low-p.fewerHosts*s.hosts.sleepKWh(lowModel, s.length()), min(kwh.Low, 0))
		kwh.High += p.moreHosts * s.hosts.sleepKWh(highModel, s.length())
	}
	if s.timeout != nil {
		stopsPerHost := s.timeout.result.Figures[boots.Key] / float64(len(s.hosts.hosts))
		kwh.Low -= stopsPerHost * s.hosts.sleepKWh(nil, shorterTimeout)
		kwh.High += min(stopsPerHost*s.hosts.sleepKWh(highModel, longerTimeout), s.alreadySaved(highModel))
	}
	return kwh
}

// powerIsGuess reports whether the hosts' power alone makes the range wide.
func (s *study) powerIsGuess() bool {
	low := s.hosts.sleepKWh(modelOf(s.scenario.Low), day)
	return s.hosts.sleepKWh(modelOf(s.scenario.High), day) > wideRange*low
}
