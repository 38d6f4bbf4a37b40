package console

import (
	"bytes"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/livesim"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// watchedWorld has a console count the time up to each of its changes.
type watchedWorld struct {
	loop.World
	console *Console
}

func (w *watchedWorld) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	w.console.CountSavings()
	return w.World.Advance(to)
}

func builtInRules(t *testing.T, name string) *rules.Set {
	t.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "site.yaml", Text: "version: 1\ninclude: [" + name + "]"})
	require.NoError(t, err)
	return set
}

// reportOn runs a world to its end under the live loop, with the default limits.
func reportOn(t *testing.T, world loop.World, set *rules.Set, mode knowledge.Mode) *savings.Report {
	t.Helper()
	watched := &watchedWorld{World: world}
	simulation := livesim.New(watched)
	console, err := New("", simulation.Now)
	require.NoError(t, err)
	watched.console = console
	hear := func(record knowledge.Record) error {
		console.Hear(record)
		return nil
	}
	options := loop.LiveOptions{Options: loop.Options{Rules: set, Safety: config.DefaultSafety(), OnRecord: hear}}
	require.NoError(t, simulation.Start(t.Context(), options, mode))
	defer func() { assert.NoError(t, simulation.Live.Close()) }()
	console.Attach(simulation.Live)
	for next, running := world.Next(); running; next, running = world.Next() {
		require.NoError(t, simulation.Advance(t.Context(), next))
		simulation.Perform()
	}
	report, err := console.Savings(savings.Question{})
	require.NoError(t, err)
	assert.InDelta(t, report.Total.KWh, console.Status().Saved.KWh, 1e-9, "the status has the same figure")
	return report
}

// dayAndNight is cheaper and cleaner after the first hours of a simulation.
func dayAndNight() knowledge.Tariff {
	return knowledge.Tariff{
		{From: plant.Start(), Price: 0.30, Carbon: 400},
		{From: plant.Start().Add(5 * time.Hour), Price: 0.10, Carbon: 200},
	}
}

func TestTheReportIsWhatASimulatedBatchClusterSaved(t *testing.T) {
	t.Parallel()
	const length = 12 * time.Hour
	spec, err := cluster.Load("taurus")
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	log := &batchsim.Log{Cores: 16 * 12}
	for submit := time.Duration(0); submit < length-2*time.Hour; submit += 40 * time.Minute {
		runtime := time.Duration(5+random.IntN(40)) * time.Minute
		job := batchsim.Job{Cores: 12 * (1 + random.IntN(8)), Submit: submit, Runtime: runtime, Limit: time.Hour}
		log.Jobs = append(log.Jobs, job)
	}
	newWorld := func() *batchsim.World {
		world, err := batchsim.NewWorld(spec, log, fleet.Options{Length: length, Tariff: dayAndNight()})
		require.NoError(t, err)
		return world
	}
	managed, leftOn := newWorld(), newWorld()
	got := reportOn(t, managed, builtInRules(t, "slurm"), knowledge.ModeAct).Total
	require.NoError(t, loop.Simulate(t.Context(), loop.Options{Rules: builtInRules(t, "always-on")}, leftOn))

	acted, baseline := managed.Totals(), leftOn.Totals()
	require.Equal(t, len(log.Jobs), acted.Jobs)
	require.Positive(t, acted.Boots)
	saved, waited := (baseline.Energy - acted.Energy).KWh(), acted.BootWait*float64(acted.Jobs)
	t.Logf("reported %.2f kWh, %.0f s and %d boots; the simulator has %.2f kWh, %.0f s and %d boots",
		got.KWh, got.Waiting, got.Boots, saved, waited, acted.Boots)
	assert.InEpsilon(t, saved, got.KWh, 0.01)
	assert.InEpsilon(t, baseline.Cost-acted.Cost, *got.Money, 0.01)
	assert.InEpsilon(t, baseline.CarbonKg-acted.CarbonKg, *got.CO2, 0.01)
	assert.InEpsilon(t, waited, float64(got.Waiting), 0.01)
	assert.EqualValues(t, acted.Boots, got.Boots)
}

func newPlant(t *testing.T, length time.Duration) *plant.Plant {
	t.Helper()
	spec, err := cluster.Load("classic")
	require.NoError(t, err)
	spec.Hosts = spec.Hosts[:16]
	world, err := plant.New(spec, workload.Generate(30, length, 1), plant.Options{Tariff: dayAndNight()})
	require.NoError(t, err)
	return world
}

func TestTheReportIsNearWhatASimulatedClusterOfTasksSaved(t *testing.T) {
	t.Parallel()
	world := newPlant(t, 12*time.Hour)
	got := reportOn(t, world, rules.Energy(), knowledge.ModeAct).Total
	acted := world.Totals()
	require.Positive(t, acted.Migrations)
	saved := (world.Baseline().Energy - acted.Energy).KWh()
	t.Logf("reported %.2f kWh, %d moves and %d boots; the simulator has %.2f kWh, %d moves and %d boots",
		got.KWh, got.Moves, got.Boots, saved, acted.Migrations, acted.Boots)
	assert.InEpsilon(t, saved, got.KWh, 0.03)
	assert.EqualValues(t, acted.Migrations, got.Moves)
	assert.EqualValues(t, acted.Boots, got.Boots)
}

func TestALoopThatObservesHasSavedNothing(t *testing.T) {
	t.Parallel()
	report := reportOn(t, newPlant(t, 2*time.Hour), rules.Energy(), knowledge.ModeObserve)
	assert.Zero(t, report.Total)
	assert.InDelta(t, 2, report.WatchedHours, 0.1)
	require.Len(t, report.Notes, 1)
	assert.Contains(t, report.Notes[0], "only observes")
}

func TestAChangeOfLeaderCountsNothingTwice(t *testing.T) {
	t.Parallel()
	shared, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	})
	require.NoError(t, err)
	shared.Start()
	t.Cleanup(shared.Shutdown)
	require.True(t, shared.ReadyForConnections(time.Minute))
	var minutes atomic.Int64
	clock := func() time.Time { return time.Date(2027, time.March, 3, 12, int(minutes.Load()), 0, 0, time.UTC) }
	join := func(folder string) rig {
		cell := loop.NATS{URL: shared.ClientURL(), Replicas: 1}
		options := loop.LiveOptions{NATS: cell, DataDir: folder, Clock: clock}
		return start(t, knowledge.ModeAct, func(*knowledge.Action) error { return nil }, options)
	}
	// pass lets ten minutes go by, for some processes that have seen so many hosts go off.
	pass := func(off int, running ...rig) {
		for _, r := range running {
			r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOff] == off })
		}
		minutes.Add(10)
		for _, r := range running {
			r.CountSavings()
		}
	}
	folder := t.TempDir()
	first := join(folder)
	first.send(idlingAt600("h1"), press("h1", "off"))
	standby := join(t.TempDir())
	pass(1, first, standby)
	require.NoError(t, first.KeepSavings())
	require.NoError(t, first.live.Close())
	standby.send(idlingAt600("h2"), press("h2", "off"))
	pass(2, standby)
	first = join(folder)
	pass(2, first, standby)

	assert.InDelta(t, 0.1+0.2+0.2, standby.Status().Saved.KWh, 1e-9)
	report, err := first.Savings(savings.Question{})
	require.NoError(t, err)
	assert.InDelta(t, 0.1+0.2, report.Total.KWh, 1e-9)
	assert.Contains(t, report.Notes[0], "no record of 0.2 of the period's hours")
}

func TestAHostThatIsOffForMaintenanceSavesNothing(t *testing.T) {
	t.Parallel()
	var minutes atomic.Int64
	clock := func() time.Time { return time.Date(2027, time.March, 3, 12, int(minutes.Load()), 0, 0, time.UTC) }
	r := start(t, knowledge.ModeAct, func(*knowledge.Action) error { return nil }, loop.LiveOptions{Clock: clock})
	r.send(idlingAt600("serviced"), idlingAt600("spare"), idlingAt600("stays"))
	order := func(order knowledge.Order, hosts ...string) {
		require.NoError(t, r.live.Command(t.Context(), knowledge.Command{Order: order, Hosts: hosts}))
		require.NoError(t, r.live.Settle(t.Context()))
		require.NoError(t, r.live.Tick(t.Context()))
	}
	order(knowledge.OrderDrain, "serviced")
	order(knowledge.OrderSleep, "serviced", "spare")
	r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOff] == 2 })
	minutes.Add(10)
	assert.InDelta(t, 0.1, r.Status().Saved.KWh, 1e-9, "only the spare host saves")
	draw, _ := r.Power(savings.Periods()[0])
	assert.Equal(t, knowledge.Watts(600), draw.Baseline.Watts-draw.Actual.Watts, "the page's chart agrees")

	order(knowledge.OrderRelease, "serviced")
	minutes.Add(10)
	assert.InDelta(t, 0.1+0.2, r.Status().Saved.KWh, 1e-9, "once released, it sleeps like any other")
}

func idlingAt600(name string) knowledge.Event {
	hardware := &knowledge.Hardware{
		Cores: 1, CoreMIPS: 1, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{600, 900}}},
	}
	return knowledge.HostFact{Name: name, State: knowledge.HostOn, Hardware: hardware}.Event(time.Time{})
}

func TestABackupOfARunningLoopHasEveryDay(t *testing.T) {
	t.Parallel()
	var minutes atomic.Int64
	clock := func() time.Time { return time.Date(2027, time.March, 3, 23, 50+int(minutes.Load()), 0, 0, time.UTC) }
	options := loop.LiveOptions{DataDir: t.TempDir(), Clock: clock}
	r := start(t, knowledge.ModeAct, func(*knowledge.Action) error { return nil }, options)
	r.send(idlingAt600("h1"), press("h1", "off"))
	r.await(func(s *Status) bool { return s.Hosts[knowledge.HostOff] == 1 })
	minutes.Add(15)
	want, err := r.Savings(savings.Question{})
	require.NoError(t, err)
	require.Len(t, want.Rows, 2)

	var backup bytes.Buffer
	require.NoError(t, r.Backup(t.Context(), &backup))
	folder := t.TempDir()
	_, err = bus.Restore(t.Context(), bus.Options{Folder: folder}, &backup, Files()...)
	require.NoError(t, err)
	restored, err := savings.Open(folder, clock())
	require.NoError(t, err)
	got, err := restored.Report(savings.Question{}, clock())
	require.NoError(t, err)
	assert.Equal(t, want, got)
}
