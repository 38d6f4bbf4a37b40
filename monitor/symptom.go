package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// state is where one symptom stands for one series of a subject.
type state struct {
	standing
	watch *watch
	// key is what its stream keeps it under.
	key string
	// evidence is the last event that was any.
	evidence        cause
	deadline, quiet timers.Timer[*state]
}

// standing is the part of a state that a snapshot holds as it is.
type standing struct {
	Subject string           `json:"subject"`
	Series  knowledge.Series `json:"series,omitempty"`
	State   knowledge.State  `json:"state"`
	// Since is when it became pending or, for a symptom that fires on silence, was last heard.
	Since time.Time `json:"since,omitzero"`
	// Lost is when it went stale while it was firing. It is zero once there is a verdict again.
	Lost time.Time `json:"lost,omitzero"`
	// Interrupted says that it went stale while it was pending.
	Interrupted bool `json:"interrupted,omitempty"`
	// Unlabelled says that it is from a snapshot that knew no labels, and has had no event since.
	Unlabelled bool `json:"unlabelled,omitempty"`
	// Unheard says that its rule expects the subject, which has yet to send an event.
	Unheard bool `json:"unheard,omitempty"`
	// Data and Vars are those of the last event, kept only if it fires on silence or they are read later.
	Data knowledge.Data `json:"data,omitempty"`
	Vars knowledge.Data `json:"vars,omitempty"`
	// Behind lists the subjects whose failure could explain it, while it is firing on silence.
	Behind []string `json:"behind,omitempty"`
}

func (s *state) trigger() knowledge.Trigger {
	return knowledge.Trigger{Symptom: s.watch.Name, Subject: s.Subject, Series: s.Series}
}

// audience is the symptom rules that are to see an event.
type audience struct {
	// only is nil for rules of every sort.
	only   func(*watch) bool
	except []*watch
}

func (a audience) has(w *watch) bool {
	return (a.only == nil || a.only(w)) && !slices.Contains(a.except, w)
}

func oneOffRules(w *watch) bool    { return w.OneOff }
func silenceRules(w *watch) bool   { return w.Absent > 0 }
func conditionRules(w *watch) bool { return w.Absent == 0 }

// judge shows the event in hand to the symptom rules on its type, except some. Labels that are not
// declared as keys do not divide a silence: a host is not dead because one of its labels changed.
func (m *Monitor) judge(s *stream, event *knowledge.Event, except []*watch) {
	if s.expects && m.identity.declared != "" {
		m.endUnheard(s, event, except)
	}
	if id := &m.identity; id.series == id.declared {
		m.judgeSeries(s, event, id.series, audience{except: except}, m.sift(s))
	} else {
		m.inherit(s, event.Subject)
		sifted := m.sift(s)
		m.judgeSeries(s, event, id.declared, audience{silenceRules, except}, sifted)
		m.judgeSeries(s, event, id.series, audience{conditionRules, except}, sifted)
	}
	m.excuseSilence()
}

// sifting is what a stream's sieve has made of the event in hand.
type sifting struct {
	// passed are the indexes of the watches that the event may start, in rising order.
	passed []int
	// emitted is how many records the monitor had given by then.
	emitted int
}

func (m *Monitor) sift(s *stream) sifting {
	if m.focus.leavesOutRules(s, m.env.Subject) {
		return m.focus.sift(s)
	}
	return sifting{s.sieve.Sift(&m.env), len(m.out.Records())}
}

// judgeSeries evaluates some rules for one series. Only a symptom that is not inactive has a state.
func (m *Monitor) judgeSeries(
	s *stream, event *knowledge.Event, series knowledge.Series, rules audience, sifted sifting,
) {
	key := m.identity.key
	if series != m.identity.series {
		key = series.Key(event.Subject)
	}
	states := s.states[key]
	// A rule that cannot hold may be skipped, unless someone is to hear its verdict.
	watched := m.watched(event.Subject)
	passed := sifted.passed
	if !watched && len(states) == 0 && len(passed) == 0 {
		return
	}
	changed := false
	next := 0 // the first of the states whose watch has not had its turn
	for i, w := range s.watches {
		mayHold := len(passed) > 0 && passed[0] == i
		if mayHold {
			passed = passed[1:]
		}
		if next < len(states) && states[next].watch == w {
			active := !rules.has(w) || m.proceed(states[next], event)
			if active {
				next++
			} else {
				states = slices.Delete(states, next, next+1)
				changed = true
			}
			continue
		}
		// The sieve has not seen what the rules before this one have added to the knowledge base.
		mayHold = mayHold || len(m.out.Records()) > sifted.emitted && s.Guards.ReadsKnowledge(i)
		if !mayHold && !watched || !rules.has(w) {
			continue
		}
		started := m.start(w, event, series, key)
		if started != nil {
			states = slices.Insert(states, next, started)
			next++
			changed = true
		}
	}
	if changed {
		s.setStates(event.Subject, key, states)
	}
}

// start judges an inactive symptom, and returns its state if it now needs one.
func (m *Monitor) start(w *watch, event *knowledge.Event, series knowledge.Series, key string) *state {
	if w.When != nil {
		holds, _ := m.evaluate(w, w.When, event)
		if !holds {
			return nil
		}
	}
	inactive := standing{Subject: event.Subject, Series: series, State: knowledge.Inactive}
	s := &state{standing: inactive, watch: w, key: key, evidence: m.cause}
	switch {
	case w.OneOff:
		m.fire(s, event)
		return nil
	case w.Absent > 0:
		m.hear(s, event, m.vars(w))
	default:
		m.hold(s, event)
	}
	w.roster.states++
	w.roster.notePeak()
	return s
}

// proceed judges a symptom that has a state, and reports whether it still needs it.
func (m *Monitor) proceed(s *state, event *knowledge.Event) bool {
	w := s.watch
	s.Unlabelled = false
	if w.Absent > 0 {
		m.hear(s, event, m.vars(w))
		return true
	}
	condition, endsOn := w.When, false
	if s.State == knowledge.Firing && w.Clear != nil {
		condition, endsOn = w.Clear, true
	}
	holds, known := m.evaluate(w, condition, event)
	switch {
	case !known:
		return true
	case holds != endsOn:
		m.hold(s, event)
		return true
	default:
		m.retire(s)
		s.evidence = m.cause
		record := &knowledge.Symptom{}
		if s.endIsAnswered() {
			record = &knowledge.Symptom{Cleared: true, Data: slices.Clone(event.Data), Vars: m.vars(w)}
		}
		record.Values = condition.Values(&m.env)
		m.change(s, knowledge.Inactive, record)
		return false
	}
}

// evaluate judges a condition, and counts an event that turns out to be no evidence.
func (m *Monitor) evaluate(w *watch, condition *expression.Condition, event *knowledge.Event) (holds, known bool) {
	value, err := condition.Eval(&m.env)
	late := w.StaleAfter > 0 && age(event, m.now) > w.StaleAfter
	if late {
		value = knowledge.Value{}
	}
	if m.watched(event.Subject) {
		verdict := condition.Verdict(&m.env, knowledge.Verdict{
			Time: m.now, Kind: knowledge.KindSymptom, Name: w.Name, Series: m.identity.series, Cause: m.cause.id(),
		})
		if late {
			verdict.Result, verdict.Note = value, fmt.Sprint("the event was ", Late)
		}
		m.out.OnVerdict(verdict)
	}
	if !value.Known() && err == nil && !late && w.trouble.Missing == "" {
		w.trouble.Missing = condition.Missing(&m.env)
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
	s.evidence = m.cause
	m.refresh(s)
	if s.State == knowledge.Inactive || s.State == knowledge.Stale {
		if s.Interrupted {
			w.trouble.Gaps++
		}
		s.Since = m.now
		s.Interrupted = false
		if w.For > 0 {
			m.change(s, knowledge.Pending, &knowledge.Symptom{Values: w.When.Values(&m.env)})
		}
	}
	if s.State == knowledge.Firing {
		m.relay(s, event)
	} else if m.now.Sub(s.Since) >= w.For {
		m.fire(s, event)
	}
}

// refresh puts off the time at which a symptom goes stale.
func (m *Monitor) refresh(s *state) {
	if s.watch.StaleAfter > 0 {
		m.deadlines.Set(&s.deadline, m.now.Add(s.watch.StaleAfter), s)
	}
}

// keepAlive takes a merged event. It brings no news, but shows that its sensor is not silent.
func (m *Monitor) keepAlive(s *stream, event *knowledge.Event) {
	for _, st := range m.statesInHand(s, event.Subject) {
		if st.watch.Absent > 0 {
			m.hear(st, event, st.Vars)
		} else if st.State != knowledge.Stale {
			m.refresh(st)
		}
	}
}

func (m *Monitor) fire(s *state, event *knowledge.Event) {
	record := &knowledge.Symptom{Data: slices.Clone(event.Data), Vars: m.vars(s.watch), OneOff: s.watch.OneOff}
	if when := s.watch.When; when != nil {
		record.Values = when.Values(&m.env)
	}
	s.Data, s.Vars = nil, nil
	if s.watch.readLater {
		s.Data, s.Vars = record.Data, record.Vars
	}
	m.change(s, knowledge.Firing, record)
}

// hear takes an event for a symptom that fires on silence.
func (m *Monitor) hear(s *state, event *knowledge.Event, vars knowledge.Data) {
	s.evidence = m.cause
	s.Data = append(s.Data[:0], event.Data...)
	s.Vars = vars
	s.Unheard = false
	s.Since = m.now
	m.listen(s)
	if s.endIsAnswered() {
		m.change(s, knowledge.Inactive, &knowledge.Symptom{Cleared: true, Data: slices.Clone(event.Data), Vars: vars})
	} else if s.State != knowledge.Inactive {
		m.change(s, knowledge.Inactive, &knowledge.Symptom{})
	}
}

// listen starts to count a silence.
func (m *Monitor) listen(s *state) {
	// Of subjects that fall silent together, one that masks must be missed first.
	s.deadline.Urgent = len(s.watch.masks) > 0
	m.deadlines.Set(&s.deadline, m.now.Add(s.watch.Absent), s)
}

// expire handles a deadline that has come. Silence counts only while a subject is not masked.
func (m *Monitor) expire(s *state) {
	w := s.watch
	if w.Absent == 0 {
		s.Interrupted = s.State == knowledge.Pending
		m.change(s, knowledge.Stale, because("no evidence for "+duration.Format(w.StaleAfter), nil))
	} else if excused := m.excusedUntil(s); excused.After(m.now) {
		m.deadlines.Set(&s.deadline, excused, s)
	} else {
		record := because("silent for "+duration.Format(w.Absent), slices.Clone(s.Data))
		record.Vars = s.Vars
		if s.Unheard {
			record.Reason += ", and never heard from"
		}
		m.change(s, knowledge.Firing, record)
	}
}

func because(reason string, data knowledge.Data) *knowledge.Symptom {
	return &knowledge.Symptom{Header: knowledge.Header{Reason: reason}, Data: data}
}

// stateOrdinal keeps apart the ids of two changes with one cause at one time.
var stateOrdinal = map[knowledge.State]int{knowledge.Pending: 1, knowledge.Firing: 2, knowledge.Stale: 3}

// change moves a symptom to a state, and says so in a record that has its details already.
func (m *Monitor) change(s *state, to knowledge.State, record *knowledge.Symptom) {
	m.emitFacts() // whoever answers a symptom must know the samples behind it
	w := s.watch
	cause := s.evidence.id()
	if to == knowledge.Firing || to == knowledge.Inactive {
		s.Lost = time.Time{}
	} else if s.State == knowledge.Firing && len(w.masks) > 0 {
		s.Lost = m.now
	}
	s.State = to
	m.index(s)
	m.trackQuiet(s)
	record.Header = knowledge.Header{
		Name: w.Name, Subject: s.Subject, Series: s.Series, State: to, Cause: cause, Rule: w.Place,
		Reason: record.Reason,
		ID:     knowledge.DeriveID(knowledge.KindSymptom, cause, w.Name, s.key, m.now, stateOrdinal[to]),
	}
	m.out.Emit(m.now, record)
	if to == knowledge.Firing {
		m.noteFailure(s)
	}
}

// excuseOutage keeps the time that the loop was down from counting as silence, or as evidence.
func (m *Monitor) excuseOutage(gap time.Duration, now time.Time) {
	m.deadlines.Postpone(gap)
	for _, s := range m.streams {
		for _, states := range s.states {
			for _, st := range states {
				if st.watch.Absent == 0 {
					st.Since = now
				}
			}
		}
	}
}
