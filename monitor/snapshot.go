package monitor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/base/largejson"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// saved is a monitor as a snapshot holds it. Rules go by their names in the set that it holds too.
type saved struct {
	Rules *knowledge.RuleSet `json:"rules"`
	// KnowsLabels is false in a snapshot from before labels told series apart.
	KnowsLabels bool `json:"knows_labels,omitempty"`
	// Peaks are those of the symptom rules' rosters.
	Peaks    map[string]int `json:"peaks,omitempty"`
	Numbered uint64         `json:"numbered"`
	Counts   Counts         `json:"counts"`
	// SeenIDs are the older and the newer generation, each its digests end to end.
	SeenIDs    [2][]byte                                             `json:"seen_ids"`
	States     map[string][]savedState                               `json:"states,omitempty"`
	Windows    map[string][]expiring.Entry[[]expression.SavedSeries] `json:"windows,omitempty"`
	Merges     map[string][]expiring.Entry[knowledge.Data]           `json:"merges,omitempty"`
	Recoveries map[string][]expiring.Entry[struct{}]                 `json:"recoveries,omitempty"`
	Groupings  map[string]savedGrouping                              `json:"groupings,omitempty"`
	Stamps     map[string]stamps                                     `json:"stamps,omitempty"`
	RollCall   rollCall                                              `json:"roll_call,omitzero"`
	Latest     map[string][]expiring.Entry[lastReport]               `json:"latest,omitempty"`
	Held       []savedHeld                                           `json:"held,omitempty"`
	// ExpectedReviewed says that the subjects which the rules expect are among the states.
	ExpectedReviewed bool         `json:"expected_reviewed,omitempty"`
	Results          savedResults `json:"results,omitzero"`
}

type savedState struct {
	standing
	// Key is set if it is not that of the subject and series.
	Key      string       `json:"key,omitempty"`
	Evidence knowledge.ID `json:"evidence"`
	Deadline timers.Saved `json:"deadline,omitzero"`
	Quiet    timers.Saved `json:"quiet,omitzero"`
}

type savedGrouping struct {
	Groups  map[string]savedGroup         `json:"groups"`
	Members []expiring.Entry[savedMember] `json:"members"`
}

type savedGroup struct {
	Size     int          `json:"size"`
	Latest   knowledge.ID `json:"latest"`
	Reported time.Time    `json:"reported,omitzero"`
	Timer    timers.Saved `json:"timer,omitzero"`
}

type savedMember struct {
	// Subject is set if the member's key has a series too.
	Subject string            `json:"subject,omitempty"`
	Group   string            `json:"group"`
	Index   int               `json:"index"`
	Values  []knowledge.Value `json:"values"`
}

func same[T any](value T) T { return value }

// Snapshot returns all that the monitor knows beside its view, as JSON.
func (m *Monitor) Snapshot() ([]byte, error) { return m.saved().Bytes() }

// WriteSnapshot writes what [Monitor.Snapshot] returns, without holding all of it in memory.
func (m *Monitor) WriteSnapshot(to io.Writer) error { return m.saved().Write(to) }

func (m *Monitor) saved() largejson.Value {
	s := saved{
		Rules: m.set.Record(), Numbered: m.numbered, Counts: m.Counts(), SeenIDs: m.seen.save(),
		States: map[string][]savedState{}, Windows: map[string][]expiring.Entry[[]expression.SavedSeries]{},
		Merges: map[string][]expiring.Entry[knowledge.Data]{}, Recoveries: map[string][]expiring.Entry[struct{}]{},
		Groupings: map[string]savedGrouping{}, KnowsLabels: true, Peaks: map[string]int{},
		RollCall: m.rollCall,
		Latest:   map[string][]expiring.Entry[lastReport]{}, Held: m.held.save(), ExpectedReviewed: m.expectedReviewed,
	}
	stamps := largejson.Members{}
	s.Counts.Mixed = nil
	s.Results = m.saveResults()
	for name, stream := range m.streams {
		s.Windows[name] = expiring.Save(&stream.histories, expression.History.Save)
		if stream.latest.isRead() {
			s.Latest[name] = expiring.Save(&stream.latest.series, same)
		}
		if len(stream.stamps.Newer)+len(stream.stamps.Older) > 0 {
			stamps[name] = stream.stamps.saved()
		}
		for _, key := range slices.Sorted(maps.Keys(stream.states)) {
			for _, st := range stream.states[key] {
				s.States[st.watch.Name] = append(s.States[st.watch.Name], st.save())
			}
		}
		for _, w := range stream.watches {
			s.Peaks[w.Name] = w.roster.peak
		}
		for _, rule := range stream.merges {
			s.Merges[rule.Name] = expiring.Save(rule.last, same)
		}
		for _, rule := range stream.groupings {
			s.Groupings[rule.Name] = rule.save()
		}
	}
	for _, k := range m.masks {
		s.Recoveries[k.Name] = expiring.Save(&k.recovered, same)
	}
	large := largejson.Members{}
	if len(stamps) > 0 {
		large["stamps"] = largejson.Object(stamps, nil)
	}
	return largejson.Object(large, s)
}

func (s *stamps) saved() largejson.Value {
	generations := largejson.Members{}
	if len(s.Newer) > 0 {
		generations["newer"] = largejson.Map(s.Newer)
	}
	if len(s.Older) > 0 {
		generations["older"] = largejson.Map(s.Older)
	}
	return largejson.Object(generations, stamps{Carried: s.Carried})
}

func (s *state) save() savedState {
	kept := savedState{
		standing: s.standing, Evidence: s.evidence.id(), Deadline: s.deadline.Save(), Quiet: s.quiet.Save(),
	}
	if s.key != s.Series.Key(s.Subject) {
		kept.Key = s.key
	}
	return kept
}

func (rule *grouping) save() savedGrouping {
	s := savedGrouping{Groups: map[string]savedGroup{}}
	for name, g := range rule.groups {
		s.Groups[name] = savedGroup{len(g.members), g.latest.id(), g.reported, g.timer.Save()}
	}
	s.Members = expiring.Save(&rule.members, func(each member) savedMember {
		kept := savedMember{Group: each.group.name, Index: each.index}
		if each.key != each.subject {
			kept.Subject = each.subject
		}
		for _, value := range each.values {
			kept.Values = append(kept.Values, knowledge.Number(value))
		}
		return kept
	})
	return s
}

// Restore brings a new monitor, whose view is restored already, to where a snapshot was taken.
func (m *Monitor) Restore(snapshot []byte) (err error) {
	if m.focus != nil {
		snapshot, err = m.narrow(snapshot)
		if err != nil {
			return err
		}
	}
	var s saved
	if err := json.Unmarshal(snapshot, &s); err != nil {
		return err
	}
	set, err := m.set.Update(s.Rules)
	if err != nil {
		return fmt.Errorf("the saved rules: %w", err)
	}
	m.adopt(set)
	m.numbered = s.Numbered
	m.rollCall = s.RollCall
	m.expectedReviewed = s.ExpectedReviewed
	m.restoreHeld(s.Held)
	m.restoreResults(s.Results)
	m.seen.restore(s.SeenIDs)
	m.restoreCounts(s.Counts)
	for sensor := range m.view.Sensors() {
		m.sensors[*sensor] = struct{}{}
	}
	for _, k := range m.masks {
		expiring.Restore(&k.recovered, s.Recoveries[k.Name])
	}
	for _, stream := range m.streams {
		if err := m.restoreStream(stream, &s); err != nil {
			return err
		}
	}
	return nil
}

func (m *Monitor) restoreCounts(counts Counts) {
	m.accepted = counts.Accepted
	for _, drop := range counts.Dropped {
		m.dropped[dropKey{drop.Reason, drop.Name}] = drop.Events
	}
	byRule := map[[2]string]RuleCounts{}
	for _, rule := range counts.Rules {
		byRule[[2]string{rule.Kind, rule.Name}] = rule
	}
	for _, t := range m.troubles {
		if rule, ok := byRule[[2]string{t.Kind, t.Name}]; ok {
			t.RuleCounts = rule
		}
	}
}

func (m *Monitor) restoreStream(stream *stream, s *saved) (err error) {
	stream.stamps = s.Stamps[stream.Type]
	for _, entry := range s.Latest[stream.Type] {
		stream.latest.put(&entry)
	}
	for _, entry := range s.Windows[stream.Type] {
		*stream.histories.Touch(entry.Key, entry.At), err = stream.Windows.Restore(entry.Value)
		if err != nil {
			return err
		}
	}
	for _, w := range stream.watches {
		for i := range s.States[w.Name] {
			m.restoreState(w, &s.States[w.Name][i], s.KnowsLabels)
		}
		w.roster.peak = s.Peaks[w.Name]
	}
	for _, rule := range stream.merges {
		expiring.Restore(rule.last, s.Merges[rule.Name])
	}
	for _, rule := range stream.groupings {
		m.restoreGrouping(rule, s.Groupings[rule.Name])
	}
	return nil
}

func (m *Monitor) restoreState(w *watch, kept *savedState, knowsLabels bool) {
	key := cmp.Or(kept.Key, kept.Series.Key(kept.Subject))
	s := &state{standing: kept.standing, watch: w, key: key, evidence: cause{name: kept.Evidence}}
	s.Unlabelled = s.Unlabelled || !knowsLabels && w.Absent == 0
	// The rule may have had another default for stale_after when the snapshot was taken.
	if w.StaleAfter > 0 || w.Absent > 0 {
		m.deadlines.Restore(&s.deadline, kept.Deadline, s)
	}
	w.roster.quiet.Restore(&s.quiet, kept.Quiet, s)
	w.roster.states++
	w.stream.insert(s)
	m.index(s)
	m.trackQuiet(s)
}

func (m *Monitor) restoreGrouping(rule *grouping, s savedGrouping) {
	for name, kept := range s.Groups {
		g := &group{
			rule:     rule,
			name:     name,
			members:  make([]*member, kept.Size),
			latest:   cause{name: kept.Latest},
			reported: kept.Reported,
		}
		rule.groups[name] = g
		m.reports.Restore(&g.timer, kept.Timer, g)
	}
	for _, entry := range s.Members {
		each := rule.enrol(cmp.Or(entry.Value.Subject, entry.Key), entry.Key, entry.At)
		each.group, each.index = rule.groups[entry.Value.Group], entry.Value.Index
		each.group.members[each.index] = each
		for _, value := range entry.Value.Values {
			n, known := value.Number()
			if !known {
				n = math.NaN()
			}
			each.values = append(each.values, n)
		}
	}
}

func (s *seenIDs) save() (generations [2][]byte) {
	for i, generation := range [...]map[idDigest]bool{s.older, s.newer} {
		for key := range generation {
			generations[i] = append(generations[i], key[:]...)
		}
	}
	return generations
}

func (s *seenIDs) restore(generations [2][]byte) {
	for i, generation := range [...]*map[idDigest]bool{&s.older, &s.newer} {
		*generation = map[idDigest]bool{}
		for rest := generations[i]; len(rest) >= len(idDigest{}); rest = rest[len(idDigest{}):] {
			(*generation)[idDigest(rest)] = true
		}
	}
}
