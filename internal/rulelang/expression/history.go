package expression

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Windows are the series that the rules on one event type keep for each subject. Windows over
// the same expression and length share one. The zero value has none.
type Windows struct {
	series []*seriesSpec
	byKey  map[seriesKey]int
	// families lists the series over each expression. They share a trail.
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
	needs  needs
	// microseconds is the length in the unit of the samples' times, and at least 1.
	microseconds int64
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
	const ordered = needsSequence | needsLastTwo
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
		w.byKey = map[seriesKey]int{}
		w.familyOf = map[string]int{}
	}
	spec.microseconds = max(spec.length.Microseconds(), 1)
	index = len(w.series)
	w.series = append(w.series, spec)
	w.byKey[spec.seriesKey] = index

	family, ok := w.familyOf[spec.over]
	if !ok {
		family = len(w.families)
		w.families = append(w.families, nil)
		w.familyOf[spec.over] = family
	}
	w.families[family] = append(w.families[family], index)
	return index
}

// History is one subject's series. The zero value has seen nothing.
type History []series

func (w *Windows) newHistory() History {
	history := make(History, len(w.series))
	for _, family := range w.families {
		shared := new(trail)
		for _, i := range family {
			history[i] = series{spec: w.series[i], trail: shared}
		}
	}
	return history
}

// read returns a series as it is after the latest event.
func (h History) read(index int) *series {
	s := &h[index]
	s.catchUp()
	return s
}

// Observe adds the event in env to env.History. Times must not go back.
func (w *Windows) Observe(env *Env, now time.Time) {
	if env.History == nil {
		env.History = w.newHistory()
	}
	at := now.UnixMicro()
	for _, family := range w.families {
		first := &env.History[family[0]]
		value, err := first.spec.sample.run(env)
		if value.Known() {
			env.History.take(family, at, value)
		}
		first.trail.now = at
		first.trail.current = value.Known()
		first.trail.err = err
	}
}

// take adds a value to a family of series.
func (h History) take(family []int, at int64, value knowledge.Value) {
	first := &h[family[0]]
	if first.spec.needs&needsLastTwo != 0 {
		for _, i := range family {
			made(&h[i].lastTwo).observe(at, value)
		}
		return
	}
	shared := first.trail
	if shared.isFull() {
		oldest := shared.end()
		for _, i := range family {
			oldest = min(oldest, h.read(i).start)
		}
		shared.dropBefore(oldest)
	}
	shared.samples = append(shared.samples, sample{at, number(value)})
}

// mayOverflow reports whether a series of a history may have had no room for a sample.
func (w *Windows) mayOverflow(history History) bool {
	for _, family := range w.families {
		if len(history[family[0]].trail.samples) >= maxSamples {
			return true
		}
	}
	return false
}

// Adopt returns a history that was kept for other windows, with the series that these have too.
func (w *Windows) Adopt(old History, from *Windows) History {
	if old == nil || len(w.series) == 0 {
		return nil
	}
	saved := make([]SavedSeries, len(w.series))
	for i, spec := range w.series {
		index, ok := from.byKey[spec.seriesKey]
		if !ok {
			continue
		}
		saved[i] = old.read(index).save()
		saved[i].Older = 0 // the functions that read it may be others now
		if spec.needs&needsBefore == 0 {
			saved[i].Before = nil
		}
	}
	return w.restore(saved)
}
