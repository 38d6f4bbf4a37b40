package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/expiring"
	"github.com/mapek-project/mapek/internal/base/multimap"
	"github.com/mapek-project/mapek/internal/rulelang/expression"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// stream is the events of one type, with the rules that they meet.
type stream struct {
	*program.Event
	normalizers []normalizer
	filters     []filter
	merges      []*merge
	groupings   []*grouping
	watches     []*watch
	// stateWatches are those that take an event for its series' present state.
	stateWatches []*watch
	// sieve finds the watches that an event may start. For most events there are none.
	sieve *expression.Sieve
	// patience is the longest stale_after of its rules, and 0 if an event is never too old.
	patience time.Duration
	// memory is for how long the windows need a sample.
	memory time.Duration

	// states are each series', in the order of their watches. An inactive symptom has none,
	// unless it waits for silence.
	states map[string][]*state
	// keys lists, by subject, those keys of states that have a series.
	keys      multimap.Map[string, string]
	mixing    *mixing
	histories expiring.Map[expression.History]
	stamps    stamps
	latest    latestValues
	// expects says that one of its symptoms expects subjects.
	expects bool
	// lastSensor spares most events a look into the list of sensors.
	lastSensor knowledge.Sensor
}

// watch is a symptom rule at work.
type watch struct {
	*program.Symptom
	stream *stream
	// index is its place among the stream's watches.
	index int
	masks []*mask
	// readLater says that requests or plans may want data newer than that which fired it.
	readLater bool
	// answeredOnClear says that a request answers its end.
	answeredOnClear bool
	roster          *roster
	trouble         *trouble
}

// newStreams returns a stream for each event type, by its name.
func newStreams(compiled *program.Program) map[string]*stream {
	streams := map[string]*stream{}
	for name, declared := range compiled.Events {
		streams[name] = newStream(declared)
	}
	for _, name := range slices.Sorted(maps.Keys(streams)) {
		for _, read := range streams[name].Latest {
			source := streams[read.Type]
			source.latest.addReader(read)
			source.patience = 0 // its readers judge for themselves what is too old
		}
	}
	return streams
}

func newStream(declared *program.Event) *stream {
	s := &stream{Event: declared, memory: declared.Windows.Memory(), states: map[string][]*state{}}
	takesAnyAge := len(declared.Normalizers)+len(declared.Groups) > 0
	for i, rule := range declared.Symptoms {
		s.watches = append(s.watches, &watch{Symptom: rule, stream: s, index: i})
		s.expects = s.expects || rule.Expect.Cluster || len(rule.Expect.Subjects) > 0
		s.patience = max(s.patience, rule.StaleAfter)
		takesAnyAge = takesAnyAge || rule.StaleAfter == 0
	}
	s.sieve = declared.Guards.NewSieve()
	s.stateWatches = slices.Clone(s.watches)
	// Out of its order, a counter's reading would look like a restart from 0.
	hasCounter := slices.ContainsFunc(declared.Fields, func(field expression.Field) bool { return field.Counter })
	if !hasCounter && !declared.Windows.NeedOrder() {
		s.stateWatches = slices.DeleteFunc(s.stateWatches, (*watch).takesAnyOrder)
	}
	if takesAnyAge {
		s.patience = 0
	}
	s.mixing = newMixing(s)
	return s
}

func (s *stream) unwatched() bool {
	return len(s.watches)+len(s.filters)+len(s.merges)+len(s.groupings)+len(s.latest.fields) == 0
}

// age is how long an event took to arrive, by its sensor's clock.
func age(event *knowledge.Event, now time.Time) time.Duration {
	stamp := event.Stamp()
	if stamp.IsZero() || stamp.Equal(now) {
		return 0
	}
	return now.Sub(stamp)
}

// tooLate reports an event that would be stale for every rule. The state of a host, task or job
// holds until it changes, so a report of one is never too late.
func (s *stream) tooLate(event *knowledge.Event, now time.Time) bool {
	if s.unwatched() {
		return s.isStaleSample(event, now)
	}
	return s.patience > 0 && age(event, now) > s.patience && !s.holdsUntilChanged()
}

func (s *stream) holdsUntilChanged() bool {
	return s.DescribesCluster && !s.isSampled()
}

func (s *stream) isSampled() bool {
	switch s.Type {
	case knowledge.EventLoad, knowledge.EventUsage, knowledge.EventPower, knowledge.EventQueue:
		return true
	default:
		return false
	}
}

// isStaleSample reports a periodic reading of the cluster that is too old to speak for the present.
func (s *stream) isStaleSample(event *knowledge.Event, now time.Time) bool {
	return age(event, now) > knowledge.SampleLife && s.isSampled()
}

// observe readies the event in hand for its symptoms: it finds the values of other types that go with
// it, and adds it to the windows of its series.
func (m *Monitor) observe(s *stream) {
	if len(s.Latest) > 0 {
		m.loadLatest(s)
	}
	if s.memory == 0 {
		return
	}
	if !m.focus.leavesOutWindows(s.Type, m.env.Subject) {
		history := s.histories.Touch(m.identity.key, m.now)
		m.env.History = *history
		s.Windows.Observe(&m.env, m.now)
		*history = m.env.History
	}
	s.histories.Expire(m.now, s.memory, nil)
}
