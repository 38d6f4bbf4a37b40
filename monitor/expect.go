package monitor

import (
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// reviewExpected starts to count the silence of each subject that a rule expects and has not heard,
// and stops for those that it no longer expects. It runs once for each rule set.
func (m *Monitor) reviewExpected() {
	m.expectedReviewed = true
	for _, w := range m.listeners {
		m.dismissUnexpected(w)
		for _, subject := range w.Expect.Subjects {
			m.expect(w, subject)
		}
		if w.Expect.Cluster {
			for host := range m.view.Hosts() {
				m.expect(w, host.Name)
			}
		}
	}
}

// expectHost is for a subject that may just have joined the cluster.
func (m *Monitor) expectHost(subject string) {
	for _, w := range m.listeners {
		if w.Expect.Cluster && m.view.Host(subject) != nil {
			m.expect(w, subject)
		}
	}
}

// expect starts to count a subject's silence, unless a rule knows it in some series.
func (m *Monitor) expect(w *watch, subject string) {
	s := w.stream
	known := w.stateIn(subject) != nil
	for key := range s.keys[subject] {
		known = known || w.stateIn(key) != nil
	}
	if known {
		return
	}
	unheard := standing{Subject: subject, State: knowledge.Inactive, Since: m.now, Unheard: true}
	st := &state{standing: unheard, watch: w, key: subject}
	s.insert(st)
	w.roster.states++
	w.roster.notePeak()
	m.listen(st)
}

// stateIn returns the rule's state under a key, or nil.
func (w *watch) stateIn(key string) *state {
	for _, st := range w.stream.states[key] {
		if st.watch == w {
			return st
		}
	}
	return nil
}

func (m *Monitor) dismissUnexpected(w *watch) {
	for _, key := range slices.Sorted(maps.Keys(w.stream.states)) {
		st := w.stateIn(key)
		if st == nil || !st.Unheard || m.isExpected(w.Expect, st.Subject) {
			continue
		}
		if st.State != knowledge.Inactive {
			m.change(st, knowledge.Inactive, because("it is no longer expected", nil))
		}
		m.forget(st)
	}
}

func (m *Monitor) isExpected(expected program.Expected, subject string) bool {
	_, listed := slices.BinarySearch(expected.Subjects, subject)
	return listed || expected.Cluster && m.view.Host(subject) != nil
}

// endUnheard takes the first event of an expected subject that has keys. The state that stood for the
// whole subject ends, since each series has its own from here on.
func (m *Monitor) endUnheard(s *stream, event *knowledge.Event, except []*watch) {
	for _, st := range slices.Clone(s.states[event.Subject]) {
		if st.Unheard && !slices.Contains(except, st.watch) {
			m.hear(st, event, m.vars(st.watch))
			m.forget(st)
		}
	}
}
