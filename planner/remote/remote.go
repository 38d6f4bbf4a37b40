// Package remote is the strategy that has another process plan, which docs/reference/bus.md describes.
//
// It does no I/O. It logs a [knowledge.Question] and waits for the [knowledge.Answer] that the
// driver logs, so a recording reproduces without the other process.
package remote

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/internal/settings"
)

// Name is the one that plan rules use.
const Name = knowledge.StrategyRemote

const (
	defaultTimeout, longestTimeout = 30 * time.Second, 10 * time.Minute
	// maxOpen bounds the questions for one goal that have no answer yet.
	maxOpen = 10_000
)

// strategy implements [planner.Strategy], [planner.Waker] and [planner.Stateful].
type strategy struct {
	// Open holds each question until its goal has had the answer.
	Open map[knowledge.ID]*question `json:"open,omitempty"`
	// woken are the subjects whose answers have just come.
	woken []string
}

type question struct {
	Goal    string    `json:"goal"`
	Subject string    `json:"subject"`
	Asked   time.Time `json:"asked"`
	// Answer is nil until it has come.
	Answer *knowledge.Answer `json:"answer,omitempty"`
}

// New returns a strategy that has asked nothing yet.
func New() planner.Strategy { return &strategy{Open: map[knowledge.ID]*question{}} }

// Check implements [planner.Strategy]. The goal and the other settings are the other process's to judge.
func (*strategy) Check(_ string, given knowledge.Data) error {
	_, err := timeoutOf(given)
	return err
}

func timeoutOf(given knowledge.Data) (time.Duration, error) {
	value := given.Get("timeout")
	if !value.Known() {
		return defaultTimeout, nil
	}
	reader := settings.NewReader(knowledge.Data{{Name: "timeout", Value: value}})
	timeout := reader.Duration("timeout", defaultTimeout)
	if timeout <= 0 || timeout > longestTimeout {
		return 0, fmt.Errorf("timeout: %.40q must be above 0 and at most 10m", value.String())
	}
	return timeout, reader.Err()
}

// Learn implements [planner.Learner].
func (s *strategy) Learn(record knowledge.Record, _ *knowledge.View) {
	answer, ok := record.Body.(*knowledge.Answer)
	if !ok {
		return
	}
	if asked := s.Open[answer.Question]; asked != nil && asked.Answer == nil {
		asked.Answer = answer
		s.woken = append(s.woken, asked.Subject)
	}
}

// Wake implements [planner.Waker].
func (s *strategy) Wake() []string {
	woken := s.woken
	s.woken = nil
	return woken
}

// Plan implements [planner.Strategy].
func (s *strategy) Plan(round *planner.Round) error {
	unanswered := map[string]int{}
	for _, asked := range s.Open {
		if asked.Answer == nil {
			unanswered[asked.Goal]++
		}
	}
	for _, goal := range round.Goals {
		timeout, err := timeoutOf(goal.Settings)
		switch asked := s.Open[goal.Question()]; {
		case err != nil:
		case asked != nil && asked.Answer != nil:
			err = conclude(round, goal, asked.Answer)
		case asked != nil && round.Now.Sub(asked.Asked) <= longestTimeout:
			round.Await(goal) // it was woken for another question about its subject
		case asked == nil && unanswered[goal.Kind] >= maxOpen:
			round.Decline(goal, fmt.Sprintf("%s has yet to answer %d other questions", goal.Kind, maxOpen))
		default:
			id := round.Ask(goal, timeout)
			s.Open[id] = &question{Goal: goal.Kind, Subject: goal.Subject, Asked: round.Now}
			unanswered[goal.Kind]++
		}
		if err != nil {
			return err
		}
	}
	// An answer wakes its goal, so all that have come were in this round.
	maps.DeleteFunc(s.Open, func(_ knowledge.ID, asked *question) bool { return asked.Answer != nil })
	return nil
}

// conclude gives a goal the plan of an answer, or the reason why there is none.
func conclude(round *planner.Round, goal *planner.Goal, answer *knowledge.Answer) error {
	tooLate := round.CloseQuestion(goal)
	if answer.Error != "" {
		round.Decline(goal, fmt.Sprintf("no answer from %s: %s", goal.Kind, answer.Error))
		return nil
	}
	steps, reason, err := readReply(answer.Text, stepReader{
		subject: goal.Subject,
		idOf:    func(index int) knowledge.ID { return round.StepID(goal, index) },
		rowOf:   round.View.ActionType,
	})
	switch {
	case err != nil:
		round.Decline(goal, fmt.Sprintf("the answer from %s is refused: %s", goal.Kind, oneLine(err.Error())))
	case len(steps) == 0:
		round.Decline(goal, reason)
	case tooLate != "":
		round.Decline(goal, tooLate)
	default:
		return round.Commit(goal, steps, nil)
	}
	return nil
}

// Snapshot implements [planner.Stateful].
func (s *strategy) Snapshot() ([]byte, error) { return json.Marshal(s) }

// Restore implements [planner.Stateful].
func (s *strategy) Restore(snapshot []byte) error { return json.Unmarshal(snapshot, s) }
