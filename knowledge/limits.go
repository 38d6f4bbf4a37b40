package knowledge

import (
	"cmp"
	"fmt"
	"iter"
	"time"
)

// Limits answers whether a host may be woken or switched off, by every limit that a wait can lift:
// its own, and those that count several hosts. Protection and the like, which no wait lifts, are
// in its [Standing]. The planner and the executor ask the same questions of it.
//
// It looks at the loads and the [Reserve] once, when an answer first needs them. So it holds only
// until a host, a load or an action changes in the view.
type Limits struct {
	view *View
	now  time.Time

	counted *Reserve
	surplus Surplus
	// tooBlind is nil until the hosts that lack recent data have been counted.
	tooBlind *bool

	// sizes counts the hosts of the action budgets, by name.
	sizes map[string]int

	booked       map[bookedHost]bool
	bookedCounts []bookedCount

	// observer is the [Limits.Observing] of these, which gets all bookings, observed or not.
	observer *Limits
	bookings []booking
	// An observing Limits has its own tally if there are observed switches. The next ends at nextObservedEnd.
	observing       bool
	own             *tally
	nextObservedEnd time.Time
	// observedCounted is false until an answer needs the tally or the reserve. Most steps of a plan need neither.
	observedCounted bool
}

// Limits returns the limits as they stand at a time.
func (v *View) Limits(now time.Time) *Limits { return &Limits{view: v, now: now} }

// Wake returns the limit that keeps a plan from waking a host. The plan is nil if it is yet to be made.
// An operator's order is held to no wear limit.
func (l *Limits) Wake(host *Host, plan *Plan) Obstacle {
	l = l.limitsFor(DoPowerOn, host)
	if plan != nil && l.view.control.Spending.Waking[host.Name] == plan.ID {
		return Obstacle{} // it has its place in the budgets already
	}
	ordered := plan != nil && plan.Ordered
	if wear := l.view.Standing(host, l.now).Wear(); wear.Blocks() && !ordered {
		return wear
	}
	if r, found := l.observedSwitchOf(host.Name); found && r.Wakes && r.Ends.After(l.now) {
		return Obstacle{} // so has this one
	}
	return l.WakesLeft(host).Obstacle()
}

// SwitchOff returns the limit that keeps a plan from emptying a host or switching it off. The plan
// is nil if it is yet to be made. The destinations, which may be nil, are where it has still to move tasks to.
func (l *Limits) SwitchOff(host *Host, plan *Plan, destinations iter.Seq[string]) Obstacle {
	l = l.limitsFor(DoPowerOff, host)
	if plan.HostOrder() != "" {
		return l.switchOffByOrder(host, plan)
	}
	if r, found := l.observedSwitchOf(host.Name); found && plan != nil && r.Plan == plan.ID {
		return Obstacle{} // the plan's first step has passed, and nothing has happened since
	}
	own := cmp.Or(l.wouldBeOff(host.Name), l.view.Standing(host, l.now).ownLimitsOnSwitchOff())
	if own.Blocks() {
		return own
	}
	holder := l.view.ShrunkBy(host.Name)
	if holder != "" && (plan == nil || holder != plan.ID) || l.booked[bookedHost{name: host.Name}] {
		return Obstacle{Cause: CauseOtherPlan, Reason: "another plan is switching off " + host.Name}
	}
	if obstacle := l.unfitDestination(destinations); obstacle.Blocks() {
		return obstacle
	}
	if l.isTooBlind() {
		reason := "too many hosts have no recent load sample, so none is switched off"
		return Obstacle{Cause: CauseMaxBlind, Reason: reason}
	}
	if !l.view.safety.countsBookings() {
		return Obstacle{}
	}
	// The reserve comes last, since it may have to pack every task.
	if spent := l.SwitchOffsLeft(host).Obstacle(); spent.Blocks() && holder == "" {
		return spent
	}
	return l.ReserveWithout(host, plan)
}

// switchOffByOrder leaves out the limits that guard against the loop's own misjudgement: least_on, the
// calendar and missing samples. The pace and the reserve hold for an operator too.
func (l *Limits) switchOffByOrder(host *Host, plan *Plan) Obstacle {
	if doubt := l.view.Standing(host, l.now).Uncertainty(); doubt.Blocks() || !l.view.safety.countsBookings() {
		return doubt
	}
	if spent := l.SwitchOffsLeft(host).Obstacle(); spent.Blocks() && l.view.ShrunkBy(host.Name) != plan.ID {
		return spent
	}
	return l.ReserveWithout(host, plan)
}

// ReserveWithout returns the part of the reserve that needs a host to stay on, as [Reserve.Without] does.
func (l *Limits) ReserveWithout(host *Host, plan *Plan) Obstacle {
	if l.surplus[host.Name] {
		return Obstacle{}
	}
	return l.reserve().Without(host, plan)
}

func (l *Limits) unfitDestination(hosts iter.Seq[string]) Obstacle {
	if hosts == nil || !l.view.safety.countsHosts() {
		return Obstacle{}
	}
	for name := range hosts {
		if obstacle := l.wouldBeOff(name); obstacle.Blocks() {
			return obstacle
		}
		if host := l.view.Host(name); host != nil && l.view.Standing(host, l.now).roomUnknown() {
			return Obstacle{Cause: CauseNoLoad, Reason: name + ", which is to take its tasks, has no recent load sample"}
		}
	}
	return Obstacle{}
}

func (l *Limits) isTooBlind() bool {
	if l.view.safety.MaxBlind <= 0 || len(l.view.loads) == 0 {
		return false
	}
	if l.tooBlind == nil {
		l.tooBlind = new(l.view.blindShareExceeds(l.view.safety.MaxBlind, l.now))
	}
	return *l.tooBlind
}

// blindShareExceeds reports whether more than a share of the running hosts lack recent data.
func (v *View) blindShareExceeds(share float64, now time.Time) bool {
	if !v.anyHostSampled() {
		return false
	}
	oldest := oldestRecent(now)
	running, blind := 0, 0
	for _, m := range v.roster().listed {
		if !m.on {
			continue
		}
		running++
		if m.silentSince(oldest) {
			blind++
		}
	}
	return float64(blind) > share*float64(running)
}

func (l *Limits) reserve() *Reserve {
	l.countObservedSwitches()
	if l.counted == nil {
		l.counted = l.view.Reserve(l.now)
	}
	return l.counted
}

func (l *Limits) tally() *tally {
	l.countObservedSwitches()
	if l.own != nil {
		return l.own
	}
	return l.view.tally()
}

func (b *Budget) obstacle(cause Cause, until time.Time, format string, limit any) Obstacle {
	return Obstacle{Cause: cause, Reason: fmt.Sprintf("budget %q "+format, b.Name, limit), Until: until}
}

// countsHosts reports whether any limit counts hosts, and so needs data on them.
func (s *Safety) countsHosts() bool { return s.MaxBlind > 0 || len(s.Budgets) > 0 }

// capacityOf makes hosts of unknown hardware count alike.
func capacityOf(host *Host) float64 {
	if host.Hardware == nil {
		return 1
	}
	return float64(host.Hardware.Capacity(1))
}
