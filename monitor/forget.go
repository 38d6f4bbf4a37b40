package monitor

import (
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// minRemembered is how many series that have gone quiet a symptom rule remembers at least.
const minRemembered = 10_000

// roster counts a symptom rule's states, and queues those that may be forgotten.
type roster struct {
	// quiet holds the states that are stale or have fired on silence, the longest so first.
	quiet timers.Queue[*state]
	// states counts them all. peak is the most that were ever not quiet at once.
	states, peak int
}

// notePeak must be called whenever a state is added or stops being quiet.
func (r *roster) notePeak() { r.peak = max(r.peak, r.states-r.quiet.Len()) }

func (s *state) isQuiet() bool {
	return s.State == knowledge.Stale || s.State == knowledge.Firing && s.watch.Absent > 0
}

// trackQuiet keeps a state's place among the quiet ones in step with it.
func (m *Monitor) trackQuiet(s *state) {
	r := s.watch.roster
	_, queued := s.quiet.At()
	if !s.isQuiet() {
		r.quiet.Cancel(&s.quiet)
		r.notePeak()
	} else if !queued {
		r.quiet.Set(&s.quiet, m.now, s)
	}
}

// makeRoom forgets the series that have been quiet longest. There is room for as many as were
// ever alive together, so none is forgotten when a whole fleet falls silent.
func (m *Monitor) makeRoom(w *watch) {
	for w.roster.quiet.Len() > max(minRemembered, w.roster.peak) {
		oldest, _ := w.roster.quiet.Take()
		w.trouble.Forgotten++
		m.forget(oldest)
	}
}

// forget drops a state without a change of state, since nothing is known of a recovery.
func (m *Monitor) forget(s *state) {
	if s.State != knowledge.Inactive {
		m.out.Emit(m.now, &knowledge.Forgotten{Trigger: s.trigger()})
	}
	s.State = knowledge.Inactive
	m.index(s)
	m.retire(s)
	s.watch.stream.remove(s)
}

// retire takes a state that has ended out of the queues and the count.
func (m *Monitor) retire(s *state) {
	m.deadlines.Cancel(&s.deadline)
	s.watch.roster.quiet.Cancel(&s.quiet)
	s.watch.roster.states--
}

// forgetSubject drops all that is kept for a subject that has left the cluster. Its pending and
// firing symptoms go stale first, which ends their requests and is no recovery.
func (m *Monitor) forgetSubject(subject string) {
	for _, s := range m.watchedStreams {
		for _, key := range append([]string{subject}, slices.Sorted(maps.Keys(s.keys[subject]))...) {
			for _, st := range slices.Clone(s.states[key]) {
				if st.State == knowledge.Pending || st.State == knowledge.Firing {
					m.change(st, knowledge.Stale, because("it has left the cluster", nil))
				}
				m.forget(st)
			}
			s.histories.Delete(key)
		}
		s.latest.forget(subject)
		for _, rule := range s.merges {
			rule.last.Delete(subject)
		}
		for _, rule := range s.groupings {
			rule.dismiss(subject)
		}
	}
}

// removesHost reports an event by which a host leaves the cluster.
func removesHost(event *knowledge.Event) bool {
	return event.Type == knowledge.EventHost && event.Data.Get("state") == knowledge.String(string(knowledge.HostRemoved))
}
