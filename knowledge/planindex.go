package knowledge

import (
	"cmp"
	"iter"
	"slices"
)

// indexedStep is a step of a running plan.
type indexedStep struct {
	plan *Plan
	step *Step
}

// PlansAbout lists, by id, the running plans with a step that has a host or task as its subject, or
// that takes a task off that host. The step may have ended. The view must not change meanwhile.
func (v *View) PlansAbout(name string) iter.Seq[*Plan] {
	return func(yield func(*Plan) bool) {
		var last *Plan
		for _, each := range v.stepsAbout(name) {
			if each.plan != last && !yield(each.plan) {
				return
			}
			last = each.plan
		}
	}
}

// stepsAbout returns the steps for [View.PlansAbout], by their plans' ids and then in each plan's order.
func (v *View) stepsAbout(name string) []indexedStep {
	if v.stepIndex == nil {
		v.stepIndex = map[string][]indexedStep{}
		for plan := range v.Plans() {
			v.indexSteps(plan)
		}
	}
	return v.stepIndex[name]
}

// replacePlan is the only writer of plans, so that the indexes follow each change. A nil plan ends the one with the id.
func (v *View) replacePlan(id ID, plan *Plan) {
	before := v.Plan(id)
	if plan == nil {
		v.plans.delete(string(id))
	} else {
		v.plans.put(string(id), plan)
	}
	if v.stepIndex == nil {
		return
	}
	v.unindexSteps(before)
	v.indexSteps(plan)
	v.redirectTasksOf(before)
	v.redirectTasksOf(plan)
}

// indexedNames yields each step of a plan, which may be nil, with each name under which it is listed.
func indexedNames(plan *Plan) iter.Seq2[string, *Step] {
	return func(yield func(string, *Step) bool) {
		for i := 0; plan != nil && i < len(plan.Steps); i++ {
			step := &plan.Steps[i]
			if !yield(step.Subject, step) {
				return
			}
			if from := step.Leaves(); from != "" && !yield(from, step) {
				return
			}
		}
	}
}

func (v *View) indexSteps(plan *Plan) {
	// It finds the place after the plan's own earlier steps.
	afterOwn := func(other indexedStep, id ID) int { return cmp.Or(cmp.Compare(other.plan.ID, id), -1) }
	for name, step := range indexedNames(plan) {
		steps := v.stepIndex[name]
		at, _ := slices.BinarySearchFunc(steps, plan.ID, afterOwn)
		v.stepIndex[name] = slices.Insert(steps, at, indexedStep{plan, step})
	}
}

func (v *View) unindexSteps(plan *Plan) {
	for name := range indexedNames(plan) {
		steps := slices.DeleteFunc(v.stepIndex[name], func(each indexedStep) bool { return each.plan == plan })
		if len(steps) == 0 {
			delete(v.stepIndex, name)
		} else {
			v.stepIndex[name] = steps
		}
	}
}
