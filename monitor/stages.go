package monitor

import (
	"slices"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

type normalizer struct {
	*program.Normalizer
	trouble *trouble
}

type filter struct {
	*program.Stage
	trouble *trouble
}

type merge struct {
	*program.Merge
	trouble *trouble
	// last is the data of each series' last event that passed.
	last *expiring.Map[knowledge.Data]
}

// takes reports whether a rule applies to the event in hand. Unknown is not true.
func (m *Monitor) takes(rule *program.Stage, trouble *trouble) bool {
	if rule.When == nil {
		return true
	}
	value, err := rule.When.Eval(&m.env)
	trouble.note(value, err)
	return value == knowledge.Bool(true)
}

// text fills in a name, and is empty if that cannot be done.
func (m *Monitor) text(template *expression.Template, trouble *trouble) string {
	value, err := template.Eval(&m.env)
	trouble.note(value, err)
	if !value.Known() {
		return ""
	}
	return value.String()
}

// flatten returns the event with a field of its own for each that is declared within an object.
func (m *Monitor) flatten(s *stream, event *knowledge.Event) *knowledge.Event {
	if s == nil || len(s.Nested) == 0 {
		return event
	}
	m.flattened = *event
	m.flattened.Data = s.Flatten(event.Data)
	return &m.flattened
}

// normalize returns the event as the rules rewrite it, with its stream, or nil if it is dropped.
func (m *Monitor) normalize(s *stream, event *knowledge.Event) (*stream, *knowledge.Event) {
	for order := 0; ; {
		i := slices.IndexFunc(s.normalizers, func(rule normalizer) bool { return rule.Order >= order })
		if i < 0 {
			return s, event
		}
		rule := s.normalizers[i]
		order = rule.Order + 1
		m.load(s, event)
		if !m.takes(&rule.Stage, rule.trouble) {
			continue
		}
		s, event = m.streams[rule.To.Type], m.rewrite(rule, event)
		event = m.flatten(s, event)
		switch {
		case event.Subject == "" || s.CheckFlat(event) != nil:
			m.drop(event, Malformed, rule.Name)
		case s.tooLate(event, m.now):
			m.drop(event, Late, event.Type)
		default:
			continue
		}
		return nil, nil
	}
}

// rewrite applies one normalizer to the monitor's own copy of the event. A field that cannot be
// worked out goes missing, so a value is never passed on in the wrong unit.
func (m *Monitor) rewrite(rule normalizer, event *knowledge.Event) *knowledge.Event {
	m.assigned = m.assigned[:0]
	for _, field := range rule.Data {
		value, err := field.Value.Eval(&m.env)
		rule.trouble.note(value, err)
		m.assigned = append(m.assigned, knowledge.Field{Name: field.Name, Value: value})
	}
	kept := slices.DeleteFunc(append(m.normalized.Data[:0], event.Data...), func(old knowledge.Field) bool {
		return slices.ContainsFunc(rule.Data, func(field program.Argument) bool { return field.Name == old.Name })
	})
	m.normalized = *event
	m.normalized.Type, m.normalized.Data = rule.To.Type, kept
	m.normalized.Data = append(m.normalized.Data, m.assigned...)
	if rule.Subject != nil {
		m.normalized.Subject = m.text(rule.Subject, rule.trouble)
	}
	return &m.normalized
}

func (m *Monitor) filtered(s *stream, event *knowledge.Event) bool {
	for _, rule := range s.filters {
		if m.takes(rule.Stage, rule.trouble) {
			m.drop(event, Filtered, rule.Name)
			return true
		}
	}
	return false
}

// merged reports an event that says what its series' last one did. The time counts from the one
// that passed, so a steady repeat still comes through now and then.
func (m *Monitor) merged(s *stream, event *knowledge.Event) bool {
	for _, rule := range s.merges {
		if !m.takes(&rule.Stage, rule.trouble) {
			continue
		}
		rule.last.Expire(m.now, rule.Within-1, nil)
		if last := rule.last.Get(m.identity.key); last != nil && sameData(last.Value, event.Data) {
			m.drop(event, Merged, rule.Name)
			return true
		}
		last := rule.last.Touch(m.identity.key, m.now)
		*last = append((*last)[:0], event.Data...)
	}
	return false
}

func sameData(a, b knowledge.Data) bool {
	return len(a) == len(b) &&
		!slices.ContainsFunc(a, func(field knowledge.Field) bool { return b.Get(field.Name) != field.Value })
}
