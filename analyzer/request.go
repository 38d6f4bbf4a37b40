package analyzer

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/duration"
	"github.com/mapek-project/mapek/knowledge"
)

// propose makes a situation's first try. One that other symptoms could stop waits for the next
// tick at least, so the order of things that happen together does not matter.
func (a *Analyzer) propose(s *situation) {
	switch w := s.watch; {
	case s.fresh: // it is waiting already
	case w.Wait > 0 || len(w.Without)+len(w.Conflicts) > 0:
		s.fresh = true
		a.tries.Set(&s.try, a.now.Add(w.Wait), s)
	default:
		s.fresh = true
		a.try(s)
	}
}

// try raises a situation's request, or says why not. The next try counts from this one, so a gap
// in the ticks causes no burst.
func (a *Analyzer) try(s *situation) {
	w, fresh := s.watch, s.fresh
	if s.fresh = false; w.Repeat > 0 && s.holds {
		a.tries.Set(&s.try, a.now.Add(w.Repeat), s)
	}
	if w.By == nil && !a.applies(w, s.cause) {
		a.stepDown(s, true)
		return
	}
	if winner := a.winnerOver(s); winner != nil {
		if fresh || !s.overruled {
			a.overrule(s, winner)
		}
		return
	}
	// A cooldown keeps a request from being repeated, not from being in force.
	s.standing, s.overruled = true, false
	if left := w.cooldownLeft(s.subject, a.now); left <= 0 {
		if w.Cooldown > 0 {
			w.raised.Touch(s.subject, a.now)
		}
		a.say(s, knowledge.Raised, "")
	} else if fresh {
		a.say(s, knowledge.Suppressed, fmt.Sprintf("%s left of its cooldown of %s", duration.Format(left), duration.Format(w.Cooldown)))
	}
	for _, loser := range a.rivals(s) {
		if loser.standing {
			a.overrule(loser, s)
		}
	}
}

// applies reports whether the rule's condition is true for a symptom. Unknown is not.
func (a *Analyzer) applies(w *watch, symptom *knowledge.Symptom) bool {
	if w.When == nil {
		return true
	}
	a.env.Subject, a.env.Fields = symptom.Subject, w.Event.Slots(symptom.Data, a.env.Fields)
	if a.out != nil && a.out.OnVerdict != nil {
		a.out.OnVerdict(w.When.Verdict(&a.env, knowledge.Verdict{Time: a.now, Kind: knowledge.KindRequest, Name: w.Name, Cause: symptom.ID}))
	}
	value, err := w.When.Eval(&a.env)
	w.fail(err)
	return value == knowledge.Bool(true)
}

func (w *watch) cooldownLeft(subject string, now time.Time) time.Duration {
	w.raised.Expire(now, w.Cooldown, nil)
	if last := w.raised.Get(subject); last != nil {
		return last.At.Add(w.Cooldown).Sub(now)
	}
	return 0
}

// rivals returns the situations of conflicting rules for the same subject.
func (a *Analyzer) rivals(s *situation) (rivals []*situation) {
	for _, rule := range s.watch.Conflicts {
		if rival := a.watches[rule].situations[s.subject]; rival != nil {
			rivals = append(rivals, rival)
		}
	}
	return rivals
}

// winnerOver returns a request in force that this one does not outrank, or nil.
func (a *Analyzer) winnerOver(s *situation) *situation {
	for _, rival := range a.rivals(s) {
		if rival.standing && rival.watch.Priority >= s.watch.Priority {
			return rival
		}
	}
	return nil
}

func (a *Analyzer) overrule(loser, winner *situation) {
	reason := fmt.Sprintf("it conflicts with %s, which has priority %d against its %d", winner.watch.Name, winner.watch.Priority, loser.watch.Priority)
	if winner.watch.Priority == loser.watch.Priority {
		reason = fmt.Sprintf("it conflicts with %s, which has the same priority and came first", winner.watch.Name)
	}
	a.stepDown(loser, true)
	loser.overruled = true
	a.say(loser, knowledge.Overruled, reason)
}

// withdraw ends a situation's tries and its request.
func (a *Analyzer) withdraw(s *situation, recovered bool) {
	s.fresh = false
	a.tries.Cancel(&s.try)
	a.stepDown(s, recovered)
}

// stepDown takes a request out of force. If its cause is known to be over, those that it
// overruled get another try.
func (a *Analyzer) stepDown(s *situation, recovered bool) {
	stood := s.standing
	if s.standing, s.overruled = false, false; !stood || !recovered {
		return
	}
	for _, rival := range a.rivals(s) {
		if rival.overruled && rival.holds {
			a.tries.Set(&rival.try, a.now, rival)
		}
	}
}

// maxAlso bounds the other symptoms that a request lists.
const maxAlso = 100

// stateOrdinal keeps apart the ids of two answers to one symptom at one time.
var stateOrdinal = map[knowledge.State]int{knowledge.Suppressed: 1, knowledge.Overruled: 2}

func (a *Analyzer) say(s *situation, state knowledge.State, reason string) {
	w := s.watch
	request := &knowledge.Request{
		Header: knowledge.Header{
			Name: w.Name, Subject: s.subject, State: state, Cause: s.cause.ID, Rule: w.Place, Reason: reason,
			ID: knowledge.DeriveID(knowledge.KindRequest, s.cause.ID, w.Name, s.subject, a.now, stateOrdinal[state]),
		},
		Data: s.cause.Data, Also: slices.Clone(s.before),
	}
	for _, other := range s.members[:min(len(s.members), maxAlso)] {
		if other.symptom != s.cause.ID {
			request.Also = append(request.Also, other.symptom)
		}
	}
	a.out.Emit(a.now, request)
}
