package testrun

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/internal/testfile"
	"github.com/mapek-project/mapek/knowledge"
)

// maxSeen is how many decisions a failure lists.
const maxSeen = 5

// watcher follows the log for one expectation.
type watcher struct {
	*testfile.Expectation
	chain []*link

	// count is how many decisions have matched, and places holds the rules that took them.
	count  int
	places []string
	// state is a symptom's change that counts: the last one, or the first to break the expectation.
	state knowledge.Decision
	seen  []knowledge.Decision
}

func newWatcher(expectation *testfile.Expectation, rules *program.Program) *watcher {
	w := &watcher{Expectation: expectation}
	w.state.State = knowledge.Inactive
	w.trace(w.topic(), rules)
	return w
}

func (w *watcher) topic() topic { return topic{w.Kind, w.Name} }

// concerns reports whether something about a subject, at a time, can still change the outcome.
func (w *watcher) concerns(subject string, at time.Time) bool {
	elapsed := at.Sub(testfile.Start)
	broken := w.Holds && elapsed > w.From && !w.matches(&w.state)
	return elapsed <= w.At && !broken && (w.Subject == "" || subject == w.Subject)
}

func (w *watcher) see(decision *knowledge.Decision, given bool) {
	if !w.concerns(decision.Subject, decision.Time) {
		return
	}
	w.seen = append(w.seen[max(len(w.seen)-maxSeen+1, 0):], *decision)
	w.state = *decision
	if !w.matches(decision) || !w.Holds && decision.Time.Sub(testfile.Start) < w.From {
		return
	}
	w.count++
	if !given && acted(decision) && !slices.Contains(w.places, decision.Rule) {
		w.places = append(w.places, decision.Rule)
	}
}

func (w *watcher) matches(decision *knowledge.Decision) bool {
	return decision.State == w.State && strings.Contains(decision.Reason, w.Reason) &&
		!slices.ContainsFunc(w.Fields, func(want knowledge.Field) bool { return !same(want.Value, decision.With.Get(want.Name)) })
}

func (w *watcher) met() bool {
	switch {
	case w.Holds:
		return w.matches(&w.state)
	case w.Count == testfile.AtLeastOne:
		return w.count > 0
	default:
		return w.count == w.Count
	}
}

// same compares values as their author means them: numbers but for rounding, and mappings in any order.
func same(want, got knowledge.Value) bool {
	switch {
	case want.Type() != got.Type():
		return false
	case want.Type() == knowledge.TypeNumber:
		a, _ := want.Number()
		b, _ := got.Number()
		return math.Abs(a-b) <= 1e-12*math.Abs(a)
	case want.Type() == knowledge.TypeJSON:
		var a, b any
		return json.Unmarshal([]byte(want.String()), &a) == nil && json.Unmarshal([]byte(got.String()), &b) == nil && reflect.DeepEqual(a, b)
	default:
		return want == got
	}
}
