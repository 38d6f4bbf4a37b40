package analyzer

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/knowledge"
)

// propose makes a situation's first try. One that other symptoms could stop waits for the next
// tick at least, so the order of things that happen together does not matter.
func (a *Analyzer) propose(s *situation) {
	if s.Fresh {
		return // it is waiting already
	}
	s.Fresh = true
	w := s.watch
	if w.Wait > 0 || len(w.Without)+len(w.Conflicts) > 0 || w.When != nil && w.When.ReadsSymptoms() {
		a.tries.Set(&s.try, a.now.Add(w.Wait), s)
		return
	}
	a.try(s)
}

// try raises a situation's request, or says why not. The next try counts from this one, so a gap
// in the ticks causes no burst.
func (a *Analyzer) try(s *situation) {
	w := s.watch
	fresh := s.Fresh
	owed := s.Fresh || s.Owed || s.Overruled
	s.Fresh, s.Owed = false, false
	if w.Repeat > 0 && s.Holds {
		a.tries.Set(&s.try, a.now.Add(w.Repeat), s)
	}
	if !owed && s.Standing && s.Changes == a.view.Changes() && a.now.Sub(s.Raised) < w.RepeatUnchanged {
		return // it would get the same answer
	}
	if w.By == nil && !a.applies(w, s.Cause) {
		a.takeOutOfForce(s, true)
		return
	}
	if winner := a.winnerOver(s); winner != nil {
		if fresh || !s.Overruled {
			a.overrule(s, winner)
		}
		return
	}
	// A cooldown keeps a request from being repeated, not from being in force.
	s.Standing, s.Overruled = true, false
	if left := s.cooldownLeft(a.now); left <= 0 {
		a.raise(s)
	} else if owed {
		a.retryAfterCooldown(s, left, fresh)
	}
	for _, loser := range a.rivals(s) {
		if loser.Standing {
			a.overrule(loser, s)
		}
	}
}

func (a *Analyzer) raise(s *situation) {
	if s.watch.Cooldown > 0 {
		*s.watch.raised.Touch(s.key(), a.now) = cooldown{}
	}
	if s.watch.RepeatUnchanged > 0 {
		s.Raised = a.now
		s.Changes = a.view.Changes()
	}
	a.emit(s, knowledge.Raised, "")
}

// retryAfterCooldown has a request tried again when its cooldown ends. One for a one-off symptom is not, since
// that symptom is over by then.
func (a *Analyzer) retryAfterCooldown(s *situation, left time.Duration, fresh bool) {
	w := s.watch
	end := a.now.Add(left)
	if fresh {
		reason := fmt.Sprintf("%s left of its cooldown of %s", duration.Format(left), duration.Format(w.Cooldown))
		a.emit(s, knowledge.Suppressed, reason)
	}
	if w.IsOneOff() || !s.Holds {
		return
	}
	s.Owed = true
	if repeat, repeats := s.try.At(); !repeats || end.Before(repeat) {
		a.tries.Set(&s.try, end, s)
	}
}

// applies reports whether the rule's condition is true for a symptom. An unknown result counts as false.
func (a *Analyzer) applies(w *watch, symptom *knowledge.Symptom) bool {
	if w.When == nil {
		return true
	}
	a.env.Subject = symptom.Subject
	a.env.Fields = w.Event.Slots(symptom.Data, a.env.Fields)
	a.env.Vars = symptom.Vars
	if a.out != nil && a.out.OnVerdict != nil {
		a.out.OnVerdict(w.When.Verdict(&a.env, knowledge.Verdict{
			Time: a.now, Kind: knowledge.KindRequest, Name: w.Name, Series: w.seriesOf(symptom), Cause: symptom.ID,
		}))
	}
	value, err := w.When.Eval(&a.env)
	w.fail(err)
	if err == nil && !value.Known() {
		w.failure.Unknown++
		if w.failure.Missing == "" {
			w.failure.Missing = w.When.Missing(&a.env)
		}
	}
	return value == knowledge.Bool(true)
}

// cooldown is what is kept of a raised request, beside its time.
type cooldown struct {
	// AllSeries marks one from a snapshot that knew no series, which so covers its whole subject.
	AllSeries bool `json:"all_series,omitempty"`
}

func (s *situation) cooldownLeft(now time.Time) time.Duration {
	w := s.watch
	w.raised.Expire(now, w.Cooldown, nil)
	last := w.raised.Get(s.key())
	if whole := w.raised.Get(s.subject); last == nil && whole != nil && whole.Value.AllSeries {
		last = whole
	}
	if last == nil {
		return 0
	}
	return last.At.Add(w.Cooldown).Sub(now)
}

// rivals returns the situations of conflicting rules for the same subject, and the same shared keys.
func (a *Analyzer) rivals(s *situation) (rivals []*situation) {
	for _, rule := range s.watch.Conflicts {
		keys := sharedKeys(s.watch.On, rule.On)
		for _, rival := range a.watches[rule].situationsOf(s.subject) {
			if agree(s.series, rival.series, keys) {
				rivals = append(rivals, rival)
			}
		}
	}
	return rivals
}

// winnerOver returns a request in force that this one does not outrank, or nil.
func (a *Analyzer) winnerOver(s *situation) *situation {
	for _, rival := range a.rivals(s) {
		if rival.Standing && rival.watch.Priority >= s.watch.Priority {
			return rival
		}
	}
	return nil
}

func (a *Analyzer) overrule(loser, winner *situation) {
	reason := fmt.Sprintf(
		"it conflicts with %s, which has priority %d against its %d",
		winner.watch.Name,
		winner.watch.Priority,
		loser.watch.Priority,
	)
	if winner.watch.Priority == loser.watch.Priority {
		reason = fmt.Sprintf("it conflicts with %s, which has the same priority and came first", winner.watch.Name)
	}
	a.takeOutOfForce(loser, true)
	loser.Overruled = true
	a.emit(loser, knowledge.Overruled, reason)
}

// withdraw ends a situation's tries and its request.
func (a *Analyzer) withdraw(s *situation, recovered bool) {
	s.Fresh, s.Owed = false, false
	a.tries.Cancel(&s.try)
	a.takeOutOfForce(s, recovered)
}

// takeOutOfForce takes a request out of force. If its cause is known to be over, those that it
// overruled get another try.
func (a *Analyzer) takeOutOfForce(s *situation, recovered bool) {
	stood := s.Standing
	s.Standing, s.Overruled = false, false
	if !stood || !recovered {
		return
	}
	for _, rival := range a.rivals(s) {
		if rival.Overruled && rival.Holds {
			a.tries.Set(&rival.try, a.now, rival)
		}
	}
}

// maxAlso bounds the other symptoms that a request lists.
const maxAlso = 100

// stateOrdinal keeps apart the ids of two answers to one symptom at one time.
var stateOrdinal = map[knowledge.State]int{knowledge.Suppressed: 1, knowledge.Overruled: 2}

func (a *Analyzer) emit(s *situation, state knowledge.State, reason string) {
	w := s.watch
	request := &knowledge.Request{
		Header: knowledge.Header{
			Name: w.Name, Subject: s.subject, Series: s.series, State: state,
			Cause: s.Cause.ID, Rule: w.Place, Reason: reason,
			ID: knowledge.DeriveID(knowledge.KindRequest, s.Cause.ID, w.Name, s.key(), a.now, stateOrdinal[state]),
		},
		Data: s.Cause.Data, Vars: s.Cause.Vars, Also: slices.Clone(s.Before),
	}
	for _, other := range s.members[:min(len(s.members), maxAlso)] {
		if other.symptom != s.Cause.ID {
			request.Also = append(request.Also, other.symptom)
		}
	}
	companions := s.companions()
	for _, other := range companions[:min(len(companions), maxAlso)] {
		request.Also = append(request.Also, other.symptom)
	}
	a.out.Emit(a.now, request)
}
