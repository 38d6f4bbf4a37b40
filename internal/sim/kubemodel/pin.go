package kubemodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/mapek-project/mapek/knowledge"
)

// Annotations by which owners speak for their pods and nodes.
const (
	doNotDisturb          = "mapek/do-not-disturb"
	karpenterDoNotDisrupt = "karpenter.sh/do-not-disrupt"
	scaleDownDisabled     = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	safeToEvict           = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	safeToEvictVolumes    = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
)

const (
	ownPod        = "it is part of mapek itself"
	workloadShort = "another pod of its workload is waiting for a node"
)

// firstSet returns the first of some marks that an object has, as an annotation or a label. Any
// value but "false" counts, since whoever wrote it meant to be left alone.
func firstSet(object *metav1.ObjectMeta, marks ...string) string {
	for _, mark := range marks {
		for _, among := range [...]map[string]string{object.Annotations, object.Labels} {
			if value, ok := among[mark]; ok && !strings.EqualFold(value, "false") {
				return mark
			}
		}
	}
	return ""
}

// KeepsNodeOn picks the pods that belong to their node and are marked to keep it on.
func KeepsNodeOn(p *corev1.Pod) bool {
	return IsNodeBound(p) && firstSet(&p.ObjectMeta, doNotDisturb, karpenterDoNotDisrupt) != ""
}

// pins are the reasons for which a pod stays where it is, the most lasting first.
type pins []knowledge.Obstacle

// add does nothing if there is no reason.
func (all *pins) add(cause knowledge.Cause, reason string) {
	if reason != "" {
		*all = append(*all, knowledge.Obstacle{Cause: cause, Reason: reason})
	}
}

// reason returns that of the first, or "".
func (all pins) reason() string {
	if len(all) == 0 {
		return ""
	}
	return all[0].Reason
}

// manifestPins returns what, in a pod's own manifest, forbids evicting it.
func manifestPins(p *corev1.Pod) (found pins) {
	owner := metav1.GetControllerOfNoCopy(p)
	if mark := firstSet(&p.ObjectMeta, doNotDisturb, karpenterDoNotDisrupt, knowledge.LabelProtected); mark != "" {
		found.add(knowledge.CauseDoNotDisturb, "it is marked "+mark)
	}
	if strings.EqualFold(p.Annotations[safeToEvict], "false") {
		found.add(knowledge.CauseDoNotDisturb, "it is marked "+safeToEvict+"=false")
	}
	if p.Labels["app.kubernetes.io/name"] == "mapek" {
		found.add(knowledge.CauseOwnPod, ownPod)
	}
	if owner == nil {
		found.add(knowledge.CauseBarePod, "it is a bare pod, which nothing would replace")
	}
	if tolerates(p.Spec.Tolerations, &corev1.Taint{Key: CordonTaint, Effect: corev1.TaintEffectNoSchedule}) {
		found.add(knowledge.CauseToleratesAll,
			"it tolerates every taint, so a cordon would not keep it from coming back")
	}
	if p.Annotations[safeToEvict] == "true" || strings.EqualFold(p.Annotations[doNotDisturb], "false") {
		return found
	}
	if owner != nil && runsToAnEnd(p, owner) {
		found.add(knowledge.CauseJob, fmt.Sprintf("%s %s would lose its work", owner.Kind, owner.Name))
	}
	return append(found, localVolumePins(p)...)
}

func localVolumePins(p *corev1.Pod) (found pins) {
	isSeparator := func(r rune) bool { return r == ',' || r == ' ' }
	expendable := strings.FieldsFunc(p.Annotations[safeToEvictVolumes], isSeparator)
	for _, v := range p.Spec.Volumes {
		switch {
		case slices.Contains(expendable, v.Name):
		case v.HostPath != nil || v.Ephemeral != nil:
			found.add(knowledge.CauseLocalStorage, "its volume "+v.Name+" is local storage")
		case v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumMemory:
			found.add(knowledge.CauseEmptyDir, "its volume "+v.Name+" is local storage, and evict_empty_dir is not set")
		}
	}
	return found
}

// gangMarks are the labels and annotations of pods that start and stop together, by which coscheduling,
// Volcano, Kueue and LeaderWorkerSet name the group.
var gangMarks = []string{
	"scheduling.x-k8s.io/pod-group", "pod-group.scheduling.sigs.k8s.io", "scheduling.k8s.io/group-name",
	"kueue.x-k8s.io/pod-group-name", "leaderworkerset.sigs.k8s.io/group-key",
}

// unsupportedConstraint returns what makes it impossible to tell where a pod fits.
func unsupportedConstraint(p *corev1.Pod) string {
	switch {
	case cmp.Or(p.Spec.SchedulerName, corev1.DefaultSchedulerName) != corev1.DefaultSchedulerName:
		return "it has another scheduler, " + p.Spec.SchedulerName
	case len(p.Spec.ResourceClaims) > 0 || p.Status.ExtendedResourceClaimStatus != nil:
		return "it has resource claims, which mapek cannot evaluate"
	case p.Spec.SchedulingGroup != nil || firstSet(&p.ObjectMeta, gangMarks...) != "":
		return "it is scheduled as one of a group, which mapek cannot evaluate"
	default:
		return ""
	}
}

// Pin returns why a pod may not be moved or given a node, leaving aside a budget that is spent.
func (s *Snapshot) Pin(p *Pod) string { return s.pins(p).reason() }

// pins returns all the reasons of [Snapshot.Pin].
func (s *Snapshot) pins(p *Pod) (found pins) {
	if p.Node == "" {
		found.add(knowledge.CauseUnsupported, cmp.Or(p.unsupported, s.unlistedDevice(p)))
		found.add(s.storageTrouble(p))
		found.add(knowledge.CauseSettling, s.cluster.Setbacks.Reason(Placing(p), s.cluster.Now))
		return found
	}
	if p.Terminating {
		found.add(knowledge.CauseSettling, "it is terminating")
		return found
	}
	found = s.lastingPins(p)
	if s.short[p.Workload] > 0 {
		found.add(knowledge.CauseSettling, workloadShort)
	}
	drained := s.cluster.Drained != nil && s.cluster.Drained(p.Node)
	if s.cluster.Now.Sub(p.Landed) < s.cluster.Settle && !drained {
		found.add(knowledge.CauseSettling, s.justLanded)
	}
	found.add(knowledge.CauseSettling, s.cluster.Setbacks.Reason(Moving(p), s.cluster.Now))
	return found
}

// lastingPins returns those of a bound pod's pins that time does not lift.
func (s *Snapshot) lastingPins(p *Pod) (found pins) {
	if _, bare, _ := strings.Cut(p.Name, "/"); bare != "" && bare == s.cluster.Self {
		found.add(knowledge.CauseOwnPod, ownPod)
	}
	for _, pin := range p.manifestPins {
		if pin.Cause != knowledge.CauseEmptyDir || !s.cluster.EvictEmptyDir {
			found = append(found, pin)
		}
	}
	found.add(knowledge.CauseUnsupported, p.unsupported)
	found.add(s.storageTrouble(p))
	found.add(knowledge.CauseLocalStorage, s.sharedClaim(p))
	if len(s.replicas[p.service]) > 1 && tolerates(p.tolerations, &SteerTaint) {
		found.add(knowledge.CauseToleratesAll,
			"it tolerates every PreferNoSchedule taint, so it could join a replica of "+p.service)
	}
	if budgets := s.budgetsOver(p.Shape); len(budgets) > 1 {
		const both = "both PodDisruptionBudgets %s and %s cover it, and Kubernetes evicts no such pod"
		found.add(knowledge.CauseDisruptionBudget, fmt.Sprintf(both, budgets[0].Name, budgets[1].Name))
	}
	return found
}

// unlistedDevice says so if a pod requests an extended resource that no node has. Dynamic resource
// allocation may provide it all the same.
func (s *Snapshot) unlistedDevice(p *Pod) string {
	for _, request := range p.requests {
		if s.isUnlistedDevice(request.Resource) {
			return "no node lists " + request.Resource + ", and mapek cannot evaluate devices behind resource claims"
		}
	}
	return ""
}

func (s *Snapshot) isUnlistedDevice(resource string) bool {
	offersIt := func(h *Host) bool {
		awaitsPlugin := h.Up() && s.cluster.Now.Sub(h.readySince) < warmUp && slices.Contains(h.absentDevices, resource)
		return awaitsPlugin || h.offers(resource) > 0
	}
	return strings.Contains(resource, "/") && !slices.ContainsFunc(s.Hosts, offersIt)
}

// HeldByEmptyDir counts the nodes that have a pod which an emptyDir pins, and those of them that
// nothing else keeps on for long.
func (s *Snapshot) HeldByEmptyDir() (nodes, byThatAlone int) {
	for _, h := range s.Hosts {
		emptyDir, other := false, h.Protected != ""
		for _, p := range h.Pods {
			other = other || p.keepsOn
			if !p.working() {
				continue
			}
			for _, pin := range s.lastingPins(p) {
				emptyDir = emptyDir || pin.Cause == knowledge.CauseEmptyDir
				other = other || pin.Cause != knowledge.CauseEmptyDir
			}
		}
		if emptyDir {
			nodes++
		}
		if emptyDir && !other {
			byThatAlone++
		}
	}
	return nodes, byThatAlone
}

// SpentBudget names the budget that would refuse a pod's eviction at this moment, if there is one.
func (s *Snapshot) SpentBudget(p *Pod) string {
	if budgets := s.budgetsOver(p.Shape); p.Node != "" && len(budgets) == 1 && budgets[0].Spent {
		return "PodDisruptionBudget " + budgets[0].Name + " allows no disruption"
	}
	return ""
}
