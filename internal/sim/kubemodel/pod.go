package kubemodel

import (
	"math/bits"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// longestStartup tells a start from a later recovery, which also sets the time of the Ready condition.
const longestStartup = 15 * time.Minute

// Pod is what matters of a Pod, beyond what it shares with its replicas.
type Pod struct {
	*Shape
	// Name is namespace/name, as the loop knows it.
	Name string
	// Workload is its controller, or the pod itself if it has none.
	UID, Workload types.UID
	// Node is empty until it is bound. A pod that is making room for itself has been nominated to one.
	Node, Nominated string
	// Landed is when it was bound, or else created.
	Landed time.Time
	// Startup is how long it took from there to be ready, or 0 if that is not known.
	Startup time.Duration
	// Verdict is the scheduler's reason, if Unschedulable says that it has tried the pod and found no node.
	Verdict            string
	Unschedulable      bool
	Ready, Terminating bool
	// gated says that it is not to be scheduled yet.
	gated    bool
	claims   []string
	priority priority
	// daemon is nil unless it is a DaemonSet's.
	daemon *daemonPod
}

// PodOf summarises a Pod. It is dear beside a copy of its result, which may be given another name or node.
func (s *Shapes) PodOf(p *corev1.Pod) *Pod {
	summary := &Pod{
		Shape:       s.of(p),
		Name:        p.Namespace + "/" + p.Name,
		UID:         p.UID,
		Workload:    p.UID,
		Node:        p.Spec.NodeName,
		Nominated:   p.Status.NominatedNodeName,
		Landed:      p.CreationTimestamp.Time,
		Terminating: p.DeletionTimestamp != nil,
		gated:       len(p.Spec.SchedulingGates) > 0,
		priority:    priorityOf(p),
		daemon:      daemonPodOf(p),
	}
	if owner := metav1.GetControllerOfNoCopy(p); owner != nil {
		summary.Workload = unique.Make(owner.UID).Value() // replicas are listed together, and so share one copy
	}
	var readyAt time.Time
	for _, c := range p.Status.Conditions {
		switch {
		case c.Type == corev1.PodReady:
			summary.Ready = c.Status == corev1.ConditionTrue
			readyAt = c.LastTransitionTime.Time
		case c.Type != corev1.PodScheduled:
		case c.Status == corev1.ConditionTrue && c.LastTransitionTime.After(summary.Landed):
			summary.Landed = c.LastTransitionTime.Time
		case c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable && !summary.gated:
			summary.Unschedulable, summary.Verdict = true, c.Message
		}
	}
	if took := readyAt.Sub(summary.Landed); summary.Ready && took > 0 && took <= longestStartup {
		summary.Startup = took
	}
	for _, v := range p.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			summary.claims = append(summary.claims, p.Namespace+"/"+v.PersistentVolumeClaim.ClaimName)
		}
	}
	return summary
}

// startupSeconds rounds Startup up to a power of two, so that replicas can share their labels. It is 0 if unknown.
func (p *Pod) startupSeconds() int {
	if p.Startup <= 0 {
		return 0
	}
	return 1 << bits.Len(uint((p.Startup-1)/time.Second))
}

// Waiting reports whether the scheduler has found no node for the pod. One that it has nominated to a
// node waits too: its victims may take long to go, and then need room themselves.
func (p *Pod) Waiting() bool {
	return p.Node == "" && p.Unschedulable && !p.Terminating && !p.nodeBound
}

// working reports whether the pod keeps its node on.
func (p *Pod) working() bool { return p.Node != "" && !p.nodeBound }
