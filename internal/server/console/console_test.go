package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const switchRules = `events: {press: {want: string}, heat: {value: number}}
symptoms:
  - {name: up, on: press, when: data.want == "on", one_off: true}
  - {name: down, on: press, when: data.want == "off", one_off: true}
  - {name: hot, on: heat, when: data.value > 80, for: 5m, stale_after: 1m}
requests: [{name: up, on: up}, {name: down, on: down}]
plans: [{name: up, on: up, steps: [{do: power_on}]}, {name: down, on: down, steps: [{do: power_off}]}]
topology: {racked: {rack: r1, row: "1"}}
`

type dispatchFunc func(*knowledge.Action) error

func (f dispatchFunc) Dispatch(_ context.Context, action *knowledge.Action) error { return f(action) }

type rig struct {
	*Console
	t testing.TB
}

func start(t testing.TB, mode knowledge.Mode, dispatch dispatchFunc, options loop.LiveOptions) rig {
	t.Helper()
	clock := time.Now
	if options.Clock != nil {
		clock = options.Clock
	}
	console, err := New(options.DataDir, clock)
	require.NoError(t, err)
	options.Rules, err = rules.Parse(knowledge.RuleFile{Name: "switch.yaml", Text: switchRules})
	require.NoError(t, err)
	options.Effectors = []loop.Effector{{Effector: knowledge.Effector{Name: "bmc", Actions: []string{"*"}, Mode: mode}, Dispatcher: dispatch}}
	options.OnRecord = func(record knowledge.Record) error {
		console.Hear(record)
		return nil
	}
	live, err := loop.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, live.Close()) })
	console.Attach(live)
	return rig{console, t}
}

func (r rig) send(events ...knowledge.Event) {
	r.t.Helper()
	require.NoError(r.t, r.live.Submit(r.t.Context(), events...))
	require.NoError(r.t, r.live.Settle(r.t.Context()))
}

func (r rig) await(condition func(*Status) bool) *Status {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return condition(r.Status()) }, 30*time.Second, 5*time.Millisecond)
	return r.Status()
}

func text(t *testing.T, answer interface{ WriteText(io.Writer) error }) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, answer.WriteText(&page))
	return page.String()
}

func host(name string, state knowledge.HostState) knowledge.Event {
	return knowledge.HostFact{Name: name, State: state}.Event(time.Time{})
}

func press(name, want string) knowledge.Event {
	return knowledge.Event{Type: "press", Subject: name, Data: knowledge.Data{{Name: "want", Value: knowledge.String(want)}}}
}

func TestStatusShowsTrouble(t *testing.T) {
	var ahead atomic.Int64
	r := start(t, knowledge.ModeAct, func(*knowledge.Action) error { return errors.New("no\npower") }, loop.LiveOptions{
		Options: loop.Options{Safety: knowledge.Safety{BreakerFailures: 1, BreakerPause: 3600}},
		Clock:   func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	})
	r.send(host("h1", knowledge.HostOff), host("h2", knowledge.HostOff), host("h3", knowledge.HostOn), host("h4", knowledge.HostOn),
		knowledge.LoadFact{Host: "h3"}.Event(time.Time{}), press("h1", "on"))
	require.NoError(t, r.live.Tick(t.Context()))
	r.await(func(s *Status) bool { return len(s.Tripped) == 1 })
	for range 2 {
		r.send(knowledge.Event{Type: "heat", Subject: "h3", Data: knowledge.Data{{Name: "value", Value: knowledge.Number(99)}}})
		ahead.Add(int64(2 * time.Minute))
	}
	r.send(press("h2", "on"))
	require.NoError(t, r.live.Tick(t.Context()))

	page := text(t, r.await(func(s *Status) bool { return len(s.Waiting) == 1 }))
	for _, line := range []string{
		"hosts      2 on, 2 off\n", "skipped    h4: no recent load sample\n", "power_on h2: power_on has failed too often",
		"Tripped actions\n  power_on failed too often", "Hosts set aside\n  h1: ", "Slow sensors\n  hot (switch.yaml:5): 1 gap",
	} {
		assert.Contains(t, page, line)
	}
	assert.NotContains(t, page, "no\npower")
}

func TestAHostThatHasJustComeBackIsNotYetSilent(t *testing.T) {
	var ahead atomic.Int64
	r := start(t, knowledge.ModeAct, nil, loop.LiveOptions{Clock: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }})
	r.send(host("h1", knowledge.HostOn), knowledge.LoadFact{Host: "h1"}.Event(time.Time{}), host("h1", knowledge.HostOff))
	ahead.Add(int64(time.Hour))
	r.send(host("h1", knowledge.HostOn))
	assert.Empty(t, r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOn] == 1 }).Silent)

	ahead.Add(int64(time.Hour))
	r.await(func(s *Status) bool { return len(s.Silent) == 1 })
}

func TestAGlanceHasTheLabelsOfSensorsAndOfRules(t *testing.T) {
	r := start(t, knowledge.ModeObserve, nil, loop.LiveOptions{})
	r.send(knowledge.HostFact{Name: "racked", State: knowledge.HostOn, Labels: map[string]string{"row": "2"}}.Event(time.Time{}))
	assert.Equal(t, map[string]string{"rack": "r1", "row": "2"}, r.Glance().Hosts[0].Labels)
}

func TestAPrefixMustFitOnePlan(t *testing.T) {
	r := start(t, knowledge.ModeApprove, nil, loop.LiveOptions{})
	const plans = 33 // more than an id has first characters
	var events []knowledge.Event
	for i := range plans {
		events = append(events, host(fmt.Sprint("h", i), knowledge.HostOn), press(fmt.Sprint("h", i), "off"))
	}
	r.send(events...)
	status := r.await(func(s *Status) bool { return len(s.Awaiting) == plans })
	assert.Contains(t, text(t, status), "and 23 more, which --json lists")
	i := 1
	for status.Awaiting[i].ID[0] != status.Awaiting[i-1].ID[0] {
		i++
	}
	order := knowledge.Command{Order: knowledge.OrderApprove, Plan: status.Awaiting[i].ID[:1]}
	_, err := r.Order(t.Context(), OrderRequest{Command: order})
	require.ErrorIs(t, err, ErrConflict)
	assert.Len(t, r.Status().Awaiting, plans)

	inquiry, err := r.Subject(t.Context(), explain.Question{Subject: "h7"})
	require.NoError(t, err)
	assert.Contains(t, text(t, inquiry), "a plan to switch it off awaits approval")
}

func TestWakeAllWakesAHostWhoseSwitchingOffThenFails(t *testing.T) {
	sent, answer := make(chan string, 2), make(chan error)
	r := start(t, knowledge.ModeAct, func(action *knowledge.Action) error {
		if sent <- action.Name; action.Name == knowledge.DoPowerOn {
			return nil
		}
		return <-answer
	}, loop.LiveOptions{})
	r.send(host("h1", knowledge.HostOn), press("h1", "off"))
	require.Equal(t, knowledge.DoPowerOff, <-sent)
	order := knowledge.Command{Order: knowledge.OrderWakeAll}
	_, err := r.Order(t.Context(), OrderRequest{Command: order})
	assert.NoError(t, err) //nolint:testifylint // the effector must still be let go
	r.send(host("h1", knowledge.HostOff))
	answer <- errors.New("the connection broke")
	r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOn] == 1 })
}

func TestAnOldDecisionIsExplainedWithoutItsEvents(t *testing.T) {
	r := start(t, knowledge.ModeObserve, nil, loop.LiveOptions{DataDir: t.TempDir(), Retention: loop.Retention{LogBytes: 128 << 10}})
	r.send(host("h1", knowledge.HostOn), press("h1", "off"))
	id := string(r.await(func(s *Status) bool { return len(s.Latest) == 1 }).Latest[0].ID)
	fresh, err := r.Decision(t.Context(), id)
	require.NoError(t, err)
	require.Len(t, fresh.Chain, 4)
	assert.Len(t, fresh.Chain[3].Events, 1)
	assert.Empty(t, fresh.Caveat)

	old := fresh
	for deadline := time.Now().Add(time.Minute); len(old.Chain[3].Events) > 0; {
		require.True(t, time.Now().Before(deadline), "the log was never trimmed")
		var ballast strings.Builder
		for range 2000 {
			ballast.WriteString(rand.Text())
		}
		r.send(press("h2", ballast.String()))
		old, err = r.Decision(t.Context(), id)
		require.NoError(t, err)
		require.Len(t, old.Chain, 4)
	}
	assert.Contains(t, text(t, old), "are no longer kept")
	then, err := r.Subject(t.Context(), explain.Question{Subject: "h1", Rule: "down", At: old.Chain[0].Time})
	require.NoError(t, err)
	assert.Regexp(t, `(?s)it fired 1 time.*the events of that time are no longer kept`, text(t, then))
	assert.Equal(t, "the rule down (switch.yaml:7), with no person asked", old.Who)
}
