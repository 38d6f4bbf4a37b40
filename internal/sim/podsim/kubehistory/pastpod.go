package kubehistory

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelper "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
)

// generated matches what a Deployment adds to the name of a ReplicaSet, and a CronJob to that of a Job.
var generated = map[string]*regexp.Regexp{
	"ReplicaSet": regexp.MustCompile(`-[a-z0-9]{5,10}$`), "Job": regexp.MustCompile(`-[0-9]{8,}$`),
}

// templates finds the present pod that says what the series do not of a pod of the past.
type templates struct {
	names spellings
	nodes map[string]*corev1.Node
	// byName has every present pod, and byOwner one for each controller and for each workload.
	byName  map[string]*corev1.Pod
	byOwner map[ownerKey]*corev1.Pod
}

type ownerKey struct{ namespace, kind, name string }

// workload returns the key that the controllers of one Deployment or CronJob share.
func (k ownerKey) workload() ownerKey {
	if suffix := generated[k.kind]; suffix != nil {
		k.name = suffix.ReplaceAllString(k.name, "")
	}
	return k
}

func newTemplates(present *dump, nodes []nodeLife, names spellings) *templates {
	t := &templates{
		names: names, nodes: map[string]*corev1.Node{}, byName: present.pods, byOwner: map[ownerKey]*corev1.Pod{},
	}
	for _, node := range nodes {
		t.nodes[node.manifest.Name] = node.manifest
	}
	for _, pod := range inOrder(present.pods) {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
			key := ownerKey{pod.Namespace, owner.Kind, owner.Name}
			t.byOwner[key] = pod
			t.byOwner[key.workload()] = pod
		}
	}
	return t
}

// of returns nil if there is none.
func (t *templates) of(key PodKey, series *podSeries) *corev1.Pod {
	owner := ownerKey{key.Namespace, series.ownerKind, series.ownerName}
	return cmp.Or(t.byName[key.Namespace+"/"+key.Name], t.byOwner[owner], t.byOwner[owner.workload()])
}

// podManifest returns a pod of the past. Its template may be nil.
func (t *templates) podManifest(key PodKey, series *podSeries, template *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Labels: map[string]string{}}}
	if template != nil {
		maps.Copy(pod.Labels, template.Labels)
		pod.Annotations = template.Annotations
		pod.Spec = template.Spec
	} else {
		pod.Spec.NodeSelector = t.names.labels(series.nodeSelector)
		pod.Spec.Tolerations = slices.SortedFunc(slices.Values(series.tolerations), compareTolerations)
		pod.Spec.SchedulerName = series.scheduler
		pod.Spec.RestartPolicy = corev1.RestartPolicy(series.restartPolicy)
	}
	pod.Spec.NodeName = series.node
	if template == nil || template.Name != key.Name { // each pod of a StatefulSet has claims of its own
		pod.Spec.Volumes = withClaims(pod.Spec.Volumes, series.claims)
	}
	if template == nil || string(template.UID) != key.UID {
		t.setRequests(&pod.Spec, series)
	}
	setOwner(pod, ownerKey{key.Namespace, series.ownerKind, series.ownerName})
	if node := t.nodes[series.node]; node != nil && !kubemodel.IsNodeBound(pod) {
		reconcile(pod, node)
	}
	return pod
}

// reconcile has a pod suit the node that it really had, since the constraints of the one and the labels
// of the other may be guesses. Otherwise it might never run, and that would pass for a saving.
func reconcile(pod *corev1.Pod, node *corev1.Node) {
	for name, value := range pod.Spec.NodeSelector {
		if _, known := node.Labels[name]; !known {
			node.Labels[name] = value
		}
	}
	if suits, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !suits { // a bad term matches nothing
		pod.Spec.NodeSelector = nil
		if pod.Spec.Affinity != nil {
			pod.Spec.Affinity = pod.Spec.Affinity.DeepCopy()
			pod.Spec.Affinity.NodeAffinity = nil
		}
	}
	for _, taint := range node.Spec.Taints {
		tolerated := corehelper.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, &taint, true)
		if !tolerated && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			toleration := corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists}
			pod.Spec.Tolerations = append(slices.Clip(pod.Spec.Tolerations), toleration)
		}
	}
}

func compareTolerations(a, b corev1.Toleration) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
}

func withClaims(volumes []corev1.Volume, claims []string) []corev1.Volume {
	isClaim := func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }
	volumes = slices.DeleteFunc(slices.Clone(volumes), isClaim)
	for _, claim := range slices.Sorted(slices.Values(claims)) {
		volume := corev1.Volume{Name: claim}
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}
		volumes = append(volumes, volume)
	}
	return volumes
}

// setRequests replaces the containers with one that requests as much as the pod did, and has their ports.
func (t *templates) setRequests(spec *corev1.PodSpec, series *podSeries) {
	lasting, starting := map[string]float64{}, map[string]float64{}
	sidecars, overhead := map[string]float64{}, map[string]float64{}
	for _, r := range series.requests {
		isSidecar := func(c corev1.Container) bool { return c.Name == r.container && c.RestartPolicy != nil }
		switch {
		case r.container == "":
			overhead[r.resource] += r.amount
		case !r.isInit:
			lasting[r.resource] += r.amount
		case slices.Contains(series.sidecars, r.container) || slices.ContainsFunc(spec.InitContainers, isSidecar):
			sidecars[r.resource] += r.amount
		default:
			starting[r.resource] = max(starting[r.resource], r.amount)
		}
	}
	// Series do not give the order of init containers, so the sidecars are taken to start first.
	whole := corev1.Container{Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{}}}
	for _, r := range series.requests {
		name := r.resource
		t.names.set(whole.Resources.Requests, name, max(lasting[name], starting[name])+sidecars[name]+overhead[name])
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		whole.Ports = append(whole.Ports, container.Ports...)
	}
	spec.Containers = []corev1.Container{whole}
	spec.InitContainers = nil
	spec.Overhead = nil
}

func setOwner(pod *corev1.Pod, owner ownerKey) {
	if owner.kind == "" {
		return
	}
	pod.OwnerReferences = []metav1.OwnerReference{{Kind: owner.kind, Name: owner.name, Controller: new(true)}}
	workload := owner.workload().name
	pod.Labels[workloadLabel] = workload
	if owner.kind == "ReplicaSet" && workload != owner.name {
		pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = strings.TrimPrefix(owner.name, workload+"-")
	}
	if owner.kind == kindNode { // the owner of a static pod
		pod.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "true"}
	}
}
