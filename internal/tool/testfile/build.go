package testfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// builder makes one test from its text. It goes on after a mistake, so that one run finds them all.
type builder struct {
	*Test
	*suite
	program *program.Program
}

// suite is what the tests of one file share.
type suite struct {
	set   *rules.Set
	world *worldFormat
	// folder is that of the test file.
	folder string
	// tuned holds the set as other params make it, so that it is compiled once for each choice.
	tuned map[knowledge.RuleFile]*rules.Set
	// inputs counts those of all tests so far.
	inputs int
}

func (s *suite) build(written yamlfile.At[testFormat]) *Test {
	format := &written.Value
	b := &builder{Test: &Test{Name: format.Name.Value, Line: written.Place.Line, Rules: s.set}, suite: s, program: program.Of(s.set)}
	b.params(overlay(s.world.Params, format.Params))
	b.cluster(overlay(s.world.Hosts, format.Hosts), overlay(s.world.Tasks, format.Tasks))
	b.simulate(format)
	b.answers(format)
	each(format.Events, b.events)
	b.symptoms(format.Symptoms)
	each(format.Requests, b.request)
	slices.SortStableFunc(b.Inputs, func(a, b Input) int { return cmp.Compare(a.At, b.At) })

	if format.Expect.OK && len(format.Expect.Value) == 0 {
		format.Expect.Place.Report("the test expects nothing, so it could never fail")
	}
	for _, expectation := range format.Expect.Value {
		b.End = max(b.End, b.time("at", expectation.Value.At))
		if b.Simulated != nil && !expectation.Value.At.Given {
			b.End = max(b.End, b.Simulated.length)
		}
	}
	each(format.Expect.Value, b.expect)
	return b.Test
}

// each passes on the items of a list that have the right shape.
func each[T any](items []yamlfile.At[T], use func(*T, yamlfile.Place)) {
	for i := range items {
		if items[i].OK {
			use(&items[i].Value, items[i].Place)
		}
	}
}

// overlay returns the file's entries that the test does not replace, and then the test's.
func overlay[T any](shared, own yamlfile.Map[T]) yamlfile.Map[T] {
	kept := slices.DeleteFunc(slices.Clone(shared), func(entry yamlfile.Entry[T]) bool { return has(own, entry.Key) })
	return append(kept, own...)
}

func has[T any](entries yamlfile.Map[T], key string) bool {
	return slices.ContainsFunc(entries, func(entry yamlfile.Entry[T]) bool { return entry.Key == key })
}

func (b *builder) mismatch(place yamlfile.Place, format string, args ...any) {
	mismatch := Mismatch{place, fmt.Sprintf(format, args...)}
	if !slices.Contains(b.Mismatches, mismatch) {
		b.Mismatches = append(b.Mismatches, mismatch)
	}
}

// find returns the index of a name among those that the rules have, or -1.
func (b *builder) find(what string, name text, known []string) int {
	i := slices.Index(known, name.Value)
	if i < 0 && name.OK {
		b.mismatch(name.Place, "the rules have no %s %.60q%s", what, name.Value, suggest.For(name.Value, known))
	}
	return i
}

// time reads a time since the start of the test.
func (b *builder) time(key string, at span) time.Duration {
	value := time.Duration(at.Value)
	if value < 0 || value > maxLength {
		at.Place.Report("%s must be from 0s to the limit of %s", key, duration.Format(maxLength))
		return 0
	}
	return value
}

// reserve reports whether the file has room for so many more inputs.
func (b *builder) reserve(place yamlfile.Place, inputs int) bool {
	if inputs > maxInputs-b.inputs {
		place.Report("this takes the file past the limit of %d events", maxInputs)
		return false
	}
	b.inputs += inputs
	return true
}

func (b *builder) add(at time.Duration, body knowledge.Body) {
	b.Inputs = append(b.Inputs, Input{at, body})
	b.End = max(b.End, at)
}

// states lists those that each kind can have in a test, the default first.
var states = map[knowledge.Kind][]string{
	knowledge.KindEvents:  {string(Passed), string(knowledge.Dropped)},
	knowledge.KindSymptom: {string(knowledge.Firing), string(knowledge.Pending), string(knowledge.Stale), string(knowledge.Inactive)},
	knowledge.KindRequest: {string(knowledge.Raised), string(knowledge.Suppressed), string(knowledge.Overruled)},
	knowledge.KindPlan: {
		string(knowledge.Planned), string(knowledge.Declined),
		string(knowledge.Done), string(knowledge.Failed), string(knowledge.Dropped),
	},
	knowledge.KindAction: {
		string(knowledge.Observed), string(knowledge.Skipped), string(knowledge.Dropped),
		string(knowledge.Waiting), string(knowledge.Done), string(knowledge.Failed), // these are for a wait
	},
}

// simulatedStates are those of an action in a test on a simulated cluster.
var simulatedStates = []string{
	string(knowledge.Done), string(knowledge.Started), string(knowledge.Failed), string(knowledge.Dropped),
	string(knowledge.Waiting), string(knowledge.Skipped),
}

// answeredStates are those of an action in a test that has answers.
var answeredStates = []string{
	string(knowledge.Started), string(knowledge.Done), string(knowledge.Failed), string(knowledge.Dropped),
	string(knowledge.Waiting), string(knowledge.Refused), string(knowledge.Skipped),
}

func (b *builder) stateOf(kind knowledge.Kind, written text) knowledge.State {
	known := states[kind]
	if b.Simulated != nil && kind == knowledge.KindAction {
		known = simulatedStates
	} else if b.Acts && kind == knowledge.KindAction {
		known = answeredStates
	}
	state := strings.ToLower(written.Value)
	if !written.OK {
		state = known[0]
	} else if !slices.Contains(known, state) {
		written.Place.Report("in a test, no %s is ever %.40q%s", Noun(kind), written.Value, suggest.For(state, known))
	}
	return knowledge.State(state)
}

// Noun returns the key by which an expectation names a kind.
func Noun(kind knowledge.Kind) string {
	if kind == knowledge.KindEvents {
		return "event"
	}
	return string(kind)
}

func namesOf[T any](items []T, name func(T) string) []string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = name(item)
	}
	return list
}
