package testfile

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Passed is the state of an event that reached the symptom rules. The others are dropped.
const Passed knowledge.State = "passed"

// AtLeastOne is the count of an expectation that gives none.
const AtLeastOne = -1

// Expectation is one thing that must hold.
type Expectation struct {
	Line int
	// From and At bound the time that counts, and are both within it.
	From, At time.Duration
	Kind     knowledge.Kind
	Name     string
	// Subject is empty for any.
	Subject string
	// Keys are some of the keys that its series must have.
	Keys  knowledge.Series
	State knowledge.State
	// Holds says that a symptom must be in the state throughout. Otherwise Count is how often
	// the state must have been reached.
	Holds bool
	Count int
	// Reason is part of the reason, and Fields are some of an event's data or an action's arguments.
	Reason string
	Fields knowledge.Data
}

func (b *builder) expect(format *expectFormat, place yamlfile.Place) {
	kind, name, ok := format.target()
	if !ok {
		place.Report("an expectation takes exactly one of the keys event, symptom, request, plan and action")
		return
	}
	e := Expectation{
		Line: place.Line, From: b.time("from", format.From), At: b.End, Kind: kind, Name: name.Value,
		Subject: format.Subject.Value, State: b.stateOf(kind, format.State),
		Count: AtLeastOne, Reason: format.Reason.Value,
	}
	if format.At.Given {
		e.At = b.time("at", format.At)
	}
	if format.Count.Given {
		e.Count = format.Count.Value
	}
	format.checkKeys(&e)
	e.Keys = b.keys(format.Keys)
	switch kind {
	case knowledge.KindEvents:
		if declared := b.eventType(name); declared != nil {
			e.Fields = b.data(declared, format.Data)
		}
	case knowledge.KindSymptom:
		b.expectSymptom(&e, format)
	case knowledge.KindRequest:
		b.requestRule(name)
	case knowledge.KindPlan:
		b.planRule(name)
	default:
		b.expectAction(&e, format)
	}
	b.Expect = append(b.Expect, e)
}

// keys reads those that an expectation picks a series by.
func (b *builder) keys(written fields) knowledge.Series {
	if len(written) == 0 {
		return ""
	}
	var declared []string
	for _, event := range b.program.Events {
		declared = append(declared, event.Keys...)
	}
	slices.Sort(declared)
	declared = slices.Compact(declared)
	var keys knowledge.Data
	for _, entry := range written {
		b.find("key", keyOf(entry), declared)
		if entry.Value.Text == "" {
			entry.Place.Report("the key %.60q needs a value: leave it out for any", entry.Key)
		}
		keys = append(keys, knowledge.Field{Name: entry.Key, Value: knowledge.String(entry.Value.Text)})
	}
	return program.SeriesOf(keys, declared)
}

// target returns what the expectation is about, if that is one thing.
func (f *expectFormat) target() (kind knowledge.Kind, name text, ok bool) {
	given := 0
	for k, key := range map[knowledge.Kind]*text{
		knowledge.KindEvents: &f.Event, knowledge.KindSymptom: &f.Symptom, knowledge.KindRequest: &f.Request,
		knowledge.KindPlan: &f.Plan, knowledge.KindAction: &f.Action,
	} {
		if key.Given {
			kind, name = k, *key
			given++
		}
	}
	return kind, name, given == 1
}

func (f *expectFormat) checkKeys(e *Expectation) {
	if f.Count.Value < 0 {
		f.Count.Place.Report("count cannot be negative")
	}
	if e.From > e.At {
		f.From.Place.Report(`"from" is later than "at", which defaults to the end of the test`)
	}
	if f.Subject.OK && e.Subject == "" {
		f.Subject.Place.Report("subject cannot be empty: leave it out for any")
	}
	if len(f.With) > 0 && e.Kind != knowledge.KindAction {
		f.With[0].Place.Report(`only an action has "with"`)
	}
	if len(f.Data) > 0 && e.Kind != knowledge.KindEvents {
		f.Data[0].Place.Report(`only an event has "data"`)
	}
}

func (b *builder) expectSymptom(e *Expectation, format *expectFormat) {
	rule := b.symptomRule(format.Symptom)
	if rule != nil && rule.OneOff && e.State != knowledge.Firing {
		b.mismatch(format.State.Place, "%s is one-off and keeps no state: count its firings instead, as in count: 0", rule.Name)
	}
	if rule == nil || rule.OneOff || format.Count.Given {
		return
	}
	e.Holds = true
	if !format.From.Given {
		e.From = e.At
	}
	if !format.Subject.Given {
		format.Subject.Place.Report(`a symptom has a state for each subject: give "subject", or a "count" of firings`)
	}
}

func (b *builder) expectAction(e *Expectation, format *expectFormat) {
	b.checkActionState(e, format)
	for _, entry := range format.With {
		e.Fields = append(e.Fields, knowledge.Field{Name: entry.Key, Value: entry.Value.Value()})
	}
	if b.hasStrategy() && e.Count != 0 {
		return // a program's own strategy may plan anything, and a slip here cannot pass
	}
	arguments := b.actions()
	if b.find("action", format.Action, slices.Sorted(maps.Keys(arguments))) < 0 {
		return
	}
	for _, entry := range format.With {
		b.find(e.Name+" argument", keyOf(entry), slices.Compact(slices.Sorted(slices.Values(arguments[e.Name]))))
	}
}

// checkActionState refuses a state that an action can never have, since a count of 0 would always pass.
func (b *builder) checkActionState(e *Expectation, format *expectFormat) {
	hasWait := func(plan *program.Plan) bool { return slices.ContainsFunc(plan.Steps, program.Step.Waits) }
	isWait := e.Name == knowledge.DoWait && slices.ContainsFunc(b.program.Plans, hasWait)
	needsAnswer := e.State == knowledge.Waiting || e.State == knowledge.Done || e.State == knowledge.Failed
	switch {
	case isWait && !format.State.Given:
		e.State = knowledge.Done
	case isWait && e.State == knowledge.Started:
		format.State.Place.Report("a wait never starts: it is waiting, and then done or failed")
	case !isWait && needsAnswer && !b.Acts && b.Simulated == nil:
		format.State.Place.Report(`without "answers", actions are only observed, and none is ever %q`, e.State)
	}
}

func (b *builder) hasStrategy() bool {
	return slices.ContainsFunc(b.program.Plans, func(plan *program.Plan) bool { return plan.Strategy != "" })
}

// actions returns the arguments of each action that the rules are known to plan.
func (b *builder) actions() map[string][]string {
	arguments := map[string][]string{}
	if b.hasStrategy() {
		for _, row := range knowledge.BuiltInActions() {
			arguments[row.Name] = row.Arguments
		}
	}
	for _, plan := range b.program.Plans {
		for _, step := range plan.Steps {
			arguments[step.Do] = slices.Concat(arguments[step.Do], namesOf(step.With, func(a program.Argument) string { return a.Name }))
		}
	}
	return arguments
}
