package inventory

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

func TestADeadBMCHoldsUpNoOtherHost(t *testing.T) {
	r := newRoom(t, "n1", "n2")
	r.tasks = []connector.Task{pinned("db", "n1")}
	r.settings.Connectors[1].Timeout = time.Hour
	r.onRead = func(ctx context.Context, host string) {
		if host == "n1" {
			<-ctx.Done()
		}
	}
	r.start(rules.Energy())
	r.await("n2 is off, and its BMC has said so", func(view *knowledge.View) bool {
		return view.Host("n2") != nil && view.Host("n2").State == knowledge.HostOff && view.Power("n2").Watts == 7
	})
}

func TestAReadingThatAnActionHasOvertakenIsTakenAgain(t *testing.T) {
	r := newRoom(t, "n1")
	r.settings.Connectors = r.settings.Connectors[1:]
	r.settings.Connectors[0].Hosts.Names = []string{"n1"}
	s := r.inventory()
	var overtaken atomic.Bool
	r.onRead = func(ctx context.Context, host string) {
		if !overtaken.Swap(true) {
			effector, _ := s.Performer(knowledge.DoPowerOff)
			assert.NoError(t, effector.Dispatcher.Dispatch(ctx, &knowledge.Action{Header: knowledge.Header{Name: knowledge.DoPowerOff, Subject: host}}))
		}
	}
	var told []knowledge.Event
	meter := s.Join(func(context.Context, func(*knowledge.View)) error { return nil })[0]
	for range 2 {
		require.NoError(t, meter.Turn(t.Context(), func(events []knowledge.Event) error { told = append(told, events...); return nil }))
	}
	require.NotEmpty(t, told)
	assert.Equal(t, knowledge.String("off"), told[0].Data.Get("state"))
}

func TestANewLoopKeepsTheCordonOfANodeThatItsSchedulerHasYetToMiss(t *testing.T) {
	r := newRoom(t, "n1")
	r.nodes["n1"].Labels, r.power["n1"] = map[string]string{knowledge.LabelCordoned: "true"}, knowledge.HostOff
	slow := make(chan struct{})
	r.onRead = func(ctx context.Context, _ string) {
		select {
		case <-slow:
		case <-ctx.Done():
		}
	}
	r.start(noRules(t))
	r.awaitSurveys(5)
	close(slow)
	require.Empty(t, r.sent())
	r.awaitState("n1", knowledge.HostStopping)
}

func TestADeviceThatServesNoHostFailsOnceTheHostsAreKnown(t *testing.T) {
	r := newRoom(t, "other")
	followers := r.inventory().Join(func(_ context.Context, look func(*knowledge.View)) error {
		look(knowledge.NewView())
		return nil
	})
	scheduler, bmc := followers[0], followers[1]
	discard := func([]knowledge.Event) error { return nil }
	require.ErrorIs(t, bmc.Turn(t.Context(), discard), sensors.ErrNothingToRead)
	require.NoError(t, scheduler.Turn(t.Context(), discard))
	require.ErrorIs(t, bmc.Turn(t.Context(), discard), errServesNoHost)

	r.nodes["n1"] = &connector.Node{Name: "n1", State: knowledge.HostOn, Cores: 4}
	require.NoError(t, scheduler.Turn(t.Context(), discard))
	require.NoError(t, bmc.Turn(t.Context(), discard))
}
