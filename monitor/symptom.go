package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/duration"
	"github.com/mapek-project/mapek/internal/expression"
	"github.com/mapek-project/mapek/internal/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// state is where one symptom stands for one subject.
type state struct {
	watch   *watch
	subject string
	state   knowledge.State
	// since is when it became pending.
	since time.Time
	// evidence is the last event that was any.
	evidence cause
	// interrupted says that it went stale while it was pending.
	interrupted bool
	// data is that of the last event, kept only for a symptom that fires on silence.
	data     knowledge.Data
	deadline timers.Timer[*state]
}

// judge shows the event in hand to the symptom rules on its type, except some.
func (m *Monitor) judge(s *stream, event *knowledge.Event, except []*watch) {
	states := s.states[event.Subject]
	changed, quick := false, !m.watched(event.Subject)
	if quick && len(states) == 0 && s.sieve.RulesOut(m.env.Fields) {
		m.excuseSilence()
		return
	}
	next := 0 // the first of the states whose watch has not had its turn
	for i, w := range s.watches {
		hasState := next < len(states) && states[next].watch == w
		switch {
		case !hasState && quick && s.guards[i].RulesOut(m.env.Fields):
		case !hasState && slices.Contains(except, w):
		case !hasState:
			if started := m.start(w, event); started != nil {
				states, next, changed = slices.Insert(states, next, started), next+1, true
			}
		case slices.Contains(except, w) || m.proceed(states[next], event):
			next++
		default:
			states, changed = slices.Delete(states, next, next+1), true
		}
	}
	if changed && len(states) == 0 {
		delete(s.states, event.Subject)
	} else if changed {
		s.states[event.Subject] = states
	}
	m.excuseSilence()
}

// start judges an inactive symptom, and returns its state if it now needs one.
func (m *Monitor) start(w *watch, event *knowledge.Event) *state {
	if w.When != nil {
		if holds, _ := m.weigh(w, w.When, event); !holds {
			return nil
		}
	}
	s := &state{watch: w, subject: event.Subject, state: knowledge.Inactive, evidence: m.cause}
	switch {
	case w.OneOff:
		m.fire(s, event)
		return nil
	case w.Absent > 0:
		m.hear(s, event)
	default:
		m.hold(s, event)
	}
	return s
}

// proceed judges a symptom that has a state, and reports whether it still needs it.
func (m *Monitor) proceed(s *state, event *knowledge.Event) bool {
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
		m.deadlines.Cancel(&s.deadline)
		s.evidence = m.cause
		m.change(s, knowledge.Inactive, &knowledge.Symptom{Values: condition.Values(&m.env)})
		return false
	}
}

// weigh evaluates a condition, and counts an event that turns out to be no evidence.
func (m *Monitor) weigh(w *watch, condition *expression.Condition, event *knowledge.Event) (holds, known bool) {
	value, err := condition.Eval(&m.env)
	late := w.StaleAfter > 0 && age(event, m.now) > w.StaleAfter
	if late {
		value = knowledge.Value{}
	}
	if m.watched(event.Subject) {
		verdict := condition.Verdict(&m.env, knowledge.Verdict{Time: m.now, Kind: knowledge.KindSymptom, Name: w.Name, Cause: m.cause.id()})
		if late {
			verdict.Result, verdict.Note = value, fmt.Sprint("the event was ", Late)
		}
		m.out.OnVerdict(verdict)
	}
	w.trouble.note(value, err)
	return value.Bool()
}

func (m *Monitor) watched(subject string) bool {
	return m.out.OnVerdict != nil && (m.out.Watched == nil || m.out.Watched[subject])
}

// hold takes evidence that a symptom's trouble is there.
func (m *Monitor) hold(s *state, event *knowledge.Event) {
	w := s.watch
	if s.evidence = m.cause; w.StaleAfter > 0 {
		m.deadlines.Set(&s.deadline, m.now.Add(w.StaleAfter), s)
	}
	if s.state == knowledge.Inactive || s.state == knowledge.Stale {
		if s.interrupted {
			w.trouble.Gaps++
		}
		if s.since, s.interrupted = m.now, false; w.For > 0 {
			m.change(s, knowledge.Pending, &knowledge.Symptom{Values: w.When.Values(&m.env)})
		}
	}
	if s.state != knowledge.Firing && m.now.Sub(s.since) >= w.For {
		m.fire(s, event)
	}
}

func (m *Monitor) fire(s *state, event *knowledge.Event) {
	record := &knowledge.Symptom{Data: slices.Clone(event.Data), OneOff: s.watch.OneOff}
	if when := s.watch.When; when != nil {
		record.Values = when.Values(&m.env)
	}
	m.change(s, knowledge.Firing, record)
}

// hear takes an event for a symptom that fires on silence.
func (m *Monitor) hear(s *state, event *knowledge.Event) {
	s.evidence, s.data = m.cause, append(s.data[:0], event.Data...)
	// Of subjects that fall silent together, one that masks must be missed first.
	s.deadline.Urgent = len(s.watch.masks) > 0
	m.deadlines.Set(&s.deadline, m.now.Add(s.watch.Absent), s)
	if s.state != knowledge.Inactive {
		m.change(s, knowledge.Inactive, &knowledge.Symptom{})
	}
}

// expire handles a deadline that has come. Silence counts only while a subject is not masked.
func (m *Monitor) expire(s *state) {
	w := s.watch
	if w.Absent == 0 {
		s.interrupted = s.state == knowledge.Pending
		m.change(s, knowledge.Stale, because("no evidence for "+duration.Format(w.StaleAfter), nil))
	} else if excused := m.excusedUntil(s.subject, w.Absent); excused.After(m.now) {
		m.deadlines.Set(&s.deadline, excused, s)
	} else {
		m.change(s, knowledge.Firing, because("silent for "+duration.Format(w.Absent), slices.Clone(s.data)))
	}
}

func because(reason string, data knowledge.Data) *knowledge.Symptom {
	return &knowledge.Symptom{Header: knowledge.Header{Reason: reason}, Data: data}
}

// stateOrdinal keeps apart the ids of two changes with one cause at one time.
var stateOrdinal = map[knowledge.State]int{knowledge.Pending: 1, knowledge.Firing: 2, knowledge.Stale: 3}

// change moves a symptom to a state, and says so in a record that has its details already.
func (m *Monitor) change(s *state, to knowledge.State, record *knowledge.Symptom) {
	m.sayFacts() // whoever answers a symptom must know the samples behind it
	w, cause := s.watch, s.evidence.id()
	s.state = to
	s.index(m.now)
	record.Name, record.Subject, record.State, record.Cause, record.Rule = w.Name, s.subject, to, cause, w.Place
	record.ID = knowledge.DeriveID(knowledge.KindSymptom, cause, w.Name, s.subject, m.now, stateOrdinal[to])
	m.out.Emit(m.now, record)
	if to == knowledge.Firing {
		m.noteFailure(s)
	}
}

// index keeps the lists that masks read in step with a state.
func (s *state) index(now time.Time) {
	firing := s.state == knowledge.Firing
	for _, k := range s.watch.masks {
		k.note(s.subject, firing, now)
	}
	if firing && s.watch.Absent > 0 {
		s.watch.silent[s.subject] = s
	} else {
		delete(s.watch.silent, s.subject)
	}
}

// excuseOutage keeps the time that the loop was down from counting as silence, or as evidence.
func (m *Monitor) excuseOutage(gap time.Duration, now time.Time) {
	m.deadlines.Postpone(gap)
	for _, s := range m.streams {
		for _, states := range s.states {
			for _, st := range states {
				st.since = now
			}
		}
	}
}
