package standby_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// The loop has the strategy built in, and the rule set batch uses it. Here a job waits for a sleeping node.
func Example() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "own.yaml", Text: "include: [batch]"})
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
		knowledge.HostFact{Name: "n1", State: knowledge.HostOff, Hardware: hardware}.Event(now),
		knowledge.NodeFact{Host: "n1", Queue: "main"}.Event(now),
		knowledge.JobFact{Name: "render", Queue: "main", State: knowledge.JobWaiting, Cores: 2}.Event(now),
		knowledge.QueueFact{Name: "main", Waiting: 1}.Event(now),
	} {
		if err := replay.Feed(event); err != nil {
			log.Fatal(err)
		}
	}
	if err := replay.Finish(); err != nil {
		log.Fatal(err)
	}
	// Output: wake n1
}
