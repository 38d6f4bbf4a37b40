package kubehistory

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// workloadLabel lets a budget that is known only from series select the pods of a workload.
const workloadLabel = "mapek/workload"

var (
	// passingTaint matches those that say what state a node is in, or that an autoscaler is taking it away.
	passingTaint = regexp.MustCompile(`^(node\.kubernetes\.io/|node\.cloudprovider\.kubernetes\.io/|` +
		`karpenter\.sh/(disrupt|unregistered)|ToBeDeletedByClusterAutoscaler|DeletionCandidateOfClusterAutoscaler)`)
	// generated matches what a Deployment adds to the name of a ReplicaSet, and a CronJob to that of a Job.
	generated = map[string]*regexp.Regexp{
		"ReplicaSet": regexp.MustCompile(`-[a-z0-9]{5,10}$`), "Job": regexp.MustCompile(`-[0-9]{8,}$`),
	}
	notAlphanumeric = regexp.MustCompile(`[^a-zA-Z0-9]`)
	vendorResource  = regexp.MustCompile(`^([a-z0-9]+)_(com|io|ai)_`)
)

// spellings gives back the names of labels and resources, in which a series has _ for any punctuation.
type spellings map[string]string

func newSpellings(present *dump) spellings {
	names := []string{
		corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelTopologyRegion, corev1.LabelOSStable,
		corev1.LabelArchStable, corev1.LabelInstanceTypeStable, string(corev1.ResourceEphemeralStorage),
	}
	for _, node := range inOrder(present.nodes) {
		names = append(names, slices.Sorted(maps.Keys(node.Labels))...)
		for name := range node.Status.Allocatable {
			names = append(names, string(name))
		}
	}
	known := spellings{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		known[notAlphanumeric.ReplaceAllString(name, "_")] = name
	}
	return known
}

func (s spellings) labels(mangled map[string]string) map[string]string {
	labels := map[string]string{}
	for name, value := range mangled {
		labels[cmp.Or(s[name], name)] = value
	}
	return labels
}

func (s spellings) set(amounts corev1.ResourceList, mangled string, amount float64) {
	name := s[mangled]
	if name == "" {
		name = vendorResource.ReplaceAllString(mangled, "$1.$2/")
	}
	quantity := resource.NewQuantity(int64(math.Round(amount)), resource.BinarySI)
	if name == string(corev1.ResourceCPU) {
		quantity = resource.NewMilliQuantity(int64(math.Round(amount*1000)), resource.DecimalSI)
	}
	amounts[corev1.ResourceName(name)] = *quantity
}

func (s spellings) amounts(mangled map[string]float64) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for name, amount := range mangled {
		s.set(amounts, name, amount)
	}
	return amounts
}

// nodeManifest returns a node as it was for most of its time. Series have few labels, so those come
// from the present node of its name or, if it is gone, from one that is alike.
func (m *metrics) nodeManifest(name string, present *dump, names spellings) *corev1.Node {
	series := m.nodes[name]
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
	node.Status.Capacity = names.amounts(series.capacity)
	node.Status.Allocatable = names.amounts(series.allocatable)
	node.Spec.Unschedulable = 2*series.cordoned > len(series.listed)
	for taint, samples := range series.taints {
		if 2*samples > len(series.listed) && !passingTaint.MatchString(taint.Key) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
	slices.SortFunc(node.Spec.Taints, func(a, b corev1.Taint) int { return cmp.Compare(a.ToString(), b.ToString()) })
	if same := present.nodes[name]; same != nil {
		maps.Copy(node.Labels, same.Labels)
		node.Annotations = same.Annotations
		if !m.seen["kube_node_spec_taint"] {
			node.Spec.Taints = lastingTaints(same)
		}
		if len(node.Status.Allocatable) == 0 {
			node.Status = same.Status
		}
	} else {
		node.Labels = present.labelsOfLike(node)
	}
	maps.Copy(node.Labels, names.labels(series.labels))
	for _, role := range series.roles {
		node.Labels["node-role.kubernetes.io/"+role] = ""
	}
	return node
}

func lastingTaints(node *corev1.Node) []corev1.Taint {
	isPassing := func(taint corev1.Taint) bool { return passingTaint.MatchString(taint.Key) }
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), isPassing)
}

// labelsOfLike returns the labels of the first present node with the same CPUs and taints, which is
// likely of the same pool, or else those that all present nodes share. Roles are not handed on.
func (d *dump) labelsOfLike(node *corev1.Node) map[string]string {
	labels := map[string]string{}
	for i, other := range inOrder(d.nodes) {
		taints := lastingTaints(other)
		lacks := func(taint corev1.Taint) bool { return !slices.ContainsFunc(taints, sameTaint(taint)) }
		isLike := other.Status.Allocatable.Cpu().Equal(*node.Status.Allocatable.Cpu()) &&
			len(taints) == len(node.Spec.Taints) && !slices.ContainsFunc(node.Spec.Taints, lacks)
		if i == 0 || isLike {
			clear(labels)
			maps.Copy(labels, other.Labels)
		}
		if isLike {
			break
		}
		maps.DeleteFunc(labels, func(name, value string) bool { return other.Labels[name] != value })
	}
	maps.DeleteFunc(labels, func(name, _ string) bool {
		return name == corev1.LabelHostname || strings.HasPrefix(name, "node-role.kubernetes.io/")
	})
	return labels
}

func sameTaint(taint corev1.Taint) func(corev1.Taint) bool {
	return func(other corev1.Taint) bool { return other.ToString() == taint.ToString() }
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
		pod.Spec.Tolerations = t.tolerations(series)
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
	return pod
}

// tolerations takes a pod whose own are unknown to tolerate the taints of the node that it had.
func (t *templates) tolerations(series *podSeries) []corev1.Toleration {
	tolerations := slices.Clone(series.tolerations)
	if node := t.nodes[series.node]; node != nil && len(tolerations) == 0 {
		for _, taint := range node.Spec.Taints {
			tolerations = append(tolerations, corev1.Toleration{Key: taint.Key, Operator: corev1.TolerationOpExists})
		}
	}
	slices.SortFunc(tolerations, func(a, b corev1.Toleration) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect), cmp.Compare(a.Value, b.Value))
	})
	return tolerations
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

// addBudgetsByName gives each budget of the series to the workload of its name, as series have no selectors.
func (h *History) addBudgetsByName(m *metrics, pods []podLife) {
	workloads := map[budgetKey]bool{}
	for _, pod := range pods {
		workloads[budgetKey{pod.manifest.Namespace, pod.manifest.Labels[workloadLabel]}] = true
	}
	keys := slices.SortedFunc(maps.Keys(m.budgets), func(a, b budgetKey) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
	})
	for _, key := range keys {
		workload := strings.TrimSuffix(strings.TrimSuffix(key.name, "-pdb"), "-budget")
		if !workloads[budgetKey{key.namespace, workload}] || workload == "" {
			continue
		}
		spare := min(max(m.budgets[key].expected-m.budgets[key].desired, 0), maxPods)
		h.Objects.Budgets = append(h.Objects.Budgets, &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.namespace, Name: key.name},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector:       &metav1.LabelSelector{MatchLabels: map[string]string{workloadLabel: workload}},
				MaxUnavailable: new(intstr.FromInt32(int32(spare))),
			},
		})
	}
	if len(keys) > 0 {
		h.assume("Series do not tell which pods a budget covers, so it covers the workload of its name. "+
			"That finds %d of %s.", len(h.Objects.Budgets), humantext.Count(uint64(len(keys)), "budget"))
	}
}
