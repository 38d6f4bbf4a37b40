package loop_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const coolingRules = `
events:
  temperature: {celsius: number}
symptoms:
  - {name: hot, on: temperature, when: data.celsius > 80}
requests:
  - {name: cool_down, on: hot}
plans:
  - {name: more_air, on: cool_down, steps: [{do: set_fan, with: {percent: 100}}]}
`

func temperature(host string, celsius float64) knowledge.Event {
	return knowledge.Event{Type: "temperature", Subject: host, Data: knowledge.Data{{Name: "celsius", Value: knowledge.Number(celsius)}}}
}

// fans is a [loop.Dispatcher].
type fans chan string

func (f fans) Dispatch(_ context.Context, action *knowledge.Action) error {
	f <- fmt.Sprint(action.Name, " ", action.Subject, " ", action.With)
	return nil
}

func ExampleStart() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "cooling.yaml", Text: coolingRules})
	if err != nil {
		log.Fatal(err)
	}
	ctx, done := context.Background(), make(fans, 1)
	live, err := loop.Start(ctx, loop.LiveOptions{
		Options: loop.Options{Rules: set},
		Effectors: []loop.Effector{{
			Effector:   knowledge.Effector{Name: "fans", Actions: []string{"set_fan"}, Mode: knowledge.ModeAct},
			Dispatcher: done,
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := live.Submit(ctx, temperature("n1", 60), temperature("n2", 85)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(<-done)
	if err := live.Close(); err != nil {
		log.Fatal(err)
	}
	// Output: set_fan n2 percent=100
}

func ExampleNewReplay() {
	set, err := rules.Parse(knowledge.RuleFile{Name: "cooling.yaml", Text: coolingRules})
	if err != nil {
		log.Fatal(err)
	}
	replay, err := loop.NewReplay(loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
		if d, ok := record.Decision(); ok {
			fmt.Println(d.Time.Format("15:04"), d.Kind, d.Name, d.State)
		}
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	for minute, celsius := range []float64{70, 85, 75} {
		event := temperature("n1", celsius)
		event.Time = time.Date(2026, 1, 5, 10, minute, 0, 0, time.UTC)
		if err := replay.Feed(event); err != nil {
			log.Fatal(err)
		}
	}
	if err := replay.Finish(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 10:01 symptom hot firing
	// 10:01 request cool_down raised
	// 10:01 plan more_air planned
	// 10:01 action set_fan observed
	// 10:02 symptom hot inactive
}
