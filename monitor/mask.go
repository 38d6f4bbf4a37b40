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
	for source := range m.set.Program().Topology.Upstream(m.view, subject, k.Through) {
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

// lastMasked returns the latest time at which a subject could not be heard, or the zero time.
func (m *Monitor) lastMasked(subject string) (last time.Time) {
	if m.maskOver(subject) != nil {
		return m.now
	}
	for _, k := range m.masks {
		m.dependsOn(k, subject, func(source string) bool {
			if recovery := k.recovered.Get(source); recovery != nil && recovery.At.After(last) {
				last = recovery.At
			}
			return false
		})
	}
	return last
}

// excuseSilence takes back the silences that a new failure explains. They may have been noticed
// a moment before their cause.
func (m *Monitor) excuseSilence(failure *state) {
	for _, w := range m.listeners {
		for _, subject := range slices.Sorted(maps.Keys(w.silent)) {
			s := w.silent[subject]
			explains := func(k *mask) bool {
				return m.dependsOn(k, subject, func(source string) bool { return source == failure.subject })
			}
			if i := slices.IndexFunc(failure.watch.masks, explains); i >= 0 && s != failure {
				m.deadlines.Set(&s.deadline, m.now.Add(w.Absent), s)
				m.change(s, knowledge.Stale, because("masked by "+failure.watch.masks[i].Name, nil))
			}
		}
	}
}
