package podsim

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

const (
	millicoresPerCore = 1000
	// maxPodsPerNode is the kubelet's default.
	maxPodsPerNode = 110
	// ampleMemory is that of a node whose memory is not given.
	ampleMemory knowledge.Megabytes = 1 << 29
	// failureToleration is how long a pod stays on a node that is not ready, by Kubernetes's default.
	failureToleration knowledge.Seconds = 300
	// rowLost is the row of the actions for a pod that then leaves.
	rowLost = "lost"
)

// node is a host of the cluster.
type node struct {
	fleet.Host
	resources              knowledge.Amounts
	cordoned, softCordoned bool
	summary                *kubemodel.Node
	// real is nil unless it stands for a node of [Objects].
	real *RealNode
	pods []*pod
	// rescue is when its pods leave, while it has failed.
	rescue *fleet.Timer

	// powered counts the seconds in which it is on, booting or stopping, and served the millicore-seconds of work.
	powered, served fleet.Meter

	// reported is what the loop was last told of its labels and capacity.
	reported knowledge.HostFact
	load     gauge
}

func newNode(host cluster.Host) *node {
	hardware := *host.Hardware
	hardware.CoreMIPS = millicoresPerCore // so that a MIPS is a millicore, as it is for the connector
	hardware.Governor = ""
	hardware.Frequencies = []knowledge.Frequency{hardware.Frequency(1)}
	return &node{Host: fleet.Host{Name: host.Name, Hardware: &hardware, Labels: host.Labels}, resources: host.Resources}
}

func (n *node) holds() string {
	if len(n.pods) == 0 {
		return ""
	}
	return "it has " + humantext.Count(len(n.pods), "pod")
}

// manifest has the taints, drain and capacities that the host's labels state in the loop's terms.
func (n *node) manifest() *corev1.Node {
	m := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: n.Name, Labels: map[string]string{corev1.LabelHostname: n.Name},
	}}
	maps.Copy(m.Labels, n.Labels)
	_, m.Spec.Unschedulable = n.Labels[knowledge.LabelDrained]
	for _, label := range slices.Sorted(maps.Keys(n.Labels)) {
		if name, isTaint := strings.CutPrefix(label, knowledge.LabelTaint); isTaint {
			m.Spec.Taints = append(m.Spec.Taints, taintOf(name))
		}
	}
	if n.cordoned {
		m.Spec.Taints = append(m.Spec.Taints, corev1.Taint{
			Key: kubemodel.CordonTaint, Effect: corev1.TaintEffectNoSchedule,
		})
	}
	if n.softCordoned {
		m.Spec.Taints = append(m.Spec.Taints, corev1.Taint{
			Key: knowledge.LabelSoftCordoned, Effect: corev1.TaintEffectPreferNoSchedule,
		})
	}

	memory := int64(cmp.Or(n.Hardware.Memory, ampleMemory)) * megabyte
	m.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewQuantity(int64(n.Hardware.Cores), resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(memory, resource.BinarySI),
		corev1.ResourcePods:   *resource.NewQuantity(maxPodsPerNode, resource.DecimalSI),
	}
	maps.Copy(m.Status.Allocatable, resourceList(n.resources))
	maps.Copy(m.Status.Allocatable, resourceList(knowledge.CapacityIn(n.Labels)))
	n.real.addTo(m)
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}
	if n.State == knowledge.HostOn {
		ready.Status = corev1.ConditionTrue
	}
	m.Status.Conditions = []corev1.NodeCondition{ready}
	return m
}

// update must follow every change to what a node's manifest is made of.
func (w *World) update(n *node) {
	n.summary = kubemodel.NodeOf(n.manifest())
	if n.isAbsent() {
		w.tracker.RemoveNode(n.Name)
	} else {
		w.tracker.SetNode(n.summary)
	}
	w.measures = w.measures || n.Labels[knowledge.LabelMeasured] != ""
	w.unsettled = true
	w.surveyNow()
}

// RelabelNode replaces the labels of a node.
func (w *World) RelabelNode(name string, labels map[string]string) {
	if n, err := w.Find(name); err == nil {
		n.Labels = labels
		w.update(n)
	}
}

// nodeChanged follows each change of a node's state.
func (w *World) nodeChanged(n *node) {
	powered := 1.0
	switch n.State {
	case knowledge.HostBooting:
		w.log.Write(w.Elapsed(), knowledge.DoPowerOn, "", n.Name)
	case knowledge.HostStopping:
		w.log.Write(w.Elapsed(), knowledge.DoPowerOff, "", n.Name)
	case knowledge.HostOff:
		powered = 0
	case knowledge.HostRemoved:
		powered = 0
		w.forgetNode(n)
	case knowledge.HostFailed:
		powered = 0
		for _, p := range n.pods {
			w.loseReadiness(p)
		}
		n.rescue = w.After(failureToleration, func() { w.rescuePods(n) })
	default:
		w.Cancel(n.rescue)
		for _, p := range n.pods { // it has been repaired before they left
			w.getReady(p)
		}
	}
	n.powered.Set(w.Elapsed(), powered)
	n.load = gauge{}
	w.meter(n)
	w.update(n)
}

// rescuePods has the pods of a failed node wait for another.
func (w *World) rescuePods(n *node) {
	for len(n.pods) > 0 {
		p := n.pods[0]
		w.lost++
		w.log.Write(w.Elapsed(), rowLost, p.Name, n.Name)
		w.unbind(p)
		w.enqueue(p)
	}
}

// meter must follow every change to a node's state, or to what its pods use.
func (w *World) meter(n *node) {
	used, capacity := 0.0, float64(n.Hardware.Cores)*millicoresPerCore
	if n.State == knowledge.HostOn {
		for _, p := range n.pods {
			used += p.usage.value
		}
	}
	n.served.Set(w.Elapsed(), min(used, capacity))
	used += n.daemonMillicores()
	w.setGauge(&n.load, 100*used/capacity)
	if n.isAbsent() {
		w.SetWatts(n, 0)
		return
	}
	w.SetWatts(n, n.Hardware.Draw(n.State, n.Hardware.Frequencies[0], min(used/capacity, 1)))
}
