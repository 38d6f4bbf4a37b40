// Package explain says why a decision was made, or why none was. It decides nothing itself: all
// that it knows, it hears from the loop.
package explain

import (
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

// Source goes through a log from its start, up to and including a time, or to its end if that is
// zero. It may be called more than once, and must tell the same story each time.
type Source func(until time.Time, listener Listener) error

// Listener hears a log. The verdicts that led to a decision come before it.
type Listener struct {
	// Decision also hears operators' orders, if the log has any.
	Decision func(knowledge.Decision)
	// Verdict is nil when none are needed. The place is that of the event looked at, if it has one.
	Verdict func(knowledge.Verdict, events.Place)
	// Subjects are the only ones for which the verdicts of symptom rules are needed.
	Subjects map[string]bool
}

// ruleKey names a rule.
type ruleKey struct {
	kind knowledge.Kind
	name string
}

var isTrue = knowledge.Bool(true)
