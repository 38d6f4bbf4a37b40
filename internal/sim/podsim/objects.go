package podsim

import (
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

// Objects are what a real cluster has beside its pods. A run does not change them, so runs may share them.
type Objects struct {
	// Nodes are by name. They add to the hosts of the same names, which give the hardware.
	Nodes   map[string]*RealNode
	Budgets []*policyv1.PodDisruptionBudget
	// Claims are by namespace/name, and Volumes by name.
	Claims  map[string]*kubemodel.Claim
	Volumes map[string]*kubemodel.Volume
}

// RealNode is a node of a real cluster. Its DaemonSet and static pods are part of it, and no pods of the run.
type RealNode struct {
	// Manifest has as allocatable what those pods leave, and DaemonMillicores is what they request.
	Manifest         *corev1.Node
	DaemonMillicores int64
	// Absences are the times at which it was not part of the cluster, or not ready, in order.
	Absences []Absence
}

// Absence is a stretch of a run. To may be [fleet.Never].
type Absence struct{ From, To time.Duration }

func (o *Objects) claim(name string) *kubemodel.Claim   { return o.Claims[name] }
func (o *Objects) volume(name string) *kubemodel.Volume { return o.Volumes[name] }

// addTo completes the manifest that a host of the cluster file gives. A host that has another
// number of cores than the real node is meant to differ, and keeps its size.
func (r *RealNode) addTo(m *corev1.Node) {
	if r == nil {
		return
	}
	own := maps.Clone(m.Status.Allocatable)
	maps.Copy(m.Labels, r.Manifest.Labels)
	maps.Copy(m.Status.Allocatable, r.Manifest.Status.Allocatable)
	m.Status.Capacity = r.Manifest.Status.Capacity
	if own.Cpu().Value() != m.Status.Capacity.Cpu().Value() {
		m.Status.Capacity = nil
		m.Status.Allocatable[corev1.ResourceCPU] = *own.Cpu()
		m.Status.Allocatable[corev1.ResourceMemory] = *own.Memory()
	}
	m.Annotations = r.Manifest.Annotations
	m.Spec.Unschedulable = m.Spec.Unschedulable || r.Manifest.Spec.Unschedulable
	m.Spec.Taints = append(m.Spec.Taints, r.Manifest.Spec.Taints...)
}

// daemonMillicores is the CPU that a running node uses without any pod of the run.
func (n *node) daemonMillicores() float64 {
	if n.real == nil || n.State != knowledge.HostOn {
		return 0
	}
	return float64(n.real.DaemonMillicores)
}

func (n *node) isAbsent() bool { return n.State == knowledge.HostRemoved }

// scheduleAbsences has a node leave and join the cluster when the real one did.
func (w *World) scheduleAbsences(n *node) {
	if n.real == nil {
		return
	}
	for _, absence := range n.real.Absences {
		w.At(absence.From, func() { w.Remove(n) })
		if absence.To != fleet.Never {
			w.At(absence.To, func() { w.Restore(n) })
		}
	}
}

// forgetNode follows a node's removal. The pods that the loop has brought there leave at once, as in a drain.
func (w *World) forgetNode(n *node) {
	w.Cancel(n.rescue)
	w.rescuePods(n)
	n.cordoned = false
	n.softCordoned = false
	n.reported = knowledge.HostFact{}
}
