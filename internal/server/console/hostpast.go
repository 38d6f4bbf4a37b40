package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

// hostPast is what the loop has done, and tried to do, to the power of one host.
type hostPast struct {
	name  string
	rules *program.Program
	// switched is the last power_on or power_off that started.
	switched powerSwitch
	// spared is the last decision that was about switching the host off, and left it on.
	spared knowledge.Decision
}

// hear takes decisions, oldest first.
func (p *hostPast) hear(d knowledge.Decision) {
	if d.Subject == p.name && p.spares(d) && !d.Time.Before(p.spared.Time) {
		p.spared = d
	}
}

// spares reports whether a decision says why a host was not switched off. Most of those about a
// host do not: they relieve it, or set its frequency.
func (p *hostPast) spares(d knowledge.Decision) bool {
	if d.Kind == knowledge.KindAction {
		goesAhead := d.State == knowledge.Waiting || d.State == knowledge.Started || d.State == knowledge.Done
		return d.Name == knowledge.DoPowerOff && !goesAhead
	}
	if d.State != knowledge.Declined || d.Reason == planner.ReasonHostOff || !aimsToSwitchOff(p.rule(d.Name)) {
		return false
	}
	// A host that cannot be emptied may still be priced at another frequency, or with fewer tasks.
	if d.Prediction != nil && len(d.Prediction.RunnersUp) > 0 {
		return strings.Contains(d.Prediction.RunnersUp[0].Summary, "switch off")
	}
	return true
}

// rule returns a plan rule that is in force, or nil.
func (p *hostPast) rule(name string) *program.Plan {
	at := slices.IndexFunc(p.rules.Plans, func(rule *program.Plan) bool { return rule.Name == name })
	if at < 0 {
		return nil
	}
	return p.rules.Plans[at]
}

// The goals by which the built-in strategies switch a host off.
const goalEmpty, goalEvacuate, goalSleep, goalReview = "empty", "evacuate", "sleep", "review"

func aimsToSwitchOff(rule *program.Plan) bool {
	if rule == nil {
		return false
	}
	return slices.Contains([]string{goalEmpty, goalEvacuate, goalSleep, goalReview}, rule.Goal) ||
		slices.ContainsFunc(rule.Steps, func(step program.Step) bool { return step.Do == knowledge.DoPowerOff })
}

// evacuates reports whether a rule empties a host whatever that costs, and so not for a saving.
func evacuates(rule *program.Plan) bool {
	return rule != nil && (rule.Goal == goalEvacuate || rule.Goal == goalEmpty && rule.On.IsOneOff())
}

// whySpared is zero unless the host has been spared since it came on, and since any order for it ended, which
// may have been the cause.
func (p *hostPast) whySpared(host *knowledge.Host) Reason {
	d := p.spared
	endedSince := func(order *knowledge.HostOrder) bool { return order.Ended.After(d.Time) }
	switch {
	case d.ID == "" || d.Time.Before(host.Since) || slices.ContainsFunc(host.Orders, endedSince):
		return Reason{}
	case d.State == knowledge.Declined:
		return Reason{fmt.Sprintf("the rule %s did not switch it off%s", d.Name, because(d.Reason)), d.ID, d.Time}
	case d.State == knowledge.Observed:
		return Reason{"the loop would have switched it off", d.Cause, d.Time}
	default:
		text := fmt.Sprintf("the last plan to switch it off ended as %s%s", d.State, because(d.Reason))
		return Reason{text, d.Cause, d.Time}
	}
}

// isMoot reports whether the host was spared by a rule that has since stopped asking about it, as
// one for idle hosts does once the host is busy.
func (p *hostPast) isMoot(view *knowledge.View) bool {
	rule := p.rule(p.spared.Name)
	if p.spared.State != knowledge.Declined || rule == nil || rule.On.IsOneOff() || rule.On.By != nil {
		return false
	}
	symptom := view.SymptomOf(knowledge.Trigger{Symptom: rule.On.On.Name, Subject: p.name, Series: p.spared.Series})
	firing := symptom != nil && symptom.State == knowledge.Firing
	return firing == rule.On.OnClear
}

// isAwakeByLoop reports whether it is the loop's last wake that has the host on. Someone else may
// have started it since, or after that wake had failed.
func (p *hostPast) isAwakeByLoop(host *knowledge.Host) bool {
	last := p.switched
	worked := last.State == knowledge.Started || last.State == knowledge.Done
	return last.Action == knowledge.DoPowerOn && worked && host.Since.Sub(last.Time) <= host.BootAllowance()
}

// whySwitched completes a sentence, such as "the loop woke it", with why the loop took an action.
func (p *hostPast) whySwitched(action, opening string) Reason {
	last := p.switched
	if last.Action != action {
		return Reason{Text: opening}
	}
	if last.plan != nil {
		opening += p.purpose(last) + approval(last.plan)
	}
	return Reason{opening, last.PlanID, last.Time}
}

func (p *hostPast) purpose(last powerSwitch) string {
	made := last.plan.States[0]
	rule := p.rule(made.Name)
	switch {
	case made.Name == planner.ReservePlan && made.Rule == "":
		return " for the reserve" + because(made.Reason)
	case made.Rule == "" && made.Reason != "":
		return ", as " + made.Reason
	case made.Prediction == nil || evacuates(rule):
		return " by the rule " + made.Name + inAnswerTo(rule, made.Subject)
	case last.Action == knowledge.DoPowerOn:
		return fmt.Sprintf(" because the rule %s chose to %s", made.Name, made.Prediction.Chosen.Summary)
	case last.plan.Moved[p.name] > 0:
		tasks := humantext.Count(last.plan.Moved[p.name], "task")
		return fmt.Sprintf(" because its %s fitted on other hosts, and %s", tasks, expectation(made))
	default:
		return " because it had no work, and " + expectation(made)
	}
}

func inAnswerTo(rule *program.Plan, subject string) string {
	if rule == nil {
		return ""
	}
	return fmt.Sprintf(", in answer to the symptom %s of %s", rule.On.On.Name, subject)
}

// expectation says what a priced plan was to gain.
func expectation(made knowledge.Decision) string {
	change, known := made.Prediction.Energy()
	if !known || change >= 0 {
		return fmt.Sprintf("the rule %s chose to %s", made.Name, made.Prediction.Chosen.Summary)
	}
	horizon := duration.Format(made.Prediction.Horizon.Duration())
	return fmt.Sprintf("the rule %s expected its plan to save %.3f kWh in %s", made.Name, -change.KWh(), horizon)
}

func approval(plan *switchPlan) string {
	for _, state := range plan.States {
		if state.State == knowledge.Approved && strings.HasPrefix(state.Reason, string(knowledge.Approved)) {
			return "; it was " + state.Reason
		}
	}
	return ""
}
