package loop_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/workflowsim"
	"github.com/mapek-project/mapek/internal/taskgraph"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const (
	wake, hold, sleep = knowledge.OrderWake, knowledge.OrderHold, knowledge.OrderSleep
	drain, release    = knowledge.OrderDrain, knowledge.OrderRelease
	powerTest         = knowledge.OrderPowerTest
	hostOn, hostOff   = knowledge.HostOn, knowledge.HostOff
)

func builtinRules(t *testing.T, name string) *rules.Set {
	t.Helper()
	return storedRules(t, "include: ["+name+"]")
}

func storedRules(t *testing.T, text string) *rules.Set {
	t.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "orders.yaml", Text: text})
	require.NoError(t, err)
	return set
}

// packed returns a loop with the default limits, once it has packed a cluster as far as they allow.
func packed(t *testing.T, set *rules.Set, world placingWorld) *operator {
	t.Helper()
	o := operate(t, loop.Options{Rules: set, Safety: config.DefaultSafety()}, world)
	o.pass(40 * time.Minute)
	require.NotEmpty(t, o.hosts(hostOff))
	return o
}

// inEachCluster runs a test on six packed hosts with six tasks, for each placement and with a rival strategy.
func inEachCluster(t *testing.T, test func(t *testing.T, o *operator)) {
	t.Helper()
	for _, migration := range []string{"live", "cold"} {
		t.Run(migration, func(t *testing.T) {
			test(t, packed(t, rules.Energy(), machines(t, migration, lightLoad(6))))
		})
	}
	t.Run("rival", func(t *testing.T) {
		test(t, packed(t, builtinRules(t, "thr-mmt"), machines(t, "live", lightLoad(6))))
	})
	t.Run("kubernetes", func(t *testing.T) {
		test(t, packed(t, builtinRules(t, "kubernetes"), newTroubled(t, 0, 6, 12, map[time.Duration]int{0: 6})))
	})
}

func concerning(host string, actions []string) []string {
	return slices.DeleteFunc(slices.Clone(actions), func(action string) bool {
		return !strings.HasSuffix(action, " "+host) || strings.HasPrefix(action, "soft_")
	})
}

func TestAHostGoesThroughMaintenanceAndComesBack(t *testing.T) {
	inEachCluster(t, func(t *testing.T, o *operator) {
		host, running := o.hosts(hostOn)[0], len(o.hosts(hostOn))
		order := o.carryOut(drain, host)
		assert.Equal(t, " by ops: a test", order.Signature())
		assert.Zero(t, o.tasksOn(host))
		assert.Empty(t, concerning(host, o.pass(time.Hour)), "it stays on and closed")
		assert.Equal(t, 6, o.runningTasks())
		assert.Zero(t, o.tasksOn(host))
		assert.Len(t, o.hosts(hostOn), running+1, "another host has taken its place in the reserve")
		assert.Equal(t, o.view.UsesCordons(), o.view.Host(host).Cordoned())

		o.carryOut(sleep, host)
		o.give(knowledge.OrderWakeAll)
		assert.Empty(t, concerning(host, o.pass(20*time.Minute)))
		assert.Equal(t, []string{host}, o.hosts(hostOff))

		o.carryOut(wake, host)
		assert.Equal(t, o.view.UsesCordons(), o.view.Host(host).Cordoned(), "it is still drained")
		o.give(release, host)
		assert.Equal(t, knowledge.Released, o.latest(drain, host).State)
		o.pass(time.Minute)
		assert.False(t, o.view.Standing(o.view.Host(host), o.now).Service().Blocks())
	})
}

func TestAHeldHostStaysOnUntilItsTimeIsUp(t *testing.T) {
	inEachCluster(t, func(t *testing.T, o *operator) {
		host, running := o.hosts(hostOff)[0], len(o.hosts(hostOn))
		given := o.now
		o.command(knowledge.Command{Order: hold, Hosts: []string{host}, For: 7201})
		o.await(hold, host, knowledge.Stands)
		assert.False(t, o.view.Host(host).Cordoned())
		require.ErrorContains(t, o.check(sleep, host), "it is held on; release it first")
		assert.Empty(t, concerning(host, o.pass(105*time.Minute)))

		order := o.await(hold, host, knowledge.Expired)
		assert.Equal(t, given.Add(7201*time.Second), order.Ended)
		o.pass(time.Hour)
		assert.Len(t, o.hosts(hostOn), running)
	})
}

func TestASleepEmptiesAHostOntoThoseThatRun(t *testing.T) {
	inEachCluster(t, func(t *testing.T, o *operator) {
		host := o.hosts(hostOn)[0]
		err := o.check(sleep, host)
		require.ErrorIs(t, err, executor.ErrImpossible)
		require.ErrorContains(t, err, "keeps room for the tasks of any one host")

		o.carryOut(hold, o.hosts(hostOff)[0])
		before := len(o.sent)
		o.carryOut(sleep, host)
		assert.Equal(t, hostOff, o.view.Host(host).State)
		assert.NotContains(t, strings.Join(o.sent[before:], " "), knowledge.DoPowerOn)
		o.pass(10 * time.Minute)
		assert.Equal(t, 6, o.runningTasks())
	})
}

func TestAPowerTestTimesTheStopAndTheBootWhateverTheWearLimits(t *testing.T) {
	o := packed(t, rules.Energy(), machines(t, "live", lightLoad(6)))
	host := o.hosts(hostOff)[0]
	order := o.carryOut(powerTest, host)
	assert.Equal(t, [2]knowledge.Seconds{0, 90}, [2]knowledge.Seconds{order.Stop, order.Boot}, "it was off")

	order = o.carryOut(powerTest, host)
	assert.Equal(t, [2]knowledge.Seconds{30, 90}, [2]knowledge.Seconds{order.Stop, order.Boot})
	assert.Equal(t, 2*time.Minute, order.Ended.Sub(order.Since), "neither least_on nor least_off held it")
	assert.Empty(t, concerning(host, o.pass(9*time.Minute)), "least_on holds the loop")
}

func TestADrainNamesWhatCannotMoveAndMovesTheRest(t *testing.T) {
	safety := config.DefaultSafety()
	safety.Protected = []knowledge.Selector{{Names: []string{"t0"}}}
	o := operate(t, loop.Options{Rules: rules.Energy(), Safety: safety}, machines(t, "cold", lightLoad(8)))
	o.pass(40 * time.Minute)
	host := o.view.Task("t0").Host
	require.Greater(t, o.tasksOn(host), 1)
	require.ErrorContains(t, o.check(sleep, host), "t0 stays, as it is protected; drain it first")

	o.give(drain, host)
	o.give(sleep, host)
	o.pass(time.Hour)
	assert.Equal(t, 1, o.tasksOn(host))
	assert.Equal(t, "t0 stays, as it is protected", o.await(drain, host, knowledge.Waiting).Detail)
	assert.Contains(t, o.await(sleep, host, knowledge.Waiting).Detail, "t0 stays")
}

func TestADrainThatFindsNoRoomGoesOnOnceThereIsSome(t *testing.T) {
	o := packed(t, rules.Energy(), machines(t, "live", lightLoad(8)))
	busy := o.hosts(hostOn)[:2]
	others := slices.Concat(o.hosts(hostOn)[2:], o.hosts(hostOff))
	o.give(drain, others...)
	o.give(drain, busy[0])
	assert.Contains(t, o.await(drain, busy[0], knowledge.Waiting).Detail, "no other host can take")
	assert.Empty(t, concerning(others[len(others)-1], o.pass(time.Hour)))

	o.give(release, others[len(others)-1])
	o.await(drain, busy[0], knowledge.Stands)
	assert.Equal(t, 4, o.tasksOn(others[len(others)-1]))
}

func TestASleepWithNoRoomOnTheRunningHostsFailsAndChangesNothing(t *testing.T) {
	o := operate(t, loop.Options{Rules: rules.Energy()}, machines(t, "live", lightLoad(8)))
	o.pass(40 * time.Minute)
	host := o.hosts(hostOn)[0]
	o.give(sleep, host)
	assert.Contains(t, o.await(sleep, host, knowledge.Failed).Detail, "no other running host can take")
	assert.Empty(t, o.pass(10*time.Minute))
}

func TestOrdersNeedNoRulesNoApprovalAndNoResume(t *testing.T) {
	safety := config.DefaultSafety()
	safety.Modes = []knowledge.ModeLimit{{Mode: knowledge.ModeApprove, Actions: []string{"power_off", "migrate"}}}
	o := operate(t, loop.Options{Rules: rules.Energy(), Safety: safety}, machines(t, "live", lightLoad(6)))
	o.pass(20 * time.Minute)
	require.NotEmpty(t, slices.Collect(o.view.Awaiting()))
	o.give(knowledge.OrderPause)
	hosts := o.hosts(hostOn)
	o.carryOut(drain, hosts[0])
	o.carryOut(sleep, hosts[1])
	o.carryOut(powerTest, hosts[0])
	assert.Equal(t, []string{hosts[1]}, o.hosts(hostOff))

	o = operate(t, loop.Options{Rules: storedRules(t, heatRules)}, newTroubled(t, 0, 3, 2, map[time.Duration]int{0: 3}))
	o.pass(10 * time.Minute)
	o.carryOut(sleep, "n0")
	o.carryOut(drain, "n1")
	assert.Equal(t, 3, o.tasksOn("n2"))
}

func TestAnObservingLoopSaysThatAnOrderChangesNothing(t *testing.T) {
	safety := knowledge.Safety{Modes: []knowledge.ModeLimit{{Mode: knowledge.ModeObserve}}}
	o := operate(t, loop.Options{Rules: rules.Energy(), Safety: safety}, machines(t, "live", lightLoad(1)))
	o.pass(time.Minute)
	for _, order := range []knowledge.Order{wake, hold, sleep, drain, powerTest} {
		o.give(order, "h1")
		assert.Equal(t, knowledge.Observed, o.latest(order, "h1").State)
	}
	assert.Empty(t, o.sent)
}

func TestManyHostsAreSwitchedAtTheBudgetsPaceAndNeverPastTheReserve(t *testing.T) {
	safety := knowledge.Safety{Budgets: []knowledge.Budget{{Name: "all", AtOnce: 2, WakeAtOnce: 1, KeepOn: 2}}}
	o := operate(t, loop.Options{Rules: storedRules(t, heatRules), Safety: safety}, machines(t, "live", lightLoad(1)))
	o.pass(time.Minute)
	hosts := o.hosts(hostOn)
	require.ErrorContains(t, o.check(sleep, hosts[:5]...), "sleep of h4 is refused: with the hosts before it off")

	o.give(sleep, hosts[:4]...)
	require.ErrorContains(t, o.check(sleep, hosts[4]), "keeps 2 on")
	given := o.now
	for _, host := range hosts[:4] {
		o.await(sleep, host, knowledge.Done)
	}
	assert.Equal(t, 2*30*time.Second, o.now.Sub(given))

	o.give(wake, hosts[:4]...)
	given = o.now
	for _, host := range hosts[:4] {
		o.await(wake, host, knowledge.Done)
	}
	assert.Equal(t, 4*90*time.Second, o.now.Sub(given))
}

func TestAHoldBringsBackAHostThatIsShuttingDown(t *testing.T) {
	o := packed(t, rules.Energy(), machines(t, "live", lightLoad(6)))
	host := o.hosts(hostOff)[0]
	o.carryOut(wake, host)
	o.give(sleep, host)
	for o.view.Host(host).Sleep == "" {
		o.step()
	}
	o.carryOut(hold, host)
	assert.Equal(t, knowledge.Dropped, o.latest(sleep, host).State)
	assert.Equal(t, knowledge.Seconds(90), o.latest(hold, host).Boot)
}

// nightAndDay has a low load for two hours, and then one that needs four hosts for two more.
func nightAndDay(t *testing.T) *operator {
	t.Helper()
	load := simtest.Services(8, 12*time.Hour, func(_ int, at time.Duration) knowledge.MIPS {
		if at >= 2*time.Hour && at < 4*time.Hour {
			return 850
		}
		return 100
	})
	return packed(t, rules.Energy(), machines(t, "live", load))
}

func (o *operator) highestLoad() (percent float64) {
	for _, host := range o.hosts(hostOn) {
		load, _ := o.view.Load(host)
		percent = max(percent, load.Percent)
	}
	return percent
}

func (o *operator) slowedHosts() []string {
	return slices.DeleteFunc(o.hosts(hostOn), func(host string) bool { return o.view.Host(host).Speed == 1 })
}

func TestAPauseOfShrinkingStillRelievesOverload(t *testing.T) {
	for _, pause := range []knowledge.Order{knowledge.OrderPauseShrinking, knowledge.OrderWakeAll} {
		t.Run(string(pause), func(t *testing.T) {
			o := nightAndDay(t)
			require.NotEmpty(t, o.slowedHosts())
			o.give(pause)
			if pause == knowledge.OrderWakeAll {
				assert.NotContains(t, strings.Join(o.pass(time.Hour), " "), knowledge.DoMigrate)
				assert.Empty(t, o.slowedHosts())
				assert.Empty(t, o.hosts(hostOff))
				o.pass(time.Hour)
			} else {
				o.pass(2 * time.Hour)
			}
			assert.Less(t, o.highestLoad(), 100.0)

			running := o.hosts(hostOn)
			o.pass(80 * time.Minute)
			assert.Empty(t, o.pass(2*time.Hour), "the load has fallen, and nothing is taken away")
			assert.Subset(t, o.hosts(hostOn), running)
			o.give(knowledge.OrderResume)
			o.pass(time.Hour)
			assert.Len(t, o.hosts(hostOn), 3)
		})
	}
}

func TestAWakeAllOfAnEarlierReleaseStaysAPauseOfTheWholeLoop(t *testing.T) {
	o := nightAndDay(t)
	o.command(knowledge.Command{Order: knowledge.OrderWakeAll})
	o.pass(10 * time.Minute)
	assert.Empty(t, o.hosts(hostOff))
	assert.Empty(t, o.pass(2*time.Hour))
}

func TestOrdersForBatchNodes(t *testing.T) {
	spec := simtest.Cluster(t, `types:
  a: {cores: 4, core_mips: 1000, watts: [100, 200], boot: {seconds: 90, watts: 150}, stop: {seconds: 30, watts: 100}}
hosts: [{prefix: n, count: 4, types: [a]}]`)
	log := &batchsim.Log{Cores: 16, Jobs: []batchsim.Job{
		{Cores: 4, Runtime: 3 * time.Hour, Limit: 4 * time.Hour},
		{Cores: 8, Submit: 2 * time.Hour, Runtime: time.Hour, Limit: 4 * time.Hour},
	}}
	world, err := batchsim.NewWorld(spec, log, fleet.Options{Length: 12 * time.Hour})
	require.NoError(t, err)
	o := packed(t, builtinRules(t, "idle-timeout"), world)
	require.Equal(t, []string{"n0"}, o.hosts(hostOn))
	require.ErrorContains(t, o.check(sleep, "n0"), "jobs hold 4 of its cores")
	require.ErrorContains(t, o.check(drain, "n0"), `no effector lists the action "cordon"`)

	assert.Equal(t, knowledge.Seconds(90), o.carryOut(hold, "n3").Boot)
	assert.Empty(t, o.pass(time.Hour))
	o.give(knowledge.OrderPauseShrinking)
	o.give(release, "n3")
	assert.Equal(t, []string{"power_on n1"}, o.pass(3*time.Hour), "the second job gets its node, and none goes off")
	assert.Equal(t, knowledge.Seconds(30), o.carryOut(sleep, "n3").Stop)
}

func TestTheRestOfAWorkflowIsPlannedAgainAroundADrainedHost(t *testing.T) {
	graph, err := taskgraph.Gaussian(5, 100, 1)
	require.NoError(t, err)
	world, err := workflowsim.NewWorld(simtest.Cluster(t, "e1"), graph, fleet.Options{})
	require.NoError(t, err)
	o := operate(t, loop.Options{Rules: builtinRules(t, "workflows")}, world)
	for len(o.sent) == 0 {
		o.step()
	}
	_, host, _ := strings.Cut(o.sent[0], "@")
	isThere := func(action string) bool { return strings.HasSuffix(action, "@"+host) }
	var planned []string
	for step := range o.view.Unfinished() {
		if isThere(step.Subject) {
			planned = append(planned, step.Subject)
		}
	}
	require.Greater(t, len(planned), 1)

	before := len(o.sent)
	o.give(drain, host)
	assert.Contains(t, o.latest(drain, host).Detail, "has to end first")
	o.runToTheEnd()
	assert.Equal(t, knowledge.Stands, o.latest(drain, host).State)
	assert.False(t, slices.ContainsFunc(o.sent[before:], isThere), o.sent)
	started := slices.DeleteFunc(o.sent, func(action string) bool { return !strings.HasPrefix(action, "run_task") })
	assert.GreaterOrEqual(t, len(started), len(graph.Tasks))
}

func TestOrdersOutlastARestartOfALiveLoopAndVerify(t *testing.T) {
	options := liveOptions(t, heatRules)
	options.DataDir = t.TempDir()
	succeeds := dispatchFunc(func(context.Context, *knowledge.Action) error { return nil })
	rights := knowledge.Effector{Name: "all", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeApprove}
	options.Effectors = []loop.Effector{{Effector: rights, Dispatcher: succeeds}}
	live := startLive(t, options)
	const host = `{"state":%q,"hardware":{"cores":4,"core_mips":1000,"frequencies":[{"speed":1,"watts":[100,200]}]}}`
	require.NoError(t, live.Submit(t.Context(),
		clusterEvent(t, knowledge.EventHost, "a", fmt.Sprintf(host, "on")),
		clusterEvent(t, knowledge.EventHost, "b", fmt.Sprintf(host, "off")),
		clusterEvent(t, knowledge.EventTask, "web", `{"state":"running","host":"a","cores":1,"mips":1000}`)))
	reaches := func(order knowledge.Order, host string, state knowledge.State) {
		t.Helper()
		require.Eventually(t, func() (reached bool) {
			live.Inspect(func(view *knowledge.View) {
				for known := range view.HostOrders() {
					reached = reached || known.Order == order && known.Host == host && known.State == state
				}
			})
			return reached
		}, livePatience, 5*time.Millisecond)
	}
	require.NoError(t, live.Settle(t.Context()))
	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: drain, Hosts: []string{"a"}}))
	reaches(drain, "a", knowledge.Stands)
	require.NoError(t, live.Close())

	live = startLive(t, options)
	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: powerTest, Hosts: []string{"a"}}))
	reaches(powerTest, "a", knowledge.Done)
	live.Inspect(func(view *knowledge.View) {
		assert.True(t, view.Host("a").Drained())
		assert.Equal(t, "b", view.Task("web").Host)
	})
	require.NoError(t, live.Command(t.Context(), knowledge.Command{Order: knowledge.OrderWakeAll}))
	expectVerified(t, live)
	live.Inspect(func(view *knowledge.View) { assert.True(t, view.ShrinkingPause().Blocks()) })
}
