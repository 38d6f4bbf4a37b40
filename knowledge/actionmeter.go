package knowledge

import (
	"maps"
	"slices"
	"time"
)

// actionMeter is what has been charged to one [ActionBudget].
type actionMeter struct {
	// Counted holds when places were taken, for as long as per_minute or per_hour looks back.
	Counted times `json:"counted,omitempty"`
	// Places are those that at_once bounds, by [placeKey].
	Places map[string]*place `json:"places,omitempty"`
	// Last holds the latest start on each subject, for as long as least_between looks back, and
	// Starts the same in the order in which they expire.
	Last   map[string]time.Time `json:"last,omitempty"`
	Starts []subjectStart       `json:"starts,omitempty"`
}

type subjectStart struct {
	Subject string    `json:"subject"`
	At      time.Time `json:"at"`
}

// place is a plan's hold on a budget for one subject. The plan keeps it between its steps, so that
// one which has stopped a service does not queue behind the others to start it again.
type place struct {
	// Busy lists its actions that have started and not ended. With none, it has been idle since Idle.
	Busy []ID      `json:"busy,omitempty"`
	Idle time.Time `json:"idle,omitzero"`
}

// longestIdle is how long a plan keeps a place without using it. Two plans could otherwise each
// wait for ever for the other's place, in two budgets.
const longestIdle = time.Hour

func placeKey(plan ID, subject string) string { return string(plan) + " " + subject }

// meterName returns the name under which a budget is charged. Observed actions have a meter of their own, so
// that what they would have spent holds back no action that acts.
func meterName(budget *ActionBudget, observed bool) string {
	if observed {
		return budget.Name + " (observed)"
	}
	return budget.Name
}

func (p *place) keptAt(now time.Time) bool {
	return p != nil && (len(p.Busy) > 0 || now.Sub(p.Idle) < longestIdle)
}

func (l *Limits) placesKept(meter *actionMeter) (kept int) {
	for _, p := range meter.Places {
		if p.keptAt(l.now) {
			kept++
		}
	}
	return kept
}

// hasIdlePlace reports whether a plan has a place and no action under way in any. It may then use
// that place for another subject, since waiting for a second one could take for ever.
func (l *Limits) hasIdlePlace(meter *actionMeter, plan *Plan) (idle bool) {
	for i := range plan.Steps {
		p := meter.Places[placeKey(plan.ID, plan.Steps[i].Subject)]
		if p != nil && len(p.Busy) > 0 {
			return false
		}
		idle = idle || p.keptAt(l.now)
	}
	return idle
}

// spendOnAction charges an action that starts to its action budgets, and frees the places of one that ends.
func (v *View) spendOnAction(action *Action, now time.Time) {
	observed := action.State == Observed && v.safety.CheckObserved
	begins := observed || action.State == Started && action.Attempt == 1
	charges := begins && len(v.safety.ActionBudgets) > 0
	frees := action.Ended() && len(v.control.Spending.Actions) > 0
	if !charges && !frees {
		return
	}
	plan := v.Plan(action.Cause)
	if plan == nil || !frees && !v.mayBudget(plan, action.Name) {
		return
	}
	index := slices.IndexFunc(plan.Steps, func(step Step) bool { return step.ID == action.ID })
	if index < 0 {
		return // an undo costs nothing
	}
	if charges {
		for _, budget := range v.actionBudgetsOf(plan, &plan.Steps[index]) {
			v.actionMeter(meterName(&budget, observed)).charge(&budget, action, now)
		}
	}
	if action.Ended() {
		v.leavePlaces(plan, action, now)
	}
}

func (v *View) actionMeter(name string) *actionMeter {
	meters := &v.control.Spending.Actions
	if (*meters)[name] == nil {
		put(meters, name, &actionMeter{})
	}
	return (*meters)[name]
}

func (m *actionMeter) charge(budget *ActionBudget, action *Action, now time.Time) {
	key := placeKey(action.Cause, action.Subject)
	if !m.Places[key].keptAt(now) {
		put(&m.Places, key, &place{})
		m.count(budget, now)
	}
	m.Places[key].Busy = append(m.Places[key].Busy, action.ID)

	least := budget.LeastBetween.Duration()
	for len(m.Starts) > 0 && now.Sub(m.Starts[0].At) >= least {
		if old := m.Starts[0]; m.Last[old.Subject].Equal(old.At) {
			delete(m.Last, old.Subject)
		}
		m.Starts = m.Starts[1:]
	}
	if least > 0 {
		put(&m.Last, action.Subject, now)
		m.Starts = append(m.Starts, subjectStart{Subject: action.Subject, At: now})
	}
}

func (m *actionMeter) count(budget *ActionBudget, now time.Time) {
	switch {
	case budget.PerHour != Quota{}:
		m.Counted = m.Counted.after(now.Add(-time.Hour)).with(now)
	case budget.PerMinute != Quota{}:
		m.Counted = m.Counted.after(now.Add(-time.Minute)).with(now)
	default:
		m.Counted = nil
	}
}

// leavePlaces frees each place of an action that has ended, unless its plan has more to do there.
func (v *View) leavePlaces(plan *Plan, action *Action, now time.Time) {
	key := placeKey(plan.ID, action.Subject)
	for name, meter := range v.control.Spending.Actions {
		p := meter.Places[key]
		if p == nil {
			continue
		}
		if i := slices.Index(p.Busy, action.ID); i >= 0 {
			p.Busy = slices.Delete(p.Busy, i, i+1)
			p.Idle = now
		}
		if len(p.Busy) == 0 && !v.needsPlace(plan, action.Subject, name) {
			delete(meter.Places, key)
		}
	}
}

// needsPlace reports whether a plan has a step left on a subject that would be charged to a meter.
func (v *View) needsPlace(plan *Plan, subject, meter string) bool {
	isCharged := func(budget ActionBudget) bool { return meter == budget.Name || meter == meterName(&budget, true) }
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if action := v.Action(step.ID); step.Subject != subject || action != nil && action.Ended() {
			continue
		}
		if slices.ContainsFunc(v.actionBudgetsOf(plan, step), isCharged) {
			return true
		}
	}
	return false
}

// leaveAllPlaces follows the end of a plan.
func (v *View) leaveAllPlaces(plan *Plan) {
	meters := v.control.Spending.Actions
	for _, meter := range meters {
		for i := 0; i < len(plan.Steps) && len(meter.Places) > 0; i++ {
			delete(meter.Places, placeKey(plan.ID, plan.Steps[i].Subject))
		}
	}
	maps.DeleteFunc(meters, func(_ string, m *actionMeter) bool { return len(m.Places)+len(m.Counted)+len(m.Last) == 0 })
}
