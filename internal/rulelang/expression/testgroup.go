package expression

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// testGroup is the tests that some ways make of one operand, as their first, or second, and so on.
type testGroup struct {
	operand *operand
	ways    waySet
	// kind is the type of the limits, which are sorted: as texts if they are such, or else as numbers.
	kind    knowledge.Type
	numbers []float64
	texts   []string
	// closed has the ways that fail for each place of the value: below the first limit, at it, between it
	// and the second, and so on.
	closed []waySet
}

func newTestGroups(ways []way) (groups []testGroup) {
	for depth := 0; ; depth++ {
		var level []testGroup
		for bit, tests := range ways {
			if depth >= len(tests) {
				continue
			}
			operand, kind := tests[depth].operand, tests[depth].limit.Type()
			i := slices.IndexFunc(level, func(h testGroup) bool { return h.operand == operand && h.kind == kind })
			if i < 0 {
				i = len(level)
				level = append(level, testGroup{operand: operand, kind: kind})
			}
			level[i].addLimit(bit, tests[depth].limit)
		}
		if len(level) == 0 {
			return groups
		}
		for i := range level {
			level[i].tabulate(ways, depth)
		}
		groups = append(groups, level...)
	}
}

func (h *testGroup) addLimit(bit int, limit knowledge.Value) {
	h.ways |= 1 << bit
	if text, isText := limit.Text(); isText {
		h.texts = insertSorted(h.texts, text)
	} else {
		h.numbers = insertSorted(h.numbers, number(limit))
	}
}

// tabulate works out closed, once all the limits are there.
func (h *testGroup) tabulate(ways []way, depth int) {
	h.closed = make([]waySet, 2*(len(h.numbers)+len(h.texts))+1)
	for bit, tests := range ways {
		if h.ways&(1<<bit) == 0 {
			continue
		}
		placeOfLimit := h.placeOf(tests[depth].limit)
		for place := range h.closed {
			if !tests[depth].outcomes[1+cmp.Compare(place, placeOfLimit)] {
				h.closed[place] |= 1 << bit
			}
		}
	}
}

func (h *testGroup) closedBy(value knowledge.Value) waySet { return h.closed[h.placeOf(value)] }

func (h *testGroup) placeOf(value knowledge.Value) int {
	if text, isText := value.Text(); isText {
		return placeAmong(h.texts, text)
	}
	return placeAmong(h.numbers, number(value))
}

func placeAmong[T cmp.Ordered](limits []T, value T) int {
	// Most readings are far from every limit, and need no search.
	if value < limits[0] {
		return 0
	}
	if value > limits[len(limits)-1] {
		return 2 * len(limits)
	}
	index, found := slices.BinarySearch(limits, value)
	if found {
		return 2*index + 1
	}
	return 2 * index
}

func insertSorted[T cmp.Ordered](sorted []T, value T) []T {
	index, found := slices.BinarySearch(sorted, value)
	if found {
		return sorted
	}
	return slices.Insert(sorted, index, value)
}
