package console

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// switchesFile keeps a [switchBook] in the data folder, since a host can sleep for longer than the
// log keeps the decision behind it.
const switchesFile = "switches.json"

// switchBook remembers, for each host, the last time that the loop switched it on or off, with the
// plan that did. The zero value is empty.
type switchBook struct {
	byHost map[string]powerSwitch
	// plans are the latest that have a step to switch a host.
	plans lastOf[knowledge.ID, *switchPlan]
	// changes counts what it has heard, so that an unchanged book is not written again.
	changes uint64
}

// powerSwitch is a power_on or power_off that has started, in its latest state.
type powerSwitch struct {
	Action string          `json:"action"`
	State  knowledge.State `json:"state"`
	Time   time.Time       `json:"time"`
	PlanID knowledge.ID    `json:"plan"`
	// plan is nil if it was made before the book began to hear.
	plan *switchPlan
}

// switchPlan is a plan that switches hosts.
type switchPlan struct {
	// States holds the plan as it was made, and then each later state.
	States []knowledge.Decision `json:"states"`
	// Moved counts, by host, the tasks that it takes away.
	Moved map[string]int `json:"moved,omitempty"`
}

func switchesPower(action string) bool {
	return action == knowledge.DoPowerOn || action == knowledge.DoPowerOff
}

// hear takes the next record of the log.
func (b *switchBook) hear(record knowledge.Record) {
	switch body := record.Body.(type) {
	case *knowledge.Plan:
		if slices.ContainsFunc(body.Steps, func(step knowledge.Step) bool { return switchesPower(step.Do) }) {
			made, _ := record.Decision()
			b.plans.put(body.ID, &switchPlan{States: []knowledge.Decision{made}, Moved: tasksMoved(body.Steps)})
		}
	case *knowledge.Progress, *knowledge.Outcome:
		change, _ := record.Decision()
		if plan, known := b.plans.get(change.ID); known {
			plan.States = append(plan.States[:min(len(plan.States), keptChanges-1)], change)
			b.changes++
		}
	case *knowledge.Action:
		if switchesPower(body.Name) && body.Attempt > 0 {
			plan, _ := b.plans.get(body.Cause)
			b.put(body.Subject, powerSwitch{
				Action: body.Name, State: body.State, Time: record.Time, PlanID: body.Cause, plan: plan,
			})
		}
	}
}

func tasksMoved(steps []knowledge.Step) map[string]int {
	moved := map[string]int{}
	seen := map[string]bool{}
	for _, step := range steps {
		if from := step.Leaves(); from != "" && !seen[step.Subject] {
			seen[step.Subject] = true
			moved[from]++
		}
	}
	return moved
}

func (b *switchBook) put(host string, latest powerSwitch) {
	if b.byHost == nil {
		b.byHost = map[string]powerSwitch{}
	}
	b.byHost[host] = latest
	b.changes++
}

// last returns a copy of a host's last switch, which is zero if there was none.
func (b *switchBook) last(host string) powerSwitch {
	found := b.byHost[host]
	if found.plan != nil {
		found.plan = &switchPlan{States: slices.Clone(found.plan.States), Moved: found.plan.Moved}
	}
	return found
}

// plan returns the states of a plan that was the last to switch some host, or nil.
func (b *switchBook) plan(fits func(knowledge.ID) bool) []knowledge.Decision {
	for _, each := range b.byHost {
		if each.plan != nil && fits(each.PlanID) {
			return slices.Clone(each.plan.States)
		}
	}
	return nil
}

// forgetAllBut drops the hosts that have left the cluster.
func (b *switchBook) forgetAllBut(view *knowledge.View) {
	for host := range b.byHost {
		if view.Host(host) == nil {
			delete(b.byHost, host)
			b.changes++
		}
	}
}

// storedSwitches is a [switchBook] in its file. A plan that switched many hosts is there once.
type storedSwitches struct {
	Hosts map[string]powerSwitch       `json:"hosts"`
	Plans map[knowledge.ID]*switchPlan `json:"plans"`
}

// MarshalJSON implements [json.Marshaler].
func (b *switchBook) MarshalJSON() ([]byte, error) {
	stored := storedSwitches{Hosts: b.byHost, Plans: map[knowledge.ID]*switchPlan{}}
	for _, each := range b.byHost {
		if each.plan != nil {
			stored.Plans[each.PlanID] = each.plan
		}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (b *switchBook) UnmarshalJSON(text []byte) error {
	var stored storedSwitches
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	for host, each := range stored.Hosts {
		if plan := stored.Plans[each.PlanID]; plan != nil && len(plan.States) > 0 {
			each.plan = plan
			b.plans.put(each.PlanID, plan) // it may still be running
		}
		b.put(host, each)
	}
	return nil
}
