package monitor

import (
	"container/list"
	"time"

	"github.com/mapek-project/mapek/internal/expression"
	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/knowledge"
)

// stream is the events of one type, with the rules that watch them.
type stream struct {
	*program.Event
	watches []*watch
	// guards are the watches' own, side by side because every event passes over all of them.
	guards []expression.Guard
	// patience is the longest stale_after of its rules, and 0 if an event is never too old.
	patience time.Duration
	// memory is the longest window.
	memory time.Duration

	// subjects holds only those with a symptom that is not inactive, or with samples in a window.
	subjects map[string]*subject
	// recent lists the subjects that have samples, longest silent first.
	recent     list.List
	lastSource *string
}

// watch is a symptom rule at work.
type watch struct {
	*program.Symptom
	stream *stream
	// index is its place among the stream's watches.
	index  int
	counts RuleCounts
}

// subject is what one stream knows of one subject.
type subject struct {
	name string
	// states are in the order of their watches. An inactive symptom has none, unless it waits for silence.
	states  []*state
	history expression.History
	heard   time.Time
	place   *list.Element // in recent
}

func newStream(declared *program.Event) *stream {
	s := &stream{Event: declared, memory: declared.Windows.Longest(), subjects: map[string]*subject{}}
	patient := false
	for i, rule := range declared.Symptoms {
		var guard expression.Guard
		if rule.When != nil {
			guard = rule.When.Guard()
		}
		s.watches, s.guards = append(s.watches, &watch{Symptom: rule, stream: s, index: i}), append(s.guards, guard)
		s.patience, patient = max(s.patience, rule.StaleAfter), patient || rule.StaleAfter == 0
	}
	if patient {
		s.patience = 0
	}
	return s
}

// age is how long an event took to arrive, by its sensor's clock.
func age(event *knowledge.Event, now time.Time) time.Duration {
	if event.Time.IsZero() || event.Time.Equal(now) {
		return 0
	}
	return now.Sub(event.Time)
}

// tooLate reports an event that would be stale for every rule. A host's or task's state holds
// until it changes, so a report of one is never too late.
func (s *stream) tooLate(event *knowledge.Event, now time.Time) bool {
	return s.patience > 0 && age(event, now) > s.patience && s.Type != knowledge.EventHost && s.Type != knowledge.EventTask
}

// subject returns what is known of a subject, and starts to keep it.
func (s *stream) subject(name string) *subject {
	known := s.subjects[name]
	if known == nil {
		known = &subject{name: name}
		s.subjects[name] = known
	}
	return known
}

// observe adds the event in env to its subject's windows, and lets go of windows that have emptied.
func (s *stream) observe(env *expression.Env, now time.Time) *subject {
	known := s.subject(env.Subject)
	env.History = known.history
	s.Windows.Observe(env, now)
	if known.history, known.heard = env.History, now; known.place == nil {
		known.place = s.recent.PushBack(known)
	} else {
		s.recent.MoveToBack(known.place)
	}
	for {
		oldest := s.recent.Front().Value.(*subject)
		if now.Sub(oldest.heard) <= s.memory {
			return known
		}
		s.recent.Remove(oldest.place)
		oldest.history, oldest.place = nil, nil
		s.release(oldest)
	}
}

// release forgets a subject if there is nothing to remember.
func (s *stream) release(known *subject) {
	if len(known.states) == 0 && known.history == nil {
		delete(s.subjects, known.name)
	}
}
