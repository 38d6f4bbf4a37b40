package kubehistory_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
	"github.com/mapek-project/mapek/internal/sim/simulation"
)

func TestAPodsOwnConstraintsKeepItsNodeOn(t *testing.T) {
	const (
		claim  = `"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],`
		budget = `{"kind": "PodDisruptionBudget", "metadata": {"name": "b", "namespace": "shop"},
			"spec": {"minAvailable": %d, "selector": {"matchExpressions": [{"key": "app", "operator": "Exists"}]}}}`
		labelled = `"labels": {"app": "db"},`
		storage  = `{"kind": "PersistentVolumeClaim", "metadata": {"name": "data", "namespace": "shop"},
			"spec": {"volumeName": "v"}},
			{"kind": "PersistentVolume", "metadata": {"name": "v"}, "spec": {"local": {"path": "/mnt"}}}`
		unsafe = `"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"},`
		apart  = `"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
			[{"labelSelector": {}, "topologyKey": "kubernetes.io/hostname"}]}},`
	)
	for name, c := range map[string]struct {
		node  node
		pod   pod
		more  string
		stays bool
	}{
		"nothing":                {},
		"a DaemonSet's":          {pod: pod{owner: "DaemonSet/logs"}},
		"a static pod":           {pod: pod{owner: "Node/x", meta: `"annotations": {"kubernetes.io/config.mirror": "1"},`}},
		"a finished Job":         {pod: pod{owner: "Job/j", phase: "Succeeded"}},
		"a budget with room":     {pod: pod{meta: labelled}, more: fmt.Sprintf(budget, 0)},
		"a claim in no zone":     {pod: pod{spec: claim}},
		"a running Job":          {pod: pod{owner: "Job/j"}, stays: true},
		"a bare pod":             {pod: pod{owner: "none"}, stays: true},
		"an emptyDir":            {pod: pod{spec: `"volumes": [{"name": "v", "emptyDir": {}}],`}, stays: true},
		"a hostPath":             {pod: pod{spec: `"volumes": [{"name": "v", "hostPath": {"path": "/"}}],`}, stays: true},
		"a local volume":         {pod: pod{spec: claim}, more: storage, stays: true},
		"not safe to evict":      {pod: pod{meta: unsafe}, stays: true},
		"a spent budget":         {pod: pod{meta: labelled}, more: fmt.Sprintf(budget, 1), stays: true},
		"anti-affinity":          {pod: pod{spec: apart}, stays: true},
		"the control plane":      {node: node{labels: `"node-role.kubernetes.io/control-plane": ""`}, stays: true},
		"an administrator's own": {node: node{spec: `"unschedulable": true`}, stays: true},
		"a selector": {
			node: node{labels: `"disk": "ssd"`}, pod: pod{spec: `"nodeSelector": {"disk": "ssd"},`}, stays: true,
		},
		"a claim in a zone": {node: node{labels: `"topology.kubernetes.io/zone": "a"`}, pod: pod{spec: claim}, stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			c.node.name = "x"
			c.pod.name = "subject"
			c.pod.node = "x"
			objects := []any{c.node, c.pod}
			for _, other := range []string{"a", "b", "c"} { // bare pods keep these on, with room to spare
				objects = append(objects, node{name: other}, pod{name: other, node: other, owner: "none"})
			}
			if c.more != "" {
				objects = append(objects, c.more)
			}
			totals, actions := simulate(t, builtInRules, list(objects...))
			assert.Equal(t, !c.stays, strings.Contains(actions, "power_off,,x"), actions)
			assert.Zero(t, totals.NeverBound)
		})
	}
}

func TestTheRivalsLeaveAnUntaintedControlPlaneOn(t *testing.T) {
	const role = `"node-role.kubernetes.io/control-plane": ""`
	cluster := list(node{name: "head-idle", labels: role}, node{name: "head-used", labels: role},
		pod{name: "p", node: "head-used"}, node{name: "worker"})
	for _, rival := range []string{"empty-only", "autoscaler", "repack"} {
		scenario, err := simulation.LoadHistory(write(t, cluster), simulation.Settings{})
		require.NoError(t, err)
		strategy, err := scenario.Kind.Choose(rival, "")
		require.NoError(t, err)
		var actions strings.Builder
		run, err := scenario.Prepare(strategy, &actions)
		require.NoError(t, err)
		run.StopAfter(time.Hour)
		result, err := run.Finish(t.Context(), nil)
		require.NoError(t, err)
		assert.Contains(t, actions.String(), "power_off,,worker", rival)
		assert.NotContains(t, actions.String(), "power_off,,head", rival)
		assert.Zero(t, result.Figures["evictions"], rival)
	}
}

func TestPodsStartWhereTheyAreAndTaintsHold(t *testing.T) {
	tainted := node{name: "b", spec: `"taints": [{"key": "db", "effect": "NoSchedule"}]`}
	totals, actions := simulate(t, noRules, list(node{name: "a"}, tainted, node{name: "c", ready: "Unknown"},
		pod{name: "pending"}, pod{name: "stranded", node: "c"}, pod{name: "p", node: "a"}, pod{name: "q", node: "a"}))
	for _, name := range []string{"p", "q", "pending", "stranded"} {
		assert.Contains(t, actions, "place,shop/"+name+",a\n")
	}
	assert.InDelta(t, 2*7*24, totals.NodeHours, 0)
}

func TestRequestsAreThoseOfTheScheduler(t *testing.T) {
	history := load(t, list(node{name: "a"}, pod{name: "logs", node: "a", owner: "DaemonSet/logs"},
		pod{name: "p", node: "a", spec: `"overhead": {"cpu": "50m"}, "initContainers": [
			{"name": "sidecar", "restartPolicy": "Always", "resources": {"requests": {"cpu": "200m"}}},
			{"name": "init", "resources": {"requests": {"cpu": "3"}}}],`}))
	require.Len(t, history.Pods, 1)
	assert.EqualValues(t, 3250, history.Pods[0].Millicores)
	assert.EqualValues(t, 7, history.Objects.Nodes["a"].Manifest.Status.Allocatable.Cpu().Value())
	assert.Equal(t, 8, history.Hosts[0].Cores)
}

func TestEveryWayOfSavingGivesTheSame(t *testing.T) {
	a, p := node{name: "a"}, pod{name: "p", node: "a"}
	whole := list(a, p)
	asYAML := func(text string) string {
		converted, err := yaml.JSONToYAML([]byte(strings.Join(strings.Fields(text), " ")))
		require.NoError(t, err)
		return string(converted)
	}
	typed := func(format, kind string, object any) string {
		return fmt.Sprintf(format, kind, strings.Replace(fmt.Sprint(object), `"kind": "`+kind+`",`, "", 1))
	}
	const kindFirst = `{"kind": "%sList", "apiVersion": "v1", "items": [%s]}`
	const kindLast = `{"apiVersion": "v1", "items": [%[2]s], "kind": "%[1]sList"}`
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, whole)
	require.NoError(t, zipper.Close())

	want := load(t, whole)
	for name, texts := range map[string][]string{
		"two files":        {list(p), list(a)},
		"concatenated":     {list(a) + list(p) + `{"apiVersion": "v1", "kind": "List", "items": null}`},
		"bare objects":     {a.String() + "\n" + p.String()},
		"an array":         {"[" + a.String() + "," + p.String() + "]"},
		"typed lists":      {typed(kindFirst, "Node", a), typed(kindFirst, "Pod", p)},
		"with sorted keys": {typed(kindLast, "Node", a), typed(kindLast, "Pod", p)},
		"other kinds":      {list(`{"kind": "Service", "spec": {"selector": {"a": "b"}}}`, a, p)},
		"YAML":             {asYAML(whole)},
		"YAML documents":   {"# saved\n---\n" + asYAML(a.String()) + "---\n" + asYAML(p.String()) + "---\n"},
		"from Windows":     {"\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n")},
		"gzipped":          {zipped.String()},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, load(t, texts...)) })
	}
}

func TestBadObjectsAreRefusedWithTheirPlace(t *testing.T) {
	a, p := node{name: "a"}, pod{name: "p", node: "a"}
	whole := list(a, p)
	for want, text := range map[string]string{
		"kubectl get nodes":                      list(p),
		"there are no pods":                      list(a),
		"no node is ready":                       list(node{name: "a", ready: "False"}, p),
		"object 2: the text is cut short":        whole[:len(whole)-70],
		"object 3: it is not valid JSON":         whole + "}",
		`Pod "shop/p": quantities must match`:    strings.Replace(whole, `"cpu": "1"`, `"cpu": "lots"`, 1),
		`-1 of "cpu" is out of range`:            strings.Replace(whole, `"cpu": "1"`, `"cpu": "-1"`, 1),
		"object 2: a quantity is out of range":   strings.Replace(whole, `"cpu": "1"`, `"cpu": "1e-999999999"`, 1),
		"its spec.nodeName has the wrong type":   strings.Replace(whole, `"nodeName": "a"`, `"nodeName": 4`, 1),
		"printable text":                         strings.Replace(whole, `"name": "p"`, `"name": "\u001b[2J"`, 1),
		"an error that the API server gave":      `{"kind": "Status", "apiVersion": "v1", "code": 403}`,
		"line 3 of document 1 is not valid YAML": "apiVersion: v1\nkind: Pod\nspec: hunter2: x\n",
	} {
		_, err := kubehistory.Load(write(t, text), false)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "0.json: ")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

const podWithSecrets = `{"kind": "Pod", "metadata": {"name": "p", "managedFields": [{"manager": "hunter2"}],
	"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "mapek/do-not-disturb": "true"}},
	"spec": {"containers": [{"name": "c", "args": ["hunter2"], "env": [{"name": "KEY", "value": "hunter2"}]}],
	"volumes": [{"name": "v", "csi": {"volumeAttributes": {"key": "hunter2"}}}]}, "status": {"message": "hunter2"}}`

func TestNoSecretIsKept(t *testing.T) {
	var kept bytes.Buffer
	text := list(podWithSecrets, `{"kind": "Secret", "data": {"key": "hunter2"}}`)
	require.NoError(t, kubehistory.Scan(strings.NewReader(text), func(object kubehistory.Object) error {
		_, err := kept.Write(object.JSON)
		return err
	}))
	assert.Contains(t, kept.String(), "mapek/do-not-disturb")
	assert.NotContains(t, kept.String(), "hunter2")
}

func TestOtherFilesAreLeftToOtherReaders(t *testing.T) {
	for _, path := range write(t, "", "pod,cpu,start,end\n", `{"name": "montage", "tasks": []}`,
		"apiVersion: argoproj.io/v1alpha1\nkind: Workflow\n", `[{"metric": {"__name__": "up"}, "values": []}]`) {
		assert.False(t, kubehistory.Holds(path), path)
	}
	paths := write(t, list(node{name: "a"}), list(node{name: "a"}, pod{name: "p"}), list())
	assert.True(t, kubehistory.HoldsOnlyNodes(paths[0]))
	assert.False(t, kubehistory.HoldsOnlyNodes(paths[1]))
	assert.False(t, kubehistory.HoldsOnlyNodes(paths[2]))
}

func FuzzLoad(f *testing.F) {
	f.Add(list(node{name: "a"}, pod{name: "p", node: "a"}, podWithSecrets))
	f.Add("apiVersion: v1\nkind: Pod\nmetadata: {name: p}\n")
	f.Add(answer(nodeSeries("a", 0, 3), podSeries(`"pod": "p"`, "a", "ReplicaSet/web-7d4b9c", 0, 3)))
	f.Fuzz(func(t *testing.T, text string) {
		history, err := kubehistory.Load(write(t, text), true)
		if err != nil {
			return
		}
		names := map[string]bool{}
		for i, p := range history.Pods {
			require.False(t, names[p.Name])
			names[p.Name] = true
			require.GreaterOrEqual(t, p.Start, history.Pods[max(i-1, 0)].Start)
			require.GreaterOrEqual(t, p.Millicores, int64(0))
		}
	})
}
