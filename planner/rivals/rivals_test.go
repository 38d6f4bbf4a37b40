package rivals_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/rivals"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/workload"
)

var all = []string{"first-fit", "wpm", "thr-mmt", "lr-mmt"}

func builtin(tb testing.TB, name string) *rules.Set {
	tb.Helper()
	file, ok := rules.Builtin(name)
	require.True(tb, ok)
	set, err := rules.Parse(file)
	require.NoError(tb, err)
	return set
}

// twoKinds is a cluster of the benchmark's hosts: the even ones are G4s and the odd ones G5s.
func twoKinds(hosts int) string {
	return fmt.Sprintf(`types:
  g4: {cores: 2, core_mips: 1860, watts: [86, 117]}
  g5: {cores: 2, core_mips: 2660, watts: [93.7, 135]}
hosts: [{prefix: h, count: %d, types: [g4, g5]}]`, hosts)
}

// alike is a cluster whose hosts have 4,000 MIPS each, and whatever else is given.
func alike(hosts int, more string) string {
	return fmt.Sprintf("types: {a: {cores: 2, core_mips: 2000, watts: [100, 200]%s}}\nhosts: [{prefix: h, count: %d, types: [a]}]", more, hosts)
}

// rows returns the lines of the actions CSV for one action.
func rows(run *simtest.Run, action string) (found []string) {
	for row := range strings.FieldsSeq(run.Actions) {
		if strings.Contains(row, ","+action+",") {
			found = append(found, row)
		}
	}
	return found
}

func TestFirstFitPacksByReservationAndNeverMoves(t *testing.T) {
	run := simtest.Simulate(t, builtin(t, "first-fit"), simtest.Cluster(t, twoKinds(3)), simtest.Services(4, time.Hour, simtest.Steady(10)))
	assert.Equal(t, []string{"0,place,t0,h0", "0,place,t1,h0", "0,place,t2,h0", "0,place,t3,h1"}, rows(run, "place"))
	assert.Equal(t, []string{"0,power_off,,h2"}, rows(run, "power_off"))
	assert.Zero(t, run.Migrations)
}

// For a task of 1,000 MIPS an empty G4 scores 4.167 and an empty G5 3.882, which doubles with the second task.
func TestWPMTakesTheLeastWattsPerMIPS(t *testing.T) {
	run := simtest.Simulate(t, builtin(t, "wpm"), simtest.Cluster(t, twoKinds(2)), simtest.Services(3, time.Hour, simtest.Steady(900)))
	assert.Equal(t, []string{"0,place,t0,h1", "0,place,t1,h0", "0,place,t2,h1"}, rows(run, "place"))
}

func TestWPMEmptiesOnlyHostsUnderFifteenPercent(t *testing.T) {
	for demand, hostsOn := range map[knowledge.MIPS]int{590: 1, 610: 2} {
		run := simtest.Simulate(t, builtin(t, "wpm"), simtest.Cluster(t, alike(2, "")), simtest.Services(2, time.Hour, simtest.Steady(demand)))
		assert.Equal(t, hostsOn, run.HostsOn, demand)
	}
}

// rising lets four tasks settle on one host, and from the 12th sample on raises each by a step a sample, up to a top.
func rising(step, top knowledge.MIPS) *workload.Workload {
	return simtest.Services(4, 3*time.Hour, func(_ int, at time.Duration) knowledge.MIPS {
		return min(300+step*knowledge.MIPS(max(at/simtest.Interval-11, 0)), top)
	})
}

func TestThresholdRelievesAboveEightyPercent(t *testing.T) {
	for top, boots := range map[knowledge.MIPS]int{790: 0, 810: 1} {
		run := simtest.Simulate(t, builtin(t, "thr-mmt"), simtest.Cluster(t, alike(2, "")), rising(1000, top))
		assert.Equal(t, boots, run.Boots, top)
		assert.Equal(t, 1+boots, run.HostsOn, top)
	}
}

func TestTheTaskWithTheLeastMemoryLeaves(t *testing.T) {
	load := rising(1000, 810)
	load.Tasks[2].Reservation.Memory = 500
	moves := rows(simtest.Simulate(t, builtin(t, "thr-mmt"), simtest.Cluster(t, alike(2, "")), load), "migrate")
	assert.Contains(t, moves[len(moves)-1], "3900,migrate,t2,")
}

// Load climbs 5 points a sample. At 80 %, the 22nd sample, the line points to 85 %, and 1.2 times that fills the host.
func TestRegressionActsOnTheTrend(t *testing.T) {
	wakes := rows(simtest.Simulate(t, builtin(t, "lr-mmt"), simtest.Cluster(t, alike(2, "")), rising(50, 800)), "power_on")
	require.NotEmpty(t, wakes)
	assert.Contains(t, wakes[0], "6600,power_on")
}

func TestPlansArePricedButNeverOverruled(t *testing.T) {
	spec := simtest.Cluster(t, alike(2, ", boot: {seconds: 100, joules: 9000000}"))
	run := simtest.Simulate(t, builtin(t, "first-fit"), spec, simtest.Services(1, time.Hour, simtest.Steady(10)))
	plans := run.Find(knowledge.KindPlan, knowledge.Planned)
	sleep := plans[len(plans)-1]
	require.Equal(t, "h1", sleep.Subject)
	assert.Greater(t, sleep.Prediction.Chosen.Cost, sleep.Prediction.Nothing.Cost)
	assert.Equal(t, 1, run.HostsOn)
}

func TestMemoryIsRespectedAndAnOversizedTaskStillRuns(t *testing.T) {
	load := simtest.Services(6, 2*time.Hour, simtest.Steady(20))
	load.Tasks[0].Reservation.MIPS = 9000
	for _, name := range all {
		run := simtest.Simulate(t, builtin(t, name), simtest.Cluster(t, alike(5, ", memory_mb: 2000, transfer_mb_per_s: 100")), load)
		assert.Len(t, rows(run, "place"), 6, name)
		assert.Empty(t, run.Find(knowledge.KindPlan, knowledge.Failed), name)
		assert.GreaterOrEqual(t, run.HostsOn, 3, name)
	}
}

func TestTwoRulesAboutOneHostMoveATaskOnce(t *testing.T) {
	once, spec := builtin(t, "thr-mmt"), simtest.Cluster(t, alike(2, ""))
	twice := simtest.Rules(t, once, "plans:", "plans:\n  - {name: again, on: review_host, strategy: thr-mmt, goal: review}")
	assert.Equal(t, simtest.Simulate(t, once, spec, rising(1000, 810)).Actions, simtest.Simulate(t, twice, spec, rising(1000, 810)).Actions)
}

func TestConstraintsHold(t *testing.T) {
	load := simtest.Services(3, 2*time.Hour, simtest.Steady(20))
	for i := range load.Tasks {
		load.Tasks[i].Labels = map[string]string{knowledge.LabelApart: "replicas"}
	}
	for _, name := range all {
		assert.Equal(t, 3, simtest.Simulate(t, builtin(t, name), simtest.Cluster(t, alike(4, "")), load).HostsOn, name)
	}
}

func TestAWrongGoalOrSettingIsRefused(t *testing.T) {
	require.ErrorContains(t, rivals.FirstFit().Check("empty", nil), `no goal "empty"`)
	require.ErrorContains(t, rivals.WPM().Check("empty", knowledge.Data{{Name: "below"}}), `no setting "below"`)
}

// firstSamples returns a folder with the beginning of each trace of another.
func firstSamples(t *testing.T, folder string, samples int) string {
	t.Helper()
	traces, err := os.ReadDir(folder)
	require.NoError(t, err)
	short := t.TempDir()
	for _, trace := range traces {
		text, err := os.ReadFile(filepath.Join(folder, trace.Name()))
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(filepath.Join(short, trace.Name()), bytes.Join(bytes.Fields(text)[:samples], []byte("\n")), 0o600))
	}
	return short
}

func TestTheRefereeAgreesOnARealDay(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates whole days")
	}
	day := testenv.Shared(t, "data/planetlab/20110303")
	night := firstSamples(t, day, 24)
	for _, c := range []struct{ strategy, cluster, traces string }{
		{"first-fit", "slow-boot", night}, {"wpm", "slow-boot", night}, {"thr-mmt", "slow-boot", night}, {"lr-mmt", "classic", day},
	} {
		t.Run(c.strategy, func(t *testing.T) {
			t.Parallel()
			load, err := workload.Load(c.traces)
			require.NoError(t, err)
			run := simtest.Simulate(t, builtin(t, c.strategy), simtest.Cluster(t, c.cluster), load)
			scored := run.Referee(t, c.cluster, c.traces)
			assert.InEpsilon(t, scored.EnergyKWh, run.EnergyKWh, 0.001)
			assert.InDelta(t, scored.UnservedPercent, run.UnservedPercent, 0.001)
			assert.Equal(t, scored.Migrations, run.Migrations)
			assert.Empty(t, run.Find(knowledge.KindPlan, knowledge.Failed))
			if c.strategy == "lr-mmt" {
				assert.InEpsilon(t, 221.4, run.EnergyKWh, 0.1, "CloudSim's figure for this day")
			}
		})
	}
}

func TestRegressionKeepsHistoriesOnlyWhileARuleNamesIt(t *testing.T) {
	view, regression := knowledge.NewView(), rivals.RegressionMMT()
	strategies := map[string]planner.Strategy{"lr-mmt": regression, "thr-mmt": rivals.ThresholdMMT()}
	p, err := planner.New(view, builtin(t, "thr-mmt"), strategies)
	require.NoError(t, err)
	sample := &knowledge.Facts{
		Tasks: []knowledge.TaskFact{{Name: "web", State: knowledge.TaskWaiting}},
		Usage: []knowledge.UsageFact{{Task: "web", MIPS: 100}},
	}
	for _, name := range []string{"thr-mmt", "lr-mmt", "thr-mmt"} {
		for _, body := range []knowledge.Body{builtin(t, name).Record(), sample} {
			record := knowledge.Record{Body: body}
			view.Apply(record)
			require.NoError(t, p.Step(record, knowledge.NewOutbox(view)))
		}
		learnt, err := regression.(planner.Stateful).Snapshot()
		require.NoError(t, err)
		assert.Equal(t, name == "lr-mmt", bytes.Contains(learnt, []byte("web")), "under %s", name)
	}
}
