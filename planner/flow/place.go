package flow

import (
	"fmt"
	"math"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// place answers a goal with a plan for what remains of its run, or with what stands in the way.
func (s *strategy) place(round *planner.Round, goal *planner.Goal, r *run) error {
	settings, err := readSettings(goal.Settings)
	if err != nil {
		return err
	}
	if deadline := &settings.options.Deadline; *deadline > 0 {
		*deadline = max(*deadline-round.Now.Sub(r.Submitted).Seconds(), math.SmallestNonzeroFloat64)
	}
	v, err := s.survey(r, round.View, round.Now)
	if err != nil {
		block(round, goal, r, err)
		return nil
	}
	chosen, err := v.choose(settings)
	if err != nil {
		block(round, goal, r, err)
		return nil
	}
	if r.Trouble != "" {
		chosen.prediction.Chosen.Summary += ", since " + r.Trouble
	}
	r.Unplanned, r.Obstacle, r.Queued = false, "", v.queued
	if len(chosen.Placements) == 0 { // only a spare copy was lost
		return s.pursue(round, goal)
	}
	if chosen.late() {
		round.Decline(goal, fmt.Sprintf("no schedule was found that ends within %.1f s, so the shortest runs instead", chosen.deadline))
	}
	w := stepWriter{survey: v, settings: settings, id: func(index int) knowledge.ID { return round.StepID(goal, index) }}
	w.write(chosen.Schedule)
	for i, step := range w.bookings {
		s.Booked++
		step.Order, r.Steps[w.steps[i].ID] = s.Booked, step
	}
	r.Waiting = len(w.steps)
	round.Revisit(goal, round.Now.Add(patience))
	return round.CommitToReplan(goal, w.steps, chosen.prediction)
}

// block has a run wait for the cluster to change, and says why if that is news.
func block(round *planner.Round, goal *planner.Goal, r *run, obstacle error) {
	if r.Obstacle == "" {
		r.BlockedSince = round.Now
	}
	if r.Obstacle != obstacle.Error() {
		r.Obstacle = obstacle.Error()
		round.Decline(goal, r.Obstacle)
	}
	round.Revisit(goal, r.BlockedSince.Add(patience))
}
