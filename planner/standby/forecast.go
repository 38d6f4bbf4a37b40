package standby

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// forecast learns, as jobs come and go, how much each spare node is about to be needed.
type forecast struct {
	levels   levels
	arrivals arrivals
	lastEnd  time.Time
	price    waitPrice

	// waits is a model of the boots that jobs would wait for if a segment were off, and need of the
	// share of its nodes that they take, both within the horizon.
	waits, need regression
	// trials are the forecasts whose horizon has not passed, oldest first.
	trials []*trial
}

// segment is a run of spare nodes that are forecast together. Spare nodes are ranked from 1 in the
// order in which jobs would take them, and a segment holds the ranks above from, up to to.
type segment struct {
	from, to int
	signs    signs
	// waits counts only the jobs whose last node is in this segment.
	waits, need float64
}

func (s segment) size() int { return s.to - s.from }

// among returns how many of its nodes are among the first ranks.
func (s segment) among(ranks int) int { return min(max(ranks-s.from, 0), s.size()) }

// energy returns what its nodes are expected to use while no job has them, if the number of
// spare nodes that are awake changes now. A node that is needed is so half way, on average.
func (s segment) energy(h *knowledge.Hardware, before, after int) knowledge.Joules {
	idle, boot, stop := idleWatts(h).For(horizon(h)), aboveOff(h, h.Boot), aboveOff(h, h.Stop)
	need := knowledge.Joules(s.need)
	kept, woken := s.among(min(before, after)), s.among(after)-s.among(min(before, after))
	stopped, off := s.among(before)-kept, s.size()-s.among(after)
	return knowledge.Joules(kept)*idle*(1-need*knowledge.Joules(0.5)) +
		knowledge.Joules(woken)*(boot+idle*knowledge.Joules(0.5)*(1-need)) +
		knowledge.Joules(stopped)*stop + knowledge.Joules(off)*need*boot*knowledge.Joules(1)
}

// trial is a forecast that is being compared with what follows.
type trial struct {
	at    time.Time
	level int
	// segments hold what has happened so far, in place of what was expected.
	segments []segment
	cold     coldStart
}

// choose keeps awake the number of spare nodes with the least expected cost.
func (f *forecast) choose(p *pool, timeout time.Duration, now time.Time) choice {
	h := p.typical
	f.observe(p, timeout, now)
	segments := f.describe(p, now)
	f.try(segments, p.busy, now)
	for i := range segments {
		s := &segments[i]
		s.waits, s.need = f.waits.count(&s.signs), f.need.share(&s.signs)
	}
	nodesPerJob := max(float64(f.arrivals.cores)/float64(max(f.arrivals.count, 1)*h.Cores), 1)
	perBoot, before := f.price.perBoot(h, timeout, nodesPerJob), len(p.awake)
	price := func(awake int) (o outlook) {
		for _, s := range segments {
			o.joules += s.energy(h, before, awake)
			if s.to > awake {
				o.waiting += perBoot * knowledge.Joules(s.waits)
			} else if s.to > before {
				o.waiting += perBoot * knowledge.Joules(s.waits*0.35)
			}
		}
		return o
	}
	best, least := p.wanted, price(p.wanted).cost()
	for _, s := range segments {
		if cost := price(s.to).cost(); s.to > p.wanted && cost < least {
			best, least = s.to, cost
		}
	}
	c := p.resize(best)
	c.price = price
	if p.spares() > 0 {
		quiet := min(now.Sub(f.arrivals.last), now.Sub(f.lastEnd))
		c.validFor = max(time.Duration(float64(quiet)*0.33), time.Duration(40)*time.Second)
		if len(p.waiting) > 0 {
			c.validFor = min(c.validFor, time.Duration(900)*time.Second)
		}
	}
	return c
}

// observe learns from the trials that are over, and shows the others what has happened since
// the last round.
func (f *forecast) observe(p *pool, timeout time.Duration, now time.Time) {
	boot := p.typical.Boot.Duration.Duration()
	for len(f.trials) > 0 && now.Sub(f.trials[0].at) > horizon(p.typical).Duration() {
		f.learn(f.trials[0])
		f.trials = f.trials[1:]
	}
	if f.levels.peaks == nil {
		f.levels.present = p.busy + len(p.awake)
	}
	f.price.rival.warm = f.levels.within(timeout, now)
	if p.freed { // the next job gets nodes that are on
		f.price.rival.ready = now
		for _, t := range f.trials {
			t.cold.ready = now
		}
	}
	later := p.gaps
	for _, cores := range p.allocated {
		later += cores
	}
	for _, cores := range p.allocated {
		later -= cores
		level := p.busy
		if later > p.gaps {
			level -= later / p.typical.Cores
		}
		f.price.allowed += f.price.rival.wait(level, boot, now).Seconds()
		for _, t := range f.trials {
			t.note(level, boot, now)
		}
	}
	f.levels.move(p.busy, now)
}

func (f *forecast) try(segments []segment, level int, now time.Time) {
	if n := len(f.trials); len(segments) > 0 && (n == 0 || now.Sub(f.trials[n-1].at).Seconds() >= 10) {
		f.trials = append(f.trials, &trial{at: now, level: level, segments: segments, cold: coldStart{warm: level}})
		f.trials[len(f.trials)-1].segments = append([]segment(nil), segments...)
	}
}

func (t *trial) note(level int, boot time.Duration, now time.Time) {
	if wait := t.cold.wait(level, boot, now); wait > 0 && level > t.level {
		t.segments[containing(t.segments, level-t.level)].waits += float64(wait) / float64(boot)
	}
}

func (f *forecast) learn(t *trial) {
	for i := range t.segments {
		s := &t.segments[i]
		f.waits.correct(&s.signs, min(s.waits, 100)-f.waits.count(&s.signs))
		f.need.correct(&s.signs, float64(s.among(t.cold.warm-t.level))/float64(s.size())-f.need.share(&s.signs))
	}
}
