package monitor

import (
	"cmp"
	"slices"
)

// Reason says why an event was dropped.
type Reason string

// The reasons to drop an event.
const (
	Undeclared Reason = "undeclared type"
	Malformed  Reason = "malformed"
	Late       Reason = "stale on arrival"
	Duplicate  Reason = "duplicate id"
)

// Counts is what the monitor has made of the events so far.
type Counts struct {
	Accepted uint64
	// Dropped is sorted by reason and name.
	Dropped []Drop
	// Rules lists, in the order of the rule set, the rules that have something to report.
	Rules []RuleCounts
}

// Drop counts the events dropped for one reason.
type Drop struct {
	Reason Reason
	// Name is the event type, or the rule that dropped them.
	Name   string
	Events uint64
}

// RuleCounts is the trouble that one rule has had.
type RuleCounts struct {
	Name, Place string
	// Errors counts the times that it failed as it ran. The event was then no evidence.
	Errors     uint64
	FirstError string
	// Unknown counts the events that lacked what its condition needs.
	Unknown uint64
	// Gaps counts the times that a sensor came back too slowly for the rule's `for` to run out.
	Gaps uint64
}

func (c *RuleCounts) fail(err error) {
	if c.Errors++; c.Errors == 1 {
		c.FirstError = err.Error()
	}
}

type dropKey struct {
	reason Reason
	name   string
}

// maxDropNames bounds the undeclared types that are counted apart.
const maxDropNames = 1000

func (m *Monitor) drop(reason Reason, name string) {
	key := dropKey{reason, name}
	if reason == Undeclared && len(m.dropped) >= maxDropNames && m.dropped[key] == 0 {
		key.name = "(others)"
	}
	m.dropped[key]++
}

// Counts returns a copy of the counts.
func (m *Monitor) Counts() Counts {
	counts := Counts{Accepted: m.accepted}
	for key, events := range m.dropped {
		counts.Dropped = append(counts.Dropped, Drop{key.reason, key.name, events})
	}
	slices.SortFunc(counts.Dropped, func(a, b Drop) int { return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Name, b.Name)) })
	for _, w := range m.watches {
		if rule := w.counts; rule != (RuleCounts{}) {
			rule.Name, rule.Place = w.Name, w.Place
			counts.Rules = append(counts.Rules, rule)
		}
	}
	return counts
}
