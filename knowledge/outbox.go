package knowledge

import "time"

// Outbox collects what a component says in answer to a record.
//
// It applies each output to the component's view at once, or the planner would book the same
// room twice. So a driver must not apply those records to that view again when they come back
// from the log, though it does step the component over them.
type Outbox struct {
	// OnVerdict is nil unless someone wants to hear of every look that a rule takes.
	OnVerdict func(Verdict)
	// Watched, if set, holds the only subjects for which it is to hear the verdicts of symptom rules.
	Watched map[string]bool

	view    *View
	input   uint64
	records []Record
}

// NewOutbox returns an outbox that keeps the view up to date.
func NewOutbox(view *View) *Outbox { return &Outbox{view: view} }

// Begin empties the outbox for the answers to one input.
func (o *Outbox) Begin(input Record) {
	o.input, o.records = input.Position, o.records[:0]
}

// Emit adds an output. Its time is the input's, or that of a deadline which the input passed.
func (o *Outbox) Emit(at time.Time, body Body) {
	record := Record{Input: o.input, Time: at, Body: body}
	o.view.Apply(record)
	o.records = append(o.records, record)
}

// Records returns the outputs since Begin, in order. The next Begin reuses the slice.
func (o *Outbox) Records() []Record { return o.records }
