package knowledge

import (
	"encoding/json"
	"slices"
	"time"
)

// spending is what has been charged to the budgets. It follows from the actions in the log, so the
// planner's view has it as well as the executor's. To shrink a host is to empty it and switch it off.
type spending struct {
	// Shrinking holds, by host, the plan that is shrinking it, and Waking the one that is booting it.
	Shrinking map[string]ID `json:"shrinking,omitempty"`
	Waking    map[string]ID `json:"waking,omitempty"`
	// Shrunk lists the hosts of the last hour, oldest first.
	Shrunk []shrunkHost `json:"shrunk,omitempty"`
	// Woken lists the hosts whose boots began in the minute up to the last, oldest first.
	Woken []wokenHost `json:"woken,omitempty"`
	// Actions holds what has been charged to the action budgets, by [meterName].
	Actions map[string]*actionMeter `json:"action_meters,omitempty"`

	// shrinks caches [View.ShrinksByStep] for running plans.
	shrinks map[ID]map[ID]string
	// tally is nil until [View.tally] next counts.
	tally *tally
}

type shrunkHost struct {
	Host string `json:"host"`
	Plan ID     `json:"plan"`
	// At is when it was switched off or, until then, began to be emptied.
	At time.Time `json:"at"`
	// Drained says that it was in use when the plan began.
	Drained bool `json:"drained,omitempty"`
}

type wokenHost struct {
	Host string    `json:"host"`
	At   time.Time `json:"at"`
}

// ShrinksByStep returns, for each step of a plan, the host that it works towards switching off, or "".
// That is the host of the switching off that it comes before.
func (v *View) ShrinksByStep(plan *Plan) map[ID]string {
	shrinks := make(map[ID]string, len(plan.Steps))
	mayShrink := v.stepsThatMayShrink(plan)
	for i := range slices.Backward(plan.Steps) {
		step := &plan.Steps[i]
		host := shrinks[step.ID]
		if v.ActionType(step.Do).Capacity == RemovesHost {
			host = step.Subject
		}
		shrinks[step.ID] = host
		for _, before := range step.After {
			if mayShrink[before] && shrinks[before] == "" && v.leadsTo(plan, before, step) {
				shrinks[before] = host
			}
		}
	}
	return shrinks
}

// stepsThatMayShrink returns those that can be part of shrinking the host of a later step, or nil if no
// step follows another. One that brings a host into service cannot, nor can one that only steers.
func (v *View) stepsThatMayShrink(plan *Plan) map[ID]bool {
	if !slices.ContainsFunc(plan.Steps, func(step Step) bool { return len(step.After) > 0 }) {
		return nil
	}
	mayShrink := make(map[ID]bool, len(plan.Steps))
	for i := range plan.Steps {
		row := v.ActionType(plan.Steps[i].Do)
		mayShrink[plan.Steps[i].ID] = row.Capacity != AddsHost && !row.LiftsMark() && row.Effect != EffectSoftCordoned
	}
	return mayShrink
}

// leadsTo reports whether a step is taken for the sake of one after it. Only its own cordon is taken
// for a switching off that may be skipped, or whose host is found as the plan runs.
func (v *View) leadsTo(plan *Plan, before ID, step *Step) bool {
	row := v.ActionType(step.Do)
	if step.Late == nil || row.Capacity != RemovesHost && row.Effect != EffectCordoned {
		return true
	}
	return slices.ContainsFunc(plan.Steps, func(other Step) bool {
		return other.ID == before && other.Do == DoCordon && other.Subject == step.Subject
	})
}

// shrinksOf is [View.ShrinksByStep] for a running plan, worked out once.
func (v *View) shrinksOf(plan *Plan) map[ID]string {
	spent := &v.control.Spending
	if spent.shrinks[plan.ID] == nil {
		put(&spent.shrinks, plan.ID, v.ShrinksByStep(plan))
	}
	return spent.shrinks[plan.ID]
}

// HostsSwitching counts the hosts that hold a place in the budgets' at_once or wake_at_once.
func (v *View) HostsSwitching() int {
	return len(v.control.Spending.Shrinking) + len(v.control.Spending.Waking)
}

// ShrunkBy returns the plan that has begun to empty a host or switch it off, under a budget, or "".
func (v *View) ShrunkBy(host string) ID { return v.control.Spending.Shrinking[host] }

// RestoreSpending takes what has been charged to the budgets from a snapshot of the executor, which
// is where state format 1 may have it. It changes nothing if the snapshot has none.
func (v *View) RestoreSpending(executorSnapshot []byte) error {
	v.control.Spending.tally = nil
	return json.Unmarshal(executorSnapshot, &v.control.Spending)
}

// spend charges an action that starts to the budgets, and frees the place of one that ends.
func (v *View) spend(action *Action, capacity CapacityChange, now time.Time) {
	v.spendOnAction(action, now)
	spent := &v.control.Spending
	switch {
	case !action.Ended():
	case capacity == AddsHost && spent.Waking[action.Subject] == action.Cause:
		v.endWake(action.Subject)
	case capacity == RemovesHost && spent.Shrinking[action.Subject] == action.Cause:
		v.endShrink(action.Subject)
	}
	observed := action.State == Observed && v.safety.CheckObserved
	if action.State != Started && !observed || len(v.safety.Budgets) == 0 {
		return
	}
	plan := v.Plan(action.Cause)
	if plan == nil {
		return
	}
	host, planned := v.shrinksOf(plan)[action.ID]
	switch {
	case !planned: // an undo costs nothing
	case observed && capacity == AddsHost:
		v.noteObservedSwitch(action.Subject, plan.ID, true, now)
	case capacity == AddsHost:
		v.chargeWake(action.Subject, plan.ID, now)
	case host == "":
	case observed:
		v.noteObservedSwitch(host, plan.ID, false, now)
	case spent.Shrinking[host] != plan.ID, capacity == RemovesHost && action.Attempt == 1:
		v.chargeShrink(host, plan.ID, now)
	}
}

func (v *View) chargeWake(host string, plan ID, now time.Time) {
	spent, counts := &v.control.Spending, v.tally()
	if spent.Waking[host] == plan {
		return // a retry
	}
	v.endWake(host)
	put(&spent.Waking, host, plan)
	minuteAgo := now.Add(-time.Minute)
	for len(spent.Woken) > 0 && !spent.Woken[0].At.After(minuteAgo) {
		spent.Woken = spent.Woken[1:]
	}
	spent.Woken = append(spent.Woken, wokenHost{Host: host, At: now})
	counts.each(host, func(group *groupTally) {
		group.waking++
		group.woken = group.woken.after(minuteAgo).with(now)
	})
}

func (v *View) endWake(host string) {
	if v.control.Spending.Waking[host] != "" {
		v.tally().each(host, func(group *groupTally) { group.waking-- })
		delete(v.control.Spending.Waking, host)
	}
}

// chargeShrink counts a host from the first move off it, and afresh from its switching off.
func (v *View) chargeShrink(name string, plan ID, now time.Time) {
	spent, counts := &v.control.Spending, v.tally()
	v.endShrink(name)
	host := v.Host(name)
	latest := shrunkHost{Host: name, Plan: plan, At: now, Drained: host != nil && v.Standing(host, now).InUse()}
	if earlier := counts.lastShrunk[name]; earlier.Plan == plan {
		latest.Drained = latest.Drained || earlier.Drained
		spent.forget(earlier)
		counts.eachMeter(earlier, func(m *meter) { m.lastHour = m.lastHour.without(earlier.At) })
	}
	spent.dropOld(now, counts)
	spent.Shrunk = append(spent.Shrunk, latest)
	put(&spent.Shrinking, name, plan)
	v.outdate(name)
	counts.addShrunk(latest, true)
}

func (v *View) endShrink(host string) {
	if v.ShrunkBy(host) == "" {
		return
	}
	counts := v.tally()
	shrunk := counts.lastShrunk[host]
	counts.eachMeter(shrunk, func(m *meter) { m.underWay = m.underWay.without(shrunk.At) })
	delete(v.control.Spending.Shrinking, host)
	v.outdate(host)
}

// forget takes an entry out of Shrunk, where it is most likely near the end.
func (s *spending) forget(entry shrunkHost) {
	for i, other := range slices.Backward(s.Shrunk) {
		if other.Host == entry.Host {
			s.Shrunk = slices.Delete(s.Shrunk, i, i+1)
			return
		}
	}
}

// dropOld drops the entries of more than an hour ago, but for hosts that are still being emptied.
func (s *spending) dropOld(now time.Time, counts *tally) {
	first := 0
	for first < len(s.Shrunk) && now.Sub(s.Shrunk[first].At) >= time.Hour {
		first++
	}
	for _, old := range slices.Backward(s.Shrunk[:first]) {
		if s.Shrinking[old.Host] == old.Plan {
			first--
			s.Shrunk[first] = old
		} else if counts.lastShrunk[old.Host].Plan == old.Plan {
			delete(counts.lastShrunk, old.Host)
		}
	}
	s.Shrunk = s.Shrunk[first:]
}

// endSpending frees a plan's places, and the hosts that it went on emptying after their switching off had ended.
func (v *View) endSpending(id ID) {
	spent := &v.control.Spending
	delete(spent.shrinks, id)
	plan := v.Plan(id)
	if plan == nil {
		return
	}
	v.leaveAllPlaces(plan)
	if len(spent.Shrinking) == 0 {
		return
	}
	for i := range plan.Steps {
		if host := plan.Steps[i].Subject; spent.Shrinking[host] == id {
			v.endShrink(host)
		}
	}
}

// put sets a key of a map that may be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
