package headroom_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// heldSteps lists the steps that waited for a limit, other than wakes and migrations that queued behind others.
func heldSteps(run *simtest.Run) (held []string) {
	queued := map[knowledge.ID]bool{}
	for _, action := range run.Find(knowledge.KindAction, knowledge.Waiting) {
		queue := queues[action.Name]
		switch {
		case queue != nil && queue.MatchString(action.Reason):
			queued[action.ID] = true
		case queued[action.ID] && drainsAtOnce.MatchString(action.Reason):
			// That limit is a share of the running hosts, and some went off while the migration queued.
		default:
			held = append(held, action.Time.Sub(plant.Start()).String()+" "+action.Name+" "+action.Subject+": "+action.Reason)
		}
	}
	return held
}

// queues match the reasons of the actions that take turns.
var queues = map[string]*regexp.Regexp{
	knowledge.DoPowerOn: regexp.MustCompile(`wakes \d+ `),
	knowledge.DoMigrate: regexp.MustCompile(`its limit of (incoming|outgoing) migrations`),
}

var drainsAtOnce = regexp.MustCompile(`drains \d+ at once`)

func TestUnderTheDefaultLimitsNoStepWaitsForOne(t *testing.T) {
	runs := rapid.Custom(func(r *rapid.T) *simtest.Run {
		spec, load := randomWorld(t, r)
		// With slower moves and boots, load would change under a plan, which no planner can know.
		for _, host := range spec.Hosts {
			host.Hardware.TransferRate = 1000
			host.Hardware.Boot.Duration = 60
		}
		return simtest.SimulateWithin(t, config.DefaultSafety(), rules.Energy(), spec, load)
	})
	switchedOff := 0
	for seed := range 20 {
		run := runs.Example(seed)
		assert.Empty(t, heldSteps(run), "seed %d", seed)
		switchedOff += len(stops(run))
	}
	assert.Greater(t, switchedOff, 100)
}

// stops lists the switchings off of a run, each as its time and host.
func stops(run *simtest.Run) (stops []string) {
	for _, action := range run.Find(knowledge.KindAction, knowledge.Started) {
		if action.Name == knowledge.DoPowerOff {
			stops = append(stops, action.Time.Sub(plant.Start()).String()+" "+action.Subject)
		}
	}
	return stops
}

func TestAScarceBudgetGoesToWhatSavesMostAsSoonAsItFrees(t *testing.T) {
	spec := simtest.Cluster(t, `types:
  a: {cores: 4, core_mips: 1000, watts: [100, 200], stop: {seconds: 20, watts: 100}}
  b: {cores: 4, core_mips: 1000, watts: [300, 400], stop: {seconds: 20, watts: 100}}
  c: {cores: 4, core_mips: 1000, watts: [200, 300], stop: {seconds: 20, watts: 100}}
hosts: [{prefix: h, count: 4, types: [a, a, b, c]}]`)
	for reason, test := range map[string]struct {
		budget knowledge.Budget
		want   []string
	}{
		"switches off 1 at once":     {knowledge.Budget{AtOnce: 1}, []string{"0s h2", "20s h3", "40s h1"}},
		"switches off 2 in a minute": {knowledge.Budget{PerMinute: knowledge.Quota{Hosts: 2}}, []string{"0s h2", "0s h3", "1m0s h1"}},
		"keeps a host on for 7m":     {knowledge.Budget{LeastOn: 420}, []string{"7m0s h2", "7m0s h3", "7m0s h1"}},
		"keeps 3 on":                 {knowledge.Budget{KeepOn: 3}, []string{"0s h2"}},
	} {
		safety := knowledge.Safety{Budgets: []knowledge.Budget{test.budget}}
		run := simtest.SimulateWithin(t, safety, rules.Energy(), spec, simtest.Services(1, time.Hour, simtest.Steady(100)))
		assert.Equal(t, test.want, stops(run), reason)
		assert.Empty(t, heldSteps(run), reason)
		assert.Contains(t, run.Find(knowledge.KindPlan, knowledge.Declined)[0].Reason, reason)
	}
}

func TestPlanetLabDaysMeetTheTargetsUnderTheDefaultLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates whole days")
	}
	folder := testenv.Shared(t, "data/planetlab")
	days, err := os.ReadDir(folder)
	require.NoError(t, err)
	var energy, unserved float64
	for _, day := range days {
		path := filepath.Join(folder, day.Name())
		load, err := workload.Load(path)
		require.NoError(t, err)
		run := simtest.SimulateWithin(t, config.DefaultSafety(), rules.Energy(), simtest.Cluster(t, "slow-boot"), load)
		score := run.Referee(t, "slow-boot", path)
		t.Logf("%s: %.1f kWh, %.3f %% unserved, %d migrations", day.Name(), score.EnergyKWh, score.UnservedPercent, score.Migrations)
		assert.Empty(t, heldSteps(run), day.Name())
		assert.LessOrEqual(t, score.Migrations, 2500, day.Name())
		energy += score.EnergyKWh / float64(len(days))
		unserved += score.UnservedPercent / float64(len(days))
	}
	assert.LessOrEqual(t, energy, 170.0)
	assert.LessOrEqual(t, unserved, 0.25)
}

func TestTheTaskOfAFailedHostStartsAsSoonAsAnotherMayBeWoken(t *testing.T) {
	spec := simtest.Cluster(t, hosts(2, "")+"\nfailures: [{host: h0, at: 1m, for: 10h}]")
	safety := knowledge.Safety{Budgets: []knowledge.Budget{{Name: "all", LeastOff: 100}}}
	run := simtest.SimulateWithin(t, safety, rules.Energy(), spec, simtest.Services(1, time.Hour, simtest.Steady(100)))
	assert.Contains(t, run.Actions, "100,power_on,,h1")
	declined := run.Find(knowledge.KindPlan, knowledge.Declined)
	task := slices.IndexFunc(declined, func(plan knowledge.Decision) bool { return plan.Subject == "t0" })
	assert.Contains(t, declined[task].Reason, `it waits for h1, as budget "all" keeps a host off`)
	assert.Equal(t, []string{"install", "start", "install", "start"}, run.Did("t0"))
	assert.Empty(t, heldSteps(run))
}

func TestNoNewWorkWaitsForABootThatIsOverdue(t *testing.T) {
	for after, want := range map[time.Duration]string{time.Minute: "put y on n1", 10 * time.Minute: "put y on n2"} {
		c := newPods(t, knowledge.Budget{})
		c.node("n1", knowledge.HostOff, 4, "a")
		c.node("n2", knowledge.HostOff, 4, "a")
		c.pod("x", "", 1, "a")
		require.Equal(t, []string{"put x on n1"}, c.ask("find_node", "x"))
		c.node("n1", knowledge.HostBooting, 4, "a")
		c.now = c.now.Add(after)
		c.pod("y", "", 1, "a")
		assert.Contains(t, c.ask("find_node", "y"), want)
	}
}
