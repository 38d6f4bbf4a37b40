// Package flow is the strategy for workflows. It has a scheduler of task graphs place each one,
// follows its steps, and plans what remains again when one of them fails.
package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/taskgraph/graphfacts"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
)

const (
	// patience is how long a workflow waits for hosts.
	patience = 24 * time.Hour
	// maxFailures bounds the plans that may fail in a row, with no task done and no host lost.
	maxFailures = 3
)

// strategy is all plain data, so that a snapshot is its JSON.
type strategy struct {
	Runs map[string]*run `json:"runs,omitempty"`
	// Begun counts runs, and Booked steps.
	Begun  int `json:"begun,omitempty"`
	Booked int `json:"booked,omitempty"`

	woken []string
}

// New returns the strategy.
func New() planner.Strategy { return &strategy{Runs: map[string]*run{}} }

// Snapshot implements [planner.Stateful].
func (s *strategy) Snapshot() ([]byte, error) { return json.Marshal(s) }

// Restore implements [planner.Stateful].
func (s *strategy) Restore(snapshot []byte) error { return json.Unmarshal(snapshot, s) }

// Check implements [planner.Strategy].
func (*strategy) Check(goal string, with knowledge.Data) error {
	_, err := readOptions(goal, with)
	return err
}

// Plan implements [planner.Strategy]. Workflows get their hosts in the order in which they came.
func (s *strategy) Plan(round *planner.Round) error {
	var goals []*planner.Goal
	earlierRuns := s.Begun
	for _, goal := range round.Goals {
		// A submission may be repeated within the round, while its draft is still there.
		r := s.Runs[goal.Subject]
		hasRun := r != nil && r.Order > earlierRuns
		if !hasRun {
			hasRun = s.admit(round, goal)
		}
		if hasRun {
			goals = append(goals, goal)
		}
	}
	slices.SortStableFunc(goals, func(a, b *planner.Goal) int {
		return cmp.Compare(s.Runs[a.Subject].Order, s.Runs[b.Subject].Order)
	})
	for _, goal := range goals {
		if err := s.advance(round, goal); err != nil {
			return err
		}
	}
	return nil
}

// admit turns a complete draft into a run, and reports whether the goal has a run. The knowledge
// base forgets a draft that is ready as soon as the goal is answered.
func (s *strategy) admit(round *planner.Round, goal *planner.Goal) bool {
	name := goal.Subject
	draft := round.View.Draft(name)
	running := s.Runs[name] != nil
	switch {
	case draft == nil || draft.Announced == 0:
		if !running {
			round.Decline(goal, "no workflow of this name is submitted")
		}
	case running:
		round.Decline(goal, "a workflow of this name is still running: give the new one another")
	case !draft.Ready(round.Now):
		const format = "it waits for its tasks: %d of %d have come"
		round.Decline(goal, fmt.Sprintf(format, len(draft.Tasks), draft.Announced))
		round.Revisit(goal, draft.Changed.Add(knowledge.DraftLife))
	case len(draft.Tasks) != draft.Announced:
		const format = "it was submitted with %d tasks, but %d have come"
		round.Decline(goal, fmt.Sprintf(format, draft.Announced, len(draft.Tasks)))
	default:
		graph, err := graphfacts.Graph(name, draft.Tasks)
		if err != nil {
			round.Decline(goal, err.Error())
			return false
		}
		s.Begun++
		s.Runs[name] = newRun(graph, s.Begun, round.Now)
	}
	return s.Runs[name] != nil
}

// advance plans a run if it needs that, and keeps the goal until the run is over.
func (s *strategy) advance(round *planner.Round, goal *planner.Goal) error {
	switch r := s.Runs[goal.Subject]; {
	case r == nil || r.over():
		round.Retire(goal)
	case !r.needsPlan():
		round.Revisit(goal, round.Now.Add(patience))
		return nil
	case r.Failures >= maxFailures:
		round.Decline(goal, fmt.Sprintf("given up after %d failed plans in a row: %s", r.Failures, r.LastFailure))
		r.abandon()
		if !r.over() { // what still runs keeps its hosts
			round.Revisit(goal, round.Now.Add(patience))
			return nil
		}
	case r.Obstacle != "" && round.Now.Sub(r.BlockedSince) >= patience:
		round.Decline(goal, "given up after "+duration.Format(patience)+": "+r.Obstacle)
	default:
		return s.place(round, goal, r)
	}
	delete(s.Runs, goal.Subject)
	return nil
}
