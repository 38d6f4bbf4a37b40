package standby

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"
)

const (
	signCount = 24
	// A sign is a pair of grades.
	grades     = 32
	signValues = grades * grades
)

// signs are what is known of a segment when it is forecast.
type signs struct {
	values [signCount]uint16
	// prior is the logarithm of what to expect before anything has been learnt.
	prior float64
}

func pair(a, b int) uint16 { return uint16(min(a, grades-1)*grades + min(b, grades-1)) }

// doublings grades a quantity by its order of magnitude.
func doublings(x float64) int { return bits.Len(uint(min(max(x, 0), 1<<15))) }

func gradeOf(d time.Duration) int { return doublings(d.Seconds() / 20) }

// containing returns the index of the segment that holds a rank, or else of the last.
func containing(segments []segment, rank int) int {
	return sort.Search(len(segments)-1, func(i int) bool { return segments[i].to >= rank })
}

// divide cuts the spare nodes where a job is likely to end.
func (f *forecast) divide(p *pool) []segment {
	cuts := []int{len(p.awake), p.spares()}
	for rank := 1; rank < p.spares(); rank += max(rank/2, 1) {
		cuts = append(cuts, rank)
	}
	for _, peak := range f.levels.peaks[max(len(f.levels.peaks)-6, 0):] {
		cuts = append(cuts, peak.level-p.busy)
	}
	for back := range min(f.arrivals.count, 8) {
		cuts = append(cuts, p.rankFor(f.arrivals.size(back)))
	}
	slices.Sort(cuts)
	segments, from := make([]segment, 0, len(cuts)), 0
	for _, to := range cuts {
		if to > from && to <= p.spares() {
			segments, from = append(segments, segment{from: from, to: to}), to
		}
	}
	return segments
}

type evidence struct {
	latest, recent, usual int
	release               float64
}

func (f *forecast) describe(p *pool, now time.Time) []segment {
	segments := f.divide(p)
	if len(segments) == 0 {
		return nil
	}
	ev := make([]evidence, len(segments))
	for back := range min(f.arrivals.count, rememberedSizes) {
		if rank := p.rankFor(f.arrivals.size(back)); rank > 0 && rank <= p.spares() {
			e := &ev[containing(segments, rank)]
			if e.usual++; back < 8 {
				e.recent++
			}
			if back == 0 {
				e.latest = 1
			}
		}
	}
	h := horizon(p.typical).Duration()
	if len(p.waiting) > 0 {
		for _, j := range p.active[max(len(p.active)-64, 0):] {
			free := p.free + j.cores
			if free < p.waiting[0].cores {
				continue
			}
			for _, w := range p.waiting[:min(len(p.waiting), 16)] {
				if w.cores <= free {
					free -= w.cores
				}
			}
			if rank := p.rankFor(p.free - free); rank > 0 {
				age := now.Sub(j.since)
				chance := float64(h) / float64(age+h) / 4
				if left := j.limit - age; left > -h {
					chance += float64(h) / float64(max(left, h)) / 2
				}
				ev[containing(segments, rank)].release += chance
			}
		}
	}
	b, t := f.arrivals.rates(now)
	burst, trend := doublings(8*b), doublings(4*t)
	quiet, ended := gradeOf(now.Sub(f.arrivals.last)), gradeOf(now.Sub(f.lastEnd))
	queue := doublings(float64(len(p.waiting)))
	blocked := min(queue, 1)
	hour, day := now.Hour(), int(now.Weekday())
	running, youngest := doublings(float64(len(p.active))), grades
	if len(p.active) > 0 {
		youngest = gradeOf(now.Sub(p.active[len(p.active)-1].since))
	}
	peak := len(f.levels.peaks) - 1
	for i := range segments {
		s, e := &segments[i], ev[i]
		for peak >= 0 && f.levels.peaks[peak].level < p.busy+s.to {
			peak--
		}
		idle, edge := 30*24*time.Hour, 0
		if peak >= 0 {
			if idle = now.Sub(f.levels.peaks[peak].until); f.levels.peaks[peak].level == p.busy+s.to {
				edge = 1
			}
		}
		if s.to == p.spares() {
			edge += 2
		}
		age, rank, size := gradeOf(idle), doublings(float64(s.to)), doublings(float64(s.size()))
		usual, release := doublings(float64(e.usual)), doublings(e.release*512)
		first := min(s.from, 3)
		s.signs.prior = math.Log(0.3 * (float64(h)/float64(idle+h) + 0.05))
		s.signs.values = [...]uint16{
			pair(0, 0), pair(blocked, age), pair(edge*2+blocked, age), pair(age, quiet), pair(blocked, rank),
			pair(rank, size), pair(edge, size), pair(blocked, usual), pair(e.recent, e.latest*2+blocked), pair(e.latest*2+blocked, quiet),
			pair(blocked, release), pair(queue, edge), pair(blocked, ended), pair(quiet, ended), pair(first*2+blocked, burst),
			pair(blocked, trend), pair(blocked, hour), pair(day, hour/6), pair(running, blocked), pair(youngest, blocked),
			pair(usual, burst), pair(first, p.gaps*4/p.typical.Cores), pair(doublings(float64(p.spares())), edge), pair(usual, age),
		}
	}
	return segments
}
