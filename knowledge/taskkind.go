package knowledge

import (
	"cmp"
	"maps"
	"slices"
	"unique"
)

// taskKind is what some tasks ask of a host, other than amounts.
type taskKind struct {
	key unique.Handle[string]
	// sample is one of the tasks.
	sample *Task
	// candidates are the hosts that admit them, roomiest first. They are listed when first needed.
	candidates []*bin
	listed     bool
	// unsorted holds all those hosts while candidates has only the first [sortedAtFirst].
	unsorted []candidateRank
	// hasItems says that some host's loss would leave a task of the kind to place.
	hasItems bool
	// choice counts those hosts, and so says how hard the tasks are to place.
	choice int
}

// kindOf returns the kind with a key. If it is new, a task of that kind becomes its sample.
func (pk *packer) kindOf(task *Task, key unique.Handle[string]) *taskKind {
	if pk.lastKind != nil && pk.lastKind.key == key {
		return pk.lastKind
	}
	pk.lastKind = pk.kinds[key]
	if pk.lastKind == nil {
		pk.lastKind = &taskKind{key: key, sample: task}
		put(&pk.kinds, key, pk.lastKind)
	}
	return pk.lastKind
}

// candidateRank orders a kind's candidates. Empty ones come first, so that waking a host always helps. Those
// with equal room are shuffled, so that no order of switching hosts off keeps hitting those that are relied on.
type candidateRank struct {
	*bin
	inUse   int
	room    float64
	shuffle uint32
}

func (k *taskKind) rank(b *bin) candidateRank {
	return candidateRank{b, min(b.itemCount(), 1), b.roomFor(k.sample), uint32(b.host.Order) * goldenRatio}
}

func (a candidateRank) compare(b candidateRank) int {
	switch {
	case a.inUse != b.inUse:
		return a.inUse - b.inUse
	case a.room != b.room:
		return cmp.Compare(b.room, a.room)
	default:
		return cmp.Compare(a.shuffle, b.shuffle)
	}
}

// list finds a kind's candidates.
func (pk *packer) list(kind *taskKind) {
	if kind.listed {
		return
	}
	found := make([]candidateRank, 0, len(pk.all))
	for _, b := range pk.all {
		if admits(b.host, kind.sample) {
			found = append(found, kind.rank(b))
		}
	}
	kind.choice = len(found)
	kind.listed = true
	if len(found) > sortedAtFirst {
		kind.unsorted = found
		found = firstRanks(found)
	} else {
		slices.SortFunc(found, candidateRank.compare)
	}
	kind.candidates = appendBins(nil, found)
}

// listKinds finds the candidates of every kind that has items, by the room that there is now.
func (pk *packer) listKinds() {
	for kind := range maps.Values(pk.kinds) {
		if kind.hasItems {
			pk.list(kind)
		}
	}
}

// sortedAtFirst is how many of a kind's candidates are put in order at once. Few searches get past them.
const sortedAtFirst = 2 * maxCandidates

// firstRanks returns the first [sortedAtFirst] of some ranks, in order.
func firstRanks(ranks []candidateRank) []candidateRank {
	first := make([]candidateRank, 0, sortedAtFirst+1)
	for _, rank := range ranks {
		if len(first) == sortedAtFirst && rank.compare(first[sortedAtFirst-1]) > 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(first, rank, candidateRank.compare)
		first = slices.Insert(first, at, rank)
		first = first[:min(len(first), sortedAtFirst)]
	}
	return first
}

// choiceNow counts the kind's candidates, in order or not.
func (k *taskKind) choiceNow() int { return len(k.candidates) + max(len(k.unsorted)-sortedAtFirst, 0) }

// sortRest completes the list of candidates.
func (k *taskKind) sortRest() {
	if k.unsorted != nil {
		slices.SortFunc(k.unsorted, candidateRank.compare)
		k.candidates = appendBins(k.candidates, k.unsorted[sortedAtFirst:])
		k.unsorted = nil
	}
}

func appendBins(list []*bin, ranks []candidateRank) []*bin {
	list = slices.Grow(list, len(ranks))
	for _, rank := range ranks {
		list = append(list, rank.bin)
	}
	return list
}

// relist moves a host to its place among the candidates, or takes it out if it is gone.
func (pk *packer) relist(b *bin) {
	for kind := range maps.Values(pk.kinds) {
		kind.sortRest()
		at := slices.Index(kind.candidates, b)
		if at < 0 {
			continue
		}
		kind.candidates = slices.Delete(kind.candidates, at, at+1)
		if !b.gone {
			compare := func(other *bin, rank candidateRank) int { return kind.rank(other).compare(rank) }
			at, _ = slices.BinarySearchFunc(kind.candidates, kind.rank(b), compare)
			kind.candidates = slices.Insert(kind.candidates, at, b)
		}
	}
}

// goldenRatio, as a fraction of 2^32, scatters consecutive numbers that it multiplies.
const goldenRatio = 2654435769
