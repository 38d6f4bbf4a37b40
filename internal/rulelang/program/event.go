package program

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// Event is a declared event type.
type Event struct {
	Type string
	// DescribesCluster marks the built-in types, which are facts as well.
	DescribesCluster bool
	// Fields are sorted by name. A field's index is its slot in expressions.
	Fields []expression.Field
	// Keys are the names of the fields of type key, sorted.
	Keys []string
	// Nested are the names of the fields that may lie within an object, such as disk.free.
	Nested []string
	// Latest are the fields of other types that its symptoms read.
	Latest []expression.LatestField
	// Guards are the conditions that start its symptoms, in the order of those.
	Guards expression.Guards
	// Windows are shared by all the symptoms on this type.
	Windows  *expression.Windows
	Symptoms []*Symptom

	// These are the stages before the symptoms, in the order in which an event meets them.
	Normalizers []*Normalizer
	Filters     []*Stage
	Merges      []*Merge
	Groups      []*Group
}

// Check returns why an event of this type is malformed, or nil.
func (e *Event) Check(event *knowledge.Event) error {
	if len(e.Nested) == 0 {
		return e.CheckFlat(event)
	}
	flat := *event
	flat.Data = e.Flatten(event.Data)
	return e.CheckFlat(&flat)
}

// CheckFlat is [Event.Check] for an event whose data [Event.Flatten] has given.
func (e *Event) CheckFlat(event *knowledge.Event) error {
	for i := range e.Fields {
		field := &e.Fields[i]
		value := event.Data.Get(field.Name)
		usableKey := field.Key && value.Type() != knowledge.TypeJSON
		if value.Known() && value.Type() != field.Type && !usableKey {
			return fmt.Errorf("data.%s is declared as a %v, but %.40q is a %v",
				field.Name, field.TypeName(), value.String(), value.Type())
		}
	}
	if !e.DescribesCluster {
		return nil
	}
	return knowledge.CheckFact(event)
}

// Slots lays data out as expressions read it, in the storage of into. A field that is missing,
// or not of its declared type, is unknown.
func (e *Event) Slots(data knowledge.Data, into []knowledge.Value) []knowledge.Value {
	into = into[:0]
	for i := range e.Fields {
		value := data.Get(e.Fields[i].Name)
		if value.Type() != e.Fields[i].Type {
			value = e.Fields[i].Read(value)
		}
		into = append(into, value)
	}
	return into
}
