package loop

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/timers"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

// Replay runs the loop over recorded events, whose times drive its clock.
//
// It is open loop. Every action is permitted and merely observed, and the recorded cluster does
// not react, so a replay shows decisions and never savings.
type Replay struct {
	log *offline
	// answers are those of a rehearsal that are still to come.
	answers timers.Queue[*knowledge.Result]
}

// NewReplay returns a replay that has seen no event.
func NewReplay(options Options) (*Replay, error) {
	log, err := newOffline(
		options,
		knowledge.Effector{Name: "replay", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeObserve},
	)
	if err != nil {
		return nil, err
	}
	return &Replay{log: log}, nil
}

// Answerer stands in for an effector. It returns the result of an action and how long that takes to
// come, or nil if none ever does.
type Answerer func(*knowledge.Action) (*knowledge.Result, time.Duration)

// NewRehearsal returns a replay in which actions start, and a function answers them. Nothing else reacts.
func NewRehearsal(options Options, answer Answerer) (*Replay, error) {
	r := &Replay{}
	options = onStarted(options, func(action *knowledge.Action) {
		result, delay := answer(action)
		if result != nil {
			r.answers.Set(new(timers.Timer[*knowledge.Result]), r.log.now.Add(delay), result)
		}
	})
	effector := knowledge.Effector{Name: "rehearsal", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeAct}
	log, err := newOffline(options, effector)
	if err != nil {
		return nil, err
	}
	r.log = log
	return r, nil
}

// Feed follows an event through the loop. Events must come in time order. The caller may reuse
// the event's data afterwards.
func (r *Replay) Feed(event knowledge.Event) error {
	if err := r.Advance(event.Time); err != nil {
		return err
	}
	return r.log.submit(&event)
}

// Assume adds facts, a symptom or a request as if a component had found it, so that the rules
// after it can be tried alone. The component itself knows nothing of it, and never ends it.
func (r *Replay) Assume(at time.Time, finding knowledge.Body) error {
	switch finding.(type) {
	case *knowledge.Facts, *knowledge.Symptom, *knowledge.Request:
	default:
		return fmt.Errorf("only facts, a symptom or a request can be assumed, not a %T", finding)
	}
	if err := r.Advance(at); err != nil {
		return err
	}
	return r.log.append(at, finding)
}

// Advance lets everything happen that is due before a time.
func (r *Replay) Advance(to time.Time) error {
	for {
		at, input := r.nextBefore(to)
		if input == nil {
			return nil
		}
		if err := r.log.append(at, input); err != nil {
			return err
		}
	}
}

// nextBefore takes the first answer or tick that is due before a time, or returns nil. An answer
// that comes at its very deadline is in time.
func (r *Replay) nextBefore(limit time.Time) (time.Time, knowledge.Body) {
	due, ticks := r.log.dueBefore(limit)
	if at, answers := r.answers.Next(); answers && at.Before(limit) && (!ticks || !at.After(due)) {
		result, _ := r.answers.Take()
		return at, result
	}
	if ticks {
		return due, finalTick
	}
	return limit, nil
}

// Finish ends the replay at its last event's time. Requests that wait for a round get their
// answer, but no sensor is called late: the recording stopped, and it may not have.
func (r *Replay) Finish() error {
	for r.log.position > 0 {
		if err := r.log.append(r.log.now, &knowledge.Tick{}); err != nil || len(r.log.queue) == 1 {
			return err
		}
	}
	return nil
}

// Counts returns what the monitor has made of the events so far, and the rules' trouble.
func (r *Replay) Counts() (counts monitor.Counts) {
	for _, stage := range r.log.stages {
		stage.count(&counts)
	}
	return counts
}
