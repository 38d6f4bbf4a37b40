package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Evidence is an event, as the monitor passed it to a symptom rule.
type Evidence struct {
	ID   knowledge.ID `json:"id"`
	Time time.Time    `json:"time"`
	Type string       `json:"type"`
	// Place is zero for a group's report.
	Place events.Place   `json:"place,omitzero"`
	Data  knowledge.Data `json:"data,omitempty"`
	// Result and Values are the rule's verdict on it, if the rule has a condition.
	Result knowledge.Value `json:"result"`
	Values knowledge.Data  `json:"values,omitempty"`
}

// maxEvidence bounds the events shown for one symptom: the first, and the last few.
const maxEvidence = 10

// trail follows the events that one rule sees for one series of a subject, up to the cause of one symptom.
type trail struct {
	rule           *program.Symptom
	series         knowledge.Series
	symptom, cause knowledge.ID
	// events are those that the rule's state rests on: in its windows, or since it became pending.
	events                  []Evidence
	pending, windows, ended bool
}

// verdict takes an event's two verdicts in either order: a rule that looks for the end of a mask
// sees the event before the monitor knows what will become of it.
func (t *trail) verdict(v knowledge.Verdict, place events.Place) {
	if t.rule.SeriesFor(v.Series) != t.series {
		return
	}
	isEvent := v.Kind == knowledge.KindEvents && v.Name == t.rule.On.Type
	isLook := v.Kind == knowledge.KindSymptom && v.Name == t.rule.Name
	if len(t.events) == 0 || t.events[len(t.events)-1].ID != v.Cause {
		if reached := isLook || isEvent && v.Result == isTrue; !reached || t.ended {
			return
		}
		t.events = append(t.events, Evidence{ID: v.Cause, Time: v.Time, Type: t.rule.On.Type, Place: place})
		t.ended = v.Cause == t.cause
		t.forget(v.Time)
	}
	switch last := &t.events[len(t.events)-1]; {
	case isEvent:
		last.Data = v.Values
	case isLook:
		last.Result, last.Values = v.Result, v.Values
		t.windows = ReadsWindow(v.Values)
	}
}

// ReadsWindow reports whether a condition may have read a window, judging by the values that it saw.
func ReadsWindow(values knowledge.Data) bool {
	return slices.ContainsFunc(values, func(value knowledge.Field) bool { return strings.HasSuffix(value.Name, ")") })
}

func (t *trail) forget(now time.Time) {
	var window time.Duration
	if t.windows {
		window = t.rule.On.Windows.Longest()
	}
	for !t.pending && len(t.events) > 1 && now.Sub(t.events[0].Time) >= window {
		t.events = t.events[1:]
	}
}

func (t *trail) decision(d *knowledge.Decision) {
	if d.Kind == knowledge.KindSymptom && d.Name == t.rule.Name && d.Series == t.series {
		t.pending = d.State == knowledge.Pending
	}
}

func (t *trail) evidence() (shown []Evidence, omitted int) {
	omitted = len(t.events) - maxEvidence
	if omitted <= 0 {
		return t.events, 0
	}
	return slices.Concat(t.events[:1], t.events[1+omitted:]), omitted
}
