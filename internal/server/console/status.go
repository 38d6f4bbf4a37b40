package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/inspect/keepon"
	"github.com/mapek-project/mapek/internal/sim/wouldsave"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/monitor"
)

// Status is the loop at one moment. A list with nothing in it is empty, never null.
type Status struct {
	Time time.Time `json:"time"`
	// Mode is the highest that any effector has.
	Mode   knowledge.Mode     `json:"mode"`
	Paused *knowledge.Command `json:"paused,omitempty"`
	// Orders are those for hosts that are in force, or have failed lately.
	Orders []knowledge.HostOrder `json:"orders"`
	// Full and Damaged say what is wrong with the log, if anything is.
	Full    string `json:"log_full,omitempty"`
	Damaged string `json:"log_damaged,omitempty"`
	// Unreachable is [loop.Live.Unreachable]. The rest is then as of that long ago.
	Unreachable knowledge.Seconds `json:"log_unreachable_s,omitzero"`
	// Lease is nil for a loop with a log of its own.
	Lease *Lease `json:"lease,omitempty"`
	// Hosts counts them by [StateOf]. Asleep names those that the loop switched off, until they are on again.
	Hosts   map[knowledge.HostState]int `json:"hosts"`
	Asleep  []string                    `json:"asleep"`
	Booting []string                    `json:"booting"`
	// Marked names those that have a cordon of the loop's, hard or soft.
	Marked []string `json:"marked,omitempty"`
	// LeftAlone says, of those in Asleep that the loop may not wake, why not.
	LeftAlone map[string]string `json:"left_alone,omitempty"`
	// Overdue names those of Booting that should have come up by now.
	Overdue  []string   `json:"overdue"`
	SetAside []SetAside `json:"set_aside"`
	Budgets  []Budget   `json:"budgets"`
	// Short says what the reserve lacks, even with the hosts that are on their way.
	Short []string `json:"reserve_short"`
	// KeptOn ranks what keeps the running hosts on.
	KeptOn   []keepon.Entry     `json:"kept_on"`
	Firing   []knowledge.Header `json:"firing"`
	Awaiting []*knowledge.Plan  `json:"awaiting"`
	Waiting  []knowledge.Header `json:"waiting"`
	Tripped  []Trip             `json:"tripped"`
	Moves    []Move             `json:"migrations"`
	// Uncertain says, by host, why its reported state may no longer hold.
	Uncertain map[string]string `json:"uncertain,omitempty"`
	// Latest are the last actions since this start, newest first.
	Latest  []knowledge.Decision `json:"latest_actions"`
	Dropped []monitor.Drop       `json:"dropped_events"`
	// SlowSensors are the rules whose sensors report too seldom, and Silent the running hosts with no recent load.
	SlowSensors []monitor.RuleCounts `json:"slow_sensors"`
	Silent      []string             `json:"silent_hosts"`
	Lag         []Lag                `json:"lag"`
	// Saved is the figure to quote. Savings gives what meters alone and models alone make of the same sleep.
	Saved    savings.Summary  `json:"saved"`
	Savings  []savings.Saving `json:"savings"`
	Accuracy Accuracy         `json:"accuracy"`
	// WouldSave is nil for a loop that acts.
	WouldSave *wouldsave.Estimate `json:"would_save,omitempty"`
}

// SetAside is a host that did not wake.
type SetAside struct {
	Host   string `json:"host"`
	Reason string `json:"reason"`
}

// Trip is a kind of action that the circuit breaker has paused.
type Trip struct {
	Action string    `json:"action"`
	Until  time.Time `json:"until"`
}

// Lease is [loop.Lease].
type Lease struct {
	Holder string `json:"holder,omitempty"`
	Held   bool   `json:"held"`
}

// Lag is how far a component is behind the log.
type Lag struct {
	Component string            `json:"component"`
	Entries   uint64            `json:"entries"`
	Delay     knowledge.Seconds `json:"seconds"`
}

// Status returns the present.
func (c *Console) Status() *Status {
	s := &Status{
		Time: c.now(), Hosts: map[knowledge.HostState]int{}, Asleep: []string{}, SetAside: []SetAside{},
		Firing: []knowledge.Header{}, Awaiting: []*knowledge.Plan{}, Waiting: []knowledge.Header{}, Tripped: []Trip{},
		Silent: []string{}, Booting: []string{}, Overdue: []string{}, Lag: []Lag{},
	}
	c.CountSavings()
	c.mu.Lock()
	s.Saved = c.savings.Summary()
	s.Savings, s.Accuracy, s.Latest = c.savings.List(), c.accuracy, append([]knowledge.Decision{}, c.latest...)
	c.mu.Unlock()
	slices.Reverse(s.Latest)

	c.live.Inspect(func(view *knowledge.View) {
		s.Mode, s.Paused, s.Accuracy.Model = modeOf(view), view.Paused(), savings.ModelError(view, s.Time)
		s.WouldSave = c.estimator.Latest(view)
		s.addHosts(view)
		s.addOrders(view)
		s.Budgets = BudgetsOf(view.Limits(s.Time))
		s.addDecisions(view)
		s.Moves = movesOf(view)
	})
	// These two take the longest, so the ledger gets a turn before each.
	c.live.Inspect(func(view *knowledge.View) { s.Short = c.short.of(view, s.Time, shortfallsLife, shortfalls) })
	c.live.Inspect(func(view *knowledge.View) { s.KeptOn = c.ranking.of(view, s.Time, rankingLife, keepon.Rank) })
	s.KeptOn = c.withRefusals(s.KeptOn)
	if trouble := c.live.LogTrouble(); errors.Is(trouble, loop.ErrDamaged) {
		s.Damaged = trouble.Error()
	} else if trouble != nil {
		s.Full = trouble.Error()
	}
	counts := c.live.Counts()
	s.Dropped = append([]monitor.Drop{}, counts.Dropped...)
	s.SlowSensors = slices.DeleteFunc(append([]monitor.RuleCounts{}, counts.Rules...), func(r monitor.RuleCounts) bool { return r.Gaps == 0 })
	for _, lag := range c.live.Lags() {
		s.Lag = append(s.Lag, Lag{lag.Component, lag.Entries, knowledge.SecondsOf(lag.Delay)})
	}
	s.Unreachable = knowledge.SecondsOf(c.live.Unreachable())
	s.Lease = (*Lease)(c.live.Lease())
	return s
}

func modeOf(view *knowledge.View) knowledge.Mode {
	mode := knowledge.ModeObserve
	for effector := range view.Effectors() {
		if effector.Mode.Acts() && mode != knowledge.ModeAct {
			mode = effector.Mode
		}
	}
	return mode
}

func (s *Status) addHosts(view *knowledge.View) {
	s.Uncertain = map[string]string{}
	for host := range view.Hosts() {
		state := StateOf(host)
		s.Hosts[state]++
		if state == knowledge.HostBooting {
			s.Booting = append(s.Booting, host.Name)
		}
		if host.Overdue(s.Time) {
			s.Overdue = append(s.Overdue, host.Name)
		}
		if reason := cmp.Or(host.SetAside, host.Labels[knowledge.LabelWakeFailed]); reason != "" {
			s.SetAside = append(s.SetAside, SetAside{host.Name, reason})
		}
		standing := view.Standing(host, s.Time)
		if standing.Silent() {
			s.Silent = append(s.Silent, host.Name)
		}
		if doubt := standing.Uncertainty(); doubt.Blocks() {
			s.Uncertain[host.Name] = doubt.Reason
		}
		if host.Cordoned() || host.SoftCordoned() {
			s.Marked = append(s.Marked, host.Name)
		}
	}
	s.Asleep = asleep(view)
	s.LeftAlone = map[string]string{}
	for _, name := range s.Asleep {
		if alone := view.Standing(view.Host(name), s.Time).LeftAlone(); alone.Blocks() {
			s.LeftAlone[name] = alone.Reason
		}
	}
}

func shortfalls(view *knowledge.View, now time.Time) []string {
	reasons := []string{}
	for _, shortfall := range view.ReserveToCome(now).Shortfalls() {
		reasons = append(reasons, shortfall.Reason)
	}
	return reasons
}

func asleep(view *knowledge.View) []string {
	names := []string{}
	for host := range view.Asleep() {
		if host.Labels[knowledge.LabelWakeFailed] == "" {
			names = append(names, host.Name)
		}
	}
	return names
}

func (s *Status) addDecisions(view *knowledge.View) {
	for symptom := range view.Symptoms() {
		if symptom.State == knowledge.Firing {
			s.Firing = append(s.Firing, symptom.Header)
		}
	}
	s.Awaiting = slices.AppendSeq(s.Awaiting, view.Awaiting())
	for plan := range view.Plans() {
		for _, step := range plan.Steps {
			for each := &step; each != nil; each = each.Undo {
				if action := view.Action(each.ID); action != nil && action.State == knowledge.Waiting {
					s.Waiting = append(s.Waiting, action.Header)
				}
			}
		}
	}
	for _, action := range view.Tripped() {
		if until, _ := view.TrippedUntil(action); until.After(s.Time) {
			s.Tripped = append(s.Tripped, Trip{action, until})
		}
	}
}
