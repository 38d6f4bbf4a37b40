//go:build bed

package kubernetes_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/kubernetes/stage"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

type estimated struct {
	Baseline float64 `json:"baseline_kwh"`
	Saved    float64 `json:"saved_kwh"`
}

func estimate(t *testing.T, o *rig.Operator, args ...string) (e estimated) {
	t.Helper()
	said := o.Mapek(0, append([]string{"estimate", "--json"}, args...)...)
	_, members, _ := strings.Cut(said, "{") // warnings may come first
	require.NoError(t, json.NewDecoder(strings.NewReader("{"+members)).Decode(&e), said)
	return e
}

// pastOf returns what kube-state-metrics would have said, had the cluster been as it is for a day.
func pastOf(s *stage.Stage, since time.Time) *promtest.Past {
	var past promtest.Past
	add := func(value float64, format string, args ...any) {
		past.Add(fmt.Sprintf(format, args...), since, time.Minute, 24*60+1, func(int) float64 { return value })
	}
	nodes, pods := s.Nodes(), s.Pods()
	for _, node := range nodes {
		add(1, `kube_node_status_condition{node=%q,condition="Ready",status="true"}`, node.Name)
	}
	for _, node := range nodes {
		for name, amount := range node.Status.Allocatable {
			add(amount.AsApproximateFloat64(), `kube_node_status_allocatable{node=%q,resource=%q}`, node.Name, name)
		}
	}
	const id = `namespace="default",pod=%q,uid=%q`
	for _, pod := range pods {
		owner := pod.OwnerReferences[0]
		add(1, `kube_pod_info{`+id+`,node=%q,created_by_kind=%q,created_by_name=%q}`,
			pod.Name, pod.UID, pod.Spec.NodeName, owner.Kind, owner.Name)
	}
	for _, pod := range pods {
		add(1, `kube_pod_status_phase{`+id+`,phase="Running"}`, pod.Name, pod.UID)
	}
	for _, pod := range pods {
		add(pod.Spec.Containers[0].Resources.Requests.Cpu().AsApproximateFloat64(),
			`kube_pod_container_resource_requests{`+id+`,container="main",resource="cpu"}`, pod.Name, pod.UID)
	}
	return &past
}

func TestAnEstimateNeedsOnlyTheRightToRead(t *testing.T) {
	s := stage.New(t)
	s.AddNodes(stage.Alike(8, 4)...)
	account := s.Account(stage.Observe)
	o := rig.New(t)
	fetch := []string{"--kubernetes", "--kubeconfig", account.Kubeconfig}
	refusal := func(args ...string) string {
		said := o.Mapek(2, append([]string{"estimate"}, args...)...)
		assert.NotContains(t, said, "kWh")
		return said
	}
	assert.Contains(t, refusal(fetch...), "API server: it has no pods")

	s.Apply(deployment("web", 4, "500m") + deployment("api", 4, "500m") + daemonSet)
	s.AwaitRunning(16)
	moment := estimate(t, o, fetch...)
	assert.Positive(t, moment.Saved)
	for _, format := range []string{"json", "yaml"} {
		o.Write("dump."+format, s.Kubectl("get", "nodes,pods,pdb,pvc,pv", "-A", "-o", format, "--show-managed-fields"))
		assert.Equal(t, moment, estimate(t, o, "dump."+format))
	}

	since := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	overTime := func(url, from, to string) []string {
		return append([]string{"--prometheus", url, "--since", from, "--until", to}, fetch...)
	}
	prometheus := pastOf(s, since).Serve(t)
	theDay := overTime(prometheus, "2026-03-02T00:00:00Z", "2026-03-03T00:00:00Z")
	day := estimate(t, o, append(theDay, "--save", "saved")...)
	assert.Positive(t, day.Saved)
	assert.InEpsilon(t, moment.Baseline/7, day.Baseline, 0.001)
	assert.Equal(t, day, estimate(t, o, filepath.Join(o.Folder, "saved")))

	s.Apply(noDisruption) // only the present pods have the labels that it selects
	assert.Less(t, estimate(t, o, theDay...).Saved, day.Saved)

	assert.Contains(t, refusal(overTime(prometheus, "2026-01-01", "2026-01-02")...), "Prometheus: it has no series")
	assert.Contains(t, refusal(overTime("http://"+testenv.FreeAddress(t), "2026-03-02", "2026-03-03")...), "Prometheus")
	assert.Empty(t, account.Writes())
	s.Kubectl("delete", "clusterrolebinding/mapek")
	rig.Await(t, "the role is gone", func() bool { return !account.Can("list", "nodes") })
	assert.Contains(t, refusal(fetch...), "API server: cannot list the nodes: the credentials give no right")
}

const noDisruption = `---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: all}
spec: {maxUnavailable: 0, selector: {matchExpressions: [{key: app, operator: In, values: [web, api]}]}}
`
