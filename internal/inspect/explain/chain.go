package explain

import (
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// Link is one decision in a chain of causes. Its Values are those that its Condition read.
type Link struct {
	knowledge.Decision
	Condition string `json:"condition,omitempty"`
	// Events are a symptom's evidence, oldest first.
	Events []Evidence `json:"events,omitempty"`
	// Omitted counts the evidence that Events leaves out.
	Omitted int `json:"events_omitted,omitempty"`
}

// Chain returns the decision whose id starts with a prefix, and then all that led to it.
//
// It goes through the log twice: to find which decisions those are, and to gather their details.
func Chain(source Source, rules *program.Program, prefix string) ([]Link, error) {
	all := index{}
	if err := source(time.Time{}, Listener{Decision: all.add}); err != nil {
		return nil, err
	}
	target, err := all.find(prefix)
	if err != nil {
		return nil, err
	}
	ids := all.ancestry(target)
	g := &gatherer{links: map[knowledge.ID][]Link{}, verdicts: map[look]knowledge.Verdict{}, trails: map[string][]*trail{}}
	var until time.Time
	subjects := map[string]bool{}
	for _, id := range ids {
		g.want(id, all[id], rules)
		subjects[all[id].about.Value().subject] = true
		if last := time.Unix(all[id].last, 0).UTC(); last.After(until) {
			until = last
		}
	}
	if err := source(until, Listener{g.decision, g.verdict, subjects}); err != nil {
		return nil, err
	}
	var chain []Link
	for _, id := range ids {
		chain = append(chain, g.links[id]...)
	}
	return chain, nil
}

// look is one rule's look at one cause.
type look struct {
	ruleKey
	cause knowledge.ID
}

// gatherer fills in the details of some decisions. Its maps have their keys from the start.
type gatherer struct {
	// links has one for each state that a plan or an action went through.
	links    map[knowledge.ID][]Link
	verdicts map[look]knowledge.Verdict
	trails   map[string][]*trail // by subject
}

func (g *gatherer) want(id knowledge.ID, e entry, rules *program.Program) {
	a := e.about.Value()
	g.links[id] = nil
	g.verdicts[look{a.ruleKey, e.cause}] = knowledge.Verdict{}
	for _, rule := range rules.Symptoms {
		if a.ruleKey == (ruleKey{knowledge.KindSymptom, rule.Name}) {
			t := &trail{rule: rule, series: a.series, symptom: id, cause: e.cause}
			g.trails[a.subject] = append(g.trails[a.subject], t)
		}
	}
}

func (g *gatherer) verdict(v knowledge.Verdict, place events.Place) {
	key := look{ruleKey{v.Kind, v.Name}, v.Cause}
	if _, wanted := g.verdicts[key]; wanted && v.Condition != "" {
		g.verdicts[key] = v
	}
	for _, t := range g.trails[v.Subject] {
		t.verdict(v, place)
	}
}

func (g *gatherer) decision(d knowledge.Decision) {
	link := Link{Decision: d}
	for _, t := range g.trails[d.Subject] {
		if t.symptom == d.ID {
			link.Events, link.Omitted = t.evidence()
		}
		t.decision(&d)
	}
	earlier, wanted := g.links[d.ID]
	if !wanted {
		return
	}
	if v := g.verdicts[look{ruleKey{d.Kind, d.Name}, d.Cause}]; len(earlier) == 0 && d.State != knowledge.Stale {
		link.Condition, link.Values = v.Condition, v.Values
	}
	g.links[d.ID] = append(earlier, link)
}
