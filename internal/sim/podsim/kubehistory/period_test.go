package kubehistory_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
)

const (
	step = 10 * time.Minute
	// steps make a day.
	steps = 144
)

var origin = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func unix(steps int) float64 { return float64(origin.Add(time.Duration(steps) * step).Unix()) }

// series has one value from one step up to and including another.
func series(name, labels string, value float64, from, to int) []string {
	var points []string
	for i := from; i <= to; i++ {
		points = append(points, fmt.Sprintf(`[%.0f, "%v"]`, unix(i), value))
	}
	const format = `{"metric": {"__name__": "kube_%s", %s}, "values": [%s]}`
	return []string{fmt.Sprintf(format, name, labels, strings.Join(points, ","))}
}

func answer(all ...[]string) string {
	return `{"status": "success", "data": {"resultType": "matrix", "result": [` +
		strings.Join(slices.Concat(all...), ",\n") + `]}}`
}

func nodeSeries(name string, from, to int) []string {
	id := fmt.Sprintf(`"node": %q`, name)
	return slices.Concat(
		series("node_status_condition", id+`, "condition": "Ready", "status": "true"`, 1, from, to),
		series("node_status_condition", id+`, "condition": "Ready", "status": "false"`, 0, from, to),
		series("node_status_allocatable", id+`, "resource": "cpu"`, 8, from, to),
		series("node_status_allocatable", id+`, "resource": "pods"`, 110, from, to))
}

// podSeries are those of a pod that requests a core. Its id has the labels that name it.
func podSeries(id, node, owner string, from, to int) []string {
	id += `, "namespace": "shop"`
	kind, name, _ := strings.Cut(owner, "/")
	info := fmt.Sprintf(`%s, "node": %q, "created_by_kind": %q, "created_by_name": %q`, id, node, kind, name)
	return slices.Concat(series("pod_info", info, 1, from, to),
		series("pod_container_resource_requests", id+`, "container": "main", "resource": "cpu"`, 1, from, to))
}

func TestEachPodCountsOnceForAsLongAsItRan(t *testing.T) {
	const job = `"namespace": "shop", "pod": "job"`
	history := load(t, answer(nodeSeries("a", 0, steps)), answer(
		podSeries(`"pod": "db-0", "uid": "2"`, "a", "StatefulSet/db", 31, steps),
		podSeries(`"pod": "db-0", "uid": "1", "instance": "one replica"`, "a", "StatefulSet/db", 0, 30),
		podSeries(`"pod": "db-0", "uid": "1", "instance": "another"`, "a", "StatefulSet/db", 0, 30),
		podSeries(`"pod": "exporter", "exported_pod": "job"`, "a", "Job/j", 10, steps),
		series("pod_created", job, unix(10)-60, 10, steps),
		series("pod_status_phase", job+`, "phase": "Succeeded"`, 1, 13, steps),
		series("pod_completion_time", job, unix(12)+60, 13, steps),
		series("pod_init_container_resource_requests", job+`, "container": "i", "resource": "cpu"`, 2, 10, steps),
	))
	var got []string
	for _, p := range history.Pods {
		got = append(got, fmt.Sprint(p.Name, " ", p.Start, " ", p.End, " ", p.Millicores))
	}
	assert.Equal(t, []string{
		"shop/db-0 0s 5h5m0s 1000", "shop/job 1h39m0s 2h1m0s 2000", "shop/db-0#2 5h10m0s 24h0m0s 1000",
	}, got)
	assert.Equal(t, origin, history.Start)
}

func TestNodesComeAndGoAsTheyReallyDid(t *testing.T) {
	text := answer(
		nodeSeries("a", 0, 100), nodeSeries("a", 120, steps), // nothing was scraped in between
		nodeSeries("spot", 37, 71),
		series("node_spec_taint", `"node": "spot", "key": "draining", "effect": "NoSchedule"`, 1, 70, 71),
		series("node_spec_taint", `"node": "spot", "key": "spot", "effect": "NoSchedule"`, 1, 37, 71),
		podSeries(`"pod": "p"`, "a", "ReplicaSet/web-7d4b9c", 0, steps),
		podSeries(`"pod": "q"`, "spot", "ReplicaSet/web-7d4b9c", 37, 70),
		podSeries(`"pod": "logs"`, "spot", "DaemonSet/logs", 37, 71),
	)
	history := load(t, text)
	assert.Empty(t, history.Objects.Nodes["a"].Absences)
	spot := history.Objects.Nodes["spot"]
	assert.Equal(t, []podsim.Absence{{To: 6 * time.Hour}, {From: 12 * time.Hour, To: fleet.Never}}, spot.Absences)
	assert.EqualValues(t, 1000, spot.DaemonMillicores)
	require.Len(t, spot.Manifest.Spec.Taints, 1)
	assert.Equal(t, "spot", spot.Manifest.Spec.Taints[0].Key)
	assert.Contains(t, fmt.Sprint(history.Assumptions), "gaps of 3h20m")

	totals, actions := simulate(t, noRules, text)
	assert.InDelta(t, 24+6, totals.NodeHours, 0)
	assert.Contains(t, actions, "place,shop/q,spot")
	assert.Zero(t, totals.Lost)
}

func TestTheLoopCopesWithNodesThatLeaveAndReturn(t *testing.T) {
	var all [][]string
	for i := range 8 {
		name := fmt.Sprint("n", i)
		all = append(all, nodeSeries(name, 0, 30+5*i), nodeSeries(name, 50+5*i, steps),
			podSeries(fmt.Sprintf(`"pod": "early%d"`, i), name, "ReplicaSet/"+name, 0, 29+5*i),
			podSeries(fmt.Sprintf(`"pod": "late%d"`, i), name, "ReplicaSet/"+name, 50+5*i, steps))
	}
	really, _ := simulate(t, noRules, answer(all...))
	managed, _ := simulate(t, builtInRules, answer(all...))
	assert.Less(t, managed.NodeHours, 0.7*really.NodeHours)
	assert.Zero(t, managed.NeverBound)
	const boot = 300
	assert.Less(t, managed.MeanWait*float64(managed.Pods), float64(boot*managed.Lost), "no pod waits for two boots")
}

func TestPresentObjectsCompleteThePast(t *testing.T) {
	present := list(node{name: "a", labels: `"disk": "ssd", "kubernetes.io/hostname": "a"`},
		pod{name: "web-5f6c8d-x", node: "a", owner: "ReplicaSet/web-5f6c8d", spec: `"nodeSelector": {"disk": "ssd"},`})
	history := load(t, present, answer(
		nodeSeries("a", 0, steps),
		nodeSeries("gone", 0, 50),
		podSeries(`"pod": "web-7d4b9c-y"`, "gone", "ReplicaSet/web-7d4b9c", 0, 40),
		podSeries(`"pod": "zk-0"`, "a", "StatefulSet/zk", 0, steps),
		series(
			"poddisruptionbudget_status_expected_pods",
			`"namespace": "shop", "poddisruptionbudget": "zk-pdb"`,
			3,
			0,
			1,
		),
		series(
			"poddisruptionbudget_status_desired_healthy",
			`"namespace": "shop", "poddisruptionbudget": "zk-pdb"`,
			2,
			0,
			1,
		),
	))
	require.Len(t, history.Pods, 2)
	assert.Equal(t, map[string]string{"disk": "ssd"}, history.Pods[0].Manifest.Spec.NodeSelector)
	assert.Equal(t, map[string]string{"disk": "ssd", "kubernetes.io/hostname": "gone"},
		history.Objects.Nodes["gone"].Manifest.Labels)
	require.Len(t, history.Objects.Budgets, 1)
	budget := history.Objects.Budgets[0].Spec
	assert.Equal(t, 1, budget.MaxUnavailable.IntValue())
	assert.Subset(t, history.Pods[1].Manifest.Labels, budget.Selector.MatchLabels)
	assert.Contains(t, fmt.Sprint(history.Assumptions), "does for 1 pod")
}

func TestAPodStillRunsIfItsWorkloadHasSinceChanged(t *testing.T) {
	present := list(
		node{name: "new", labels: `"pool": "new"`},
		pod{
			name:  "web-5f6c8d-x",
			node:  "new",
			owner: "ReplicaSet/web-5f6c8d",
			spec:  `"nodeSelector": {"pool": "new"},`,
		},
	)
	var past [][]string
	for _, name := range []string{"a", "b", "c", "d"} {
		id := fmt.Sprintf(`"node": %q`, name)
		past = append(past, nodeSeries(name, 0, steps), series("node_labels", id+`, "label_pool": "old"`, 1, 0, steps),
			series("node_spec_taint", id+`, "key": "old", "effect": "NoSchedule"`, 1, 0, steps))
	}
	past = append(past, podSeries(`"pod": "first"`, "a", "ReplicaSet/web-7d4b9c", 0, 9),
		podSeries(`"pod": "second"`, "d", "ReplicaSet/web-7d4b9c", 100, steps))
	totals, actions := simulate(t, builtInRules, present, answer(past...))
	assert.Contains(t, actions, "power_off")
	assert.Contains(t, actions, "place,shop/second")
	assert.Zero(t, totals.NeverBound)
}

func TestSeriesThatMakeNoHistoryAreRefused(t *testing.T) {
	nodes, pods := nodeSeries("a", 0, 9), podSeries(`"pod": "p"`, "a", "Job/j", 0, 9)
	for want, text := range map[string]string{
		"needs the series of kube_pod_info":       answer(nodes),
		"of kube_pod_container_resource_requests": answer(nodes, pods[:1]),
		"but no nodes":                       answer(pods),
		"share no stretch of time":           answer(nodeSeries("a", 20, 29), pods),
		"needs the labels namespace and pod": answer(series("pod_info", `"node": "a"`, 1, 0, 1)),
		"several clusters": answer(podSeries(`"pod": "p", "cluster": "east"`, "a", "Job/j", 0, 9),
			podSeries(`"pod": "p", "cluster": "west"`, "a", "Job/j", 0, 9)),
	} {
		_, err := kubehistory.Load(write(t, text), false)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnEmptyAnswerAmongTheFilesChangesNothing(t *testing.T) {
	nodes := answer(nodeSeries("a", 0, steps), nodeSeries("b", 0, steps))
	pods := answer(podSeries(`"pod": "web"`, "a", "ReplicaSet/web", 0, steps))
	want, _ := simulate(t, builtInRules, nodes, pods)
	for _, texts := range [][]string{{answer(), nodes, pods}, {nodes, pods, answer()}} {
		got, _ := simulate(t, builtInRules, texts...)
		assert.Equal(t, want, got)
	}
}
