package planner

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// Limits returns the safety limits, with every plan counted that is running or that this round
// commits. Ask again after each commit, and book nothing in them.
func (r *Round) Limits() *knowledge.Limits {
	if r.shared.limits == nil {
		r.shared.limits = r.View.PlanningLimits(r.Now)
	}
	return r.shared.limits
}

// LimitOn returns the limit for which the executor would hold back some changes.
func (r *Round) LimitOn(changes []simbridge.Change) knowledge.Obstacle {
	onlyPuts := !slices.ContainsFunc(changes, func(c simbridge.Change) bool { return c.Verb != simbridge.Put })
	if onlyPuts {
		return knowledge.Obstacle{}
	}
	return r.limitOnSteps(draftSteps(changes))
}

// draftSteps returns as much of the steps for some changes as the limits read.
func draftSteps(changes []simbridge.Change) []knowledge.Step {
	steps := make([]knowledge.Step, len(changes))
	for i, change := range changes {
		step := knowledge.Step{Subject: change.Host.Name}
		switch change.Verb {
		case simbridge.Put:
			step = knowledge.Step{Do: knowledge.DoMigrate, Subject: change.Task.Name, With: onHost(change.Host)}
		case simbridge.PowerOn:
			step.Do = knowledge.DoPowerOn
		case simbridge.PowerOff:
			step.Do = knowledge.DoPowerOff
		case simbridge.SetSpeed:
			step.Do = knowledge.DoSetFrequency
			step.With = atSpeed(change)
		case simbridge.SoftCordon:
			step.Do = knowledge.DoSoftCordon
		case simbridge.SoftUncordon:
			step.Do = knowledge.DoSoftUncordon
		}
		steps[i] = step
	}
	return steps
}

// limitOnSteps returns the first limit that would hold back one of a plan's steps. A wake that work
// needs may queue behind other wakes, but one that only lets another host go off may not.
func (r *Round) limitOnSteps(steps []knowledge.Step) knowledge.Obstacle {
	if r.ordered || slices.ContainsFunc(steps, runsWork) {
		return knowledge.Obstacle{}
	}
	var woken, stopped []*knowledge.Host
	for i := range steps {
		row, host := r.View.ActionType(steps[i].Do), r.View.Host(steps[i].Subject)
		var own knowledge.Obstacle
		switch speed, _ := steps[i].With.Speed(); {
		case host == nil:
		case row.Capacity == knowledge.AddsHost:
			woken = append(woken, host)
			own = r.View.Standing(host, r.Now).Wear()
		case row.Capacity == knowledge.RemovesHost:
			stopped = append(stopped, host)
			own = r.View.ShrinkingPause()
		case row.Effect == knowledge.EffectSpeedSet && speed < host.Speed:
			own = cmp.Or(r.View.ShrinkingPause(), r.View.Standing(host, r.Now).Calendar())
		}
		if own.Blocks() {
			return own
		}
	}
	if len(stopped) == 0 {
		return knowledge.Obstacle{}
	}
	limit := r.limitOnSwitching(&knowledge.Plan{Steps: steps}, woken, stopped)
	if !limit.Blocks() && len(woken) == 0 {
		return r.shortfallMetBy(stopped)
	}
	return limit
}

// maxRecounted bounds the hosts of a cluster whose reserve is packed afresh for each plan. In a larger
// one that costs too much, and the room of one host is seldom in doubt.
const maxRecounted = 100

// shortfallMetBy returns the room for a lost host's tasks, if the cluster lacks it already and one of
// some hosts would provide it once emptied. The executor would keep that host on.
func (r *Round) shortfallMetBy(hosts []*knowledge.Host) knowledge.Obstacle {
	if r.View.HostCount() > maxRecounted || r.View.TaskCount() == 0 || r.View.PowerCap() > 0 {
		return knowledge.Obstacle{}
	}
	for _, lacking := range r.View.Reserve(r.Now).Shortfalls() {
		helps := func(host *knowledge.Host) bool { return lacking.Supply(host) > 0 }
		if lacking.Cause == knowledge.CauseLoseHost && slices.ContainsFunc(hosts, helps) {
			return lacking.Obstacle
		}
	}
	return knowledge.Obstacle{}
}

// runsWork reports whether a step lasts as long as some work does. What the limits will say once
// that has ended cannot be known yet.
func runsWork(step knowledge.Step) bool { return step.Reported || len(step.Needs) > 0 }

// limitOnSwitching asks about each host in turn, with those before it counted.
func (r *Round) limitOnSwitching(draft *knowledge.Plan, woken, stopped []*knowledge.Host) knowledge.Obstacle {
	limits := r.Limits()
	if len(woken) > 1 || len(stopped) > 1 {
		r.shared.limits = nil // a booking cannot be taken back
	}
	for i, host := range woken {
		if i > 0 {
			limits.BookWake(woken[i-1])
		}
		if obstacle := limits.Wake(host, nil); obstacle.Blocks() {
			return obstacle
		}
	}
	destinations := func(yield func(string) bool) {
		for i := range draft.Steps {
			if host := draft.Steps[i].Arrives(); host != "" && !yield(host) {
				return
			}
		}
	}
	for i, host := range stopped {
		if i > 0 {
			limits.BookSwitchOff(stopped[i-1])
		}
		if obstacle := limits.SwitchOff(host, draft, destinations); obstacle.Blocks() {
			return obstacle
		}
	}
	return knowledge.Obstacle{}
}

// emit sends a plan out, and counts it in the limits.
func (r *Round) emit(plan *knowledge.Plan) {
	r.out.Emit(r.Now, plan)
	movesTask := func(step knowledge.Step) bool { return step.Arrives() != "" }
	switch {
	case r.shared.limits == nil:
	case r.View.HostCount() <= maxRecounted && slices.ContainsFunc(plan.Steps, movesTask):
		r.shared.limits = nil
	default:
		r.shared.limits.Book(plan)
	}
}
