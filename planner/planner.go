// Package planner turns requests into plans.
//
// Rules say when and what; a [Strategy] says where. A plan rule that lists its steps is answered
// at once. Requests for a strategy gather until the next tick and are planned as one [Round],
// because where one task should go depends on which others are arriving.
package planner

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Planner is the third of the four components.
type Planner struct {
	view       *knowledge.View
	set        *rules.Set
	strategies map[string]Strategy
	forecasts  forecasts
	// mirror is nil until a round needs a model, and after a change to the limits.
	mirror *mirror
	// gathered are the goals of the next round, the first of which came at since.
	gathered []*Goal
	since    time.Time
	// wakeFailed says that a host has failed to wake since the last round.
	wakeFailed bool
	// unknowns are by the digest of their rule. They decide nothing, so snapshots leave them out.
	unknowns map[string]Unknown
	// fallbacks are by the id of a running plan whose request would choose again.
	fallbacks map[knowledge.ID]*fallback
	parking
	keeper   keeper
	learners []Learner
	wakers   []namedWaker
}

type namedWaker struct {
	Waker
	name string
}

// New returns a planner that reads the view. It refuses a rule set that asks for a strategy,
// goal or setting that is not there.
func New(view *knowledge.View, set *rules.Set, strategies map[string]Strategy) (*Planner, error) {
	p := &Planner{view: view, set: set, strategies: strategies, unknowns: map[string]Unknown{}}
	p.forecasts.Tasks = map[string]*forecast{}
	p.fallbacks = map[knowledge.ID]*fallback{}
	p.parked = map[goalKey]*Goal{}
	for _, name := range slices.Sorted(maps.Keys(strategies)) {
		if waker, ok := strategies[name].(Waker); ok {
			p.wakers = append(p.wakers, namedWaker{waker, name})
		}
	}
	p.listLearners()
	return p, p.checkRules()
}

func (p *Planner) checkRules() error {
	for _, rule := range program.Of(p.set).Plans {
		if rule.Strategy == "" {
			continue
		}
		strategy, ok := p.strategies[rule.Strategy]
		if !ok {
			return fmt.Errorf("%s: plan %q: no strategy %q (there are %q)",
				rule.Place, rule.Name, rule.Strategy, slices.Sorted(maps.Keys(p.strategies)))
		}
		if err := strategy.Check(rule.Goal, rule.Settings); err != nil {
			return fmt.Errorf("%s: plan %q: %w", rule.Place, rule.Name, err)
		}
	}
	return nil
}

// Step answers one record.
func (p *Planner) Step(in knowledge.Record, out *knowledge.Outbox) error {
	if _, raw := in.Body.(*knowledge.Events); raw {
		return nil
	}
	for _, learner := range p.learners {
		learner.Learn(in, p.view)
	}
	for _, waker := range p.wakers {
		p.wake(waker.name, waker.Wake(), in.Time)
	}
	p.resumePostponed(in)
	p.keeper.follow(in, p.view)
	switch body := in.Body.(type) {
	case *knowledge.RuleSet:
		set, err := p.set.Update(body)
		if err != nil {
			return err
		}
		p.forgetUnused() // what a snapshot brought back has missed the log since
		p.set = set
		p.forgetUnused()
		p.listLearners()
		p.mirror = nil
		return p.checkRules()
	case *knowledge.Effectors:
		p.mirror = nil
	case *knowledge.Facts:
		p.forecasts.learn(body, in.Time, p.view)
		p.mirror.noteSamples(body)
	case *knowledge.Request:
		if body.State == knowledge.Raised {
			p.answerRequest(body, in.Time, out)
		}
	case *knowledge.HostOrder:
		if body.NeedsPlan {
			p.gather(p.goalOf(body), in.Time)
		}
	case *knowledge.Action:
		p.followAction(body, in.Time, out)
	case *knowledge.Outcome:
		if p.wakeFailed && body.State == knowledge.Failed {
			p.replan(&body.Header, "", in.Time, out)
		}
		p.fallBack(body, in.Time, out)
	case *knowledge.Tick:
		p.wakeFailed = false
		if err := p.planRound(in.Time, out); err != nil {
			return err
		}
		p.keeper.look(p.view, in.Time, out) // last, so that it counts the hosts which strategies wake
	}
	return nil
}

// Due returns the time of the oldest request that waits for a round, or else of the next revisit
// or look at the reserve.
func (p *Planner) Due() (time.Time, bool) {
	if len(p.gathered) > 0 {
		return p.since, true
	}
	revisit, parked := p.revisits.Next()
	if look := p.keeper.due(); !look.IsZero() && (!parked || look.Before(revisit)) {
		return look, true
	}
	return revisit, parked
}

// answerRequest applies all of a request's plan rules, or chooses among them.
func (p *Planner) answerRequest(request *knowledge.Request, now time.Time, out *knowledge.Outbox) {
	on := occasion{
		Cause: request.ID, Subject: request.Subject, Series: request.Series, Data: request.Data, Vars: request.Vars,
	}
	if rule := p.requestNamed(request.Name); rule != nil && rule.Choose != program.ChooseAll {
		if rule.By != nil {
			on.Symptoms = append([]knowledge.ID{request.Cause}, request.Also...)
		}
		p.choose(rule, on, now, out)
		return
	}
	for _, rule := range program.Of(p.set).PlansOn[request.Name] {
		p.answer(rule, on.goalFor(rule), now, out)
	}
}

// answer pursues a goal if its rule's condition holds, and reports whether it did. A condition
// that does not hold leaves no record.
func (p *Planner) answer(rule *program.Plan, goal *Goal, now time.Time, out *knowledge.Outbox) bool {
	holds, err := p.condition(rule, goal, now, out)
	if err != nil {
		out.Emit(now, goal.declined(now, err.Error()))
		return false
	}
	if holds != knowledge.Bool(true) {
		return false
	}
	return p.pursue(rule, goal, now, out) == nil
}

func (p *Planner) envOf(rule *program.Plan, goal *Goal, now time.Time) *expression.Env {
	return &expression.Env{
		Subject: goal.Subject, Fields: rule.Event.Slots(goal.Data, nil), Vars: goal.Vars, View: p.view, Now: now,
	}
}

// condition evaluates a rule's when, which is true if it has none.
func (p *Planner) condition(
	rule *program.Plan, goal *Goal, now time.Time, out *knowledge.Outbox,
) (knowledge.Value, error) {
	if rule.When == nil {
		return knowledge.Bool(true), nil
	}
	env := p.envOf(rule, goal, now)
	holds, err := rule.When.Eval(env)
	if out.OnVerdict != nil {
		out.OnVerdict(rule.When.Verdict(env, knowledge.Verdict{
			Time: now, Kind: knowledge.KindPlan, Name: rule.Name, Series: goal.Series, Cause: goal.origin.Request,
		}))
	}
	if err == nil && !holds.Known() {
		p.countUnknown(rule, env)
	}
	return holds, err
}

// pursue plans a rule's steps, or keeps the goal for its strategy. If the steps cannot be filled
// in, it declines the goal and returns the reason.
func (p *Planner) pursue(rule *program.Plan, goal *Goal, now time.Time, out *knowledge.Outbox) error {
	if rule.Strategy != "" {
		p.forget(goal)
		p.gather(goal, now)
		return nil
	}
	steps, err := p.fillSteps(rule, goal, p.envOf(rule, goal, now), now)
	if err != nil {
		out.Emit(now, goal.declined(now, err.Error()))
		return err
	}
	out.Emit(now, goal.planned(now, withCordons(p.view, steps), nil))
	p.followChoice(goal, now, out)
	return nil
}

// gather keeps a goal for the next round.
func (p *Planner) gather(goal *Goal, now time.Time) {
	if len(p.gathered) == 0 {
		p.since = now
	}
	p.gathered = append(p.gathered, goal)
}

// planRound hands the gathered goals to their strategies, in the order of each one's first goal.
// They share one model, so one strategy cannot spend the room that another has just booked.
func (p *Planner) planRound(now time.Time, out *knowledge.Outbox) error {
	if err := p.planOrders(now, out); err != nil {
		return fmt.Errorf("strategy %s: %w", orderStrategy, err)
	}
	waiting := append(p.takeDue(now), p.gathered...)
	p.gathered = nil
	shared := new(projection)
	goals := slices.Clone(waiting)
	for len(waiting) > 0 {
		round := &Round{Now: now, View: p.view, planner: p, shared: shared, out: out}
		name := waiting[0].origin.Strategy
		for _, goal := range waiting {
			if goal.origin.Strategy == name {
				round.Goals = append(round.Goals, goal)
			}
		}
		waiting = slices.DeleteFunc(waiting, func(goal *Goal) bool { return goal.origin.Strategy == name })
		if err := p.plan(name, round); err != nil {
			return fmt.Errorf("strategy %s: %w", name, err)
		}
	}
	for _, goal := range goals { // after every round, since the shared model would not count a plan made between
		p.followChoice(goal, now, out)
	}
	return nil
}

func (p *Planner) plan(name string, round *Round) error {
	reason := "the strategy found nothing to do"
	// A goal outlives its rule, and so can reach a program that has dropped its strategy.
	if strategy := p.strategies[name]; strategy == nil {
		reason = fmt.Sprintf("this program no longer has the strategy %q", name)
	} else if err := strategy.Plan(round); err != nil {
		return err
	}
	for _, goal := range round.Goals {
		if !goal.answered {
			round.Decline(goal, reason)
		}
	}
	return nil
}
