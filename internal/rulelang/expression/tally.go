package expression

import (
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// A quantile needs its window's samples in order, which is costly to keep up. A [Sieve] only asks on
// which side of some limits it lies, and while it is beyond them all, a count of the samples tells that.

// quantileInput is what a call of quantile reads.
type quantileInput struct {
	window *windowInput
	share  float64
}

// limits are the lowest and the highest number that guards compare a quantile with.
type limits struct{ low, high float64 }

// screen stands in for a quantile in the tests of guards.
type screen struct {
	operand
	quantileInput
	limits
	exact *operand
}

// screened returns the operand for a test that compares a quantile with a limit.
func (o *operands) screened(exact *operand, input quantileInput, limit float64) *operand {
	if exact.screen == nil {
		added := &screen{quantileInput: input, limits: limits{limit, limit}, exact: exact}
		added.operand = operand{compute: added.estimate, slot: o.count}
		o.count++
		exact.screen = added
	}
	s := exact.screen
	s.limits = limits{min(s.low, limit), max(s.high, limit)}
	return &s.operand
}

// estimate returns a value that compares with each limit as the quantile does.
func (s *screen) estimate(env *Env) knowledge.Value {
	samples := env.window(s.window)
	if samples == nil || samples.size() == 0 {
		return knowledge.Value{}
	}
	counts := samples.tallyFor(s.limits)
	rank := s.share * float64(samples.size()-1)
	switch {
	case rank <= float64(counts.below-1):
		return knowledge.Number(-math.MaxFloat64)
	case rank >= float64(samples.size()-counts.above):
		return knowledge.Number(math.MaxFloat64)
	default:
		return s.exact.eval(env)
	}
}

// tally counts the samples of a series that are below and above some limits.
type tally struct {
	limits
	counted      stretch
	below, above int
}

// tallyFor returns a tally that is up to date.
func (s *series) tallyFor(given limits) *tally {
	index := slices.IndexFunc(s.tallies, func(t tally) bool { return t.limits == given })
	if index < 0 {
		index = len(s.tallies)
		s.tallies = append(s.tallies, tally{limits: given})
	}
	t := &s.tallies[index]
	left, added, afresh := t.counted.moveTo(s)
	if afresh {
		t.below, t.above = 0, 0
	}
	t.count(left, -1)
	t.count(added, +1)
	return t
}

func (t *tally) count(samples []sample, step int) {
	for _, each := range samples {
		if each.value < t.low {
			t.below += step
		}
		if each.value > t.high {
			t.above += step
		}
	}
}
