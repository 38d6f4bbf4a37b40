package knowledge

import (
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/duration"
)

// DoWait is the action of a step that only waits. Such a step has no effector, and never starts.
const DoWait = "wait"

// Step is an action that a plan intends.
type Step struct {
	// ID becomes the action's id.
	ID      ID     `json:"id"`
	Do      string `json:"do"`
	Subject string `json:"subject"`
	With    Data   `json:"with,omitempty"`
	// After lists the steps that must succeed or be skipped first, of this plan or of one still running.
	After []ID `json:"after,omitempty"`
	// Needs lists the hosts that must be on until the step ends. None is switched off meanwhile.
	Needs []string `json:"needs,omitempty"`
	// Reported says that the effector's answer only accepts the step, and an [EventResult] ends it.
	Reported bool `json:"reported,omitempty"`
	// Timeout bounds the wait for the effector's answer, or for a symptom to clear.
	Timeout Seconds `json:"timeout_s,omitempty"`
	// Undo is taken if this step succeeds and its plan fails.
	Undo *Step `json:"undo,omitempty"`
	// Settles says that once this step succeeds, the earlier ones on its subject need no undoing.
	Settles bool `json:"settles,omitempty"`

	// Wait makes it a step that only waits so long, and UntilClear one that waits for a symptom to clear.
	Wait       Seconds `json:"wait_s,omitempty"`
	UntilClear string  `json:"until_clear,omitempty"`
	// OnFailure marks a step that is taken only once the others have ended, and the plan has failed.
	OnFailure bool `json:"on_failure,omitempty"`
	// Name is set in a plan whose steps read each other.
	Name string `json:"name,omitempty"`
	// Reads lists the fields of its output that rules read. No others are logged.
	Reads []string `json:"reads,omitempty"`
	// Late is nil if the planner has worked all of it out.
	Late *Late `json:"late,omitempty"`
}

// Late is the part of a step that the executor works out when the step's turn comes.
type Late struct {
	// Digest is that of the plan rule, and Index the step's place in it.
	Digest string `json:"digest"`
	Index  int    `json:"index"`
	// When is its condition as written, if it has one.
	When string `json:"when,omitempty"`
	// Subject says that the subject has yet to be filled in, and With which arguments have. Until
	// then the step holds them as they are written.
	Subject bool     `json:"subject,omitempty"`
	With    []string `json:"with,omitempty"`
	// Data and Vars are the request's.
	Data Data `json:"data,omitempty"`
	Vars Data `json:"vars,omitempty"`
}

// Leaves returns the host that the step takes a task off, or "".
func (s *Step) Leaves() string { return s.With.text(BuiltInAction(s.Do).leaves) }

// Arrives returns the host that the step brings a task to, or "".
func (s *Step) Arrives() string { return s.With.text(BuiltInAction(s.Do).arrives) }

// Waits reports whether the step only waits.
func (s *Step) Waits() bool { return s.Wait > 0 || s.UntilClear != "" }

// Optional reports whether the step may be skipped.
func (s *Step) Optional() bool { return s.OnFailure || s.Late != nil && s.Late.When != "" }

// Unfilled reports whether the step's subject or one of its arguments has yet to be filled in.
func (s *Step) Unfilled() bool { return s.Late != nil && (s.Late.Subject || len(s.Late.With) > 0) }

// Tentative reports whether it is still open if the step is taken, or on which subject.
func (s *Step) Tentative() bool { return s.Optional() || s.Late != nil && s.Late.Subject }

// Terms says for people when the step is taken, and what it waits for. It is empty for a plain step.
func (s *Step) Terms() string {
	var terms []string
	if s.Wait > 0 {
		terms = append(terms, "for "+duration.Format(s.Wait.Duration()))
	}
	if s.UntilClear != "" {
		terms = append(terms, "until "+s.UntilClear+" clears")
	}
	if s.OnFailure {
		terms = append(terms, "on failure")
	}
	if s.Late != nil && s.Late.When != "" {
		terms = append(terms, "if "+strings.Join(strings.Fields(s.Late.When), " "))
	}
	return strings.Join(terms, ", ")
}

// Expects reports whether a step of a running plan can be counted on to happen, and has not ended.
func (v *View) Expects(step *Step) bool {
	if action := v.Action(step.ID); action != nil {
		return !action.Ended()
	}
	return !step.Tentative()
}

// Filled returns a copy of the plan in which an unfilled step has its subject and arguments. A cordon
// that was written for that step gets its subject too.
func (p *Plan) Filled(id ID, subject string, with Data) *Plan {
	place := slices.IndexFunc(p.Steps, func(step Step) bool { return step.ID == id })
	if place < 0 || !p.Steps[place].Unfilled() {
		return p
	}
	filled := *p
	filled.Steps = slices.Clone(p.Steps)
	for i := range filled.Steps {
		step := &filled.Steps[i]
		if step.Late == nil || step.Late.Index != p.Steps[place].Late.Index {
			continue
		}
		late := *step.Late
		late.Subject = false
		step.Late = &late
		step.Subject = subject
		if step.Undo != nil {
			undo := *step.Undo
			undo.Subject = subject
			step.Undo = &undo
		}
	}
	filled.Steps[place].With = with
	filled.Steps[place].Late.With = nil
	return &filled
}

// applyFilling gives a running plan what the executor has filled in, so that limits count the real subject.
func (v *View) applyFilling(action *Action) {
	plan := v.Plan(action.Cause)
	if plan == nil {
		return
	}
	v.replacePlan(plan.ID, plan.Filled(action.ID, action.Subject, action.With))
	delete(v.control.Spending.shrinks, plan.ID)
}

// Uncleared reports whether a symptom is pending, firing or stale for a subject, in any series that
// agrees with the given one in the keys that both have.
func (v *View) Uncleared(name, subject string, series Series) bool {
	if v.symptoms[Trigger{Symptom: name, Subject: subject, Series: series}] != nil {
		return true
	}
	for trigger := range v.symptoms {
		if trigger.Subject == subject && trigger.Symptom == name && trigger.Series.agrees(series) {
			return true
		}
	}
	return false
}

func (s Series) agrees(other Series) bool {
	for name, value := range s.All() {
		if theirs := other.Get(name); theirs != "" && theirs != value {
			return false
		}
	}
	return true
}
