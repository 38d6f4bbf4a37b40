package loop_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
)

var faultSeeds = flag.Int("fault-seeds", 40, "how many seeds the fault simulation runs")

// faulty stands between the loop and a simulated cluster, and gets things wrong on purpose.
type faulty struct {
	*plant.Plant
	chance *rand.Rand
	// truth is what a sensor without faults would have reported.
	truth *knowledge.View
	// check sees each action before the cluster does, and witness each event before truth does.
	check   func(*knowledge.Action)
	witness func(knowledge.Event)
	// ahead is how far the loop's clock has jumped past the cluster's.
	ahead time.Duration

	events  []delayed[knowledge.Event]
	results []delayed[knowledge.Result]
	muted   map[knowledge.ID]bool
	sent    int
	// blindUntil ends a time without samples.
	blindUntil time.Time
}

type delayed[T any] struct {
	at    time.Time
	value T
}

func (f *faulty) sometimes(oneIn int) bool { return f.chance.IntN(oneIn) == 0 }

func (f *faulty) soon() time.Time {
	if f.sometimes(8) {
		return f.Now().Add(time.Duration(f.chance.IntN(100)) * time.Second)
	}
	return f.Now()
}

func (f *faulty) Next() (time.Time, bool) {
	next, running := f.Plant.Next()
	if len(f.events) > 0 && f.events[0].at.Before(next) {
		next = f.events[0].at
	}
	for _, result := range f.results {
		if result.at.Before(next) {
			next = result.at
		}
	}
	return next.Add(f.ahead), running
}

func (f *faulty) Advance(to time.Time) (events []knowledge.Event, results []knowledge.Result) {
	if to.Add(-f.ahead).Before(f.Now()) {
		return nil, nil // a time that the jump skipped
	}
	happened, answered := f.Plant.Advance(to.Add(-f.ahead))
	for _, event := range happened {
		f.sense(event)
	}
	for _, result := range answered {
		if !f.muted[result.Action] {
			f.answer(result)
		}
	}
	for ; len(f.events) > 0 && !f.events[0].at.After(f.Now()); f.events = f.events[1:] {
		f.events[0].value.Time = to
		events = append(events, f.events[0].value)
	}
	f.results = slices.DeleteFunc(f.results, func(result delayed[knowledge.Result]) bool {
		if !result.at.After(f.Now()) {
			results = append(results, result.value)
		}
		return !result.at.After(f.Now())
	})
	if len(happened) > 0 && f.sometimes(60) {
		f.ahead += time.Duration(f.chance.IntN(40)) * time.Minute
	}
	return events, results
}

// apply brings a view up to date with an event, and returns its facts.
func apply(view *knowledge.View, event knowledge.Event) *knowledge.Facts {
	var facts knowledge.Facts
	_, _ = facts.Add(event)
	view.Apply(knowledge.Record{Time: event.Time, Body: &facts})
	return &facts
}

// sense passes an event on: in order, but late, twice, or for a sample not at all.
func (f *faulty) sense(event knowledge.Event) {
	f.witness(event)
	facts := apply(f.truth, event)
	if f.sometimes(1500) {
		f.blindUntil = f.Now().Add(40 * time.Minute)
	}
	if len(facts.Loads)+len(facts.Usage) > 0 && (f.Now().Before(f.blindUntil) || f.sometimes(20)) {
		return
	}
	f.sent++
	event.ID, event.Data = fmt.Sprint(f.sent), slices.Clone(event.Data)
	at := f.Now()
	if len(facts.Hosts)+len(facts.Tasks) > 0 {
		at = f.soon()
	}
	if f.events = append(f.events, delayed[knowledge.Event]{at, event}); f.sometimes(10) {
		f.events = append(f.events, f.events[f.chance.IntN(len(f.events))])
	}
}

func (f *faulty) answer(result knowledge.Result) {
	if f.results = append(f.results, delayed[knowledge.Result]{f.soon(), result}); f.sometimes(8) {
		f.results = append(f.results, delayed[knowledge.Result]{f.soon(), result})
	}
}

func (f *faulty) Perform(action *knowledge.Action) {
	f.check(action)
	switch f.chance.IntN(30) {
	case 0, 1:
		f.answer(knowledge.Result{Action: action.ID, Error: "refused"})
	case 2: // a lie of success
		f.answer(knowledge.Result{Action: action.ID})
	case 3: // a lie of failure
		f.answer(knowledge.Result{Action: action.ID, Error: "said to have failed"})
		fallthrough
	case 4:
		f.muted[action.ID] = true
		fallthrough
	default:
		f.Plant.Perform(action)
	}
}

// audit checks each action against the budget, and against the cluster as it really is.
type audit struct {
	t      *testing.T
	budget knowledge.Budget
	world  *faulty
	now    time.Time
	// changing holds the power actions under way, and began when each host's were first started.
	changing map[string]map[knowledge.ID]bool
	began    map[string][]time.Time
	// lost is when a host with tasks died, by the cluster's clock. unreplaced says that no wake has followed.
	lost       time.Time
	unreplaced bool
	// lastDeath is when any host died, also an empty one that the reserve counted on.
	lastDeath time.Time
	// wakeable holds the hosts that the loop has switched off, and that have not died or been woken since.
	wakeable map[string]bool
	// lastCall is each host's latest power action. A power_off may be confirmed after a wake has begun.
	lastCall map[string]knowledge.ID
	tally    *faultTally
}

// faultTally counts what has happened in some runs.
type faultTally struct{ boots, failures, losses, replacements int }

const (
	faultHosts, faultTasks = 9, 12
	// tasksPerHost is how many fit in a host's memory.
	tasksPerHost = 5
	// newsDelay is the longest that the loop may take to hear of a host's death.
	newsDelay = 4 * time.Minute
)

// running lists the hosts that are really on, but for one.
func (a *audit) running(but string) (hosts []string) {
	for host := range a.world.truth.Hosts() {
		if host.State == knowledge.HostOn && host.Name != but {
			hosts = append(hosts, host.Name)
		}
	}
	return hosts
}

// placedTasks counts the tasks that are really on a host.
func (a *audit) placedTasks() (count int) {
	for host := range a.world.truth.Hosts() {
		count += a.world.truth.Occupancy(host.Name).Tasks
	}
	return count
}

// witness checks, when a host dies, that the rest have room for all tasks, and then that another is woken.
func (a *audit) witness(event knowledge.Event) {
	truth, now := a.world.truth, a.world.Now()
	require.False(a.t, a.unreplaced && now.Sub(a.lost) > newsDelay, "no host was woken for the one lost at %v", a.lost)
	state, _ := event.Data.Get("state").Text()
	died := event.Type == knowledge.EventHost && knowledge.HostState(state) == knowledge.HostFailed
	if died {
		delete(a.wakeable, event.Subject)
		a.lastDeath = now
	}
	if !died || a.budget.TolerateFailures == 0 || truth.Occupancy(event.Subject).Tasks == 0 {
		return
	}
	rest := a.running(event.Subject)
	require.GreaterOrEqual(a.t, len(rest)*tasksPerHost, faultTasks, "only %v are left for the tasks", rest)
	a.tally.losses++
	a.lost = now
	isEmpty := func(host string) bool { return truth.Occupancy(host).Tasks == 0 }
	a.unreplaced = !slices.ContainsFunc(rest, isEmpty) && a.couldWake()
}

// couldWake reports whether no host is on its way up, and one has been off for long enough.
func (a *audit) couldWake() bool {
	rested := false
	for host := range a.world.truth.Hosts() {
		offFor := a.world.Now().Sub(host.Since)
		asleep := a.wakeable[host.Name] && host.State == knowledge.HostOff
		rested = rested || asleep && offFor > a.budget.LeastOff.Duration()+newsDelay
	}
	return rested && len(a.changing[knowledge.DoPowerOn]) == 0
}

func (a *audit) record(record knowledge.Record) error {
	a.now = record.Time
	action, ok := record.Body.(*knowledge.Action)
	if !ok || !action.Ended() {
		return nil
	}
	delete(a.changing[action.Name], action.ID)
	if action.Name == knowledge.DoPowerOff && action.State == knowledge.Done && a.lastCall[action.Subject] == action.ID {
		a.wakeable[action.Subject] = true
	}
	if action.State == knowledge.Failed {
		a.tally.failures++
	}
	if action.State == knowledge.Failed && action.Attempt == 1 {
		require.NotContains(a.t, action.Reason, " MB", "a host would have been overfilled")
	}
	return nil
}

func (a *audit) within(key string, span time.Duration) int {
	a.began[key] = append(slices.DeleteFunc(a.began[key], func(at time.Time) bool { return a.now.Sub(at) >= span }), a.now)
	return len(a.began[key])
}

func (a *audit) started(action *knowledge.Action) {
	if a.changing[action.Name] == nil || action.Attempt > 1 {
		return
	}
	a.changing[action.Name][action.ID] = true
	a.lastCall[action.Subject] = action.ID
	if action.Name == knowledge.DoPowerOn {
		delete(a.wakeable, action.Subject)
		if a.unreplaced {
			a.tally.replacements++
			a.unreplaced = false
		}
		require.LessOrEqual(a.t, len(a.changing[action.Name]), a.budget.WakeAtOnce)
		require.LessOrEqual(a.t, a.within(action.Subject, 24*time.Hour), a.budget.BootsPerDay)
		return
	}
	require.LessOrEqual(a.t, len(a.changing[action.Name]), a.budget.AtOnce)
	require.LessOrEqual(a.t, a.within("", time.Hour), a.budget.PerHour)
	require.Zero(a.t, a.world.truth.Occupancy(action.Subject).Tasks, "%s is switched off with tasks on it", action.Subject)
	require.NotEqual(a.t, "h0", action.Subject, "it is protected")
	require.Greater(a.t, a.world.Totals().HostsOn, a.budget.KeepOn)
	if a.budget.TolerateFailures > 0 && a.world.Now().Sub(a.lastDeath) > newsDelay {
		afterALoss := len(a.running(action.Subject)) - 1
		require.GreaterOrEqual(a.t, afterALoss*tasksPerHost, a.placedTasks(), "the rest could not lose a host")
	}
}

// rareSeeds meet cases that few seeds do, so they always run: an order that names a host twice, two new plans
// for one failed plan at one instant, the death of a host that failed to switch off, and wakes during an outage.
var rareSeeds = []uint64{1106, 2560, 3557, 4617}

// eachSeed runs the simulation with each seed that -run selects, and returns how many there were.
func eachSeed(t *testing.T, run func(t *testing.T, seed uint64, chance *rand.Rand)) (ran int) {
	count := uint64(*faultSeeds)
	if testing.Short() {
		count = 4
	}
	seeds := slices.DeleteFunc(slices.Clone(rareSeeds), func(seed uint64) bool { return seed < count })
	for seed := range count {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			ran++
			run(t, seed, rand.New(rand.NewPCG(seed, 0)))
		})
	}
	return ran
}

func TestFaultsBreakNoBudgetOrCapacity(t *testing.T) {
	var tally faultTally
	seeds := eachSeed(t, func(t *testing.T, seed uint64, chance *rand.Rand) {
		budget := knowledge.Budget{
			Name: "all", AtOnce: 1 + chance.IntN(2), PerHour: 2 + chance.IntN(4), WakeAtOnce: 2,
			KeepOn: 2 + chance.IntN(3), BootsPerDay: 2,
		}
		safety := knowledge.Safety{
			Budgets: []knowledge.Budget{budget}, OwnWorkOnly: true, MaxBlind: 0.3, Expiry: 1800,
			Retries: 1, Backoff: 5, Confirm: true, BreakerFailures: 4, BreakerPause: 600,
		}
		if seed%4 >= 2 { // as a config has it by default
			safety.RetryUntilTimeout, safety.BreakerTrial = true, 10
		}
		runWithFaults(&audit{t: t, budget: budget, tally: &tally}, faultCluster(t, seed), safety, chance)
	})
	t.Logf("%d seeds: %+v", seeds, tally)
	require.Greater(t, min(tally.boots, tally.failures), seeds/2, "the runs must be eventful")
}

func TestFaultsAndDeathsUnderTheDefaultLimits(t *testing.T) {
	budget := defaultTaskBudget(t)
	budget.AtOnce = knowledge.Quota{Hosts: budget.AtOnce, Share: budget.AtOnceShare}.Of(faultHosts)
	budget.PerHour = knowledge.Quota{Hosts: budget.PerHour, Share: budget.PerHourShare}.Of(faultHosts)
	budget.WakeAtOnce = knowledge.Quota{Hosts: budget.WakeAtOnce, Share: budget.WakeAtOnceShare}.Of(faultHosts)
	var tally faultTally
	seeds := eachSeed(t, func(t *testing.T, seed uint64, chance *rand.Rand) {
		spec := faultCluster(t, seed)
		for hour := time.Hour; hour < 8*time.Hour; hour += 2 * time.Hour {
			spec.Failures = append(spec.Failures, cluster.Failure{
				Host: fmt.Sprint("h", 1+chance.IntN(4)),
				At:   hour + time.Duration(chance.IntN(3000))*time.Second, For: 30 * time.Minute,
			})
		}
		runWithFaults(&audit{t: t, budget: budget, tally: &tally}, spec, config.DefaultSafety(), chance)
	})
	t.Logf("%d seeds: %+v", seeds, tally)
	require.Greater(t, min(tally.losses, tally.failures), seeds/2, "the runs must be eventful")
	require.GreaterOrEqual(t, tally.replacements, seeds/10, "most losses find an empty host running")
}

// defaultTaskBudget returns the defaults for hosts that hold tasks.
func defaultTaskBudget(t *testing.T) knowledge.Budget {
	budgets := config.DefaultSafety().Budgets
	i := slices.IndexFunc(budgets, func(b knowledge.Budget) bool { return b.Work == knowledge.WorkTasks })
	require.GreaterOrEqual(t, i, 0)
	return budgets[i]
}

func faultCluster(t *testing.T, seed uint64) *cluster.Spec {
	return simtest.Cluster(t, fmt.Sprintf(`migration: %s
types:
  a: {cores: 2, core_mips: 1000, memory_mb: %d, watts: [100, 200], transfer_mb_per_s: 20,
      boot: {seconds: 90, watts: 150}, stop: {seconds: 30, watts: 100}}
hosts: [{prefix: h, count: %d, types: [a]}]`, []string{"live", "cold"}[seed%2], 1000*tasksPerHost, faultHosts))
}

func runWithFaults(a *audit, spec *cluster.Spec, safety knowledge.Safety, chance *rand.Rand) {
	load := simtest.Services(faultTasks, 8*time.Hour, func(_ int, at time.Duration) knowledge.MIPS {
		return knowledge.MIPS((60 + 800*float64(at/(2*time.Hour)%2)) * (0.8 + 0.3*chance.Float64()))
	})
	machines, err := plant.New(spec, load, plant.Options{})
	require.NoError(a.t, err)
	a.wakeable = map[string]bool{}
	a.lastCall = map[string]knowledge.ID{}
	a.began = map[string][]time.Time{}
	a.changing = map[string]map[knowledge.ID]bool{knowledge.DoPowerOn: {}, knowledge.DoPowerOff: {}}
	a.world = &faulty{
		Plant: machines, chance: chance, truth: knowledge.NewView(), muted: map[knowledge.ID]bool{},
		check: a.started, witness: a.witness,
	}
	safety.Protected = []knowledge.Selector{{Names: []string{"h0"}}}
	options := loop.Options{Rules: rules.Energy(), Safety: safety, OnRecord: a.record}
	require.NoError(a.t, loop.SimulateWithRestarts(a.t.Context(), options, a.world, 100+chance.IntN(300)))
	a.tally.boots += machines.Totals().Boots
}
