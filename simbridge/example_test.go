package simbridge_test

import (
	"fmt"
	"log"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// A strategy gets its model from planner.Round.Model. This one is built by hand.
func ExampleModel_Compare() {
	hardware := &knowledge.Hardware{
		Cores: 4, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}},
	}
	running := simbridge.Outlook{On: true, Step: hardware.Frequency(1)}
	a := &simbridge.Host{Name: "a", Hardware: hardware, Outlook: running}
	b := &simbridge.Host{Name: "b", Hardware: hardware, Outlook: running}
	web := &simbridge.Task{Name: "web", Host: a, Demand: simbridge.Demand{Mean: 1000}}
	db := &simbridge.Task{Name: "db", Host: b, Demand: simbridge.Demand{Mean: 1000}}
	model := simbridge.NewModel([]*simbridge.Host{a, b}, []*simbridge.Task{web, db})

	nothing, prices, err := model.Compare(simbridge.Terms{Horizon: 3600}, []simbridge.Candidate{{
		Summary: "empty b",
		Changes: []simbridge.Change{{Verb: simbridge.Put, Task: db, Host: a}, {Verb: simbridge.PowerOff, Host: b}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	for _, price := range append(prices, nothing) {
		fmt.Printf("%s: %.2f kWh\n", price.Summary, price.Joules.KWh())
	}
	// Output:
	// empty b: 0.15 kWh
	// do nothing: 0.25 kWh
}
