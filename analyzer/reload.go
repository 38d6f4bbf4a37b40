package analyzer

import (
	"fmt"
	"maps"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// reload changes to another rule set. An unchanged rule repeats when it would have, and a new or
// changed one a whole interval from now. A cooldown lasts as long as its rule's name, so that
// editing a rule does not let it act twice in a row.
func (a *Analyzer) reload(record *knowledge.RuleSet, now time.Time) error {
	set, err := a.set.Update(record)
	if err != nil {
		return fmt.Errorf("new rule set: %w", err)
	}
	if set == a.set {
		return nil
	}
	compiled, before := set.Program(), a.repeats
	a.set, a.repeats = set, newSchedule(compiled)

	for symptom := range a.view.Symptoms() {
		if symptom.State != knowledge.Firing {
			continue
		}
		for _, rule := range compiled.RequestsOn[symptom.Name] {
			due := now.Add(rule.Repeat)
			if old := before.tries[key{rule.Name, symptom.Subject}]; old != nil && old.rule.Digest == rule.Digest {
				due = old.due
			}
			a.repeats.add(rule, symptom, due)
		}
	}

	cools := map[string]bool{}
	for _, rule := range compiled.Requests {
		cools[rule.Name] = rule.Cooldown > 0
	}
	maps.DeleteFunc(a.raised, func(k key, _ time.Time) bool { return !cools[k.rule] })
	return nil
}
