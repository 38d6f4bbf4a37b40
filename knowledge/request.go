package knowledge

// The states of a request.
const (
	Raised     State = "raised"
	Suppressed State = "suppressed" // by its cooldown
)

// Request is a request for change. The planner answers those that are raised.
type Request struct {
	Header
	// Data is that of the event which fired the symptom.
	Data Data `json:"data,omitempty"`
}

// Kind implements [Body].
func (*Request) Kind() Kind { return KindRequest }

// Request returns the last request that a rule raised for a subject, or nil.
func (v *View) Request(name, subject string) *Request { return v.requests.get(pairKey(name, subject)) }
