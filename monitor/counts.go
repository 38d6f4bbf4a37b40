package monitor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Reason says why an event was dropped.
type Reason string

// The reasons to drop an event.
const (
	Undeclared Reason = "undeclared type"
	Malformed  Reason = "malformed"
	Late       Reason = "stale on arrival"
	Outdated   Reason = "older than the last report"
	Duplicate  Reason = "duplicate id"
	Filtered   Reason = "filtered"
	Masked     Reason = "masked"
	Merged     Reason = "merged"
)

// Counts is what the monitor has made of the events so far.
type Counts struct {
	// Accepted counts the events from sensors that reached the symptom rules.
	Accepted uint64 `json:"accepted,omitzero"`
	// Dropped is sorted by reason and name.
	Dropped []Drop `json:"dropped,omitzero"`
	// Rules lists the rules that have something to report.
	Rules []RuleCounts `json:"rules,omitzero"`
	// Mixed lists the fields that should probably be declared as keys, by event type and name.
	Mixed []MixedSeries `json:"mixed,omitzero"`
}

// Drop counts the events dropped for one reason.
type Drop struct {
	Reason Reason `json:"reason,omitzero"`
	// Name is the event type, or the rule that dropped them.
	Name   string `json:"name,omitzero"`
	Events uint64 `json:"events,omitzero"`
}

// RuleCounts is the trouble that one rule has had.
type RuleCounts struct {
	// Kind is symptom, request, normalizer, filter, merge or group.
	Kind  string `json:"kind,omitzero"`
	Name  string `json:"name,omitzero"`
	Place string `json:"place,omitzero"`
	// Errors counts the times that it failed as it ran. The event was then no evidence.
	Errors     uint64 `json:"errors,omitzero"`
	FirstError string `json:"first_error,omitzero"`
	// Unknown counts the events that lacked what its condition needs.
	Unknown uint64 `json:"unknown,omitzero"`
	// Missing says what the first of them lacked.
	Missing string `json:"missing,omitzero"`
	// Gaps counts the times that a sensor came back too slowly for the rule's `for` to run out.
	Gaps uint64 `json:"gaps,omitzero"`
	// Forgotten counts the stale and silent series that a symptom rule dropped to make room.
	Forgotten uint64 `json:"forgotten,omitzero"`
}

// trouble is the counts of one rule, which last as long as its digest.
type trouble struct {
	RuleCounts
	digest string
}

// note counts an expression's result, if it is none.
func (t *trouble) note(value knowledge.Value, err error) {
	if err != nil {
		t.Errors++
		t.FirstError = cmp.Or(t.FirstError, err.Error())
	} else if !value.Known() {
		t.Unknown++
	}
}

type dropKey struct {
	reason Reason
	name   string
}

// maxDropNames bounds the undeclared types that are counted apart.
const maxDropNames = 1000

func (m *Monitor) drop(event *knowledge.Event, reason Reason, name string) {
	key := dropKey{reason, name}
	if reason == Undeclared && len(m.dropped) >= maxDropNames && m.dropped[key] == 0 {
		key.name = "(others)"
	}
	m.dropped[key]++
	if m.out.OnVerdict != nil {
		m.tell(event, false, fmt.Sprintf("%s (%s)", reason, name))
	}
}

func (m *Monitor) accept(event *knowledge.Event) {
	if m.cause.number != 0 {
		m.accepted++
	}
	if m.out.OnVerdict != nil {
		m.tell(event, true, "")
	}
}

func (m *Monitor) tell(event *knowledge.Event, accepted bool, note string) {
	if m.focus.leavesOutVerdict(event, m.cause) {
		return
	}
	m.out.OnVerdict(knowledge.Verdict{
		Time: m.now, Kind: knowledge.KindEvents, Name: event.Type, Subject: event.Subject,
		Series: m.identity.series, Cause: m.cause.id(),
		Result: knowledge.Bool(accepted), Values: slices.Clone(event.Data), Note: note,
	})
}

// Counts returns a copy of the counts.
func (m *Monitor) Counts() Counts {
	counts := Counts{Accepted: m.accepted}
	for key, events := range m.dropped {
		counts.Dropped = append(counts.Dropped, Drop{key.reason, key.name, events})
	}
	slices.SortFunc(
		counts.Dropped,
		func(a, b Drop) int { return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Name, b.Name)) },
	)
	for _, t := range m.troubles {
		if t.Errors+t.Unknown+t.Gaps+t.Forgotten > 0 {
			counts.Rules = append(counts.Rules, t.RuleCounts)
		}
	}
	for _, s := range m.watchedStreams {
		counts.Mixed = append(counts.Mixed, s.mixed()...)
	}
	return counts
}
