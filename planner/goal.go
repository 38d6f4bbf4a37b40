package planner

import (
	"cmp"
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Goal is a request as a strategy sees it.
type Goal struct {
	// Kind and Settings are the plan rule's goal and with.
	Kind     string         `json:"kind,omitzero"`
	Settings knowledge.Data `json:"settings,omitzero"`
	// Subject, Series, Data and Vars are the request's.
	Subject string           `json:"subject,omitzero"`
	Series  knowledge.Series `json:"series,omitzero"`
	Data    knowledge.Data   `json:"data,omitzero"`
	Vars    knowledge.Data   `json:"vars,omitzero"`

	origin  origin
	answers int
	// answered says that it needs no further answer in the present round.
	answered bool
	revisit  timers.Timer[*Goal]
	// newPlans and refusal are a chosen goal's answers, until the planner has followed them up.
	newPlans []knowledge.ID
	refusal  string
}

// occasion is what plan rules are applied to: a request, or a plan that has failed.
type occasion struct {
	Cause   knowledge.ID     `json:"cause"`
	Subject string           `json:"subject"`
	Series  knowledge.Series `json:"series,omitzero"`
	Data    knowledge.Data   `json:"data,omitzero"`
	Vars    knowledge.Data   `json:"vars,omitzero"`
	progress
}

// progress is how far a request that chooses among its plans has got.
type progress struct {
	// Tried are the plans that have had their turn.
	Tried []knowledge.Loser `json:"tried,omitempty"`
	// Symptoms are those behind the request of a group, which has no symptom of its own.
	Symptoms []knowledge.ID `json:"symptoms,omitempty"`
}

func (o *occasion) goalFor(rule *program.Plan) *Goal {
	goal := &Goal{
		Kind: rule.Goal, Settings: rule.Settings, Subject: o.Subject, Series: o.Series, Data: o.Data, Vars: o.Vars,
		origin: origin{
			Request: o.Cause, Name: rule.Name, Place: rule.Place, Strategy: rule.Strategy, progress: o.progress,
		},
	}
	if rule.On.By == nil && !rule.On.IsOneOff() {
		goal.origin.Trigger = knowledge.Trigger{Symptom: rule.On.On.Name, Subject: o.Subject, Series: o.Series}
	}
	return goal
}

func (g *Goal) occasion() occasion {
	return occasion{
		Cause: g.origin.Request, Subject: g.Subject, Series: g.Series, Data: g.Data, Vars: g.Vars,
		progress: g.origin.progress,
	}
}

// origin is the request, or the failed plan, and the rule that a goal came from. It is a copy,
// since a goal outlives a change of the rules.
type origin struct {
	Request  knowledge.ID      `json:"request"`
	Name     string            `json:"rule"`
	Place    string            `json:"place"`
	Strategy string            `json:"strategy"`
	Trigger  knowledge.Trigger `json:"trigger,omitzero"`
	// DroppedStep is set if the goal takes up the work of that step of a plan, which is still running.
	DroppedStep knowledge.ID `json:"dropped_step,omitempty"`
	// Question is set while the goal waits for an answer: see [Round.Ask].
	Question knowledge.ID `json:"question,omitempty"`
	// Choice is nil unless the rule was picked among those of its request.
	Choice *knowledge.Choice `json:"choice,omitempty"`
	// Planned says that a chosen goal has had a plan, so that it no longer gives way if it is declined.
	Planned bool `json:"planned,omitempty"`
	progress
	// Held is set by [Round.Postpone].
	Held hold `json:"held,omitzero"`
	// Order is set if the goal comes from no rule, but from an operator. Signature says who and why.
	Order     knowledge.Order `json:"order,omitempty"`
	Signature string          `json:"signature,omitempty"`
}

// ruleOf returns the plan rule that a goal came from, or nil if it has left the rules.
func (p *Planner) ruleOf(goal *Goal) *program.Plan {
	for _, rule := range program.Of(p.set).Plans {
		if rule.Name == goal.origin.Name {
			return rule
		}
	}
	return nil
}

func (p *Planner) isOneOff(goal *Goal) bool {
	rule := p.ruleOf(goal)
	return rule != nil && rule.On.IsOneOff()
}

// OneOff reports whether a goal answers a single event, such as an order, and not a state that lasts.
func (r *Round) OneOff(goal *Goal) bool {
	return goal.origin.Trigger == knowledge.Trigger{} && r.planner.isOneOff(goal)
}

// nextID names the goal's next answer.
func (g *Goal) nextID(now time.Time) knowledge.ID { return g.deriveID(knowledge.KindPlan, now) }

func (g *Goal) deriveID(kind knowledge.Kind, now time.Time) knowledge.ID {
	// One plan can give rise to several goals at one instant: for each dropped step, and for its end.
	cause := cmp.Or(g.origin.DroppedStep, g.origin.Request)
	return knowledge.DeriveID(kind, cause, g.origin.Name, g.Subject, now, g.answers)
}

func (g *Goal) nextHeader(now time.Time, state knowledge.State) knowledge.Header {
	id := g.nextID(now)
	g.answers++
	g.answered = true
	g.origin.Held.Cause = ""
	return knowledge.Header{
		Name: g.origin.Name, Subject: g.Subject, Series: g.Series, State: state,
		ID: id, Cause: g.origin.Request, Rule: g.origin.Place,
	}
}

func (g *Goal) planned(now time.Time, steps []knowledge.Step, prediction *knowledge.Prediction) *knowledge.Plan {
	plan := &knowledge.Plan{
		Header: g.nextHeader(now, knowledge.Planned), Steps: steps, Choice: g.origin.Choice,
		Strategy: g.origin.Strategy, Prediction: prediction, Trigger: g.origin.Trigger,
	}
	if g.origin.Order != "" {
		plan.Ordered = true
		plan.Reason = "ordered" + g.origin.Signature
	}
	if plan.Choice != nil {
		g.origin.Planned = true
		g.newPlans = append(g.newPlans, plan.ID)
	}
	return plan
}

func (g *Goal) declined(now time.Time, reason string) *knowledge.Plan {
	plan := &knowledge.Plan{Header: g.nextHeader(now, knowledge.Declined), Strategy: g.origin.Strategy}
	plan.Reason = reason
	plan.Choice = g.origin.Choice
	plan.Ordered = g.origin.Order != ""
	g.refusal = cmp.Or(reason, "no reason was given")
	return plan
}
