package knowledge

import "iter"

// The states of a plan. It ends [Done], [Failed] or [Observed], in an [Outcome].
const (
	Planned  State = "planned"
	Declined State = "declined" // no plan; the reason says why
)

// Plan is the planner's answer to a request.
type Plan struct {
	Header
	Steps []Step `json:"steps,omitempty"`
	// Strategy and Prediction are empty when the rule lists the steps itself.
	Strategy   string      `json:"strategy,omitempty"`
	Prediction *Prediction `json:"prediction,omitempty"`
}

// Kind implements [Body].
func (*Plan) Kind() Kind { return KindPlan }

// Step is an action that a plan intends.
type Step struct {
	// ID becomes the action's id.
	ID      ID     `json:"id"`
	Do      string `json:"do"`
	Subject string `json:"subject"`
	With    Data   `json:"with,omitempty"`
	// After lists the steps that must succeed first, of this plan or of one still running.
	After []ID `json:"after,omitempty"`
	// Timeout bounds the wait for the effector's answer.
	Timeout Seconds `json:"timeout_s,omitempty"`
}

// Prediction is what the simulator expected of each candidate, over one horizon.
type Prediction struct {
	Horizon Seconds `json:"horizon_s"`
	Chosen  Price   `json:"chosen"`
	// Nothing is the price of leaving things as they are.
	Nothing Price `json:"do_nothing"`
	// RunnersUp are the best of the other candidates, cheapest first.
	RunnersUp []Price `json:"runners_up,omitempty"`
}

// Price is what a candidate would cost the hosts that the decision concerns.
type Price struct {
	Summary string `json:"summary"`
	Joules  Joules `json:"joules"`
	// Unserved is the demand expected to go unmet, in millions of instructions.
	Unserved float64 `json:"unserved_mi"`
	// Cost ranks candidates: the joules, plus what unmet demand and disruption weigh in joules.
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
