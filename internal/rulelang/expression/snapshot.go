package expression

import (
	"errors"
	"slices"
)

// SavedSeries is one of a subject's windows, as a snapshot holds it.
type SavedSeries struct {
	// Times are in microseconds, each after the one before.
	Times  []int64   `json:"times,omitempty"`
	Values []float64 `json:"values,omitempty"`
	// Older counts the samples that are summed up as one run. Another split would round differently.
	Older           int    `json:"older,omitempty"`
	IncompleteUntil *int64 `json:"incomplete_until,omitempty"`
	// Before is the last sample that left the window, where a function measures from it.
	Before *SavedSample `json:"before,omitempty"`
	// LastTwo are the values that previous reads, the earlier first.
	LastTwo []SavedValue `json:"last_two,omitempty"`
}

// SavedSample is one sample, as a snapshot holds it.
type SavedSample struct {
	// Time is in microseconds since 1970.
	Time  int64   `json:"time"`
	Value float64 `json:"value"`
}

// Save returns a history as a snapshot holds it.
func (h History) Save() []SavedSeries {
	saved := make([]SavedSeries, len(h))
	for i := range h {
		saved[i] = h.read(i).save()
	}
	return saved
}

func (s *series) save() SavedSeries {
	saved := SavedSeries{IncompleteUntil: s.incompleteUntil, LastTwo: s.saveLastTwo()}
	if s.spec.needs&needsFold != 0 {
		saved.Older = s.split - s.start
	}
	if s.hasBefore {
		saved.Before = &SavedSample{s.before.at, s.before.value}
	}
	var last int64
	for _, each := range s.samples() {
		saved.Times = append(saved.Times, each.at-last)
		saved.Values = append(saved.Values, each.value)
		last = each.at
	}
	return saved
}

// Restore returns the history that was saved for the same windows.
func (w *Windows) Restore(saved []SavedSeries) (History, error) {
	isDamaged := func(s SavedSeries) bool {
		return len(s.Times) != len(s.Values) || s.Older < 0 || s.Older > len(s.Times)
	}
	if len(saved) != len(w.series) || slices.ContainsFunc(saved, isDamaged) {
		return nil, errors.New("the saved windows are not those of the rules")
	}
	return w.restore(saved), nil
}

func (w *Windows) restore(saved []SavedSeries) History {
	history := w.newHistory()
	for _, family := range w.families {
		// The series of a family end in the same samples, so the fullest has those of all.
		fullest := slices.MaxFunc(family, func(a, b int) int { return len(saved[a].Times) - len(saved[b].Times) })
		history[fullest].trail.restore(&saved[fullest])
	}
	for i := range saved {
		history[i].restore(&saved[i])
	}
	return history
}

func (t *trail) restore(saved *SavedSeries) {
	t.samples = make([]sample, len(saved.Times))
	for i, gap := range saved.Times {
		t.now += gap
		t.samples[i] = sample{t.now, saved.Values[i]}
	}
}

func (s *series) restore(saved *SavedSeries) {
	s.end = s.trail.end()
	s.start = s.end - len(saved.Times)
	s.split = s.start + saved.Older
	s.incompleteUntil = saved.IncompleteUntil
	s.restoreLastTwo(saved.LastTwo)
	if saved.Before != nil {
		s.before, s.hasBefore = sample{saved.Before.Time, saved.Before.Value}, true
	}
}
