package monitor

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/knowledge"
)

// Symptoms that read latest must see the other events of their event's instant, whichever came first.
// So the monitor holds their events back, and judges each when its instant is complete:
//
//   - One that bears the log's time, as in a replay, waits for the next tick or a later time.
//   - One that bears its sender's time may be followed by the rest of its instant in another batch.
//     It waits until they have come, or a newer event has, or partnerWait has passed.

const (
	partnerWait = 2 * time.Second
	// maxHeld bounds the events that are held back. Past it, the first due is judged at once.
	maxHeld = 1_000_000
)

// heldEvent is an event that its symptoms have yet to see.
type heldEvent struct {
	event    knowledge.Event
	identity identity
	cause    cause
	// masked says that only a mask's own symptom is to see it.
	masked bool
	// stamped says that it is among [heldEvents.stamped].
	stamped bool
	timer   timers.Timer[*heldEvent]
}

func (h *heldEvent) ofSeries() knowledge.Series { return h.identity.series }
func (h *heldEvent) isGone() bool               { return !h.stamped }

// heldEvents are the events that are held back.
type heldEvents struct {
	timers.Queue[*heldEvent]
	// stamped lists, by subject and in the order of arrival, those that bear their sender's time.
	stamped seriesLists[*heldEvent]
}

func (h *heldEvents) addStamped(held *heldEvent) {
	held.stamped = true
	h.stamped.add(held.event.Subject, held)
}

func (h *heldEvents) remove(held *heldEvent) {
	h.Cancel(&held.timer)
	if held.stamped {
		held.stamped = false
		h.stamped.noteGone(held.event.Subject)
	}
}

// holdBack keeps the event in hand for later. The monitor may have another in hand afterwards.
func (m *Monitor) holdBack(s *stream, event *knowledge.Event, masked bool) {
	held := &heldEvent{event: *event, identity: m.identity, cause: m.cause, masked: masked}
	held.event.Data = slices.Clone(event.Data)
	instant := m.instantOf(event)
	m.releaseWhere(event.Subject, func(earlier *heldEvent) bool {
		sameSeries := earlier.event.Type == s.Type && earlier.identity == held.identity
		return sameSeries && !earlier.event.Stamp().Equal(instant)
	})
	due := m.now
	if !instant.Equal(m.now) {
		m.held.addStamped(held)
		if !m.isComplete(held) {
			due = due.Add(partnerWait)
		}
	}
	m.held.Set(&held.timer, due, held)
	if m.held.Len() > maxHeld {
		first, _ := m.held.Take()
		m.release(first)
	}
}

// isComplete reports whether every value that an event's symptoms read is of its instant, or newer.
func (m *Monitor) isComplete(held *heldEvent) bool {
	s := m.streams[held.event.Type]
	for i := range s.Latest {
		last := m.findLatest(s, &s.Latest[i], held.event.Subject, held.identity.series)
		if last == nil || last.Stamp.Before(held.event.Stamp()) {
			return false
		}
	}
	return true
}

// reads reports whether a held event's symptoms read the event in hand, which is of some stream.
func (m *Monitor) reads(held *heldEvent, source *stream) bool {
	reader := m.streams[held.event.Type]
	ofSource := func(read expression.LatestField) bool { return read.Type == source.Type }
	return slices.ContainsFunc(reader.Latest, ofSource) &&
		seriesAgree(reader, held.identity.series, source, m.identity.series)
}

// releaseOvertaken judges the held events whose values the event in hand would replace by newer ones.
func (m *Monitor) releaseOvertaken(s *stream, event *knowledge.Event) {
	instant := m.instantOf(event)
	released := m.releaseWhere(event.Subject, func(held *heldEvent) bool {
		return instant.After(held.event.Stamp()) && m.reads(held, s)
	})
	if released {
		m.load(s, event)
	}
}

// hastenCompleted ends the wait of the held events whose instant the event in hand completes.
func (m *Monitor) hastenCompleted(s *stream, event *knowledge.Event) {
	for _, held := range m.held.stamped.candidates(event.Subject, m.identity.series) {
		due, _ := held.timer.At()
		if due.After(m.now) && m.reads(held, s) && m.isComplete(held) {
			m.held.Set(&held.timer, m.now, held)
		}
	}
}

// releaseWhere judges those of a subject's stamped events that meet a test, and reports whether any did.
// The test must fail those whose series does not agree with that of the event in hand.
func (m *Monitor) releaseWhere(subject string, test func(*heldEvent) bool) bool {
	var due []*heldEvent
	for _, held := range m.held.stamped.candidates(subject, m.identity.series) {
		if test(held) {
			due = append(due, held)
		}
	}
	cause, identity := m.cause, m.identity
	for _, held := range due {
		m.release(held)
	}
	m.cause, m.identity = cause, identity
	return len(due) > 0
}

// releaseAll judges every held event, each when it is due or at a time if that is sooner.
func (m *Monitor) releaseAll(by time.Time) {
	for m.held.Len() > 0 {
		var held *heldEvent
		held, m.now = m.held.Take()
		if m.now.After(by) {
			m.now = by
		}
		m.release(held)
	}
}

// release shows a held event to its symptoms.
func (m *Monitor) release(held *heldEvent) {
	m.held.remove(held)
	s := m.streams[held.event.Type]
	m.cause, m.identity = held.cause, held.identity
	m.load(s, &held.event)
	if held.masked {
		m.lookForRecovery(s, &held.event)
		return
	}
	m.observe(s)
	m.judge(s, &held.event, nil)
}

// savedHeld is a held event as a snapshot holds it.
type savedHeld struct {
	Event   knowledge.Event `json:"event"`
	Cause   knowledge.ID    `json:"cause"`
	Masked  bool            `json:"masked,omitempty"`
	Stamped bool            `json:"stamped,omitempty"`
	Timer   timers.Saved    `json:"timer"`
}

func (h *heldEvents) save() (saved []savedHeld) {
	add := func(held *heldEvent) {
		saved = append(saved, savedHeld{held.event, held.cause.id(), held.masked, held.stamped, held.timer.Save()})
	}
	for held := range h.All() {
		if !held.stamped {
			add(held)
		}
	}
	slices.SortFunc(saved, func(a, b savedHeld) int { return cmp.Compare(a.Timer.Order, b.Timer.Order) })
	for _, subject := range slices.Sorted(maps.Keys(h.stamped)) {
		for _, held := range h.stamped.all(subject) {
			add(held)
		}
	}
	return saved
}

func (m *Monitor) restoreHeld(saved []savedHeld) {
	for _, kept := range saved {
		s := m.streams[kept.Event.Type]
		if s == nil {
			continue
		}
		m.identify(s, &kept.Event)
		held := &heldEvent{event: kept.Event, identity: m.identity, cause: cause{name: kept.Cause}, masked: kept.Masked}
		m.held.Restore(&held.timer, kept.Timer, held)
		if kept.Stamped {
			m.held.addStamped(held)
		}
	}
}
