package expression

import (
	"math/bits"
	"slices"
)

// Sieve finds, among many conditions on one event, the few that may be anything but false. It works
// out each operand once, however many conditions compare it, and finds its place among all their
// limits with one search. It is for one goroutine.
type Sieve struct {
	batches []batch
	// windows may be nil.
	windows *Windows
	// round counts the events that have been sifted.
	round   uint64
	results []result
	passed  []int
}

// batchSize is the number of bits in a [waySet].
const batchSize = 64

// waySet has a bit for each way of a batch.
type waySet uint64

// batch is some ways that are tried together.
type batch struct {
	// conditions has the index of each way's condition.
	conditions []int
	// groups are in the order of the ways' tests, so none that could fail is made unless its condition
	// would reach it.
	groups []testGroup
}

func (b *batch) all() waySet { return ^waySet(0) >> (batchSize - len(b.conditions)) }

// NewSieve returns a sieve for the conditions, which it knows by their index.
func (g *Guards) NewSieve() *Sieve {
	sieve := &Sieve{windows: g.windows, results: make([]result, g.operands.count)}
	for start := 0; start < len(g.ways); start += batchSize {
		end := min(start+batchSize, len(g.ways))
		sieve.batches = append(sieve.batches, batch{g.conditions[start:end], newTestGroups(g.ways[start:end])})
	}
	return sieve
}

// Sift returns, in rising order, the conditions that must be evaluated. All others are false, and
// have no error. The next call reuses the slice.
func (s *Sieve) Sift(env *Env) []int {
	s.round++
	s.passed = s.passed[:0]
	env.sieve = s
	// A window that has overflowed fails, which the order of the tests does not allow for.
	trusted := s.windows == nil || !s.windows.mayOverflow(env.History)
	for i := range s.batches {
		b := &s.batches[i]
		ways := b.all()
		if trusted {
			ways = s.try(b, env)
		}
		for ; ways != 0; ways &= ways - 1 {
			s.passed = append(s.passed, b.conditions[bits.TrailingZeros64(uint64(ways))])
		}
	}
	env.sieve = nil
	return slices.Compact(s.passed)
}

// try returns the ways of a batch that no test closes.
func (s *Sieve) try(b *batch, env *Env) waySet {
	open := b.all()
	var inDoubt waySet // these meet an error, which only their condition can report
	for i := range b.groups {
		h := &b.groups[i]
		reaching := open & h.ways
		if reaching == 0 {
			continue
		}
		env.meter = meter{}
		switch found := s.resultOf(h.operand, env); {
		case found.err == nil && found.value.Type() == h.kind:
			open &^= h.closedBy(found.value)
		case found.err != nil || found.value.Known():
			inDoubt |= reaching
			open &^= reaching
		}
	}
	return open | inDoubt
}
