package executor

import (
	"maps"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// orderReview is one look at the touched orders.
type orderReview struct {
	*Executor
	// stepsAt holds the unfinished steps by the hosts that they concern. It is nil until it is needed.
	stepsAt map[string][]*step
	// moving counts the drains whose tasks are on the move. It is valid once movingCounted.
	moving        int
	movingCounted bool
}

// reviewOrders gives each touched order its next step, and reports whether there were any.
func (e *Executor) reviewOrders() bool {
	if len(e.touched) == 0 {
		return false
	}
	hosts := slices.Sorted(maps.Keys(e.touched))
	clear(e.touched)
	review := orderReview{Executor: e}
	for _, host := range hosts {
		for _, kind := range reviewSequence {
			if t := e.tracker(host, kind); t != nil {
				review.review(t)
			}
		}
	}
	return true
}

// reviewSequence is the sequence in which a host's orders are reviewed. A drain comes before the sleep that
// waits for it.
var reviewSequence = []knowledge.Order{
	knowledge.OrderDrain, knowledge.OrderHold, knowledge.OrderWake, knowledge.OrderSleep, knowledge.OrderPowerTest,
}

// review takes an order's next step, and logs where it stands.
func (r *orderReview) review(t *tracker) {
	order := r.orderOf(t)
	if order == nil {
		r.forgetTracker(t)
		r.noteDraining(t.Host)
		return
	}
	current := r.advance(t, order, r.view.Host(t.Host))
	r.record(t, order, current)
	next := order.Until
	if t.Next.After(r.now) && (next.IsZero() || t.Next.Before(next)) {
		next = t.Next
	}
	if current.ends() || next.IsZero() {
		r.reviews.Cancel(&t.timer)
	} else {
		r.reviews.Set(&t.timer, next, t)
	}
}

func (r *orderReview) advance(t *tracker, order *knowledge.HostOrder, host *knowledge.Host) status {
	switch {
	case !order.Until.IsZero() && !r.now.Before(order.Until):
		return status{knowledge.Expired, "its time is up"}
	case t.Asking:
		return status{order.State, order.Detail}
	case t.Plan != "":
		return r.progressOf(r.view.Plan(t.Plan))
	case t.Order == knowledge.OrderDrain:
		return r.drain(t, order, host)
	case t.Order == knowledge.OrderHold:
		return r.keepOn(t, order, host)
	case t.Order == knowledge.OrderWake:
		return r.wake(t, order, host)
	case t.Order == knowledge.OrderSleep:
		return r.sleep(t, host)
	default:
		return r.powerTest(t, order, host)
	}
}

// progressOf says what a running plan is doing or, if nothing, what it waits for.
func (r *orderReview) progressOf(plan *knowledge.Plan) status {
	progress := status{knowledge.Started, "its plan is about to start"}
	for i := range plan.Steps {
		switch action := r.view.Action(plan.Steps[i].ID); {
		case action == nil || action.Ended():
		case action.State == knowledge.Started || action.Reason == WakeSent:
			return status{knowledge.Started, action.Name + " of " + action.Subject + " is under way"}
		case progress.state == knowledge.Started:
			progress = status{knowledge.Waiting, action.Name + " of " + action.Subject + " waits: " + action.Reason}
		}
	}
	return progress
}

func (t *tracker) askPlanner() {
	t.Asking = true
	t.justAsked = true
}

// plan makes a plan of one step for an order.
func (r *orderReview) plan(t *tracker, order *knowledge.HostOrder, step knowledge.Step) status {
	header := knowledge.Header{
		Name: string(order.Order), Subject: order.Host, Cause: order.ID, Reason: "ordered" + order.Signature(),
	}
	plan := r.orderedPlan(header, step)
	r.emit(plan)
	t.Plan = plan.ID
	return r.progressOf(plan)
}

// waitForSteps names the first step of some kinds that concerns a host. The status is zero if there is none.
func (r *orderReview) waitForSteps(host string, matters func(*step) bool) status {
	steps := r.stepsOn(host)
	first := slices.IndexFunc(steps, matters)
	if first < 0 {
		return status{}
	}
	return status{knowledge.Waiting, steps[first].Do + " of " + steps[first].Subject + " has to end first"}
}

// stepsOn lists the unfinished steps that are about a host, need it, or move a task from it or onto it.
func (r *orderReview) stepsOn(host string) []*step {
	if r.stepsAt == nil {
		r.stepsAt = map[string][]*step{}
		for _, s := range r.unfinished {
			for _, name := range hostsOf(s) {
				r.stepsAt[name] = append(r.stepsAt[name], s)
			}
		}
	}
	steps := r.stepsAt[host]
	slices.SortFunc(steps, byID)
	return steps
}

func hostsOf(s *step) []string {
	switch s.row.Subject {
	case knowledge.SubjectHost:
		return []string{s.Subject}
	case knowledge.SubjectTask:
		return []string{s.Leaves(), s.With.Host()}
	default:
		return s.Needs
	}
}
