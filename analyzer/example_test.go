package analyzer_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/analyzer"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Package loop wires the components together. This steps the analyzer alone, as a driver does.
func Example() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "crash.yaml", Text: `
events: {crash: {}}
symptoms: [{name: crashed, on: crash, one_off: true}]
requests: [{name: restart, on: crashed, cooldown: 30m}]`})
	if err != nil {
		log.Fatal(err)
	}
	view := knowledge.NewView()
	a, out := analyzer.New(view, set), knowledge.NewOutbox(view)

	crashed := &knowledge.Symptom{Header: knowledge.Header{Name: "crashed", Subject: "mailer", State: knowledge.Firing}, OneOff: true}
	for _, minute := range []int{0, 10, 40} {
		in := knowledge.Record{Time: time.Date(2026, 1, 5, 10, minute, 0, 0, time.UTC), Body: crashed}
		view.Apply(in)
		out.Begin(in)
		if err := a.Step(in, out); err != nil {
			log.Fatal(err)
		}
		for _, record := range out.Records() {
			request, _ := record.Decision()
			fmt.Println(request.Time.Format("15:04"), request.Name, request.State)
		}
	}
	// Output:
	// 10:00 restart raised
	// 10:10 restart suppressed
	// 10:40 restart raised
}
