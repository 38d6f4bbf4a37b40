package operate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/explain"
	"github.com/mapek-project/mapek/internal/meter"
	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// Account is the story of one decision.
type Account struct {
	// Who says on whose word its plan went ahead or not. It is empty for a symptom or a request.
	Who string `json:"who,omitempty"`
	// Chain is the decision, in each state that it went through, and then all that led to it.
	Chain []explain.Link `json:"chain"`
	// Trial is nil unless its plan has a prediction.
	Trial *meter.Trial `json:"trial,omitempty"`
}

// Decision explains the decision whose id starts with a prefix.
func (c *Console) Decision(ctx context.Context, prefix string) (*Account, error) {
	program, err := c.rules()
	if err != nil {
		return nil, err
	}
	log := &keptLog{ctx: ctx, live: c.live}
	chain, err := explain.Chain(log.tell, program, prefix)
	if err != nil {
		return nil, log.blame(err)
	}
	account := &Account{Chain: append([]explain.Link{}, chain...)}
	var plan knowledge.ID
	for _, link := range chain {
		if link.Kind != knowledge.KindPlan {
			continue
		}
		switch plan = link.ID; {
		case link.State == knowledge.Approved, link.State == knowledge.Rejected, link.Name == string(knowledge.OrderWakeAll) && account.Who == "":
			account.Who = link.Reason
		case link.State == knowledge.Awaiting:
			account.Who = "nobody has approved it"
		case account.Who == "":
			account.Who = fmt.Sprintf("the rule %s (%s), with no person asked", link.Name, link.Rule)
		}
	}
	if slices.ContainsFunc(chain, func(link explain.Link) bool { return link.Prediction != nil }) {
		account.Trial, err = c.trial(ctx, plan)
	}
	return account, err
}

func (c *Console) trial(ctx context.Context, plan knowledge.ID) (found *meter.Trial, _ error) {
	trials := meter.NewTrials(func(trial meter.Trial) {
		if trial.Plan == plan {
			found = &trial
		}
	})
	for record, err := range c.live.Records(ctx, 0) {
		if err != nil {
			return nil, err
		}
		if trials.Hear(record); found != nil && found.Measured != nil {
			break
		}
	}
	return found, nil
}

// rules returns those in force.
func (c *Console) rules() (*program.Program, error) {
	var files []knowledge.RuleFile
	c.live.Inspect(func(view *knowledge.View) {
		for file := range view.RuleFiles() {
			files = append(files, *file)
		}
	})
	set, err := rules.Parse(files...)
	if err != nil {
		return nil, err
	}
	return set.Program(), nil
}

// keptLog tells what the loop still holds of its log.
type keptLog struct {
	ctx  context.Context
	live *loop.Live
	// also hears every decision too, if it is set.
	also   func(knowledge.Decision)
	failed bool
}

var errHeardEnough = errors.New("heard enough")

// tell is an [explain.Source]. Verdicts are not logged, so it steps fresh components over the log to hear them again.
func (k *keptLog) tell(until time.Time, listener explain.Listener) error {
	inTime := func(at time.Time) bool { return until.IsZero() || !at.After(until) }
	options := loop.Options{Watched: listener.Subjects, OnRecord: func(record knowledge.Record) error {
		if decision, ok := record.Decision(); ok && inTime(record.Time) {
			if listener.Decision(decision); k.also != nil {
				k.also(decision)
			}
		}
		return k.ctx.Err()
	}}
	var err error
	if listener.Verdict == nil {
		err = k.readDecisions(options.OnRecord)
	} else {
		options.OnVerdict = func(verdict knowledge.Verdict) {
			if inTime(verdict.Time) {
				listener.Verdict(verdict, events.Place{})
			}
		}
		err = k.stepAgain(options)
	}
	k.failed = err != nil
	return err
}

func (k *keptLog) readDecisions(hear func(knowledge.Record) error) error {
	for record, err := range k.live.Decisions(k.ctx, 0) {
		if err == nil {
			err = hear(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *keptLog) stepAgain(options loop.Options) error {
	recording, sink := io.Pipe()
	exported := make(chan struct{})
	go func() {
		defer close(exported)
		sink.CloseWithError(k.live.Export(k.ctx, sink))
	}()
	found, err := loop.Verify(k.ctx, options, recording)
	recording.CloseWithError(errHeardEnough)
	<-exported
	if d := found.Difference; err == nil && d != nil {
		return fmt.Errorf("this version's %s answers record %d differently from the log, so it cannot say why", d.Component, d.Input)
	}
	return err
}

// blame tells a question with no answer from a log that could not be read.
func (k *keptLog) blame(err error) error {
	if k.failed {
		return err
	}
	return refusal{err, ErrNotFound}
}
