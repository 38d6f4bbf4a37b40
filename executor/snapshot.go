package executor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// saved is an executor as a snapshot holds it. The plans themselves are in the view.
type saved struct {
	Runs  map[knowledge.ID]savedRun  `json:"runs,omitempty"`
	Steps map[knowledge.ID]savedStep `json:"steps,omitempty"`
	// These are in the order in which they take their turns.
	Held       []knowledge.ID `json:"held,omitempty"`
	Confirming []knowledge.ID `json:"confirming,omitempty"`
	Unstarted  []knowledge.ID `json:"idle,omitempty"`
	Lined      []knowledge.ID `json:"lined,omitempty"`
	Ready      []savedList    `json:"ready,omitempty"`

	Sequence uint64           `json:"sequence"`
	Trials   map[string]trial `json:"trials,omitempty"`
	Surplus  surplus          `json:"surplus,omitzero"`
	RuleSets []savedSet       `json:"rule_sets,omitempty"`
	Orders   []savedTracker   `json:"orders,omitempty"`
}

type savedTracker struct {
	trackerState
	Timer timers.Saved `json:"timer,omitzero"`
}

type savedList struct {
	readyList
	Steps []knowledge.ID `json:"steps"`
}

type savedRun struct {
	runState
	Approval timers.Saved `json:"approval,omitzero"`
	// RuleSet is the place of its own among the rule sets, from 1, or else 0.
	RuleSet int `json:"rule_set,omitempty"`
}

type savedStep struct {
	stepState
	Plan  knowledge.ID `json:"plan"`
	Timer timers.Saved `json:"timer,omitzero"`
}

// Snapshot returns all that the executor knows beside its view, as JSON.
func (e *Executor) Snapshot() ([]byte, error) {
	all := saved{
		Runs: map[knowledge.ID]savedRun{}, Steps: map[knowledge.ID]savedStep{},
		Sequence: e.sequence, Trials: e.trials, Surplus: e.surplus, RuleSets: e.ruleSets.save(),
	}
	for id, r := range e.runs {
		all.Runs[id] = savedRun{r.runState, r.approval.Save(), slices.Index(e.ruleSets.kept, r.set) + 1}
	}
	for id, s := range e.unfinished {
		all.Steps[id] = savedStep{s.stepState, s.run.plan.ID, s.timer.Save()}
	}
	for _, s := range e.held {
		all.Held = append(all.Held, s.ID)
	}
	for _, s := range slices.Concat(slices.Collect(maps.Values(e.confirming))...) {
		all.Confirming = append(all.Confirming, s.ID)
	}
	for _, r := range slices.Concat(slices.Collect(maps.Values(e.unstarted))...) {
		all.Unstarted = append(all.Unstarted, r.plan.ID)
	}
	e.saveQueues(&all)
	e.saveOrders(&all)
	return json.Marshal(all)
}

// Restore brings a new executor, whose view is restored already, to where a snapshot was taken.
func (e *Executor) Restore(snapshot []byte) error {
	all := saved{Trials: e.trials}
	if err := json.Unmarshal(snapshot, &all); err != nil {
		return err
	}
	if err := e.view.RestoreSpending(snapshot); err != nil {
		return err
	}
	if err := e.ruleSets.restore(all.RuleSets); err != nil {
		return err
	}
	e.sequence = all.Sequence
	e.trials = all.Trials
	e.surplus = all.Surplus
	for id, kept := range all.Runs {
		r := &run{plan: e.view.Plan(id), runState: kept.runState}
		if r.plan == nil {
			return fmt.Errorf("plan %s is running, but the knowledge base lacks it", id)
		}
		if kept.RuleSet > 0 {
			e.ruleSets.kept[kept.RuleSet-1].lend(r)
		}
		e.runs[id] = r
		e.watchTrigger(r)
		e.approvals.Restore(&r.approval, kept.Approval, r)
	}
	for _, kept := range all.Steps {
		s := e.addStep(e.runs[kept.Plan], kept.stepState)
		e.countCall(s, +1)
		e.timers.Restore(&s.timer, kept.Timer, s)
		if s.Awaits != "" {
			e.awaitClearing(s, s.Awaits)
		}
	}
	for _, id := range all.Held {
		if s := e.unfinished[id]; s != nil {
			e.held = append(e.held, s)
		}
	}
	for _, id := range all.Confirming {
		s := e.unfinished[id]
		e.confirming[s.Subject] = append(e.confirming[s.Subject], s)
	}
	for _, id := range all.Unstarted {
		r := e.runs[id]
		e.unstarted[r.plan.Trigger] = append(e.unstarted[r.plan.Trigger], r)
	}
	e.restoreQueues(&all)
	e.restoreOrders(&all)
	return nil
}

func (e *Executor) saveOrders(all *saved) {
	for _, host := range slices.Sorted(maps.Keys(e.trackers)) {
		for _, t := range e.trackers[host] {
			all.Orders = append(all.Orders, savedTracker{t.trackerState, t.timer.Save()})
		}
	}
}

func (e *Executor) restoreOrders(all *saved) {
	for _, kept := range all.Orders {
		t := &tracker{trackerState: kept.trackerState}
		e.reviews.Restore(&t.timer, kept.Timer, t)
		e.trackers[t.Host] = append(e.trackers[t.Host], t)
		e.noteDraining(t.Host)
	}
	// After a recovery the executor starts anew, and only the view has the orders. They are reviewed at the next tick.
	for order := range e.view.HostOrders() {
		if !order.InForce() || e.tracker(order.Host, order.Order) != nil {
			continue
		}
		t := &tracker{trackerState: trackerState{
			Host: order.Host, Order: order.Order, Stop: order.Stop, Boot: order.Boot,
			Waking: order.Waking, WakeSent: order.Waking, WasUp: order.State == knowledge.Stands,
		}}
		e.reviews.Set(&t.timer, order.Since, t)
		e.trackers[t.Host] = append(e.trackers[t.Host], t)
	}
}

func (e *Executor) saveQueues(all *saved) {
	byName := func(a, b line) int {
		return cmp.Or(cmp.Compare(a.effector, b.effector), cmp.Compare(a.subject, b.subject))
	}
	for _, key := range slices.SortedFunc(maps.Keys(e.lines), byName) {
		for _, s := range e.lines[key] {
			all.Lined = append(all.Lined, s.ID)
		}
	}
	for _, list := range e.readyLists() {
		kept := savedList{readyList: list}
		for _, s := range e.ready[list] {
			if e.unfinished[s.ID] == s {
				kept.Steps = append(kept.Steps, s.ID)
			}
		}
		all.Ready = append(all.Ready, kept)
	}
}

func (e *Executor) restoreQueues(all *saved) {
	for _, id := range all.Lined {
		s := e.unfinished[id]
		s.inLine = true
		e.lines[s.line()] = append(e.lines[s.line()], s)
	}
	for _, kept := range all.Ready {
		for _, id := range kept.Steps {
			e.ready[kept.readyList] = append(e.ready[kept.readyList], e.unfinished[id])
		}
	}
}
