package planner

import (
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/rulelang/program"
)

// listLearners finds the strategies that hear the log under the present rules.
func (p *Planner) listLearners() {
	p.learners = nil
	for _, name := range slices.Sorted(maps.Keys(p.strategies)) {
		learner, learns := p.strategies[name].(Learner)
		_, forgets := p.strategies[name].(Forgetter)
		if learns && (!forgets || p.isNamedByRule(name)) {
			p.learners = append(p.learners, learner)
		}
	}
}

// forgetUnused empties each [Forgetter] that the present rules do not use.
func (p *Planner) forgetUnused() {
	for name, strategy := range p.strategies {
		if forgetter, forgets := strategy.(Forgetter); forgets && !p.isNamedByRule(name) {
			forgetter.Forget()
		}
	}
}

func (p *Planner) isNamedByRule(strategy string) bool {
	namesIt := func(rule *program.Plan) bool { return rule.Strategy == strategy }
	return slices.ContainsFunc(program.Of(p.set).Plans, namesIt)
}
