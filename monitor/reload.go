package monitor

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// adopt changes to a rule set. A rule that means what it did keeps its states and counts, and a
// window that is still used keeps its samples. The symptoms of other rules end.
func (m *Monitor) adopt(set *rules.Set) {
	compiled, oldStreams, oldWatches := set.Program(), m.streams, m.watches
	m.set, m.streams, m.watches = set, make(map[string]*stream, len(compiled.Events)), nil
	byDigest := map[string]*watch{}
	for name, declared := range compiled.Events {
		m.streams[name] = newStream(declared)
		for _, w := range m.streams[name].watches {
			byDigest[w.Digest] = w
		}
	}
	for _, rule := range compiled.Symptoms {
		m.watches = append(m.watches, byDigest[rule.Digest])
	}
	for _, old := range oldWatches {
		if same := byDigest[old.Digest]; same != nil {
			same.counts = old.counts
		}
	}
	for _, name := range slices.Sorted(maps.Keys(oldStreams)) {
		m.carryStates(oldStreams[name], byDigest)
		if next := m.streams[name]; next != nil {
			next.carryWindows(oldStreams[name])
		}
	}
	heap.Init(&m.deadlines) // rules may have changed places
}

func (m *Monitor) carryStates(old *stream, byDigest map[string]*watch) {
	for _, name := range slices.Sorted(maps.Keys(old.subjects)) {
		for _, s := range old.subjects[name].states {
			if same := byDigest[s.watch.Digest]; same != nil {
				known := same.stream.subject(name)
				s.watch, known.states = same, append(known.states, s)
				slices.SortFunc(known.states, func(a, b *state) int { return a.watch.index - b.watch.index })
				continue
			}
			if m.deadlines.cancel(s); s.state != knowledge.Inactive {
				m.change(s, knowledge.Inactive, m.now, because("its rule was changed or removed", nil))
			}
		}
	}
}

func (s *stream) carryWindows(old *stream) {
	for place := old.recent.Front(); place != nil && s.memory > 0; place = place.Next() {
		before := place.Value.(*subject)
		known := s.subject(before.name)
		known.history, known.heard = s.Windows.Adopt(before.history, old.Windows), before.heard
		known.place = s.recent.PushBack(known)
	}
}
