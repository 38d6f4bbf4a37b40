package flow

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/dag"
	"github.com/mapek-project/mapek/simbridge/timetable"
)

// maxMakespan, about thirty years in seconds, keeps a plan's times within a time.Duration.
const maxMakespan = 1e9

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
	schedule, prediction, err := v.choose(settings)
	if err != nil {
		block(round, goal, r, err)
		return nil
	}
	if r.Trouble != "" {
		prediction.Chosen.Summary += ", since " + r.Trouble
	}
	r.Unplanned, r.Obstacle, r.Queued = false, "", v.queued
	if len(schedule.Placements) == 0 { // only a spare copy was lost
		return s.pursue(round, goal)
	}
	w := stepWriter{survey: v, settings: settings, id: func(index int) knowledge.ID { return round.StepID(goal, index) }}
	w.write(schedule)
	for i, step := range w.bookings {
		s.Booked++
		step.Order, r.Steps[w.steps[i].ID] = s.Booked, step
	}
	r.Waiting = len(w.steps)
	round.Revisit(goal, round.Now.Add(patience))
	return round.CommitToReplan(goal, w.steps, prediction)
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

// choose returns the schedule that the settings ask for. The plan shows HEFT's and EETDS's beside it.
func (v *survey) choose(settings settings) (*timetable.Schedule, *knowledge.Prediction, error) {
	chosen, err := dag.Schedule(settings.scheduler, &v.Problem, settings.options)
	if err != nil {
		return nil, nil, err
	}
	if !(chosen.Makespan <= maxMakespan) {
		return nil, nil, fmt.Errorf("it would take %.3g seconds, and the limit is %.3g", chosen.Makespan, maxMakespan)
	}
	prediction := &knowledge.Prediction{
		Horizon: knowledge.Seconds(chosen.Makespan), Chosen: price(settings.scheduler, chosen), Nothing: v.priceOfNothing(chosen.Makespan),
	}
	for _, rival := range []string{"heft", "eetds"} {
		if rival == settings.scheduler {
			continue
		}
		schedule, err := dag.Schedule(rival, &v.Problem, settings.options)
		if err != nil {
			return nil, nil, err
		}
		prediction.RunnersUp = append(prediction.RunnersUp, price(rival, schedule))
	}
	slices.SortStableFunc(prediction.RunnersUp, func(a, b knowledge.Price) int { return cmp.Compare(a.Cost, b.Cost) })
	return chosen, prediction, nil
}

func price(scheduler string, schedule *timetable.Schedule) knowledge.Price {
	joules := knowledge.Joules(schedule.TotalJoules)
	return knowledge.Price{
		Summary: fmt.Sprintf("run %d tasks by %s in %.1f s", len(schedule.Placements), scheduler, schedule.Makespan), Joules: joules, Cost: joules,
	}
}

// priceOfNothing is the nodes idling, and all the work left undone.
func (v *survey) priceOfNothing(horizon float64) knowledge.Price {
	nothing := knowledge.Price{Summary: "do nothing"}
	for _, node := range v.Nodes {
		if !node.Gone {
			nothing.Joules += knowledge.Joules(node.IdleWatts * max(0, horizon-node.FreeAt))
		}
	}
	for _, task := range v.Remaining() {
		least := math.Inf(1)
		for node := range v.Nodes {
			least = min(least, v.Seconds(task, node))
		}
		nothing.Unserved += least * float64(v.coreMIPS)
	}
	nothing.Cost = nothing.Joules
	return nothing
}
