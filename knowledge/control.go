package knowledge

import (
	"iter"
	"slices"
	"time"
)

// control is what operators, failures and earlier actions have done to the loop's freedom to act.
type control struct {
	Paused   *Command          `json:"paused,omitempty"`
	Awaiting map[ID]struct{}   `json:"awaiting,omitempty"`
	Failures map[string]streak `json:"failures,omitempty"`
	// Doubts counts, by task, the load samples that its target has sent since a copy to it failed.
	Doubts map[string]int `json:"doubts,omitempty"`
	Moves  moves          `json:"moves,omitzero"`
	// Boots and Stops hold how long the hosts that the loop has switched took over it.
	Boots transitionTimes `json:"boot_times,omitzero"`
	Stops transitionTimes `json:"stop_times,omitzero"`
	// LastLoad is when any host last sent a load sample.
	LastLoad time.Time `json:"last_load,omitzero"`
	Spending spending  `json:"spending,omitzero"`
	// Changes is what [View.Changes] returns.
	Changes uint64 `json:"changes,omitempty"`
	// ObservedSwitches holds, by host, what observed plans would have done in the last hour.
	ObservedSwitches map[string]observedSwitch `json:"rehearsed,omitempty"`
	// Declared holds the actions that the rules declare, each with its confirming symptom.
	Declared []ActionType `json:"declared,omitempty"`
}

// streak is a run of failures of one kind of action, with no success since.
type streak struct {
	Count int       `json:"count"`
	Last  time.Time `json:"last"`
}

// Paused returns the order that has paused the loop, or only its shrinking. It is nil if there is none.
func (v *View) Paused() *Command { return v.control.Paused }

// Halted reports whether the loop is paused as a whole, so that it does not even wake hosts or relieve overload.
func (v *View) Halted() bool {
	order := v.control.Paused
	return order != nil && order.Order != OrderPauseShrinking && !order.Soft
}

// ShrinkingPause returns an obstacle while shrinking alone is paused. A halted loop goes on making plans, which
// wait, but this one must make none that would keep it from using a host.
func (v *View) ShrinkingPause() Obstacle {
	order := v.control.Paused
	if order == nil || v.Halted() {
		return Obstacle{}
	}
	return Obstacle{Cause: CausePaused, Reason: "shrinking is paused" + order.Signature()}
}

// Awaits reports whether a plan is waiting for approval.
func (v *View) Awaits(plan ID) bool {
	_, awaits := v.control.Awaiting[plan]
	return awaits
}

// Awaiting lists the plans that are waiting for approval, by id.
func (v *View) Awaiting() iter.Seq[*Plan] {
	return where(v.Plans(), func(p *Plan) bool { return v.Awaits(p.ID) })
}

// Asleep lists the hosts that the loop has switched off, or tried to, and that are not on.
func (v *View) Asleep() iter.Seq[*Host] {
	return where(v.Hosts(), func(h *Host) bool {
		return h.Sleep == SleepAsked || (h.Sleep != "" || h.Cordoned()) && h.State != HostOn
	})
}

func where[T any](all iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for each := range all {
			if keep(each) && !yield(each) {
				return
			}
		}
	}
}

// TrippedUntil returns until when the circuit breaker has paused a kind of action. That time may be past.
func (v *View) TrippedUntil(action string) (time.Time, bool) {
	failures := v.control.Failures[action]
	limit := v.safety.BreakerFailures
	return failures.Last.Add(v.safety.BreakerPause.Duration()), limit > 0 && failures.Count >= limit
}

// Tripped lists, by name, the kinds of action that tripped the circuit breaker and have not succeeded since.
func (v *View) Tripped() (actions []string) {
	for action := range v.control.Failures {
		if _, tripped := v.TrippedUntil(action); tripped {
			actions = append(actions, action)
		}
	}
	slices.Sort(actions)
	return actions
}

func (v *View) applyCommand(command *Command) {
	switch command.Order {
	case OrderPause, OrderPauseShrinking:
		v.control.Paused = command
	case OrderWakeAll:
		v.control.Paused = command
		v.clearSetAside()
	case OrderRecall:
		v.recall(command.Host)
	case OrderResume:
		v.control.Paused = nil
		v.control.Failures = nil
		v.control.Moves.Failures = nil
		v.clearSetAside()
	default: // the executor answers the orders for plans and for hosts
	}
}

func (v *View) clearSetAside() {
	for host := range where(v.Hosts(), func(h *Host) bool { return h.SetAside != "" }) {
		v.editHost(host.Name, func(h *Host) { h.SetAside = "" })
	}
}

// recall makes a host the loop's to wake. If it was last seen on, its state is unknown until a sensor reports it.
func (v *View) recall(name string) {
	if v.Host(name) == nil {
		v.updateHost(HostFact{Name: name}, time.Time{})
	}
	v.editHost(name, func(h *Host) {
		h.Sleep = SleepAsked
		if h.State == HostOn {
			h.State = ""
		}
	})
}

func (v *View) applyProgress(progress *Progress) {
	if progress.State == Awaiting {
		put(&v.control.Awaiting, progress.ID, struct{}{})
	} else {
		delete(v.control.Awaiting, progress.ID)
	}
}

func (v *View) applyOutcome(outcome *Outcome) {
	delete(v.control.Awaiting, outcome.ID)
	v.endSpending(outcome.ID)
}

func (v *View) countFailures(action *Action, now time.Time) {
	if action.Name == DoWait && action.Attempt == 0 {
		return // a wait says nothing of any effector
	}
	switch action.State {
	case Done:
		delete(v.control.Failures, action.Name)
	case Failed:
		count := v.control.Failures[action.Name].Count + 1
		put(&v.control.Failures, action.Name, streak{Count: count, Last: now})
	}
}

// editHost changes a copy of a host's row, if there is one.
func (v *View) editHost(name string, edit func(*Host)) {
	if known := v.Host(name); known != nil {
		host := *known
		edit(&host)
		v.putHost(&host)
	}
}
