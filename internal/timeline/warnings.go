package timeline

import (
	"fmt"

	"github.com/mapek-project/mapek/monitor"
)

// Warnings says what in the monitor's counts may have kept a rule from doing what its author meant.
func Warnings(counts monitor.Counts) (warnings []string) {
	warn := func(format string, args ...any) {
		warnings = append(warnings, Printable(fmt.Sprintf(format, args...)))
	}
	for _, drop := range counts.Dropped {
		if drop.Reason == monitor.Undeclared {
			warn("ignored %s of type %q, which no rule file declares", Count(drop.Events, "event"), drop.Name)
		}
	}
	for _, rule := range counts.Rules {
		if rule.Errors > 0 {
			warn("%s: %s %q had %s, first: %s", rule.Place, rule.Kind, rule.Name, Count(rule.Errors, "error"), rule.FirstError)
		}
		if rule.Unknown > 0 {
			warn("%s: %s %q could not judge %s: a value that it needs was missing",
				rule.Place, rule.Kind, rule.Name, Count(rule.Unknown, "event"))
		}
		if rule.Gaps > 0 {
			warn("%s: symptom %q has a sensor slower than its stale_after, so `for` started again %s; "+
				"raise stale_after, or sample more often", rule.Place, rule.Name, Count(rule.Gaps, "time"))
		}
	}
	return warnings
}
