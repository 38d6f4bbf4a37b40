package simulation

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/hint"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Param is another value for a param of the rules, as it was typed.
type Param struct {
	Name, Value string
	// Flag is how the user asked for it, for messages.
	Flag string
}

// ParseParam reads NAME=VALUE.
func ParseParam(text string) (Param, error) {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return Param{}, fmt.Errorf("--param %q: write it as NAME=VALUE", text)
	}
	name = strings.TrimSpace(name)
	return Param{Name: name, Value: strings.TrimSpace(value), Flag: "--param " + name}, nil
}

// Tune returns the rules with other values for some params; the last given for a name counts.
// It adds a policy, as an operator would, so a value that the set's own policies forbid is refused.
func Tune(set *rules.Set, params []Param) (*rules.Set, error) {
	if len(params) == 0 {
		return set, nil
	}
	var limits knowledge.Data
	for _, param := range params {
		value, err := param.valueAmong(set.Program().Params)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", param.Flag, err)
		}
		limits = slices.DeleteFunc(limits, func(f knowledge.Field) bool { return f.Name == param.Name })
		limits = append(limits, knowledge.Field{Name: param.Name, Value: value})
	}
	encoded, _ := limits.MarshalJSON() // it cannot fail
	policy := knowledge.RuleFile{Name: "(flags)", Text: "policies: [{name: (flags), limits: " + string(encoded) + "}]"}
	tuned, err := rules.Parse(append(set.Record().Files, policy)...)
	if mistakes, ok := errors.AsType[rules.Mistakes](err); ok {
		return nil, fmt.Errorf("the rules do not load with %v: %s", limits, mistakes[0].Message)
	}
	return tuned, err
}

// valueAmong reads the value as the type that the param has.
func (p Param) valueAmong(declared knowledge.Data) (knowledge.Value, error) {
	switch present := declared.Get(p.Name); present.Type() {
	case knowledge.TypeString:
		return knowledge.String(p.Value), nil
	case knowledge.TypeNumber:
		n, err := strconv.ParseFloat(p.Value, 64)
		if value := knowledge.Number(n); err == nil && value.Known() {
			return value, nil
		}
		return present, fmt.Errorf("needs a number such as %v, not %q", present, p.Value)
	case knowledge.TypeBool:
		b, err := strconv.ParseBool(p.Value)
		if err != nil {
			return present, fmt.Errorf("needs true or false, not %q", p.Value)
		}
		return knowledge.Bool(b), nil
	default:
		names := make([]string, len(declared))
		for i, field := range declared {
			names[i] = field.Name
		}
		return present, fmt.Errorf("these rules have no param %q%s", p.Name, hint.For(p.Name, names))
	}
}
