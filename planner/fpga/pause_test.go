package fpga_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/fpgasim"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/workload"
)

func TestATaskOutlastsALongPause(t *testing.T) {
	spec, err := cluster.Load(write(t, "cluster.yaml", "fpga: {nodes: [{prefix: N, areas: [5]}], configurations: {A: {area: 5, load_s: 2}}}"))
	require.NoError(t, err)
	tasks, _, err := workload.LoadFPGATasks(write(t, "tasks.csv", header+"a,0,100,A,\n"))
	require.NoError(t, err)
	set, err := rules.Parse(knowledge.RuleFile{Name: "own.yaml", Text: "include: [fpga]"})
	require.NoError(t, err)
	world := fpgasim.New(spec, tasks, nil)
	start, _ := world.Next()
	var hours atomic.Int64
	live, err := loop.Start(t.Context(), loop.LiveOptions{
		Options:   loop.Options{Rules: set, Safety: knowledge.Safety{Expiry: 1800}},
		Clock:     func() time.Time { return start.Add(time.Duration(hours.Load()) * time.Hour) },
		Effectors: []loop.Effector{{Effector: knowledge.Effector{Name: "test", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeAct}}},
	})
	require.NoError(t, err)
	t.Cleanup(func() { _ = live.Close() })

	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderPause}))
	events, _ := world.Advance(start)
	require.NoError(t, live.Submit(t.Context(), events...))
	for range 20 {
		require.NoError(t, live.Settle(t.Context()))
		hours.Add(1)
		require.NoError(t, live.Tick(t.Context()))
	}
	require.NoError(t, live.Settle(t.Context()))
	plans := 0
	for record, err := range live.Decisions(t.Context(), 0) {
		require.NoError(t, err)
		decision, _ := record.Decision()
		assert.NotContains(t, decision.Reason, "given up")
		if decision.State == knowledge.Planned {
			plans++
		}
	}
	assert.Greater(t, plans, 3)
}
