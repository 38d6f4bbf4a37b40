package testrun

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// TextOptions says what a report shows beside failures, warnings and totals.
type TextOptions struct {
	// Passes lists the tests that passed, and Coverage the rules that no test covers.
	Passes, Coverage bool
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer, show TextOptions) error {
	out := bufio.NewWriter(w)
	for _, result := range r.Tests {
		verdict := "FAIL"
		if result.Passed {
			verdict = "ok  "
		}
		details := result.Details()
		if show.Passes || details != "" {
			fmt.Fprintln(out, humantext.Printable(fmt.Sprintf("%s %s (%s:%d)", verdict, result.Name, result.File, result.Line)))
		}
		for line := range strings.Lines(details) {
			fmt.Fprint(out, "  ", line)
		}
	}
	covered := 0
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, rule := range r.Coverage {
		if rule.Covered {
			covered++
		} else if show.Coverage {
			fmt.Fprintf(table, "not covered\t%s %s\t%s\t%s\n", rule.Kind, rule.Name, humantext.Printable(rule.Rule), rule.lack())
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	switch {
	case len(r.Tests) == 0:
	case len(r.Coverage) == 0: // all its rules are built in
		fmt.Fprintln(out, r.totals())
	default:
		fmt.Fprintf(out, "%s; %d of %s covered\n", r.totals(), covered, humantext.Count(len(r.Coverage), "rule"))
	}
	return out.Flush()
}

func (c *RuleCoverage) lack() string {
	if c.Fired {
		return "it fired, but no passing test expects that"
	}
	return "no test makes it fire"
}

func (r *Report) totals() string {
	totals := humantext.Count(r.Passed, "test") + " passed"
	if r.Failed > 0 {
		totals = fmt.Sprintf("%d of %s failed", r.Failed, humantext.Count(len(r.Tests), "test"))
	}
	if r.Skipped > 0 {
		totals += fmt.Sprintf(", %d left out", r.Skipped)
	}
	if len(r.Unusable) > 0 {
		totals += ", " + humantext.Count(len(r.Unusable), "file") + " could not be run"
	}
	return totals
}

// Details returns the failures and warnings as lines that are safe on a terminal, or "".
func (r *Result) Details() string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(humantext.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	for _, failure := range r.Failures {
		line("%s:%d:%s", r.File, failure.Line, optional(" ", failure.Message))
		if failure.Expected != "" {
			line("  expected  %s", failure.Expected)
			line("  actual    %s", failure.Actual)
		}
		for _, seen := range failure.Seen {
			line("  seen      %s", seen)
		}
		for _, look := range failure.Looks {
			look.describe(line)
		}
	}
	for _, warning := range r.Warnings {
		line("%s:%d: warning: %s", r.File, warning.Line, warning.Message)
	}
	return text.String()
}

func (l *Look) describe(line func(format string, args ...any)) {
	line("  %-8s  %s for %s, last at %s%s", l.Kind, l.Name, l.Subject, l.At, optional(", ", l.Rule))
	const indent = "              "
	if l.Condition != "" {
		line(indent+"%s is %v", strings.Join(strings.Fields(l.Condition), " "), l.Result)
	}
	for _, field := range l.Values {
		line(indent+"%s = %v", field.Name, field.Value)
	}
	if l.Note != "" {
		line(indent+"%s", l.Note)
	}
}
