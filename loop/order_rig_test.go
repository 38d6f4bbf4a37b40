package loop_test

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// placingWorld is a simulated cluster that states its placement.
type placingWorld interface {
	loop.World
	Placement() knowledge.Placement
}

// operator lets a test give orders to a simulated loop, which runs only while the test waits for something.
// Other than in a benchmark, the loop is restored from its snapshots every few steps.
type operator struct {
	placingWorld
	t testing.TB
	// view and now are the loop's, as of its last step.
	view *knowledge.View
	now  time.Time
	// sent lists the actions that have started, as "power_on h1".
	sent []string

	pending *knowledge.Command
	yield   func(error) bool
	resume  func() (error, bool)
	over    bool
}

var errEnded = errors.New("the simulation has ended")

func operate(t testing.TB, options loop.Options, world placingWorld) *operator {
	t.Helper()
	o := &operator{placingWorld: world, t: t}
	restartEvery := 7
	if _, timed := t.(*testing.B); timed {
		restartEvery = math.MaxInt
	}
	var stop func()
	o.resume, stop = iter.Pull(func(yield func(error) bool) {
		o.yield = yield
		err := loop.SimulateWithRestarts(t.Context(), options, o, restartEvery)
		if !o.over {
			yield(cmp.Or(err, errEnded))
		}
	})
	t.Cleanup(stop)
	o.step()
	return o
}

// Operate implements [loop.Operator].
func (o *operator) Operate(view *knowledge.View, now time.Time) *knowledge.Command {
	o.view = view
	o.now = now
	o.over = o.over || !o.yield(nil)
	command := o.pending
	o.pending = nil
	return command
}

func (o *operator) Next() (time.Time, bool) {
	next, running := o.placingWorld.Next()
	return next, running && !o.over
}

func (o *operator) Perform(action *knowledge.Action) {
	o.sent = append(o.sent, action.Name+" "+action.Subject)
	o.placingWorld.Perform(action)
}

func (o *operator) step() {
	o.t.Helper()
	err, _ := o.resume()
	require.NoError(o.t, err)
}

func (o *operator) runToTheEnd() {
	o.t.Helper()
	for {
		if err, _ := o.resume(); err != nil {
			require.ErrorIs(o.t, err, errEnded)
			return
		}
	}
}

// pass lets at least some time go by, and returns the actions that started meanwhile.
func (o *operator) pass(length time.Duration) []string {
	o.t.Helper()
	before := len(o.sent)
	for end := o.now.Add(length); o.now.Before(end); {
		o.step()
	}
	return o.sent[before:]
}

func (o *operator) check(order knowledge.Order, hosts ...string) error {
	return executor.Check(o.view, knowledge.Command{Order: order, Hosts: hosts}, o.now)
}

// give logs an order that passes the check, as a live loop would.
func (o *operator) give(order knowledge.Order, hosts ...string) {
	o.t.Helper()
	soft := order == knowledge.OrderWakeAll
	o.command(knowledge.Command{Order: order, Hosts: hosts, By: "ops", Reason: "a test", Soft: soft})
}

func (o *operator) command(command knowledge.Command) {
	o.t.Helper()
	require.NoError(o.t, executor.Check(o.view, command, o.now))
	o.pending = &command
	o.step()
}

// latest returns a host's latest order of a kind.
func (o *operator) latest(kind knowledge.Order, host string) *knowledge.HostOrder {
	o.t.Helper()
	orders := o.view.Host(host).Orders
	i := slices.IndexFunc(orders, func(order *knowledge.HostOrder) bool { return order.Order == kind })
	require.GreaterOrEqual(o.t, i, 0, "%s has had no %s", host, kind)
	return orders[i]
}

// await returns an order once it has reached a state, which it must within half an hour.
func (o *operator) await(kind knowledge.Order, host string, state knowledge.State) *knowledge.HostOrder {
	o.t.Helper()
	for end := o.now.Add(30 * time.Minute); ; o.step() {
		order := o.latest(kind, host)
		if order.State == state {
			return order
		}
		require.True(o.t, order.InForce() && o.now.Before(end), "want %s, got %+v", state, order)
	}
}

// carryOut gives an order for one host, and waits for its effect.
func (o *operator) carryOut(kind knowledge.Order, host string) *knowledge.HostOrder {
	o.t.Helper()
	o.give(kind, host)
	if kind == knowledge.OrderHold || kind == knowledge.OrderDrain {
		return o.await(kind, host, knowledge.Stands)
	}
	return o.await(kind, host, knowledge.Done)
}

// hosts lists those in a state, the ones with the most tasks first.
func (o *operator) hosts(state knowledge.HostState) (names []string) {
	for host := range o.view.Hosts() {
		if host.State == state {
			names = append(names, host.Name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return o.tasksOn(b) - o.tasksOn(a) })
	return names
}

func (o *operator) tasksOn(host string) int { return o.view.Occupancy(host).Tasks }

func (o *operator) runningTasks() (count int) {
	for task := range o.view.Tasks() {
		if task.State == knowledge.TaskRunning {
			count++
		}
	}
	return count
}

// machines returns six hosts that each have room for four of a workload's tasks, and boot in 90 s.
func machines(t *testing.T, migration string, load *workload.Workload) *plant.Plant {
	t.Helper()
	world, err := plant.New(simtest.Cluster(t, `migration: `+migration+`
types:
  a: {cores: 2, core_mips: 1000, memory_mb: 4000, transfer_mb_per_s: 100,
      frequencies: [{speed: 0.5, watts: [90, 120]}, {speed: 1, watts: [100, 200]}],
      boot: {seconds: 90, watts: 150}, stop: {seconds: 30, watts: 100}}
hosts: [{prefix: h, count: 6, types: [a]}]`), load, plant.Options{})
	require.NoError(t, err)
	return world
}

func lightLoad(tasks int) *workload.Workload {
	return simtest.Services(tasks, 12*time.Hour, simtest.Steady(150))
}
