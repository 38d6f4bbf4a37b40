package config

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
	"github.com/mapek-project/mapek/knowledge"
)

type actionBudgetEntry struct {
	Name         setting.Text       `yaml:"name,required"`
	Actions      yamlfile.At[words] `yaml:"actions,required"`
	Hosts        selectorEntry      `yaml:"hosts"`
	AtOnce       quota              `yaml:"at_once"`
	PerMinute    quota              `yaml:"per_minute"`
	PerHour      quota              `yaml:"per_hour"`
	LeastBetween length             `yaml:"least_between"`
}

// defaultActionBudgets returns the budget for each kind of harm. docs/reference/actions.md gives the reason for each.
func defaultActionBudgets() []knowledge.ActionBudget {
	budget := func(name string, harm knowledge.Harm, most knowledge.Quota) knowledge.ActionBudget {
		return knowledge.ActionBudget{Name: name, Harm: harm, AtOnce: most, PerMinute: most}
	}
	return []knowledge.ActionBudget{
		budget("host actions", knowledge.HarmHost, knowledge.Quota{Hosts: 2, Share: 0.1}),
		budget("disruptive actions", knowledge.HarmDisruptive, knowledge.Quota{Hosts: 5}),
		budget("other actions", knowledge.HarmUnknown, knowledge.Quota{Hosts: 100}),
	}
}

// actionBudgetsIn returns a config's own budgets and then the defaults, so that a step which both
// hold names the one that the operator wrote.
func actionBudgetsIn(entries []actionBudgetEntry) []knowledge.ActionBudget {
	defaults := defaultActionBudgets()
	names := map[string]bool{}
	for _, budget := range defaults {
		names[budget.Name] = true
	}
	var budgets []knowledge.ActionBudget
	for i := range entries {
		budgets = append(budgets, entries[i].checked(names))
	}
	return slices.Concat(budgets, defaults)
}

func (e *actionBudgetEntry) checked(names map[string]bool) knowledge.ActionBudget {
	budget := knowledge.ActionBudget{
		Name:    uniqueName("action budget", e.Name, names),
		Actions: somePacedActions(e.Actions),
		Hosts:   e.Hosts.checked(),
	}
	setQuota(&budget.AtOnce.Hosts, &budget.AtOnce.Share, e.AtOnce, mostAtOnce)
	setQuota(&budget.PerMinute.Hosts, &budget.PerMinute.Share, e.PerMinute, mostInPeriod)
	setQuota(&budget.PerHour.Hosts, &budget.PerHour.Share, e.PerHour, mostInPeriod)
	setLength(&budget.LeastBetween, e.LeastBetween, time.Second)
	if e.Name.OK && !e.AtOnce.Given && !e.PerMinute.Given && !e.PerHour.Given && !e.LeastBetween.Given {
		e.Name.Place.Report("action budget %q needs at_once, per_minute, per_hour or least_between", e.Name.Value)
	}
	return budget
}

// somePacedActions is [pacedActions] for a list that would hold nothing back if it were empty.
func somePacedActions(written yamlfile.At[words]) []string {
	if written.OK && len(written.Value) == 0 {
		written.Place.Report("actions is empty: list some")
	}
	return pacedActions(written.Value)
}

// pacedActions checks the names of actions that an action budget or a window can hold back.
func pacedActions(written words) (actions []string) {
	for _, action := range written {
		switch row := knowledge.BuiltInAction(action.Value); {
		case !action.OK:
		case action.Value == "" || action.Value == knowledge.AnyAction:
			action.Place.Report("name each action")
		case row.Capacity == knowledge.AddsHost || row.Capacity == knowledge.RemovesHost:
			action.Place.Report("%s is held by budget, groups and the windows that list no actions", action.Value)
		case row.LiftsMark():
			action.Place.Report("%s is never held back, since it only gives back what the loop took", action.Value)
		default:
			actions = append(actions, action.Value)
		}
	}
	return actions
}

// checkActionNames reports a name that looks like a misspelling of a listed action, since its limit would hold
// nothing back.
func (e *safetyEntry) checkActionNames(listed []string) {
	if slices.Contains(listed, knowledge.AnyAction) {
		return
	}
	named := slices.Clone(e.Harmless)
	for i := range e.ActionBudgets {
		named = append(named, e.ActionBudgets[i].Actions.Value...)
	}
	for i := range e.Calendar {
		named = append(named, e.Calendar[i].Actions.Value...)
	}
	for _, action := range named {
		if meant := suggest.Misspelt(action.Value, listed); meant != "" {
			action.Place.Report("no effector lists the action %q (try %q)", action.Value, meant)
		}
	}
}
