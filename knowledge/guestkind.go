package knowledge

import (
	"cmp"
	"maps"
	"slices"
	"unique"
)

// guestKind is what some tasks ask of a host, other than amounts.
type guestKind struct {
	key unique.Handle[string]
	// sample is one of the tasks.
	sample *Task
	// refuges are the hosts that admit them, roomiest first. They are listed when first needed.
	refuges []*shelter
	listed  bool
	// unsorted holds all those hosts while refuges has only the first [sortedAtFirst].
	unsorted []refugeRank
	// hasGuests says that some host's loss would leave a task of the kind to place.
	hasGuests bool
	// choice counts those hosts, and so says how hard the tasks are to place.
	choice int
}

// kindOf returns the kind with a key. If it is new, a task of that kind becomes its sample.
func (h *shelters) kindOf(task *Task, key unique.Handle[string]) *guestKind {
	if h.lastKind != nil && h.lastKind.key == key {
		return h.lastKind
	}
	h.lastKind = h.kinds[key]
	if h.lastKind == nil {
		h.lastKind = &guestKind{key: key, sample: task}
		put(&h.kinds, key, h.lastKind)
	}
	return h.lastKind
}

// refugeRank orders a kind's refuges. Empty ones come first, so that waking a host always helps. Those
// with equal room are shuffled, so that no order of switching hosts off keeps hitting those that are relied on.
type refugeRank struct {
	*shelter
	inUse   int
	room    float64
	shuffle uint32
}

func (k *guestKind) rank(s *shelter) refugeRank {
	return refugeRank{s, min(s.guestCount(), 1), s.roomFor(k.sample), uint32(s.host.Order) * goldenRatio}
}

func (a refugeRank) compare(b refugeRank) int {
	switch {
	case a.inUse != b.inUse:
		return a.inUse - b.inUse
	case a.room != b.room:
		return cmp.Compare(b.room, a.room)
	default:
		return cmp.Compare(a.shuffle, b.shuffle)
	}
}

// list finds a kind's refuges.
func (h *shelters) list(kind *guestKind) {
	if kind.listed {
		return
	}
	found := make([]refugeRank, 0, len(h.all))
	for _, s := range h.all {
		if admits(s.host, kind.sample) {
			found = append(found, kind.rank(s))
		}
	}
	kind.choice = len(found)
	kind.listed = true
	if len(found) > sortedAtFirst {
		kind.unsorted = found
		found = firstRanks(found)
	} else {
		slices.SortFunc(found, refugeRank.compare)
	}
	kind.refuges = appendShelters(nil, found)
}

// listKinds finds the refuges of every kind that has guests, by the room that there is now.
func (h *shelters) listKinds() {
	for kind := range maps.Values(h.kinds) {
		if kind.hasGuests {
			h.list(kind)
		}
	}
}

// sortedAtFirst is how many of a kind's refuges are put in order at once. Few searches get past them.
const sortedAtFirst = 2 * maxRefuges

// firstRanks returns the first [sortedAtFirst] of some ranks, in order.
func firstRanks(ranks []refugeRank) []refugeRank {
	first := make([]refugeRank, 0, sortedAtFirst+1)
	for _, rank := range ranks {
		if len(first) == sortedAtFirst && rank.compare(first[sortedAtFirst-1]) > 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(first, rank, refugeRank.compare)
		first = slices.Insert(first, at, rank)
		first = first[:min(len(first), sortedAtFirst)]
	}
	return first
}

// choiceNow counts the kind's refuges, in order or not.
func (k *guestKind) choiceNow() int { return len(k.refuges) + max(len(k.unsorted)-sortedAtFirst, 0) }

// sortRest completes the list of refuges.
func (k *guestKind) sortRest() {
	if k.unsorted != nil {
		slices.SortFunc(k.unsorted, refugeRank.compare)
		k.refuges = appendShelters(k.refuges, k.unsorted[sortedAtFirst:])
		k.unsorted = nil
	}
}

func appendShelters(list []*shelter, ranks []refugeRank) []*shelter {
	list = slices.Grow(list, len(ranks))
	for _, rank := range ranks {
		list = append(list, rank.shelter)
	}
	return list
}

// relist moves a host to its place among the refuges, or takes it out if it is gone.
func (h *shelters) relist(s *shelter) {
	for kind := range maps.Values(h.kinds) {
		kind.sortRest()
		at := slices.Index(kind.refuges, s)
		if at < 0 {
			continue
		}
		kind.refuges = slices.Delete(kind.refuges, at, at+1)
		if !s.gone {
			compare := func(other *shelter, rank refugeRank) int { return kind.rank(other).compare(rank) }
			at, _ = slices.BinarySearchFunc(kind.refuges, kind.rank(s), compare)
			kind.refuges = slices.Insert(kind.refuges, at, s)
		}
	}
}

// goldenRatio, as a fraction of 2^32, scatters consecutive numbers that it multiplies.
const goldenRatio = 2654435769
