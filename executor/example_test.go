package executor_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/knowledge"
)

// Package loop wires the components together. This steps the executor alone, as a driver does.
func Example() {
	view := knowledge.NewView()
	e, out := executor.New(view), knowledge.NewOutbox(view)

	for _, body := range []knowledge.Body{
		&knowledge.Effectors{List: []knowledge.Effector{{Name: "services", Actions: []string{"restart"}, Mode: knowledge.ModeApprove}}},
		&knowledge.Plan{
			Header: knowledge.Header{Name: "revive", Subject: "mailer", State: knowledge.Planned, ID: "p1"},
			Steps:  []knowledge.Step{{ID: "s1", Do: "restart", Subject: "mailer"}},
		},
		&knowledge.Command{Order: knowledge.OrderApprove, Plan: "p1", By: "ops"},
		&knowledge.Result{Action: "s1"},
	} {
		in := knowledge.Record{Time: time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC), Body: body}
		view.Apply(in)
		out.Begin(in)
		if err := e.Step(in, out); err != nil {
			log.Fatal(err)
		}
		for _, record := range out.Records() {
			d, _ := record.Decision()
			fmt.Printf("%s: %s %s %s\n", body.Kind(), d.Kind, d.Name, d.State)
		}
	}
	// Output:
	// plan: plan revive awaiting
	// command: plan revive approved
	// command: action restart started
	// result: action restart done
	// result: plan revive done
}
