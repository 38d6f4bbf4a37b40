package standby

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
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
	budgets budgets

	// These are the models behind a segment's fields of the same names.
	need, waits regression
	// trials are the forecasts whose horizon has not passed, oldest first.
	trials []*trial
}

// trial is a forecast that is being compared with what follows.
type trial struct {
	at       time.Time
	level    int
	segments []segment
	// waits has, for each segment, what jobs would have waited had every spare node been off.
	waits []float64
	cold  coldStart
}

// choose keeps awake the number of spare nodes with the least expected cost. Jobs need all their
// nodes at once, so a segment that does not pay may be kept for the sake of one beyond it.
func (f *forecast) choose(p *pool, s settings, now time.Time) choice {
	f.observe(p, s.timeout, now)
	segments := f.expect(p, now)
	price, before := f.budgets.prices(p.costs, s, f.nodesPerJob(p.typical.Cores)), len(p.awake)

	best, least, extra := p.wanted, knowledge.Joules(0), knowledge.Joules(0)
	for i := range segments {
		if next := &segments[i]; next.to > p.wanted {
			extra += next.outlook(p.costs, price, before, next.to).cost() - next.outlook(p.costs, price, before, next.from).cost()
			if extra < least {
				best, least = next.to, extra
			}
		}
	}
	c := p.resize(best)
	c.segments, c.prices = segments, price
	f.budgets.boots.spent += float64(len(p.held) + len(c.wake))
	if len(segments) > 0 { // the longer it has been quiet, the more slowly the forecast changes
		c.validFor = max(min(now.Sub(f.lastArrival), now.Sub(f.lastEnd))/4, minReview)
	}
	return c
}

// expect forecasts every spare node, and opens a trial of that.
func (f *forecast) expect(p *pool, now time.Time) []segment {
	segments := f.describe(p, now)
	for i := range segments {
		s := &segments[i]
		s.need, s.waits = f.need.share(&s.signs), f.waits.count(&s.signs)
	}
	if n := len(f.trials); len(segments) > 0 && (n == 0 || now.Sub(f.trials[n-1].at) >= trialGap) {
		f.trials = append(f.trials, &trial{now, p.busy, segments, make([]float64, len(segments)), coldStart{warm: p.busy}})
	}
	return segments
}

// observe learns from the trials that are over. It shows the others, and the idle timeout behind
// the budgets, what has happened since the last round.
func (f *forecast) observe(p *pool, timeout time.Duration, now time.Time) {
	over := 0
	for ; over < len(f.trials) && now.Sub(f.trials[over].at) > p.costs.horizon; over++ {
		f.learn(f.trials[over])
	}
	f.trials = slices.Delete(f.trials, 0, over)

	if !f.levels.known {
		f.levels = levels{known: true, present: p.busy + len(p.awake)}
	}
	rival := &f.budgets.timeout
	rival.warm = f.levels.within(timeout, now)
	f.budgets.boots.byTimeout += float64(max(p.busy-rival.warm, 0))
	if p.freed { // the next job gets cores that are on
		rival.ready = now
		for _, t := range f.trials {
			t.cold.ready = now
		}
	}
	for level := range p.levelsReached() {
		f.budgets.waiting.byTimeout += rival.wait(level, p.costs.bootTime, now).Seconds()
		for _, t := range f.trials {
			if wait := t.cold.wait(level, p.costs.bootTime, now); wait > 0 && level > t.level {
				t.waits[containing(t.segments, level-t.level)] += float64(wait) / float64(p.costs.bootTime)
			}
		}
	}
	f.levels.move(p.busy, now)
}

func (f *forecast) learn(t *trial) {
	for i := range t.segments {
		s := &t.segments[i]
		f.waits.correct(&s.signs, t.waits[i]-f.waits.count(&s.signs))
		f.need.correct(&s.signs, float64(s.among(t.cold.warm-t.level))/float64(s.size())-f.need.share(&s.signs))
	}
}
