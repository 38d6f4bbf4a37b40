// Package oncetest checks that a loop which met crashes or partitions has decided each event once.
package oncetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Rules turn a heat event with a value above 80 into one notify action for its subject.
const Rules = `version: 1
events: {heat: {value: number}}
symptoms:
  - {name: hot, on: heat, when: data.value > 80, stale_after: 24h}
  - {name: warm, on: heat, when: 'avg(data.value, "1m") > 200'}
requests: [{name: tell, on: hot}]
plans: [{name: page, on: tell, steps: [{do: notify}]}]
`

var wholeStory = []string{"event", "firing", "raised", "planned", "started"}

// Logged is what a log says of the hot events. Each of those has a subject of its own.
type Logged struct {
	// Stories holds, by subject, the event and the state of each decision that followed.
	Stories map[string][]string
	// Actions holds the id of each subject's action.
	Actions map[string]string
	// Outputs counts those that were reproduced.
	Outputs uint64
}

// Read verifies a recording of a loop that ran [Rules]. It passes over subjects that start with "cool".
func Read(ctx context.Context, recording io.Reader) (Logged, error) {
	logged := Logged{Stories: map[string][]string{}, Actions: map[string]string{}}
	found, err := loop.Verify(ctx, loop.Options{OnRecord: logged.note}, recording)
	if err != nil {
		return logged, err
	}
	if found.Difference != nil {
		return logged, fmt.Errorf("the log does not verify: %+v", found.Difference)
	}
	logged.Outputs = found.Outputs
	return logged, nil
}

func (l Logged) note(record knowledge.Record) error {
	switch body := record.Body.(type) {
	case *knowledge.Events:
		for _, event := range body.Batch {
			if !strings.HasPrefix(event.Subject, "cool") {
				l.Stories[event.Subject] = append(l.Stories[event.Subject], "event")
			}
		}
	case *knowledge.Symptom, *knowledge.Request, *knowledge.Plan:
		decision, _ := record.Decision()
		l.Stories[decision.Subject] = append(l.Stories[decision.Subject], string(decision.State))
	case *knowledge.Action:
		if body.State == knowledge.Started && body.Attempt == 1 {
			l.Stories[body.Subject] = append(l.Stories[body.Subject], "started")
			l.Actions[body.Subject] = string(body.ID)
		}
	}
	return nil
}

// Check compares the log with the world: the subjects of the events that were accepted, and, by
// subject, the idempotency key of each call that the effector got.
func (l Logged) Check(accepted []string, keys map[string][]string) error {
	var faults []error
	fault := func(format string, args ...any) { faults = append(faults, fmt.Errorf(format, args...)) }
	for _, subject := range accepted {
		if l.Stories[subject] == nil {
			fault("%s: an accepted event is lost", subject)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(l.Stories)) {
		if !slices.Equal(l.Stories[subject], wholeStory) {
			fault("%s: not decided exactly once: %v", subject, l.Stories[subject])
		}
		if len(keys[subject]) == 0 {
			fault("%s: its action was never sent", subject)
		}
	}
	for _, subject := range slices.Sorted(maps.Keys(keys)) {
		for _, key := range keys[subject] {
			if key != l.Actions[subject] {
				fault("%s: an action was sent as %q, and the log has %q", subject, key, l.Actions[subject])
			}
		}
	}
	if l.Outputs < uint64(4*len(l.Stories)) {
		fault("only %d outputs were reproduced for %d events", l.Outputs, len(l.Stories))
	}
	return errors.Join(faults...)
}
