package expression

import (
	"math/bits"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Sieve finds, among many conditions on one event, the few that may be anything but false. It works
// out each operand once, however many conditions compare it, and finds its place among all their
// limits with one search. It is for one goroutine.
type Sieve struct {
	batches []batch
	// round counts the events that have been sifted.
	round  uint64
	passed []int
}

// batchSize is the number of bits in a [waySet].
const batchSize = 64

// waySet has a bit for each way of a batch.
type waySet uint64

// batch is some ways that are tried together.
type batch struct {
	// conditions has the index of each way's condition.
	conditions []int
	// hurdles are in the order of the ways' tests, so none is made that its condition would not reach.
	hurdles []hurdle
}

// sharedOperand is an operand with its value for the event in hand.
type sharedOperand struct {
	*operand
	round  uint64
	value  knowledge.Value
	failed bool
}

// NewSieve returns a sieve for conditions of one event type, which it knows by their index.
func NewSieve(guards []Guard) *Sieve {
	var ways []way
	var conditions []int
	for index, guard := range guards {
		if guard.ways == nil {
			guard.ways = []way{nil} // it has no test, so it is always open
		}
		ways = append(ways, guard.ways...)
		conditions = append(conditions, slices.Repeat([]int{index}, len(guard.ways))...)
	}
	sieve, operands := new(Sieve), sharedOperands{}
	for start := 0; start < len(ways); start += batchSize {
		end := min(start+batchSize, len(ways))
		sieve.batches = append(sieve.batches, batch{conditions[start:end], newHurdles(ways[start:end], operands)})
	}
	return sieve
}

// sharedOperands lists operands by their syntax.
type sharedOperands map[string][]*sharedOperand

func (s sharedOperands) share(wanted *operand) *sharedOperand {
	for _, known := range s[wanted.syntax] {
		if slices.Equal(known.constants, wanted.constants) {
			return known
		}
	}
	added := &sharedOperand{operand: wanted}
	s[wanted.syntax] = append(s[wanted.syntax], added)
	return added
}

// Sift returns, in rising order, the conditions that must be evaluated. All others are false, and
// have no error. The next call reuses the slice.
func (s *Sieve) Sift(env *Env) []int {
	s.round++
	s.passed = s.passed[:0]
	env.evidence = noCondition
	for i := range s.batches {
		for ways := s.try(&s.batches[i], env); ways != 0; ways &= ways - 1 {
			s.passed = append(s.passed, s.batches[i].conditions[bits.TrailingZeros64(uint64(ways))])
		}
	}
	env.evidence = nil
	return slices.Compact(s.passed)
}

// try returns the ways of a batch that no test closes.
func (s *Sieve) try(b *batch, env *Env) waySet {
	open := ^waySet(0) >> (batchSize - len(b.conditions))
	var inDoubt waySet // these meet an error, which only their condition can report
	for i := range b.hurdles {
		h := &b.hurdles[i]
		reaching := open & h.ways
		if reaching == 0 {
			continue
		}
		operand := h.operand
		if operand.round != s.round {
			value, err := operand.eval.run(env)
			operand.round, operand.value, operand.failed = s.round, value, err != nil
		}
		switch {
		case operand.value.Type() == h.kind:
			open &^= h.closedBy(operand.value)
		case operand.value.Known() || operand.failed:
			inDoubt |= reaching
			open &^= reaching
		}
	}
	return open | inDoubt
}
