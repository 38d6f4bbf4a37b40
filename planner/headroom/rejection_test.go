package headroom_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/plant"
)

func TestARejectedPlanIsNotProposedAgainForAnHour(t *testing.T) {
	var minutes atomic.Int64
	now := func() time.Time { return plant.Start().Add(time.Duration(minutes.Load()) * time.Minute) }
	live, err := loop.Start(t.Context(), loop.LiveOptions{
		Options: loop.Options{Rules: rules.Energy()}, Clock: now,
		Effectors: []loop.Effector{{Effector: knowledge.Effector{Name: "all", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeApprove}}},
	})
	require.NoError(t, err)
	defer func() { assert.NoError(t, live.Close()) }()
	idle := knowledge.HostFact{Name: "n1", State: knowledge.HostOn, Hardware: &knowledge.Hardware{
		Cores: 1, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}},
	}}
	awaitingAt := func(minute int64) (plans []knowledge.ID) {
		minutes.Store(minute)
		require.NoError(t, live.Submit(t.Context(), idle.Event(now()), knowledge.LoadFact{Host: "n1"}.Event(now())))
		for range 2 { // one tick repeats the request, and the next plans it
			require.NoError(t, live.Settle(t.Context()))
			require.NoError(t, live.Tick(t.Context()))
		}
		require.NoError(t, live.Settle(t.Context()))
		live.Inspect(func(view *knowledge.View) {
			for plan := range view.Awaiting() {
				plans = append(plans, plan.ID)
			}
		})
		return plans
	}
	first := awaitingAt(0)
	require.Len(t, first, 1)
	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderReject, Plan: first[0]}))
	assert.Empty(t, awaitingAt(10))
	assert.Empty(t, awaitingAt(55))
	assert.Len(t, awaitingAt(65), 1)
}
