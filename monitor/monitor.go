// Package monitor turns events into facts and symptoms. On the way it normalizes, filters, masks,
// merges and groups them.
package monitor

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/multimap"
	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Monitor is the first of the four components. What it says depends on the events and their
// times, never on how they are batched.
type Monitor struct {
	view *knowledge.View
	set  *rules.Set
	env  expression.Env

	streams    map[string]*stream
	lastStream *stream
	// watchedStreams are those that have rules with a state, by type.
	watchedStreams []*stream
	masks          []*mask
	// listeners are the watches that fire on silence.
	listeners []*watch
	// silences holds their firing states, by each subject whose failure could explain one.
	silences  multimap.Map[string, *state]
	deadlines timers.Queue[*state]
	reports   timers.Queue[*group]
	held      heldEvents
	seen      seenIDs
	sensors   map[knowledge.Sensor]struct{}
	rollCall  rollCall
	// expectedReviewed says that the subjects which the rule set expects are being listened for.
	expectedReviewed bool
	results          results
	// facts are learnt but not yet said.
	facts knowledge.Facts
	// focus is nil unless only some subjects matter.
	focus *focus

	numbered, accepted uint64
	dropped            map[dropKey]uint64
	// troubles are in the order of the stages, and then of the rule set.
	troubles []*trouble

	// These are about the record and the event in hand.
	now        time.Time
	out        *knowledge.Outbox
	cause      cause
	identity   identity
	names      []string
	flattened  knowledge.Event
	normalized knowledge.Event
	assigned   knowledge.Data
	// failures have just begun, and have yet to excuse any silence.
	failures map[failure]*state
}

// cause names an event. Most are never named, so the text is made only when it is needed.
type cause struct {
	number uint64
	// name is set instead for an event that a group made, and for one from a snapshot.
	name knowledge.ID
}

func (c cause) id() knowledge.ID {
	if c.number == 0 {
		return c.name
	}
	return knowledge.EventID(c.number)
}

// New returns a monitor that has seen nothing. Its conditions read the view.
func New(view *knowledge.View, set *rules.Set) *Monitor {
	m := &Monitor{
		view: view, env: expression.Env{View: view},
		sensors: map[knowledge.Sensor]struct{}{}, dropped: map[dropKey]uint64{},
	}
	m.adopt(set)
	return m
}

// Step answers one record. It fails only on a rule set that does not compile, and then keeps the
// one it has, or with [ErrFocusLost].
func (m *Monitor) Step(in knowledge.Record, out *knowledge.Outbox) error {
	m.out = out
	switch body := in.Body.(type) {
	case *knowledge.Events:
		m.advance(in.Time, nil)
		m.forgetDeparted()
		for i := range body.Batch {
			m.receive(&body.Batch[i])
		}
		m.emitFacts()
	case *knowledge.Tick:
		if body.Gap > 0 {
			m.releaseAll(in.Time)
			m.excuseOutage(body.Gap.Duration(), in.Time)
		}
		m.advance(in.Time, body)
	case *knowledge.RuleSet:
		set, err := m.set.Update(body)
		if err != nil {
			return fmt.Errorf("new rule set: %w", err)
		}
		if set != m.set {
			m.advance(in.Time, nil)
			m.releaseAll(in.Time)
			m.adopt(set)
			if err := m.refocus(); err != nil {
				return err
			}
		}
	default:
		m.followResults(in)
	}
	if !m.expectedReviewed {
		m.now = in.Time
		m.reviewExpected()
	}
	return nil
}

// Due returns the earliest deadline of a sensor, or time to judge a held event or for a group to report.
func (m *Monitor) Due() (time.Time, bool) {
	due, ok := m.deadlines.Next()
	if report, reports := m.reports.Next(); reports && (!ok || report.Before(due)) {
		due, ok = report, true
	}
	if release, holds := m.held.Next(); holds && (!ok || release.Before(due)) {
		due, ok = release, true
	}
	return due, ok
}

// advance does what fell due before a time. A tick also ends the wait of groups and held events
// for others with that very stamp, and a final tick the sensors'.
func (m *Monitor) advance(to time.Time, tick *knowledge.Tick) {
	if m.reports.Len()+m.held.Len() == 0 && !m.deadlines.Due(to, tick != nil) {
		m.now = to // nothing is due, as for most events
		return
	}
	for {
		report, _ := m.reports.Next()
		release, _ := m.held.Next()
		switch {
		case m.reports.Due(to, tick != nil) && !m.deadlines.Due(report, false) && !m.held.Due(report, false):
			var due *group
			due, m.now = m.reports.Take()
			m.report(due)
		case m.held.Due(to, tick != nil) && !m.deadlines.Due(release, false):
			var due *heldEvent
			due, m.now = m.held.Take()
			m.release(due)
		case m.deadlines.Due(to, tick != nil && tick.Final):
			var due *state
			due, m.now = m.deadlines.Take()
			m.expire(due)
			m.makeRoom(due.watch)
			if !m.deadlines.Due(m.now, true) {
				m.excuseSilence() // once for a whole cluster that falls silent together
			}
		default:
			m.now = to
			return
		}
	}
}

// streamOf returns nil for a type that is not declared. Events come in runs of one type, which spares most lookups.
func (m *Monitor) streamOf(eventType string) *stream {
	if m.lastStream == nil || m.lastStream.Type != eventType {
		m.lastStream = m.streams[eventType]
	}
	return m.lastStream
}

// receive gives a usable event its number, and passes it on.
func (m *Monitor) receive(event *knowledge.Event) {
	s := m.streamOf(event.Type)
	m.cause = cause{}
	m.identity = identity{}
	event = m.flatten(s, event)
	switch {
	case s == nil:
		m.drop(event, Undeclared, event.Type)
	case s.CheckFlat(event) != nil:
		m.drop(event, Malformed, event.Type)
	case s.tooLate(event, m.now):
		m.drop(event, Late, event.Type)
	case m.seen.repeats(event):
		m.drop(event, Duplicate, event.Type)
	default:
		m.numbered++
		m.cause.number = m.numbered
		m.noteSensor(s, event)
		s, event = m.normalize(s, event)
		if s != nil {
			m.pass(s, event)
		}
	}
}

// load makes an event the one that expressions read.
func (m *Monitor) load(s *stream, event *knowledge.Event) {
	m.env.Subject = event.Subject
	m.env.Now = m.now
	m.env.Fields = s.Slots(event.Data, m.env.Fields)
}

// pass takes a normalized event, or a group's report, through the other stages.
func (m *Monitor) pass(s *stream, event *knowledge.Event) {
	m.identify(s, event)
	plain := s.unwatched() && !removesHost(event)
	if !plain {
		m.load(s, event)
		dropped := m.filtered(s, event)
		if dropped {
			return
		}
	}
	outdated := m.outdatedFields(s, event)
	if outdated != 0 {
		m.passOutdated(s, event, outdated)
		return
	}
	// Facts come before masks: a task that the knowledge base missed could be switched off with its host.
	m.learn(s, event)
	if plain {
		m.accept(event)
		return
	}
	if s.latest.isRead() {
		m.remember(s, event) // also if it is masked, or a mask's symptom could not see its own end
	}
	if removesHost(event) {
		m.accept(event)
		m.observe(s)
		m.judgeSeries(s, event, m.identity.series, audience{only: oneOffRules}, m.sift(s))
		m.forgetSubject(event.Subject)
		return
	}
	m.deliver(s, event)
}

// deliver shows an event to the symptoms and groups on its type, unless it is masked or merged.
func (m *Monitor) deliver(s *stream, event *knowledge.Event) {
	if mask := m.maskOver(event.Subject); mask != nil {
		m.deliverMasked(s, event, mask)
		return
	}
	merged := m.merged(s, event)
	if merged {
		m.keepAlive(s, event)
		return
	}
	m.admit(s, event)
	if len(s.Latest) > 0 {
		m.joinGroups(s)
		m.holdBack(s, event, false)
		return
	}
	m.observe(s)
	m.judge(s, event, nil)
	m.joinGroups(s)
}

// deliverMasked shows a masked event to the masks' own symptoms, and to the rest if that ends them.
func (m *Monitor) deliverMasked(s *stream, event *knowledge.Event, over *mask) {
	if len(s.Latest) > 0 {
		m.drop(event, Masked, over.Name)
		m.holdBack(s, event, true)
		return
	}
	judged := m.lookForRecovery(s, event)
	if still := m.maskOver(event.Subject); still != nil {
		m.drop(event, Masked, still.Name)
		return
	}
	m.admit(s, event)
	m.judge(s, event, judged)
	m.joinGroups(s)
}

// admit counts an event that has passed every stage.
func (m *Monitor) admit(s *stream, event *knowledge.Event) {
	m.accept(event)
	if s.mixing != nil {
		s.mixing.observe(m.identity.key, event, m.now)
	}
}

func (m *Monitor) joinGroups(s *stream) {
	for _, grouping := range s.groupings {
		m.join(grouping)
	}
}
