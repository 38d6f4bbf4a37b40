package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/internal/recent"
	"github.com/mapek-project/mapek/knowledge"
)

// mask is a mask rule at work.
type mask struct {
	*program.Mask
	failed map[string]bool
	// recovered holds when subjects stopped being failed, for as long as that excuses a silence.
	recovered recent.Map[struct{}]
	memory    time.Duration
}

func (k *mask) note(subject string, firing bool, now time.Time) {
	if firing {
		k.failed[subject] = true
	} else if k.failed[subject] {
		delete(k.failed, subject)
		k.recovered.Touch(subject, now)
		k.recovered.Expire(now, k.memory, nil)
	}
}

// dependsOn reports whether a mask leads from a subject to one that meets a test.
func (m *Monitor) dependsOn(k *mask, subject string, test func(string) bool) bool {
	if k.Own && test(subject) {
		return true
	}
	for source := range program.Of(m.set).Topology.Upstream(m.view, subject, k.Through) {
		if test(source) {
			return true
		}
	}
	return false
}

// maskOver returns the first mask that hides a subject's events, or nil.
func (m *Monitor) maskOver(subject string) *mask {
	for _, k := range m.masks {
		if len(k.failed) > 0 && m.dependsOn(k, subject, func(source string) bool { return k.failed[source] }) {
			return k
		}
	}
	return nil
}

// lookForRecovery shows a masked event to the masks' own symptoms that are firing for its subject,
// and returns those. Without that, a failure could hide its own end.
func (m *Monitor) lookForRecovery(s *stream, event *knowledge.Event) (judged []*watch) {
	for _, st := range s.states[event.Subject] {
		if len(st.watch.masks) > 0 && st.state == knowledge.Firing {
			judged = append(judged, st.watch)
		}
	}
	if len(judged) > 0 {
		s.observe(&m.env, m.now)
		m.judge(s, event, slices.DeleteFunc(slices.Clone(s.watches), func(w *watch) bool { return slices.Contains(judged, w) }))
	}
	return judged
}

// minRecheck keeps a very short absent from looking at a masked subject without end.
const minRecheck = time.Second

// excusedUntil returns how long masks put off the end of a silence.
func (m *Monitor) excusedUntil(subject string, absent time.Duration) time.Time {
	if m.maskOver(subject) != nil {
		return m.now.Add(max(absent, minRecheck))
	}
	var last time.Time
	for _, k := range m.masks {
		m.dependsOn(k, subject, func(source string) bool {
			if recovery := k.recovered.Get(source); recovery != nil && recovery.At.After(last) {
				last = recovery.At
			}
			return false
		})
	}
	return last.Add(absent)
}

// excuseSilence takes back the silences that the new failures explain. They may have been noticed
// a moment before their cause.
func (m *Monitor) excuseSilence() {
	if len(m.failures) == 0 {
		return
	}
	for _, w := range m.listeners {
		excuses := map[string]*mask{}
		for subject, s := range w.silent {
			if i := slices.IndexFunc(m.masks, func(k *mask) bool { return m.explains(k, s) }); i >= 0 {
				excuses[subject] = m.masks[i]
			}
		}
		for _, subject := range slices.Sorted(maps.Keys(excuses)) {
			s := w.silent[subject]
			m.deadlines.Set(&s.deadline, m.now.Add(w.Absent), s)
			m.change(s, knowledge.Stale, because("masked by "+excuses[subject].Name, nil))
		}
	}
	m.failures = nil
}

// explains reports whether a mask leads from a silence to a new failure other than itself.
func (m *Monitor) explains(k *mask, silence *state) bool {
	return m.dependsOn(k, silence.subject, func(source string) bool {
		failed := m.failures[failure{k, source}]
		return failed != nil && failed != silence
	})
}

// failure is a subject for which a mask has begun.
type failure struct {
	mask    *mask
	subject string
}

func (m *Monitor) noteFailure(s *state) {
	for _, k := range s.watch.masks {
		if m.failures == nil {
			m.failures = map[failure]*state{}
		}
		m.failures[failure{k, s.subject}] = s
	}
}
