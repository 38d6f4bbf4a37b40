package console

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/knowledge"
)

// Census counts hosts and their power for the metrics, which anyone may read. So it holds no text from events.
type Census struct {
	Cluster HostTotals
	// Groups are those of the config's limits, by name. A host may be in several, or in none.
	Groups map[string]*HostTotals
	// Saving is how much less the cluster draws now than under the [savings.Baseline].
	Saving knowledge.Watts
	// WaitingWakes counts the hosts that the loop wants on and has not got, by what holds them up.
	WaitingWakes map[WakeDelay]int
}

// HostTotals adds up some hosts.
type HostTotals struct {
	// Hosts counts them by [StateOf].
	Hosts map[knowledge.HostState]int
	// Measured is the power of those that have a meter, and Modelled that of the others.
	Measured, Modelled knowledge.Watts
	// PowerUnknown counts those for which neither a meter nor a model speaks.
	PowerUnknown int
}

// WakeDelay is why a wake waits.
type WakeDelay string

// The reasons for which a wake waits.
const (
	WakeUnapproved WakeDelay = "approval"
	WakeHeld       WakeDelay = "held" // by a limit or a pause, or for its next attempt
	WakeOverdue    WakeDelay = "overdue"
)

// Census returns the present one. Its counts have an entry for every state and reason, even if that is 0.
func (c *Console) Census() *Census {
	now := c.now()
	census := &Census{Cluster: *newHostTotals()}
	c.live.Inspect(func(view *knowledge.View) {
		census.addHosts(view, now)
		census.WaitingWakes = waitingWakes(view, now)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	census.Saving = c.draw.Baseline.Watts - c.draw.Actual.Watts
	return census
}

func (c *Census) addHosts(view *knowledge.View, now time.Time) {
	c.Groups = map[string]*HostTotals{}
	selectors := map[string]knowledge.Selector{}
	for _, budget := range view.Safety().Budgets {
		if len(budget.Hosts.Names)+len(budget.Hosts.Labels) > 0 { // any other is for the whole cluster
			selectors[budget.Name] = budget.Hosts
			c.Groups[budget.Name] = newHostTotals()
		}
	}
	for host := range view.Hosts() {
		state, draw := StateOf(host), savings.HostDraw(view, host, now)
		c.Cluster.add(state, draw)
		for name, selector := range selectors {
			if selector.Picks(host.Name, host.Labels) {
				c.Groups[name].add(state, draw)
			}
		}
	}
}

func newHostTotals() *HostTotals {
	return &HostTotals{Hosts: map[knowledge.HostState]int{
		knowledge.HostOn: 0, knowledge.HostBooting: 0, knowledge.HostStopping: 0, knowledge.HostOff: 0,
		knowledge.HostFailed: 0, HostUnknown: 0,
	}}
}

func (t *HostTotals) add(state knowledge.HostState, draw savings.Sum) {
	t.Hosts[state]++
	switch draw.Sources {
	case savings.Meters:
		t.Measured += draw.Watts
	case savings.Models:
		t.Modelled += draw.Watts
	default:
		t.PowerUnknown++
	}
}

func waitingWakes(view *knowledge.View, now time.Time) map[WakeDelay]int {
	delays := map[string]WakeDelay{}
	for plan := range view.Plans() {
		// A wake that only lets another host sleep keeps no work waiting.
		urgent := view.Awaits(plan.ID) && !slices.ContainsFunc(plan.Steps, isPowerOff)
		for _, step := range plan.Steps {
			switch action := view.Action(step.ID); {
			case step.Do != knowledge.DoPowerOn:
			case action == nil && urgent:
				delays[step.Subject] = WakeUnapproved
			case action != nil && action.State == knowledge.Waiting && action.Reason != executor.WakeSent:
				delays[step.Subject] = WakeHeld
			}
		}
	}
	for host := range view.Hosts() {
		if host.Overdue(now) {
			delays[host.Name] = WakeOverdue
		}
	}
	counts := map[WakeDelay]int{WakeUnapproved: 0, WakeHeld: 0, WakeOverdue: 0}
	for _, delay := range delays {
		counts[delay]++
	}
	return counts
}

func isPowerOff(step knowledge.Step) bool { return step.Do == knowledge.DoPowerOff }
