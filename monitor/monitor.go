// Package monitor turns events into facts and symptoms.
package monitor

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/expression"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Monitor is the first of the four components. What it says depends on the events and their
// times, never on how they are batched or on when ticks come.
type Monitor struct {
	view *knowledge.View
	set  *rules.Set
	env  expression.Env

	streams   map[string]*stream
	watches   []*watch
	deadlines deadlines
	seen      seenIDs
	sensors   map[knowledge.Sensor]struct{}
	// facts are learnt but not yet said.
	facts knowledge.Facts

	accepted uint64
	dropped  map[dropKey]uint64

	// now and out are those of the record being answered.
	now time.Time
	out *knowledge.Outbox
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
// one it has.
func (m *Monitor) Step(in knowledge.Record, out *knowledge.Outbox) error {
	m.now, m.out = in.Time, out
	switch body := in.Body.(type) {
	case *knowledge.Events:
		m.expire(false)
		for i := range body.Batch {
			m.receive(&body.Batch[i])
		}
		m.sayFacts()
	case *knowledge.Tick:
		m.expire(body.Final)
	case *knowledge.RuleSet:
		set, err := m.set.Update(body)
		if err != nil {
			return fmt.Errorf("new rule set: %w", err)
		}
		if set != m.set {
			m.expire(false)
			m.adopt(set)
		}
	}
	return nil
}

// Due returns the earliest deadline of a sensor.
func (m *Monitor) Due() (time.Time, bool) { return m.deadlines.next() }

// receive takes an event through the monitor's stages.
func (m *Monitor) receive(event *knowledge.Event) {
	stream := m.streams[event.Type]
	switch {
	case stream == nil:
		m.drop(Undeclared, event.Type)
	case check(stream.Event, event) != nil:
		m.drop(Malformed, event.Type)
	case stream.tooLate(event, m.now):
		m.drop(Late, event.Type)
	case m.seen.repeats(event):
		m.drop(Duplicate, event.Type)
	default:
		m.accepted++
		m.learn(stream, event)
		m.judge(stream, event)
	}
}

// maxSensors bounds the list of sensors, since a sender may give every event a source of its own.
const maxSensors = 100_000

// learn notes the facts in an event. Those that rules can read are said at once.
func (m *Monitor) learn(stream *stream, event *knowledge.Event) {
	if stream.lastSource == nil || *stream.lastSource != event.Source {
		stream.lastSource = new(event.Source)
		sensor := knowledge.Sensor{Source: event.Source, Type: event.Type}
		if _, known := m.sensors[sensor]; !known && len(m.sensors) < maxSensors {
			m.sensors[sensor] = struct{}{}
			m.facts.Sensors = append(m.facts.Sensors, sensor)
		}
	}
	if stream.DescribesCluster {
		_, _ = m.facts.Add(*event) // it has been checked
		if len(m.facts.Hosts)+len(m.facts.Tasks) > 0 {
			m.sayFacts()
		}
	}
}

func (m *Monitor) sayFacts() {
	if f := &m.facts; len(f.Sensors)+len(f.Hosts)+len(f.Tasks)+len(f.Loads)+len(f.Usage) > 0 {
		m.out.Emit(m.now, new(*f))
		*f = knowledge.Facts{}
	}
}
