package loop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner/remote"
)

const (
	// questionsAtOnce bounds those in progress for one goal, so a strategy that hangs holds up no other.
	questionsAtOnce = 16
	// surveyLife is for how long a burst of questions shares one survey, since the loop waits for each.
	surveyLife = time.Second
)

// asker puts the planner's questions to remote strategies and logs what comes of each, for one term
// of the lease. A question's timeout counts from when its asker gets it, so a restart renews it.
type asker struct {
	live  *Live
	spawn func(func(context.Context) error)

	// These three are under the ledger's lock. Noted is the position of the last record seen.
	noted uint64
	asked map[knowledge.ID]bool
	turns map[string]chan struct{}

	surveyMu sync.Mutex
	survey   survey
}

// survey is the cluster as it was at a position of the log.
type survey struct {
	remote.Cluster
	position uint64
	taken    time.Time
}

// sentQuestion is what a remote strategy gets.
type sentQuestion struct {
	*knowledge.Question
	Time time.Time `json:"time"`
	remote.Cluster
}

func newAsker(live *Live, spawn func(func(context.Context) error)) *asker {
	return &asker{live: live, spawn: spawn, asked: map[knowledge.ID]bool{}, turns: map[string]chan struct{}{}}
}

// note starts on the questions among some records. The planner bounds how many are open.
func (a *asker) note(records []knowledge.Record) {
	for _, record := range records {
		a.noted = max(a.noted, record.Position)
		switch body := record.Body.(type) {
		case *knowledge.Answer:
			delete(a.asked, body.Question)
		case *knowledge.Question:
			if a.asked[body.ID] {
				continue
			}
			a.asked[body.ID] = true
			if a.turns[body.Goal] == nil {
				a.turns[body.Goal] = make(chan struct{}, questionsAtOnce)
			}
			turns := a.turns[body.Goal]
			a.spawn(func(ctx context.Context) error { return a.settle(ctx, body, record, turns) })
		}
	}
}

// settle logs the answer to a question. It logs nothing if it is interrupted.
func (a *asker) settle(
	ctx context.Context, question *knowledge.Question, record knowledge.Record, turns chan struct{},
) error {
	timeout := question.Timeout.Duration()
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	reply, err := a.ask(limited, question, record, turns)
	if ctx.Err() != nil {
		return nil // the next holder of the lease asks again
	}
	answer := &knowledge.Answer{Question: question.ID}
	switch {
	case errors.Is(err, bus.ErrNobody):
		subject := a.live.public.QuestionSubject(question.Goal)
		answer.Error = fmt.Sprintf("nobody listened on %s for %s", subject, timeout)
	case errors.Is(err, context.DeadlineExceeded):
		answer.Error = fmt.Sprintf("it timed out after %s", timeout)
	case err != nil:
		answer.Error = err.Error()
	case len(reply) > remote.MaxReply:
		answer.Error = fmt.Sprintf("its reply has %d bytes, and the limit is %d", len(reply), remote.MaxReply)
	default:
		answer.Text = string(reply)
	}
	intake := a.live.intake
	return unlessStopping(ctx, intake.retry(ctx, func() error { return intake.append(ctx, answer) }))
}

func (a *asker) ask(
	ctx context.Context, question *knowledge.Question, record knowledge.Record, turns chan struct{},
) ([]byte, error) {
	if a.live.public == nil {
		return nil, errors.New("no other process can reach this loop's NATS server: run it with --nats-listen")
	}
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	text, err := json.Marshal(sentQuestion{question, record.Time, a.clusterSince(record.Position)})
	if err != nil {
		return nil, err
	}
	return a.live.public.Ask(ctx, question.Goal, text)
}

// clusterSince returns the cluster as it was at a position or later.
func (a *asker) clusterSince(position uint64) remote.Cluster {
	a.surveyMu.Lock()
	defer a.surveyMu.Unlock()
	if a.survey.position < position || time.Since(a.survey.taken) > surveyLife {
		now := a.live.intake.now()
		a.live.Inspect(func(view *knowledge.View) { a.survey = survey{remote.Survey(view, now), a.noted, time.Now()} })
	}
	return a.survey.Cluster
}
