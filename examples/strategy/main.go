// Command strategy adds a strategy of its own to the loop, and replays the arrival of a task.
// The strategy proposes hosts, and the simulator prices them.
package main

import (
	_ "embed"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/rules"
)

//go:embed nearby.yaml
var nearbyRules string

var strategies = map[string]func() planner.Strategy{"nearby": newNearby}

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer) error {
	set, err := rules.Parse(knowledge.RuleFile{Name: "nearby.yaml", Text: nearbyRules})
	if err != nil {
		return err
	}
	replay, err := loop.NewReplay(loop.Options{Rules: set, Strategies: strategies, OnRecord: func(record knowledge.Record) error {
		if plan, ok := record.Body.(*knowledge.Plan); ok && plan.Prediction != nil {
			fmt.Fprintf(out, "chosen     %s, %.2f kWh\n", plan.Prediction.Chosen.Summary, plan.Prediction.Chosen.Joules.KWh())
			for _, price := range plan.Prediction.RunnersUp {
				fmt.Fprintf(out, "runner-up  %s, %.2f kWh\n", price.Summary, price.Joules.KWh())
			}
		}
		return nil
	}})
	if err != nil {
		return err
	}
	for _, event := range arrival(time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)) {
		if err := replay.Feed(event); err != nil {
			return err
		}
	}
	return replay.Finish()
}

// arrival describes three idle hosts, of which the most frugal is in another rack, and a task.
func arrival(at time.Time) (events []knowledge.Event) {
	for _, host := range []struct {
		name, rack string
		fullLoad   knowledge.Watts
	}{{"old", "r1", 300}, {"new", "r1", 180}, {"far", "r2", 120}} {
		hardware := &knowledge.Hardware{Cores: 4, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, host.fullLoad}}}}
		events = append(events,
			knowledge.HostFact{Name: host.name, State: knowledge.HostOn, Hardware: hardware, Labels: map[string]string{"rack": host.rack}}.Event(at),
			knowledge.LoadFact{Host: host.name}.Event(at))
	}
	task := knowledge.TaskFact{
		Name: "index", State: knowledge.TaskWaiting, Reservation: knowledge.Reservation{MIPS: 2000, Cores: 2}, Labels: map[string]string{"rack": "r1"},
	}
	return append(events, task.Event(at))
}
