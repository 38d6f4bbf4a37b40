package explain

import (
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

// watcher sums up all that a log says of one subject.
type watcher struct {
	subject string
	// others are the other subjects, one of which may have been meant.
	others  map[string]struct{}
	streams map[string]*stream // by event type
	rules   map[ruleKey]*history
	// own holds the subject's decisions and their rules. What follows from one may be about
	// another subject, such as its rack.
	own map[knowledge.ID]ruleKey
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

func (t *tally) add(s sighting) { t.count, t.last = t.count+1, s }

// stream is what became of the subject's events of one type.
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

// history is what one rule has made of the subject.
type history struct {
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
	// mishap is an action of the latest plan that did not go ahead.
	mishap knowledge.Decision
}

func (w *watcher) verdict(v knowledge.Verdict, place events.Place) {
	seen := sighting{v, place}
	_, follows := w.own[v.Cause]
	h := w.rules[ruleKey{v.Kind, v.Name}]
	if h != nil && follows {
		h.group = v.Subject
	}
	switch inGroup := h != nil && v.Subject == h.group; {
	case v.Subject != w.subject && !inGroup:
		w.others[v.Subject] = struct{}{}
	case v.Kind == knowledge.KindEvents:
		if w.streams[v.Name] == nil {
			w.streams[v.Name] = &stream{dropped: map[string]*tally{}}
		}
		w.streams[v.Name].add(seen)
	case h != nil && (v.Kind != knowledge.KindSymptom || v.Condition == h.when):
		h.verdict(seen)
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
	cause, follows := w.own[d.Cause]
	for _, other := range d.Also {
		_, isOwn := w.own[other]
		follows = follows || isOwn
	}
	key := ruleKey{d.Kind, d.Name}
	h := w.rules[key]
	if inGroup := h != nil && d.Subject == h.group; d.Subject != w.subject && !follows && !inGroup {
		return
	}
	if w.own[d.ID] = key; h != nil {
		h.decision(d)
	}
	if plan := w.rules[cause]; plan != nil && d.Kind == knowledge.KindAction && plan.mishap.ID == "" &&
		(d.State == knowledge.Dropped || d.State == knowledge.Refused || d.State == knowledge.Failed) {
		plan.mishap = d
	}
}

func (h *history) decision(d knowledge.Decision) {
	if h.latest.State == knowledge.Pending && d.State != knowledge.Firing {
		if held := h.held.last.Time.Sub(h.latest.Time); h.longest.ID == "" || held > h.longestHeld {
			h.longest, h.longestHeld = h.latest, held
		}
	}
	if achieved[d.State] != "" {
		h.success, h.successes, h.mishap = d, h.successes+1, knowledge.Decision{}
	}
	h.cleared = h.latest.State == knowledge.Firing && d.State == knowledge.Inactive
	h.latest, h.last = d, nil
}
