package keepon

import (
	"cmp"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// The reserve packs every task again for each host that it keeps for the loss of another. It may do
// so for repackedTasks tasks in all, and for leastRepacks hosts at least.
const repackedTasks, leastRepacks = 200_000, 3

// keepReserve gives the reserve the emptied hosts that it needs, the last to be emptied first. It
// returns those that nothing holds.
func keepReserve(reserve *knowledge.Reserve, emptied []*bin, tasks int) (leaving []*host) {
	if len(emptied) == 0 {
		return nil
	}
	reserve.Book(departures(emptied))
	repacks := max(repackedTasks/(tasks+1), leastRepacks)
	// lacking spares a question for each host that would not help. It is listed once a host is not needed.
	var lacking []knowledge.Shortfall
	listed := false
	unpinned := slices.ContainsFunc(emptied, hasTaskThatNeedsNoRoom)
	for _, b := range slices.Backward(emptied) {
		helps := func(shortfall knowledge.Shortfall) bool { return shortfall.Supply(b.Host) > 0 }
		if listed && !slices.ContainsFunc(lacking, helps) {
			continue
		}
		need := reserve.Without(b.Host, nil)
		if need.Cause == knowledge.CauseLoseHost && unpinned {
			need.Reason += ", if pinned tasks could move"
		}
		b.hold(need)
		if need.Cause == knowledge.CauseLoseHost {
			repacks--
			b.couldSleep = repacks >= 0 // otherwise it is not known whether it is needed, and no saving is claimed
		}
		switch {
		case need.Blocks() && b.couldSleep:
			reserve.Wake(b.Host)
			listed = false
		case !listed:
			lacking = reserve.Shortfalls()
			listed = true
		}
	}
	for _, b := range emptied {
		if len(b.holds) == 0 {
			leaving = append(leaving, b.host)
		}
	}
	return leaving
}

// hasTaskThatNeedsNoRoom reports whether a bin has a task for which the reserve keeps no room while it is pinned.
// It needs room like any other once the model has moved it.
func hasTaskThatNeedsNoRoom(b *bin) bool {
	return slices.ContainsFunc(b.items, func(it *item) bool {
		return it.Constraints().Pinned != "" && it.Labels[knowledge.LabelRestarts] != "true"
	})
}

// departures returns a plan that moves the tasks of some hosts to where the packer left them, and
// switches the hosts off.
func departures(emptied []*bin) *knowledge.Plan {
	steps := len(emptied)
	for _, b := range emptied {
		steps += len(b.items)
	}
	plan := &knowledge.Plan{Steps: make([]knowledge.Step, 0, steps)} // growing by steps would take five times the memory
	moved := make(map[*item]bool, steps)
	for _, b := range emptied {
		for _, it := range b.items {
			if moved[it] {
				continue
			}
			moved[it] = true
			to := knowledge.Data{{Name: knowledge.ArgHost, Value: knowledge.String(it.bin.Name)}}
			plan.Steps = append(plan.Steps, knowledge.Step{Do: knowledge.DoMigrate, Subject: it.Name, With: to})
		}
		plan.Steps = append(plan.Steps, knowledge.Step{Do: knowledge.DoPowerOff, Subject: b.Name})
	}
	return plan
}

// explainDelays notes why each of the hosts that nothing holds is still on.
func explainDelays(view *knowledge.View, leaving []*host, now time.Time) {
	planned := plannedSwitchOffs(view)
	surplus := knowledge.Surplus{}
	for _, h := range leaving {
		surplus[h.Name] = true
	}
	limits := view.Limits(now)
	limits.Assume(surplus)
	for _, h := range leaving {
		delay := cmp.Or(standstill(view, h.Host, now), planned[h.Name])
		if !delay.Blocks() {
			delay = limits.SwitchOff(h.Host, nil, nil)
		}
		h.hold(cmp.Or(delay, unplanned(view, h)))
	}
}

// standstill returns what keeps the loop from switching a host off at all.
func standstill(view *knowledge.View, host *knowledge.Host, now time.Time) knowledge.Obstacle {
	trippedUntil, _ := view.TrippedUntil(knowledge.DoPowerOff)
	switch {
	case !view.ModeOf(knowledge.DoPowerOff, host).Acts():
		return knowledge.Obstacle{Cause: knowledge.CauseObserved, Reason: "it could sleep, but the loop only observes"}
	case view.Halted():
		return knowledge.Obstacle{Cause: knowledge.CausePaused, Reason: "it could sleep, but the loop is paused"}
	case view.Paused() != nil:
		return knowledge.Obstacle{Cause: knowledge.CausePaused, Reason: "it could sleep, but shrinking is paused"}
	case trippedUntil.After(now):
		return knowledge.Obstacle{Cause: CauseBreaker, Reason: "power_off has failed too often in a row"}
	default:
		return knowledge.Obstacle{}
	}
}

// plannedSwitchOffs says how far the plans have got that switch hosts off, by host.
func plannedSwitchOffs(view *knowledge.View) map[string]knowledge.Obstacle {
	planned := map[string]knowledge.Obstacle{}
	for plan := range view.Plans() {
		progress := knowledge.Obstacle{Cause: CauseUnderWay, Reason: "a plan is switching it off"}
		if view.Awaits(plan.ID) {
			progress = knowledge.Obstacle{Cause: CauseApproval, Reason: "the plan to switch it off awaits approval"}
		}
		for _, step := range plan.Steps {
			if step.Do == knowledge.DoPowerOff {
				planned[step.Subject] = progress
			}
		}
	}
	return planned
}

// unplanned returns the cause for a host that no plan is switching off, although no limit forbids it.
func unplanned(view *knowledge.View, h *host) knowledge.Obstacle {
	switch {
	case view.QueueOf(h.Name) != nil:
		return knowledge.Obstacle{Cause: CauseStandby, Reason: "it is idle, and kept ready for jobs"}
	case len(h.installed) == 0:
		return knowledge.Obstacle{Cause: CauseNotPlanned, Reason: "it has no tasks"}
	default:
		return knowledge.Obstacle{Cause: CauseNotPlanned, Reason: "its tasks would fit on the other hosts"}
	}
}
