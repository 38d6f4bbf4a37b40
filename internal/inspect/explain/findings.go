package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Reason is the sort of a finding. docs/reference/replay.md says what each means.
type Reason string

// The reasons.
const (
	Fired         Reason = "fired"
	Cleared       Reason = "cleared"
	NoEvents      Reason = "no_events"
	Dropped       Reason = "dropped"
	Unknown       Reason = "unknown"
	False         Reason = "false"
	Closest       Reason = "closest"
	ForNotReached Reason = "for_not_reached"
	Stale         Reason = "stale"
	NotSilent     Reason = "not_silent"
	NotReached    Reason = "not_reached"
	Incomplete    Reason = "incomplete"
	Suppressed    Reason = "suppressed"
	Overruled     Reason = "overruled"
	Declined      Reason = "declined"
	NotChosen     Reason = "not_chosen"
	ActionStopped Reason = "action_stopped"
)

// Finding is one thing that a rule did, or that kept it from it. The fields after Text are those of
// the last decision or verdict that shows it.
type Finding struct {
	Reason    Reason         `json:"reason"`
	Text      string         `json:"text"`
	Time      time.Time      `json:"time,omitzero"`
	ID        knowledge.ID   `json:"id,omitempty"`
	Place     events.Place   `json:"place,omitzero"`
	Condition string         `json:"condition,omitempty"`
	Values    knowledge.Data `json:"values,omitempty"`
}

type findings []Finding

func (f *findings) say(reason Reason, format string, args ...any) *Finding {
	*f = append(*f, Finding{Reason: reason, Text: fmt.Sprintf(format, args...)})
	return &(*f)[len(*f)-1]
}

func (f *Finding) decided(d *knowledge.Decision) { f.Time, f.ID, f.Values = d.Time, d.ID, d.Values }

func (f *Finding) seen(s *sighting) {
	f.Time, f.Place, f.Condition, f.Values = s.Time, s.place, s.Condition, s.Values
}

func (f *findings) successes(h *history) {
	if h.successes > 0 {
		f.say(Fired, "it %s %s", achieved[h.success.State], humantext.Count(h.successes, "time")).decided(&h.success)
	}
}

// achieved holds the states that rules are for.
var achieved = map[knowledge.State]string{knowledge.Firing: "fired", knowledge.Raised: "was raised", knowledge.Planned: "was planned"}

func (w *watcher) ofSymptom(rule *program.Symptom, h *history) (f findings) {
	s := h.events
	if s == nil && !w.eventsSince.IsZero() {
		f.successes(h)
		f.ofState(rule, h)
		if !w.at.IsZero() && w.at.Before(w.eventsSince) {
			f.say(NoEvents, "the events of that time are no longer kept")
		} else {
			f.say(NoEvents, "no event of type %q has been about %q since %s%s",
				rule.On.Type, w.subject, timeline.Time(w.eventsSince), w.hint())
		}
		return f
	}
	if s == nil {
		f.say(NoEvents, "no event of type %q is about %q%s", rule.On.Type, w.subject, w.hint())
		return f
	}
	f.successes(h)
	for _, note := range slices.Sorted(maps.Keys(s.dropped)) {
		t := s.dropped[note]
		f.say(Dropped, "%s never reached it: %s", humantext.Count(t.count, "event"), note).seen(&t.last)
	}
	switch {
	case h.latest.State == knowledge.Firing && h.last == nil, s.passed.count == 0:
	case rule.Absent > 0:
		f.say(NotSilent, "it needs a silence of more than %s; the longest between events was %s",
			duration.Format(rule.Absent), duration.Format(s.longestSilence)).seen(&s.passed.last)
	default:
		f.ofState(rule, h)
		f.ofCondition(h, s.passed.count)
	}
	return f
}

func (w *watcher) hint() string {
	if len(w.types) > 0 {
		types := slices.Sorted(maps.Keys(w.types))
		return " (it has events of type " + strings.Join(types[:min(len(types), maxNotes)], ", ") + ")"
	}
	if len(w.own) > 0 && !w.eventsSince.IsZero() { // the name is right, and the subject is quiet
		return ""
	}
	if near := suggest.Nearest(w.subject, slices.Sorted(maps.Keys(w.others))); near != "" {
		return fmt.Sprintf(" (try %q)", near)
	}
	return ""
}

func (f *findings) ofState(rule *program.Symptom, h *history) {
	needed := duration.Format(rule.For)
	if h.longest.ID != "" && h.successes == 0 {
		f.say(ForNotReached, "the condition held for at most %s of the %s that it needs",
			duration.Format(h.longestHeld), needed).decided(&h.longest)
	}
	switch h.latest.State {
	case knowledge.Pending:
		if held, known := h.heldFor(); known {
			f.say(ForNotReached, "the condition has held for %s of the %s that it needs",
				duration.Format(held), needed).decided(&h.latest)
		} else {
			f.say(ForNotReached, "the condition has not held for the %s that it needs", needed).decided(&h.latest)
		}
	case knowledge.Inactive:
		if h.cleared {
			f.say(Cleared, "it cleared").decided(&h.latest)
		}
	case knowledge.Stale:
		f.say(Stale, "it went stale, with %s", h.latest.Reason).decided(&h.latest)
	}
}

func (f *findings) ofCondition(h *history, events uint64) {
	if t := &h.unknown; t.count > 0 {
		f.say(Unknown, "%d of %s could not be judged: %s", t.count, humantext.Count(events, "event"), whyUnknown(&t.last)).seen(&t.last)
	}
	if t := &h.failed; t.count > 0 && (h.successes == 0 || t.last.Time.After(h.latest.Time)) {
		f.say(False, "the condition was false at %d of %s", t.count, humantext.Count(events, "event")).seen(&t.last)
		if h.held.count == 0 && h.closest.best != nil && t.count > 1 {
			f.say(Closest, "it came closest to holding").seen(h.closest.best)
		}
	}
}

func whyUnknown(s *sighting) string {
	if s.Note != "" {
		return s.Note
	}
	for _, value := range s.Values {
		if !value.Value.Known() {
			return value.Name + " is missing"
		}
	}
	return "a value that the condition needs is missing"
}

// setbacks are the states in which a request or plan ends short.
var setbacks = map[knowledge.State]Reason{
	knowledge.Suppressed: Suppressed, knowledge.Overruled: Overruled, knowledge.Declined: Declined,
}

// ofAnswer explains a request or a plan. idle is what to say of one that has left no trace.
func ofAnswer(h *history, idle string) (f findings) {
	f.successes(h)
	if reason, ok := setbacks[h.latest.State]; ok {
		f.say(reason, "it was %s: %s", h.latest.State, h.latest.Reason).decided(&h.latest)
	}
	if d := &h.stoppedAction; d.ID != "" {
		f.say(ActionStopped, "its action %s on %q was %s: %s", d.Name, d.Subject, d.State, d.Reason).decided(d)
	}
	switch s := h.last; {
	case s == nil:
	case !s.Result.Known():
		f.say(Unknown, "it could not be judged: %s", whyUnknown(s)).seen(s)
	case s.Note != "" && s.Kind == knowledge.KindPlan:
		f.say(NotChosen, "%s", s.Note).seen(s)
	case s.Note != "":
		f.say(Incomplete, "%s", s.Note).seen(s)
	case s.Result != isTrue:
		f.say(False, "the condition was false").seen(s)
	}
	if len(f) == 0 {
		f.say(NotReached, "%s", idle)
	}
	return f
}
