package planner

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// An operator's order to empty a host goes to this strategy, as this goal, whichever strategies the rules use.
const orderStrategy, orderGoal = "headroom", "evacuate"

// Order returns the operator's order that the goal is for, or "" if it comes from a rule. Such a goal
// needs its answer in the present round. The executor asks again if there is more to do.
func (g *Goal) Order() knowledge.Order { return g.origin.Order }

// goalOf returns the goal for an order. It has the settings of the rules, so that their power cap holds.
func (p *Planner) goalOf(order *knowledge.HostOrder) *Goal {
	goal := &Goal{Kind: orderGoal, Subject: order.Host}
	goal.origin = origin{
		Request: order.ID, Name: string(order.Order), Strategy: orderStrategy,
		Order: order.Order, Signature: order.Signature(),
	}
	rules := program.Of(p.set).Plans
	if i := slices.IndexFunc(rules, func(rule *program.Plan) bool { return rule.Strategy == orderStrategy }); i >= 0 {
		goal.Settings = rules[i].Settings
	}
	return goal
}

// planOrders answers the gathered goals of orders, in a round of their own that comes before all others.
func (p *Planner) planOrders(now time.Time, out *knowledge.Outbox) error {
	goals := p.takeOrders()
	if len(goals) == 0 {
		return nil
	}
	round := &Round{Now: now, View: p.view, planner: p, shared: new(projection), out: out, ordered: true}
	for _, goal := range goals {
		if goal.Order() == knowledge.OrderDrain || p.view.Occupancy(goal.Subject).Tasks > 0 {
			round.Goals = append(round.Goals, goal)
		} else if err := round.switchOffEmpty(goal); err != nil {
			return err
		}
	}
	if len(round.Goals) == 0 {
		return nil
	}
	for _, goal := range round.Goals {
		round.letTasksLeave(p.view.Host(goal.Subject))
	}
	return p.plan(orderStrategy, round)
}

// takeOrders removes the goals of orders from those that have gathered, and returns those that are still wanted.
func (p *Planner) takeOrders() (wanted []*Goal) {
	p.gathered = slices.DeleteFunc(p.gathered, func(goal *Goal) bool {
		if goal.Order() == "" {
			return false
		}
		if host := p.view.Host(goal.Subject); host != nil {
			if order := host.OrderInForce(goal.Order()); order != nil && order.ID == goal.origin.Request {
				wanted = append(wanted, goal)
			}
		}
		return true
	})
	return wanted
}

// switchOffEmpty answers an order for a host with no tasks, which needs no strategy and no model.
func (r *Round) switchOffEmpty(goal *Goal) error {
	goal.origin.Strategy = goal.origin.Name
	step := knowledge.Step{Do: knowledge.DoPowerOff, Subject: goal.Subject}
	if hardware := r.View.Host(goal.Subject).Hardware; hardware != nil {
		step.Timeout = knowledge.TimeAllowed(hardware.Stop.Duration)
	}
	return r.Commit(goal, []knowledge.Step{step}, nil)
}

// letTasksLeave makes a host usable for this round, although its order has closed it to every other.
// A task with no recent sample may leave too, and counts at its whole reservation.
func (r *Round) letTasksLeave(row *knowledge.Host) {
	if row.Hardware == nil {
		r.Model().Host(row.Name).Unusable = "no sensor has described its hardware"
		return
	}
	host := r.Model().Host(row.Name)
	host.Unusable = r.View.Standing(row, r.Now).Evacuation().Reason
	for _, task := range host.Tasks {
		if task.Pinned == unmeasured {
			task.Pinned = r.View.MoveBackoff(task.Name, r.Now).Reason
		}
	}
}
