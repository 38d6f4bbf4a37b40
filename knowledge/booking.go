package knowledge

import "time"

// booking is a host that counts as switching though no action on it has started.
type booking struct {
	host  *Host
	wakes bool
	// plan is the one that switches it, if that has been made.
	plan *Plan
}

type bookedHost struct {
	name  string
	wakes bool
}

// bookedCount counts the bookings in one group.
type bookedCount struct{ shrunk, drained, woken int }

// PlanningLimits returns the limits as they will stand once every running plan has begun. A planner
// that books each of its own plans in them makes none that the executor would hold back.
func (v *View) PlanningLimits(now time.Time) *Limits {
	limits := v.Limits(now)
	if v.safety.countsBookings() {
		for plan := range v.Plans() {
			limits.Book(plan)
		}
	}
	return limits
}

func (s *Safety) countsBookings() bool { return len(s.Budgets) > 0 || len(s.Calendar) > 0 }

// Book counts the hosts that a plan has yet to wake or switch off.
func (l *Limits) Book(plan *Plan) {
	if !l.view.safety.countsBookings() {
		return
	}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		capacity := l.view.ActionType(step.Do).Capacity
		if capacity != AddsHost && capacity != RemovesHost {
			continue
		}
		host := l.view.Host(step.Subject)
		if host != nil && l.view.Expects(step) {
			l.book(booking{host: host, wakes: capacity == AddsHost, plan: plan})
		}
	}
}

// BookWake counts a host as booting, unless it counts already.
func (l *Limits) BookWake(host *Host) { l.book(booking{host: host, wakes: true}) }

// BookSwitchOff counts a host as being emptied and switched off, unless it counts already.
func (l *Limits) BookSwitchOff(host *Host) { l.book(booking{host: host}) }

func (l *Limits) book(b booking) {
	key := bookedHost{b.host.Name, b.wakes}
	if !l.view.safety.countsBookings() || l.booked[key] || l.isCharged(b) {
		return
	}
	if !l.observing && l.view.safety.CheckObserved {
		l.bookings = append(l.bookings, b)
		if l.observer != nil {
			l.observer.book(b)
		}
		if l.onlyObserves(b.action(), b.host) {
			return
		}
	}
	put(&l.booked, key, true)
	if !b.wakes {
		l.reserve().Book(b.departure())
	}
	if l.bookedCounts == nil {
		l.bookedCounts = make([]bookedCount, len(l.view.safety.Budgets))
	}
	inUse := l.view.Standing(b.host, l.now).InUse()
	for _, i := range l.tally().indexes(b.host.Name) {
		l.bookedCounts[i].add(b.wakes, inUse)
	}
}

// isCharged reports whether a booking's host counts in the budgets already.
func (l *Limits) isCharged(b booking) bool {
	if r, found := l.observedSwitchOf(b.host.Name); found && r.Wakes == b.wakes && (!r.Wakes || r.Ends.After(l.now)) {
		return true
	}
	if b.wakes {
		return l.view.control.Spending.Waking[b.host.Name] != ""
	}
	return l.view.ShrunkBy(b.host.Name) != ""
}

func (b booking) action() string {
	if b.wakes {
		return DoPowerOn
	}
	return DoPowerOff
}

// departure returns the steps by which a host and its tasks leave the reserve. A booked wake adds
// nothing to it, since the executor counts no host before it is on.
func (b booking) departure() *Plan {
	steps := []Step{{Do: DoPowerOff, Subject: b.host.Name}}
	if b.plan != nil {
		for i := range b.plan.Steps {
			if b.plan.Steps[i].Arrives() != "" {
				steps = append(steps, b.plan.Steps[i])
			}
		}
	}
	return &Plan{Steps: steps}
}

func (c *bookedCount) add(wakes, inUse bool) {
	switch {
	case wakes:
		c.woken++
	case inUse:
		c.shrunk++
		c.drained++
	default:
		c.shrunk++
	}
}

func (l *Limits) bookedIn(group int) bookedCount {
	if l.bookedCounts == nil {
		return bookedCount{}
	}
	return l.bookedCounts[group]
}
