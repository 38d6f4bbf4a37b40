package diff

import (
	"cmp"
	"iter"
	"slices"
	"time"
)

// pair is a lone decision and, if it has one, its later counterpart on the other side.
type pair struct{ First, Second lone }

func inOrder(a, b lone) int {
	return cmp.Or(sameTime(a, b), cmp.Compare(a.Number, b.Number))
}

// A likeness orders decisions so that those which are alike in some way compare as equal.
type likeness func(a, b lone) int

func sameTime(a, b lone) int      { return cmp.Compare(a.UnixNano, b.UnixNano) }
func sameArguments(a, b lone) int { return a.Arguments.compare(b.Arguments) }
func identical(a, b lone) int     { return cmp.Or(sameTime(a, b), sameArguments(a, b)) }
func anyAlike(_, _ lone) int      { return 0 }

// groupsOf sorts decisions, and yields those that are alike, each group in time order.
func groupsOf(decisions []lone, alike likeness) iter.Seq[[]lone] {
	slices.SortFunc(decisions, func(a, b lone) int { return cmp.Or(alike(a, b), inOrder(a, b)) })
	return func(yield func([]lone) bool) {
		start := 0
		for end := 1; end <= len(decisions); end++ {
			if end < len(decisions) && alike(decisions[start], decisions[end]) == 0 {
				continue
			}
			if !yield(decisions[start:end]) {
				return
			}
			start = end
		}
	}
}

// dropShared takes decisions of one [What], and leaves out those that both sides turn out to have made.
func dropShared(decisions []lone) (rest []lone, shared uint64) {
	for group := range groupsOf(decisions, identical) {
		var unmatched []lone
		for _, l := range group {
			if len(unmatched) > 0 && unmatched[0].Side != l.Side {
				unmatched = unmatched[1:]
				shared++
			} else {
				unmatched = append(unmatched, l)
			}
		}
		rest = append(rest, unmatched...)
	}
	return rest, shared
}

// pairAll pairs off decisions of one [What], the likest first. It returns the pairs and the single ones.
func pairAll(rest []lone, within time.Duration) (pairs []pair) {
	for _, alike := range []likeness{sameTime, sameArguments, anyAlike} {
		var singles []lone
		for group := range groupsOf(rest, alike) {
			found, single := pairNearest(group, within)
			pairs = append(pairs, found...)
			singles = append(singles, single...)
		}
		rest = singles
	}
	for _, l := range rest {
		pairs = append(pairs, pair{First: l})
	}
	return pairs
}

// pairNearest pairs decisions, given in time order, with their nearest neighbours of the other side.
func pairNearest(group []lone, within time.Duration) (pairs []pair, single []lone) {
	gap := func(a, b lone) (time.Duration, bool) {
		apart := time.Duration(b.UnixNano - a.UnixNano)
		return apart, a.Side != b.Side && apart <= within
	}
	// settle pairs off the last two singles, for as long as the next decision is no better match.
	settle := func(next *lone) {
		for n := len(single); n >= 2; n = len(single) {
			before, fits := gap(single[n-2], single[n-1])
			if next != nil {
				after, rivals := gap(single[n-1], *next)
				fits = fits && (!rivals || before <= after)
			}
			if !fits {
				return
			}
			pairs = append(pairs, pair{single[n-2], single[n-1]})
			single = single[:n-2]
		}
	}
	for i := range group {
		settle(&group[i])
		single = append(single, group[i])
	}
	settle(nil)
	return pairs, single
}
