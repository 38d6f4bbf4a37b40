package rules

import (
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

type planFormat struct {
	ruleFormat `yaml:",inline"`
	Utility    text                      `yaml:"utility" doc:"What it is worth, as a number or expression. A request with choose: best runs the plan of the highest."`
	Steps      yamlfile.At[[]stepFormat] `yaml:"steps" doc:"The actions to take."`
	OnFailure  stepList                  `yaml:"on_failure" doc:"The steps to take if one of the others fails. They can read failure.reason."`
	Strategy   text                      `yaml:"strategy" doc:"Instead of steps: the strategy that works them out."`
	Goal       text                      `yaml:"goal" doc:"What the strategy is to achieve."`
	With       arguments                 `yaml:"with" doc:"The strategy's settings."`
}

func (c *compiler) plan(from origin, format *planFormat) {
	r := c.begin(c.plans.kind, from, &format.ruleFormat)
	plan := &program.Plan{On: c.requests.find(r, format.On)}
	if plan.On != nil {
		plan.Event = plan.On.Event
	}
	scope := r.requestScope(plan.On)
	plan.When = r.condition("when", format.When, scope)
	plan.Utility = r.utility(format.Utility, plan.On, scope)

	switch {
	case format.Steps.Given && format.Strategy.Given:
		r.report(format.Strategy.Place, "it has both steps and a strategy: keep one")
	case format.Steps.Given:
		if format.Goal.Given {
			r.report(format.Goal.Place, "goal is for a strategy, and this plan lists steps")
		}
		if format.With.Given {
			r.report(format.With.Place, "with belongs inside a step: indent it under its do")
		}
		plan.Steps = r.steps(format.Steps, format.OnFailure, scope)
	case format.Strategy.Given:
		r.strategy(format, plan)
	default:
		r.report(from.place, "it needs steps, or a strategy and a goal")
	}

	plan.Rule = r.finish()
	c.plans.add(format.Name, plan)
	c.program.Plans = append(c.program.Plans, plan)
	c.program.PlansOn[format.On.Value] = append(c.program.PlansOn[format.On.Value], plan)
}

// utility returns nil for a key that is left out or wrong.
func (r *ruleCompiler) utility(source text, request *program.Request, scope *expression.Scope) *expression.Number {
	if request == nil {
		return nil
	}
	switch best := request.Choose == program.ChooseBest; {
	case best && !source.Given:
		r.report(r.place, "it needs a utility, since its request %q has choose: best", request.Name)
	case !best && source.Given:
		r.report(source.Place, "utility has no effect unless the request %q has choose: best", request.Name)
	}
	if !source.OK || scope == nil || !r.fits(len(source.Value), source.Place) {
		return nil
	}
	utility, err := expression.CompileNumber("a utility", source.Value, *scope)
	if err != nil {
		r.reportInside(source.Place, err)
		return nil
	}
	r.meansSource("utility", canonical(source.Value))
	return utility
}

func (r *ruleCompiler) strategy(format *planFormat, plan *program.Plan) {
	if format.OnFailure.Given {
		r.report(format.OnFailure.Place, "on_failure is for a plan that lists its steps")
	}
	if !format.Goal.Given {
		r.report(format.Strategy.Place, "a strategy needs a goal")
	}
	plan.Strategy = r.name("strategy", r.fixedText(format.Strategy))
	plan.Goal = r.name("goal", r.fixedText(format.Goal))
	r.means("strategy", plan.Strategy)
	r.means("goal", plan.Goal)
	for _, setting := range format.With.Value {
		value := r.fixed(&setting.Value)
		r.means(setting.Key, value)
		plan.Settings = append(plan.Settings, knowledge.Field{Name: setting.Key, Value: value})
	}
}
