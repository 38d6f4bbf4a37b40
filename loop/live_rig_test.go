package loop_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const heatRules = `version: 1
events:
  heat: {value: number}
symptoms:
  - {name: hot, on: heat, when: data.value > 80}
  - {name: warm, on: heat, when: 'avg(data.value, "10m") > 50', for: 5m, clear: data.value < 20, stale_after: 12m}
  - {name: silent, on: heat, absent: 20m}
requests:
  - {name: tell, on: hot, cooldown: 30m}
plans:
  - name: page
    on: tell
    steps:
      - {do: notify, with: {text: "${subject} is at ${data.value}"}}
`

// livePatience only bounds a test that would otherwise hang.
const livePatience = 30 * time.Second

var liveEpoch = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

func heat(subject string, value float64) knowledge.Event {
	return knowledge.Event{Type: "heat", Subject: subject, Data: knowledge.Data{{Name: "value", Value: knowledge.Number(value)}}}
}

func liveOptions(t testing.TB, ruleText string) loop.LiveOptions {
	t.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "heat.yaml", Text: ruleText})
	require.NoError(t, err)
	return loop.LiveOptions{Options: loop.Options{Rules: set}}
}

func startLive(t testing.TB, options loop.LiveOptions) *loop.Live {
	t.Helper()
	live, err := loop.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = live.Close() })
	return live
}

// handClock stands still until a test sets it.
type handClock struct{ sinceEpoch atomic.Int64 }

func (c *handClock) now() time.Time   { return liveEpoch.Add(time.Duration(c.sinceEpoch.Load())) }
func (c *handClock) set(to time.Time) { c.sinceEpoch.Store(int64(to.Sub(liveEpoch))) }

// settled returns the decisions of one kind, once the loop is at rest.
func settled(t *testing.T, live *loop.Live, kind knowledge.Kind) (decisions []knowledge.Decision) {
	t.Helper()
	require.NoError(t, live.Settle(t.Context()))
	for record, err := range live.Decisions(t.Context(), 0) {
		require.NoError(t, err)
		if decision, _ := record.Decision(); decision.Kind == kind {
			decisions = append(decisions, decision)
		}
	}
	return decisions
}

func inBrief(decisions []knowledge.Decision) (lines []string) {
	for _, decision := range decisions {
		lines = append(lines, decision.Name+" "+decision.Subject+" "+string(decision.State))
	}
	return lines
}

// awaitDecisions returns the decisions of one kind, once there are at least so many.
func awaitDecisions(t *testing.T, live *loop.Live, kind knowledge.Kind, count int) []knowledge.Decision {
	t.Helper()
	for deadline := time.Now().Add(livePatience); ; time.Sleep(10 * time.Millisecond) {
		decisions := settled(t, live, kind)
		if len(decisions) >= count {
			return decisions
		}
		require.True(t, time.Now().Before(deadline), "want %d, got %q", count, inBrief(decisions))
	}
}

type dispatchFunc func(context.Context, *knowledge.Action) error

func (f dispatchFunc) Dispatch(ctx context.Context, action *knowledge.Action) error {
	return f(ctx, action)
}

func pager(mode knowledge.Mode, dispatcher loop.Dispatcher) []loop.Effector {
	return []loop.Effector{{Effector: knowledge.Effector{Name: "pager", Actions: []string{"notify"}, Mode: mode}, Dispatcher: dispatcher}}
}

// neverAnswers passes on each action that it is sent.
func neverAnswers(sent chan<- *knowledge.Action) dispatchFunc {
	return func(ctx context.Context, action *knowledge.Action) error {
		sent <- action
		<-ctx.Done()
		return ctx.Err()
	}
}

func nextAction(t *testing.T, sent <-chan *knowledge.Action) *knowledge.Action {
	t.Helper()
	select {
	case action := <-sent:
		return action
	case <-time.After(livePatience):
		require.FailNow(t, "no action was sent")
		return nil
	}
}
