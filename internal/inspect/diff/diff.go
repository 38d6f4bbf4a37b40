// Package diff compares what two rule sets decide on the same events.
//
// A decision is known by its time, kind, name, subject, series, state and arguments. Its id, its rule's
// place, the values that it saw and the wording of its reason say nothing about what happens to
// the cluster, and neither does the order of decisions at one time.
package diff

import (
	"github.com/mapek-project/mapek/knowledge"
)

// Side is one of the two rule sets.
type Side uint8

// The sides.
const (
	Old Side = iota
	New
)

// Change is how a decision differs.
type Change string

// The changes.
const (
	Added   Change = "added"
	Dropped Change = "dropped"
	Moved   Change = "moved"   // to another time, perhaps with other arguments
	Changed Change = "changed" // in its arguments only
)

// Difference is a decision that the two sides do not share.
type Difference struct {
	Change Change `json:"change"`
	What
	// Old is nil for an added decision, and New for a dropped one.
	Old *Decision `json:"old,omitempty"`
	New *Decision `json:"new,omitempty"`
	// Shift is how much later a moved decision comes.
	Shift knowledge.Seconds `json:"shift_s,omitempty"`
}

// What is a decision apart from its time and arguments.
type What struct {
	Kind    knowledge.Kind   `json:"kind"`
	Name    string           `json:"name"`
	Subject string           `json:"subject"`
	Series  knowledge.Series `json:"series,omitempty"`
	State   knowledge.State  `json:"state"`
}

// newDifference takes the decision that one side made and, unless it is nil, its counterpart.
func newDifference(side Side, decision, counterpart *Decision) Difference {
	d := Difference{What: decision.What, Old: decision, New: counterpart}
	if side == New {
		d.Old, d.New = d.New, d.Old
	}
	switch {
	case d.Old == nil:
		d.Change = Added
	case d.New == nil:
		d.Change = Dropped
	case d.Old.Time.Equal(d.New.Time):
		d.Change = Changed
	default:
		d.Change = Moved
		d.Shift = knowledge.SecondsOf(d.New.Time.Sub(d.Old.Time))
	}
	return d
}

// Reporter shows differences.
type Reporter interface {
	// Describe returns the Text of a [Decision].
	Describe(*knowledge.Decision) (string, error)
	Print(Difference) error
}
