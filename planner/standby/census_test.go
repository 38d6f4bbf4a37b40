package standby_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/standby"
	"github.com/mapek-project/mapek/rules"
)

func TestCountingOnlyTheChangedNodesChangesNoPlan(t *testing.T) {
	sets := []*rules.Set{builtin(t, "batch", "15m", "1m"), builtin(t, "idle-timeout", "15m", "20s")}
	spec := simtest.Cluster(t, "taurus")
	rapid.Check(t, func(r *rapid.T) {
		upTo := func(most int, name string) int { return rapid.IntRange(0, most).Draw(r, name) }
		options := loop.Options{Rules: sets[upTo(1, "rules")], Safety: budget(knowledge.Budget{
			AtOnce: upTo(3, "at_once"), WakeAtOnce: upTo(3, "wake_at_once"), KeepOn: upTo(3, "keep_on"),
			LeastOff: knowledge.Seconds(upTo(600, "least_off")), BootsPerDay: upTo(5, "boots_per_day"),
		})}
		failures := make([]fleet.Failure, upTo(6, "failures"))
		for i := range failures {
			failures[i] = fleet.Failure{
				Host: fmt.Sprint("n", upTo(9, "host")),
				At:   time.Duration(upTo(400, "at")) * time.Minute,
				For:  time.Duration(1+upTo(60, "for")) * time.Minute,
			}
		}
		plans := func(newStrategy func() planner.Strategy) (all []*knowledge.Plan) {
			world, err := batchsim.NewWorld(spec, randomLog(20), fleet.Options{})
			require.NoError(r, err)
			for _, failure := range failures {
				world.ScheduleFailure(failure)
			}
			options.Strategies = map[string]func() planner.Strategy{"standby": newStrategy}
			options.OnRecord = func(record knowledge.Record) error {
				if plan, ok := record.Body.(*knowledge.Plan); ok {
					all = append(all, plan)
				}
				return nil
			}
			require.NoError(r, loop.Simulate(t.Context(), options, world))
			return all
		}
		want := plans(standby.NewRecounting)
		require.NotEmpty(r, want)
		require.Equal(r, want, plans(standby.New))
	})
}
