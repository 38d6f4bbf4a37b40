package monitor

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// adopt changes to a rule set. A rule that means what it did keeps its state and counts, and a
// window that is still used keeps its samples. The symptoms of other rules end.
func (m *Monitor) adopt(set *rules.Set) {
	compiled := program.Of(set)
	old := m.streams
	before := m.leftovers()
	m.set = set
	m.streams = newStreams(compiled)
	m.watchedStreams = nil
	m.lastStream = nil
	m.masks = nil
	m.listeners = nil
	m.silences = nil
	m.troubles = nil
	watches := map[string]*watch{}
	m.expectedReviewed = false
	for _, name := range slices.Sorted(maps.Keys(compiled.Events)) {
		s := m.streams[name]
		m.adoptStages(s, before)
		if !s.unwatched() {
			m.watchedStreams = append(m.watchedStreams, s)
		}
		for _, w := range s.watches {
			w.readLater = isReadLater(w.Symptom, compiled)
			w.answeredOnClear = isAnsweredOnClear(w.Symptom, compiled)
			w.roster = cmp.Or(before.rosters[w.Digest], &roster{})
			watches[w.Digest] = w
		}
	}
	for _, rule := range compiled.Symptoms {
		w := watches[rule.Digest]
		w.trouble = m.troubleOf("symptom", rule.Rule, before)
		if rule.Absent > 0 {
			m.listeners = append(m.listeners, w)
		}
	}
	for _, rule := range compiled.Masks {
		k := &mask{Mask: rule}
		w := watches[rule.On.Digest]
		for _, listener := range m.listeners {
			k.memory = max(k.memory, listener.Absent)
		}
		m.masks, w.masks = append(m.masks, k), append(w.masks, k)
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		m.carryStates(old[name], watches)
		if next := m.streams[name]; next != nil {
			next.takeOver(old[name])
		}
	}
	for _, gone := range before.groupings {
		gone.members.Expire(m.now, -1, leave)
	}
}

// takeOver keeps what a stream had gathered under other rules, as far as it is still of use.
func (s *stream) takeOver(old *stream) {
	if slices.Equal(s.Fields, old.Fields) {
		s.stamps = old.stamps
	}
	if s.memory > 0 {
		for entry := range old.histories.All() {
			*s.histories.Touch(entry.Key, entry.At) = s.Windows.Adopt(entry.Value, old.Windows)
		}
	}
	if s.latest.isRead() && slices.Equal(s.Keys, old.Keys) {
		for entry := range old.latest.series.All() {
			s.latest.put(entry)
		}
	}
}

// leftovers are what the rules in force have gathered, by their digests.
type leftovers struct {
	troubles  map[string]*trouble
	merges    map[string]*expiring.Map[knowledge.Data]
	groupings map[string]*grouping
	rosters   map[string]*roster
}

func (m *Monitor) leftovers() leftovers {
	left := leftovers{
		troubles: map[string]*trouble{}, merges: map[string]*expiring.Map[knowledge.Data]{},
		groupings: map[string]*grouping{}, rosters: map[string]*roster{},
	}
	for _, t := range m.troubles {
		left.troubles[t.digest] = t
	}
	for _, s := range m.streams {
		for _, w := range s.watches {
			left.rosters[w.Digest] = w.roster
		}
		for _, rule := range s.merges {
			left.merges[rule.Digest] = rule.last
		}
		for _, rule := range s.groupings {
			left.groupings[rule.Digest] = rule
		}
	}
	return left
}

func (m *Monitor) troubleOf(kind string, rule program.Rule, before leftovers) *trouble {
	t := cmp.Or(before.troubles[rule.Digest], &trouble{digest: rule.Digest})
	t.Kind, t.Name, t.Place = kind, rule.Name, rule.Place
	m.troubles = append(m.troubles, t)
	return t
}

// adoptStages takes the groupings that it reuses out of the leftovers.
func (m *Monitor) adoptStages(s *stream, before leftovers) {
	for _, rule := range s.Normalizers {
		s.normalizers = append(s.normalizers, normalizer{rule, m.troubleOf("normalizer", rule.Rule, before)})
	}
	for _, rule := range s.Filters {
		s.filters = append(s.filters, filter{rule, m.troubleOf("filter", rule.Rule, before)})
	}
	for _, rule := range s.Merges {
		last := cmp.Or(before.merges[rule.Digest], new(expiring.Map[knowledge.Data]))
		s.merges = append(s.merges, &merge{rule, m.troubleOf("merge", rule.Rule, before), last})
	}
	for _, rule := range s.Groups {
		kept := cmp.Or(before.groupings[rule.Digest], &grouping{reports: &m.reports, groups: map[string]*group{}})
		delete(before.groupings, rule.Digest)
		kept.Group = rule
		kept.trouble = m.troubleOf("group", rule.Rule, before)
		s.groupings = append(s.groupings, kept)
	}
}

func (m *Monitor) carryStates(old *stream, watches map[string]*watch) {
	for _, key := range slices.Sorted(maps.Keys(old.states)) {
		for _, s := range old.states[key] {
			same := watches[s.watch.Digest]
			if same == nil {
				m.deadlines.Cancel(&s.deadline)
				if s.State != knowledge.Inactive {
					m.change(s, knowledge.Inactive, because("its rule was changed or removed", nil))
				}
				m.keepListening(s)
				continue
			}
			s.watch = same
			s.Behind = nil
			same.stream.insert(s)
			m.index(s)
		}
	}
}

// keepListening hands a subject to the edited version of a rule that fires on silence, which counts
// from now. Otherwise a host that is dead during the edit would never be missed.
func (m *Monitor) keepListening(s *state) {
	old := s.watch
	i := slices.IndexFunc(m.listeners, func(w *watch) bool {
		return w.Name == old.Name && w.On.Type == old.On.Type && slices.Equal(w.stream.Keys, old.stream.Keys)
	})
	if old.Absent == 0 || i < 0 {
		return
	}
	s.watch = m.listeners[i]
	s.watch.stream.insert(s)
	s.watch.roster.states++
	s.watch.roster.notePeak()
	m.listen(s)
}
