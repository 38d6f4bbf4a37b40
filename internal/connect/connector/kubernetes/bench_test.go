package kubernetes_test

import (
	"fmt"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/internal/connect/connector/kubernetes"
)

const (
	manyNodes, manyPods = 5000, 100_000
	replicas            = 20
)

// largeCluster makes each page as it is asked for, so the memory measured is the connector's.
// Each node has two DaemonSets' pods. Of the workloads, a tenth each keep their replicas on
// separate nodes, spread them over zones, select a pool, or are StatefulSets.
func largeCluster(b *testing.B) *server {
	s, usual := newServer(b), usualPod()
	s.paged("/api/v1/nodes", manyNodes, func(from, to int, list metav1.ListMeta) apiruntime.Object {
		nodes := &corev1.NodeList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, ListMeta: list}
		for i := from; i < to; i++ {
			nodes.Items = append(nodes.Items, *numberedNode(i))
		}
		return nodes
	})
	s.paged("/api/v1/pods", manyPods, func(from, to int, list metav1.ListMeta) apiruntime.Object {
		pods := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: list}
		for i := from; i < to; i++ {
			pods.Items = append(pods.Items, *numberedPod(usual, i))
		}
		return pods
	})
	for i := 0; i < manyPods/replicas; i += 5 {
		s.put(manifest(budget(fmt.Sprint("app", i), fmt.Sprint("app", i), 1), fmt.Sprintf("metadata: {namespace: team%d}", i%199)))
	}
	return s
}

func numberedNode(i int) *corev1.Node {
	n := node(fmt.Sprint("n", i), `status: {allocatable: {cpu: "16", memory: 64Gi}}`)
	n.Labels["zone"], n.Labels["pool"] = fmt.Sprint("zone", i%3), fmt.Sprint("pool", i%10)
	for j := range 12 {
		n.Labels[fmt.Sprint("example.org/feature-", j)] = "true"
	}
	for j := range 50 {
		image := fmt.Sprintf("example.org/image@sha256:%064d", j)
		n.Status.Images = append(n.Status.Images, corev1.ContainerImage{Names: []string{image}})
	}
	return n
}

func (s *server) paged(path string, total int, items func(from, to int, list metav1.ListMeta) apiruntime.Object) {
	s.hook(http.MethodGet, path, func(w http.ResponseWriter, r *http.Request) bool {
		limit, err := strconv.Atoi(r.FormValue("limit"))
		if err != nil {
			return false
		}
		from, _ := strconv.Atoi(r.FormValue("continue"))
		to, list := min(from+limit, total), metav1.ListMeta{ResourceVersion: "1"}
		if to < total {
			list.Continue = strconv.Itoa(to)
		}
		w.Header().Set("Content-Type", apiruntime.ContentTypeProtobuf)
		assert.NoError(s.t, protobuf.NewSerializer(nil, nil).Encode(items(from, to, list), w))
		return true
	})
}

// usualPod takes about 7 kB on the wire.
func usualPod() *corev1.Pod {
	p := pod("app-1", "n1", `spec:
  tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  volumes: [{name: token, projected: {sources: [{serviceAccountToken: {path: token}}, {configMap: {name: root-ca}}]}}]
  containers:
    - {name: main, image: example.org/app, ports: [{containerPort: 8080}], resources: {requests: {cpu: 250m, memory: 512Mi}}}
    - {name: proxy, image: example.org/proxy, resources: {requests: {cpu: 50m, memory: 64Mi}}}
status:
  conditions: [{type: PodScheduled, status: "True"}, {type: Initialized, status: "True"}, {type: Ready, status: "True"}]
  containerStatuses: [{name: main, ready: true}, {name: proxy, ready: true}]`, annotated("example.org/config", strings.Repeat("x", 1000)))
	for i := range 30 {
		p.Spec.Containers[0].Env = append(p.Spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 30)})
	}
	p.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: strings.Repeat("x", 4000)}}
	return p
}

func templateHash(rollouts int) string { return fmt.Sprintf("%09x", 0x7d9c8b5f4+rollouts) }

func namespaceOf(i int) string { return fmt.Sprint("team", i/replicas%199) }

func labelsOf(i int) map[string]string {
	return map[string]string{
		"app": fmt.Sprint("app", i/replicas), "pod-template-hash": templateHash(0), "team": namespaceOf(i), "version": "1.2.3",
	}
}

func numberedPod(usual *corev1.Pod, i int) *corev1.Pod {
	p, workload := usual.DeepCopy(), i/replicas
	app := fmt.Sprint("app", workload)
	p.Name, p.Namespace, p.UID = replica{number: i}.name(), namespaceOf(i), types.UID(fmt.Sprintf("%036d", i))
	p.Labels = labelsOf(i)
	p.Spec.NodeName, p.OwnerReferences[0].UID = fmt.Sprint("n", i%manyNodes), types.UID(fmt.Sprintf("%036d", -workload))
	own := &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	switch {
	case i < daemonPods:
		p.OwnerReferences[0].Kind = "DaemonSet"
	case workload%10 == 0:
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: own, TopologyKey: hostname}},
		}}
	case workload%10 == 1:
		p.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: own}}
	case workload%10 == 2:
		p.Spec.NodeSelector = map[string]string{"pool": fmt.Sprint("pool", i%10)}
	case workload%10 == 3:
		p.Labels["statefulset.kubernetes.io/pod-name"] = p.Name
	}
	return p
}

func reportMemory(b *testing.B) {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "live-MB")
	if self, err := procfs.Self(); err == nil {
		status, err := self.NewStatus()
		require.NoError(b, err)
		b.ReportMetric(float64(status.VmHWM)/1e6, "peak-RSS-MB")
	}
}

func BenchmarkSurvey(b *testing.B) {
	c, start := largeCluster(b).connect(kubernetes.Settings{Usage: kubernetes.UsageRequests}), time.Now()
	survey, err := c.Survey(b.Context())
	require.NoError(b, err)
	first, calls := time.Since(start), c.count(http.MethodGet)
	for b.Loop() {
		survey, err = c.Survey(b.Context())
		require.NoError(b, err)
	}
	reportMemory(b)
	require.Len(b, survey.Tasks, workloadPods)
	b.ReportMetric(first.Seconds(), "first-s")
	b.ReportMetric(float64(calls), "first-requests")
	b.ReportMetric(float64(c.count(http.MethodGet)-calls)/float64(b.N), "requests/op")
}
