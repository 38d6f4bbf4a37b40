package knowledge_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// A collector describes a cluster with the events that facts turn into.
func ExampleLoadFact_Event() {
	event := knowledge.LoadFact{Host: "n1", Percent: 12.5, Watts: 104}.Event(time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC))
	text, err := json.Marshal(event)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(text))
	// Output: {"type":"mapek.load","subject":"n1","time":"2026-01-05T10:00:00Z","data":{"percent":12.5,"watts":104}}
}

// A missing field is unknown, which is neither 0 nor false.
func ExampleData_Get() {
	data := knowledge.Data{{Name: "percent", Value: knowledge.Number(0)}}
	fmt.Println(data.Get("percent").Known(), data.Get("watts").Known())
	// Output: true false
}

func ExampleView() {
	view := knowledge.NewView()
	view.Apply(knowledge.Record{Body: &knowledge.Facts{
		Hosts: []knowledge.HostFact{{Name: "n1", State: knowledge.HostOn}, {Name: "n2", State: knowledge.HostOff}},
		Tasks: []knowledge.TaskFact{{Name: "web", State: knowledge.TaskRunning, Host: "n1"}},
	}})
	for host := range view.Hosts() {
		fmt.Println(host.Name, host.State, view.Occupancy(host.Name).Tasks)
	}
	// Output:
	// n1 on 1
	// n2 off 0
}
