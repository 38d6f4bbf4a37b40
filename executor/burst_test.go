package executor_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/executor"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/knowledge"
)

const podsPerNode = 20

// burst is a cluster with a scheduler and the default limits, in which one round empties a tenth of the nodes.
type burst struct {
	tb       testing.TB
	view     *knowledge.View
	executor *executor.Executor
	now      time.Time
	nodes    int
	// pooled ties some pods to pools of nodes, so that no one node could take all the pods of another.
	pooled bool
	// restarts has the view and the executor restored from their snapshots before each plan and power_off.
	restarts bool

	// unanswered are the started actions, oldest first, and decisions all that the executor has said.
	unanswered []*knowledge.Action
	decisions  []knowledge.Record
}

func newBurst(tb testing.TB, mode knowledge.Mode, nodes int, pooled bool) *burst {
	view := knowledge.NewView()
	b := &burst{tb: tb, view: view, executor: executor.New(view), now: start, nodes: nodes, pooled: pooled}
	actions := []string{knowledge.DoCordon, knowledge.DoUncordon, knowledge.DoEvict, on, off}
	b.send(&knowledge.Effectors{
		List:   []knowledge.Effector{{Name: "all", Actions: actions, Mode: mode}},
		Safety: config.DefaultSafety(),
	})
	var facts knowledge.Facts
	for i := range nodes {
		facts.Hosts = append(facts.Hosts, knowledge.HostFact{
			Name: nodeName(i), State: knowledge.HostOn,
			Hardware: &knowledge.Hardware{Cores: 16, CoreMIPS: 1000, Memory: 64_000},
			Capacity: knowledge.Amounts{{Resource: "cpu", Quantity: knowledge.Units(16)}},
			Labels:   map[string]string{"pool": fmt.Sprint(i % 5), "zone": fmt.Sprint(i % 3)},
		})
		facts.Loads = append(facts.Loads, knowledge.LoadFact{Host: nodeName(i), Percent: 20})
		for j := range podsPerNode {
			facts.Tasks = append(facts.Tasks, b.pod(i, j))
		}
	}
	b.send(&facts)
	return b
}

func nodeName(node int) string { return fmt.Sprint("n", node) }

func (b *burst) pod(node, place int) knowledge.TaskFact {
	pod := knowledge.TaskFact{
		Name: fmt.Sprint("pod-", node, "-", place), State: knowledge.TaskRunning, Host: nodeName(node),
		Reservation: knowledge.Reservation{MIPS: 300, Cores: 1, Memory: knowledge.Megabytes(500 + 50*(place%4))},
		Uses:        knowledge.Amounts{{Resource: "cpu", Quantity: knowledge.Unit * 3 / 10}},
		Labels:      map[string]string{},
	}
	switch {
	case place == 0:
		pod.Labels[knowledge.LabelApart] = fmt.Sprint("db", node/3)
	case place == 1 && b.pooled:
		pod.Labels[knowledge.LabelRequires+"pool"] = fmt.Sprint(node % 5)
	case place == 2 && b.pooled:
		pod.Labels[knowledge.LabelRequires+"zone"] = fmt.Sprint(node % 3)
		pod.Uses[0].Quantity = knowledge.Units(3)
	}
	return pod
}

func (b *burst) send(body knowledge.Body) {
	record := knowledge.Record{Time: b.now, Body: body}
	out := knowledge.NewOutbox(b.view)
	b.view.Apply(record)
	require.NoError(b.tb, b.executor.Step(record, out))
	b.decisions = append(b.decisions, out.Records()...)
	for _, answer := range out.Records() {
		if action, ok := answer.Body.(*knowledge.Action); ok && action.State == knowledge.Started {
			b.unanswered = append(b.unanswered, action)
		}
	}
}

func (b *burst) mayRestart() {
	if !b.restarts {
		return
	}
	view, err := b.view.Snapshot()
	require.NoError(b.tb, err)
	state, err := b.executor.Snapshot()
	require.NoError(b.tb, err)
	require.NoError(b.tb, b.view.Restore(view))
	b.executor = executor.New(b.view)
	require.NoError(b.tb, b.executor.Restore(state))
}

// emptying returns a plan that moves a node's pods to two others of its pool and zone, and switches it off.
func (b *burst) emptying(node int) *knowledge.Plan {
	name := nodeName(node)
	cordon := step(knowledge.ID("cordon-"+name), knowledge.DoCordon, name)
	sleep := step(knowledge.ID("off-"+name), off, name, cordon.ID)
	steps := []knowledge.Step{cordon}
	for place := range podsPerNode {
		pod := b.pod(node, place).Name
		to := node + 15*(b.nodes/60)*(1+place%2)
		evict := step(knowledge.ID("evict-"+pod), knowledge.DoEvict, pod, cordon.ID)
		evict.With = knowledge.Data{
			{Name: knowledge.ArgFrom, Value: knowledge.String(name)},
			{Name: knowledge.ArgHost, Value: knowledge.String(nodeName(to))},
		}
		steps = append(steps, evict)
		sleep.After = append(sleep.After, evict.ID)
	}
	emptying := plan(knowledge.ID("empty-"+name), append(steps, sleep)...)
	emptying.Strategy = "headroom"
	return emptying
}

// run sends the plans, approves those that wait for it, and answers each action until none is left.
func (b *burst) run() {
	for node := range b.nodes / 10 {
		b.mayRestart()
		b.send(b.emptying(node))
	}
	for awaiting := range b.view.Awaiting() {
		b.now = b.now.Add(time.Millisecond)
		b.send(&knowledge.Command{Order: knowledge.OrderApprove, Plan: awaiting.ID})
	}
	for len(b.unanswered) > 0 {
		b.now = b.now.Add(time.Millisecond)
		action := b.unanswered[0]
		b.unanswered = b.unanswered[1:]
		b.answer(action)
	}
}

// answer has an action succeed, and a sensor report its effect.
func (b *burst) answer(action *knowledge.Action) {
	var facts knowledge.Facts
	switch action.Name {
	case knowledge.DoEvict:
		evicted := b.view.Task(action.Subject)
		facts.Tasks = []knowledge.TaskFact{{Name: evicted.Name, State: knowledge.TaskFinished}, {
			Name: evicted.Name + "-again", State: knowledge.TaskRunning, Host: action.With.Host(),
			Reservation: evicted.Reservation, Uses: evicted.Uses, Labels: evicted.Labels,
		}}
	case knowledge.DoCordon:
		labels := map[string]string{knowledge.LabelCordoned: "true"}
		for _, name := range []string{"pool", "zone"} {
			labels[name] = b.view.Host(action.Subject).Labels[name]
		}
		facts.Hosts = []knowledge.HostFact{{Name: action.Subject, Labels: labels}}
	case off:
		b.mayRestart()
		facts.Hosts = []knowledge.HostFact{{Name: action.Subject, State: knowledge.HostOff}}
	}
	b.send(&knowledge.Result{Action: action.ID})
	b.send(&facts)
}

// ended counts the plans that have ended.
func (b *burst) ended() (count int) {
	for _, decision := range b.decisions {
		if _, ok := decision.Body.(*knowledge.Outcome); ok {
			count++
		}
	}
	return count
}

func (b *burst) digest() string {
	text, err := json.Marshal(b.decisions)
	require.NoError(b.tb, err)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

var allModes = []knowledge.Mode{knowledge.ModeObserve, knowledge.ModeApprove, knowledge.ModeAct}

// A restored view has none of the counts and sums that a running one keeps up to date.
func TestABurstGetsTheSameAnswersFromARestoredView(t *testing.T) {
	const nodes = 90
	for _, mode := range allModes {
		steady := newBurst(t, mode, nodes, true)
		steady.run()
		restored := newBurst(t, mode, nodes, true)
		restored.restarts = true
		restored.run()
		require.Equal(t, nodes/10, steady.ended(), mode)
		require.Equal(t, steady.digest(), restored.digest(), mode)
	}
}

func TestObservingShowsEveryPlanOfABurstThatWouldAct(t *testing.T) {
	// The pods of the emptied nodes are more than the few roomiest nodes could take.
	const nodes = 900
	b := newBurst(t, knowledge.ModeObserve, nodes, true)
	b.run()
	require.Equal(t, nodes/10, b.ended())
}

// BenchmarkBurst times the executor from the first plan of a round to the answer to its last action.
// With -v it prints a digest of the decisions, which a change for speed must leave as it is.
func BenchmarkBurst(b *testing.B) {
	for _, nodes := range []int{1000, 5000} {
		for _, pooled := range []bool{false, true} {
			for _, mode := range allModes {
				b.Run(fmt.Sprintf("nodes=%d/pooled=%t/%s", nodes, pooled, mode), func(b *testing.B) {
					var cluster *burst
					for b.Loop() {
						b.StopTimer()
						cluster = newBurst(b, mode, nodes, pooled)
						b.StartTimer()
						cluster.run()
					}
					b.ReportMetric(float64(cluster.ended()), "plans-ended")
					if testing.Verbose() {
						b.Log(cluster.digest())
					}
				})
			}
		}
	}
}

func TestTheReserveCountsATaskWhoseMoveFailedEarlierInTheSameTick(t *testing.T) {
	b := newBench(t)
	b.send(0, &knowledge.Effectors{
		List: []knowledge.Effector{{
			Name: "all", Actions: []string{knowledge.AnyAction}, Mode: knowledge.ModeAct,
			Placement: knowledge.PlacementDelegated,
		}},
		Safety: knowledge.Safety{Budgets: []knowledge.Budget{{Name: "all", Spare: 0.6, TolerateFailures: 1}}},
	})
	task := running("x", "a")
	task.Reservation.MIPS = 900
	roomy := &knowledge.Hardware{Cores: 1, CoreMIPS: 1000, Memory: 10_000}
	b.send(0, &knowledge.Facts{
		Hosts: []knowledge.HostFact{
			{Name: "a", Hardware: roomy},
			{Name: "b", Hardware: roomy},
			{Name: "fast", State: knowledge.HostOn, Hardware: &knowledge.Hardware{Cores: 9, CoreMIPS: 1000, Memory: 1}},
		},
		Tasks: []knowledge.TaskFact{task},
	})
	switchOffAfter := func(wait knowledge.Seconds, host string) {
		pause := knowledge.Step{ID: knowledge.ID("wait-" + host), Do: knowledge.DoWait, Subject: host, Wait: wait}
		b.send(0, plan(knowledge.ID(host), pause, step(knowledge.ID("off-"+host), off, host, pause.ID)))
	}
	switchOffAfter(10, "fast") // the reserve counts the hosts for this step, and packs no tasks
	slow := move("move", "x", "b")
	slow.Timeout = 20
	b.send(0, plan("moving", slow))
	switchOffAfter(30, "b")

	require.Contains(t, b.send(30, &knowledge.Tick{Final: true}),
		`off-b waiting: budget "all" keeps room for the tasks of any one host, and would have none for x`)
}
