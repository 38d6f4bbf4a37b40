package flow_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// The loop has the strategy built in, and the rule set workflows uses it. Here one task follows another.
func Example() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "own.yaml", Text: "include: [workflows]"})
	if err != nil {
		log.Fatal(err)
	}
	replay, err := loop.NewReplay(loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
		if plan, ok := record.Body.(*knowledge.Plan); ok && plan.State == knowledge.Planned {
			fmt.Println(plan.Prediction.Chosen.Summary)
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	now := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	hardware := &knowledge.Hardware{Cores: 4, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}}}
	for _, event := range []knowledge.Event{
		knowledge.HostFact{Name: "n1", State: knowledge.HostOn, Hardware: hardware}.Event(now),
		knowledge.WorkflowTaskFact{Workflow: "report", ID: "count", Runtime: 60}.Event(now),
		knowledge.WorkflowTaskFact{Workflow: "report", ID: "plot", Runtime: 30, After: []knowledge.Dependency{{Task: "count"}}}.Event(now),
		knowledge.WorkflowFact{Name: "report", Tasks: 2}.Event(now),
	} {
		if err := replay.Feed(event); err != nil {
			log.Fatal(err)
		}
	}
	if err := replay.Finish(); err != nil {
		log.Fatal(err)
	}
	// Output: run 2 tasks by least-energy in 90.0 s
}
