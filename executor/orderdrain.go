package executor

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
)

// drain closes a host, and has the planner move what it can for as long as there is work on it.
func (r *orderReview) drain(p *pursuit, order *knowledge.HostOrder, host *knowledge.Host) status {
	_, othersDrain := host.Labels[knowledge.LabelDrained]
	open := r.view.UsesCordons() && !host.Cordoned() && !othersDrain
	switch {
	case open && isUp(host) && p.Next.After(r.now) && p.Setback != "":
		return status{knowledge.Waiting, p.Setback}
	case open && isUp(host):
		return r.plan(p, order, knowledge.Step{Do: knowledge.DoCordon, Subject: host.Name})
	case open && r.view.QueueOf(host.Name) != nil && host.State != knowledge.HostFailed:
		return status{knowledge.Waiting, "it can be closed only once it is on, and its scheduler may wake it for a job"}
	}
	concernsWork := func(s *step) bool { return s.uncordons() || s.row.Subject != knowledge.SubjectHost }
	if other := r.waitForSteps(host.Name, concernsWork); other.state != "" {
		return other
	}
	if held := r.view.Occupancy(host.Name); held.Tasks == 0 && held.Cores == 0 {
		p.tries = tries{}
		return status{state: knowledge.Stands}
	}
	return r.moveTasks(p, order, host)
}

// moveTasks asks the planner to move a drained host's tasks, unless it is plain that none can go now.
func (r *orderReview) moveTasks(p *pursuit, order *knowledge.HostOrder, host *knowledge.Host) status {
	staying, anyMoves := workThatStays(r.view, host)
	obstacle := r.standing(host).Evacuation()
	switch {
	case !anyMoves:
		return status{knowledge.Waiting, staying}
	case obstacle.Blocks():
		return status{knowledge.Waiting, "its tasks cannot be moved, as " + obstacle.Reason}
	case p.Next.After(r.now) && p.Setback != "":
		return status{knowledge.Waiting, p.Setback}
	case p.Next.After(r.now):
		return status{order.State, order.Detail}
	}
	if most := r.currentLimits().DrainsAtOnce(host); *r.drainsMoving() >= most {
		p.Setback = fmt.Sprintf("it waits for its turn, as drain_at_once is %d", most)
		p.Next = r.now.Add(firstOrderPause)
		return status{knowledge.Waiting, p.Setback}
	}
	*r.drainsMoving()++
	p.askPlanner()
	if p.Setbacks > 0 {
		return status{knowledge.Waiting, p.Setback}
	}
	return status{knowledge.Started, "its moves are being planned"}
}

// hastenDrains cuts short the long pauses of drains that have had setbacks, since there may be room for their tasks
// now. It leaves time for a host that has just come on to be uncordoned and to send a sample.
func (e *Executor) hastenDrains() {
	soon := e.now.Add(firstOrderPause)
	for host := range e.draining {
		if p := e.pursuit(host, knowledge.OrderDrain); p != nil && p.Setbacks > 1 {
			p.Setbacks = 1
			if p.Next.After(soon) {
				p.Next = soon
			}
			e.touch(host)
		}
	}
}

func (r *orderReview) drainsMoving() *int {
	if r.moving == nil {
		r.moving = new(int)
		for host := range r.draining {
			if p := r.pursuit(host, knowledge.OrderDrain); p != nil && (p.Asking || p.Moves) {
				*r.moving++
			}
		}
	}
	return r.moving
}
