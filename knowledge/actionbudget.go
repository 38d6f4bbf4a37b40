package knowledge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
)

// ActionBudget paces the actions that a [Budget] does not, such as a user's own restart. A plan
// counts once for each subject, from its first such step on that subject to the end of its last.
type ActionBudget struct {
	// Name is unique, since what has been spent is kept under it.
	Name string `json:"name"`
	// It holds the Actions that it lists or, as a default, those of one kind of Harm.
	Actions []string `json:"actions,omitempty"`
	Harm    Harm     `json:"harm,omitempty"`
	// Hosts selects the subjects, and a task by its host. The shares are of the hosts that it selects.
	Hosts Selector `json:"hosts,omitzero"`

	AtOnce    Quota `json:"at_once,omitzero"`
	PerMinute Quota `json:"per_minute,omitzero"`
	PerHour   Quota `json:"per_hour,omitzero"`
	// LeastBetween is the time from the start of one action on a subject to the start of the next.
	LeastBetween Seconds `json:"least_between_s,omitempty"`
}

// actionBudgetsOf lists the budgets that hold a step. An undo and an operator's order have none.
func (v *View) actionBudgetsOf(plan *Plan, step *Step) []ActionBudget {
	if !v.mayBudget(plan, step.Do) {
		return nil
	}
	all := v.safety.ActionBudgets
	var budgets []ActionBudget
	harm := v.harmOfStep(plan, step)
	for i := range all {
		switch budget := &all[i]; {
		case budget.Harm != HarmNone && budget.Harm == harm:
			budgets = append(budgets, v.defaultFor(step.Do, *budget))
		case slices.Contains(budget.Actions, step.Do) && v.selectsSubject(budget.Hosts, step.Subject):
			budgets = append(budgets, *budget)
		}
	}
	return budgets
}

// mayBudget reports whether any of a plan's steps with an action could have a budget.
func (v *View) mayBudget(plan *Plan, action string) bool {
	all := v.safety.ActionBudgets
	if len(all) == 0 || plan.Ordered {
		return false
	}
	for i := range all {
		if slices.Contains(all[i].Actions, action) {
			return true
		}
	}
	return !plan.isExemptFromDefaults(action)
}

// defaultFor takes out of a default budget the keys that another sets for an action on all
// subjects. What is left is counted apart, so that the action does not spend what it is free of.
func (v *View) defaultFor(action string, budget ActionBudget) ActionBudget {
	left := budget
	for i := range v.safety.ActionBudgets {
		own := &v.safety.ActionBudgets[i]
		if !slices.Contains(own.Actions, action) || !own.Hosts.picksAll() {
			continue
		}
		if own.AtOnce != (Quota{}) {
			left.AtOnce = Quota{}
		}
		if own.PerMinute != (Quota{}) {
			left.PerMinute = Quota{}
		}
	}
	if left.AtOnce != budget.AtOnce || left.PerMinute != budget.PerMinute {
		left.Name += ": " + action
	}
	return left
}

func (s Selector) picksAll() bool { return len(s.Names)+len(s.Labels) == 0 }

// selectsSubject reports whether a selector picks an action's subject or, for a task, its host.
func (v *View) selectsSubject(hosts Selector, subject string) bool {
	if task := v.Task(subject); task != nil && task.Host != "" && v.Host(subject) == nil {
		subject = task.Host
	}
	if host := v.Host(subject); host != nil {
		return hosts.Picks(subject, host.Labels)
	}
	return hosts.Picks(subject, nil)
}

// Paces reports whether an action budget or a calendar window may hold a step back.
func (v *View) Paces(plan *Plan, step *Step) bool {
	listsIt := func(window Window) bool { return slices.Contains(window.Actions, step.Do) }
	return len(v.actionBudgetsOf(plan, step)) > 0 || slices.ContainsFunc(v.safety.Calendar, listsIt)
}

// Turn is where a step stands with the counts of one action budget.
type Turn struct {
	// Obstacle has the same Reason whichever count is spent, and whether or not it blocks. That
	// names the queue of the steps that wait for the budget, and keeps them from logging each change.
	Obstacle
	// Ahead says that the step's plan has a place already, so it need not join that queue.
	Ahead bool
}

// Pace returns the limit of a step's own that holds it back, from the calendar or least_between,
// and else its turn in each budget in which it has yet to be counted.
func (l *Limits) Pace(plan *Plan, step *Step, observed bool) (own Obstacle, turns []Turn) {
	if window := l.closedTo(step); window.Blocks() {
		return window, nil
	}
	if action := l.view.Action(step.ID); action != nil && action.Attempt > 0 {
		return Obstacle{}, nil // a retry has been charged
	}
	for _, budget := range l.view.actionBudgetsOf(plan, step) {
		budget = l.actionBudgetInForce(budget)
		meter := l.view.control.Spending.Actions[meterName(&budget, observed)]
		if meter == nil {
			meter = &actionMeter{}
		}
		least := budget.LeastBetween.Duration()
		if until := meter.Last[step.Subject].Add(least); least > 0 && until.After(l.now) {
			reason := fmt.Sprintf("budget %q leaves %s between two on one subject", budget.Name, duration.Format(least))
			return Obstacle{Cause: CauseLeastBetween, Reason: reason, Until: until}, nil
		}
		if !meter.Places[placeKey(plan.ID, step.Subject)].keptAt(l.now) {
			turns = append(turns, l.turn(&budget, meter, plan, observed))
		}
	}
	return Obstacle{}, turns
}

// closedTo returns the first open window that lists a step's action.
func (l *Limits) closedTo(step *Step) Obstacle {
	for i := range l.view.safety.Calendar {
		window := &l.view.safety.Calendar[i]
		if !slices.Contains(window.Actions, step.Do) || !l.view.selectsSubject(window.Hosts, step.Subject) {
			continue
		}
		if closes, open := window.openAt(l.now, l.view.safety.Zones); open {
			reason := fmt.Sprintf("in the calendar window %q, %s waits", window.Name, step.Do)
			return Obstacle{Cause: CauseCalendar, Reason: reason, Until: closes}
		}
	}
	return Obstacle{}
}

func (l *Limits) turn(budget *ActionBudget, meter *actionMeter, plan *Plan, observed bool) Turn {
	left := l.inPeriod(CausePerHour, budget.PerHour.Hosts, meter.Counted, 0, time.Hour)
	left = tighter(left, l.inPeriod(CausePerMinute, budget.PerMinute.Hosts, meter.Counted, 0, time.Minute))
	turn := Turn{Ahead: l.hasIdlePlace(meter, plan)}
	if !turn.Ahead && budget.AtOnce.Hosts > 0 && len(meter.Places) >= budget.AtOnce.Hosts {
		left = tighter(left, l.atOnce(CauseAtOnce, budget.AtOnce.Hosts, l.placesKept(meter)))
	}
	turn.Reason = fmt.Sprintf("budget %q allows %s", meterName(budget, observed), budget.counts())
	if left.Left == 0 {
		turn.Cause = left.Cause
		turn.Until = left.Frees
	}
	return turn
}

// counts words the counts of a budget in force.
func (b *ActionBudget) counts() string {
	var counts []string
	add := func(most Quota, when string) {
		if most.Hosts > 0 {
			counts = append(counts, fmt.Sprint(most.Hosts, " ", when))
		}
	}
	add(b.AtOnce, "at once")
	add(b.PerMinute, "in a minute")
	add(b.PerHour, "in an hour")
	return strings.Join(counts, ", ")
}

// ActionBudgetsInForce lists the action budgets, with their shares turned into numbers. It leaves
// out a default that nothing can fall under.
func (l *Limits) ActionBudgetsInForce() []ActionBudget {
	var all []ActionBudget
	for _, budget := range l.view.safety.ActionBudgets {
		if budget.Harm == HarmNone || l.view.mayNeedDefault(budget.Harm) {
			all = append(all, l.actionBudgetInForce(budget))
		}
	}
	return all
}

// mayNeedDefault reports whether an effector has the right to a user's action that may do some harm.
func (v *View) mayNeedDefault(harm Harm) bool {
	if harm == HarmHost && v.HostCount() == 0 {
		return false
	}
	for effector := range v.Effectors() {
		for _, action := range effector.Actions {
			own := v.HarmOf(action)
			if BuiltInAction(action) == unknownAction && own != HarmNone && (harm != HarmUnknown || own == harm) {
				return true
			}
		}
	}
	return false
}

func (l *Limits) actionBudgetInForce(budget ActionBudget) ActionBudget {
	for _, quota := range []*Quota{&budget.AtOnce, &budget.PerMinute, &budget.PerHour} {
		if quota.Share > 0 {
			resolve(&quota.Hosts, &quota.Share, l.sizeOf(&budget))
		}
	}
	return budget
}

// sizeOf counts the hosts that a budget selects. Where no sensor reports hosts, it counts the
// subjects of the rule files' topology.
func (l *Limits) sizeOf(budget *ActionBudget) int {
	if budget.Hosts.picksAll() && l.view.HostCount() > 0 {
		return l.view.HostCount()
	}
	size, counted := l.sizes[budget.Name]
	if counted {
		return size
	}
	for host := range l.view.Hosts() {
		if budget.Hosts.Picks(host.Name, host.Labels) {
			size++
		}
	}
	if l.view.HostCount() == 0 {
		for subject := range l.view.declared {
			if budget.Hosts.Picks(subject, nil) {
				size++
			}
		}
	}
	put(&l.sizes, budget.Name, size)
	return size
}
