package program

import (
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/loosejson"
	"github.com/mapek-project/mapek/knowledge"
)

// Retype reads the numbers and bools that an event's sender wrote as text, where its type declares
// them. Empty text is a missing field. Any other text stays, and makes the event malformed.
//
// It is for the edges, before an event enters the log. It replaces Data and does not write to it.
func (p *Program) Retype(event *knowledge.Event) {
	declared := p.Events[event.Type]
	if declared == nil {
		return
	}
	flat := declared.Flatten(event.Data)
	copied := false
	for _, field := range declared.Fields {
		text, isText := flat.Get(field.Name).Text()
		if !isText {
			continue
		}
		value, ok := readAs(field.Type, text)
		if !ok {
			continue
		}
		if !copied {
			event.Data = slices.Clone(event.Data)
			copied = true
		}
		i := slices.IndexFunc(event.Data, func(given knowledge.Field) bool { return given.Name == field.Name })
		switch {
		case i < 0: // it lies within an object, and a field of its own goes before that
			event.Data = append(event.Data, knowledge.Field{Name: field.Name, Value: value})
		case value.Known():
			event.Data[i].Value = value
		default:
			event.Data = slices.Delete(event.Data, i, i+1)
		}
	}
}

func readAs(want knowledge.Type, text string) (value knowledge.Value, ok bool) {
	switch {
	case want != knowledge.TypeNumber && want != knowledge.TypeBool:
		return value, false
	case text == "":
		return value, true
	case want == knowledge.TypeBool:
		isTrue := strings.EqualFold(text, "true")
		return knowledge.Bool(isTrue), isTrue || strings.EqualFold(text, "false")
	default:
		n, ok := loosejson.Number(text)
		return knowledge.Number(n), ok
	}
}
