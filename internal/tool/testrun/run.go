// Package testrun runs rule tests on the loop's replay driver or on a simulated cluster, and reports on them.
package testrun

import (
	"context"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/internal/tool/testfile"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

// maxRecords stops a test that, say, repeats a request every second for a year.
const maxRecords = 3_000_000

// Runner runs tests, and sums up which rules they cover. The zero Runner is ready.
type Runner struct {
	// Strict makes a warning fail its test.
	Strict bool
	// Strategies are the program's own.
	Strategies map[string]func() planner.Strategy

	coverage coverage
}

// Run runs one test of a file. A context that ends fails it.
func (r *Runner) Run(ctx context.Context, file *testfile.File, test *testfile.Test) Result {
	result := Result{File: file.Path, Line: test.Line, Name: test.Name}
	covered := r.coverage.of(file)
	for _, mismatch := range test.Mismatches {
		result.Failures = append(result.Failures, Failure{Line: mismatch.Place.Line, Message: mismatch.Message})
	}
	if len(result.Failures) > 0 {
		return result
	}
	t := newTrial(test, covered)
	if err := t.play(ctx, r.Strategies); err != nil {
		result.Failures = []Failure{{Line: test.Line, Message: err.Error()}}
		return result
	}
	for _, w := range t.watchers {
		if !w.met() {
			result.Failures = append(result.Failures, w.failure())
		}
	}
	result.Warnings = t.warnings()
	if r.Strict {
		result.Failures = append(result.Failures, result.Warnings...)
		result.Warnings = nil
	}
	result.Passed = len(result.Failures) == 0
	if result.Passed {
		covered.credit(t.watchers)
	}
	return result
}

// topic is a rule, an event type or an action.
type topic struct {
	kind knowledge.Kind
	name string
}

// trial is a test in progress. Its expectations only listen, so none can change what happens,
// and a long test takes no more memory than a short one.
type trial struct {
	*testfile.Test
	covered  *setCoverage
	watchers []*watcher
	// about finds the watchers of a topic, and behind those to which it is a cause.
	about  map[topic][]*watcher
	behind map[topic][]*link
	// starts counts how often each action has started on each subject.
	starts map[actionOn]int
	// answersGiven says which of its answers have matched an action.
	answersGiven []bool
	doubts
}

func newTrial(test *testfile.Test, covered *setCoverage) *trial {
	t := &trial{Test: test, covered: covered, about: map[topic][]*watcher{}, behind: map[topic][]*link{}}
	t.subjects = map[string]bool{}
	t.starts = map[actionOn]int{}
	t.answersGiven = make([]bool, len(test.Answers))
	for i := range test.Expect {
		w := newWatcher(&test.Expect[i], program.Of(test.Rules))
		t.watchers = append(t.watchers, w)
		t.about[w.topic()] = append(t.about[w.topic()], w)
		for _, cause := range w.chain {
			t.behind[cause.topic] = append(t.behind[cause.topic], cause)
		}
	}
	return t
}

func (t *trial) play(ctx context.Context, strategies map[string]func() planner.Strategy) error {
	options := loop.Options{
		Rules: t.Rules, Strategies: strategies, OnVerdict: t.hear,
		OnRecord: func(record knowledge.Record) error {
			if record.Position > maxRecords {
				return fmt.Errorf("stopped at %s: the test passed the limit of %d records", since(record.Time), maxRecords)
			}
			t.see(record)
			return ctx.Err()
		},
	}
	if t.Simulated != nil {
		return t.simulate(ctx, options)
	}
	replay, err := t.newReplay(options)
	if err != nil {
		return err
	}
	for _, input := range t.Inputs {
		if err := give(replay, testfile.Start.Add(input.At), input.Body); err != nil {
			return err
		}
	}
	// Advance stops short of its time, and what is due at the very end must happen too.
	err = replay.Advance(testfile.Start.Add(t.End + time.Nanosecond))
	t.counts = replay.Counts()
	return err
}

func give(replay *loop.Replay, at time.Time, body knowledge.Body) error {
	events, ok := body.(*knowledge.Events)
	if !ok {
		return replay.Assume(at, body)
	}
	for _, event := range events.Batch {
		event.Time = at
		if err := replay.Feed(event); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) see(record knowledge.Record) {
	decision, ok := record.Decision()
	if !ok {
		return
	}
	t.subjects[decision.Subject] = true
	given := record.Input == 0
	if !given {
		t.covered.note(&decision)
	}
	for _, w := range t.about[topic{decision.Kind, decision.Name}] {
		w.see(&decision, given)
	}
}

func (t *trial) hear(verdict knowledge.Verdict) {
	on := topic{verdict.Kind, verdict.Name}
	for _, cause := range t.behind[on] {
		cause.hear(&verdict)
	}
	t.weigh(&verdict)
	if verdict.Kind != knowledge.KindEvents {
		return
	}
	// What became of an event is no record, but an expectation reads it like one.
	fate := knowledge.Decision{Time: verdict.Time, Kind: verdict.Kind, With: verdict.Values}
	fate.Header = knowledge.Header{
		Name: verdict.Name, Subject: verdict.Subject, Series: verdict.Series, State: knowledge.Dropped, Reason: verdict.Note,
	}
	if verdict.Result == knowledge.Bool(true) {
		fate.State = testfile.Passed
	}
	for _, w := range t.about[on] {
		w.see(&fate, false)
	}
}
