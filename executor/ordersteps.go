package executor

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// mostSleepPlans bounds the plans of a sleep that events overtake, as when a task comes to the host meanwhile.
const mostSleepPlans = 3

// orderReview is one look at the touched orders.
type orderReview struct {
	*Executor
	// stepsAt holds the unfinished steps by the hosts that they concern. It is nil until it is needed.
	stepsAt map[string][]*step
	// moving counts the drains whose tasks are on the move. It is nil until it is needed.
	moving *int
}

// review takes an order's next step, and logs where it stands.
func (r *orderReview) review(p *pursuit) {
	order := r.orderOf(p)
	if order == nil {
		r.forgetPursuit(p)
		r.noteDraining(p.Host)
		return
	}
	now := r.advance(p, order, r.view.Host(p.Host))
	r.record(p, order, now)
	next := order.Until
	if p.Next.After(r.now) && (next.IsZero() || p.Next.Before(next)) {
		next = p.Next
	}
	if now.ends() || next.IsZero() {
		r.reviews.Cancel(&p.timer)
	} else {
		r.reviews.Set(&p.timer, next, p)
	}
}

func (r *orderReview) advance(p *pursuit, order *knowledge.HostOrder, host *knowledge.Host) status {
	switch {
	case !order.Until.IsZero() && !r.now.Before(order.Until):
		return status{knowledge.Expired, "its time is up"}
	case p.Asking:
		return status{order.State, order.Detail}
	case p.Plan != "":
		return r.progressOf(r.view.Plan(p.Plan))
	case p.Order == knowledge.OrderDrain:
		return r.drain(p, order, host)
	case p.Order == knowledge.OrderHold:
		return r.keepOn(p, order, host)
	case p.Order == knowledge.OrderWake:
		return r.wake(p, order, host)
	case p.Order == knowledge.OrderSleep:
		return r.sleep(p, host)
	default:
		return r.powerTest(p, order, host)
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

// wake brings a host on and, unless it is drained, back into service.
func (r *orderReview) wake(p *pursuit, order *knowledge.HostOrder, host *knowledge.Host) status {
	p.WasUp = p.WasUp || isUp(host) || p.End == knowledge.Done
	switch {
	case p.WasUp:
		return r.reopen(order, host)
	case p.End == knowledge.Observed:
		return status{knowledge.Observed, p.Setback}
	case p.End != "":
		return status{knowledge.Failed, p.Setback}
	}
	var switching []knowledge.ID
	for _, s := range r.stepsOn(host.Name) {
		if (s.addsHost() || s.removesHost()) && s.Attempts > 0 {
			switching = append(switching, s.ID)
		}
	}
	return r.plan(p, order, wakeOf(host, switching))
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
// that fails, or that someone shuts down, is theirs to see to.
func (r *orderReview) keepOn(p *pursuit, order *knowledge.HostOrder, host *knowledge.Host) status {
	if p.WasUp && host.State == knowledge.HostOff && host.Sleep != "" {
		p.WasUp = false
		p.tries = tries{}
	}
	if p.WasUp && host.State != knowledge.HostOn {
		return status{knowledge.Waiting, fmt.Sprintf("it is %s, which is not the loop's doing", host.State)}
	}
	now := r.wake(p, order, host)
	if now.ends() { // the hold goes on, since the host may yet come up
		return status{knowledge.Waiting, "it did not wake: " + now.detail}
	}
	return now
}

// sleep has the planner empty a host and switch it off.
func (r *orderReview) sleep(p *pursuit, host *knowledge.Host) status {
	drain := host.OrderInForce(knowledge.OrderDrain)
	switch {
	case p.End == knowledge.Done:
		return status{state: knowledge.Done}
	case p.End == knowledge.Observed:
		return status{knowledge.Observed, p.Setback}
	case p.Setbacks > 0 && host.State != knowledge.HostOff && !r.mayTryAgain(p):
		return status{knowledge.Failed, p.Setback}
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
	case obstacle.Blocks():
		return status{knowledge.Failed, obstacle.Reason}
	case p.Next.After(r.now):
		return status{knowledge.Waiting, p.Setback}
	default:
		p.Asking = true
		return status{knowledge.Started, "it is being planned"}
	}
}

func (r *orderReview) mayTryAgain(p *pursuit) bool {
	expiry := r.view.Safety().Expiry.Duration()
	tooLate := expiry > 0 && r.now.Sub(r.orderOf(p).Since) >= expiry
	return !p.Hopeless && p.Setbacks < mostSleepPlans && !tooLate
}

// powerTest is a sleep, and then a wake.
func (r *orderReview) powerTest(p *pursuit, order *knowledge.HostOrder, host *knowledge.Host) status {
	if !p.Waking {
		if now := r.sleep(p, host); now.state != knowledge.Done {
			return now
		}
		p.Waking = true
		p.WakeSent = false
		p.tries = tries{}
	}
	now := r.wake(p, order, host)
	if now.state == knowledge.Done && !p.WakeSent {
		return status{knowledge.Failed, "it came on by itself, so nothing shows that the loop can wake it"}
	}
	return now
}

// resumePowerTest wakes a host whose test has failed for a power_off that has now taken effect after all.
// It reports whether there was such a test.
func (e *Executor) resumePowerTest(host *knowledge.Host) bool {
	if len(host.Orders) == 0 {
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
	e.pursue(&last)
	return true
}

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
	p.Asking = true
	if p.Setbacks > 0 {
		return status{knowledge.Waiting, p.Setback}
	}
	return status{knowledge.Started, "its moves are being planned"}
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

// plan makes a plan of one step for an order.
func (r *orderReview) plan(p *pursuit, order *knowledge.HostOrder, step knowledge.Step) status {
	header := knowledge.Header{
		Name: string(order.Order), Subject: order.Host, Cause: order.ID, Reason: "ordered" + order.Signature(),
	}
	plan := r.orderedPlan(header, step)
	r.emit(plan)
	p.Plan = plan.ID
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
	switch {
	case s.row.Subject == knowledge.SubjectHost:
		return []string{s.Subject}
	case s.row.Copies():
		return []string{s.Leaves(), s.Arrives()}
	case s.Leaves() != "":
		return []string{s.Leaves()}
	default:
		return s.Needs
	}
}
