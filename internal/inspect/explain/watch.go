package explain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// watcher sums up all that a log says of one subject.
type watcher struct {
	subject string
	// at and eventsSince are as in a [Question].
	at, eventsSince time.Time
	// others are the other subjects, one of which may have been meant.
	others map[string]struct{}
	// types are those of the subject's events.
	types    map[string]struct{}
	symptoms []*program.Symptom
	// rules holds, for each rule asked about, a history for each series that it has seen.
	rules map[ruleKey]map[knowledge.Series]*history
	// own holds the subject's decisions, with their history if their rule is asked about.
	// What follows from one may be about another subject, such as its rack.
	own map[knowledge.ID]*history
}

func newWatcher(subject string, chosen selection) *watcher {
	w := &watcher{
		subject: subject, others: map[string]struct{}{}, types: map[string]struct{}{}, symptoms: chosen.symptoms,
		rules: map[ruleKey]map[knowledge.Series]*history{}, own: map[knowledge.ID]*history{},
	}
	for _, rule := range chosen.symptoms {
		w.rules[ruleKey{knowledge.KindSymptom, rule.Name}] = map[knowledge.Series]*history{}
	}
	for _, rule := range chosen.requests {
		w.rules[ruleKey{knowledge.KindRequest, rule.Name}] = map[knowledge.Series]*history{}
	}
	for _, rule := range chosen.plans {
		w.rules[ruleKey{knowledge.KindPlan, rule.Name}] = map[knowledge.Series]*history{}
	}
	return w
}

// history returns what a rule has made of a series, or nil if the rule is not asked about.
func (w *watcher) history(key ruleKey, series knowledge.Series) *history {
	bySeries := w.rules[key]
	if bySeries == nil || bySeries[series] != nil {
		return bySeries[series]
	}
	h := &history{series: series}
	for _, rule := range w.symptoms {
		if key != (ruleKey{knowledge.KindSymptom, rule.Name}) {
			continue
		}
		h.latest.State = knowledge.Inactive
		if rule.When != nil {
			h.when = rule.When.String()
		}
	}
	bySeries[series] = h
	return h
}

// histories lists a rule's histories by series. A rule that has seen nothing has an empty one.
func (w *watcher) histories(key ruleKey) []*history {
	if len(w.rules[key]) == 0 {
		w.history(key, "")
	}
	return slices.SortedFunc(maps.Values(w.rules[key]), func(a, b *history) int { return cmp.Compare(a.series, b.series) })
}

// inGroup reports whether a rule weighs the subject under the name of a group.
func (w *watcher) inGroup(key ruleKey, group string) bool {
	h := w.rules[key][""]
	return h != nil && h.group == group
}

// sighting is a verdict, with the place of its event.
type sighting struct {
	knowledge.Verdict
	place events.Place
}

// tally counts verdicts of one sort, and keeps the last.
type tally struct {
	count uint64
	last  sighting
}

func (t *tally) add(s sighting) {
	t.count++
	t.last = s
}

// stream is what became of the events of one type and series.
type stream struct {
	passed         tally
	longestSilence time.Duration
	// dropped is by the note that says why.
	dropped map[string]*tally
}

// maxNotes bounds the reasons for dropping that are counted apart, since one may quote the event.
const maxNotes = 20

func (s *stream) add(seen sighting) {
	if seen.Result == isTrue {
		if s.passed.count > 0 {
			s.longestSilence = max(s.longestSilence, seen.Time.Sub(s.passed.last.Time))
		}
		s.passed.add(seen)
		return
	}
	if len(s.dropped) >= maxNotes && s.dropped[seen.Note] == nil {
		seen.Note = "for other reasons"
	}
	if s.dropped[seen.Note] == nil {
		s.dropped[seen.Note] = &tally{}
	}
	s.dropped[seen.Note].add(seen)
}

// history is what one rule has made of one series of the subject.
type history struct {
	series knowledge.Series
	// events is nil unless the rule is a symptom's, and there were some.
	events *stream
	// when is the condition whose verdicts count. A symptom's other one is its clear.
	when                  string
	held, failed, unknown tally
	closest               closest
	// group is the subject under which the rule weighs this one, if it has done so.
	group string
	// last is the last verdict, unless a decision has come of it.
	last *sighting

	// latest is the last decision, and success the last that reached the state the rule is for.
	latest, success knowledge.Decision
	successes       uint64
	// cleared says that the latest decision ended a firing.
	cleared bool
	// longest is the pending symptom whose condition held longest without firing.
	longest     knowledge.Decision
	longestHeld time.Duration
	// stoppedAction is an action of the latest plan that did not go ahead.
	stoppedAction knowledge.Decision
}

func (w *watcher) verdict(v knowledge.Verdict, place events.Place) {
	seen := sighting{v, place}
	key := ruleKey{v.Kind, v.Name}
	_, follows := w.own[v.Cause]
	if v.Subject != w.subject && !follows && !w.inGroup(key, v.Subject) {
		w.others[v.Subject] = struct{}{}
		return
	}
	if v.Kind == knowledge.KindEvents {
		w.event(seen)
		return
	}
	h := w.history(key, v.Series)
	if h == nil {
		return
	}
	if follows {
		h.group = v.Subject
	}
	if v.Kind != knowledge.KindSymptom || v.Condition == h.when {
		h.verdict(seen)
	}
}

func (w *watcher) event(seen sighting) {
	w.types[seen.Name] = struct{}{}
	for _, rule := range w.symptoms {
		if rule.On.Type != seen.Name {
			continue
		}
		h := w.history(ruleKey{knowledge.KindSymptom, rule.Name}, rule.SeriesFor(seen.Series))
		if h.events == nil {
			h.events = &stream{dropped: map[string]*tally{}}
		}
		h.events.add(seen)
	}
}

func (h *history) verdict(seen sighting) {
	h.last = &seen
	switch holds, known := seen.Result.Bool(); {
	case !known:
		h.unknown.add(seen)
	case holds:
		h.held.add(seen)
	default:
		h.failed.add(seen)
		h.closest.consider(seen)
	}
}

func (w *watcher) decision(d knowledge.Decision) {
	if d.Kind == knowledge.KindOrder { // no rule has made it
		return
	}
	plan, follows := w.own[d.Cause]
	for _, other := range d.Also {
		_, isOwn := w.own[other]
		follows = follows || isOwn
	}
	key := ruleKey{d.Kind, d.Name}
	if d.Subject != w.subject && !follows && !w.inGroup(key, d.Subject) {
		return
	}
	h := w.history(key, d.Series)
	w.own[d.ID] = h
	if h != nil {
		h.decision(d)
	}
	if plan != nil && d.Kind == knowledge.KindAction && plan.stoppedAction.ID == "" &&
		(d.State == knowledge.Dropped || d.State == knowledge.Refused || d.State == knowledge.Failed) {
		plan.stoppedAction = d
	}
}

// heldFor returns for how long a pending symptom's condition has held, if the source has told its verdicts.
func (h *history) heldFor() (held time.Duration, known bool) {
	return h.held.last.Time.Sub(h.latest.Time), !h.held.last.Time.Before(h.latest.Time)
}

func (h *history) decision(d knowledge.Decision) {
	if h.latest.State == knowledge.Pending && d.State != knowledge.Firing {
		if held, known := h.heldFor(); known && (h.longest.ID == "" || held > h.longestHeld) {
			h.longest, h.longestHeld = h.latest, held
		}
	}
	if achieved[d.State] != "" {
		h.success = d
		h.successes++
		h.stoppedAction = knowledge.Decision{}
	}
	h.cleared = h.latest.State == knowledge.Firing && d.State == knowledge.Inactive
	h.latest = d
	h.last = nil
}
