package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Question asks what rules made of a subject.
type Question struct {
	Subject string
	// Rule is the name of a rule or an action. Empty asks about every rule.
	Rule string
	// At is zero for the end of the log.
	At time.Time
	// All asks a running loop to read all of its log, and not only the latest part.
	All bool
	// EventsSince is set if the source tells verdicts only from then on.
	EventsSince time.Time
}

// Answer is what one rule made of one series of a subject.
type Answer struct {
	Kind    knowledge.Kind   `json:"kind"`
	Name    string           `json:"name"`
	Rule    string           `json:"rule"`
	Subject string           `json:"subject"`
	Series  knowledge.Series `json:"series,omitempty"`
	// State is a symptom's, at the time asked about. A one-off symptom has none.
	State    knowledge.State `json:"state,omitempty"`
	Findings []Finding       `json:"findings"`
	// Period is set if its events are those of an earlier period than the other answers'.
	Period Period `json:"period,omitzero"`
}

// Subject answers for the rule asked about and for those that feed it, symptoms first.
func Subject(source Source, rules *program.Program, question Question) ([]Answer, error) {
	chosen, err := choose(rules, question.Rule)
	if err != nil {
		return nil, err
	}
	w := newWatcher(question.Subject, chosen)
	w.at, w.eventsSince = question.At, question.EventsSince
	if err := source(question.At, Listener{w.decision, w.verdict, map[string]bool{w.subject: true}}); err != nil {
		return nil, err
	}
	return w.answers(chosen), nil
}

func (w *watcher) answers(chosen selection) (answers []Answer) {
	add := func(kind knowledge.Kind, rule *program.Rule, h *history, state knowledge.State, found findings) {
		answers = append(answers, Answer{kind, rule.Name, rule.Place, w.subject, h.series, state, found, Period{}})
	}
	for _, rule := range chosen.symptoms {
		for _, h := range w.histories(ruleKey{knowledge.KindSymptom, rule.Name}) {
			state := h.latest.State
			if rule.OneOff {
				state = ""
			}
			add(knowledge.KindSymptom, &rule.Rule, h, state, w.ofSymptom(rule, h))
		}
	}
	for _, rule := range chosen.requests {
		idle := "it waits for the symptom " + rule.On.Name
		if rule.OnClear {
			idle += " to clear"
		}
		hasFired := func(h *history) bool { return h.successes > 0 }
		if rule.Wait > 0 && slices.ContainsFunc(w.histories(ruleKey{knowledge.KindSymptom, rule.On.Name}), hasFired) {
			idle = "its symptoms have not lasted for its wait of " + duration.Format(rule.Wait)
		}
		for _, h := range w.histories(ruleKey{knowledge.KindRequest, rule.Name}) {
			add(knowledge.KindRequest, &rule.Rule, h, "", ofAnswer(h, idle))
		}
	}
	for _, rule := range chosen.plans {
		for _, h := range w.histories(ruleKey{knowledge.KindPlan, rule.Name}) {
			add(knowledge.KindPlan, &rule.Rule, h, "", ofAnswer(h, "it waits for the request "+rule.On.Name))
		}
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
		return chosen, fmt.Errorf("no symptom, request, plan or action is named %q%s", name, suggest.For(name, slices.Compact(known)))
	}
	return chosen, nil
}
