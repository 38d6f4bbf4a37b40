package rules

import (
	_ "embed"
	"sync"

	"github.com/mapek-project/mapek/knowledge"
)

//go:embed energy.yaml
var energyText string

var energy = sync.OnceValue(func() *Set {
	set, err := Parse(knowledge.RuleFile{Name: "energy.yaml", Text: energyText})
	if err != nil {
		panic(err) // the file is part of the binary, and tested
	}
	return set
})

// Energy returns the built-in rule set, which places tasks and switches hosts off and on.
func Energy() *Set { return energy() }
