package schedulers

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// pass is one run of the relaxation, during which the blur falls. No one setting suits every graph.
type pass struct {
	// blur is the first one, as a share of a typical task's time.
	blur float64
	// strict keeps within the deadline throughout. Otherwise only the price of time leads back to it.
	strict bool
	// fromBest starts at the best schedule so far, not at HEFT's.
	fromBest bool
}

var passes = []pass{
	{blur: 0.4, strict: true},
	{blur: 1},
	{blur: 0.2, strict: true, fromBest: true},
	{blur: 0.2, fromBest: true},
	{blur: 0.05, strict: true, fromBest: true},
}

const (
	// cooling is the logarithm of how far the blur falls in a pass.
	cooling = 5.0
	// The price of time changes by at most about this share in a sweep, and steers the makespan
	// towards margin blurs short of the deadline.
	steering, margin = 0.3, 0.5
	// jitter is the most blurs by which a task moves in the order between sweeps.
	jitter = 2.0
	// The price of time stays between these multiples of the power of all nodes when busy.
	leastPrice, greatestPrice = 0.001, 8.0
)

// relaxed returns the best layout that it meets while minimising energy plus a price for the soft
// makespan. That price spreads over the tasks by how many long paths cross them, so a task that
// holds up many nodes runs fast, and slack goes where it saves most. The price itself is steered
// until the true makespan meets the deadline.
func (l *layout) relaxed(p pass, sweeps int, deadline float64, random *rand.Rand) *layout {
	best, seconds := l, p.blur*l.typicalSeconds()
	if seconds < tolerance {
		return best
	}
	var idleWatts, busyWatts float64
	for n, node := range l.nodes {
		idleWatts += node.idleWatts
		busyWatts += l.busyWatts(n)
	}
	s := newSweeper(l.clone(), random)
	s.watts = busyWatts
	for i := range sweeps {
		s.blur = newBlur(seconds * exp(-cooling*float64(i)/float64(sweeps)))
		s.limit = never
		if p.strict {
			s.limit = max(s.makespan, deadline+tolerance/2)
		}
		s.shuffle()
		s.sweep()
		if s.beats(best.figures, deadline) {
			best = s.clone()
		}
		lateness := max(-1, min(1, (s.makespan-deadline)*s.blur.inverse+margin))
		// Time is never cheaper than what the nodes draw while they wait for the end.
		s.watts = max(idleWatts, leastPrice*busyWatts, min(s.watts*exp(steering*lateness), greatestPrice*busyWatts))
	}
	return best
}

// typicalSeconds is the time of the task in which an average second of work is spent.
func (in *instance) typicalSeconds() float64 {
	var sum, squares float64
	for _, t := range in.tasks {
		sum, squares = sum+t.meanSeconds, squares+t.meanSeconds*t.meanSeconds
	}
	return squares / max(sum, tolerance)
}

// shuffle draws a new order, so that the next sweep offers each task other places. If it can
// within the limit, it also lets neighbours on a node change places.
func (s *sweeper) shuffle() {
	late, part := s.random.Float64(), s.random.Float64()
	keys := s.latestEnds(s.makespan)
	for v := range keys {
		keys[v] = (1-late)*s.start[v] + late*(keys[v]-s.seconds(v)) + part*s.seconds(v)
	}
	s.sortBy(keys)
	safe := slices.Clone(s.order)
	for v := range keys {
		keys[v] += jitter * s.blur.seconds * s.random.Float64()
	}
	s.sortBy(keys)
	if s.limit < never {
		s.retime()
		if s.makespan > s.limit {
			s.order = safe
		}
	}
}

// sortBy orders the tasks by their keys, which it first raises so that parents stay ahead.
func (l *layout) sortBy(keys []float64) {
	for _, v := range l.order {
		for _, parent := range l.tasks[v].parents {
			keys[v] = max(keys[v], keys[parent.task])
		}
	}
	slices.SortStableFunc(l.order, func(u, v int) int { return cmp.Compare(keys[u], keys[v]) })
}
