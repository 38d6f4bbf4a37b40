package kubehistory

import (
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/podsim"
)

const (
	// holdDays is long enough that the hours which the limits take to empty nodes hardly count.
	holdDays = 7
	// longestStartup tells a pod that is starting from one that is broken, and a start from a later recovery.
	longestStartup = 15 * time.Minute
)

// moment returns the nodes and pods of a dump, as they stay for the whole run.
func (h *History) moment(present *dump) ([]nodeLife, []podLife, error) {
	if len(present.pods) == 0 {
		return nil, nil, errors.New(`there are no pods: save "kubectl get nodes,pods,pdb,pvc,pv -A -o json"`)
	}
	h.Length = holdDays * 24 * time.Hour
	h.assume("The objects show one moment, which is held for %d days: no pod comes or goes. "+
		"A busier hour would leave less to save.", holdDays)
	var pods []podLife
	var broken uint64
	now := present.latest()
	namespaces := map[string]bool{}
	for _, pod := range inOrder(present.pods) {
		namespaces[pod.Namespace] = true
		if isOver(pod) || len(pod.Spec.SchedulingGates) > 0 {
			continue
		}
		life := podLife{name: pod.Namespace + "/" + pod.Name, manifest: pod, end: fleet.Never}
		life.readyAfter = startupOf(pod)
		if present.isBroken(pod, now) {
			life.readyAfter = 2 * h.Length
			broken++
		}
		pods = append(pods, life)
	}
	if broken > 0 {
		h.assume("Pods that have long been unready stay so, and count against their budgets (%s).",
			humantext.Count(broken, "pod"))
	}
	if len(namespaces) == 1 {
		h.assume("All the pods are of one namespace, and no other is taken to have any. " +
			"Without -A, kubectl lists only one.")
	}
	return present.nodeLives(), pods, nil
}

func (d *dump) nodeLives() (nodes []nodeLife) {
	for _, node := range inOrder(d.nodes) {
		life := nodeLife{manifest: node}
		if isDown(node) {
			life.absences = []podsim.Absence{{To: fleet.Never}}
		}
		nodes = append(nodes, life)
	}
	return nodes
}

func isDown(node *corev1.Node) bool {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status != corev1.ConditionTrue
		}
	}
	return false
}

// isOver picks the pods that have finished or are being deleted. Any replacement is listed by itself.
func isOver(pod *corev1.Pod) bool {
	phase := pod.Status.Phase
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed || pod.DeletionTimestamp != nil
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// startupOf returns how long a pod took to be ready on its node, or 0 if that is unknown.
func startupOf(pod *corev1.Pod) time.Duration {
	ready := conditionOf(pod, corev1.PodReady)
	took := ready.LastTransitionTime.Sub(conditionOf(pod, corev1.PodScheduled).LastTransitionTime.Time)
	if ready.Status != corev1.ConditionTrue || took < 0 || took > longestStartup {
		return 0
	}
	return took
}

// latest returns the last time at which a pod changed, which is the nearest that a dump has to a date.
func (d *dump) latest() (latest time.Time) {
	for _, pod := range d.pods {
		if changed := conditionOf(pod, corev1.PodReady).LastTransitionTime; changed.After(latest) {
			latest = changed.Time
		}
	}
	return latest
}

// isBroken picks the pods that have long been unready on a node that works.
func (d *dump) isBroken(pod *corev1.Pod, now time.Time) bool {
	ready, node := conditionOf(pod, corev1.PodReady), d.nodes[pod.Spec.NodeName]
	return node != nil && !isDown(node) && ready.Status == corev1.ConditionFalse &&
		now.Sub(ready.LastTransitionTime.Time) > longestStartup
}
