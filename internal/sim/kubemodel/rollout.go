package kubemodel

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/internal/base/instant"
)

const (
	// longestRollout is the age past which a rollout that still makes some progress holds no node.
	longestRollout = 24 * time.Hour
	// shutdownEcho is for how long a node's shutdown may cause pods: the kubelet fails those of DaemonSets,
	// and the controller makes them anew.
	shutdownEcho = 5 * time.Minute
)

// daemonPod is what a DaemonSet's pod tells of its rollout. So no right to read DaemonSets is needed.
type daemonPod struct {
	// set is the DaemonSet's namespace/name, and node the one that the pod is for, even before it is bound.
	set, node string
	// revision names its template, and generation rises with each change of that.
	revision   string
	generation int
	// deleted is when its grace period ends, or zero.
	created, deleted time.Time
	started          bool
}

func daemonPodOf(p *corev1.Pod) *daemonPod {
	owner := metav1.GetControllerOfNoCopy(p)
	if owner == nil || owner.Kind != "DaemonSet" {
		return nil
	}
	d := &daemonPod{
		set:      p.Namespace + "/" + owner.Name,
		node:     cmp.Or(p.Spec.NodeName, targetOf(p.Spec.Affinity)),
		revision: p.Labels[appsv1.DefaultDaemonSetUniqueLabelKey],
		created:  p.CreationTimestamp.Time,
		started:  p.Status.Phase != corev1.PodPending,
	}
	d.generation, _ = strconv.Atoi(p.Labels["pod-template-generation"]) // 0 is older than any
	if p.DeletionTimestamp != nil {
		d.deleted = p.DeletionTimestamp.Time
	}
	return d
}

// targetOf returns the node that the DaemonSet controller has named in a pod's affinity.
func targetOf(affinity *corev1.Affinity) string {
	if affinity == nil || affinity.NodeAffinity == nil {
		return ""
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return ""
	}
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// rollouts returns, by node, a DaemonSet whose rollout needs that node on.
func (s *Snapshot) rollouts() map[string]string {
	sets := map[string][]*Pod{}
	for _, p := range s.cluster.Pods {
		if p.daemon != nil && s.byName[p.daemon.node] != nil {
			sets[p.daemon.set] = append(sets[p.daemon.set], p)
		}
	}
	needs := map[string]string{}
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		for _, node := range s.neededBy(rolloutOf(sets[set])) {
			needs[node] = cmp.Or(needs[node], set)
		}
	}
	return needs
}

// rollout is the pods of one DaemonSet.
type rollout struct {
	pods []*Pod
	// revision is the newest that a pod has, and began when its first pod was made.
	revision string
	began    time.Time
	// progressed is when the latest pod was made that has that revision and is ready, or else began.
	progressed time.Time
}

func rolloutOf(pods []*Pod) rollout {
	first := slices.MinFunc(pods, func(a, b *Pod) int {
		return cmp.Or(b.daemon.generation-a.daemon.generation, a.daemon.created.Compare(b.daemon.created))
	}).daemon
	r := rollout{pods: pods, revision: first.revision, began: first.created, progressed: first.created}
	for _, p := range pods {
		if p.Ready && r.isUpdated(p) {
			r.progressed = instant.Later(r.progressed, p.daemon.created)
		}
	}
	return r
}

func (r rollout) isUpdated(p *Pod) bool { return p.daemon.revision == r.revision }

// awaitsKubelet reports whether a pod was deleted, or its revision came out, while its node slept.
// One wake settles that, whatever becomes of the rollout.
func (r rollout) awaitsKubelet(p *Pod, h *Host) bool {
	if p.Terminating {
		return p.daemon.deleted.After(h.asleepSince)
	}
	return !p.daemon.started && r.isUpdated(p) && r.began.Sub(h.asleepSince) > shutdownEcho
}

// neededBy returns the nodes that a rollout needs. The controller counts every sleeper that has a pod
// against maxUnavailable, even an updated one. So while the rollout makes progress, all its nodes stay on
// until the last is updated.
func (s *Snapshot) neededBy(r rollout) []string {
	var awaited, unavailable, running []string
	outdated := false
	for _, p := range r.pods {
		switch h := s.byName[p.daemon.node]; {
		case h.Up():
			running = append(running, h.Name)
			outdated = outdated || !r.isUpdated(p)
		case !h.asleep():
		case r.awaitsKubelet(p, h):
			awaited = append(awaited, h.Name)
		// A rolling update deletes a sleeper's old pod at once. One that stays holds nothing up.
		case r.isUpdated(p) || p.Terminating:
			unavailable = append(unavailable, h.Name)
		}
	}
	now := s.cluster.Now
	switch {
	case now.Sub(r.progressed) > stalledAfter || now.Sub(r.began) > longestRollout:
		return awaited
	case outdated:
		return slices.Concat(awaited, unavailable, running)
	case len(awaited) > 0:
		return slices.Concat(awaited, running)
	default:
		return nil
	}
}
