package expression

import (
	"math"
	"sort"
)

// leaders are the samples of a trail that no later one has beaten, oldest first. The minimum or
// maximum of a window of any length is the first of them that lies within it.
type leaders struct {
	list []leader
	// end is the number of the first sample that has not been looked at.
	end int
}

type leader struct {
	number int
	value  float64
}

// bestOf returns the value of a series that beats all its others. The series must have a sample.
func (l *leaders) bestOf(s *series, pick func(a, b float64) float64) float64 {
	if l.end < s.end {
		l.follow(s.trail, pick)
	}
	first := sort.Search(len(l.list), func(i int) bool { return l.list[i].number >= s.start })
	return l.list[first].value
}

func (l *leaders) follow(t *trail, pick func(a, b float64) float64) {
	for len(l.list) > 0 && l.list[0].number < t.dropped {
		l.list = l.list[1:]
	}
	l.end = max(l.end, t.dropped)
	for _, next := range t.between(l.end, t.end()) {
		kept := len(l.list)
		// The bits tell 0 from -0.
		for kept > 0 && math.Float64bits(pick(l.list[kept-1].value, next.value)) == math.Float64bits(next.value) {
			kept--
		}
		l.list = append(l.list[:kept], leader{l.end, next.value})
		l.end++
	}
}

func (s *series) lowest(parameters) float64  { return made(&s.trail.lows).bestOf(s, lesser) }
func (s *series) highest(parameters) float64 { return made(&s.trail.highs).bestOf(s, greater) }
