package podsim

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
)

// schedule binds the waiting pods that fit, oldest first. Each binding leaves the cluster unsettled,
// since it may be what another pod's affinity or spread was waiting for.
func (w *World) schedule() {
	unfit := map[*kubemodel.Shape]bool{}
	w.waiting = slices.DeleteFunc(w.waiting, func(p *pod) bool {
		n := w.seenNode(p)
		if n == nil && !unfit[p.summary.Shape] {
			n = w.choose(p, nil)
		}
		if n == nil {
			unfit[p.summary.Shape] = true
			return false
		}
		w.bind(p, n)
		clear(unfit)
		w.unsettled = true
		return true
	})
	w.markUnschedulable()
}

// markUnschedulable gives the scheduler's verdict on the pods for which it has just found no node.
func (w *World) markUnschedulable() {
	verdicts := map[*kubemodel.Shape]string{}
	for _, p := range w.waiting {
		if p.summary.Unschedulable {
			continue
		}
		if verdicts[p.summary.Shape] == "" {
			_, verdicts[p.summary.Shape] = w.snapshot().AnyRoom(p.summary)
		}
		w.tracker.EditPod(p.summary, func() { p.summary.Unschedulable = true })
		p.summary.Verdict = verdicts[p.summary.Shape]
	}
}

// choose returns the node that kube-scheduler would, or nil: of those that pass its filters, one with
// the fewest PreferNoSchedule taints, and then the least allocated. The taints that steer some moves
// count too. Where kube-scheduler draws lots, it takes the first by name.
func (w *World) choose(p *pod, moves []kubemodel.Move) *node {
	var best *kubemodel.Host
	var fewestTaints int
	var mostFree float64
	for h := range w.snapshot().Feasible(p.summary) {
		taints := p.summary.Reluctance(h.Node) + kubemodel.CountSteerTaints(h.Name, moves)
		if best != nil && taints > fewestTaints {
			continue
		}
		free := shareLeft(h, p, corev1.ResourceCPU) + shareLeft(h, p, corev1.ResourceMemory)
		if best == nil || taints < fewestTaints || free > mostFree {
			best, fewestTaints, mostFree = h, taints, free
		}
	}
	if best == nil {
		return nil
	}
	n, _ := w.Find(best.Name) // the snapshot has no other nodes
	return n
}

// shareLeft returns how much of a node's resource would be free beside a further pod.
func shareLeft(h *kubemodel.Host, p *pod, resource corev1.ResourceName) float64 {
	return float64(h.Free(resource)-p.summary.Requested(resource)) / float64(max(h.Allocatable(resource), 1))
}

// seenNode returns [Pod.SeenOn] for a new pod, or nil. Until the loop acts, the cluster is the one in
// which the real scheduler chose that node. After that the node must still suit the pod.
func (w *World) seenNode(p *pod) *node {
	if p.SeenOn == "" || p.hasRun {
		return nil
	}
	n, err := w.Find(p.SeenOn)
	if err != nil || n.isAbsent() {
		return nil
	}
	if !w.acted {
		return n
	}
	if n.softCordoned || !w.snapshot().IsFeasible(p.summary, n.Name) {
		return nil
	}
	return n
}
