package kubemodel

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// turmoil changes a small cluster at random, and keeps the plain lists of it beside a tracker.
type turmoil struct {
	*rand.Rand
	tracker *Tracker
	cluster Cluster
	shapes  Shapes
	// apps are the manifests of each workload's pods.
	apps []*corev1.Pod
}

const turmoilApps = 6

func oneOf[T any](u *turmoil, choices ...T) T { return choices[u.IntN(len(choices))] }

func (u *turmoil) nodeName() string { return fmt.Sprint("n", u.IntN(6)) }

func (u *turmoil) selector(own int) *metav1.LabelSelector {
	app := oneOf(u, own, own, u.IntN(turmoilApps))
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": fmt.Sprint(app)}}
}

func (u *turmoil) app(number int) *corev1.Pod {
	name := fmt.Sprint(number)
	owner := metav1.OwnerReference{Kind: "StatefulSet", Name: name, UID: types.UID(name), Controller: new(true)}
	m := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "default", Labels: map[string]string{"app": name}, OwnerReferences: []metav1.OwnerReference{owner},
	}}
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1")}
	m.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	key := oneOf(u, corev1.LabelHostname, "zone")
	terms := []corev1.PodAffinityTerm{{LabelSelector: u.selector(number), TopologyKey: key}}
	switch u.IntN(11) {
	case 0:
		m.Spec.Affinity = &corev1.Affinity{
			PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms},
		}
	case 1:
		m.Spec.Affinity = &corev1.Affinity{
			PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms},
		}
	case 2:
		m.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
				{PodAffinityTerm: terms[0]},
			},
		}}
	case 3, 4, 5:
		m.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
			LabelSelector: u.selector(number), TopologyKey: key, MaxSkew: oneOf[int32](u, 1, 2),
			WhenUnsatisfiable: oneOf(u, corev1.DoNotSchedule, corev1.ScheduleAnyway),
			NodeTaintsPolicy:  new(oneOf(u, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)),
		}}
	case 6:
		m.Spec.Tolerations = []corev1.Toleration{{Key: "gpu", Operator: corev1.TolerationOpExists}}
		m.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}}
		requests["example.com/gpu"] = resource.MustParse("1")
	case 7:
		m.Spec.Tolerations = []corev1.Toleration{
			{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectPreferNoSchedule},
		}
	case 8:
		claim := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}
		m.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: claim}}}
	case 9:
		m.OwnerReferences[0].Kind = "DaemonSet"
	}
	return m
}

func (u *turmoil) node(name string) *Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	n.Labels = map[string]string{corev1.LabelHostname: name, "zone": fmt.Sprint(name[1] % 3)}
	n.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourcePods: resource.MustParse("10"),
	}
	n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	switch u.IntN(14) {
	case 0:
		n.Labels["zone"] = "other"
	case 1:
		n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
	case 2:
		n.Status.Allocatable["example.com/gpu"] = resource.MustParse("1")
	case 3, 4:
		n.Spec.Taints = []corev1.Taint{{Key: CordonTaint, Effect: corev1.TaintEffectNoSchedule}}
	case 5, 6:
		n.Spec.Taints = []corev1.Taint{softCordon}
	case 7:
		n.Status.Conditions = nil
	}
	return NodeOf(n)
}

func (u *turmoil) change(step int) {
	c := &u.cluster
	switch n := u.IntN(20); {
	case n < 5:
		name := u.nodeName()
		c.Nodes = slices.DeleteFunc(c.Nodes, func(n *Node) bool { return n.Name == name })
		if u.IntN(8) == 0 {
			u.tracker.RemoveNode(name)
			return
		}
		c.Nodes = append(c.Nodes, u.node(name))
		u.tracker.SetNode(c.Nodes[len(c.Nodes)-1])
	case n < 6 && len(c.Budgets) < 3:
		c.Budgets = append(c.Budgets, BudgetOf(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint(u.Uint32())},
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: u.selector(0)},
		}))
		u.tracker.AddBudget(c.Budgets[len(c.Budgets)-1])
	case n < 6:
		oneOf(u, c.Budgets...).Spent = u.IntN(2) == 0
	case len(c.Pods) < 8+u.IntN(16):
		p := u.shapes.PodOf(oneOf(u, u.apps...))
		p.Name = fmt.Sprint("p", step)
		p.UID = types.UID(p.Name)
		p.Node = oneOf(u, u.nodeName(), u.nodeName(), "")
		c.Pods = append(c.Pods, p)
		u.tracker.AddPod(p)
	case n < 12:
		p := oneOf(u, c.Pods...)
		c.Pods = without(c.Pods, p)
		u.tracker.RemovePod(p)
	default:
		p := oneOf(u, c.Pods...)
		u.tracker.EditPod(p, func() {
			p.Node = oneOf(u, u.nodeName(), u.nodeName(), u.nodeName(), "")
			p.Unschedulable = p.Node == ""
		})
	}
}

// heard holds the last description of each node and pod.
type heard map[string]string

func (h heard) add(hosts []NodeHost, tasks []PodTask) heard {
	for _, n := range hosts {
		h[n.Host.Name] = fmt.Sprintln(n.State, n.Cores, n.Memory, n.Capacity, n.Labels)
	}
	for _, task := range tasks {
		h[task.Name] = fmt.Sprintln(task.TaskFact)
	}
	return h
}

func feasibleNames(s *Snapshot, p *Pod) (names []string) {
	for h := range s.Feasible(p) {
		names = append(names, h.Name)
	}
	return names
}

func TestATrackerEqualsASnapshotBuiltAfresh(t *testing.T) {
	described, existing := 0, 0
	for seed := range uint64(40) {
		u := &turmoil{Rand: rand.New(rand.NewPCG(seed, 0))}
		u.cluster = Cluster{
			Now:    time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC),
			Claim:  func(string) *Claim { return &Claim{oneNode: true} },
			Volume: func(string) *Volume { return &Volume{} },
		}
		u.tracker = NewTracker(u.cluster)
		for number := range turmoilApps {
			u.apps = append(u.apps, u.app(number))
		}
		told := heard{}
		for step := range 200 {
			u.change(step)
			if u.IntN(3) == 0 {
				continue
			}
			hosts, tasks := u.tracker.DescribeChanges()
			told.add(hosts, tasks)
			afresh := NewSnapshot(u.cluster)
			whole := heard{}.add(afresh.Describe())
			maps.DeleteFunc(told, func(name, _ string) bool { return whole[name] == "" })
			require.Equal(t, whole, told, "seed %d, step %d", seed, step)
			described += len(hosts) + len(tasks)
			existing += len(whole)
			if len(u.cluster.Pods) > 0 {
				p := oneOf(u, u.cluster.Pods...)
				require.Equal(t, feasibleNames(afresh, p), feasibleNames(u.tracker.Snapshot, p), "seed %d", seed)
			}
		}
	}
	require.Less(t, described, existing*2/3, "it must leave out much of what has not changed")
}
