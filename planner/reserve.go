package planner

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/knowledge"
)

// ReservePlan is the name of the plans by which the planner itself wakes hosts, with no rule.
const ReservePlan = "reserve"

const (
	// lookEvery bounds how often samples and tasks lead to a look at the reserve.
	lookEvery = time.Minute
	// A shortfall must last before hosts are woken for it. One of hosts waits for the rest of a
	// sensor's report, one of requests for a rollout's surge, and one of load for a second sample
	// from a sensor that sends one every five minutes.
	hostsPatience, requestsPatience, loadPatience = 10 * time.Second, time.Minute, 6 * time.Minute
	// lossMemory is for how long a lost host is still to be replaced.
	lossMemory = 15 * time.Minute
	// A host is not asked for again so soon after its wake was observed or turned down, or came to nothing.
	declinedPause, failedPause = time.Hour, 5 * time.Minute
)

// keeper wakes hosts when the cluster lacks its [knowledge.Reserve], loses a host, or has work waiting
// for a boot that is overdue. This file decides when to look, and reservewake.go what to wake.
type keeper struct {
	// Next is when to look, or zero. Looked is when it last did.
	Next   time.Time `json:"next,omitzero"`
	Looked time.Time `json:"looked,omitzero"`
	// Changes is the view's count at that look.
	Changes uint64 `json:"changes,omitempty"`
	// Urgent says that a host has been lost and the reserve has not been met since, so no shortfall waits.
	Urgent bool `json:"urgent,omitzero"`
	// Lacking holds the shortfalls of the last look, by their keys.
	Lacking map[string]lack `json:"lacking,omitempty"`
	// Losses are by host.
	Losses map[string]loss `json:"losses,omitempty"`
	// Boots gives when each wake that is under way becomes overdue, and NextBoot the first of those times.
	Boots    map[string]time.Time `json:"boots,omitempty"`
	NextBoot time.Time            `json:"next_boot,omitzero"`
	// Paused holds the hosts for which its last plan did not run.
	Paused map[string]pause `json:"paused,omitempty"`
}

type lack struct {
	Since time.Time `json:"since"`
	// Told says that a declined plan has said why no host can be woken for it.
	Told bool `json:"told,omitzero"`
}

type loss struct {
	At       time.Time `json:"at"`
	Tasks    []string  `json:"tasks"`
	Replaced bool      `json:"replaced,omitzero"`
}

type pause struct {
	Until time.Time `json:"until"`
	// Counts has the host count as woken meanwhile, so that no other is proposed in its place.
	Counts bool `json:"counts,omitzero"`
}

// due returns when a tick would give it work, or the zero time.
func (k *keeper) due() time.Time { return instant.FirstDue(k.Next, k.NextBoot) }

func (k *keeper) lookAt(at time.Time) { k.Next = instant.FirstDue(k.Next, at) }

// lookSoon asks for a look, but no sooner than lookEvery after the last.
func (k *keeper) lookSoon(now time.Time) {
	if paced := k.Looked.Add(lookEvery); paced.After(now) {
		now = paced
	}
	k.lookAt(now)
}

// follow notes what a record changes for the reserve.
func (k *keeper) follow(in knowledge.Record, view *knowledge.View) {
	safety := view.Safety()
	if len(safety.Budgets)+len(safety.Calendar) == 0 {
		return
	}
	switch body := in.Body.(type) {
	case *knowledge.Facts:
		k.followFacts(body, view, in.Time)
	case *knowledge.Action:
		k.followAction(body, view, in.Time)
	case *knowledge.Outcome:
		k.followOutcome(body, in.Time)
	case *knowledge.HostOrder:
		if body.Order == knowledge.OrderDrain {
			k.lookAt(in.Time)
		}
	case *knowledge.Effectors, *knowledge.RuleSet, *knowledge.Command:
		if _, rights := body.(*knowledge.Effectors); rights {
			k.Paused = nil
		}
		if view.HostCount() > 0 {
			k.lookAt(in.Time)
		}
	}
}

func (k *keeper) followFacts(facts *knowledge.Facts, view *knowledge.View, now time.Time) {
	for _, fact := range facts.Hosts {
		k.followHost(fact, view, now)
	}
	if !k.Next.IsZero() && !k.Next.After(k.Looked.Add(lookEvery)) {
		return // no sample could bring the next look forward
	}
	if k.Changes == view.Changes() {
		return
	}
	matters := slices.ContainsFunc(facts.Loads, func(f knowledge.LoadFact) bool { return view.FollowsLoad(f.Host) }) ||
		slices.ContainsFunc(facts.Tasks, func(f knowledge.TaskFact) bool { return view.FollowsLoad(f.Host) }) ||
		slices.ContainsFunc(facts.Nodes, func(f knowledge.NodeFact) bool { return view.FollowsLoad(f.Host) })
	if matters {
		k.lookSoon(now)
	}
}

func (k *keeper) followHost(fact knowledge.HostFact, view *knowledge.View, now time.Time) {
	host := view.Host(fact.Name)
	switch {
	case host == nil: // it was removed
		k.lookAt(now)
	case !view.FollowsLoad(host.Name):
	case host.Lost.Equal(now):
		k.lose(host, view, now)
	default:
		k.lookSoon(now)
	}
}

func (k *keeper) lose(host *knowledge.Host, view *knowledge.View, now time.Time) {
	k.Urgent = true
	k.lookAt(now)
	if k.Losses[host.Name].At.Equal(now) {
		return
	}
	lost := loss{At: now}
	for _, task := range view.TasksAt(host.Name) {
		lost.Tasks = append(lost.Tasks, task.Name)
	}
	if len(lost.Tasks) > 0 {
		put(&k.Losses, host.Name, lost)
	}
}

func (k *keeper) followAction(action *knowledge.Action, view *knowledge.View, now time.Time) {
	if action.Name != knowledge.DoPowerOn {
		return
	}
	host := view.Host(action.Subject)
	if host == nil || !view.FollowsLoad(host.Name) {
		return
	}
	due, booting := host.BootDue()
	switch {
	case action.Ended():
		delete(k.Boots, host.Name)
		if action.State != knowledge.Done || k.waitsForHosts() {
			k.lookAt(now)
		}
	case booting && (action.Attempt == 1 || due.Equal(now)):
		put(&k.Boots, host.Name, due)
	default:
		return
	}
	k.findNextBoot()
}

// waitsForHosts reports whether the last look left something to wake.
func (k *keeper) waitsForHosts() bool { return len(k.Lacking)+len(k.Losses) > 0 }

func (k *keeper) findNextBoot() {
	k.NextBoot = time.Time{}
	for due := range maps.Values(k.Boots) {
		k.NextBoot = instant.FirstDue(k.NextBoot, due)
	}
}

func (k *keeper) followOutcome(outcome *knowledge.Outcome, now time.Time) {
	if outcome.Name != ReservePlan || outcome.Rule != "" {
		return
	}
	switch outcome.State {
	case knowledge.Done:
	case knowledge.Observed, knowledge.Rejected, knowledge.Expired:
		put(&k.Paused, outcome.Subject, pause{Until: now.Add(declinedPause), Counts: true})
		k.lookSoon(now)
	default:
		put(&k.Paused, outcome.Subject, pause{Until: now.Add(failedPause)})
		k.lookAt(now)
	}
}

// put sets a key of a map that may be nil.
func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
