package executor

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// orders holds the orders for single hosts that are in force. Whatever may concern one only touches its
// host. Once the record in hand is dealt with, each touched order is reviewed: orderreview.go compares
// what it asks for with the host as it is, and takes the next step.
type orders struct {
	// trackers are by host.
	trackers map[string][]*tracker
	// reviews has the orders that end or try again at a time.
	reviews timers.Queue[*tracker]
	// draining holds the hosts whose drains are under way. A report of any task may concern them.
	draining map[string]bool
	// touched is empty between two records.
	touched map[string]bool
}

func newOrders() orders {
	return orders{trackers: map[string][]*tracker{}, draining: map[string]bool{}, touched: map[string]bool{}}
}

// tracker is what the executor knows of an order in force, beside its [knowledge.HostOrder].
type tracker struct {
	trackerState
	timer timers.Timer[*tracker]
	// justAsked is set from when it asks the planner until that is logged.
	justAsked bool
}

// trackerState is the part of a tracker that a snapshot holds.
type trackerState struct {
	Host  string          `json:"host"`
	Order knowledge.Order `json:"order"`
	// Plan is the one that is running for it, if any, and Asking says that the planner owes it an answer.
	Plan   knowledge.ID `json:"plan,omitempty"`
	Asking bool         `json:"asking,omitempty"`
	// Moves says that the plan is the planner's.
	Moves bool `json:"moves,omitempty"`
	tries
	// Outdated says that it is older than a restore or a recovery, and nobody has confirmed it since.
	Outdated bool `json:"outdated,omitempty"`

	// Waking says that a power test is past its switching off, and WasUp that the host has come on since the order.
	Waking bool `json:"waking,omitempty"`
	WasUp  bool `json:"was_up,omitempty"`
	// Called is when the host was last told to switch, until it has. WakeSent says that it was told to come on.
	Called   time.Time         `json:"called,omitzero"`
	WakeSent bool              `json:"wake_sent,omitempty"`
	Stop     knowledge.Seconds `json:"stop_s,omitempty"`
	Boot     knowledge.Seconds `json:"boot_s,omitempty"`
}

// tries is what has come of an order's plans so far.
type tries struct {
	// End is how the last one ended, and Setback why it did not succeed.
	End     knowledge.State `json:"end,omitempty"`
	Setback string          `json:"setback,omitempty"`
	// Setbacks counts those in a row that did not succeed. Hopeless says that more than bad timing was the cause.
	Setbacks int  `json:"setbacks,omitempty"`
	Hopeless bool `json:"hopeless,omitempty"`
	// Next is the earliest time for another.
	Next time.Time `json:"next,omitzero"`
}

// The pause before an order's next plan doubles with each setback.
const firstOrderPause, longestOrderPause = 10 * time.Second, 5 * time.Minute

func (t *tries) noteEnd(end knowledge.State, reason string, now time.Time) {
	if end == knowledge.Done {
		*t = tries{End: end}
		return
	}
	const mostDoublings = 10
	t.Next = now.Add(min(firstOrderPause<<min(t.Setbacks, mostDoublings), longestOrderPause))
	t.End = end
	t.Setback = reason
	t.Setbacks++
}

// status is the state of an order, with its [knowledge.HostOrder.Detail].
type status struct {
	state  knowledge.State
	detail string
}

func (s status) ends() bool {
	return s.state != knowledge.Started && s.state != knowledge.Waiting && s.state != knowledge.Stands
}

// takeOrders puts a command in force for each of its hosts, and drops the steps that go against it.
func (e *Executor) takeOrders(command *knowledge.Command, id knowledge.ID) {
	taken := map[string]bool{} // a command may name a host twice
	for _, name := range command.Hosts {
		host := e.view.Host(name)
		switch {
		case host == nil, taken[name]:
		case command.Order == knowledge.OrderRelease:
			e.releaseHost(command, host)
		default:
			e.takeOrder(command, id, host)
		}
		taken[name] = true
	}
	if command.Order == knowledge.OrderRelease {
		e.hastenDrains()
	}
	e.dropOverruled(e.stepsByID())
}

// releaseHost ends a host's orders, but for those that are to bring it back on.
func (e *Executor) releaseHost(command *knowledge.Command, host *knowledge.Host) {
	isReleased := func(order *knowledge.HostOrder) bool {
		if order.Order == knowledge.OrderPowerTest {
			return !order.Waking && host.Sleep == ""
		}
		return order.Order != knowledge.OrderWake
	}
	detail := "released" + command.Signature()
	if host.Sleep == knowledge.SleepAsked && host.State != knowledge.HostOff {
		isSleep := func(order *knowledge.HostOrder) bool { return order.Order == knowledge.OrderSleep }
		const tooLate = "; too late, since it has been told to switch off: wake it to have it back"
		e.endOrders(host.Name, isSleep, status{knowledge.Released, detail + tooLate})
	}
	e.endOrders(host.Name, isReleased, status{knowledge.Released, detail})
}

// takeOrder checks an order again, since the cluster may have changed on its way into the log.
func (e *Executor) takeOrder(command *knowledge.Command, id knowledge.ID, host *knowledge.Host) {
	order := &knowledge.HostOrder{
		ID: id, Host: host.Name, Order: command.Order, By: command.By, Reason: command.Reason,
		Since: e.now, State: knowledge.Started,
	}
	if command.For > 0 {
		order.Until = e.now.Add(command.For.Duration())
	}
	if reason := whyImpossible(e.view, order.Order, host, e.now); reason != "" {
		e.emit(e.withStatus(order, status{knowledge.Refused, reason}))
		return
	}
	if onlyObserves(e.view, order.Order, host) {
		e.emit(e.withStatus(order, status{knowledge.Observed, "nothing is changed, since the loop only observes"}))
		return
	}
	e.track(order)
	isReplaced := func(earlier *knowledge.HostOrder) bool { return replaces(order.Order, earlier) }
	e.endOrders(host.Name, isReplaced, status{knowledge.Dropped, "a later order replaces it: " + string(order.Order)})
}

// track logs an order as in force. If it repeats one, it takes over that one's tracker and running plan.
func (e *Executor) track(order *knowledge.HostOrder) {
	t := e.tracker(order.Host, order.Order)
	if t == nil {
		t = &tracker{trackerState: trackerState{Host: order.Host, Order: order.Order}}
		e.trackers[t.Host] = append(e.trackers[t.Host], t)
	}
	t.tries = tries{}
	t.WasUp = false
	e.recheckHeld = e.recheckHeld || t.Outdated
	t.Outdated = false
	t.Waking = t.Waking || order.Waking
	order.NeedsPlan = t.Asking
	order.Waking = t.Waking
	e.emit(order)
	e.touch(t.Host)
}

// replaces reports whether a new order ends an earlier one of another kind. A hold and a drain end only by a release.
func replaces(order knowledge.Order, earlier *knowledge.HostOrder) bool {
	switch {
	case earlier.Order == order, order == knowledge.OrderDrain:
		return false
	case order == knowledge.OrderWake, order == knowledge.OrderHold:
		return earlier.SwitchesOff()
	default:
		return earlier.Order != knowledge.OrderHold && earlier.Order != knowledge.OrderDrain
	}
}

// endOrders ends some of a host's orders. The caller then drops the steps of their plans.
func (e *Executor) endOrders(host string, wanted func(*knowledge.HostOrder) bool, end status) {
	for _, t := range slices.Clone(e.trackers[host]) {
		if order := e.orderOf(t); order != nil && wanted(order) {
			e.record(t, order, end)
			e.touch(host)
		}
	}
}

func (e *Executor) tracker(host string, order knowledge.Order) *tracker {
	for _, t := range e.trackers[host] {
		if t.Order == order {
			return t
		}
	}
	return nil
}

// eachTracker visits the tracker of every order in force, in no particular sequence.
func (e *Executor) eachTracker(visit func(*tracker)) {
	for _, ofHost := range e.trackers {
		for _, t := range ofHost {
			visit(t)
		}
	}
}

// trackerOf returns the order in force that a plan serves, or nil.
func (e *Executor) trackerOf(plan *knowledge.Plan) *tracker {
	if plan.HostOrder() == "" {
		return nil
	}
	return e.tracker(plan.Subject, plan.HostOrder())
}

// orderOf returns nil if the order has gone with its host.
func (e *Executor) orderOf(t *tracker) *knowledge.HostOrder {
	if host := e.view.Host(t.Host); host != nil {
		return host.OrderInForce(t.Order)
	}
	return nil
}

func (e *Executor) withStatus(order *knowledge.HostOrder, current status) *knowledge.HostOrder {
	changed := *order
	changed.State = current.state
	changed.Detail = current.detail
	if current.ends() {
		changed.Ended = e.now
		changed.NeedsPlan = false
	}
	return &changed
}

// record logs an order's status if anything about it is new, and forgets an order that has ended.
func (e *Executor) record(t *tracker, order *knowledge.HostOrder, current status) {
	changed := e.withStatus(order, current)
	changed.NeedsPlan = t.Asking && !current.ends()
	changed.Waking = t.Waking
	changed.Stop = t.Stop
	changed.Boot = t.Boot
	if *changed != *order || t.justAsked {
		e.emit(changed)
	}
	t.justAsked = false
	if current.ends() {
		e.forgetTracker(t)
		e.liftCordon(t.Host, order.ID)
	}
	e.noteDraining(t.Host)
}

func (e *Executor) forgetTracker(t *tracker) {
	e.reviews.Cancel(&t.timer)
	removeFrom(e.trackers, t.Host, t)
}

func (e *Executor) noteDraining(name string) {
	delete(e.draining, name)
	if host := e.view.Host(name); host != nil {
		if drain := host.OrderInForce(knowledge.OrderDrain); drain != nil && drain.UnderWay() {
			e.draining[name] = true
		}
	}
}
