package fpga_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// The loop has the strategy built in, and the rule set fpga uses it. Here a task comes to a blank node.
func Example() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "own.yaml", Text: "include: [fpga]"})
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
	for _, event := range []knowledge.Event{
		(&knowledge.Configuration{Name: "fft", Area: 1200, Load: 2, Slowdown: 2}).Event(now),
		(&knowledge.FPGA{Host: "f1", Area: 2500}).Event(now),
		knowledge.HostFact{Name: "f1", State: knowledge.HostOn}.Event(now),
		(&knowledge.FPGATaskFact{FPGATask: knowledge.FPGATask{Name: "scan", Configuration: "fft", Duration: 90}}).Event(now),
	} {
		if err := replay.Feed(event); err != nil {
			log.Fatal(err)
		}
	}
	if err := replay.Finish(); err != nil {
		log.Fatal(err)
	}
	// Output: load fft on f1 and run scan
}
