package executor_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/knowledge"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// bench is an executor on a real view, with hosts a (holding the 6 GB task x), b (10 GB) and c (off).
type bench struct {
	t        *testing.T
	view     *knowledge.View
	executor *executor.Executor
}

func newBench(t *testing.T, effectors ...knowledge.Effector) *bench {
	view := knowledge.NewView()
	b := &bench{t, view, executor.New(view)}
	if effectors == nil {
		effectors = []knowledge.Effector{{Name: "all", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeAct}}
	}
	hardware := &knowledge.Hardware{Memory: 10_000}
	b.send(0, &knowledge.Effectors{List: effectors})
	b.send(0, &knowledge.Facts{
		Hosts: []knowledge.HostFact{
			{Name: "a", State: knowledge.HostOn, Hardware: hardware},
			{Name: "b", State: knowledge.HostOn, Hardware: hardware},
			{Name: "c", State: knowledge.HostOff, Hardware: hardware},
		},
		Tasks: []knowledge.TaskFact{running("x", "a")},
	})
	return b
}

func running(task, host string) knowledge.TaskFact {
	return knowledge.TaskFact{Name: task, State: knowledge.TaskRunning, Host: host, Reservation: knowledge.Reservation{Memory: 6000}}
}

// send steps the executor, and returns its answers as "id state: reason".
func (b *bench) send(second int, body knowledge.Body) (said []string) {
	record := knowledge.Record{Time: start.Add(time.Duration(second) * time.Second), Body: body}
	out := knowledge.NewOutbox(b.view)
	b.view.Apply(record)
	require.NoError(b.t, b.executor.Step(record, out))
	for _, answer := range out.Records() {
		decision, _ := answer.Decision()
		line := fmt.Sprintf("%s %s", decision.ID, decision.State)
		if decision.Reason != "" && decision.Kind == knowledge.KindAction {
			line += ": " + decision.Reason
		}
		said = append(said, line)
	}
	return said
}

func plan(id knowledge.ID, steps ...knowledge.Step) *knowledge.Plan {
	return &knowledge.Plan{Header: knowledge.Header{ID: id, State: knowledge.Planned}, Steps: steps}
}

func step(id knowledge.ID, do, subject string, after ...knowledge.ID) knowledge.Step {
	return knowledge.Step{ID: id, Do: do, Subject: subject, After: after}
}

func move(id knowledge.ID, task, to string, after ...knowledge.ID) knowledge.Step {
	s := step(id, knowledge.DoMigrate, task, after...)
	s.With = knowledge.Data{{Name: "host", Value: knowledge.String(to)}}
	return s
}

func TestStepsRunInOrderOfTheirDependencies(t *testing.T) {
	b := newBench(t)
	assert.Equal(t, []string{"wake started", "tell started"}, b.send(0, plan("p",
		step("wake", knowledge.DoPowerOn, "c"), move("move", "x", "c", "wake"),
		step("off", knowledge.DoPowerOff, "a", "move"), step("tell", "notify", "anyone"))))
	assert.Equal(t, []string{"wake done", "move started"}, b.send(1, &knowledge.Result{Action: "wake"}))
	assert.Empty(t, b.send(1, &knowledge.Result{Action: "wake"}), "a repeated answer")
	assert.Empty(t, b.send(1, &knowledge.Result{Action: "off"}), "an answer to a step that has not started")
	assert.Equal(t, []string{"move done", "off started"}, b.send(2, &knowledge.Result{Action: "move"}))
	assert.Equal(t, []string{"off done"}, b.send(3, &knowledge.Result{Action: "off"}))
	assert.Equal(t, []string{"tell done", "p done"}, b.send(4, &knowledge.Result{Action: "tell"}))
	assert.Nil(t, b.view.Plan("p"))
	assert.Equal(t, knowledge.HostOff, b.view.Host("a").State)
}

func TestAFailureDropsWhatWaitedForItInEveryPlan(t *testing.T) {
	b := newBench(t)
	b.send(0, plan("p", step("wake", knowledge.DoPowerOn, "c")))
	assert.Empty(t, b.send(0, plan("q", move("move", "x", "c", "wake"))))
	assert.Equal(t, []string{"wake failed: no power", "p failed", "move dropped: it had to follow power_on of c", "q failed"},
		b.send(1, &knowledge.Result{Action: "wake", Error: "no power"}))
}

func TestAPlanWithAnUnlistedActionNeverBegins(t *testing.T) {
	b := newBench(t, knowledge.Effector{Name: "half", Actions: []string{knowledge.DoStop}, Mode: knowledge.ModeAct})
	assert.Equal(t, []string{
		`start refused: no effector lists the action "start"`,
		"stop dropped: the plan needs start, which was refused", "p failed",
	}, b.send(0, plan("p", step("stop", knowledge.DoStop, "x"), step("start", knowledge.DoStart, "x", "stop"))))
}

func TestAStepAfterAnObservedOneIsOnlyObserved(t *testing.T) {
	b := newBench(t,
		knowledge.Effector{Name: "watch", Actions: []string{"drain"}},
		knowledge.Effector{Name: "power", Actions: []string{knowledge.DoPowerOff}, Mode: knowledge.ModeAct})
	assert.Equal(t, []string{"drain observed", "off observed", "p observed"},
		b.send(0, plan("p", step("drain", "drain", "b"), step("off", knowledge.DoPowerOff, "b", "drain"))))
}

func TestStepsThatTheClusterCannotTakeAreDropped(t *testing.T) {
	for reason, s := range map[string]knowledge.Step{
		"a is not empty: it holds 1 of the cluster's tasks": step("s", knowledge.DoPowerOff, "a"),
		"no sensor has reported the state of a host z":      step("s", knowledge.DoPowerOff, "z"),
		"b is on, not off":          step("s", knowledge.DoPowerOn, "b"),
		"c is off, not on":          move("s", "x", "c"),
		"x is running, not stopped": step("s", knowledge.DoDelete, "x"),
	} {
		assert.Equal(t, []string{"s dropped: " + reason, "p failed"}, newBench(t).send(0, plan("p", s)))
	}
}

func TestMemoryIsTakenFromTheStartOfAMove(t *testing.T) {
	b := newBench(t)
	b.send(0, &knowledge.Facts{Tasks: []knowledge.TaskFact{running("y", "elsewhere")}})
	assert.Equal(t, []string{"first started"}, b.send(0, plan("p", move("first", "x", "b"))))
	assert.Equal(t, []string{"second dropped: b has 4000 MB free, and y needs 6000", "q failed"},
		b.send(10, plan("q", move("second", "y", "b"))))
	b.send(60, &knowledge.Result{Action: "first"})
	assert.Equal(t, knowledge.Occupancy{Tasks: 1, Memory: 6000}, b.view.Occupancy("b"))
}

func TestAnUnansweredActionFailsAtItsDeadline(t *testing.T) {
	b := newBench(t)
	slow := step("s", "notify", "x")
	slow.Timeout = 30
	b.send(0, plan("p", slow))
	due, ok := b.executor.Due()
	assert.True(t, ok)
	assert.Equal(t, start.Add(30*time.Second), due)
	assert.Empty(t, b.send(30, &knowledge.Tick{}), "an answer can still come in time")
	assert.Equal(t, []string{"s failed: no answer within 30s, so its effect is unknown", "p failed"},
		b.send(30, &knowledge.Tick{Final: true}))
	_, ok = b.executor.Due()
	assert.False(t, ok)
}
