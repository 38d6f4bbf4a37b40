package knowledge

import "time"

// State is where a symptom, request, plan or action stands.
type State string

// Header is what every decision has.
type Header struct {
	// Name is the rule's name or, for an action, what it does.
	Name    string `json:"name"`
	Subject string `json:"subject"`
	State   State  `json:"state"`
	// ID is new for each change of a symptom or request. A plan or an action keeps one for life.
	ID ID `json:"id"`
	// Cause is the event, symptom, request or plan that led to it.
	Cause ID `json:"cause"`
	// Rule is the rule's place, as file:line.
	Rule string `json:"rule"`
	// Series is empty unless the subject has keys or labels that tell its series apart.
	Series Series `json:"series,omitempty"`
	// Reason says why, wherever the state alone does not.
	Reason string `json:"reason,omitempty"`
}

// Decision is a change of state as people and scripts read it: one line of `replay --json`.
type Decision struct {
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	Header
	// Values are what a symptom's condition saw.
	Values Data `json:"values,omitempty"`
	// Also lists the symptoms behind a request, beside its cause.
	Also []ID `json:"also,omitempty"`
	// With holds an action's arguments.
	With Data `json:"with,omitempty"`
	// Output is what an ended action's effector answered.
	Output Data `json:"output,omitempty"`
	// Choice is set on a plan that was picked among those of its request.
	Choice *Choice `json:"choice,omitempty"`
	// Strategy and Prediction are set on a plan that the simulator priced.
	Strategy   string      `json:"strategy,omitempty"`
	Prediction *Prediction `json:"prediction,omitempty"`
	// Command is set on an order, which only [Record.Entry] returns.
	Command *Command `json:"command,omitempty"`
}

// Decision returns the change of state that the record holds, if it holds one.
func (r Record) Decision() (Decision, bool) {
	switch body := r.Body.(type) {
	case *Symptom:
		return Decision{Time: r.Time, Kind: KindSymptom, Header: body.Header, Values: body.Values}, true
	case *Request:
		return Decision{Time: r.Time, Kind: KindRequest, Header: body.Header, Also: body.Also}, true
	case *Plan:
		return Decision{
			Time: r.Time, Kind: KindPlan, Header: body.Header,
			Choice: body.Choice, Strategy: body.Strategy, Prediction: body.Prediction,
		}, true
	case *Action:
		return Decision{Time: r.Time, Kind: KindAction, Header: body.Header, With: body.With, Output: body.Output}, true
	case *Progress:
		return Decision{Time: r.Time, Kind: KindPlan, Header: body.Header}, true
	case *Outcome:
		// A plan that was only observed never ran, so its end is no news.
		return Decision{Time: r.Time, Kind: KindPlan, Header: body.Header}, body.State != Observed
	default:
		return Decision{}, false
	}
}
