package page_test

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/api"
	"github.com/mapek-project/mapek/internal/server/api/token"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const operateToken, readToken = "0perate-s3cret", "r3ad-s3cret"

// rig is a loop behind its server. Its effector does nothing, and succeeds.
type rig struct {
	tb      testing.TB
	live    *loop.Live
	console *console.Console
	server  *api.Server
	origin  string
	// hangUp stops the server.
	hangUp func()
}

type pretend struct{}

func (pretend) Dispatch(context.Context, *knowledge.Action) error { return nil }

// startRig takes a clock as the loop does: with nil, it runs and ticks on the wall clock.
func startRig(tb testing.TB, mode knowledge.Mode, set *rules.Set, clock func() time.Time) *rig {
	tb.Helper()
	return startRigIn(tb, "", mode, set, clock)
}

// startRigIn gives the console a data folder. The log is in memory all the same.
func startRigIn(tb testing.TB, folder string, mode knowledge.Mode, set *rules.Set, clock func() time.Time) *rig {
	tb.Helper()
	consoleClock := clock
	if clock == nil {
		consoleClock = time.Now
	}
	console, err := console.New(folder, consoleClock)
	require.NoError(tb, err)
	live, err := loop.Start(tb.Context(), loop.LiveOptions{
		Options: loop.Options{Rules: set, OnRecord: func(record knowledge.Record) error {
			console.Hear(record)
			return nil
		}},
		Clock:     clock,
		Effectors: []loop.Effector{{Effector: knowledge.Effector{Name: "pretend", Actions: []string{"*"}, Mode: mode}, Dispatcher: pretend{}}},
	})
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, live.Close()) })
	console.Attach(live)
	r := &rig{tb: tb, live: live, console: console}
	r.server = api.New(token.Set{operateToken: token.Read | token.Operate, readToken: token.Read, "send": token.Send}, console, zerolog.Nop())
	r.server.Attach(live)
	r.listen("127.0.0.1:0")
	return r
}

func (r *rig) listen(address string) {
	listener, err := new(net.ListenConfig).Listen(r.tb.Context(), "tcp", address)
	require.NoError(r.tb, err)
	ctx, stop := context.WithCancel(r.tb.Context())
	served := make(chan error)
	go func() { served <- r.server.Serve(ctx, listener) }()
	r.origin, r.hangUp = "http://"+listener.Addr().String(), sync.OnceFunc(func() {
		stop()
		assert.NoError(r.tb, <-served)
	})
	r.tb.Cleanup(r.hangUp)
}

func (r *rig) send(events ...knowledge.Event) {
	r.tb.Helper()
	require.NoError(r.tb, r.live.Submit(r.tb.Context(), events...))
	require.NoError(r.tb, r.live.Settle(r.tb.Context()))
	r.console.CountSavings()
}

// host reports one that is on, with its load.
func host(name, rack string, speed, percent float64) []knowledge.Event {
	hardware := &knowledge.Hardware{Cores: 8, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{
		{Speed: 0.5, Curve: knowledge.Curve{100, 130}}, {Speed: 1, Curve: knowledge.Curve{100, 200}},
	}}
	fact := knowledge.HostFact{Name: name, State: knowledge.HostOn, Speed: speed, Hardware: hardware, Labels: map[string]string{"rack": rack}}
	return []knowledge.Event{fact.Event(time.Time{}), knowledge.LoadFact{Host: name, Percent: percent, Watts: 110}.Event(time.Time{})}
}

// startLarge has 5,000 hosts in racks of 40, some in every state, and a symptom of each busy one.
func startLarge(tb testing.TB) *rig {
	tb.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "busy.yaml", Text: "symptoms: [{name: busy, on: mapek.load, when: data.percent > 50}]"})
	require.NoError(tb, err)
	r := startRig(tb, knowledge.ModeObserve, set, nil)
	r.send(largeReport()...)
	return r
}

func largeReport() (events []knowledge.Event) {
	others := []knowledge.HostState{knowledge.HostOff, knowledge.HostBooting, knowledge.HostStopping, knowledge.HostFailed}
	for i := range 5000 {
		name := fmt.Sprintf("node%04d", i)
		events = append(events, host(name, fmt.Sprint("r", i/40), 1-float64(i%7/6)/2, float64(i*37%104))...)
		if i%23 == 22 {
			events = append(events, knowledge.HostFact{Name: name, State: others[i%len(others)]}.Event(time.Time{}))
		}
	}
	return events
}
