package keepon

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// busyPercent is the load from which a host is at work, in a cluster where no sensor reports tasks.
const busyPercent = 10

// host is a running host, with what keeps it on.
type host struct {
	*knowledge.Host
	// installed are the tasks that it has, or that are on their way to it.
	installed []*knowledge.Task
	// holds has one obstacle for each cause. If the host could sleep, the last is the one whose lifting frees it.
	holds      []knowledge.Obstacle
	couldSleep bool
	// saving is what its sleep would save. The power of its work only moves to other hosts.
	saving knowledge.Watts
}

func (h *host) heldBy(cause knowledge.Cause) bool {
	return slices.ContainsFunc(h.holds, func(hold knowledge.Obstacle) bool { return hold.Cause == cause })
}

// hold notes an obstacle, unless it is none or its cause is known already.
func (h *host) hold(obstacle knowledge.Obstacle) {
	if obstacle.Blocks() && !h.heldBy(obstacle.Cause) {
		h.holds = append(h.holds, obstacle)
	}
}

// survey lists the running hosts by name, with the holds that lie in each and in its tasks.
func survey(view *knowledge.View, now time.Time) (hosts []*host) {
	installed := map[string][]*knowledge.Task{}
	for task := range view.Tasks() {
		at := cmp.Or(task.Target, task.Host)
		installed[at] = append(installed[at], task)
	}
	for row := range view.Hosts() {
		if row.State != knowledge.HostOn {
			continue
		}
		h := &host{Host: row, installed: installed[row.Name]}
		hosts = append(hosts, h)
		if need := h.need(view, now); need.Blocks() {
			h.hold(need) // and it would mislead to name what else holds it
			continue
		}
		idle := row.Hardware.Draw(knowledge.HostOn, row.Hardware.Frequency(row.Speed), 0)
		h.saving = max(idle-row.Hardware.OffWatts, 0)
		h.noteLimits(view.Standing(row, now))
		h.noteLabel(CauseRollout, "it is on for the rollout of the DaemonSet ")
		h.noteLabel(CauseTrial, "it is on in case it suits the waiting pod ")
		for _, task := range h.installed {
			h.notePins(task, view, now)
		}
	}
	return hosts
}

// need returns why no saving can be claimed for the host, whatever is lifted.
func (h *host) need(view *knowledge.View, now time.Time) knowledge.Obstacle {
	held := view.Occupancy(h.Name)
	load, _ := view.Standing(h.Host, now).Load()
	seesWork := view.TaskCount() > 0 || view.QueueOf(h.Name) != nil || view.Placement() == knowledge.PlacementDelegated
	switch {
	case h.Labels[knowledge.LabelControlPlane] == "true":
		return knowledge.Obstacle{Cause: CauseControlPlane, Reason: "it is part of the control plane"}
	case held.Cores > 0:
		return knowledge.Obstacle{Cause: CauseBusy, Reason: "jobs hold " + humantext.Count(held.Cores, "core")}
	case held.Tasks > 0 && view.FPGA(h.Name) != nil:
		return knowledge.Obstacle{Cause: CauseBusy, Reason: "its FPGA is running tasks"}
	case !seesWork && load.Percent >= busyPercent:
		return knowledge.Obstacle{Cause: CauseBusy, Reason: "it has load, and no sensor reports its tasks"}
	case h.Hardware == nil:
		return knowledge.Obstacle{Cause: knowledge.CauseNoHardware, Reason: "no sensor has described its hardware"}
	default:
		return knowledge.Obstacle{}
	}
}

// noteLimits notes each part of a standing, since [knowledge.Standing.SwitchOff] gives only the first.
func (h *host) noteLimits(standing knowledge.Standing) {
	h.hold(standing.Protection())
	h.hold(standing.Hold())
	h.hold(standing.Withdrawal())
	h.hold(standing.TakenOver())
	h.hold(standing.Uncertainty())
	h.hold(standing.Calendar())
	if standing.Silent() {
		h.hold(knowledge.Obstacle{Cause: knowledge.CauseNoLoad, Reason: "it has no recent load sample"})
	}
	if wear := standing.Wear(); wear.Cause == knowledge.CauseBootsPerDay {
		h.hold(wear) // it could not be woken again
	}
	h.hold(standing.SwitchOff())
}

// noteLabel notes a cause if the host has the label of that name, whose value ends the reason.
func (h *host) noteLabel(cause knowledge.Cause, reason string) {
	if value, has := h.Labels["mapek/"+string(cause)]; has {
		h.hold(knowledge.Obstacle{Cause: cause, Reason: reason + value})
	}
}

// notePins notes what keeps a task on the host.
func (h *host) notePins(task *knowledge.Task, view *knowledge.View, now time.Time) {
	stays := func(cause knowledge.Cause, why string) {
		if !h.heldBy(cause) {
			h.hold(knowledge.Obstacle{Cause: cause, Reason: task.Name + " stays" + why})
		}
	}
	if pin := task.Constraints().Pinned; pin != "" {
		why := ", as " + pin
		for name := range strings.SplitSeq(task.Labels[knowledge.LabelPinnedBy], ",") {
			cause := knowledge.Cause(name)
			if pinRemedies[cause] == "" {
				cause = knowledge.CausePinned
			}
			stays(cause, why)
			why = " for this too" // only the first cause is put in words
		}
	}
	if backoff := view.MoveBackoff(task.Name, now); backoff.Blocks() {
		stays(backoff.Cause, " until "+backoff.Until.UTC().Format(time.DateTime)+" UTC, as "+backoff.Reason)
	}
	if view.Safety().Protects(task.Name, task.Labels) {
		stays(knowledge.CauseProtected, ", as it is protected")
	}
	if task.State == knowledge.TaskStopped && task.Target == "" {
		stays(knowledge.CauseState, ", as it is stopped")
	}
}

// liftOrder returns the causes that hold hosts and can be lifted. Those that pass by themselves come
// first, and then each time the one that is the last hold of the most watts.
func liftOrder(hosts []*host) []knowledge.Cause {
	order := slices.Clone(passing)
	for {
		watts, count := map[knowledge.Cause]knowledge.Watts{}, map[knowledge.Cause]int{}
		for _, h := range hosts {
			var left []knowledge.Cause
			for _, hold := range h.holds {
				if !slices.Contains(order, hold.Cause) && !slices.Contains(needed, hold.Cause) {
					left = append(left, hold.Cause)
					count[hold.Cause]++
				}
			}
			if len(left) == 1 {
				watts[left[0]] += h.saving
			}
		}
		if len(count) == 0 {
			return order
		}
		order = append(order, slices.MaxFunc(slices.Collect(maps.Keys(count)), func(a, b knowledge.Cause) int {
			return cmp.Or(cmp.Compare(watts[a], watts[b]), count[a]-count[b], cmp.Compare(b, a))
		}))
	}
}
