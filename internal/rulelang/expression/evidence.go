package expression

import (
	"errors"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// evidence is what an expression reads of an event. A window to which the event gave no sample may
// be read from its earlier samples, but only if the event is news for another part of the expression.
type evidence struct {
	// fields are all those that it reads, other than keys.
	fields []int
	// readings are the numbers and truths outside windows. Text labels an event, and measures nothing.
	readings []int
	windows  []windowInput
}

// anyEvent stands for a condition that has been judged already, so that every window may be read.
var anyEvent = new(evidence)

// errNeedsCondition is what a [Sieve] gets for a window to which the event gave no sample. Its
// conditions may differ on whether that can be read.
var errNeedsCondition = errors.New("only a whole condition can read this window")

// windowInput is a window, by its place in a [History], with the fields that it samples.
type windowInput struct {
	series int
	length time.Duration
	fields []int
}

func (e *evidence) addField(index int, field Field) {
	if field.Key {
		return
	}
	e.fields = union(e.fields, index)
	if field.Type == knowledge.TypeNumber || field.Type == knowledge.TypeBool {
		e.readings = union(e.readings, index)
	}
}

func (e *evidence) addWindow(added windowInput) {
	e.fields = union(e.fields, added.fields...)
	if !slices.ContainsFunc(e.windows, func(w windowInput) bool { return w.series == added.series }) {
		e.windows = append(e.windows, added)
	}
}

// add takes in what a named value reads.
func (e *evidence) add(other *evidence) {
	e.fields = union(e.fields, other.fields...)
	e.readings = union(e.readings, other.readings...)
	for _, w := range other.windows {
		e.addWindow(w)
	}
}

func union(set []int, more ...int) []int {
	for _, item := range more {
		if !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}

// withEvidence completes a whole expression, and the inputs that it shows.
func (c *compiler) withEvidence(whole term) term {
	for i := range c.shown {
		c.shown[i].eval = c.evidence.around(c.shown[i].eval)
	}
	return whole.evaluatedBy(c.evidence.around(whole.eval))
}

// around tells the windows in an evaluator what else the expression reads. They cannot be told as
// they are compiled, since one in a named value serves several expressions.
func (e *evidence) around(eval evaluator) evaluator {
	if len(e.windows) == 0 || len(e.windows)+len(e.readings) == 1 {
		return eval
	}
	return func(env *Env) knowledge.Value {
		env.evidence = e
		value := eval(env)
		env.evidence = nil
		return value
	}
}

// isIn reports whether the event has a reading for the expression, or a sample for one of its windows.
func (e *evidence) isIn(env *Env) bool {
	if e == anyEvent || slices.ContainsFunc(e.readings, env.hasField) {
		return true
	}
	return slices.ContainsFunc(e.windows, func(w windowInput) bool {
		return env.History[w.series].trail.current && slices.ContainsFunc(w.fields, env.hasField)
	})
}

// awaits reports whether a window's sample for this instant is still to come. Read before that, it
// would be a sample short of the others, and a ratio of sums would jump at every instant.
func (e *evidence) awaits(env *Env, w windowInput) bool {
	return slices.ContainsFunc(e.windows, func(other windowInput) bool {
		return env.History.read(w.series).isBehind(env.History.read(other.series), w.length)
	})
}

// isBehind reports whether another series has a sample of this instant and s has none, although the
// last two samples of s came at the instants of the other's. One will do if the window has no room for two.
func (s *series) isBehind(other *series, length time.Duration) bool {
	now := s.trail.now
	if s.size() == 0 || s.last().at == now || other.size() == 0 || other.last().at != now {
		return false
	}
	compared := 2
	if 2*(now-s.last().at) >= length.Microseconds() {
		compared = 1
	}
	own, others := s.samples(), other.samples()[:other.size()-1]
	if min(len(own), len(others)) < compared {
		return false
	}
	atOneInstant := func(a, b sample) bool { return a.at == b.at }
	return slices.EqualFunc(own[len(own)-compared:], others[len(others)-compared:], atOneInstant)
}

// isForOthers reports whether the event lacks a field of a window, and is news for the rest of the expression.
func (e *Env) isForOthers(w windowInput) bool {
	lacksField := slices.ContainsFunc(w.fields, func(index int) bool { return !e.hasField(index) })
	return lacksField && e.evidence != nil && e.evidence.isIn(e) && !e.evidence.awaits(e, w)
}

func (e *Env) hasField(index int) bool { return e.Fields[index].Known() }
