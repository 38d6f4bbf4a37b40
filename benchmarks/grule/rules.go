package main

import (
	"fmt"
	"regexp"

	"github.com/goccy/go-yaml"
	"github.com/hyperjumptech/grule-rule-engine/ast"
	"github.com/hyperjumptech/grule-rule-engine/builder"
	"github.com/hyperjumptech/grule-rule-engine/pkg"
)

// condition is the one form that the benchmark's rules have.
var condition = regexp.MustCompile(`^data\.cpu > ([\d.]+) && data\.temp > ([\d.]+)$`)

// grl matches when a condition starts to hold, which is when a symptom fires.
const grl = `
rule %[1]s {
	when Sample.CPU > %[2]s && Sample.Temp > %[3]s && !(Sample.LastCPU > %[2]s && Sample.LastTemp > %[3]s)
	then Retract("%[1]s");
}`

// compile translates the symptoms of a mapek rule file.
func compile(ruleFile []byte) (*ast.KnowledgeBase, error) {
	var file struct{ Symptoms []struct{ Name, When string } }
	if err := yaml.Unmarshal(ruleFile, &file); err != nil {
		return nil, err
	}
	var source []byte
	for _, symptom := range file.Symptoms {
		limits := condition.FindStringSubmatch(symptom.When)
		if limits == nil {
			return nil, fmt.Errorf("symptom %q: the condition must read data.cpu > X && data.temp > Y", symptom.Name)
		}
		source = fmt.Appendf(source, grl, symptom.Name, limits[1], limits[2])
	}
	const name, version = "thresholds", "1"
	library := ast.NewKnowledgeLibrary()
	if err := builder.NewRuleBuilder(library).BuildRuleFromResource(name, version, pkg.NewBytesResource(source)); err != nil {
		return nil, err
	}
	return library.NewKnowledgeBaseInstance(name, version)
}
