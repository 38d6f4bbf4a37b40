package knowledge

import "iter"

// The states of a symptom.
const (
	Inactive State = "inactive"
	Pending  State = "pending"
	Firing   State = "firing"
	Stale    State = "stale" // the evidence stopped, which is not recovery
)

// Symptom is a change in the state of one symptom rule for one subject.
type Symptom struct {
	Header
	// Data is that of the event which fired the symptom. Requests and plans read it.
	Data Data `json:"data,omitempty"`
	// Values are the fields and windows that the deciding condition read, by their text in it.
	Values Data `json:"values,omitempty"`
	// OneOff marks a happening, such as an arrival. It fires, and has no state afterwards.
	OneOff bool `json:"one_off,omitempty"`
}

// Kind implements [Body].
func (*Symptom) Kind() Kind { return KindSymptom }

// Symptom returns the last change of a symptom, or nil while it is inactive.
func (v *View) Symptom(name, subject string) *Symptom { return v.symptoms.get(pairKey(name, subject)) }

// Symptoms lists every symptom that is not inactive, by name and subject.
func (v *View) Symptoms() iter.Seq[*Symptom] { return v.symptoms.all() }
