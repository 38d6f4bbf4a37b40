package knowledge

import "iter"

// The states of a plan. In an [Outcome], it ends [Done], [Failed], [Observed], [Dropped], rejected or expired.
const (
	Planned  State = "planned"
	Declined State = "declined" // no plan; the reason says why
	Awaiting State = "awaiting" // a person's approval
	Approved State = "approved"
	Rejected State = "rejected"
	Expired  State = "expired"
)

// Plan is the planner's answer to a request.
type Plan struct {
	Header
	Steps []Step `json:"steps,omitempty"`
	// StopOnFailure has the first step that fails or is dropped take all with it that have not
	// started. A strategy can then plan the rest again, and nothing starts meanwhile.
	StopOnFailure bool `json:"stop_on_failure,omitempty"`
	// Strategy and Prediction are empty when the rule lists the steps itself.
	Strategy   string      `json:"strategy,omitempty"`
	Prediction *Prediction `json:"prediction,omitempty"`
	// Choice is nil unless its request runs only one of its plans.
	Choice *Choice `json:"choice,omitempty"`
	// Trigger is the symptom that it answers. If that clears while the plan is held, the plan is dropped.
	Trigger Trigger `json:"trigger,omitzero"`
	// Ordered marks a plan that an operator asked for, which needs no approval and runs during a pause.
	Ordered bool `json:"ordered,omitempty"`
}

// Trigger names a symptom of one subject.
type Trigger struct {
	Symptom string `json:"symptom"`
	Subject string `json:"subject"`
	Series  Series `json:"series,omitempty"`
}

// Progress is a change in the state of a plan that goes on. Its header is the plan's own.
type Progress struct {
	Header
}

// Kind implements [Body].
func (*Progress) Kind() Kind { return KindProgress }

// Kind implements [Body].
func (*Plan) Kind() Kind { return KindPlan }

// Prediction is what the simulator expected of each candidate, over one horizon.
type Prediction struct {
	Horizon Seconds `json:"horizon_s"`
	Chosen  Price   `json:"chosen"`
	// Nothing is the price of leaving things as they are.
	Nothing Price `json:"do_nothing"`
	// RunnersUp are the best of the other candidates, cheapest first.
	RunnersUp []Price `json:"runners_up,omitempty"`
	// ImposedBy names the published method that made the choice, if the prices did not.
	ImposedBy string `json:"imposed_by,omitempty"`
	// Unit is empty for joules. With a program's own unit, each price has only a summary and an amount.
	Unit string `json:"unit,omitempty"`
}

// Price is what a candidate would cost the hosts that the decision concerns.
type Price struct {
	Summary string `json:"summary"`
	Joules  Joules `json:"joules"`
	// Unserved is the demand expected to go unmet, in millions of instructions.
	Unserved float64 `json:"unserved_mi"`
	// Cost ranks candidates: the joules, plus what unmet demand and disruption weigh in joules.
	// For a price in another unit, see [PriceOf].
	Cost Joules `json:"cost"`
}

// Outcome ends a plan, and with it the plan's hold on capacity. Its header is the plan's own,
// in the final state.
type Outcome struct {
	Header
}

// Kind implements [Body].
func (*Outcome) Kind() Kind { return KindOutcome }

// Plan returns a plan that is still running, or nil.
func (v *View) Plan(id ID) *Plan { return v.plans.get(string(id)) }

// Plans lists the plans that are still running, by id.
func (v *View) Plans() iter.Seq[*Plan] { return v.plans.all() }

// Unfinished lists the steps of running plans that have not ended, but for those that may yet be skipped.
func (v *View) Unfinished() iter.Seq[*Step] {
	return v.UnfinishedOf(func(*Plan) bool { return true })
}

// UnfinishedOf is [View.Unfinished] for some of the running plans.
func (v *View) UnfinishedOf(wanted func(*Plan) bool) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for plan := range where(v.Plans(), wanted) {
			for i := range plan.Steps {
				if !v.Expects(&plan.Steps[i]) {
					continue
				}
				if !yield(&plan.Steps[i]) {
					return
				}
			}
		}
	}
}
