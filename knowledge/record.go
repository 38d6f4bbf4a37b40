package knowledge

import (
	"encoding/json"
	"fmt"
	"time"
)

// Record is one entry of the log.
type Record struct {
	// Position is the record's place in the log, from 1. The log sets it.
	Position uint64
	// Input is the position of the record that a component was answering, or 0 for a record
	// that came from outside the loop.
	Input uint64
	// Time is the log's clock, in UTC. Components have no other.
	Time time.Time
	// Body is shared with every reader and must not be changed once it is in the log.
	Body Body
}

// Body is what a record says: a pointer to one of the types named by the [Kind] constants.
type Body interface {
	Kind() Kind
}

// Kind names a type of [Body].
type Kind string

// Records that come from outside the loop.
const (
	KindEvents    Kind = "events"
	KindTick      Kind = "tick"
	KindRuleSet   Kind = "rule_set"
	KindEffectors Kind = "effectors"
	KindResult    Kind = "result"
	KindCommand   Kind = "command"
	KindAnswer    Kind = "answer"
)

// Records that components write.
const (
	KindFacts     Kind = "facts"
	KindSymptom   Kind = "symptom"
	KindEvidence  Kind = "evidence"
	KindForgotten Kind = "forgotten"
	KindRequest   Kind = "request"
	KindQuestion  Kind = "question"
	KindPlan      Kind = "plan"
	KindAction    Kind = "action"
	KindProgress  Kind = "progress"
	KindOutcome   Kind = "outcome"
	KindHostOrder Kind = "host_order"
)

var newBody = map[Kind]func() Body{
	KindEvents:    func() Body { return new(Events) },
	KindTick:      func() Body { return new(Tick) },
	KindRuleSet:   func() Body { return new(RuleSet) },
	KindEffectors: func() Body { return new(Effectors) },
	KindResult:    func() Body { return new(Result) },
	KindCommand:   func() Body { return new(Command) },
	KindAnswer:    func() Body { return new(Answer) },
	KindFacts:     func() Body { return new(Facts) },
	KindSymptom:   func() Body { return new(Symptom) },
	KindEvidence:  func() Body { return new(Evidence) },
	KindForgotten: func() Body { return new(Forgotten) },
	KindRequest:   func() Body { return new(Request) },
	KindQuestion:  func() Body { return new(Question) },
	KindPlan:      func() Body { return new(Plan) },
	KindAction:    func() Body { return new(Action) },
	KindProgress:  func() Body { return new(Progress) },
	KindOutcome:   func() Body { return new(Outcome) },
	KindHostOrder: func() Body { return new(HostOrder) },
}

// envelope is a record as stored. It leaves out the position, which is known only afterwards.
type envelope[B any] struct {
	Kind  Kind      `json:"kind"`
	Input uint64    `json:"input,omitempty"`
	Time  time.Time `json:"time"`
	Body  B         `json:"body"`
}

// MarshalJSON writes the record without its position.
func (r Record) MarshalJSON() ([]byte, error) {
	return json.Marshal(envelope[Body]{r.Body.Kind(), r.Input, r.Time, r.Body})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Record) UnmarshalJSON(text []byte) error {
	stored, err := decodeEnvelope(text)
	if err != nil {
		return err
	}
	construct, ok := newBody[stored.Kind]
	if !ok {
		return fmt.Errorf("unknown kind of record %q", stored.Kind)
	}
	*r = Record{Input: stored.Input, Time: stored.Time, Body: construct()}
	return decodeBody(stored.Body, r.Body)
}
