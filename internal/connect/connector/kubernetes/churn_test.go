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
	// Only the workloads that start on the first rollingNodes are rolled out. Were all, every node would soon
	// have a pod that has just landed, and the loop would plan nothing.
	rollingNodes = manyNodes / 2
)

// replica is one of a [largeCluster]'s numbered pods, as it is after some replacements.
type replica struct{ number, rollouts, evictions, node int }

// name ends in a number from which the replica's own follows.
func (r replica) name() string {
	return fmt.Sprintf("app%d-%s-%05d", r.number/replicas, templateHash(r.rollouts), r.number+r.evictions*manyPods)
}

// replacement is four changes: the new pod is created and gets ready, and the old one ends and goes.
type replacement struct {
	old, fresh replica
	at         metav1.Time
}

const changesPerReplacement = 4

// churn rolls the workloads of a [largeCluster] out, one after the other and for ever. Each rollout
// gives its pods new names and labels. It keeps only numbers, and makes a pod when that is asked for.
type churn struct {
	server    *server
	usual     *corev1.Pod
	perSecond float64
	// began is when the pods were first watched.
	began func() time.Time

	mu       sync.Mutex
	replicas []replica
	// onNode holds the numbers of each node's replicas.
	onNode       [manyNodes][]int
	replacements []replacement
	// rolled counts the replacements that rollouts have made.
	rolled int
}

// addChurn also gives the cluster a metrics API.
func addChurn(s *server, perSecond float64) *churn {
	c := &churn{server: s, usual: usualPod(), perSecond: perSecond, began: sync.OnceValue(time.Now)}
	for i := range manyPods {
		c.replicas = append(c.replicas, replica{number: i, node: i % manyNodes})
		c.onNode[i%manyNodes] = append(c.onNode[i%manyNodes], i)
	}
	s.hook(http.MethodGet, "/v1/pods", c.watchPods)
	s.hook(http.MethodGet, "/metrics.k8s.io/v1beta1/pods", c.listUsage)
	return c
}

// advance makes the replacements that are due, and returns all that there have been.
func (c *churn) advance() []replacement {
	c.mu.Lock()
	defer c.mu.Unlock()
	const rollingPods = workloadPods / manyNodes * rollingNodes
	for due := int(time.Since(c.began()).Seconds() * c.perSecond); c.rolled < due; c.rolled++ {
		turn := c.rolled % rollingPods
		fresh := c.replicas[daemonPods+turn/rollingNodes*manyNodes+turn%rollingNodes]
		fresh.rollouts++
		c.replace(fresh)
	}
	return c.replacements
}

func (c *churn) podOf(r replica) *corev1.Pod {
	p := numberedPod(c.usual, r.number)
	p.Spec.NodeName = fmt.Sprint("n", r.node)
	if r.rollouts+r.evictions > 0 {
		p.Name = r.name()
		p.UID = types.UID(fmt.Sprintf("%09d%09d%018d", r.rollouts, r.evictions, r.number))
	}
	if r.rollouts > 0 {
		p.Labels["pod-template-hash"] = templateHash(r.rollouts)
		p.OwnerReferences[0].UID = types.UID(fmt.Sprintf("%018d%018d", r.rollouts, -r.number/replicas))
	}
	return p
}

// change returns one of a replacement's changes, from 0.
func (c *churn) change(r replacement, n int) (watch.EventType, *corev1.Pod) {
	fresh := c.podOf(r.fresh)
	fresh.CreationTimestamp = r.at
	switch n {
	case 0:
		fresh.Spec.NodeName = ""
		fresh.Status = corev1.PodStatus{Phase: corev1.PodPending}
		return watch.Added, fresh
	case 1:
		return watch.Modified, fresh
	case 2:
		ending := c.podOf(r.old)
		ending.DeletionTimestamp = &r.at
		return watch.Modified, ending
	default:
		return watch.Deleted, c.podOf(r.old)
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
		replacements := c.advance()
		for ; version-1 < len(replacements)*changesPerReplacement; version++ {
			kind, p := c.change(replacements[(version-1)/changesPerReplacement], (version-1)%changesPerReplacement)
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
	list := &metricsv1.PodMetricsList{Items: make([]metricsv1.PodMetrics, 0, manyPods)}
	list.TypeMeta = metav1.TypeMeta{APIVersion: "metrics.k8s.io/v1beta1", Kind: "PodMetricsList"}
	now := metav1.Now()
	for i := range manyPods {
		usage := corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity((int64(i)+now.Unix())%150, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(200<<20, resource.BinarySI),
		}
		list.Items = append(list.Items, metricsv1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Name: c.replica(i).name(), Namespace: namespaceOf(i), Labels: labelsOf(i)},
			Timestamp:  now,
			Containers: []metricsv1.ContainerMetrics{{Name: "main", Usage: usage}, {Name: "proxy", Usage: usage}},
		})
	}
	w.Header().Set("Content-Type", apiruntime.ContentTypeProtobuf)
	_, _ = w.Write(c.encode(list))
	return true
}

func (c *churn) replica(number int) replica {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.replicas[number]
}

func (c *churn) encode(object apiruntime.Object) []byte {
	encoded, err := apiruntime.Encode(protobuf.NewSerializer(nil, nil), object)
	assert.NoError(c.server.t, err)
	return encoded
}
