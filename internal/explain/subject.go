package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/duration"
	"github.com/mapek-project/mapek/internal/hint"
	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Question asks what rules made of a subject.
type Question struct {
	Subject string
	// Rule is the name of a rule or an action. Empty asks about every rule.
	Rule string
	// At is zero for the end of the log.
	At time.Time
}

// Answer is what one rule made of a subject.
type Answer struct {
	Kind    knowledge.Kind `json:"kind"`
	Name    string         `json:"name"`
	Rule    string         `json:"rule"`
	Subject string         `json:"subject"`
	// State is a symptom's, at the time asked about. A one-off symptom has none.
	State    knowledge.State `json:"state,omitempty"`
	Findings []Finding       `json:"findings"`
}

// Subject answers for the rule asked about and for those that feed it, symptoms first.
func Subject(source Source, rules *program.Program, question Question) ([]Answer, error) {
	chosen, err := choose(rules, question.Rule)
	if err != nil {
		return nil, err
	}
	w := &watcher{
		subject: question.Subject, others: map[string]struct{}{}, streams: map[string]*stream{},
		rules: map[ruleKey]*history{}, own: map[knowledge.ID]ruleKey{},
	}
	for _, rule := range chosen.symptoms {
		h := &history{}
		if rule.When != nil {
			h.when = rule.When.String()
		}
		h.latest.State = knowledge.Inactive
		w.rules[ruleKey{knowledge.KindSymptom, rule.Name}] = h
	}
	for _, rule := range chosen.requests {
		w.rules[ruleKey{knowledge.KindRequest, rule.Name}] = &history{}
	}
	for _, rule := range chosen.plans {
		w.rules[ruleKey{knowledge.KindPlan, rule.Name}] = &history{}
	}
	if err := source(question.At, Listener{w.decision, w.verdict, map[string]bool{w.subject: true}}); err != nil {
		return nil, err
	}
	return w.answers(chosen), nil
}

func (w *watcher) answers(chosen selection) (answers []Answer) {
	for _, rule := range chosen.symptoms {
		state := w.rules[ruleKey{knowledge.KindSymptom, rule.Name}].latest.State
		if rule.OneOff {
			state = ""
		}
		answers = append(answers, Answer{knowledge.KindSymptom, rule.Name, rule.Place, w.subject, state, w.ofSymptom(rule)})
	}
	for _, rule := range chosen.requests {
		idle := "it waits for the symptom " + rule.On.Name
		if rule.Wait > 0 && w.rules[ruleKey{knowledge.KindSymptom, rule.On.Name}].successes > 0 {
			idle = "its symptoms have not lasted for its wait of " + duration.Format(rule.Wait)
		}
		found := w.ofAnswer(ruleKey{knowledge.KindRequest, rule.Name}, idle)
		answers = append(answers, Answer{knowledge.KindRequest, rule.Name, rule.Place, w.subject, "", found})
	}
	for _, rule := range chosen.plans {
		found := w.ofAnswer(ruleKey{knowledge.KindPlan, rule.Name}, "it waits for the request "+rule.On.Name)
		answers = append(answers, Answer{knowledge.KindPlan, rule.Name, rule.Place, w.subject, "", found})
	}
	return answers
}

// selection is some rules, in the order of their files.
type selection struct {
	symptoms []*program.Symptom
	requests []*program.Request
	plans    []*program.Plan
}

// choose returns the rules of a name, and all that feed them.
func choose(rules *program.Program, name string) (chosen selection, err error) {
	var known []string
	isNamed := func(candidate string) bool {
		known = append(known, candidate)
		return name == "" || name == candidate
	}
	for _, rule := range rules.Plans {
		if isNamed(rule.Name) || slices.ContainsFunc(rule.Steps, func(step program.Step) bool { return isNamed(step.Do) }) {
			chosen.plans = append(chosen.plans, rule)
		}
	}
	for _, rule := range rules.Requests {
		if isNamed(rule.Name) || slices.ContainsFunc(chosen.plans, func(plan *program.Plan) bool { return plan.On == rule }) {
			chosen.requests = append(chosen.requests, rule)
		}
	}
	for _, rule := range rules.Symptoms {
		feeds := func(request *program.Request) bool { return slices.Contains(request.Symptoms(), rule) }
		if isNamed(rule.Name) || slices.ContainsFunc(chosen.requests, feeds) {
			chosen.symptoms = append(chosen.symptoms, rule)
		}
	}
	if len(chosen.symptoms) == 0 { // every other rule is fed by one
		slices.Sort(known)
		return chosen, fmt.Errorf("no symptom, request, plan or action is named %q%s", name, hint.For(name, slices.Compact(known)))
	}
	return chosen, nil
}
