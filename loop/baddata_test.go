package loop_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/plant"
)

// lie is a way in which every sensor goes wrong at once.
type lie struct{ zeroLoads, noSamples, noTasks bool }

// misreported is a cluster whose sensors lie from a time on. From then it also lets a host be
// switched off with tasks on it, as a real one would.
type misreported struct {
	*plant.Plant
	lie
	from time.Time
	// truth stands still at the start of the lie, if that hides the tasks.
	truth  *knowledge.View
	hidden bool
	// onAtFirst counts the hosts that were on when the lie began, and cuts holds when each went off since.
	onAtFirst int
	cuts      []time.Time
	off       map[string]bool
	events    []knowledge.Event
	results   []knowledge.Result
}

func (m *misreported) Next() (time.Time, bool) {
	if len(m.results) > 0 {
		return m.Now(), true
	}
	return m.Plant.Next()
}

func (m *misreported) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	happened, answered := m.Plant.Advance(to)
	events := m.events
	results := slices.Concat(m.results, answered)
	m.events, m.results = nil, nil
	if to.Before(m.from) {
		m.onAtFirst = m.Totals().HostsOn
		for _, event := range happened {
			apply(m.truth, event)
		}
		return happened, answered
	}
	if m.noTasks && !m.hidden {
		m.hidden = true
		for task := range m.truth.Tasks() {
			events = append(events, knowledge.TaskFact{Name: task.Name, State: knowledge.TaskFinished}.Event(to))
		}
	}
	for _, event := range happened {
		if told, sent := m.distort(event); sent {
			events = append(events, told)
		}
	}
	return events, results
}

func (m *misreported) distort(event knowledge.Event) (told knowledge.Event, sent bool) {
	isLoad, isUsage := event.Type == knowledge.EventLoad, event.Type == knowledge.EventUsage
	switch {
	case m.off[event.Subject], m.noSamples && (isLoad || isUsage):
		return event, false
	case m.noTasks && (isUsage || event.Type == knowledge.EventTask):
		return event, false
	case m.zeroLoads && isLoad:
		event.Data = knowledge.Data{{Name: "percent", Value: knowledge.Number(0)}}
	case m.zeroLoads && isUsage:
		event.Data = knowledge.Data{{Name: "mips", Value: knowledge.Number(0)}}
	}
	return event, true
}

func (m *misreported) Perform(action *knowledge.Action) {
	if action.Name != knowledge.DoPowerOff || m.Now().Before(m.from) {
		m.Plant.Perform(action)
		return
	}
	m.cuts = append(m.cuts, m.Now())
	if !m.noTasks {
		m.Plant.Perform(action)
		return
	}
	m.off[action.Subject] = true
	m.results = append(m.results, knowledge.Result{Action: action.ID})
	m.events = append(m.events, knowledge.HostFact{Name: action.Subject, State: knowledge.HostOff}.Event(m.Now()))
}

// mostWithin returns the most hosts that went off within any one span.
func (m *misreported) mostWithin(span time.Duration) (most int) {
	first := 0
	for last, at := range m.cuts {
		for at.Sub(m.cuts[first]) >= span {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

// runWithLie runs a busy cluster for an hour with true data, and then an hour with false.
func runWithLie(t *testing.T, seed uint64, told lie, options loop.Options) (_ *misreported, hosts int) {
	chance := rand.New(rand.NewPCG(seed, 1))
	hosts = 40 + chance.IntN(40)
	spec := simtest.Cluster(t, fmt.Sprintf(`migration: live
types:
  a: {cores: 2, core_mips: 1000, memory_mb: 16000, watts: [100, 200], transfer_mb_per_s: 200,
      boot: {seconds: 90, watts: 150}, stop: {seconds: 5, watts: 100}}
hosts: [{prefix: h, count: %d, types: [a]}]`, hosts))
	load := simtest.Services(hosts*3/2, 2*time.Hour, simtest.Steady(knowledge.MIPS(700+chance.IntN(150))))
	cluster, err := plant.New(spec, load, plant.Options{})
	require.NoError(t, err)
	world := &misreported{
		Plant: cluster, lie: told, from: plant.Start().Add(time.Hour),
		truth: knowledge.NewView(), off: map[string]bool{},
	}
	require.NoError(t, loop.SimulateWithRestarts(t.Context(), options, world, 20+chance.IntN(100)))
	return world, hosts
}

func TestWrongDataSwitchesOffNoMoreThanTheDefaultBudget(t *testing.T) {
	seeds := uint64(max(*faultSeeds/20, 1))
	if testing.Short() {
		seeds = 1
	}
	budget := defaultTaskBudget(t)
	// The built-in rules would see through some of these lies by themselves, and so leave the budget untried.
	trusting := simtest.Rules(t, rules.Energy(), " && (host.load ?? 0) < 25", "")
	for name, told := range map[string]lie{
		"every load is 0":             {zeroLoads: true},
		"every task has vanished":     {noTasks: true},
		"tasks and load have gone":    {noTasks: true, zeroLoads: true},
		"tasks and samples have gone": {noTasks: true, noSamples: true},
	} {
		for seed := range seeds {
			t.Run(fmt.Sprint(name, ", seed ", seed), func(t *testing.T) {
				world, hosts := runWithLie(t, seed, told, loop.Options{Rules: trusting, Safety: config.DefaultSafety()})
				t.Logf("%d of %d running hosts went off", len(world.cuts), world.onAtFirst)
				// A batch of drains is weighed against the hosts that are on as it starts.
				half := (world.onAtFirst + budget.DrainAtOnce.Of(world.onAtFirst)) / 2
				assert.LessOrEqual(t, len(world.cuts), half)
				assert.LessOrEqual(t, world.mostWithin(time.Minute), budget.PerMinute.Of(hosts))

				unlimited, _ := runWithLie(t, seed, told, loop.Options{Rules: trusting})
				assert.Greater(t, len(unlimited.cuts), len(world.cuts), "it must be the budget that holds")
			})
		}
	}
}

func TestSilentSensorsSwitchNothingOff(t *testing.T) {
	world, _ := runWithLie(t, 0, lie{noSamples: true}, loop.Options{Rules: rules.Energy(), Safety: config.DefaultSafety()})
	assert.Empty(t, world.cuts)
}

func TestALoadedHostStaysOnThoughItsTasksHaveVanished(t *testing.T) {
	world, _ := runWithLie(t, 0, lie{noTasks: true}, loop.Options{Rules: rules.Energy(), Safety: config.DefaultSafety()})
	for host := range world.off {
		assert.Zero(t, world.truth.Occupancy(host).Tasks, host)
	}
}
