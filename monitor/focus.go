package monitor

import (
	"errors"
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// ErrFocusLost says that a new rule set needs what a monitor with a focus has left out.
var ErrFocusLost = errors.New("the new rules need the symptoms of other subjects")

// focus spares a monitor the work for all subjects but a few, when it goes over a log again to explain those.
//
// One subject's symptom can change another's only through a mask or through firing(). The rules that those name
// are shared: they are still judged for every subject. The other rules are judged for the subjects in focus alone.
type focus struct {
	subjects map[string]bool
	// shared are in the order of the rule set.
	shared []*program.Symptom
	// sharedOn holds, by event type, the indexes of the shared watches.
	sharedOn map[string][]int
	// sharedWindows holds the event types on which a shared rule may read a window.
	sharedWindows map[string]bool
	// named are the subjects outside the focus that a verdict has named.
	named map[string]bool
}

// Focus makes a new monitor much faster, at the price that its symptoms and verdicts are right only for some
// subjects. Its snapshots and counts are of no use. Call it before [Monitor.Restore] and [Monitor.Step].
func (m *Monitor) Focus(subjects map[string]bool) {
	m.focus = &focus{subjects: subjects, named: map[string]bool{}}
	m.focus.adopt(program.Of(m.set))
}

// adopt works out which of a set's rules are shared.
func (f *focus) adopt(rules *program.Program) {
	f.shared = nil
	f.sharedOn = map[string][]int{}
	f.sharedWindows = map[string]bool{}
	for _, rule := range rules.Symptoms {
		if !isShared(rule, rules) {
			continue
		}
		on := rule.On
		f.shared = append(f.shared, rule)
		f.sharedOn[on.Type] = append(f.sharedOn[on.Type], slices.Index(on.Symptoms, rule))
		f.sharedWindows[on.Type] = f.sharedWindows[on.Type] || mayReadWindow(rule)
	}
}

// isShared also counts a rule that expects subjects, since it has states for them before any event.
func isShared(rule *program.Symptom, rules *program.Program) bool {
	if rules.Catalog.MonitorReadsLoad {
		return true // any symptom brings the loads of its batch into the view, where they are then read
	}
	masks := slices.ContainsFunc(rules.Masks, func(mask *program.Mask) bool { return mask.On == rule })
	expects := rule.Expect.Cluster || len(rule.Expect.Subjects) > 0
	return masks || expects || rules.Catalog.MonitorReads[rule.Name]
}

func mayReadWindow(rule *program.Symptom) bool {
	inWhen := rule.When != nil && rule.When.ReadsWindow()
	inClear := rule.Clear != nil && rule.Clear.ReadsWindow()
	return inWhen || inClear || len(rule.Vars) > 0
}

// refocus follows a change of rules. Once there has been an event, the shared rules must stay as they are.
func (m *Monitor) refocus() error {
	if m.focus == nil {
		return nil
	}
	before := m.focus.shared
	m.focus.adopt(program.Of(m.set))
	sameRule := func(a, b *program.Symptom) bool { return a.Digest == b.Digest }
	if m.numbered > 0 && !slices.EqualFunc(before, m.focus.shared, sameRule) {
		return ErrFocusLost
	}
	return nil
}

// leavesOut reports whether there is a focus, and a subject is outside it.
func (f *focus) leavesOut(subject string) bool { return f != nil && !f.subjects[subject] }

// leavesOutWindows reports whether a subject needs no windows on an event type.
func (f *focus) leavesOutWindows(eventType, subject string) bool {
	return f.leavesOut(subject) && !f.sharedWindows[eventType]
}

// leavesOutRules reports whether some of a stream's rules need not judge a subject.
func (f *focus) leavesOutRules(s *stream, subject string) bool {
	return f.leavesOut(subject) && len(f.sharedOn[s.Type]) < len(s.watches)
}

// sift stands in for the sieve at an event outside the focus. It passes the shared rules, and no later
// record can add another.
func (f *focus) sift(s *stream) sifting {
	return sifting{passed: f.sharedOn[s.Type], emitted: math.MaxInt}
}

// leavesOutVerdict reports whether a verdict on a sensor's event is needless. A subject outside the focus gets
// one, so that a name which was misspelt can be matched with it.
func (f *focus) leavesOutVerdict(event *knowledge.Event, cause cause) bool {
	if !f.leavesOut(event.Subject) || cause.name != "" {
		return false
	}
	if f.named[event.Subject] {
		return true
	}
	f.named[event.Subject] = true
	return false
}
