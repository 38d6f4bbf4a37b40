package monitor

import (
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// identity says which of its subject's series the event in hand belongs to.
type identity struct {
	// series is made of the declared keys and the event's labels, and declared of the keys alone.
	series, declared knowledge.Series
	// key joins the subject and the series. States, windows, merges and groups are kept under it.
	key string
}

// identify works out the identity of the event in hand.
func (m *Monitor) identify(s *stream, event *knowledge.Event) {
	labels, labelled := event.Data.Get(knowledge.LabelsField).Text()
	// A host has one load and one state, whatever labels its sensor adds.
	if len(s.Keys) == 0 && !labelled || s.DescribesCluster {
		m.identity = identity{key: event.Subject}
		return
	}
	declared := program.SeriesOf(event.Data, s.Keys)
	series := declared
	if labelled {
		m.names = slices.AppendSeq(append(m.names[:0], s.Keys...), strings.SplitSeq(labels, ","))
		slices.Sort(m.names)
		series = program.SeriesOf(event.Data, slices.Compact(m.names))
	}
	m.identity = identity{series: series, declared: declared, key: series.Key(event.Subject)}
}

// setStates replaces the states that are kept under one key of a subject.
func (s *stream) setStates(subject, key string, states []*state) {
	if len(states) == 0 {
		delete(s.states, key)
	} else {
		s.states[key] = states
	}
	if key != subject {
		s.keys.Set(subject, key, len(states) > 0)
	}
}

// insert adds a state at its watch's place.
func (s *stream) insert(st *state) {
	states := s.states[st.key]
	states = append(states, st)
	slices.SortFunc(states, func(a, b *state) int { return a.watch.index - b.watch.index })
	s.setStates(st.Subject, st.key, states)
}

func (s *stream) remove(st *state) {
	states := slices.DeleteFunc(s.states[st.key], func(other *state) bool { return other == st })
	s.setStates(st.Subject, st.key, states)
}

// statesInHand returns the states that the event in hand is evidence for.
func (m *Monitor) statesInHand(s *stream, subject string) (states []*state) {
	for _, st := range s.states[m.identity.declared.Key(subject)] {
		if st.watch.Absent > 0 {
			states = append(states, st)
		}
	}
	for _, st := range s.states[m.identity.key] {
		if st.watch.Absent == 0 {
			states = append(states, st)
		}
	}
	return states
}

// inherit gives the states from a snapshot that knew no labels to their subject's first labelled
// series. Otherwise no event could ever clear them. They go on reporting without a series.
func (m *Monitor) inherit(s *stream, subject string) {
	if len(s.states[m.identity.key]) > 0 {
		return
	}
	for _, st := range slices.Clone(s.states[subject]) {
		if st.Unlabelled {
			s.remove(st)
			st.key = m.identity.key
			st.Unlabelled = false
			s.insert(st)
		}
	}
}
