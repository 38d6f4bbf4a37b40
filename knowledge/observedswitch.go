package knowledge

import (
	"maps"
	"slices"
	"time"
)

// observedSwitch is a host that an observed plan would have woken or switched off. The cluster does not
// react to such a plan, so for an hour the limits count the host as if it had. They do so only for
// other observed plans: what is observed never holds back what acts.
type observedSwitch struct {
	Plan ID        `json:"plan"`
	At   time.Time `json:"at"`
	// Ends is when the host would have finished switching.
	Ends    time.Time `json:"ends"`
	Wakes   bool      `json:"wakes,omitempty"`
	Drained bool      `json:"drained,omitempty"`
}

func (observed observedSwitch) counts(now time.Time) bool { return now.Sub(observed.At) < time.Hour }

// noteObservedSwitch notes an observed step that would wake a host, or that works towards switching it off.
func (v *View) noteObservedSwitch(name string, plan ID, wakes bool, now time.Time) {
	host := v.Host(name)
	if host == nil || wakes == (host.State == HostOn) || v.control.ObservedSwitches[name].Plan == plan {
		return
	}
	var takes Seconds
	switch {
	case host.Hardware == nil:
	case wakes:
		takes = host.Hardware.Boot.Duration
	default:
		takes = host.Hardware.Stop.Duration
	}
	isOld := func(_ string, earlier observedSwitch) bool { return !earlier.counts(now) }
	maps.DeleteFunc(v.control.ObservedSwitches, isOld)
	put(&v.control.ObservedSwitches, name, observedSwitch{
		Plan: plan, At: now,
		Ends:  now.Add(max(takes.Duration(), time.Minute)), // a minute allows for the call and the report
		Wakes: wakes, Drained: v.Standing(host, now).InUse(),
	})
}

// Observing returns the limits for a plan that is only observed. [Limits.SwitchOff] and the like
// turn to them by themselves for a host whose switching is only observed.
func (l *Limits) Observing() *Limits {
	if l.observing {
		return l
	}
	if l.observer == nil {
		l.observer = &Limits{view: l.view, now: l.now, observing: true}
		for _, booked := range l.bookings {
			l.observer.book(booked)
		}
	}
	return l.observer
}

// limitsFor returns the limits that hold an action on a host.
func (l *Limits) limitsFor(action string, host *Host) *Limits {
	if l.onlyObserves(action, host) {
		return l.Observing()
	}
	return l
}

func (l *Limits) onlyObserves(action string, host *Host) bool {
	return l.view.safety.CheckObserved && l.view.ModeOf(action, host) == ModeObserve
}

// countObservedSwitches adds the observed switches to the tally and the reserve of an observing Limits, once.
func (l *Limits) countObservedSwitches() {
	if !l.observing || l.observedCounted {
		return
	}
	l.observedCounted = true
	switches := l.view.control.ObservedSwitches
	if len(switches) == 0 || len(l.view.safety.Budgets) == 0 {
		return
	}
	l.own = l.view.tally().copyCounts()
	gone := new(Plan)
	for _, name := range slices.Sorted(maps.Keys(switches)) {
		observed := switches[name]
		if !observed.counts(l.now) {
			continue
		}
		underWay := observed.Ends.After(l.now)
		if underWay && (l.nextObservedEnd.IsZero() || observed.Ends.Before(l.nextObservedEnd)) {
			l.nextObservedEnd = observed.Ends
		}
		l.own.countObservedSwitch(name, observed, underWay)
		if !observed.Wakes {
			gone.Steps = append(gone.Steps, Step{Do: DoPowerOff, Subject: name})
			put(&l.reserve().observedOff, name, true)
		}
	}
	l.reserve().Book(gone)
}

// copyCounts returns a tally whose groups can be changed. It shares the members.
func (t *tally) copyCounts() *tally {
	groups := edited(t.groups, func(group *groupTally) {
		group.shrunk = meter{slices.Clone(group.shrunk.lastHour), slices.Clone(group.shrunk.underWay)}
		group.drained = meter{slices.Clone(group.drained.lastHour), slices.Clone(group.drained.underWay)}
		group.woken = slices.Clone(group.woken)
	})
	return &tally{groups: groups, members: t.members}
}

func (t *tally) countObservedSwitch(host string, observed observedSwitch, underWay bool) {
	if observed.Wakes {
		t.each(host, func(group *groupTally) {
			group.woken = group.woken.with(observed.At)
			if underWay {
				group.waking++
			}
		})
		return
	}
	t.eachMeter(shrunkHost{Host: host, Drained: observed.Drained}, func(m *meter) { m.add(observed.At, underWay) })
	if counted := t.members[host]; counted != nil && counted.on && !underWay {
		t.each(host, func(group *groupTally) { group.on-- })
	}
}

// observedSwitchOf returns what an observed plan would have done to a host, if these limits count that.
func (l *Limits) observedSwitchOf(host string) (observedSwitch, bool) {
	if !l.observing {
		return observedSwitch{}, false
	}
	observed, found := l.view.control.ObservedSwitches[host]
	return observed, found && observed.counts(l.now)
}

// wouldBeOff returns an obstacle if an observed plan would have switched a host off.
func (l *Limits) wouldBeOff(host string) Obstacle {
	observed, found := l.observedSwitchOf(host)
	if !found || observed.Wakes {
		return Obstacle{}
	}
	reason := host + " would be off by now, but its switching off is only observed"
	return Obstacle{Cause: CauseObserved, Reason: reason, Until: observed.At.Add(time.Hour)}
}
