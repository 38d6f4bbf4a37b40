package monitor

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/duration"
	"github.com/mapek-project/mapek/internal/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// state is where one symptom stands for one subject.
type state struct {
	watch   *watch
	subject string
	state   knowledge.State
	// since is when it became pending.
	since time.Time
	// evidence is the number of the last event that was evidence.
	evidence uint64
	// interrupted says that it went stale while it was pending.
	interrupted bool
	// data is that of the last event, kept only for a symptom that fires on silence.
	data knowledge.Data
	deadline
}

// judge shows an event to the rules on its type.
func (m *Monitor) judge(s *stream, event *knowledge.Event) {
	if len(s.watches) == 0 {
		return
	}
	m.env.Subject, m.env.Fields = event.Subject, s.Slots(event.Data, m.env.Fields)
	var known *subject
	if s.memory > 0 {
		known = s.observe(&m.env, m.now)
	} else {
		known = s.subjects[event.Subject]
	}
	var states []*state
	if known != nil {
		states = known.states
	}
	next := 0 // the first of the states whose watch has not had its turn
	for i, w := range s.watches {
		switch {
		case next < len(states) && states[next].watch == w:
			if m.advance(states[next], event) {
				next++
			} else {
				states = slices.Delete(states, next, next+1)
			}
		case s.guards[i].RulesOut(m.env.Fields):
		default:
			if started := m.start(w, event); started != nil {
				states = slices.Insert(states, next, started)
				next++
			}
		}
	}
	if known == nil && len(states) > 0 {
		known = s.subject(event.Subject)
	}
	if known != nil {
		known.states = states
		s.release(known)
	}
}

// start judges an inactive symptom, and returns its state if it now needs one.
func (m *Monitor) start(w *watch, event *knowledge.Event) *state {
	if w.Absent == 0 {
		if holds, _ := m.weigh(w, w.When, event); !holds {
			return nil
		}
	}
	s := &state{watch: w, subject: event.Subject, state: knowledge.Inactive}
	if w.Absent > 0 {
		m.hear(s, event)
	} else {
		m.hold(s, event)
	}
	return s
}

// advance judges a symptom that has a state, and reports whether it still needs it.
func (m *Monitor) advance(s *state, event *knowledge.Event) bool {
	w := s.watch
	if w.Absent > 0 {
		m.hear(s, event)
		return true
	}
	condition, endsOn := w.When, false
	if s.state == knowledge.Firing && w.Clear != nil {
		condition, endsOn = w.Clear, true
	}
	switch holds, known := m.weigh(w, condition, event); {
	case !known:
		return true
	case holds != endsOn:
		m.hold(s, event)
		return true
	default:
		m.deadlines.cancel(s)
		s.evidence = m.accepted
		m.change(s, knowledge.Inactive, m.now, &knowledge.Symptom{Values: condition.Values(&m.env)})
		return false
	}
}

// weigh evaluates a condition, and counts an event that turns out to be no evidence.
func (m *Monitor) weigh(w *watch, condition *expression.Condition, event *knowledge.Event) (holds, known bool) {
	value, err := condition.Eval(&m.env)
	if err != nil {
		w.counts.fail(err)
		return false, false
	}
	if holds, known = value.Bool(); !known || w.StaleAfter > 0 && age(event, m.now) > w.StaleAfter {
		w.counts.Unknown++
		return false, false
	}
	return holds, true
}

// hold takes evidence that a symptom's trouble is there.
func (m *Monitor) hold(s *state, event *knowledge.Event) {
	w := s.watch
	if s.evidence = m.accepted; w.StaleAfter > 0 {
		m.deadlines.set(s, m.now.Add(w.StaleAfter))
	}
	if s.state == knowledge.Inactive || s.state == knowledge.Stale {
		if s.interrupted {
			w.counts.Gaps++
		}
		if s.since, s.interrupted = m.now, false; w.For > 0 {
			m.change(s, knowledge.Pending, m.now, &knowledge.Symptom{Values: w.When.Values(&m.env)})
		}
	}
	if s.state != knowledge.Firing && m.now.Sub(s.since) >= w.For {
		m.change(s, knowledge.Firing, m.now, &knowledge.Symptom{Data: slices.Clone(event.Data), Values: w.When.Values(&m.env)})
	}
}

// hear takes an event for a symptom that fires on silence.
func (m *Monitor) hear(s *state, event *knowledge.Event) {
	s.evidence, s.data = m.accepted, append(s.data[:0], event.Data...)
	m.deadlines.set(s, m.now.Add(s.watch.Absent))
	if s.state == knowledge.Firing {
		m.change(s, knowledge.Inactive, m.now, &knowledge.Symptom{})
	}
}

// expire passes the deadlines before now and, once no event can have this stamp, those at now.
func (m *Monitor) expire(final bool) {
	for at, ok := m.deadlines.next(); ok && (at.Before(m.now) || final && at.Equal(m.now)); at, ok = m.deadlines.next() {
		s := m.deadlines.pop()
		if w := s.watch; w.Absent > 0 {
			m.change(s, knowledge.Firing, at, because("silent for "+duration.Format(w.Absent), slices.Clone(s.data)))
		} else {
			s.interrupted = s.state == knowledge.Pending
			m.change(s, knowledge.Stale, at, because("no evidence for "+duration.Format(w.StaleAfter), nil))
		}
	}
}

func because(reason string, data knowledge.Data) *knowledge.Symptom {
	return &knowledge.Symptom{Header: knowledge.Header{Reason: reason}, Data: data}
}

// stateOrdinal keeps apart the ids of two changes with one cause at one time.
var stateOrdinal = map[knowledge.State]int{knowledge.Pending: 1, knowledge.Firing: 2, knowledge.Stale: 3}

// change moves a symptom to a state, and says so in a record that has its details already.
func (m *Monitor) change(s *state, to knowledge.State, at time.Time, record *knowledge.Symptom) {
	m.sayFacts() // whoever answers a symptom must know the samples behind it
	s.state = to
	cause := knowledge.EventID(s.evidence)
	record.Name, record.Subject, record.State, record.Cause, record.Rule = s.watch.Name, s.subject, to, cause, s.watch.Place
	record.ID = knowledge.DeriveID(knowledge.KindSymptom, cause, s.watch.Name, s.subject, at, stateOrdinal[to])
	m.out.Emit(at, record)
}
