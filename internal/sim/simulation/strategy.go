package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/rules"
)

// RuleSetOf returns the name of a strategy's built-in rule set. Any other name is returned as it is.
func RuleSetOf(strategy string) string {
	for _, kind := range kinds {
		if known, ok := kind.builtin(strategy); ok {
			return cmp.Or(known.Rules, known.Name)
		}
	}
	return strategy
}

func (k *Kind) builtin(name string) (planner.Preset, bool) {
	for _, known := range k.strategies {
		if strings.EqualFold(name, known.Name) || name != "" && name == known.Rules {
			return known, true
		}
	}
	return planner.Preset{}, false
}

// Strategy is a named rule set to run.
type Strategy struct {
	Name     string
	Rules    *rules.Set
	governor string
	// summary is its preset's, and empty for a user's rules that run alone.
	summary string
	// rival is set for another's strategy as it was published, with none of the user's rules.
	rival bool
	// own are the params that came with its name. They win over those given to all strategies.
	own []Param
}

// Summary says in a sentence what the strategy does.
func (s Strategy) Summary() string {
	if s.summary != "" {
		return s.summary
	}
	var called []string
	for _, plan := range program.Of(s.Rules).Plans {
		if plan.Strategy != "" && !slices.Contains(called, plan.Strategy) {
			called = append(called, plan.Strategy)
		}
	}
	if len(called) == 0 {
		return "Your own rules, whose plans list their steps."
	}
	return "Your own rules, which plan with " + strings.Join(called, " and ") + "."
}

// minimizes returns what its rules are set to save: energy, cost or carbon. It is empty if they have no such param.
func (s Strategy) minimizes() string {
	goal, _ := program.Of(s.Rules).Params.Get("minimize").Text()
	return goal
}

// strategy returns a built-in strategy, or the default for "". Its name may go on with params,
// as in idle-timeout:idle=5m.
func (k *Kind) strategy(text string) (Strategy, error) {
	text = cmp.Or(strings.TrimSpace(text), k.strategies[0].Name)
	words := strings.Split(text, ":")
	known, ok := k.builtin(words[0])
	if !ok {
		return Strategy{}, k.unknown(words[0])
	}
	strategy := Strategy{
		Name: text, summary: known.Summary, governor: known.Governor, rival: known.Name != k.strategies[0].Name,
	}
	for _, param := range known.Params {
		strategy.own = append(strategy.own, Param{Name: param.Name, Value: param.Value.String(), Flag: "--strategy"})
	}
	for _, word := range words[1:] {
		param, err := ParseParam("--strategy "+text, word)
		if err != nil {
			return Strategy{}, err
		}
		strategy.own = append(strategy.own, param)
	}
	file, _ := rules.Builtin(RuleSetOf(known.Name)) // a test runs them all
	var err error
	strategy.Rules, err = rules.Parse(file)
	return strategy, err
}

func (k *Kind) unknown(name string) error {
	for _, other := range kinds {
		if _, ok := other.builtin(name); ok {
			return fmt.Errorf("the strategy %s is for %s; for %s there are %s",
				name, other.Name, k.Name, strings.Join(k.Strategies(), ", "))
		}
	}
	return fmt.Errorf("no strategy %q for %s%s", name, k.Name, suggest.For(name, k.Strategies()))
}

// Choose returns the one strategy of a run: a built-in one, a user's rule file or folder, or both
// together. Either may be empty.
func (k *Kind) Choose(name, rulesPath string) (Strategy, error) {
	strategy, err := k.strategy(name)
	if err != nil || rulesPath == "" {
		return strategy, err
	}
	own, err := rules.Load(rulesPath)
	if err != nil || name == "" {
		return Strategy{Name: rulesPath, Rules: own}, err
	}
	return strategy.with(own)
}

// Field returns the strategies of a comparison: the built-in ones named, or else all of them, and
// then the user's rule sets.
func (k *Kind) Field(names, rulesPaths []string) (field []Strategy, err error) {
	if len(names) == 0 {
		names = k.Strategies()
	}
	for _, name := range names {
		strategy, err := k.strategy(name)
		if err != nil {
			return nil, err
		}
		field = append(field, strategy)
	}
	for _, path := range rulesPaths {
		own, err := rules.Load(path)
		if err != nil {
			return nil, err
		}
		field = append(field, Strategy{Name: path, Rules: own})
	}
	return field, nil
}

// with returns the built-in strategy run by a user's rules. Unless those already call on it,
// they are added to its own.
func (s Strategy) with(own *rules.Set) (Strategy, error) {
	s.rival = false
	name, _, _ := strings.Cut(s.Name, ":")
	file, files := s.Rules.Record().Files[0], own.Record().Files
	file.Name = "builtin/" + file.Name // as include names it
	if slices.ContainsFunc(files, func(f knowledge.RuleFile) bool { return f.Text == file.Text }) ||
		slices.ContainsFunc(program.Of(own).Plans, func(plan *program.Plan) bool { return plan.Strategy == name }) {
		s.Rules = own
		return s, nil
	}
	var err error
	s.Rules, err = rules.Parse(append(files, file)...)
	return s, err
}

// Tune gives each strategy the params that its rules have. One that suits none is an error.
func Tune(strategies []Strategy, params []Param) error {
	for _, param := range params {
		if !slices.ContainsFunc(strategies, func(s Strategy) bool { return param.suits(s.Rules) }) {
			return param.unknownTo(strategies)
		}
	}
	for i, s := range strategies {
		suited := slices.DeleteFunc(slices.Clone(params), func(p Param) bool { return !p.suits(s.Rules) })
		tuned, err := withParams(s, append(suited, s.own...))
		if err != nil {
			return err
		}
		strategies[i].Rules = tuned
	}
	return nil
}
