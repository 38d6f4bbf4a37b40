package expression

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/knowledge"
)

// LatestField is a field of another event type, which symptoms read as latest.TYPE.FIELD.
type LatestField struct {
	Type  string
	Field Field
	// Life is for how long a value counts. It is 0 for ever.
	Life time.Duration
}

// LatestScope is what one symptom may read under latest.
type LatestScope struct {
	// Own is the type that the symptom is on.
	Own string
	// Types holds the fields of every event type.
	Types map[string][]Field
	// Life returns for how long an event of a type counts.
	Life func(eventType string) time.Duration
	// Read gathers the fields that the symptoms on Own read, in the order of [Env.Latest].
	Read *[]LatestField
}

// resolve finds the field that a path such as mapek.load.percent names. Both the type's name and the
// field's may have dots, so the longest type that has the field wins. If none has, it returns the
// longest type that fits, or "".
func (s *LatestScope) resolve(keys []string) (eventType, name string, field *Field) {
	for length := len(keys); length > 0; length-- {
		candidate := strings.Join(keys[:length], ".")
		fields, declared := s.Types[candidate]
		if !declared {
			continue
		}
		rest := strings.Join(keys[length:], ".")
		if index := fieldIndex(fields, rest); index >= 0 {
			return candidate, rest, &fields[index]
		}
		if eventType == "" {
			eventType, name = candidate, rest
		}
	}
	return eventType, name, nil
}

// latest compiles latest.TYPE.FIELD.
func (c *compiler) latest(ref reference) term {
	if c.Latest == nil {
		const message = "only a symptom can read latest: name the value under its let, and read vars.NAME here"
		return c.mistake(ref.root, message)
	}
	keys, ok := c.writtenOut(ref)
	if !ok {
		return broken
	}
	eventType, name, field := c.Latest.resolve(keys)
	switch {
	case eventType == "":
		meant := strings.Join(keys[:max(len(keys)-1, 1)], ".")
		hint := suggest.For(meant, slices.Sorted(maps.Keys(c.Latest.Types)))
		return c.mistake(ref.path[0], "no event type %.60q is declared%s", meant, hint)
	case eventType == c.Latest.Own:
		return c.mistake(ref.path[0], "latest is for other event types: this one's fields are data.NAME")
	case name == "":
		return c.mistake(ref.path[0], "latest needs a field too, as in latest.%s.value", eventType)
	case field == nil:
		return c.noField(ref.path[len(ref.path)-1], "latest."+eventType, name, c.Latest.Types[eventType])
	}
	read := LatestField{Type: eventType, Field: *field, Life: c.Latest.Life(eventType)}
	index := slices.Index(*c.Latest.Read, read)
	if index < 0 {
		index = len(*c.Latest.Read)
		*c.Latest.Read = append(*c.Latest.Read, read)
	}
	c.constants = append(c.constants, knowledge.String(fmt.Sprint(read.Life)))
	return c.show(ref.Node, term{kind: field.Type, safe: true, eval: func(env *Env) knowledge.Value {
		if index >= len(env.Latest) {
			return knowledge.Value{}
		}
		return env.Latest[index]
	}})
}
