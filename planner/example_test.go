package planner_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/rules"
)

// rolling restarts all the services that have asked since the last round, one after another.
type rolling struct{}

func (rolling) Check(goal string, _ knowledge.Data) error {
	if goal != "restart" {
		return fmt.Errorf("no goal %q", goal)
	}
	return nil
}

func (rolling) Plan(round *planner.Round) error {
	var after []knowledge.ID
	for _, goal := range round.Goals {
		step := knowledge.Step{Do: "restart", Subject: goal.Subject, After: after}
		after = []knowledge.ID{round.StepID(goal, 0)}
		if err := round.Commit(goal, []knowledge.Step{step}, nil); err != nil {
			return err
		}
	}
	return nil
}

// A program gives its strategies to package loop. This steps the planner alone, as a driver does.
// For a strategy that has the simulator price its candidates, see examples/strategy.
func ExampleStrategy() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "crash.yaml", Text: `
events: {crash: {}}
symptoms: [{name: crashed, on: crash, one_off: true}]
requests: [{name: revive, on: crashed}]
plans: [{name: rolling_restart, on: revive, strategy: rolling, goal: restart}]`})
	if err != nil {
		log.Fatal(err)
	}
	view := knowledge.NewView()
	p, err := planner.New(view, set, map[string]planner.Strategy{"rolling": rolling{}})
	if err != nil {
		log.Fatal(err)
	}
	out := knowledge.NewOutbox(view)
	for _, body := range []knowledge.Body{
		&knowledge.Request{Header: knowledge.Header{Name: "revive", Subject: "mailer", State: knowledge.Raised, ID: "r1"}},
		&knowledge.Request{Header: knowledge.Header{Name: "revive", Subject: "web", State: knowledge.Raised, ID: "r2"}},
		&knowledge.Tick{},
	} {
		in := knowledge.Record{Time: time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC), Body: body}
		view.Apply(in)
		out.Begin(in)
		if err := p.Step(in, out); err != nil {
			log.Fatal(err)
		}
	}
	for _, record := range out.Records() {
		step := record.Body.(*knowledge.Plan).Steps[0]
		fmt.Println(step.Do, step.Subject, "after", len(step.After), "other")
	}
	// Output:
	// restart mailer after 0 other
	// restart web after 1 other
}
