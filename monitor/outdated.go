package monitor

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// wholeEvent stands for an event that is one report, whatever fields it has.
const wholeEvent fieldSet = 1

// reported returns what an event reports, as far as a later event can supersede it.
func (s *stream) reported(event *knowledge.Event) fieldSet {
	switch s.Type {
	case knowledge.EventResult, knowledge.EventLink, knowledge.EventWorkflow, knowledge.EventWorkflowTask:
		return 0 // these add to what is known of their subject, and replace nothing
	case knowledge.EventHost, knowledge.EventTask:
	default:
		if s.DescribesCluster {
			return wholeEvent
		}
		if len(s.stateWatches)+len(s.groupings) == 0 {
			return 0
		}
	}
	var fields fieldSet
	all := removesHost(event)
	for i := range s.Fields {
		if field := &s.Fields[i]; all || !field.Key && event.Data.Get(field.Name).Known() {
			fields = fields.with(i)
		}
	}
	return fields
}

// outdatedFields notes an event's own time, and returns its fields of which a newer report has come.
// A stamp from the future counts as the time of arrival, so a fast clock cannot silence later news.
func (m *Monitor) outdatedFields(s *stream, event *knowledge.Event) fieldSet {
	fields := s.reported(event)
	if fields == 0 {
		return 0
	}
	if s.stamps.full() {
		s.stamps.turnOver(m.inKnowledgeBase)
	}
	return s.stamps.note(m.identity.key, fields, m.sensedAt(event))
}

// sensedAt returns an event's own time, or the time of its arrival if that is earlier or it has none.
func (m *Monitor) sensedAt(event *knowledge.Event) time.Time {
	if delay := age(event, m.now); delay > 0 {
		return m.now.Add(-delay)
	}
	return m.now
}

func (m *Monitor) inKnowledgeBase(subject string) bool {
	return m.view.Task(subject) != nil || m.view.Host(subject) != nil
}

// takesAnyOrder reports a rule for which an event is something that happened, and not a state.
func (w *watch) takesAnyOrder() bool {
	return w.OneOff || w.Absent > 0 || w.When.ReadsWindow()
}

// passOutdated takes an event that a newer one has overtaken. It enters windows and shows that its
// sensor is alive, but it replaces no state: not in the knowledge base, a symptom or a group.
func (m *Monitor) passOutdated(s *stream, event *knowledge.Event, outdated fieldSet) {
	m.salvage(s, event, outdated)
	if s.DescribesCluster || len(s.stateWatches) == len(s.watches) || m.maskOver(event.Subject) != nil {
		m.drop(event, Outdated, event.Type)
		return
	}
	m.observe(s)
	m.accept(event)
	m.judge(s, event, s.stateWatches)
}

// salvage learns what an outdated report of a host or task says that no newer one has, such as a
// task's labels. It never brings back a host or task that has gone.
func (m *Monitor) salvage(s *stream, event *knowledge.Event, outdated fieldSet) {
	rest := *event
	rest.Data = nil
	for i := range s.Fields {
		name := s.Fields[i].Name
		value := event.Data.Get(name)
		if value.Known() && outdated.with(i) != outdated {
			rest.Data = append(rest.Data, knowledge.Field{Name: name, Value: value})
		}
	}
	switch s.Type {
	case knowledge.EventHost:
		if m.view.Host(event.Subject) != nil && len(rest.Data) > 0 {
			m.learn(s, &rest)
		}
	case knowledge.EventTask:
		task := m.view.Task(event.Subject)
		rest.Data = slices.DeleteFunc(rest.Data, func(field knowledge.Field) bool {
			return field.Name == "host" || field.Name == "migration"
		})
		if task != nil && len(rest.Data) > 0 {
			place := knowledge.TaskFact{Name: task.Name, State: task.State, Host: task.Host, Migration: task.Migration}
			rest.Data = append(rest.Data, place.Event(m.now).Data...)
			m.learn(s, &rest)
		}
	}
}
