package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// followAction notes a host that did not wake, or for which work has stopped waiting.
func (p *Planner) followAction(action *knowledge.Action, now time.Time, out *knowledge.Outbox) {
	if action.Name == knowledge.DoPowerOn && action.State == knowledge.Failed {
		p.wakeFailed = true
	}
	if action.State != knowledge.Dropped || !strings.HasSuffix(action.Reason, knowledge.ReasonOverdue) {
		return
	}
	p.wakeFailed = true
	// The plan that has the boot goes on with it, so its end would come too late.
	if plan := p.view.Plan(action.Cause); plan != nil {
		p.replan(&plan.Header, action.ID, now, out)
	}
}

// replan gives a strategy its goal again when its plan has met a host that did not wake, so that
// the work goes elsewhere before the request repeats. That host is set aside or overdue, which bounds the tries.
// droppedStep is empty if the whole plan has ended.
func (p *Planner) replan(ended *knowledge.Header, droppedStep knowledge.ID, now time.Time, out *knowledge.Outbox) {
	if ended.Rule == "" && knowledge.Order(ended.Name).IsForHosts() {
		return // the plan of an order may have the name of a rule, and the executor asks for another itself
	}
	if slices.ContainsFunc(p.gathered, func(goal *Goal) bool { return goal.origin.Request == ended.ID }) {
		return
	}
	for _, rule := range program.Of(p.set).Plans {
		if rule.Name != ended.Name || rule.Strategy == "" || rule.On.OnClear {
			continue
		}
		trigger := knowledge.Trigger{Symptom: rule.On.On.Name, Subject: ended.Subject, Series: ended.Series}
		symptom := p.view.SymptomOf(trigger)
		if symptom == nil || symptom.State != knowledge.Firing {
			continue
		}
		on := occasion{
			Cause: ended.ID, Subject: ended.Subject, Series: ended.Series, Data: symptom.Data, Vars: symptom.Vars,
		}
		goal := on.goalFor(rule)
		goal.origin.DroppedStep = droppedStep
		kept := p.fallbacks[ended.ID]
		if kept != nil {
			goal.origin.Choice = kept.Choice
			goal.origin.progress = kept.progress
		}
		pursued := p.answer(rule, goal, now, out)
		if pursued {
			delete(p.fallbacks, ended.ID) // the rule's turn goes on with the new goal
		}
	}
}
