package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// keptLog tells what the loop still holds. Decisions are kept for longer than the events behind them.
type keptLog struct {
	ctx  context.Context
	live *loop.Live
	// also hears every decision and order too, if it is set.
	also   func(knowledge.Record)
	caveat string
	failed bool
}

// tell is an [explain.Source].
func (k *keptLog) tell(until time.Time, listener explain.Listener) (err error) {
	defer func() { k.failed = err != nil }()
	inTime := func(at time.Time) bool { return until.IsZero() || !at.After(until) }
	var heard uint64
	hear := func(record knowledge.Record) {
		heard = record.Position
		if decision, ok := record.Entry(); ok && inTime(record.Time) {
			listener.Decision(decision)
			if k.also != nil {
				k.also(record)
			}
		}
	}
	if listener.Verdict == nil {
		return k.decisionsBetween(0, math.MaxUint64, hear)
	}
	// Verdicts are not logged, so fresh components go over the log to give them again.
	found, err := k.stepAgain(loop.Options{
		Watched: listener.Subjects,
		OnVerdict: func(verdict knowledge.Verdict) {
			if inTime(verdict.Time) {
				listener.Verdict(verdict, events.Place{})
			}
		},
		OnRecord: func(record knowledge.Record) (err error) {
			if record.Position > heard+1 {
				k.caveat = "events and measurements from before " + clock(record.Time) + " are no longer kept"
				err = k.decisionsBetween(heard, record.Position, hear)
			}
			hear(record)
			return err
		},
	})
	if found.Difference != nil {
		k.caveat = fmt.Sprintf("this version would answer record %d differently, "+
			"so from there on some measurements may be missing", found.Difference.Input)
	}
	if err != nil || found.Records > 0 {
		return err
	}
	return k.decisionsBetween(heard, math.MaxUint64, hear)
}

func (k *keptLog) decisionsBetween(after, before uint64, hear func(knowledge.Record)) error {
	for record, err := range k.live.Timeline(k.ctx, after) {
		if err != nil || record.Position >= before {
			return err
		}
		hear(record)
	}
	return nil
}

func (k *keptLog) stepAgain(options loop.Options) (loop.Verification, error) {
	recording, sink := io.Pipe()
	exported := make(chan error)
	go func() {
		err := k.live.Export(k.ctx, sink)
		sink.CloseWithError(err)
		exported <- err
	}()
	found, err := loop.Verify(k.ctx, options, recording)
	recording.CloseWithError(io.ErrClosedPipe) // which ends an export that is no longer read
	if failure := <-exported; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return found, failure
	}
	return found, err
}

// consult puts a question to the log. It starts again if the reading fails, as it does when the
// oldest part is trimmed meanwhile. Any other error says that the question has no answer.
func (c *Console) consult(ctx context.Context, ask func(*keptLog) error) (err error) {
	const attempts = 3
	for range attempts {
		log := &keptLog{ctx: ctx, live: c.live}
		err = ask(log)
		if err == nil {
			return nil
		} else if !log.failed {
			return refusal{err, ErrNotFound}
		}
	}
	return err
}

// trial returns a plan's, or nil if the log no longer holds the plan.
func (k *keptLog) trial(plan knowledge.ID) (found *savings.Trial, _ error) {
	trials := savings.NewTrials(func(trial savings.Trial) {
		if trial.Plan == plan {
			found = &trial
		}
	})
	for record, err := range k.live.Records(k.ctx, 0) {
		k.failed = err != nil
		if k.failed {
			return nil, err
		}
		trials.Hear(record)
		if found != nil && found.Measured != nil {
			break
		}
	}
	return found, nil
}
