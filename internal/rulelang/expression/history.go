package expression

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Windows are the series that the rules on one event type keep for each subject. Windows over
// the same expression and length share one. The zero value has none.
type Windows struct {
	series []*seriesSpec
	byKey  map[seriesKey]int
	// families lists the series over each expression, the longest first.
	families [][]int
	familyOf map[string]int
}

// seriesKey tells what a series is over, and how long it is.
type seriesKey struct {
	over   string
	length time.Duration
}

type seriesSpec struct {
	seriesKey
	sample evaluator
	// needs are the running summaries that some window reads.
	needs summaries
}

// memory is how long a sample matters. The one before the window still does for another window's
// length, or for as long as any sample speaks for its subject.
func (s *seriesSpec) memory() time.Duration {
	if s.needs&needsBefore == 0 {
		return s.length
	}
	return s.length + max(s.length, knowledge.SampleLife)
}

// Memory returns how long a [History] must be kept after its last event. It is 0 if there are no windows.
func (w *Windows) Memory() (memory time.Duration) {
	for _, spec := range w.series {
		memory = max(memory, spec.memory())
	}
	return memory
}

// Longest returns the length of the longest window. It is 0 if there are none.
func (w *Windows) Longest() (longest time.Duration) {
	for _, spec := range w.series {
		longest = max(longest, spec.length)
	}
	return longest
}

// NeedOrder reports whether a window compares each value with the one before, so that an event which
// a newer one has overtaken must not be observed.
func (w *Windows) NeedOrder() bool {
	const ordered = needsChanges | needsLastTwo
	return slices.ContainsFunc(w.series, func(spec *seriesSpec) bool { return spec.needs&ordered != 0 })
}

func (w *Windows) share(spec *seriesSpec) int {
	index, ok := w.byKey[spec.seriesKey]
	if !ok {
		index = w.add(spec)
	}
	w.series[index].needs |= spec.needs
	return index
}

func (w *Windows) add(spec *seriesSpec) (index int) {
	if w.byKey == nil {
		w.byKey, w.familyOf = map[seriesKey]int{}, map[string]int{}
	}
	index = len(w.series)
	w.series = append(w.series, spec)
	w.byKey[spec.seriesKey] = index

	family, ok := w.familyOf[spec.over]
	if !ok {
		family = len(w.families)
		w.families = append(w.families, nil)
		w.familyOf[spec.over] = family
	}
	members := w.families[family]
	place, _ := slices.BinarySearchFunc(members, spec.length, func(member int, length time.Duration) int {
		return cmp.Compare(length, w.series[member].length)
	})
	w.families[family] = slices.Insert(members, place, index)
	return index
}

// History is one subject's series. The zero value has seen nothing.
type History []series

// Observe adds the event in env to env.History. Times must not go back.
func (w *Windows) Observe(env *Env, now time.Time) {
	if env.History == nil {
		env.History = make(History, len(w.series))
	}
	at := now.UnixMicro()
	for _, family := range w.families {
		value, err := w.series[family[0]].sample.run(env)
		// All drop their old samples first, since the longest may move them as it takes the new one.
		for _, i := range family {
			env.History[i].advance(w.series[i], at, value, err)
		}
		if value.Known() {
			for _, i := range family {
				env.History[i].take(w.series[i].needs, value, &env.History[family[0]])
			}
		}
	}
}

// Adopt returns a history that was kept for other windows, with the series that these have too.
func (w *Windows) Adopt(old History, from *Windows) History {
	if old == nil || len(w.series) == 0 {
		return nil
	}
	history := make(History, len(w.series))
	for i, spec := range w.series {
		index, ok := from.byKey[spec.seriesKey]
		if !ok {
			continue
		}
		for _, kept := range old[index].samples {
			history[i].push(spec.needs, kept)
		}
		history[i].restoreLastTwo(old[index].saveLastTwo())
		history[i].now = old[index].now
		history[i].incompleteUntil = old[index].incompleteUntil
		if before := old[index].before; before != nil && spec.needs&needsBefore != 0 {
			history[i].keepBefore(*before)
		}
	}
	return history
}
