package planner

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// StepID returns the id of a step in the goal's next plan, for the After of later steps.
func (r *Round) StepID(goal *Goal, index int) knowledge.ID { return stepID(goal.nextID(r.Now), index) }

// Commit answers a goal with steps that the strategy has worked out and priced with an estimator
// of its own. It gives them their ids.
func (r *Round) Commit(goal *Goal, steps []knowledge.Step, prediction *knowledge.Prediction) error {
	return r.commitSteps(goal, steps, prediction, false)
}

// CommitToReplan is [Round.Commit] for a strategy that will plan again if a step fails. See
// [knowledge.Plan.StopOnFailure].
func (r *Round) CommitToReplan(goal *Goal, steps []knowledge.Step, prediction *knowledge.Prediction) error {
	return r.commitSteps(goal, steps, prediction, true)
}

func (r *Round) commitSteps(goal *Goal, steps []knowledge.Step, prediction *knowledge.Prediction, stopOnFailure bool) error {
	if len(steps) == 0 {
		return fmt.Errorf("the plan for %s has no steps", goal.Subject)
	}
	plan := goal.planned(r.Now, steps, prediction)
	plan.StopOnFailure = stopOnFailure
	for i := range steps {
		steps[i].ID = stepID(plan.ID, i)
	}
	plan.Steps = withCordons(r.View, steps)
	r.shared.model = nil // the next one must count these steps
	r.out.Emit(r.Now, plan)
	return nil
}
