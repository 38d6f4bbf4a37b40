package lint

import (
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/rulelang/program"
)

// checkClear warns of a symptom that one event could both fire and clear, or that none clears.
func (l *linter) checkClear(symptom *program.Symptom) {
	if symptom.Clear == nil {
		return
	}
	r := l.rule("symptom", symptom.Rule)
	when := shapeOf(symptom.When)
	ends := shapeOf(symptom.Clear)
	r.checkComparisons("clear", ends, symptom.On)
	at := r.Get("clear").Place
	if len(comparisons(ends)) > 0 && l.impossible(ends) { // a bare false is a latch, and meant
		r.report(at, "clear can never be true, so the symptom never recovers: check its thresholds, and whether && should be ||")
	} else if kept := l.kept[symptom.On]; measureTheSame(kept, ends) && l.impossible(all(kept, ends)) {
		r.report(at, "a filter drops every event that would clear it, so the symptom never recovers")
	} else if values := l.example(all(kept, when, ends), false); values != "" && measureTheSame(when, ends) {
		r.report(at, "it would flap, since when and clear both hold if %s: leave a gap between their thresholds", values)
	}
}

// opposites are words whose exchange turns an action's name into that of its undoing.
var opposites = [][2]string{
	{"on", "off"}, {"up", "down"}, {"in", "out"}, {"start", "stop"}, {"install", "delete"}, {"open", "close"},
	{"enable", "disable"}, {"add", "remove"}, {"raise", "lower"}, {"increase", "decrease"}, {"wake", "sleep"},
	{"resume", "suspend"}, {"resume", "pause"}, {"resume", "drain"}, {"uncordon", "cordon"}, {"unblock", "block"},
}

// undoings returns the names that would undo an action.
func undoings(action string) (names []string) {
	words := strings.Split(action, "_")
	for i, word := range words {
		for _, pair := range opposites {
			if side := slices.Index(pair[:], word); side >= 0 {
				names = append(names, strings.Join(slices.Concat(words[:i], pair[1-side:2-side], words[i+1:]), "_"))
			}
		}
	}
	return names
}

// move is an action that events of some type lead to.
type move struct{ event, action, subject string }

// checkPairs warns of two symptoms whose plans undo each other, if one reading can set off both.
func (l *linter) checkPairs(chains []chain) {
	earlier := map[move][]chain{}
	warned := map[*program.Symptom]bool{}
	for _, second := range chains {
		for _, step := range l.rule("plan", second.plan.Rule).Get("steps").Items {
			made := move{second.symptom.On.Type, step.Get("do").Text, step.Get("subject").Text}
			if does(second.plan, undoings(made.action)) {
				continue // a restart leaves things as they were
			}
			for _, undoing := range undoings(made.action) {
				for _, first := range earlier[move{made.event, undoing, made.subject}] {
					if l.work < maxAllWork && !warned[second.symptom] {
						warned[second.symptom] = l.checkPair(first, second, undoing, made.action)
					}
				}
			}
			earlier[made] = append(earlier[made], second)
		}
	}
}

func does(plan *program.Plan, actions []string) bool {
	return slices.ContainsFunc(plan.Steps, func(step program.Step) bool { return slices.Contains(actions, step.Do) })
}

func (l *linter) checkPair(first, second chain, firstAction, secondAction string) (warned bool) {
	const setUp = 50 // building a question costs about as much as trying each of its comparisons so often
	l.work += setUp * (len(comparisons(first.needs)) + len(comparisons(second.needs)) + 1)
	if first.symptom == second.symptom || first.guarded() || second.guarded() || !measureTheSame(first.needs, second.needs) {
		return false
	}
	r := l.rule("symptom", second.symptom.Rule)
	both := all(first.needs, second.needs)
	const pair = "it would flap with %q (%s), whose %s its %s undoes: "
	if values := l.example(both, false); values != "" {
		r.report(r.Get("when").Place, pair+"both fire if %s; leave a gap between their thresholds",
			first.symptom.Name, first.symptom.Place, firstAction, secondAction, values)
		return true
	}
	if values := l.example(both, true); values != "" && !first.damped() && !second.damped() {
		r.report(r.Get("when").Place, pair+"their thresholds touch where %s; leave a gap, or add a for or a cooldown",
			first.symptom.Name, first.symptom.Place, firstAction, secondAction, values)
		return true
	}
	return false
}

// damped reports whether a reading that wobbles about the threshold cannot act each time.
func (c chain) damped() bool {
	return c.symptom.For > 0 || c.symptom.Clear != nil || c.request.Cooldown > 0 || c.request.Wait > 0
}

// guarded reports whether other symptoms or requests have a say, which may keep a pair apart.
func (c chain) guarded() bool {
	return len(c.request.Symptoms()) > 1 || len(c.request.Conflicts) > 0
}
