package executor

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// drain closes a host, and has the planner move what it can for as long as there is work on it.
func (r *orderReview) drain(t *tracker, order *knowledge.HostOrder, host *knowledge.Host) status {
	_, othersDrain := host.Labels[knowledge.LabelDrained]
	open := r.view.UsesCordons() && !host.Cordoned() && !othersDrain
	switch {
	case open && isUp(host) && t.Next.After(r.now) && t.Setback != "":
		return status{knowledge.Waiting, t.Setback}
	case open && isUp(host):
		return r.plan(t, order, knowledge.Step{Do: knowledge.DoCordon, Subject: host.Name})
	case open && r.view.QueueOf(host.Name) != nil && host.State != knowledge.HostFailed:
		return status{knowledge.Waiting, "it can be closed only once it is on, and its scheduler may wake it for a job"}
	}
	concernsWork := func(s *step) bool { return s.uncordons() || s.row.Subject != knowledge.SubjectHost }
	if other := r.waitForSteps(host.Name, concernsWork); other.state != "" {
		return other
	}
	if held := r.view.Occupancy(host.Name); held.Tasks == 0 && held.Cores == 0 {
		t.tries = tries{}
		return status{state: knowledge.Stands}
	}
	return r.moveTasks(t, order, host)
}

// moveTasks asks the planner to move a drained host's tasks, unless it is plain that none can go now.
func (r *orderReview) moveTasks(t *tracker, order *knowledge.HostOrder, host *knowledge.Host) status {
	staying, anyMoves := workThatStays(r.view, host)
	obstacle := r.standing(host).Evacuation()
	switch {
	case !anyMoves:
		return status{knowledge.Waiting, staying}
	case obstacle.Blocks():
		return status{knowledge.Waiting, "its tasks cannot be moved, as " + obstacle.Reason}
	case t.Next.After(r.now) && t.Setback != "":
		return status{knowledge.Waiting, t.Setback}
	case t.Next.After(r.now):
		return status{order.State, order.Detail}
	}
	if most := r.currentLimits().DrainsAtOnce(host); r.drainsMoving() >= most {
		t.Setback = fmt.Sprintf("it waits for its turn, as drain_at_once is %d", most)
		t.Next = r.now.Add(firstOrderPause)
		return status{knowledge.Waiting, t.Setback}
	}
	r.moving++
	t.askPlanner()
	if t.Setbacks > 0 {
		return status{knowledge.Waiting, t.Setback}
	}
	return status{knowledge.Started, "its moves are being planned"}
}

// hastenDrains cuts short the long pauses of drains that have had setbacks, since there may be room for their tasks
// now. It leaves time for a host that has just come on to be uncordoned and to send a sample.
func (e *Executor) hastenDrains() {
	soon := e.now.Add(firstOrderPause)
	for host := range e.draining {
		if t := e.tracker(host, knowledge.OrderDrain); t != nil && t.Setbacks > 1 {
			t.Setbacks = 1
			if t.Next.After(soon) {
				t.Next = soon
			}
			e.touch(host)
		}
	}
}

// drainsMoving returns how many drains are moving tasks, or have asked the planner to. It counts once in a review.
func (r *orderReview) drainsMoving() int {
	if !r.movingCounted {
		r.movingCounted = true
		for host := range r.draining {
			if t := r.tracker(host, knowledge.OrderDrain); t != nil && (t.Asking || t.Moves) {
				r.moving++
			}
		}
	}
	return r.moving
}
