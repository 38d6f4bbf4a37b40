package knowledge

import (
	"math"
	"path"
	"slices"
	"strings"
	"time"
)

// Safety is the limits within which the executor acts. A zero field sets no limit.
type Safety struct {
	// Modes can only lower the mode of an action's effector. The lowest that matches holds.
	Modes []ModeLimit `json:"modes,omitempty"`
	// Budgets all hold, each for the hosts that it selects.
	Budgets []Budget `json:"budgets,omitempty"`
	// ActionBudgets all hold too, for the actions that switch no host. Harmless actions are free of the defaults.
	ActionBudgets []ActionBudget `json:"action_budgets,omitempty"`
	Harmless      []string       `json:"harmless,omitempty"`
	// Migrations holds for every host.
	Migrations MigrationLimits `json:"migrations,omitzero"`
	// Protected hosts are never switched off, and protected tasks never moved or stopped.
	Protected []Selector `json:"protected,omitempty"`
	// Calendar lists the times at which capacity may only be added, or some actions wait.
	Calendar []Window `json:"calendar,omitempty"`
	// Zones holds the calendar's zones by name. The loop fills it in, so that what a log decides does
	// not depend on the zone files of the machine that reads it.
	Zones map[string]Zone `json:"zones,omitempty"`
	// OwnWorkOnly leaves a host off unless the loop switched it off, or Adopt selects it.
	OwnWorkOnly bool       `json:"own_work_only,omitempty"`
	Adopt       []Selector `json:"adopt,omitempty"`
	// MaxBlind is the share of running hosts that may lack recent data before all shrinking stops.
	MaxBlind float64 `json:"max_blind,omitempty"`

	// CheckObserved has an observed action pass the checks of one that acts, and count in the
	// budgets of other observed actions.
	CheckObserved bool `json:"check_observed,omitempty"`
	// WakeUnasked lets an effector in [ModeApprove] add capacity unasked, unless Modes says otherwise.
	WakeUnasked bool `json:"wake_unasked,omitempty"`

	// Expiry is how long a plan may wait for approval, and a step for anything but a budget.
	Expiry Seconds `json:"expiry_s,omitempty"`
	// Timeouts replace the steps' own, by action.
	Timeouts map[string]Seconds `json:"timeouts_s,omitempty"`
	// Retries follow a failed attempt, the first after Backoff and each later one after twice as long.
	Retries int     `json:"retries,omitempty"`
	Backoff Seconds `json:"backoff_s,omitempty"`
	// RetryUntilTimeout takes the place of Retries: a step is tried until it has used up its timeout.
	RetryUntilTimeout bool `json:"retry_until_timeout,omitempty"`
	// Confirm makes an action on a host or task succeed only once a sensor reports its effect.
	Confirm bool `json:"confirm,omitempty"`
	// PowerOffDoubt is how long a power_off that failed may still take effect, and zero is 30 minutes.
	// A host that goes off in that time counts as switched off by the loop.
	PowerOffDoubt Seconds `json:"power_off_doubt_s,omitempty"`
	// BreakerFailures in a row pause a kind of action for BreakerPause.
	BreakerFailures int     `json:"breaker_failures,omitempty"`
	BreakerPause    Seconds `json:"breaker_pause_s,omitempty"`
	// BreakerTrial lets one attempt of a paused kind through so often, and the first success ends
	// the pause. Actions that take a host or task out of service get no such trial.
	BreakerTrial Seconds `json:"breaker_trial_s,omitempty"`

	declared declared
}

// Selector picks hosts or tasks. The zero Selector picks all.
type Selector struct {
	// Names are patterns as in path.Match, of which one must fit. A wildcard stands for a slash too.
	Names []string `json:"names,omitempty"`
	// Labels must all be there. In the limits of a [View], those that rule files declare count too.
	Labels map[string]string `json:"labels,omitempty"`

	declared declared
}

// Picks reports whether a host or task is among those selected.
func (s Selector) Picks(name string, labels map[string]string) bool {
	for key, value := range s.Labels {
		if s.declared.label(name, labels, key) != value {
			return false
		}
	}
	return len(s.Names) == 0 || slices.ContainsFunc(s.Names, func(pattern string) bool {
		matches, _ := path.Match(hideSlashes(pattern), hideSlashes(name)) // a pattern that is not valid is a plain name
		return matches || pattern == name
	})
}

// hideSlashes keeps path.Match from taking a name for a path, in which no wildcard reaches past a slash.
func hideSlashes(text string) string { return strings.ReplaceAll(text, "/", "\x00") }

func anyPicks(selectors []Selector, name string, labels map[string]string) bool {
	return slices.ContainsFunc(selectors, func(s Selector) bool { return s.Picks(name, labels) })
}

// ModeLimit lowers the mode of some actions, or of all if it lists none, on some hosts.
type ModeLimit struct {
	Mode    Mode      `json:"mode"`
	Actions []string  `json:"actions,omitempty"`
	Hosts   Selector  `json:"hosts,omitzero"`
	Except  *Selector `json:"except,omitempty"`
}

// Budget bounds the disruption and the wear of a group of hosts. A number of hosts and the share
// beside it make one [Quota] of the group.
type Budget struct {
	Name  string   `json:"name"`
	Hosts Selector `json:"hosts,omitzero"`
	// Work narrows the group to the hosts that do one kind of work.
	Work Work `json:"work,omitempty"`

	// AtOnce, PerMinute and PerHour bound all hosts that are being emptied or switched off.
	AtOnce       int     `json:"at_once,omitempty"`
	AtOnceShare  float64 `json:"at_once_share,omitempty"`
	PerMinute    Quota   `json:"per_minute,omitzero"`
	PerHour      int     `json:"per_hour,omitempty"`
	PerHourShare float64 `json:"per_hour_share,omitempty"`
	// DrainAtOnce and DrainPerHour bound those of them that were in use. Their shares are of the
	// hosts that are on, since sleeping hosts take none of the disruption.
	DrainAtOnce  Quota `json:"drain_at_once,omitzero"`
	DrainPerHour Quota `json:"drain_per_hour,omitzero"`
	// WakeAtOnce bounds the hosts that are booting, and WakePerMinute those that start to.
	WakeAtOnce      int     `json:"wake_at_once,omitempty"`
	WakeAtOnceShare float64 `json:"wake_at_once_share,omitempty"`
	WakePerMinute   Quota   `json:"wake_per_minute,omitzero"`

	// KeepOn hosts stay on, and Spare is the share of their capacity that stays free.
	KeepOn      int     `json:"keep_on,omitempty"`
	KeepOnShare float64 `json:"keep_on_share,omitempty"`
	Spare       float64 `json:"spare,omitempty"`
	// TolerateFailures is how many running hosts may be lost with room on the rest for their tasks.
	TolerateFailures int `json:"tolerate_failures,omitempty"`

	// These are for each host.
	LeastOn     Seconds `json:"least_on_s,omitempty"`
	LeastOff    Seconds `json:"least_off_s,omitempty"`
	BootsPerDay int     `json:"boots_per_day,omitempty"`
	// LeastOnAfterBoot frees from LeastOn a host that has been on since it was first reported.
	LeastOnAfterBoot bool `json:"least_on_after_boot,omitempty"`
}

// Work is a kind of work that a host does.
type Work string

// A host does batch work while it is in a [Queue], and otherwise holds tasks.
const (
	WorkTasks Work = "tasks"
	WorkBatch Work = "batch"
)

// isDoneBy reports whether a host that is in a queue, or one that is not, does the work. All do the zero Work.
func (w Work) isDoneBy(queued bool) bool { return w == "" || (w == WorkBatch) == queued }

// InGroup reports whether a budget holds for a host.
func (v *View) InGroup(budget *Budget, host *Host) bool {
	return budget.Work.isDoneBy(host.queued) && budget.Hosts.Picks(host.Name, host.Labels)
}

// HostsKeptOn returns how many hosts stay on in a group of a size.
func (b *Budget) HostsKeptOn(size int) int { return Quota{b.KeepOn, b.KeepOnShare}.Of(size) }

// Quota is a number of hosts or a share of a group, whichever is more. The zero Quota is none.
type Quota struct {
	Hosts int     `json:"hosts,omitempty"`
	Share float64 `json:"share,omitempty"`
}

// Of returns the number for a group of a size. A share rounds up, so that a small group gets a host.
func (q Quota) Of(size int) int {
	const roundingError = 1e-9 // 0.07 * 100 is a little over 7
	return max(q.Hosts, int(math.Ceil(q.Share*float64(size)*(1-roundingError))))
}

// Safety returns the limits in force.
func (v *View) Safety() *Safety { return &v.safety }

// Protects reports whether a host or task is protected, by its label or by the limits.
func (s *Safety) Protects(name string, labels map[string]string) bool {
	return s.declared.label(name, labels, LabelProtected) == "true" || anyPicks(s.Protected, name, labels)
}

// ProtectsTask is [Safety.Protects] for a task. For most it needs no look at the labels.
func (s *Safety) ProtectsTask(task *Task) bool {
	mayBe := task.Constraints().protected != "" || len(s.declared)+len(s.Protected) > 0
	return mayBe && s.Protects(task.Name, task.Labels)
}

const day = 24 * time.Hour
