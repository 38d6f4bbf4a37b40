package analyzer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

func (a *Analyzer) reload(record *knowledge.RuleSet) error {
	set, err := a.set.Update(record)
	if err != nil {
		return fmt.Errorf("new rule set: %w", err)
	}
	if set != a.set {
		a.adopt(set)
	}
	return nil
}

// adopt changes to a rule set. An unchanged rule goes on as it would have. A cooldown lasts as
// long as its rule's name, so that editing a rule does not let it act twice in a row.
func (a *Analyzer) adopt(set *rules.Set) {
	old := map[string]*watch{}
	for _, w := range a.watches {
		old[w.Name] = w
	}
	a.set, a.watches = set, map[*program.Request]*watch{}
	var added []*watch
	for order, rule := range program.Of(set).Requests {
		w := old[rule.Name]
		if w != nil && w.Digest == rule.Digest {
			delete(old, rule.Name)
		} else {
			raised := new(expiring.Map[cooldown])
			if w != nil {
				raised = w.raised
			}
			w = &watch{members: map[memberKey]*member{}, situations: map[string]*situation{}, raised: raised}
			added = append(added, w)
		}
		w.assign(rule, order)
		a.watches[rule] = w
	}
	for _, gone := range old {
		for _, s := range gone.situations {
			a.tries.Cancel(&s.try)
		}
		for _, m := range gone.members {
			a.lapses.Cancel(&m.lapse)
		}
	}
	for _, w := range added {
		a.catchUp(w)
		if edited := old[w.Name]; edited != nil {
			a.carryOverTries(w, edited)
		}
	}
}

func (w *watch) assign(rule *program.Request, order int) {
	w.Request, w.order = rule, order
	w.roles = slices.Concat([]*program.Symptom{rule.On}, rule.Together, rule.Without)
	w.roleKeys, w.sequenceKeys = nil, nil
	for _, symptom := range w.roles {
		w.roleKeys = append(w.roleKeys, sharedKeys(rule.On, symptom))
	}
	if rule.By == nil {
		w.sequenceKeys = sharedKeys(rule.On, rule.After...)
	}
}

// carryOverTries gives an edited rule the tries that its old version had put off for a wait or a cooldown.
func (a *Analyzer) carryOverTries(w, edited *watch) {
	for _, key := range slices.Sorted(maps.Keys(edited.situations)) {
		before, s := edited.situations[key], w.situations[key]
		if s == nil || !s.Holds || !before.Fresh && !before.Owed {
			continue
		}
		s.Fresh, s.Owed = before.Fresh, before.Owed
		due := a.now
		if before.Fresh {
			due, _ = before.try.At()
		}
		a.tries.Set(&s.try, due, s)
	}
}

// catchUp shows a new rule the symptoms that are there already. It raises nothing for them until
// its first repeat, or until they change.
func (a *Analyzer) catchUp(w *watch) {
	for symptom := range a.view.Symptoms() {
		role := w.roleOf(symptom.Name)
		if w.OnClear && role == roleOn {
			continue
		}
		if role >= 0 && (symptom.State == knowledge.Firing || symptom.State == knowledge.Stale && w.mustBeWithout(role)) {
			a.admit(w, role, symptom)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(w.situations)) {
		s := w.situations[key]
		s.Holds = s.complete() && s.obstacle() == nil
		if s.Holds && w.Repeat > 0 {
			a.tries.Set(&s.try, a.now.Add(w.Repeat), s)
		}
	}
}
