package executor_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/knowledge"
)

// desk is a bench that hands the executor its own plans back, as a log does.
type desk struct {
	*bench
	second int
	// sent holds the latest action of each name that has started, and said all since the last record from outside.
	sent map[string]knowledge.ID
	said []string
}

func newDesk(t *testing.T, safety knowledge.Safety) *desk {
	return &desk{bench: guarded(t, knowledge.ModeAct, safety), sent: map[string]knowledge.ID{}}
}

// hear steps the executor a second later, and returns what it says of actions.
func (d *desk) hear(body knowledge.Body) []string {
	d.second++
	d.said = nil
	d.follow(body, false)
	return d.said
}

func (d *desk) follow(body knowledge.Body, own bool) {
	record := knowledge.Record{Time: start.Add(time.Duration(d.second) * time.Second), Body: body}
	if !own {
		d.view.Apply(record)
	}
	out := knowledge.NewOutbox(d.view)
	require.NoError(d.t, d.executor.Step(record, out))
	for _, answer := range out.Records() {
		switch said := answer.Body.(type) {
		case *knowledge.Plan:
			d.follow(said, true)
		case *knowledge.Action:
			line := said.Name + " " + said.Subject + " " + string(said.State)
			if said.Reason != "" {
				line += ": " + said.Reason
			}
			d.said = append(d.said, line)
			if said.State == knowledge.Started {
				d.sent[said.Name] = said.ID
			}
		}
	}
}

func (d *desk) give(order knowledge.Order, hosts ...string) []string {
	return d.hear(&knowledge.Command{Order: order, Hosts: hosts, By: "ops"})
}

func (d *desk) answer(action, failure string) []string {
	return d.hear(&knowledge.Result{Action: d.sent[action], Error: failure})
}

func (d *desk) sees(host string, state knowledge.HostState) []string {
	return d.hear(&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: host, State: state}}})
}

// newest returns the state and detail of a host's newest order.
func (d *desk) newest(host string) string {
	orders := d.view.Host(host).Orders
	return string(orders[len(orders)-1].State) + ": " + orders[len(orders)-1].Detail
}

// switchingOff returns the planner's answer to an order for the empty host b.
func switchingOff(order knowledge.Order) *knowledge.Plan {
	answer := plan("answer", step("off", off, "b"))
	answer.Name = string(order)
	answer.Subject = "b"
	answer.Ordered = true
	return answer
}

func TestTheCheckRefusesWhatCannotBe(t *testing.T) {
	d := newDesk(t, knowledge.Safety{Protected: []knowledge.Selector{{Names: []string{"b"}}}})
	d.hear(&knowledge.Facts{Hosts: []knowledge.HostFact{
		{Name: "theirs", State: knowledge.HostOff, Labels: map[string]string{knowledge.LabelDrained: "bad disk"}},
		{Name: "dead", State: knowledge.HostFailed},
	}})
	forHosts := func(order knowledge.Order, hosts ...string) knowledge.Command {
		return knowledge.Command{Order: order, Hosts: hosts}
	}
	holdFor := func(length float64) knowledge.Command {
		return knowledge.Command{Order: knowledge.OrderHold, Hosts: []string{"a"}, For: knowledge.Seconds(length)}
	}
	for _, c := range []struct {
		command knowledge.Command
		want    string
		kind    error
	}{
		{forHosts("nap", "a"), `there is no order "nap"`, nil},
		{forHosts(knowledge.OrderWake), "wake needs at least one host", nil},
		{forHosts(knowledge.OrderPause, "a"), "pause takes no hosts", nil},
		{knowledge.Command{Order: knowledge.OrderDrain, Hosts: []string{"a"}, For: 1}, "only hold does", nil},
		{holdFor(-1), "a hold lasts for", nil},
		{holdFor(1e18), "at most ten years", nil},
		{holdFor(math.NaN()), "a hold lasts for", nil},
		{forHosts(knowledge.OrderWake, "a", "z"), `"z" is not a host`, executor.ErrNoHost},
		{forHosts(knowledge.OrderSleep, "a", "b"), "sleep of b is refused: it is protected", executor.ErrImpossible},
		{forHosts(knowledge.OrderPowerTest, "dead"), "its state is failed", executor.ErrImpossible},
		{forHosts(knowledge.OrderPowerTest, "b"), "power-test of b is refused", executor.ErrImpossible},
		{forHosts(knowledge.OrderWake, "theirs"), `someone else drained it ("bad disk")`, executor.ErrImpossible},
	} {
		err := executor.Check(d.view, c.command, start)
		require.ErrorContains(t, err, c.want)
		if c.kind != nil {
			require.ErrorIs(t, err, c.kind)
		}
	}
	assert.NoError(t, executor.Check(d.view, forHosts(knowledge.OrderDrain, "a", "b", "c", "dead"), start))
}

func TestABusyHostWithNoKnownWorkGoesOffOnlyOnceItIsDrained(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	check := func(order knowledge.Order, host string) error {
		return executor.Check(d.view, knowledge.Command{Order: order, Hosts: []string{host}}, start.Add(time.Minute))
	}
	d.load(0, 10, "a", "b")
	require.NoError(t, check(knowledge.OrderSleep, "b"))
	d.load(1, 90, "a", "b")
	require.ErrorContains(t, check(knowledge.OrderSleep, "b"), "its load is 90 %, from work that no sensor reports")
	require.ErrorIs(t, check(knowledge.OrderPowerTest, "b"), executor.ErrImpossible)
	require.NoError(t, check(knowledge.OrderSleep, "a"), "its task explains its load, and can move")
	d.give(knowledge.OrderDrain, "b")
	require.NoError(t, check(knowledge.OrderSleep, "b"))

	d.give(knowledge.OrderRelease, "b")
	d.hear(&knowledge.Effectors{List: []knowledge.Effector{
		{Name: "scheduler", Actions: []string{knowledge.DoEvict, off}, Mode: knowledge.ModeAct},
	}})
	assert.NoError(t, check(knowledge.OrderSleep, "b"), "a scheduler says that it is empty")
}

func TestARulesOwnStepsKeepToHoldsAndDrains(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderHold, "b")
	d.give(knowledge.OrderDrain, "c")
	assert.Equal(t, []string{"power_off b dropped: b is held on by ops"}, d.hear(plan("p", step("1", off, "b"))))
	assert.Equal(t,
		[]string{"power_on c dropped: c is left alone: it is drained by ops"}, d.hear(plan("q", step("2", on, "c"))))
	d.sees("c", knowledge.HostOn)
	assert.Equal(t,
		[]string{"migrate x dropped: c is left alone: it is drained by ops"}, d.hear(plan("r", move("3", "x", "c"))))
}

func TestAnOperatorWakesAHostThatSomeoneElseSwitchedOff(t *testing.T) {
	d := newDesk(t, knowledge.Safety{OwnWorkOnly: true})
	assert.Equal(t, []string{"power_on c started"}, d.give(knowledge.OrderHold, "c"))
	d.answer(on, "")
	assert.Equal(t, "standing: ", d.newest("c"))
	assert.Empty(t, d.sees("c", knowledge.HostOff), "whoever shuts a held host down has a reason")
	assert.Equal(t, "waiting: it is off, which is not the loop's doing", d.newest("c"))
}

func TestAWakeThatFailsSaysWhyAndAHoldOutlastsIt(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderWake, "c")
	d.answer(on, "no power")
	assert.Equal(t, "failed: power_on of c failed: no power", d.newest("c"))

	d.give(knowledge.OrderHold, "c")
	d.answer(on, "no power")
	assert.Equal(t, "waiting: it did not wake: power_on of c failed: no power", d.newest("c"))
	d.sees("c", knowledge.HostOn)
	assert.Equal(t, "standing: ", d.newest("c"))
}

func TestAHostThatGoesOffLateIsWokenForItsHoldOrItsPowerTest(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.hear(plan("p", step("1", off, "b")))
	d.give(knowledge.OrderHold, "b")
	d.answer(off, "the connection was lost")
	assert.Equal(t, "standing: ", d.newest("b"))
	assert.Equal(t, []string{"power_on b started"}, d.sees("b", knowledge.HostOff))

	d = newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderPowerTest, "b")
	d.hear(switchingOff(knowledge.OrderPowerTest))
	d.answer(off, "the connection was lost")
	assert.Equal(t, "failed: power_off of b failed: the connection was lost", d.newest("b"))
	assert.Equal(t, []string{"power_on b started"}, d.sees("b", knowledge.HostOff))
}

func TestAPowerTestThatHasFailedWakesNoDrainedHost(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderDrain, "b")
	d.give(knowledge.OrderPowerTest, "b")
	d.hear(switchingOff(knowledge.OrderPowerTest))
	d.answer(off, "the BMC does not answer")
	assert.Empty(t, d.sees("b", knowledge.HostOff), "someone has pulled its plug, to replace the BMC")
	assert.Equal(t, "failed: power_off of b failed: the BMC does not answer", d.newest("b"))
}

func TestAPowerTestProvesNothingOfAHostThatComesOnByItself(t *testing.T) {
	d := newDesk(t, knowledge.Safety{Budgets: []knowledge.Budget{{Name: "all", WakeAtOnce: 1}}})
	d.hear(plan("p", step("1", on, "c")))
	d.give(knowledge.OrderPowerTest, "b")
	d.hear(switchingOff(knowledge.OrderPowerTest))
	d.answer(off, "")
	assert.Equal(t, `waiting: power_on of b waits: budget "all" wakes 1 at once`, d.newest("b"))
	d.sees("b", knowledge.HostOn)
	d.answer(on, "")
	assert.Contains(t, d.newest("b"), "failed: it came on by itself")
}

func TestAReleaseEndsAPowerTestOnlyBeforeItsHostIsToldToStop(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderPowerTest, "b")
	d.give(knowledge.OrderRelease, "b")
	assert.Equal(t,
		[]string{"power_off b dropped: its order has ended"}, d.hear(switchingOff(knowledge.OrderPowerTest)))

	d.give(knowledge.OrderPowerTest, "b")
	d.hear(switchingOff(knowledge.OrderPowerTest))
	d.give(knowledge.OrderRelease, "b")
	assert.Equal(t, []string{"power_off b done", "power_on b started"}, d.answer(off, ""))
}

func TestAReleaseSaysThatItComesTooLateForASleep(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderSleep, "b")
	d.give(knowledge.OrderRelease, "b")
	assert.Equal(t, "released: released by ops", d.newest("b"))

	d.give(knowledge.OrderSleep, "b")
	d.hear(switchingOff(knowledge.OrderSleep))
	d.give(knowledge.OrderRelease, "b")
	assert.Contains(t, d.newest("b"), "released by ops; too late, since it has been told to switch off")
}

func TestADrainThatLacksRoomTriesAgainSoonWhenThereMayBeSome(t *testing.T) {
	for name, makeRoom := range map[string]func(*desk){
		"a host comes on":    func(d *desk) { d.sees("c", knowledge.HostOn) },
		"a host is released": func(d *desk) { d.give(knowledge.OrderRelease, "b") },
	} {
		d := newDesk(t, knowledge.Safety{})
		pause := func() time.Duration {
			due, _ := d.executor.Due()
			return due.Sub(start) - time.Duration(d.second)*time.Second
		}
		d.give(knowledge.OrderDrain, "a", "b")
		for range 6 {
			d.second += 600
			d.hear(&knowledge.Tick{Final: true})
			noRoom := plan("answer")
			noRoom.Name = string(knowledge.OrderDrain)
			noRoom.Subject = "a"
			noRoom.Ordered = true
			noRoom.State = knowledge.Declined
			noRoom.Reason = "no room"
			d.hear(noRoom)
		}
		require.Equal(t, 5*time.Minute, pause(), name)
		d.sees("b", knowledge.HostOn)
		require.Greater(t, pause(), 4*time.Minute, "b was on already")
		makeRoom(d)
		assert.Equal(t, 10*time.Second, pause(), name)
	}
}

func TestAPauseOfShrinkingHoldsARulesStepAndDropsAStrategys(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderPauseShrinking)
	const paused = ": shrinking is paused by ops"
	planned := plan("p", step("1", off, "b"))
	planned.Strategy = "any"
	assert.Equal(t, []string{"power_off b dropped" + paused}, d.hear(planned))
	assert.Equal(t, []string{"power_off b waiting" + paused}, d.hear(plan("q", step("2", off, "b"))))
	assert.Equal(t,
		[]string{"power_on c started", "notify ops started"},
		d.hear(plan("r", step("3", on, "c"), step("4", "notify", "ops"))))
	assert.Equal(t, []string{"power_off b started"}, d.give(knowledge.OrderResume))
}

func TestTheOrdersOfARemovedHostGoWithIt(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.hear(&knowledge.Command{Order: knowledge.OrderHold, Hosts: []string{"b"}, For: 60})
	due, _ := d.executor.Due()
	assert.Equal(t, start.Add(61*time.Second), due)
	d.sees("b", knowledge.HostRemoved)
	_, isDue := d.executor.Due()
	assert.False(t, isDue)
}

func TestAnExecutorThatStartsAnewTakesOverTheOrdersAndWaitsForAPerson(t *testing.T) {
	d := newDesk(t, knowledge.Safety{})
	d.give(knowledge.OrderDrain, "c")
	d.give(knowledge.OrderSleep, "b")
	d.executor = executor.New(d.view) // as after a recovery
	require.NoError(t, d.executor.Restore([]byte(`{"sequence":100}`)))
	d.hear(&knowledge.Command{Order: knowledge.OrderPause, Reason: "recovered", Outdated: true})
	d.hear(&knowledge.Tick{Final: true})
	assert.Equal(t,
		[]string{"power_off b waiting: the loop is paused: recovered"}, d.hear(switchingOff(knowledge.OrderSleep)))
	assert.Equal(t, []string{"power_off b started"}, d.give(knowledge.OrderSleep, "b"))
	d.give(knowledge.OrderRelease, "c")
	assert.False(t, d.view.Host("c").Drained())
}
