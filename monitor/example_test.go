package monitor_test

import (
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
	"github.com/mapek-project/mapek/rules"
)

// Package loop wires the components together. This steps the monitor alone, as a driver does.
func Example() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "heat.yaml", Text: `
events: {heat: {celsius: number}}
symptoms: [{name: hot, on: heat, when: data.celsius > 80}]`})
	if err != nil {
		log.Fatal(err)
	}
	view := knowledge.NewView()
	m, out := monitor.New(view, set), knowledge.NewOutbox(view)

	in := knowledge.Record{Time: time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC), Body: &knowledge.Events{Batch: []knowledge.Event{
		{Type: "heat", Subject: "n1", Data: knowledge.Data{{Name: "celsius", Value: knowledge.Number(85)}}},
		{Type: "noise", Subject: "n1"},
	}}}
	view.Apply(in)
	out.Begin(in)
	if err := m.Step(in, out); err != nil {
		log.Fatal(err)
	}
	for _, record := range out.Records() {
		if symptom, ok := record.Body.(*knowledge.Symptom); ok {
			fmt.Println(symptom.Name, symptom.Subject, symptom.State, symptom.Values)
		}
	}
	for _, drop := range m.Counts().Dropped {
		fmt.Println("dropped", drop.Events, drop.Name+":", drop.Reason)
	}
	// Output:
	// hot n1 firing data.celsius=85
	// dropped 1 noise: undeclared type
}
