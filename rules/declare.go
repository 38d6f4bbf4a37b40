package rules

import (
	"maps"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/expression"
	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/internal/yamlfile"
	"github.com/mapek-project/mapek/knowledge"
)

const reservedPrefix = "mapek."

var fieldTypes = map[string]knowledge.Type{
	"number": knowledge.TypeNumber, "string": knowledge.TypeString, "bool": knowledge.TypeBool, "json": knowledge.TypeJSON,
}

// declare gathers the params and event types of all files. Several may declare the same one,
// so that each can also stand alone, but they must agree.
func (c *compiler) declare(parts []part) {
	fields := knowledge.ClusterEventFields()
	for _, p := range parts {
		for _, entry := range p.Params {
			c.declareParam(entry)
		}
		for _, event := range p.Events {
			c.declareEvent(event, fields)
		}
	}
	c.applyPolicies(parts)
	for _, name := range c.params.names {
		final := c.params.items[name]
		final.digest = digest{}.with(name, final.value)
		c.allParams = c.allParams.with(name, final.digest)
		c.program.Params = append(c.program.Params, knowledge.Field{Name: name, Value: final.value})
	}
	c.declareModels(parts)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		c.addEvent(name, fields[name])
	}
	c.program.Events = c.events.items
}

func (c *compiler) addEvent(name string, fields map[string]knowledge.Type) *program.Event {
	event := &program.Event{Type: name, DescribesCluster: strings.HasPrefix(name, reservedPrefix), Windows: new(expression.Windows)}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		event.Fields = append(event.Fields, expression.Field{Name: field, Type: fields[field]})
	}
	c.events.add(text{Value: name, OK: true}, event)
	return event
}

type param struct {
	value  knowledge.Value
	digest digest
}

func (c *compiler) declareParam(entry yamlfile.Entry[yamlfile.Node]) {
	name, value := entry.Key, entry.Value.Value()
	if entry.Value.Kind == yamlfile.Empty && entry.Value.Text != "" {
		entry.Value.Place.Report("param %q needs a value, not %s", name, entry.Value.Text)
	}
	if first := c.params.items[name]; first == nil {
		c.params.add(text{Value: name, Place: entry.Place, OK: true}, &param{value: value})
	} else if first.value != value {
		entry.Place.Report("param %q is %.60v here, but %.60v at %s", name, value, first.value, fileAndLine(c.params.places[name]))
	}
}

func (c *compiler) declareEvent(event yamlfile.Entry[yamlfile.Map[text]], known map[string]map[string]knowledge.Type) {
	if strings.HasPrefix(event.Key, reservedPrefix) {
		event.Place.Report("event types that start with %q are built in: use them without declaring them", reservedPrefix)
		return
	}
	if problem := nameProblem(event.Key); problem != "" {
		event.Place.Report("the name of an event type %s", problem)
	}
	if known[event.Key] == nil {
		known[event.Key] = map[string]knowledge.Type{}
	}
	for _, field := range event.Value {
		declared, id := fieldType(field.Value), [2]string{event.Key, field.Key}
		if first, again := known[event.Key][field.Key]; !again {
			known[event.Key][field.Key], c.fields[id] = declared, field.Place
		} else if first != declared {
			field.Place.Report("field %q of %q is a %v here, but a %v at %s",
				field.Key, event.Key, declared, first, fileAndLine(c.fields[id]))
		}
	}
}

// fieldType reads a type's name. For a wrong one it returns the likeliest meaning, against
// which the rules can still be checked.
func fieldType(name text) knowledge.Type {
	if declared, ok := fieldTypes[name.Value]; ok {
		return declared
	}
	if name.OK {
		name.Place.Report("no field type %q: the types are number, string, bool and json", name.Value)
	}
	switch meant := strings.ToLower(name.Value); {
	case strings.HasPrefix(meant, "s"), meant == "text":
		return knowledge.TypeString
	case strings.HasPrefix(meant, "b"):
		return knowledge.TypeBool
	default:
		return knowledge.TypeNumber
	}
}
