package standby

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/simbridge"
)

const (
	// trialGap is the least time between two forecasts that are learnt from.
	trialGap = 10 * time.Second
	// minReview is the least time after which a pool with no news is looked at again.
	minReview = time.Minute
)

// forecast learns, as jobs come and go, how much each spare node is about to be needed.
type forecast struct {
	history
	Budgets budgets `json:"budgets"`

	// These are the models behind a segment's fields of the same names.
	Need  regression `json:"need"`
	Waits regression `json:"waits"`
	// Trials are the forecasts whose horizon has not passed, oldest first.
	Trials []*trial `json:"trials"`

	// proposed is the latest proposal, whose lists the next one reuses.
	proposed proposal
	// unused are lists of segments that no trial holds, for the next forecasts to fill.
	unused [][]segment
}

// trial is a forecast that is being compared with what follows.
type trial struct {
	At       time.Time `json:"at,omitzero"`
	Level    int       `json:"level"`
	Segments []segment `json:"segments"`
	// Waits has, for each segment, what jobs would have waited had every spare node been off.
	Waits []float64 `json:"waits"`
	Cold  coldStart `json:"cold"`
}

// segment is a forecast with the features that it was made from.
type segment struct {
	simbridge.Segment
	Features features `json:"signs"`
}

// propose returns a candidate for each segment's end. Jobs need all their nodes at once, so a
// segment that does not pay may be kept for the sake of one beyond it.
func (f *forecast) propose(p *pool, o options, now time.Time) (proposed proposal) {
	f.observe(p, o.timeout, now)
	segments := f.expect(p, now)
	model := &proposed.model
	model.Wait, model.Wear = f.Budgets.prices(p.costs, o, f.nodesPerJob(p.typical.Cores))
	model.Segments = f.proposed.model.Segments[:0]
	candidates := f.proposed.candidates[:0]
	candidates = append(candidates, p.resize(p.wanted))
	for i := range segments {
		if s := segments[i].Segment; s.To > p.wanted {
			model.Segments = append(model.Segments, s)
			candidates = append(candidates, p.resize(s.To))
		}
	}
	proposed.candidates = slices.CompactFunc(candidates, func(a, b candidate) bool { return a.change() == b.change() })
	if len(segments) > 0 { // the longer it has been quiet, the more slowly the forecast changes
		proposed.validFor = max(min(now.Sub(f.LastArrival), now.Sub(f.LastEnd))/4, minReview)
	}
	f.proposed = proposed
	return proposed
}

// expect forecasts every spare node, and opens a trial of that.
func (f *forecast) expect(p *pool, now time.Time) []segment {
	if len(f.unused) == 0 {
		f.unused = append(f.unused, nil)
	}
	last := len(f.unused) - 1
	segments := f.describe(p, now, f.unused[last])
	f.unused[last] = segments
	for i := range segments {
		s := &segments[i]
		s.Need, s.Waits = predict(&f.Need, &f.Waits, &s.Features)
	}
	if n := len(f.Trials); len(segments) > 0 && (n == 0 || now.Sub(f.Trials[n-1].At) >= trialGap) {
		waits := make([]float64, len(segments))
		f.Trials = append(f.Trials, &trial{now, p.busy, segments, waits, coldStart{Warm: p.busy}})
		f.unused = f.unused[:last]
	}
	return segments
}

// observe learns from the trials that are over. It shows the others, and the idle timeout behind
// the budgets, what has happened since the last round.
func (f *forecast) observe(p *pool, timeout time.Duration, now time.Time) {
	over := 0
	for ; over < len(f.Trials) && now.Sub(f.Trials[over].At) > p.costs.Horizon; over++ {
		f.learn(f.Trials[over])
		f.unused = append(f.unused, f.Trials[over].Segments)
	}
	f.Trials = slices.Delete(f.Trials, 0, over)

	if !f.Levels.Known {
		f.Levels = levels{Known: true, Present: p.busy + len(p.awake)}
	}
	f.Budgets.meterIdle(&f.Levels, timeout, now)
	rival := &f.Budgets.Timeout
	rival.Warm = f.Levels.within(timeout, now)
	f.Budgets.Boots.ByTimeout += float64(max(p.busy-rival.Warm, 0))
	if p.Freed { // the next job gets cores that are on
		rival.Ready = now
		for _, t := range f.Trials {
			t.Cold.Ready = now
		}
	}
	for level := range p.levelsReached() {
		f.Budgets.Waiting.ByTimeout += rival.wait(level, p.costs.BootTime, now).Seconds()
		for _, t := range f.Trials {
			if wait := t.Cold.wait(level, p.costs.BootTime, now); wait > 0 && level > t.Level {
				t.Waits[containing(t.Segments, level-t.Level)] += float64(wait) / float64(p.costs.BootTime)
			}
		}
	}
	f.Levels.move(p.busy, now)
}

func (f *forecast) learn(t *trial) {
	for i := range t.Segments {
		s := &t.Segments[i]
		need, waits := predict(&f.Need, &f.Waits, &s.Features)
		f.Waits.correct(&s.Features, t.Waits[i]-waits)
		taken := float64(s.Among(t.Cold.Warm-t.Level)) / float64(s.Size())
		f.Need.correct(&s.Features, taken-need)
	}
}
