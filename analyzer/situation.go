package analyzer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/internal/timers"
	"github.com/mapek-project/mapek/knowledge"
)

// situation is the symptoms that one rule is weighing for one subject, or for one group.
type situation struct {
	watch   *watch
	subject string
	members []*member
	// firing counts the members in each role.
	firing []int
	// cause is the latest symptom in the role of On, and before the sequence that led up to it.
	cause  *knowledge.Symptom
	before []knowledge.ID
	// holds says that the symptoms are as the rule wants them.
	holds bool
	// fresh says that the next try is not a repeat, so whatever stops it is recorded.
	fresh bool
	// standing says that its request is in force, and overruled that it lost a conflict.
	standing, overruled bool
	try                 timers.Timer[*situation]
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
}

const roleOn = 0

func (w *watch) mustBeWithout(role int) bool { return role > len(w.Together) }

// notice takes a change of one of a rule's symptoms.
func (a *Analyzer) notice(w *watch, symptom *knowledge.Symptom) {
	role := slices.IndexFunc(w.roles, func(s *program.Symptom) bool { return s.Name == symptom.Name })
	if symptom.State == knowledge.Firing {
		if s := a.admit(w, role, symptom); s != nil {
			a.reconsider(s, symptom, symptom.OneOff && role == roleOn && w.AtLeast == 1)
		}
		return
	}
	// Stale is not recovery, so it does not let through a request that the symptom holds back.
	if leaving := w.members[memberKey{role, symptom.Subject}]; leaving != nil && (symptom.State != knowledge.Stale || !w.mustBeWithout(role)) {
		a.remove(leaving)
		a.reconsider(leaving.situation, symptom, false)
	}
}

// admit adds a firing symptom to its situation and returns that, or nil if it does not count.
func (a *Analyzer) admit(w *watch, role int, symptom *knowledge.Symptom) *situation {
	subject, ok := a.groupOf(w, symptom)
	if !ok {
		return nil
	}
	before, inSequence := w.follow(subject, symptom, a.now)
	switch {
	case role < 0:
		return nil
	case role == roleOn && !inSequence:
		a.tell(w, subject, symptom, "it did not follow "+w.describeSequence())
		return nil
	case role == roleOn && w.By != nil && !a.applies(w, symptom):
		return nil
	}
	joining := &member{memberKey: memberKey{role, symptom.Subject}, symptom: symptom.ID}
	if earlier := w.members[joining.memberKey]; earlier != nil {
		if a.remove(earlier); earlier.situation.subject != subject {
			a.reconsider(earlier.situation, symptom, false)
		}
	}
	s := w.situationOf(subject)
	if s.add(joining); role == roleOn {
		s.cause, s.before = symptom, before
	}
	if symptom.OneOff {
		a.lapses.Set(&joining.lapse, a.now.Add(w.Within), joining)
	}
	return s
}

// groupOf returns the subject of the situation that a symptom belongs to.
func (a *Analyzer) groupOf(w *watch, symptom *knowledge.Symptom) (string, bool) {
	for rule, by := range w.By {
		if rule.Name != symptom.Name {
			continue
		}
		a.env.Subject, a.env.Fields = symptom.Subject, rule.On.Slots(symptom.Data, a.env.Fields)
		group, err := by.Eval(&a.env)
		if w.fail(err); !group.Known() {
			a.tell(w, symptom.Subject, symptom, "its group is unknown")
		}
		return group.String(), group.Known()
	}
	return symptom.Subject, true
}

func (w *watch) situationOf(subject string) *situation {
	if w.situations[subject] == nil {
		w.situations[subject] = &situation{watch: w, subject: subject, firing: make([]int, len(w.roles))}
	}
	return w.situations[subject]
}

func (s *situation) add(joining *member) {
	joining.situation, joining.index, s.members = s, len(s.members), append(s.members, joining)
	s.watch.members[joining.memberKey] = joining
	s.firing[joining.role]++
}

func (a *Analyzer) remove(leaving *member) {
	s := leaving.situation
	last := s.members[len(s.members)-1]
	s.members[leaving.index], last.index = last, leaving.index
	s.members = s.members[:len(s.members)-1]
	s.firing[leaving.role]--
	delete(s.watch.members, leaving.memberKey)
	a.lapses.Cancel(&leaving.lapse)
}

// lapse ends a one-off symptom's part. That raises nothing, and leaves a first try waiting.
func (a *Analyzer) lapse(leaving *member) {
	s := leaving.situation
	if a.remove(leaving); !s.complete() {
		if s.holds, s.standing, s.overruled = false, false, false; !s.fresh {
			a.tries.Cancel(&s.try)
		}
	}
	s.release()
}

// complete reports whether every symptom that the rule needs is there.
func (s *situation) complete() bool {
	return s.firing[roleOn] >= s.watch.AtLeast && !slices.Contains(s.firing[:1+len(s.watch.Together)], 0)
}

// obstacle returns a symptom that is there although the rule must be without it, or nil.
func (s *situation) obstacle() *program.Symptom {
	for role, count := range s.firing {
		if count > 0 && s.watch.mustBeWithout(role) {
			return s.watch.roles[role]
		}
	}
	return nil
}

// reconsider acts on a change in a situation's members. again asks for a request even if the
// situation held already.
func (a *Analyzer) reconsider(s *situation, change *knowledge.Symptom, again bool) {
	defer s.release()
	held, obstacle := s.holds, s.obstacle()
	if s.holds = s.complete() && obstacle == nil; s.holds {
		if again || !held {
			a.propose(s)
		}
		return
	}
	if obstacle == nil && change.State == knowledge.Firing {
		a.tell(s.watch, s.subject, change, s.lacks())
		if s.fresh {
			return // a one-off symptom has lapsed, and its try is still to come
		}
	}
	if obstacle != nil && (s.fresh || s.complete() && change == s.cause) {
		a.say(s, knowledge.Suppressed, fmt.Sprintf("it must be without %s", obstacle.Name))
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
		if s.firing[1+i] == 0 {
			lacking = append(lacking, symptom.Name)
		}
	}
	return "it still needs " + strings.Join(lacking, "; ")
}

// release forgets a situation that has nothing in it and nothing to come.
func (s *situation) release() {
	if _, waiting := s.try.At(); len(s.members) == 0 && !waiting {
		delete(s.watch.situations, s.subject)
	}
}

// tell gives whoever listens a reason why a symptom led to no request.
func (a *Analyzer) tell(w *watch, subject string, symptom *knowledge.Symptom, note string) {
	if a.out != nil && a.out.OnVerdict != nil {
		a.out.OnVerdict(knowledge.Verdict{
			Time: a.now, Kind: knowledge.KindRequest, Name: w.Name, Subject: subject, Cause: symptom.ID, Result: knowledge.Bool(false), Note: note,
		})
	}
}
