package expression

import "slices"

// summary is something known of a run of samples, from which that of two runs together follows.
type summary[S any] interface {
	of(sample) S
	then(later S) S
}

// fold keeps a summary of a sliding window in constant time a sample, on average. It never
// subtracts, so a huge sample leaves no rounding error behind when it goes.
type fold[S summary[S]] struct {
	// split is that of the series for which older and newer were worked out.
	split int
	// older has at index i the summary of the i+1 samples before split.
	older []S
	// newer covers the first newerCount samples from split on.
	newer      S
	newerCount int
}

// over returns the summary of a series, which must have a sample.
func (f *fold[S]) over(s *series) S {
	if f.split != s.split {
		f.split = s.split
		f.older = f.older[:0]
		f.newerCount = 0
	}
	olderCount := s.split - s.start
	if len(f.older) < olderCount {
		f.sumUpOlder(s.trail.between(s.start, s.split))
	}
	for _, each := range s.trail.between(s.split+f.newerCount, s.end) {
		next := f.newer.of(each)
		if f.newerCount > 0 {
			next = f.newer.then(next)
		}
		f.newer = next
		f.newerCount++
	}
	switch {
	case olderCount == 0:
		return f.newer
	case f.newerCount == 0:
		return f.older[olderCount-1]
	default:
		return f.older[olderCount-1].then(f.newer)
	}
}

func (f *fold[S]) sumUpOlder(samples []sample) {
	f.older = slices.Grow(f.older[:0], len(samples))
	for _, each := range slices.Backward(samples) {
		next := f.newer.of(each)
		if len(f.older) > 0 {
			next = next.then(f.older[len(f.older)-1])
		}
		f.older = append(f.older, next)
	}
}

type total float64

func (total) of(s sample) total        { return total(s.value) }
func (t total) then(later total) total { return t + later }

// growth is how much a counter has risen.
type growth struct {
	first, last, total float64
	restarted          bool
}

func (growth) of(s sample) growth { return growth{first: s.value, last: s.value} }

func (g growth) then(later growth) growth {
	return growth{
		first:     g.first,
		last:      later.last,
		total:     g.total + rise(g.last, later.first) + later.total,
		restarted: g.restarted || later.first < g.last || later.restarted,
	}
}

// changes counts the samples that differ from the one before.
type changes struct{ first, last, count float64 }

func (changes) of(s sample) changes { return changes{first: s.value, last: s.value} }

func (c changes) then(later changes) changes {
	joined := changes{first: c.first, last: later.last, count: c.count + later.count}
	if c.last != later.first {
		joined.count++
	}
	return joined
}

// trend holds the moments of a least-squares line, about their means to keep precision.
type trend struct {
	origin int64
	count  float64
	// time, in seconds from origin, and value are means; variance and covariance are sums.
	time, value, variance, covariance float64
	// squares sums the squared distances of the values from their mean.
	squares float64
}

func (trend) of(s sample) trend { return trend{origin: s.at, count: 1, value: s.value} }

func (t trend) then(later trend) trend {
	dt, dv := seconds(later.origin-t.origin)+later.time-t.time, later.value-t.value
	share := later.count / (t.count + later.count)
	return trend{
		origin: t.origin, count: t.count + later.count, time: t.time + dt*share, value: t.value + dv*share,
		variance:   t.variance + later.variance + dt*dt*t.count*share,
		covariance: t.covariance + later.covariance + dt*dv*t.count*share,
		squares:    t.squares + later.squares + dv*dv*t.count*share,
	}
}
