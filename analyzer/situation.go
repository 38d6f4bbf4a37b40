package analyzer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
)

// situation is the symptoms that one rule is weighing for one series of a subject, or for one group.
type situation struct {
	status
	watch   *watch
	subject string
	series  knowledge.Series
	members []*member
	// firing counts the members in each role, but for On the subjects.
	firing []int
	// onSeries counts each subject's members in the role of On, if the rule needs several subjects.
	onSeries map[string]int
	try      timers.Timer[*situation]
}

// status is the part of a situation that a snapshot holds as it is.
type status struct {
	// Cause is the latest symptom in the role of On, with the data of its latest evidence.
	// Before is the sequence that led up to it.
	Cause  *knowledge.Symptom `json:"cause,omitempty"`
	Before []knowledge.ID     `json:"before,omitempty"`
	// Holds says that the symptoms are as the rule wants them.
	Holds bool `json:"holds,omitempty"`
	// Fresh says that the next try is not a repeat, so whatever stops it is recorded.
	Fresh bool `json:"fresh,omitempty"`
	// Owed says that its cooldown held a request back, which is due when that ends.
	Owed bool `json:"owed,omitempty"`
	// Standing says that its request is in force, and Overruled that it lost a conflict.
	Standing  bool `json:"standing,omitempty"`
	Overruled bool `json:"overruled,omitempty"`
	// Raised is when its request was last raised, and Changes the view's count then. They are kept
	// only for a rule with repeat_unchanged.
	Raised  time.Time `json:"raised,omitzero"`
	Changes uint64    `json:"changes,omitempty"`
}

// member is a symptom that counts in a situation.
type member struct {
	memberKey
	symptom   knowledge.ID
	situation *situation
	index     int // in the situation
	lapse     timers.Timer[*member]
}

type memberKey struct {
	role    int
	subject string
	series  knowledge.Series
}

const roleOn = 0

func (w *watch) mustBeWithout(role int) bool { return role > len(w.Together) }

// roleOf returns the role of a symptom, or -1 for one that is only a step of After.
func (w *watch) roleOf(name string) int {
	return slices.IndexFunc(w.roles, func(s *program.Symptom) bool { return s.Name == name })
}

// memberFor returns the member that stands for a symptom, or nil.
func (w *watch) memberFor(symptom knowledge.Trigger) *member {
	return w.members[memberKey{w.roleOf(symptom.Symptom), symptom.Subject, symptom.Series}]
}

// notice takes a change of one of a rule's symptoms.
func (a *Analyzer) notice(w *watch, symptom *knowledge.Symptom) {
	role := w.roleOf(symptom.Name)
	if w.OnClear && role == roleOn {
		a.noticeClear(w, symptom)
		return
	}
	if symptom.State == knowledge.Firing {
		joined := a.admit(w, role, symptom)
		if joined != nil {
			a.reconsiderAll(joined, symptom, symptom.OneOff && role == roleOn && w.AtLeast == 1)
		}
		return
	}
	// Stale is not recovery, so it does not let through a request that the symptom holds back.
	leaving := w.memberFor(symptom.Trigger())
	if leaving != nil && (symptom.State != knowledge.Stale || !w.mustBeWithout(role)) {
		a.remove(leaving)
		a.reconsiderAll(leaving, symptom, false)
	}
}

// update gives a situation the new data of its cause.
func (w *watch) update(evidence *knowledge.Evidence) {
	m := w.memberFor(evidence.Trigger)
	if m == nil || m.role != roleOn || w.OnClear || m.situation.Cause.ID != m.symptom {
		return
	}
	updated := *m.situation.Cause
	updated.Data = evidence.Data
	updated.Vars = evidence.Vars
	m.situation.Cause = &updated
}

// admit adds a firing symptom to its situation and returns the member, or nil if it does not count.
func (a *Analyzer) admit(w *watch, role int, symptom *knowledge.Symptom) *member {
	subject, ok := a.groupOf(w, symptom)
	if !ok {
		return nil
	}
	before, inSequence := w.follow(program.Narrow(symptom.Series, w.sequenceKeys).Key(subject), symptom, a.now)
	switch {
	case role < 0:
		return nil
	case role == roleOn && !inSequence:
		a.reportNoRequest(w, subject, w.seriesOf(symptom), symptom, "it did not follow "+w.describeSequence())
		return nil
	case role == roleOn && w.By != nil && !a.applies(w, symptom):
		return nil
	}
	joining := &member{memberKey: memberKey{role, symptom.Subject, symptom.Series}, symptom: symptom.ID}
	if earlier := w.members[joining.memberKey]; earlier != nil {
		a.remove(earlier)
		if earlier.situation.subject != subject {
			a.reconsider(earlier.situation, symptom, false)
		}
	}
	s := w.situationOf(subject, w.seriesOf(symptom))
	s.add(joining)
	if role == roleOn {
		s.Cause, s.Before = symptom, before
	}
	if symptom.OneOff {
		a.lapses.Set(&joining.lapse, a.now.Add(w.Within), joining)
	}
	return joining
}

// groupOf returns the subject of the situation that a symptom belongs to.
func (a *Analyzer) groupOf(w *watch, symptom *knowledge.Symptom) (string, bool) {
	for rule, by := range w.By {
		if rule.Name != symptom.Name {
			continue
		}
		a.env.Subject = symptom.Subject
		a.env.Fields = rule.On.Slots(symptom.Data, a.env.Fields)
		a.env.Vars = symptom.Vars
		group, err := by.Eval(&a.env)
		w.fail(err)
		if !group.Known() {
			a.reportNoRequest(w, symptom.Subject, "", symptom, "its group is unknown")
		}
		return group.String(), group.Known()
	}
	return symptom.Subject, true
}

func (w *watch) situationOf(subject string, series knowledge.Series) *situation {
	key := series.Key(subject)
	s := w.situations[key]
	if s == nil {
		s = &situation{watch: w, subject: subject, series: series, firing: make([]int, len(w.roles))}
		w.situations[key] = s
		if series != "" {
			w.bySubject.Set(subject, s, true)
		}
	}
	return s
}

func (s *situation) key() string { return s.series.Key(s.subject) }

func (s *situation) add(joining *member) {
	joining.situation = s
	joining.index = len(s.members)
	s.members = append(s.members, joining)
	s.watch.members[joining.memberKey] = joining
	s.count(joining, +1)
}

// count notes that a member has come or gone. Two full disks of one host are one subject to at_least.
func (s *situation) count(m *member, change int) {
	if m.role != roleOn || s.watch.AtLeast == 1 {
		s.firing[m.role] += change
		return
	}
	if s.onSeries == nil {
		s.onSeries = map[string]int{}
	}
	s.onSeries[m.subject] += change
	if s.onSeries[m.subject] == 0 {
		delete(s.onSeries, m.subject)
	}
	s.firing[roleOn] = len(s.onSeries)
}

func (a *Analyzer) remove(leaving *member) {
	s := leaving.situation
	last := s.members[len(s.members)-1]
	s.members[leaving.index] = last
	last.index = leaving.index
	s.members = s.members[:len(s.members)-1]
	s.count(leaving, -1)
	delete(s.watch.members, leaving.memberKey)
	a.lapses.Cancel(&leaving.lapse)
	if leaving.role == roleOn && s.Cause.ID == leaving.symptom && !s.Cause.OneOff {
		a.replaceCause(s)
	}
}

// replaceCause keeps a group's later requests from carrying the data of a member that has recovered.
func (a *Analyzer) replaceCause(s *situation) {
	for _, m := range slices.Backward(s.members) {
		if m.role != roleOn {
			continue
		}
		other := a.view.SymptomOf(knowledge.Trigger{Symptom: s.watch.On.Name, Subject: m.subject, Series: m.series})
		if other != nil && other.ID == m.symptom {
			s.Cause = other
			return
		}
	}
}

// lapse removes a one-off symptom whose time is up, or one that the monitor has forgotten. That raises no request,
// and does not cancel a first try that is waiting.
func (a *Analyzer) lapse(leaving *member) {
	a.remove(leaving)
	for _, s := range leaving.concerned() {
		if !s.complete() {
			s.Holds, s.Owed, s.Standing, s.Overruled = false, false, false, false
			if !s.Fresh {
				a.tries.Cancel(&s.try)
			}
		}
		s.release()
	}
}

// complete reports whether every symptom that the rule needs is there.
func (s *situation) complete() bool {
	for i := range s.watch.Together {
		if !s.has(1 + i) {
			return false
		}
	}
	return s.firing[roleOn] >= s.watch.AtLeast
}

// obstacle returns a symptom that is there although the rule must be without it, or nil.
func (s *situation) obstacle() *program.Symptom {
	for role, symptom := range s.watch.roles {
		if s.watch.mustBeWithout(role) && s.has(role) {
			return symptom
		}
	}
	return nil
}

// reconsiderAll acts on a member's coming or going, in each situation in which it counts.
func (a *Analyzer) reconsiderAll(m *member, change *knowledge.Symptom, again bool) {
	for _, s := range m.concerned() {
		a.reconsider(s, change, again)
	}
}

// reconsider acts on a change in a situation's members. again asks for a request even if the
// situation held already.
func (a *Analyzer) reconsider(s *situation, change *knowledge.Symptom, again bool) {
	defer s.release()
	held := s.Holds
	obstacle := s.obstacle()
	s.Holds = s.complete() && obstacle == nil
	if s.Holds {
		if again || !held {
			a.propose(s)
		}
		return
	}
	if obstacle == nil && change.State == knowledge.Firing {
		a.reportNoRequest(s.watch, s.subject, s.series, change, s.lacks())
		if s.Fresh {
			return // a one-off symptom has lapsed, and its try is still to come
		}
	}
	if obstacle != nil && (s.Fresh || s.complete() && change == s.Cause) {
		a.emit(s, knowledge.Suppressed, fmt.Sprintf("it must be without %s", obstacle.Name))
	}
	a.withdraw(s, change.State != knowledge.Stale)
}

func (s *situation) lacks() string {
	var lacking []string
	if w := s.watch; w.AtLeast > 1 && s.firing[roleOn] < w.AtLeast {
		lacking = append(lacking, fmt.Sprintf("%s for %d subjects, and has %d", w.On.Name, w.AtLeast, s.firing[roleOn]))
	} else if s.firing[roleOn] == 0 {
		lacking = append(lacking, w.On.Name)
	}
	for i, symptom := range s.watch.Together {
		if !s.has(1 + i) {
			lacking = append(lacking, symptom.Name)
		}
	}
	return "it still needs " + strings.Join(lacking, "; ")
}

// release forgets a situation that has nothing in it and nothing to come.
func (s *situation) release() {
	if _, waiting := s.try.At(); len(s.members) == 0 && !waiting {
		delete(s.watch.situations, s.key())
		s.watch.bySubject.Set(s.subject, s, false)
	}
}

// reportNoRequest gives the listener for verdicts, if there is one, the reason why a symptom led to no request.
func (a *Analyzer) reportNoRequest(
	w *watch, subject string, series knowledge.Series, symptom *knowledge.Symptom, note string,
) {
	if a.out != nil && a.out.OnVerdict != nil {
		a.out.OnVerdict(knowledge.Verdict{
			Time: a.now, Kind: knowledge.KindRequest, Name: w.Name, Subject: subject, Series: series,
			Cause: symptom.ID, Result: knowledge.Bool(false), Note: note,
		})
	}
}
