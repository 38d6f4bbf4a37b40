package main

import (
	"bufio"
	"errors"
	"io"

	"github.com/goccy/go-json"
	"github.com/hyperjumptech/grule-rule-engine/ast"
	"github.com/hyperjumptech/grule-rule-engine/engine"
)

type event struct {
	Time, Subject string
	Data          reading
}

type reading struct{ CPU, Temp float64 }

// sample is the fact that rules read. It has the host's previous reading, which spares grule
// keeping state, as CLIPS is spared.
type sample struct{ CPU, Temp, LastCPU, LastTemp float64 }

// firing is the part of a line of `mapek replay --json` that says what fired.
type firing struct {
	Time    string `json:"time"`
	Name    string `json:"name"`
	Subject string `json:"subject"`
	State   string `json:"state"`
}

// replay writes a line for each firing. It uses grule at its fastest: one knowledge base and one
// data context serve every event, and FetchMatchingRules looks at each rule once, where Execute
// would look at all of them again after each firing.
func replay(base *ast.KnowledgeBase, events io.Reader, w io.Writer) error {
	var fact sample
	facts := ast.NewDataContext()
	if err := facts.Add("Sample", &fact); err != nil {
		return err
	}
	grule := engine.NewGruleEngine()
	grule.ReturnErrOnFailedRuleEvaluation = true
	lines, out := bufio.NewScanner(events), bufio.NewWriter(w)
	encoder, last := json.NewEncoder(out), map[string]reading{}
	for lines.Scan() {
		var e event
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			return err
		}
		before := last[e.Subject]
		fact, last[e.Subject] = sample{e.Data.CPU, e.Data.Temp, before.CPU, before.Temp}, e.Data
		matches, err := grule.FetchMatchingRules(facts, base)
		if err != nil {
			return err
		}
		for _, rule := range matches {
			if err := encoder.Encode(firing{e.Time, rule.RuleName, e.Subject, "firing"}); err != nil {
				return err
			}
		}
	}
	return errors.Join(lines.Err(), out.Flush())
}
