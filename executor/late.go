package executor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// maxSubject bounds a subject that an effector's output gives, in bytes.
const maxSubject = 1024

// resolveLate evaluates a step's condition and fills in what it lacks, or else ends the step. The
// condition is asked again after a hold or an approval, since what it reads may have changed.
func (e *Executor) resolveLate(s *step) (goesOn bool) {
	if s.run.rule == nil {
		e.finish(s, knowledge.Dropped, "the rules have changed too often since its plan was made")
		return false
	}
	listed := &s.run.rule.Steps[s.Late.Index]
	env := &expression.Env{
		Subject: s.run.plan.Subject, Fields: s.run.rule.Event.Slots(s.Late.Data, nil), Vars: s.Late.Vars,
		View: e.view, Now: e.now, Run: e.progressOf(s.run),
	}
	skipped, err := whySkipped(listed.When, env)
	if err == nil && skipped == "" && s.Unfilled() {
		err = e.fill(s, listed, env)
	}
	switch observed := env.Run.Observed; {
	case observed != "":
		e.finish(s, knowledge.Observed, fmt.Sprintf("it depends on how %s ends, which was only observed", observed))
	case err != nil:
		e.finish(s, knowledge.Dropped, err.Error())
	case skipped != "":
		e.finish(s, knowledge.Skipped, skipped)
	default:
		return true
	}
	return false
}

// progressOf returns how a plan's steps have ended, as its expressions read that.
func (e *Executor) progressOf(r *run) *expression.Run {
	progress := &expression.Run{Ends: map[string]*knowledge.Action{}}
	for i := range r.plan.Steps {
		planned := &r.plan.Steps[i]
		if planned.Name != "" {
			progress.Ends[planned.Name] = e.view.Action(planned.ID)
		}
		if planned.ID == r.FailedStep {
			progress.Failure = e.view.Action(planned.ID)
			progress.FailedStep = cmp.Or(planned.Name, planned.Do)
		}
	}
	return progress
}

// whySkipped returns "" if a condition holds. One that is unknown for lack of an answer's field is an
// error: skipping would let a plan succeed although its effector gave nonsense.
func whySkipped(when *expression.Condition, env *expression.Env) (string, error) {
	if when == nil {
		return "", nil
	}
	holds, err := when.Eval(env)
	written := strings.Join(strings.Fields(when.String()), " ")
	lacking := env.Run.Ends[env.Run.Lacking]
	switch {
	case err != nil:
		return "", fmt.Errorf("when: %w", err)
	case holds == knowledge.Bool(true):
		return "", nil
	case holds.Known():
		return written + " is false" + valuesOf(when, env), nil
	case lacking != nil && lacking.State == knowledge.Done:
		return "", errLacking("when", when.Missing(env), env.Run)
	default:
		return written + " is unknown" + valuesOf(when, env), nil
	}
}

func valuesOf(when *expression.Condition, env *expression.Env) string {
	values := when.Values(env)
	if len(values) == 0 {
		return ""
	}
	return fmt.Sprintf(": %.300s", values.String())
}

// errLacking says which step did not give the output that something needs.
func errLacking(key, needs string, progress *expression.Run) error {
	end := progress.Ends[progress.Lacking]
	why := "gave no such output"
	switch {
	case end.State != knowledge.Done:
		why += ", and ended as " + string(end.State)
	case end.Reason != "":
		why += ": " + end.Reason
	}
	return fmt.Errorf("%s needs %s, but %s %s", key, needs, progress.Lacking, why)
}

// fill gives a step its subject and arguments. The next record of its action tells the views.
func (e *Executor) fill(s *step, listed *program.Step, env *expression.Env) error {
	subject := s.Subject
	if s.Late.Subject {
		value, err := evalLate(listed.Subject, env)
		if err != nil {
			return err
		}
		subject = value.String()
		if value.Type() == knowledge.TypeJSON || value.Type() == knowledge.TypeBool || !isName(subject) {
			return fmt.Errorf("subject must be a name on one line, of at most %d bytes, not %.60q", maxSubject, subject)
		}
	}
	with := slices.Clone(s.With)
	for i := range with {
		if !slices.Contains(s.Late.With, with[i].Name) {
			continue
		}
		value, err := evalLate(&listed.With[i], env)
		if err != nil {
			return err
		}
		with[i].Value = value
	}
	if env.Run.Observed == "" { // otherwise a default has stood in for what is not known
		e.replacePlan(s.run, s.run.plan.Filled(s.ID, subject, with), s.Late.Index)
	}
	return nil
}

func evalLate(argument *program.Argument, env *expression.Env) (knowledge.Value, error) {
	env.Run.Lacking = ""
	value, err := argument.Eval(env)
	if errors.Is(err, program.ErrMissing) && env.Run.Lacking != "" {
		return value, errLacking(argument.Name, argument.Written, env.Run)
	}
	return value, err
}

func isName(subject string) bool {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	return strings.TrimSpace(subject) != "" && len(subject) <= maxSubject && !strings.ContainsFunc(subject, unprintable)
}

// replacePlan gives a run its plan with one step of the rule filled in. That may change which host
// its steps work towards switching off.
func (e *Executor) replacePlan(r *run, plan *knowledge.Plan, filled int) {
	r.plan = plan
	shrinks := e.view.ShrinksByStep(plan)
	for s := range e.steps(r) {
		s.Step = &plan.Steps[s.Index]
		s.Shrinks = shrinks[s.ID]
		if s.Late != nil && s.Late.Index == filled {
			s.Filled = true
			s.Approved = false
		}
	}
}
