package planner

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Description is what the commands know about a built-in strategy.
type Description struct {
	// Name is the one that plan rules use.
	Name string
	New  func() Strategy
	Work Work
	// Actions are those that its plans need, apart from the ones that place and move tasks.
	Actions []string
	Presets []Preset
}

// Work is a kind of work that strategies manage.
type Work int

// The kinds of work.
const (
	WorkTasks Work = iota // that can move, such as virtual machines and pods
	WorkBatchJobs
	WorkFPGATasks
	WorkWorkflows
	WorkPods // for strategies that need a scheduler to place the tasks
)

// Preset is a way to run a strategy, which --strategy can name.
type Preset struct {
	Name string
	// Summary says in a sentence what it does, for a reader who has not heard of it.
	Summary string
	// Rules is its file in rules/builtin, if that has another name.
	Rules string
	// Governor is part of the strategy as published.
	Governor string
	// Params tell it from the other presets of its rule set.
	Params knowledge.Data
}

// Needs lists the actions that the strategy's plans need in a placement mode.
func (d Description) Needs(placement knowledge.Placement) []string {
	if d.Work != WorkTasks && d.Work != WorkPods {
		return d.Actions
	}
	return slices.Concat(d.Actions, placement.Actions())
}
