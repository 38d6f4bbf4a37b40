package rules_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

func ExampleLoad() {
	set, err := rules.Load("testdata/hot.yaml")
	if err != nil {
		log.Fatal(err)
	}
	// The set goes to a loop, as loop.Options{Rules: set}. It has brought along what it includes.
	for _, file := range set.Record().Files {
		fmt.Println(file.Name)
	}
	// Output:
	// hot.yaml
	// builtin/energy.yaml
}

func ExampleParse() {
	_, err := rules.Parse(knowledge.RuleFile{Name: "cpu.yaml", Text: `
events:
  cpu_usage: {value: number}
symptoms:
  - {name: idle, on: cpu_usage, when: data.valeu < 15}
`})
	if mistakes, ok := errors.AsType[rules.Mistakes](err); ok {
		for _, mistake := range mistakes {
			fmt.Printf("line %d: %s\n", mistake.Line, mistake.Message)
		}
	}
	// Output:
	// line 5: symptom "idle": no field "valeu" (try "value")
}

func ExampleCheck() {
	mistakes, warnings, err := rules.Check(loop.Strategies(), "testdata/hot.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(mistakes), "mistakes")
	for _, warning := range warnings {
		fmt.Println(warning)
	}
	// Output:
	// 0 mistakes
	// testdata/hot.yaml:7:12: request "cool_down": no plan answers it, so nothing is done: add a plan with `on: cool_down`
}
