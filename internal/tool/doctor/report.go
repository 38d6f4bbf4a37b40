package doctor

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// wholeSetup is the part for how the others fit together.
const wholeSetup = "the setup as a whole"

// Report is all that an examination has found.
type Report struct {
	Mode knowledge.Mode `json:"mode"`
	// RulesTested is false if none were given, so that some of their plans may yet be refused.
	RulesTested bool `json:"rules_tested"`
	// These count the findings: Warnings the minor ones.
	Passed   int `json:"passed"`
	Warnings int `json:"warnings"`
	Failed   int `json:"failed"`

	Findings []Finding `json:"findings,omitempty"`
}

// Finding is one about a part of the setup, such as "connector bmc".
type Finding struct {
	Part string `json:"part"`
	connector.Finding
}

// add keeps the findings about the whole after the others.
func (r *Report) add(part string, findings ...finding) {
	for _, f := range findings {
		switch {
		case f.MustFix():
			r.Failed++
		case f.Fix != "":
			r.Warnings++
		default:
			r.Passed++
		}
		at := slices.IndexFunc(r.Findings, func(other Finding) bool { return other.Part == wholeSetup })
		if at < 0 || part == wholeSetup {
			at = len(r.Findings)
		}
		r.Findings = slices.Insert(r.Findings, at, Finding{part, f})
	}
}

// Print shows the findings under their parts, and then a verdict.
func (r *Report) Print(w io.Writer) error {
	out := bufio.NewWriter(w)
	part := ""
	for _, f := range r.Findings {
		if f.Part != part {
			part = f.Part
			fmt.Fprintln(out, humantext.Printable(part))
		}
		mark := "ok"
		line := f.Check
		if f.MustFix() {
			mark = "FAIL"
		} else if f.Fix != "" {
			mark = "warn"
		}
		if f.Detail != "" {
			line += ": " + f.Detail
		}
		fmt.Fprintf(out, "  %-6s%s\n", mark, humantext.Printable(line))
		if f.Fix != "" {
			fmt.Fprintf(out, "        fix: %s\n", humantext.Printable(f.Fix))
		}
	}
	if !r.RulesTested {
		fmt.Fprintln(out, "no rules were tested: give --rules to learn whether the config can carry out their plans")
	}
	fmt.Fprintln(out, r.verdict())
	return out.Flush()
}

func (r *Report) verdict() string {
	counts := fmt.Sprintf("%d passed, %s", r.Passed, humantext.Count(r.Warnings, "warning"))
	switch {
	case r.Failed > 0:
		return fmt.Sprintf("%s, %d to fix", counts, r.Failed)
	case !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Part != wholeSetup }):
		return "nothing to test: the config has no connector, sensor or effector"
	default:
		return fmt.Sprintf("%s: ready to %s", counts, map[knowledge.Mode]string{
			knowledge.ModeObserve: "observe", knowledge.ModeApprove: "act on approval", knowledge.ModeAct: "act",
		}[r.Mode])
	}
}
