package testrun

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/tool/testfile"
)

// failure puts an unmet expectation into words.
func (w *watcher) failure() Failure {
	failure := Failure{Line: w.Line, Expected: w.expected(), Actual: often(w.count), Looks: w.looks()}
	if w.Holds {
		failure.Actual = string(w.state.State)
		if len(w.seen) > 0 {
			failure.Actual += " since " + since(w.state.Time) + optional(": ", w.state.Reason)
		}
		return failure
	}
	for _, d := range w.seen {
		failure.Seen = append(failure.Seen,
			fmt.Sprintf("at %s for %s: %s%s%s",
				since(d.Time), d.Series.Of(d.Subject), d.State, optional(" with ", d.With.String()), optional(": ", d.Reason)))
	}
	return failure
}

func (w *watcher) expected() string {
	what := testfile.Noun(w.Kind) + " " + w.Name + optional(" for ", w.Keys.Of(w.Subject)) + " " +
		string(w.State) + optional(" with ", w.Fields.String())
	if w.Reason != "" {
		what += fmt.Sprintf(" for a reason with %q", w.Reason)
	}
	switch {
	case w.Holds:
	case w.Count == testfile.AtLeastOne:
		what += " at least once"
	default:
		what += " " + often(w.Count)
	}
	switch at := duration.Format(w.At); {
	case w.From == w.At:
		return what + " at " + at
	case w.From == 0 && !w.Holds:
		return what + " by " + at
	default:
		return what + " from " + duration.Format(w.From) + " to " + at
	}
}

func often(count int) string { return humantext.Count(count, "time") }

// since writes a time as test files do.
func since(at time.Time) string { return duration.Format(at.Sub(testfile.Start)) }

// optional returns text after its lead-in, or nothing.
func optional(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
