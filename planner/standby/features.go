package standby

import (
	"math"
	"math/bits"
	"slices"
	"sort"
	"time"
)

const (
	featureCount = 31
	// A feature is a pair of grades.
	grades        = 32
	featureValues = grades * grades
	// The latest jobs and peaks each get a cut of their own.
	recentJobs, recentPeaks = 8, 6
	// usualSegments is room enough for a forecast's lists to need no memory of their own.
	usualSegments = 64
)

// features are what is known of a segment when it is forecast. None has a meaning built in: what
// each value foretells on this cluster is learnt.
type features struct {
	Values [featureCount]uint16 `json:"values"`
	// Prior is the logarithm of what to expect before anything has been learnt.
	Prior float64 `json:"prior"`
}

func pair(a, b int) uint16 { return uint16(min(a, grades-1)*grades + min(b, grades-1)) }

// doublings grades a quantity by its order of magnitude.
func doublings[N int | float64](n N) int { return bits.Len(uint(min(max(n, 0), 1<<15))) }

func gradeOf(d time.Duration) int { return doublings(int(d / (20 * time.Second))) }

// containing returns the index of the segment that holds a rank, or else of the last.
func containing(segments []segment, rank int) int {
	return sort.Search(len(segments)-1, func(i int) bool { return segments[i].To >= rank })
}

// divide cuts the spare nodes where a job is likely to end, and otherwise ever more coarsely.
// It reuses the memory of an old list.
func (h *history) divide(p *pool, old []segment) []segment {
	cuts := append(make([]int, 0, usualSegments), len(p.awake), p.wanted, p.spares())
	for rank := 1; rank < p.spares(); rank += max(rank/2, 1) {
		cuts = append(cuts, rank)
	}
	for _, peak := range h.Levels.Peaks[max(len(h.Levels.Peaks)-recentPeaks, 0):] {
		cuts = append(cuts, peak.Level-p.busy)
	}
	for back := range recentJobs {
		cuts = append(cuts, p.rankFor(h.size(back)))
	}
	slices.Sort(cuts)
	cuts = slices.DeleteFunc(slices.Compact(cuts), func(rank int) bool { return rank < 1 || rank > p.spares() })
	segments := slices.Grow(old[:0], len(cuts))[:len(cuts)]
	from := 0
	for i, to := range cuts {
		segments[i].From, segments[i].To = from, to
		from = to
	}
	return segments
}

// fit counts the past jobs that would end in a segment if they came again: the latest, the recent
// ones, and all that are remembered.
type fit struct{ latest, recent, usual int }

// fits appends a fit for each segment to an empty list.
func (h *history) fits(p *pool, segments []segment, fits []fit) []fit {
	fits = append(fits, make([]fit, len(segments))...)
	most := p.gaps + p.spares()*p.typical.Cores
	var f *fit
	lastSize := 0
	for back := range rememberedSizes {
		size := h.size(back)
		if size <= p.gaps || size > most {
			continue // it needs no spare node, or more than there are
		}
		if size != lastSize { // jobs come in runs of one size
			lastSize = size
			f = &fits[containing(segments, p.rankFor(size))]
		}
		f.usual++
		if back < recentJobs {
			f.recent++
		}
		if back == 0 {
			f.latest++
		}
	}
	return fits
}

// poolGrades are the grades of what is true of the whole pool.
type poolGrades struct {
	// These are times since the last arrival, end and start of a job.
	quiet, ended, started int
	burst, trend          int
	queue, blocked        int
	running               int
	hour, day, weekend    int
}

func (h *history) gradePool(p *pool, now time.Time) poolGrades {
	burst, trend := h.rates(now)
	m := poolGrades{
		quiet: gradeOf(now.Sub(h.LastArrival)), ended: gradeOf(now.Sub(h.LastEnd)), started: grades,
		burst: doublings(8 * burst), trend: doublings(4 * trend),
		queue: doublings(len(p.queue.Waiting)), blocked: min(len(p.queue.Waiting), 1),
		running: doublings(len(p.queue.Active)),
		hour:    now.Hour(), day: int(now.Weekday()),
	}
	if len(p.queue.Active) > 0 {
		m.started = gradeOf(now.Sub(p.queue.Active[len(p.queue.Active)-1].Since))
	}
	if now.Weekday() == time.Saturday || now.Weekday() == time.Sunday {
		m.weekend = 1
	}
	return m
}

// describe returns the segments of the spare nodes, with their features.
func (h *history) describe(p *pool, now time.Time, old []segment) []segment {
	segments := h.divide(p, old)
	fits := h.fits(p, segments, make([]fit, 0, usualSegments))
	m := h.gradePool(p, now)
	for i := range segments {
		s, fit := &segments[i], fits[i]
		// edge marks a segment that ends where the level once peaked, or with the last node.
		idle, edge := time.Duration(math.MaxInt64/2), 0
		if last, ok := h.Levels.lastAt(p.busy + s.To); ok {
			idle = now.Sub(last.Until)
			if last.Level == p.busy+s.To {
				edge = 1
			}
		}
		if s.To == p.spares() {
			edge += 2
		}
		age, rank, size, usual := gradeOf(idle), doublings(s.To), doublings(s.Size()), doublings(fit.usual)
		first, latest := min(s.From, 3), 2*fit.latest+m.blocked
		s.Features.Prior = math.Log(0.03 + 0.1*float64(p.costs.Horizon)/float64(idle+p.costs.Horizon))
		s.Features.Values = [...]uint16{
			0, // the base rate
			// How long the nodes have been idle.
			pair(age, m.blocked), pair(age, 2*edge+m.blocked), pair(age, m.quiet),
			pair(age, usual), pair(age, m.trend), pair(age, m.hour/3),
			// Where they stand.
			pair(rank, m.blocked), pair(rank, size), pair(edge, size),
			pair(edge, doublings(p.spares())), pair(first, 4*p.gaps/p.typical.Cores),
			// Whether jobs of that size have been coming.
			pair(usual, m.blocked), pair(usual, m.burst), pair(latest, fit.recent),
			pair(latest, m.quiet), pair(rank, doublings(h.size(0)/4)),
			// The rhythm of arrivals and ends.
			pair(m.quiet, m.ended), pair(m.quiet, gradeOf(h.Gap)),
			pair(m.quiet, m.running), pair(m.burst, 2*first+m.blocked),
			pair(m.trend, m.blocked), pair(m.ended, m.blocked),
			pair(m.ended, gradeOf(h.LastRun)), pair(m.ended, gradeOf(h.Pause)),
			// The queue and the clock.
			pair(m.queue, edge), pair(m.running, m.blocked), pair(m.started, m.blocked),
			pair(m.hour, m.blocked), pair(m.hour, 2*m.weekend+m.blocked), pair(m.day, m.hour/6),
		}
	}
	return segments
}
