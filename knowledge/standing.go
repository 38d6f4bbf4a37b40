package knowledge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
)

// Standing answers what may be done with one host at one time, from its state, the age of its data
// and its own limits. [Limits] adds those that count several hosts.
//
// Work, Wake and SwitchOff are the whole answers, and the other methods their parts. Each does only
// its own work, so a planner can ask about every host in every round.
type Standing struct {
	view *View
	host *Host
	now  time.Time
}

// Standing returns the standing of a host.
func (v *View) Standing(host *Host, now time.Time) Standing { return Standing{v, host, now} }

// Work returns why no task may be planned onto the host as it is. For a host that is off, ask Wake.
func (s Standing) Work() Obstacle {
	if s.host.Hardware == nil {
		return Obstacle{Cause: CauseNoHardware, Reason: "no sensor has described its hardware"}
	}
	if obstacle := s.Service(); obstacle.Blocks() {
		return obstacle
	}
	// A host that has just come on counts as empty, until others have sent samples and it has not.
	// A snapshot may have samples without the time of the last.
	last := s.view.control.LastLoad
	othersSampled := last.After(s.host.Since) || last.IsZero() && len(s.view.loads) > 0
	if _, known := s.Load(); known || s.justChanged() && !othersSampled {
		return Obstacle{}
	}
	return Obstacle{Cause: CauseNoLoad, Reason: "it has no recent load sample"}
}

// Service returns why the host is not in service. It is Work for the kinds of work that need no
// load samples, such as batch jobs.
func (s Standing) Service() Obstacle {
	if obstacle := s.LeftAlone(); obstacle.Blocks() {
		return obstacle
	}
	if obstacle := s.notRunning(); obstacle.Blocks() {
		return obstacle
	}
	if s.host.Cordoned() {
		return Obstacle{Cause: CauseCordoned, Reason: "it is cordoned"}
	}
	return s.Uncertainty()
}

// Evacuation returns why not even an operator's order can have the host emptied or switched off now.
func (s Standing) Evacuation() Obstacle {
	return cmp.Or(s.TakenOver(), s.notRunning(), s.Uncertainty())
}

func (s Standing) notRunning() Obstacle {
	switch {
	case s.host.State != HostOn:
		return s.wrongState()
	case s.host.Sleep != "":
		return Obstacle{
			Cause:  CauseStopping,
			Reason: "it was told to switch off, and no sensor has reported it on since",
		}
	default:
		return Obstacle{}
	}
}

// Uncertainty returns why the host's reported state may no longer hold.
func (s Standing) Uncertainty() Obstacle {
	if reason := s.host.Labels[LabelUncertain]; reason != "" {
		return Obstacle{Cause: CauseUncertain, Reason: reason}
	}
	return Obstacle{}
}

// Wake returns why the host may not be woken, once it is off.
func (s Standing) Wake() Obstacle {
	if s.host.SetAside != "" {
		return Obstacle{Cause: CauseSetAside, Reason: "it did not wake: " + s.host.SetAside}
	}
	if wear := s.Wear(); wear.Blocks() {
		return wear
	}
	return s.LeftAlone()
}

// SwitchOff returns why the host may not be emptied and switched off.
func (s Standing) SwitchOff() Obstacle {
	if s.host.State != HostOn {
		return s.wrongState()
	}
	return cmp.Or(s.Protection(), s.LeftAlone(), s.ownLimitsOnSwitchOff())
}

func (s Standing) wrongState() Obstacle {
	return Obstacle{Cause: CauseState, Reason: "its state is " + cmp.Or(string(s.host.State), "unknown")}
}

// LeftAlone returns why the loop must neither switch the host nor give it work.
func (s Standing) LeftAlone() Obstacle {
	if withdrawal := s.Withdrawal(); withdrawal.Blocks() {
		return withdrawal
	}
	return s.TakenOver()
}

// Withdrawal returns the operator's order that takes the host out of service. Only the plans of an
// order for that host may switch it.
func (s Standing) Withdrawal() Obstacle {
	if drain := s.host.OrderInForce(OrderDrain); drain != nil {
		return Obstacle{Cause: CauseDrained, Reason: "it is drained" + drain.Signature()}
	}
	for _, order := range s.host.Orders {
		if order.SwitchesOff() {
			return Obstacle{Cause: CauseOrdered, Reason: "it is to be switched off, as ordered" + order.Signature()}
		}
	}
	return Obstacle{}
}

// TakenOver returns an obstacle if someone has drained the host or switched it off, outside the loop.
func (s Standing) TakenOver() Obstacle {
	host, safety := s.host, &s.view.safety
	if reason, drained := host.Labels[LabelDrained]; drained {
		return Obstacle{Cause: CauseLeftAlone, Reason: fmt.Sprintf("someone else drained it (%.200q)", reason)}
	}
	foundOff := host.State == HostOff && host.Sleep == "" && !host.Cordoned()
	if foundOff && safety.OwnWorkOnly && !anyPicks(safety.Adopt, host.Name, host.Labels) {
		return Obstacle{Cause: CauseLeftAlone, Reason: "someone else switched it off"}
	}
	return Obstacle{}
}

// Protection returns an obstacle if the host is not to be switched off: ever, or while an operator holds it.
func (s Standing) Protection() Obstacle {
	if s.view.safety.Protects(s.host.Name, s.host.Labels) {
		return Obstacle{Cause: CauseProtected, Reason: "it is protected"}
	}
	return s.Hold()
}

// Hold returns an obstacle while an operator holds the host on.
func (s Standing) Hold() Obstacle {
	if hold := s.host.OrderInForce(OrderHold); hold != nil {
		return Obstacle{Cause: CauseHeld, Reason: "it is held on" + hold.Signature(), Until: hold.Until}
	}
	return Obstacle{}
}

// Wear returns the wear limit that would hold a wake of the host for longest. For a host that is
// on its way down, the time that it must stay off counts from now.
func (s Standing) Wear() Obstacle {
	longest := Obstacle{Until: s.now}
	offSince, off := s.offSince()
	if !off && len(s.host.Boots) == 0 || len(s.view.safety.Budgets) == 0 {
		return Obstacle{}
	}
	for budget := range s.budgets {
		if least := budget.LeastOff.Duration(); off && least > 0 && offSince.Add(least).After(longest.Until) {
			longest = budget.obstacle(CauseLeastOff, offSince.Add(least), "keeps a host off for %v", least)
		}
		boots, most := s.host.Boots, budget.BootsPerDay
		if most <= 0 || len(boots) < most {
			continue
		}
		if until := boots[len(boots)-most].Add(day); until.After(longest.Until) {
			longest = budget.obstacle(CauseBootsPerDay, until, "allows a host %d boots a day", most)
		}
	}
	if !longest.Blocks() {
		return Obstacle{}
	}
	return longest
}

// offSince returns when the host went off, or the present if the loop is switching it off.
func (s Standing) offSince() (since time.Time, off bool) {
	if s.host.State == HostOff {
		return s.host.Since, true
	}
	return s.now, s.host.Sleep == SleepAsked && (s.host.State == HostOn || s.host.State == HostStopping)
}

// Calendar returns the first open window in which the host's capacity may only be added.
func (s Standing) Calendar() Obstacle {
	for i := range s.view.safety.Calendar {
		window := &s.view.safety.Calendar[i]
		if len(window.Actions) > 0 || !window.Hosts.Picks(s.host.Name, s.host.Labels) {
			continue
		}
		if closes, open := window.openAt(s.now, s.view.safety.Zones); open {
			reason := fmt.Sprintf("in the calendar window %q, capacity is only added", window.Name)
			return Obstacle{Cause: CauseCalendar, Reason: reason, Until: closes}
		}
	}
	return Obstacle{}
}

// ownLimitsOnSwitchOff returns the limit, of those that a wait can lift, that keeps this host on
// whatever the others do.
func (s Standing) ownLimitsOnSwitchOff() Obstacle {
	if obstacle := cmp.Or(s.Uncertainty(), s.Calendar()); obstacle.Blocks() {
		return obstacle
	}
	if s.view.safety.countsHosts() && s.lacksLoad() {
		return Obstacle{Cause: CauseNoLoad, Reason: s.host.Name + " has no recent load sample"}
	}
	for budget := range s.budgets {
		if budget.LeastOnAfterBoot && s.host.Found {
			continue
		}
		least := budget.LeastOn.Duration()
		if until := s.host.Since.Add(least); until.After(s.now) {
			return budget.obstacle(CauseLeastOn, until, "keeps a host on for %s", duration.Format(least))
		}
	}
	return Obstacle{}
}

// vacatedDoubt is how long a host counts as in use after its tasks left by themselves. A fault that
// hides tasks from the reports looks the same, and this leaves time for someone to notice.
const vacatedDoubt = time.Hour

// InUse reports whether switching the host off counts as draining it.
func (s Standing) InUse() bool {
	return s.view.Occupancy(s.host.Name).Tasks > 0 || s.now.Sub(s.host.Vacated) < vacatedDoubt
}

// budgets yields the budgets that select the host.
func (s Standing) budgets(yield func(*Budget) bool) {
	for i := range s.view.safety.Budgets {
		budget := &s.view.safety.Budgets[i]
		if s.view.InGroup(budget, s.host) && !yield(budget) {
			return
		}
	}
}

// Load returns the host's latest sample, unless there is none within [SampleLife].
func (s Standing) Load() (Load, bool) { return s.view.recentLoad(s.host.Name, s.now) }

func (v *View) recentLoad(host string, now time.Time) (Load, bool) {
	load, sampled := v.Load(host)
	if !sampled || now.Sub(load.Time) > SampleLife {
		return Load{}, false
	}
	return load, true
}

// Silent reports whether the host is on and its load sample is overdue. One that has just come
// back has time to send it.
func (s Standing) Silent() bool {
	_, sampledBefore := s.view.Load(s.host.Name)
	justBack := s.justChanged() && sampledBefore
	return s.roomUnknown() && !justBack
}

// roomUnknown reports whether the host is on and nothing says how much room it has. A host that the
// loop has just woken is known to be empty.
func (s Standing) roomUnknown() bool {
	justWoken := s.justChanged() && len(s.host.Boots) > 0
	return s.host.State == HostOn && s.lacksLoad() && !justWoken
}

// lacksLoad is false in a cluster where no host has ever sent its load, as a batch cluster may not.
func (s Standing) lacksLoad() bool {
	_, known := s.Load()
	return !known && s.view.anyHostSampled()
}

func (v *View) anyHostSampled() bool {
	for name := range v.loads {
		if v.Host(name) != nil {
			return true
		}
	}
	return false
}

// justChanged reports whether the report of the host's state is itself recent data.
func (s Standing) justChanged() bool { return s.now.Sub(s.host.Since) <= SampleLife }
