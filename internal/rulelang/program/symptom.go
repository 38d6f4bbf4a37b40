package program

import (
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
)

// Symptom is a rule for the monitor. It has either When or Absent.
type Symptom struct {
	Rule
	On *Event
	// Vars are the values that it names under let.
	Vars expression.Vars
	// Clear is nil when the symptom ends as soon as When is false.
	When, Clear *expression.Condition
	For         time.Duration
	// StaleAfter is 0 for a symptom that never goes stale.
	StaleAfter time.Duration
	Absent     time.Duration
	// Expect names the subjects whose silence counts before they are first heard.
	Expect Expected
	// OneOff fires at every event that meets When, and keeps no state.
	OneOff bool
}

// Expected are the subjects that a symptom expects to hear from.
type Expected struct {
	// Subjects are sorted.
	Subjects []string
	// Cluster adds every host in the knowledge base.
	Cluster bool
}
