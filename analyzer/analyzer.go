// Package analyzer turns symptoms into requests for change. It applies the request rules as a
// symptom starts firing, keeps their cooldowns, and repeats them while the symptom lasts.
package analyzer

import (
	"fmt"
	"maps"
	"time"

	"github.com/mapek-project/mapek/internal/expression"
	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Analyzer is a state machine: the same records give the same requests.
type Analyzer struct {
	view *knowledge.View
	set  *rules.Set
	env  expression.Env

	// raised is when each request that has a cooldown was last raised.
	raised  map[key]time.Time
	repeats schedule
	errors  map[string]int
}

// key is one request rule, by name, for one subject.
type key struct{ rule, subject string }

// New returns an analyzer that has seen nothing. Its conditions read the view.
func New(view *knowledge.View, set *rules.Set) *Analyzer {
	return &Analyzer{
		view:    view,
		set:     set,
		env:     expression.Env{View: view},
		raised:  map[key]time.Time{},
		repeats: newSchedule(set.Program()),
		errors:  map[string]int{},
	}
}

// Step answers one record, which the view already reflects. It fails only on a rule set that
// does not compile, and then keeps the one it has.
func (a *Analyzer) Step(in knowledge.Record, out *knowledge.Outbox) error {
	switch body := in.Body.(type) {
	case *knowledge.Symptom:
		a.answer(body, in.Time, out)
	case *knowledge.Tick:
		a.repeat(in.Time, out)
	case *knowledge.RuleSet:
		return a.reload(body, in.Time)
	}
	return nil
}

// Due returns the earliest time at which a tick would give the analyzer work.
func (a *Analyzer) Due() (time.Time, bool) { return a.repeats.next() }

// Errors counts, by the rule's name, the conditions that failed as they ran. Each counts as unknown.
func (a *Analyzer) Errors() map[string]int { return maps.Clone(a.errors) }

func (a *Analyzer) answer(symptom *knowledge.Symptom, now time.Time, out *knowledge.Outbox) {
	for _, rule := range a.set.Program().RequestsOn[symptom.Name] {
		if symptom.State != knowledge.Firing {
			a.repeats.cancel(key{rule.Name, symptom.Subject})
			continue
		}
		a.repeats.add(rule, symptom, now.Add(rule.Repeat))
		if !a.applies(rule, symptom) {
			continue
		}
		if left := a.cooldownLeft(rule, symptom.Subject, now); left > 0 {
			suppressed := newRequest(rule, symptom, now, knowledge.Suppressed)
			suppressed.Reason = fmt.Sprintf("%v left of its cooldown of %v", left, rule.Cooldown)
			out.Emit(now, suppressed)
		} else {
			a.raise(rule, symptom, now, out)
		}
	}
}

// repeat tries again each request that is due. The next try counts from this one, so a gap in
// the ticks causes no burst.
func (a *Analyzer) repeat(now time.Time, out *knowledge.Outbox) {
	for _, due := range a.repeats.takeDue(now) {
		// A view shared with the monitor knows of a symptom's end before its record arrives here.
		symptom := a.view.Symptom(due.rule.On.Name, due.subject)
		if symptom == nil || symptom.ID != due.symptom {
			continue
		}
		a.repeats.add(due.rule, symptom, now.Add(due.rule.Repeat))
		if a.cooldownLeft(due.rule, due.subject, now) <= 0 && a.applies(due.rule, symptom) {
			a.raise(due.rule, symptom, now, out)
		}
	}
}

// applies reports whether the rule's condition is true. Unknown is not.
func (a *Analyzer) applies(rule *program.Request, symptom *knowledge.Symptom) bool {
	if rule.When == nil {
		return true
	}
	a.env.Subject, a.env.Fields = symptom.Subject, rule.Event.Slots(symptom.Data, a.env.Fields)
	value, err := rule.When.Eval(&a.env)
	if err != nil {
		a.errors[rule.Name]++
		return false
	}
	return value == knowledge.Bool(true)
}

func (a *Analyzer) cooldownLeft(rule *program.Request, subject string, now time.Time) time.Duration {
	last, ok := a.raised[key{rule.Name, subject}]
	if !ok || rule.Cooldown == 0 {
		return 0
	}
	return last.Add(rule.Cooldown).Sub(now)
}

func (a *Analyzer) raise(rule *program.Request, symptom *knowledge.Symptom, now time.Time, out *knowledge.Outbox) {
	if rule.Cooldown > 0 {
		a.raised[key{rule.Name, symptom.Subject}] = now
	}
	out.Emit(now, newRequest(rule, symptom, now, knowledge.Raised))
}

func newRequest(rule *program.Request, symptom *knowledge.Symptom, now time.Time, state knowledge.State) *knowledge.Request {
	return &knowledge.Request{
		Header: knowledge.Header{
			Name: rule.Name, Subject: symptom.Subject, State: state, Cause: symptom.ID, Rule: rule.Place,
			ID: knowledge.DeriveID(knowledge.KindRequest, symptom.ID, rule.Name, symptom.Subject, now, 0),
		},
		Data: symptom.Data,
	}
}
