package kubehistory

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// passingTaint matches those that say what state a node is in, or that an autoscaler is taking it away.
var passingTaint = regexp.MustCompile(`^(node\.kubernetes\.io/|node\.cloudprovider\.kubernetes\.io/|` +
	`karpenter\.sh/(disrupt|unregistered)|ToBeDeletedByClusterAutoscaler|DeletionCandidateOfClusterAutoscaler)`)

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
	node.Labels[corev1.LabelHostname] = cmp.Or(node.Labels[corev1.LabelHostname], name)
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
