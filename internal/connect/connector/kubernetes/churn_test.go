package kubernetes_test

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

const (
	daemonPods   = 2 * manyNodes
	workloadPods = manyPods - daemonPods
	// A replacement is four changes: the new pod is created and gets ready, and the old one ends and goes.
	changesPerReplacement = 4
)

// churn rolls the workloads of a [largeCluster] out, one after the other and for ever. Each rollout
// gives its pods new names and labels. The state follows from the time alone, so it takes no memory.
type churn struct {
	server    *server
	usual     *corev1.Pod
	perSecond float64
	// began is when the pods were first watched.
	began func() time.Time
}

// addChurn also gives the cluster a metrics API.
func addChurn(s *server, perSecond float64) *churn {
	c := &churn{server: s, usual: usualPod(), perSecond: perSecond, began: sync.OnceValue(time.Now)}
	s.hook(http.MethodGet, "/v1/pods", c.watchPods)
	s.hook(http.MethodGet, "/metrics.k8s.io/v1beta1/pods", c.listUsage)
	return c
}

// replaced returns how many pods have been replaced so far.
func (c *churn) replaced() int { return int(time.Since(c.began()).Seconds() * c.perSecond) }

// podOf returns a workload's pod as it is after some rollouts.
func (c *churn) podOf(i, rollouts int) *corev1.Pod {
	p := numberedPod(c.usual, i)
	if rollouts == 0 {
		return p
	}
	p.Name = podName(i, rollouts)
	p.UID = types.UID(fmt.Sprintf("%018d%018d", rollouts, i))
	p.Labels["pod-template-hash"] = templateHash(rollouts)
	p.OwnerReferences[0].UID = types.UID(fmt.Sprintf("%018d%018d", rollouts, -i/replicas))
	p.CreationTimestamp = metav1.Now()
	return p
}

// change returns the nth change to the pods, from 0.
func (c *churn) change(n int) (watch.EventType, *corev1.Pod) {
	replacement := n / changesPerReplacement
	i, rollouts := daemonPods+replacement%workloadPods, replacement/workloadPods
	switch n % changesPerReplacement {
	case 0:
		created := c.podOf(i, rollouts+1)
		created.Spec.NodeName = ""
		created.Status = corev1.PodStatus{Phase: corev1.PodPending}
		return watch.Added, created
	case 1:
		return watch.Modified, c.podOf(i, rollouts+1)
	case 2:
		ending := c.podOf(i, rollouts)
		ending.DeletionTimestamp = new(metav1.Now())
		return watch.Modified, ending
	default:
		return watch.Deleted, c.podOf(i, rollouts)
	}
}

// watchPods sends the changes in protobuf, as an API server does. The list has version 1, and change n version n+2.
func (c *churn) watchPods(w http.ResponseWriter, r *http.Request) bool {
	if !r.URL.Query().Has("watch") {
		return false
	}
	w.Header().Set("Content-Type", apiruntime.ContentTypeProtobuf+";stream=watch")
	version, _ := strconv.Atoi(r.FormValue("resourceVersion"))
	for sleep.For(r.Context(), 100*time.Millisecond) == nil {
		for ; version-1 < c.replaced()*changesPerReplacement; version++ {
			kind, p := c.change(version - 1)
			p.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}
			p.ResourceVersion = strconv.Itoa(version + 1)
			event := metav1.WatchEvent{Type: string(kind), Object: apiruntime.RawExtension{Raw: c.encode(p)}}
			frame, err := event.Marshal()
			assert.NoError(c.server.t, err)
			_, _ = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
		}
		w.(http.Flusher).Flush()
	}
	return true
}

// listUsage answers with all pods at once, as metrics-server does. Each uses up to what it requests.
func (c *churn) listUsage(w http.ResponseWriter, _ *http.Request) bool {
	list := &metricsv1.PodMetricsList{}
	list.TypeMeta = metav1.TypeMeta{APIVersion: "metrics.k8s.io/v1beta1", Kind: "PodMetricsList"}
	replaced, now := c.replaced(), metav1.Now()
	for i := range manyPods {
		rollouts := 0
		if i >= daemonPods {
			rollouts = (replaced + manyPods - 1 - i) / workloadPods
		}
		usage := corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity((int64(i)+now.Unix())%150, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(200<<20, resource.BinarySI),
		}
		list.Items = append(list.Items, metricsv1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Name: podName(i, rollouts), Namespace: namespaceOf(i), Labels: labelsOf(i)},
			Timestamp:  now,
			Containers: []metricsv1.ContainerMetrics{{Name: "main", Usage: usage}, {Name: "proxy", Usage: usage}},
		})
	}
	w.Header().Set("Content-Type", apiruntime.ContentTypeProtobuf)
	_, _ = w.Write(c.encode(list))
	return true
}

func (c *churn) encode(object apiruntime.Object) []byte {
	encoded, err := apiruntime.Encode(protobuf.NewSerializer(nil, nil), object)
	assert.NoError(c.server.t, err)
	return encoded
}
