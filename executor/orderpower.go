package executor

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// mostSleepPlans bounds the plans of a sleep that events overtake, as when a task comes to the host meanwhile.
const mostSleepPlans = 3

// DidNotWake begins the detail of a hold whose host has failed to wake. The hold stays in force, and the loop
// does not try again.
const DidNotWake = "it did not wake: "

// wake brings a host on and, unless it is drained, back into service.
func (r *orderReview) wake(t *tracker, order *knowledge.HostOrder, host *knowledge.Host) status {
	t.WasUp = t.WasUp || isUp(host) || t.End == knowledge.Done
	switch {
	case t.WasUp:
		return r.reopen(order, host)
	case t.End == knowledge.Observed:
		return status{knowledge.Observed, t.Setback}
	case t.End != "":
		return status{knowledge.Failed, t.Setback}
	}
	var switching []knowledge.ID
	for _, s := range r.stepsOn(host.Name) {
		if (s.addsHost() || s.removesHost()) && s.Attempts > 0 {
			switching = append(switching, s.ID)
		}
	}
	return r.plan(t, order, wakeOf(host, switching))
}

func isUp(host *knowledge.Host) bool { return host.State == knowledge.HostOn && host.Sleep == "" }

// reopen waits until a host that has come on has lost its cordon, if it is to.
func (r *orderReview) reopen(order *knowledge.HostOrder, host *knowledge.Host) status {
	if host.Cordoned() {
		if lift := r.liftOf(host.Name); lift != nil {
			return r.progressOf(lift)
		}
	}
	if order.Order == knowledge.OrderHold {
		return status{state: knowledge.Stands}
	}
	return status{state: knowledge.Done}
}

// keepOn wakes a held host. It does so again only if a power_off of the loop's takes effect late. A host
// that fails, or that someone shuts down, is left to the operator.
func (r *orderReview) keepOn(t *tracker, order *knowledge.HostOrder, host *knowledge.Host) status {
	if t.WasUp && host.State == knowledge.HostOff && host.Sleep != "" {
		t.WasUp = false
		t.tries = tries{}
	}
	if t.WasUp && host.State != knowledge.HostOn {
		return status{knowledge.Waiting, fmt.Sprintf("it is %s, which is not the loop's doing", host.State)}
	}
	waking := r.wake(t, order, host)
	if waking.ends() { // the hold goes on, since the host may yet come up
		return status{knowledge.Waiting, DidNotWake + waking.detail}
	}
	return waking
}

// sleep has the planner empty a host and switch it off.
func (r *orderReview) sleep(t *tracker, host *knowledge.Host) status {
	drain := host.OrderInForce(knowledge.OrderDrain)
	switch {
	case t.End == knowledge.Done:
		return status{state: knowledge.Done}
	case t.End == knowledge.Observed:
		return status{knowledge.Observed, t.Setback}
	case t.Setbacks > 0 && host.State != knowledge.HostOff && !r.mayTryAgain(t):
		return status{knowledge.Failed, t.Setback}
	case drain != nil && drain.UnderWay() && host.State != knowledge.HostOff:
		return status{drain.State, "it is being drained: " + drain.Detail}
	}
	// A step on the host itself matters only once it has been sent. The order has overruled the others.
	isInTheWay := func(s *step) bool { return s.Attempts > 0 || s.row.Subject != knowledge.SubjectHost }
	if other := r.waitForSteps(host.Name, isInTheWay); other.state != "" {
		return other
	}
	obstacle := r.standing(host).Evacuation()
	switch {
	case host.State == knowledge.HostOff:
		return status{state: knowledge.Done}
	case isSwitching(host) && r.now.Sub(host.Since) < host.BootAllowance():
		t.Next = r.now.Add(firstOrderPause)
		t.Setback = obstacle.Reason
		return status{knowledge.Waiting, t.Setback}
	case obstacle.Blocks():
		return status{knowledge.Failed, obstacle.Reason}
	case t.Next.After(r.now):
		return status{knowledge.Waiting, t.Setback}
	default:
		t.askPlanner()
		return status{knowledge.Started, "it is being planned"}
	}
}

func isSwitching(host *knowledge.Host) bool {
	return host.State == knowledge.HostStopping || host.State == knowledge.HostBooting
}

func (r *orderReview) mayTryAgain(t *tracker) bool {
	expiry := r.view.Safety().Expiry.Duration()
	tooLate := expiry > 0 && r.now.Sub(r.orderOf(t).Since) >= expiry
	return !t.Hopeless && t.Setbacks < mostSleepPlans && !tooLate
}

// powerTest is a sleep, and then a wake.
func (r *orderReview) powerTest(t *tracker, order *knowledge.HostOrder, host *knowledge.Host) status {
	if !t.Waking {
		sleeping := r.sleep(t, host)
		if sleeping.state != knowledge.Done {
			return sleeping
		}
		t.Waking = true
		t.WakeSent = false
		t.tries = tries{}
	}
	waking := r.wake(t, order, host)
	if waking.state == knowledge.Done && !t.WakeSent {
		return status{knowledge.Failed, "it came on by itself, so nothing shows that the loop can wake it"}
	}
	return waking
}

// resumePowerTest wakes a host whose test has failed for a power_off that has now taken effect after all.
// It reports whether there was such a test. A drained host stays off: whoever was told of the failure may have
// cut its power by hand, and be working on it.
func (e *Executor) resumePowerTest(host *knowledge.Host) bool {
	if len(host.Orders) == 0 || host.Drained() {
		return false
	}
	last := *host.Orders[len(host.Orders)-1]
	failedToStop := last.Order == knowledge.OrderPowerTest && last.State == knowledge.Failed && !last.Waking
	if !failedToStop || e.now.Sub(last.Ended) >= e.view.PowerOffDoubt() {
		return false
	}
	last.State = knowledge.Started
	last.Ended = time.Time{}
	last.Waking = true
	e.track(&last)
	return true
}
