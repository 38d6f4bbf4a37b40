package planner

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/timers"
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

// Revisit has a goal come back in a round at a later time, or sooner if its rule raises another
// for the same subject, which then takes its place. Meanwhile it needs no answer.
func (r *Round) Revisit(goal *Goal, at time.Time) {
	if !at.After(r.Now) {
		at = r.Now.Add(time.Nanosecond)
	}
	goal.answered = true
	r.planner.forget(goal)
	r.planner.parked[goal.key()] = goal
	r.planner.revisits.Set(&goal.revisit, at, goal)
}

type goalKey struct{ rule, subject string }

func (g *Goal) key() goalKey { return goalKey{g.origin.Name, g.Subject} }

// parking holds the goals that strategies have asked to see again.
type parking struct {
	parked   map[goalKey]*Goal
	revisits timers.Queue[*Goal]
}

// forget drops the parked goal of the same rule and subject, if there is one.
func (p *parking) forget(goal *Goal) {
	if parked := p.parked[goal.key()]; parked != nil {
		p.revisits.Cancel(&parked.revisit)
		delete(p.parked, goal.key())
	}
}

func (p *parking) takeDue(now time.Time) (due []*Goal) {
	for p.revisits.Due(now, true) {
		goal, _ := p.revisits.Take()
		delete(p.parked, goal.key())
		goal.answered, due = false, append(due, goal)
	}
	return due
}
