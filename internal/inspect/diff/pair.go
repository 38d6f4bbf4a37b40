package diff

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// pair is a lone decision and, if it has one, its later counterpart on the other side.
type pair struct{ first, second lone }

// pairAll pairs decisions off, and returns the pairs and the single ones in time order.
func pairAll(rest []lone, within time.Duration) (pairs []pair) {
	slices.SortFunc(rest, inOrder)
	// The likest pair off first.
	for _, likeness := range []func(identity) identity{
		func(id identity) identity { return identity{What: id.What, unixNano: id.unixNano} },
		func(id identity) identity { return identity{What: id.What, arguments: id.arguments} },
		func(id identity) identity { return identity{What: id.What} },
	} {
		alike := map[identity][]lone{}
		for _, l := range rest {
			alike[likeness(l.identity)] = append(alike[likeness(l.identity)], l)
		}
		rest = rest[:0]
		for _, group := range alike {
			found, single := pairNearest(group, within)
			pairs, rest = append(pairs, found...), append(rest, single...)
		}
		slices.SortFunc(rest, inOrder)
	}
	for _, l := range rest {
		pairs = append(pairs, pair{first: l})
	}
	slices.SortFunc(pairs, func(a, b pair) int { return inOrder(a.first, b.first) })
	return pairs
}

func inOrder(a, b lone) int {
	return cmp.Or(cmp.Compare(a.unixNano, b.unixNano), cmp.Compare(a.number, b.number))
}

// pairNearest pairs decisions, given in time order, with their nearest neighbours of the other side.
func pairNearest(group []lone, within time.Duration) (pairs []pair, single []lone) {
	gap := func(a, b lone) (time.Duration, bool) {
		apart := time.Duration(b.unixNano - a.unixNano)
		return apart, a.side != b.side && apart <= within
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
			pairs, single = append(pairs, pair{single[n-2], single[n-1]}), single[:n-2]
		}
	}
	for i := range group {
		settle(&group[i])
		single = append(single, group[i])
	}
	settle(nil)
	return pairs, single
}

func (p pair) difference() Difference {
	d := Difference{What: p.first.What, Old: p.first.decision, New: p.second.decision}
	if p.first.side == New {
		d.Old, d.New = d.New, d.Old
	}
	switch {
	case d.Old == nil:
		d.Change = Added
	case d.New == nil:
		d.Change = Dropped
	case d.Old.Time.Equal(d.New.Time):
		d.Change = Changed
	default:
		d.Change, d.Shift = Moved, knowledge.SecondsOf(d.New.Time.Sub(d.Old.Time))
	}
	return d
}
