package lint

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Strategy is the part of a planner's strategy that judges a plan rule.
type Strategy interface {
	Check(goal string, settings knowledge.Data) error
}

// StrategyMistakes returns the strategies, goals and settings that the planner would refuse.
// The program may be one that has other mistakes.
func StrategyMistakes[S Strategy](compiled *program.Program, files []File, strategies map[string]S) yamlfile.Mistakes {
	l := newLinter(compiled, files)
	names := slices.Sorted(maps.Keys(strategies))
	for _, plan := range compiled.Plans {
		r := l.rule("plan", plan.Rule)
		name := plan.Strategy
		if name == "" || r.Node == nil {
			continue
		}
		if !slices.Contains(names, name) {
			r.report(r.Get("strategy").Place, "no strategy %.60q%s", name, suggest.For(name, names))
			name = suggest.Nearest(name, names) // so that the rest is checked in the same run
		}
		if name != "" && plan.Goal != "" {
			r.checkSettings(strategies[name], plan)
		}
	}
	return l.found
}

// checkSettings asks again without each setting that a strategy refuses, since it names one at a time.
func (r rule) checkSettings(strategy Strategy, plan *program.Plan) {
	// A setting without a value has had its mistake reported.
	settings := slices.DeleteFunc(slices.Clone(plan.Settings), func(f knowledge.Field) bool { return !f.Value.Known() })
	for {
		err := strategy.Check(plan.Goal, settings)
		if err == nil {
			return
		}
		i := firstNamed(settings, err.Error())
		if i < 0 {
			if len(settings) == len(plan.Settings) { // or it may only miss what was taken away
				r.report(r.Get("goal").Place, "%v", err)
			}
			return
		}
		r.report(r.Get("with").KeyPlace(settings[i].Name), "%v", err)
		settings = slices.Delete(settings, i, i+1)
	}
}

// firstNamed returns the index of the setting that a message names first, or -1.
func firstNamed(settings knowledge.Data, message string) int {
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for word := range strings.FieldsFuncSeq(message, between) {
		if i := slices.IndexFunc(settings, func(f knowledge.Field) bool { return f.Name == word }); i >= 0 {
			return i
		}
	}
	return -1
}
