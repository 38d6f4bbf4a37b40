package compat_test

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/server/wakeall"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// century is the retention of every loop here. NATS ages its messages by the wall clock, and
// keeps the limit in the folder, so with the default a test would one day find nothing.
const century = 100 * 365 * 24 * time.Hour

// patience only bounds a test that would otherwise hang.
const patience = 30 * time.Second

var epoch = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// clock stands at a minute of the story until a test sets it. The nil clock is the wall's.
type clock struct{ minute atomic.Int64 }

func clockAt(minute int64) *clock {
	c := new(clock)
	c.minute.Store(minute)
	return c
}

func (c *clock) now() time.Time {
	if c == nil {
		return time.Now()
	}
	return epoch.Add(time.Duration(c.minute.Load()) * time.Minute)
}

// rig is a loop on a data folder, with the parts of the sidecar that keep files there.
// Its effectors succeed at once, except as unanswered says.
type rig struct {
	*clock
	t         *testing.T
	live      *loop.Live
	console   *console.Console
	sleepList *wakeall.SleepList

	mu   sync.Mutex
	sent []*knowledge.Action
}

// unanswered picks the one action that no effector ever answers.
func unanswered(action *knowledge.Action) bool {
	return action.Name == "notify" && action.Subject == "n1"
}

func start(t *testing.T, folder string, set *rules.Set, clock *clock) *rig {
	t.Helper()
	r := &rig{t: t, clock: clock}
	var err error
	r.console, err = console.New(folder, r.now)
	require.NoError(t, err)
	r.sleepList, err = wakeall.OpenSleepList(folder)
	require.NoError(t, err)
	safety := config.DefaultSafety()
	for i := range safety.Budgets {
		safety.Budgets[i].TolerateFailures = 0 // the story has n3 asleep, though the others could not lose a host
	}
	safety.Confirm, safety.Budgets[0].LeastOn = false, 7*60
	options := loop.LiveOptions{
		Options: loop.Options{Rules: set, Safety: safety},
		DataDir: folder, Retention: loop.Retention{LogAge: century, DecisionAge: century},
		Effectors: []loop.Effector{
			{Effector: knowledge.Effector{Name: "careful", Actions: []string{"restart"}, Mode: knowledge.ModeApprove}, Dispatcher: r},
			{Effector: knowledge.Effector{Name: "site", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeAct}, Dispatcher: r},
		},
	}
	if clock != nil {
		options.Clock = clock.now
	}
	r.live, err = loop.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = r.live.Close() })
	r.console.Attach(r.live)
	r.sleepList.Attach(r.live)
	r.console.CountSavings()
	return r
}

func (r *rig) Dispatch(ctx context.Context, action *knowledge.Action) error {
	if action.Name == knowledge.DoPowerOff {
		markSent, err := r.sleepList.Add(action)
		if err != nil {
			return err
		}
		markSent(false)
	}
	r.mu.Lock()
	r.sent = append(r.sent, action)
	r.mu.Unlock()
	if unanswered(action) {
		<-ctx.Done()
	}
	return ctx.Err()
}

// awaitSent returns an action once its effector has got it.
func (r *rig) awaitSent(name, subject string) (action *knowledge.Action) {
	r.t.Helper()
	require.Eventually(r.t, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		if i := slices.IndexFunc(r.sent, func(a *knowledge.Action) bool { return a.Name == name && a.Subject == subject }); i >= 0 {
			action = r.sent[i]
		}
		return action != nil
	}, patience, time.Millisecond, "no %s of %s was sent", name, subject)
	return action
}

func event(eventType, subject, data string) knowledge.Event {
	e := knowledge.Event{Type: eventType, Subject: subject}
	if err := json.Unmarshal([]byte(data), &e.Data); err != nil {
		panic(err)
	}
	return e
}

// at submits events at a minute of the story, and returns once all that follows from them is logged.
func (r *rig) at(minute int64, events ...knowledge.Event) {
	r.t.Helper()
	r.minute.Store(minute)
	require.NoError(r.t, r.live.Submit(r.t.Context(), events...))
	// The first tick has the analyzer repeat its requests, and the second has them planned.
	for range 2 {
		r.rest()
		require.NoError(r.t, r.live.Tick(r.t.Context()))
	}
	r.rest()
	r.console.CountSavings()
}

// rest waits until the components have nothing more to say, and the effectors have answered.
func (r *rig) rest() {
	r.t.Helper()
	open, read := map[knowledge.ID]bool{}, uint64(0)
	for deadline := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		require.NoError(r.t, r.live.Settle(r.t.Context()))
		before := read
		for record, err := range r.live.Records(r.t.Context(), read) {
			require.NoError(r.t, err)
			read = record.Position
			switch body := record.Body.(type) {
			case *knowledge.Action:
				if delete(open, body.ID); body.State == knowledge.Started && !unanswered(body) {
					open[body.ID] = true
				}
			case *knowledge.Result:
				delete(open, body.Action)
			}
		}
		if len(open) == 0 && read == before {
			return
		}
		require.True(r.t, time.Now().Before(deadline), "unanswered: %v", open)
	}
}

func (r *rig) order(command knowledge.Command) {
	r.t.Helper()
	_, err := r.console.Order(r.t.Context(), console.OrderRequest{Command: command})
	require.NoError(r.t, err)
}

func (r *rig) decisions() (decisions []knowledge.Decision) {
	r.t.Helper()
	for record, err := range r.live.Decisions(r.t.Context(), 0) {
		require.NoError(r.t, err)
		decision, _ := record.Decision()
		decisions = append(decisions, decision)
	}
	return decisions
}

// last returns the latest decision of a name about a subject, which must be in a state.
func (r *rig) last(name, subject string, state knowledge.State) knowledge.Decision {
	r.t.Helper()
	for _, decision := range slices.Backward(r.decisions()) {
		if decision.Name == name && decision.Subject == subject {
			require.Equal(r.t, state, decision.State, "%s of %s: %s", name, subject, decision.Reason)
			return decision
		}
	}
	require.FailNow(r.t, "no such decision", "%s of %s", name, subject)
	return knowledge.Decision{}
}
