package simbridge_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

var hardware = &knowledge.Hardware{
	Cores: 4, CoreMIPS: 1000, Memory: 16, OffWatts: 10,
	Boot:        knowledge.Transition{Duration: 150, Watts: 19000.0 / 150},
	Stop:        knowledge.Transition{Duration: 10, Watts: 100},
	Frequencies: []knowledge.Frequency{{Speed: 0.5, Curve: knowledge.Curve{90, 140}}, {Speed: 1, Curve: knowledge.Curve{100, 200}}},
}

func host(name string) *simbridge.Host {
	return &simbridge.Host{Name: name, Hardware: hardware, Outlook: simbridge.Outlook{On: true, Step: hardware.Frequency(1)}}
}

func task(name string, memory knowledge.Megabytes, mips knowledge.MIPS, on *simbridge.Host) *simbridge.Task {
	return &simbridge.Task{
		Name: name, Host: on, Demand: simbridge.Demand{Mean: mips},
		Reservation: knowledge.Reservation{MIPS: mips, Cores: 1, Memory: memory},
	}
}

func compare(t *testing.T, model *simbridge.Model, terms simbridge.Terms, changes ...simbridge.Change) (nothing, price knowledge.Price) {
	t.Helper()
	nothing, prices, err := model.Compare(terms, []simbridge.Candidate{{Changes: changes}})
	require.NoError(t, err)
	return nothing, prices[0]
}

func TestSwitchingOffMustRepayTheBoot(t *testing.T) {
	idle := host("idle")
	model := simbridge.NewModel([]*simbridge.Host{idle}, nil)
	for gap, want := range map[knowledge.Seconds][2]float64{180: {18_000, 20_200}, 600: {60_000, 24_400}} {
		nothing, off := compare(t, model, simbridge.Terms{Horizon: gap}, simbridge.Change{Verb: simbridge.PowerOff, Host: idle})
		assert.InDelta(t, want[0], float64(nothing.Cost), 1e-6)
		assert.InDelta(t, want[1], float64(off.Cost), 1e-6)
	}
}

func TestALowerFrequencyIsPricedWithTheDemandThatItCuts(t *testing.T) {
	h := host("h")
	model := simbridge.NewModel([]*simbridge.Host{h}, []*simbridge.Task{task("t", 1, 800, h)})
	nothing, slow := compare(t, model, simbridge.Terms{Horizon: 10, Unserved: 2}, simbridge.Change{Verb: simbridge.SetSpeed, Host: h, Speed: 0.5})
	assert.Equal(t, knowledge.Price{Summary: "do nothing", Joules: 1200, Cost: 1200}, nothing)
	assert.Equal(t, knowledge.Price{Joules: 1100, Unserved: 3000, Cost: 7100}, slow, "one core now gives 500 of the 800 MIPS")
}

func TestMovesThatMustQueueDelayTheSaving(t *testing.T) {
	slow := *hardware
	slow.TransferRate = 0.01 // 100 s for each task
	from, to := host("from"), host("to")
	to.Hardware = &slow
	var tasks []*simbridge.Task
	var changes []simbridge.Change
	for i := range 5 {
		tasks = append(tasks, task(fmt.Sprint("t", i), 1, 0, from))
		changes = append(changes, simbridge.Change{Verb: simbridge.Put, Host: to, Task: tasks[i]})
	}
	changes = append(changes, simbridge.Change{Verb: simbridge.PowerOff, Host: from})
	model := simbridge.NewModel([]*simbridge.Host{from, to}, tasks)
	model.Live = true
	terms := simbridge.Terms{Horizon: 3600}
	_, atOnce := compare(t, model, terms, changes...)
	for limits, waits := range map[knowledge.MigrationLimits]float64{{Outgoing: 2}: 200, {Outgoing: 2, Incoming: 1}: 400} {
		model.Migrations = limits
		_, inTurn := compare(t, model, terms, changes...)
		assert.InDelta(t, (100-10)*waits, float64(inTurn.Joules-atOnce.Joules), 1e-6)
	}
}

func TestPlacingAlwaysBeatsWaiting(t *testing.T) {
	h, tiny := host("h"), task("tiny", 1, 0.001, nil)
	h.On = false
	model := simbridge.NewModel([]*simbridge.Host{h}, []*simbridge.Task{tiny})
	nothing, placed := compare(t, model, simbridge.Terms{Horizon: 60},
		simbridge.Change{Verb: simbridge.PowerOn, Host: h}, simbridge.Change{Host: h, Task: tiny})
	assert.Less(t, placed.Cost, nothing.Cost)
	assert.Greater(t, placed.Joules, nothing.Joules)
}

func TestMovesAreOrderedSoThatNoHostIsOverfilled(t *testing.T) {
	a, b, c := host("a"), host("b"), host("c")
	x, y, z := task("x", 8, 1, a), task("y", 12, 1, b), task("z", 4, 1, c)
	model := simbridge.NewModel([]*simbridge.Host{a, b, c}, []*simbridge.Task{x, y, z})
	xToB, yToC := simbridge.Change{Task: x, Host: b}, simbridge.Change{Task: y, Host: c}

	ordered, err := model.Order([]simbridge.Change{xToB, yToC})
	require.NoError(t, err)
	assert.Equal(t, []simbridge.Change{yToC, xToB}, ordered)

	_, err = model.Order([]simbridge.Change{xToB, {Task: y, Host: a}})
	assert.EqualError(t, err, "cannot put x on b: the host lacks the memory")
}

func TestUnmetDemandGrowsWithTheMeanAndTheSpread(t *testing.T) {
	assert.Equal(t, knowledge.MIPS(20), simbridge.Demand{Mean: 120}.Above(100))
	assert.Zero(t, simbridge.Demand{Mean: 100}.Above(100))
	steady, volatile := simbridge.Demand{Mean: 80, Variance: 25}, simbridge.Demand{Mean: 80, Variance: 400}
	assert.Positive(t, steady.Above(100))
	assert.Greater(t, volatile.Above(100), 100*steady.Above(100))
}

func TestATrialLeavesNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hosts := []*simbridge.Host{host("a"), host("b"), host("c"), host("d")}
		var tasks []*simbridge.Task
		for i, on := range []*simbridge.Host{hosts[0], hosts[0], hosts[0], hosts[1], hosts[2], nil} {
			tasks = append(tasks, task(fmt.Sprint(i), 5, knowledge.MIPS(rapid.Float64Range(0, 2000).Draw(t, "mips")), on))
		}
		model := simbridge.NewModel(hosts, tasks)
		picture := func() (all []any) {
			for _, h := range hosts {
				all = append(all, h.Outlook, fmt.Sprintf("%p", h), len(h.Tasks))
				for _, on := range slices.Concat(h.Tasks, tasks[5:]) {
					all = append(all, on.Name, on.Pinned, on.Host == h)
				}
			}
			return all
		}
		before := picture()
		model.Try(func() {
			for range 20 {
				change := simbridge.Change{
					Verb: simbridge.Verb(rapid.IntRange(0, 3).Draw(t, "verb")), Speed: 0.5,
					Host: hosts[rapid.IntRange(0, 3).Draw(t, "host")], Task: tasks[rapid.IntRange(0, 5).Draw(t, "task")],
				}
				if model.Apply(change) == nil {
					assert.LessOrEqual(t, change.Host.Held, hardware.Memory)
					assert.True(t, change.Host.On || len(change.Host.Tasks) == 0)
				}
			}
		})
		assert.Equal(t, before, picture())
	})
}
