package planner

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// option is a plan rule as it has been judged for one occasion.
type option struct {
	rule    *program.Plan
	goal    *Goal
	utility knowledge.Value
	// ruledOut says why it cannot be picked, and is empty if it can.
	ruledOut string
	// tried says that it has had its turn, and broken that it could not be judged.
	tried, broken bool
}

// choose answers an occasion with one plan of a request, leaving out those that have been tried.
// It reports whether there was one.
func (p *Planner) choose(request *program.Request, on occasion, now time.Time, out *knowledge.Outbox) bool {
	options := p.judgeAll(request, on, now, out)
	for {
		winner := pick(options)
		if winner == nil {
			p.declineBroken(request, options, now, out)
			return false
		}
		if request.Choose == program.ChooseFirst {
			p.checkCondition(winner, now, out)
		}
		if winner.ruledOut != "" {
			continue
		}
		winner.goal.origin.Choice = choiceOf(request, winner, options)
		winner.goal.origin.Tried = triedAmong(options)
		err := p.pursue(winner.rule, winner.goal, now, out)
		if err == nil {
			p.dismissLosers(winner, options, now, out)
			return true
		}
		winner.tried = true
		winner.ruledOut = "it was declined: " + err.Error()
	}
}

// judgeAll returns an option for each of a request's plans. Under first, a condition is left until
// the plan's turn comes.
func (p *Planner) judgeAll(request *program.Request, on occasion, now time.Time, out *knowledge.Outbox) []*option {
	var options []*option
	for _, rule := range program.Of(p.set).PlansOn[request.Name] {
		next := &option{rule: rule, goal: on.goalFor(rule)}
		options = append(options, next)
		earlier := slices.IndexFunc(on.Tried, func(tried knowledge.Loser) bool { return tried.Name == rule.Name })
		switch {
		case earlier >= 0:
			next.tried = true
			next.utility = on.Tried[earlier].Utility
			next.ruledOut = on.Tried[earlier].Reason
		case request.Choose == program.ChooseBest:
			p.weigh(next, now, out)
		}
	}
	return options
}

// checkCondition rules an option out unless its condition holds.
func (p *Planner) checkCondition(o *option, now time.Time, out *knowledge.Outbox) {
	holds, err := p.condition(o.rule, o.goal, now, out)
	switch {
	case err != nil:
		o.broken = true
		o.ruledOut = "its condition failed: " + err.Error()
	case !holds.Known():
		o.ruledOut = "its condition is unknown" + lacking(o.rule.When.Missing(p.envOf(o.rule, o.goal, now)))
	case holds != knowledge.Bool(true):
		o.ruledOut = "its condition is false"
	}
}

// weigh works out the utility of an option that applies. An unknown one rules it out, since any
// number in its place would be a guess.
func (p *Planner) weigh(o *option, now time.Time, out *knowledge.Outbox) {
	p.checkCondition(o, now, out)
	if o.ruledOut != "" {
		return
	}
	env := p.envOf(o.rule, o.goal, now)
	utility, err := o.rule.Utility.Eval(env)
	switch {
	case err != nil:
		o.ruledOut = "its utility failed: " + err.Error()
	case !utility.Known():
		o.ruledOut = "its utility is unknown" + lacking(o.rule.Utility.Missing(env))
	}
	o.utility = utility
	o.broken = !utility.Known()
}

func lacking(names string) string {
	if names == "" {
		return ""
	}
	return ", with no value for " + names
}

// pick returns the option of the highest utility that is not ruled out, or nil. The earliest wins a tie.
func pick(options []*option) (winner *option) {
	for _, o := range options {
		if o.ruledOut == "" && (winner == nil || o.compare(winner) > 0) {
			winner = o
		}
	}
	return winner
}

func (o *option) compare(other *option) int {
	return cmp.Compare(number(o.utility), number(other.utility))
}

// against returns the option as it stands beside the one that a record is about.
func (o *option) against(winner *option) knowledge.Loser {
	loser := knowledge.Loser{Name: o.rule.Name, Utility: o.utility, Reason: o.ruledOut}
	switch {
	case o.ruledOut != "":
	case o.compare(winner) < 0:
		loser.Reason = "its utility is lower"
	default:
		loser.Reason = "it comes later in the files"
	}
	return loser
}

func choiceOf(request *program.Request, winner *option, options []*option) *knowledge.Choice {
	choice := &knowledge.Choice{By: "first", Utility: winner.utility}
	if request.Choose == program.ChooseBest {
		choice.By = "best"
	}
	for _, o := range options {
		if o != winner {
			choice.Losers = append(choice.Losers, o.against(winner))
		}
	}
	return choice
}

func triedAmong(options []*option) (tried []knowledge.Loser) {
	for _, o := range options {
		if o.tried {
			tried = append(tried, knowledge.Loser{Name: o.rule.Name, Utility: o.utility, Reason: o.ruledOut})
		}
	}
	return tried
}

// declineBroken puts on record the plans that could not be judged, when no winner's record can.
func (p *Planner) declineBroken(request *program.Request, options []*option, now time.Time, out *knowledge.Outbox) {
	for _, o := range options {
		if o.broken {
			o.goal.origin.Choice = choiceOf(request, o, options)
			out.Emit(now, o.goal.declined(now, o.ruledOut))
		}
	}
}

// dismissLosers drops the goals that the losers still have from an earlier choice, which would
// otherwise be planned beside the winner. It also tells whoever listens why they lost.
func (p *Planner) dismissLosers(winner *option, options []*option, now time.Time, out *knowledge.Outbox) {
	for _, o := range options {
		if o == winner || o.tried {
			continue
		}
		if parked := p.parked[o.goal.key()]; parked != nil && !parked.origin.Planned {
			p.forget(parked)
		}
		if out.OnVerdict == nil || o.ruledOut != "" && !o.broken { // its condition has had a verdict
			continue
		}
		note := fmt.Sprintf("it lost to %s, as %s", winner.rule.Name, o.against(winner).Reason)
		if o.utility.Known() {
			note += fmt.Sprintf(" (%.8g against %.8g)", number(o.utility), number(winner.utility))
		}
		out.OnVerdict(knowledge.Verdict{
			Time: now, Kind: knowledge.KindPlan, Name: o.rule.Name, Subject: o.goal.Subject, Series: o.goal.Series,
			Cause: o.goal.origin.Request, Result: knowledge.Bool(false), Note: note,
		})
	}
}

func number(value knowledge.Value) float64 {
	n, _ := value.Number()
	return n
}
