package executor_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/knowledge"
)

func guarded(t *testing.T, mode knowledge.Mode, safety knowledge.Safety) *bench {
	b := newBench(t)
	b.send(0, &knowledge.Effectors{List: []knowledge.Effector{{Name: "all", Actions: []string{knowledge.AnyAction}, Mode: mode}}, Safety: safety})
	return b
}

func budgeted(t *testing.T, budget knowledge.Budget) *bench {
	budget.Name = "all"
	return guarded(t, knowledge.ModeAct, knowledge.Safety{Budgets: []knowledge.Budget{budget}})
}

func (b *bench) report(second int, state knowledge.HostState, hosts ...string) []string {
	var facts knowledge.Facts
	for _, host := range hosts {
		facts.Hosts = append(facts.Hosts, knowledge.HostFact{Name: host, State: state})
	}
	return b.send(second, &facts)
}

func (b *bench) load(second int, percent float64, hosts ...string) {
	for _, host := range hosts {
		b.send(second, &knowledge.Facts{Loads: []knowledge.LoadFact{{Host: host, Percent: percent}}})
	}
}

// power plans one step, named after its host, in a plan named after both.
func (b *bench) power(second int, do, host string) []string {
	return b.send(second, plan(knowledge.ID(fmt.Sprint("p", second, host)), step(knowledge.ID(host), do, host)))
}

func (b *bench) tick(second int) []string { return b.send(second, &knowledge.Tick{Final: true}) }

func (b *bench) done(second int, id knowledge.ID) []string {
	return b.send(second, &knowledge.Result{Action: id})
}

func (b *bench) order(second int, order knowledge.Order, plan knowledge.ID) []string {
	return b.send(second, &knowledge.Command{Order: order, Plan: plan, By: "ops"})
}

const on, off = knowledge.DoPowerOn, knowledge.DoPowerOff

func TestABudgetSpacesOutSwitchingOff(t *testing.T) {
	b := budgeted(t, knowledge.Budget{AtOnce: 1, PerHour: 2})
	b.report(0, knowledge.HostOn, "n1", "n2", "n3", "n4", "n5", "n6")
	assert.Equal(t, []string{"n1 started"}, b.power(0, off, "n1"))
	for _, host := range []string{"n2", "n3", "n4", "n5", "n6"} {
		assert.Equal(t, []string{host + ` waiting: budget "all" switches off 1 at once`}, b.power(0, off, host))
	}
	const hourly = ` waiting: budget "all" switches off 2 in an hour`
	assert.Equal(t, []string{"n1 done", "p0n1 done", "n2 started", "n3" + hourly, "n4" + hourly, "n5" + hourly, "n6" + hourly}, b.done(30, "n1"))
	assert.Equal(t, []string{"n2 done", "p0n2 done"}, b.done(60, "n2"))
	assert.Empty(t, b.tick(3599))
	assert.Equal(t, []string{"n3 started"}, b.tick(3600))
	assert.Equal(t, []string{"tell started"}, b.send(3600, plan("q", step("tell", "notify", "nobody"))))
}

func TestEmptyingAHostCountsFromItsFirstMove(t *testing.T) {
	b := budgeted(t, knowledge.Budget{AtOnce: 1})
	b.report(0, knowledge.HostOn, "n1")
	b.power(0, off, "n1")
	assert.Equal(t, []string{`move waiting: budget "all" switches off 1 at once`}, b.send(0, plan("p", move("move", "x", "b"), step("off", off, "a", "move"))))
	assert.Contains(t, b.done(1, "n1"), "move started")
}

func TestHostsAndCapacityAreKept(t *testing.T) {
	b := budgeted(t, knowledge.Budget{KeepOn: 2})
	assert.Equal(t, []string{`b waiting: budget "all" keeps 2 on`}, b.power(0, off, "b"))
	b.report(10, knowledge.HostOn, "c")
	assert.Equal(t, []string{"b started"}, b.tick(60))

	b = budgeted(t, knowledge.Budget{Spare: 0.3, Hosts: knowledge.Selector{Names: []string{"n?"}}})
	b.report(0, knowledge.HostOn, "n1", "n2")
	b.load(0, 75, "n1")
	b.load(0, 0, "n2", "b")
	assert.Equal(t, []string{`n2 waiting: budget "all" keeps 30 % of capacity spare`}, b.power(0, off, "n2"))
	assert.Equal(t, []string{"b started"}, b.power(0, off, "b"), "it is in no group")
	b.load(30, 66, "n1") // the reserve adds a twentieth to measured load
	assert.Equal(t, []string{"n2 started"}, b.tick(60))
}

func TestWearLimits(t *testing.T) {
	b := budgeted(t, knowledge.Budget{LeastOn: 100, LeastOff: 200, BootsPerDay: 1})
	assert.Equal(t, []string{`c waiting: budget "all" keeps a host off for 3m20s`}, b.power(0, on, "c"))
	assert.Equal(t, []string{"c started"}, b.tick(200))
	b.done(210, "c")
	assert.Equal(t, []string{`c waiting: budget "all" keeps a host on for 1m40s`}, b.power(220, off, "c"))
	assert.Equal(t, []string{"c started"}, b.tick(310))
	b.done(320, "c")
	assert.Equal(t, []string{`c waiting: budget "all" allows a host 1 boots a day`}, b.power(1000, on, "c"))
	assert.Equal(t, []string{"c started"}, b.tick(200+86_400))
}

func TestATaskThatLandsMeanwhileSavesItsHost(t *testing.T) {
	b := guarded(t, knowledge.ModeApprove, knowledge.Safety{Expiry: 100})
	assert.Equal(t, []string{"p0b awaiting"}, b.power(0, off, "b"))
	b.send(5, &knowledge.Facts{Tasks: []knowledge.TaskFact{running("y", "b")}})
	assert.Equal(t, []string{"p0b approved", "b dropped: b is not empty: it holds 1 of the cluster's tasks", "p0b failed"},
		b.order(10, knowledge.OrderApprove, "p0b"))
	assert.Equal(t, knowledge.HostOn, b.view.Host("b").State)
}

func TestApprovalsAreGivenRefusedOrExpire(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{Expiry: 100, Modes: []knowledge.ModeLimit{
		{Mode: knowledge.ModeApprove, Actions: []string{off}, Except: &knowledge.Selector{Names: []string{"lab"}}},
		{Mode: knowledge.ModeObserve, Hosts: knowledge.Selector{Names: []string{"db"}}},
	}})
	b.report(0, knowledge.HostOn, "n1", "n2", "n3", "lab", "db")
	assert.Equal(t, []string{"lab started"}, b.power(0, off, "lab"))
	assert.Equal(t, []string{"db observed", "p0db observed"}, b.power(0, off, "db"))
	assert.Equal(t, []string{"c started"}, b.power(0, on, "c"))
	for _, host := range []string{"n1", "n2", "n3"} {
		b.power(0, off, host)
	}
	assert.Len(t, slices.Collect(b.view.Awaiting()), 3)
	assert.Equal(t, []string{"p0n1 approved", "n1 started"}, b.order(1, knowledge.OrderApprove, "p0n1"))
	assert.Equal(t, []string{"n2 dropped: rejected by ops", "p0n2 rejected"}, b.order(1, knowledge.OrderReject, "p0n2"))
	assert.Equal(t, []string{"n3 dropped: nobody approved it within 1m40s", "p0n3 expired"}, b.tick(100))
	assert.Empty(t, b.order(101, knowledge.OrderApprove, "p0n3"))
	require.ErrorIs(t, executor.Check(b.view, knowledge.Command{Order: knowledge.OrderApprove, Plan: "p0n3"}, start), executor.ErrNotAwaiting)
}

func TestAHeldPlanIsOvertaken(t *testing.T) {
	b := guarded(t, knowledge.ModeApprove, knowledge.Safety{})
	held := plan("p", step("tell", "notify", "b"))
	held.Trigger = knowledge.Trigger{Symptom: "hot", Subject: "b"}
	b.send(0, held)
	assert.Equal(t, []string{"tell dropped: hot cleared before the plan could start", "p dropped"},
		b.send(1, &knowledge.Symptom{Header: knowledge.Header{Name: "hot", Subject: "b", State: knowledge.Inactive}}))

	b = budgeted(t, knowledge.Budget{KeepOn: 2})
	b.power(0, off, "b")
	needed := plan("q", step("wake", on, "b", "b"), move("move", "x", "b", "wake"))
	needed.Strategy = "any"
	assert.Equal(t, []string{"b dropped: a later plan needs b", "p0b dropped", "wake done: sensors show that it is so already", "move started"}, b.send(1, needed))
}

func TestAPlanWhoseSwitchingOffIsSupersededHasNotFailed(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{})
	b.send(0, plan("p", move("move", "x", "b"), step("sleep", off, "a", "move")))
	needed := plan("q", step("wake", on, "a", "sleep"))
	needed.Strategy = "any"
	assert.Contains(t, b.send(1, needed), "sleep dropped: a later plan needs a")
	assert.Equal(t, []string{"move done", "p done"}, b.send(2, &knowledge.Result{Action: "move"}))
}

func TestWhatIsNotTheLoopsIsRefused(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{
		Protected: []knowledge.Selector{{Names: []string{"b", "x"}}}, OwnWorkOnly: true, Adopt: []knowledge.Selector{{Names: []string{"spare"}}},
	})
	b.report(0, knowledge.HostOff, "spare")
	b.send(0, &knowledge.Facts{Hosts: []knowledge.HostFact{
		{Name: "n1", State: knowledge.HostOn}, {Name: "n2", State: knowledge.HostOn, Labels: map[string]string{knowledge.LabelDrained: "repair"}},
	}})
	assert.Equal(t, "b refused: b is protected", b.power(0, off, "b")[0])
	assert.Equal(t, "move refused: x is protected", b.send(0, plan("p", move("move", "x", "n1")))[0])
	assert.Equal(t, `n2 refused: n2 is left alone: someone else drained it ("repair")`, b.power(0, off, "n2")[0])
	assert.Equal(t, "c refused: c is left alone: someone else switched it off", b.power(0, on, "c")[0])
	assert.Equal(t, []string{"spare started"}, b.power(0, on, "spare"))
	b.power(0, off, "n1")
	b.done(1, "n1")
	assert.Equal(t, []string{"n1 started"}, b.power(2, on, "n1"))
}

func TestACalendarWindowOnlyAddsCapacity(t *testing.T) {
	// The bench starts on a Monday at 00:00 UTC, which is Sunday 19:00 in New York.
	night := knowledge.Window{Name: "night", Zone: "America/New_York", Days: []time.Weekday{time.Sunday}, From: 18 * 60, To: 2 * 60}
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{
		Calendar: []knowledge.Window{night}, Zones: map[string]knowledge.Zone{night.Zone: {{Seconds: -5 * 3600}}},
	})
	assert.Equal(t, []string{`b waiting: in the calendar window "night", capacity is only added`}, b.power(0, off, "b"))
	assert.Equal(t, []string{"c started"}, b.power(0, on, "c"))
	b.done(1, "c")
	assert.Empty(t, b.tick(7*3600-60))
	assert.Equal(t, []string{"b started"}, b.tick(7*3600))
}

func TestMissingDataStopsShrinking(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{MaxBlind: 0.2})
	b.report(0, knowledge.HostOn, "n1")
	b.load(1000, 0, "b")
	assert.Equal(t, []string{"n1 waiting: n1 has no recent load sample"}, b.power(1000, off, "n1"))
	assert.Equal(t, []string{"b waiting: too many hosts have no recent load sample, so none is switched off"}, b.power(1000, off, "b"))
	assert.Equal(t, []string{"c started"}, b.power(1000, on, "c"))
	b.load(1010, 0, "a", "n1")
	assert.Equal(t, []string{"n1 started", "b started"}, b.tick(1020))
}

func TestAHostThatHasJustComeOnIsNotSwitchedOffUnsampled(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{MaxBlind: 0.2})
	b.load(0, 0, "a")
	assert.Equal(t, []string{"b waiting: b has no recent load sample"}, b.power(1, off, "b"))
	b.load(10, 0, "b")
	assert.Equal(t, []string{"b started"}, b.tick(60))
}

func TestAHostIsNotEmptiedIntoOneThatFellSilentWhileThePlanWaited(t *testing.T) {
	b := guarded(t, knowledge.ModeApprove, knowledge.Safety{MaxBlind: 1})
	b.load(0, 0, "a", "b")
	b.send(0, plan("p", move("move", "x", "b"), step("off", off, "a", "move")))
	b.load(1000, 0, "a")
	assert.Equal(t, []string{"p approved", "move waiting: b, which is to take its tasks, has no recent load sample"},
		b.order(1000, knowledge.OrderApprove, "p"))
	b.load(1010, 0, "b")
	assert.Equal(t, []string{"move started"}, b.tick(1020))
}

func TestOnlyAHostThatTheLoopWokeTakesTasksBeforeItsFirstSample(t *testing.T) {
	b := budgeted(t, knowledge.Budget{})
	b.load(0, 0, "a")
	assert.Equal(t, []string{"move waiting: b, which is to take its tasks, has no recent load sample"},
		b.send(0, plan("p", move("move", "x", "b"), step("off", off, "a", "move"))))

	b = budgeted(t, knowledge.Budget{})
	b.load(0, 0, "a")
	b.send(0, plan("p", step("wake", on, "c"), move("move", "x", "c", "wake"), step("off", off, "a", "move")))
	assert.Equal(t, []string{"wake done", "move started"}, b.done(1, "wake"))
}

func TestRetriesBackOffAndThenTripTheBreaker(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{Retries: 2, Backoff: 10, BreakerFailures: 2, BreakerPause: 500})
	failure := &knowledge.Result{Action: "s", Error: "down"}
	b.send(0, plan("p", step("s", "notify", "x")))
	assert.Equal(t, []string{"s waiting: attempt 1 failed, and the next is in 10s: down"}, b.send(0, failure))
	assert.Empty(t, b.send(1, failure), "a repeated answer")
	assert.Equal(t, []string{"s started"}, b.tick(10))
	b.send(10, failure)
	assert.Empty(t, b.tick(29))
	b.tick(30)
	assert.Equal(t, 3, b.view.Action("s").Attempt)
	assert.Equal(t, []string{"s failed: down", "p failed"}, b.send(30, failure))

	b.send(40, plan("q", step("t", "notify", "x")))
	assert.Equal(t, "t failed: no", b.send(40, &knowledge.Result{Action: "t", Error: "no", Permanent: true})[0])
	assert.Equal(t, []string{"notify"}, b.view.Tripped())
	assert.Equal(t, []string{"u waiting: notify has failed too often in a row, and is paused", "v started"},
		b.send(50, plan("r", step("u", "notify", "x"), step("v", "page", "x"))))
	b.done(50, "v")
	assert.Equal(t, []string{"u started"}, b.tick(540))
	b.done(541, "u")
	assert.Empty(t, b.view.Tripped())
}

func TestAnEffectCountsOnceASensorShowsIt(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{Confirm: true, Timeouts: map[string]knowledge.Seconds{off: 120}})
	b.power(0, on, "c")
	assert.Empty(t, b.done(1, "c"))
	assert.Equal(t, []string{"c done", "p0c done"}, b.report(50, knowledge.HostOn, "c"))

	b.power(100, off, "b")
	b.done(101, "b")
	assert.Equal(t, "b failed: the effector reported success, but no sensor showed the effect within 2m", b.tick(220)[0])
	assert.Equal(t, knowledge.HostOn, b.view.Host("b").State)
}

// Slurm boots a node for a waiting job as soon as it has stopped, between two surveys.
func TestAHostThatIsBootingAgainHasBeenSwitchedOff(t *testing.T) {
	b := guarded(t, knowledge.ModeAct, knowledge.Safety{Confirm: true})
	b.power(0, off, "b")
	b.done(1, "b")
	assert.Empty(t, b.report(10, knowledge.HostStopping, "b"))
	assert.Equal(t, []string{"b done", "p0b done"}, b.report(20, knowledge.HostBooting, "b"))
}

func TestAFailedPlanIsUndoneInReverse(t *testing.T) {
	undoable := func(id knowledge.ID, subject string, after ...knowledge.ID) knowledge.Step {
		s := step(id, "do", subject, after...)
		s.Undo = new(step("un"+id, "undo", subject))
		return s
	}
	settling := step("kept", "do", "other", "first")
	settling.Settles = true
	b := newBench(t)
	b.send(0, plan("p", undoable("first", "other"), settling, undoable("one", "x", "kept"), undoable("two", "x", "one"), undoable("three", "x", "two")))
	for _, id := range []knowledge.ID{"first", "kept", "one", "two"} {
		b.done(1, id)
	}
	assert.Equal(t, []string{"three failed: no", "untwo started: it undoes do"}, b.send(2, &knowledge.Result{Action: "three", Error: "no"}))
	assert.Equal(t, []string{"untwo failed: nor that", "unone started: it undoes do"}, b.send(3, &knowledge.Result{Action: "untwo", Error: "nor that"}))
	assert.Equal(t, []string{"unone done: it undoes do", "p failed"}, b.done(4, "unone"))
	assert.Nil(t, b.view.Action("unone"))
}

func TestPauseHoldsAndWakeAllWakesInBatches(t *testing.T) {
	b := budgeted(t, knowledge.Budget{WakeAtOnce: 2, LeastOff: 9999})
	b.report(0, knowledge.HostOn, "n1", "n2", "n3")
	for _, host := range []string{"n1", "n2", "n3"} {
		b.power(0, off, host)
		b.done(0, knowledge.ID(host))
	}
	b.order(1, knowledge.OrderPause, "")
	assert.Equal(t, []string{"b waiting: the loop is paused by ops"}, b.power(2, off, "b"))
	b.send(2, plan("q", step("tell", "notify", "x")))

	assert.Equal(t, "b dropped: all hosts are to be woken", b.order(3, knowledge.OrderWakeAll, "")[0])
	var wake *knowledge.Plan
	for plan := range b.view.Plans() {
		if plan.Ordered {
			wake = plan
		}
	}
	require.Len(t, wake.Steps, 3, "c was not put to sleep by the loop")
	ids := []knowledge.ID{wake.Steps[0].ID, wake.Steps[1].ID, wake.Steps[2].ID}
	assert.Equal(t, []string{fmt.Sprint(ids[0], " started"), fmt.Sprint(ids[1], " started"), fmt.Sprint(ids[2], ` waiting: budget "all" wakes 2 at once`)}, b.send(3, wake))
	assert.Contains(t, b.done(4, ids[0]), fmt.Sprint(ids[2], " started"))
	assert.Equal(t, []string{"tell started"}, b.order(5, knowledge.OrderResume, ""))
}

func TestAnOutageExtendsTimeouts(t *testing.T) {
	b := newBench(t)
	b.send(0, plan("p", step("s", "notify", "x")))
	assert.Empty(t, b.send(1000, &knowledge.Tick{Gap: 900}))
	assert.Equal(t, []string{"s done", "p done"}, b.done(1001, "s"))
}
