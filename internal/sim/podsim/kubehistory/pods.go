package kubehistory

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/internal/sim/podsim"
)

// addPods comes after [History.addNodes], which has taken the pods that belong to a node.
func (h *History) addPods(pods []podLife, ownCluster bool) {
	shared := map[[sha256.Size]byte]*corev1.Pod{}
	var elsewhere, unsized uint64
	for _, life := range pods {
		node := life.manifest.Spec.NodeName
		if kubemodel.IsNodeBound(life.manifest) {
			continue
		}
		if node != "" && h.Objects.Nodes[node] == nil && !ownCluster {
			elsewhere++
			continue
		}
		manifest := anonymous(life.manifest)
		encoded, _ := manifest.Marshal() // what was decoded can be encoded
		key := sha256.Sum256(encoded)
		if shared[key] == nil {
			shared[key] = manifest
		}
		requests := requestsOf(manifest)
		if requests.Cpu().IsZero() {
			unsized++
		}
		h.Pods = append(h.Pods, podsim.Pod{
			Name: life.name, Start: life.start, End: life.end, ReadyAfter: life.readyAfter,
			Manifest: shared[key], Millicores: requests.Cpu().MilliValue(), SeenOn: node,
		})
	}
	// Of pods that start together, those that had a node come first, so that no other takes their room.
	hadNoNode := func(p podsim.Pod) int {
		if node := h.Objects.Nodes[p.SeenOn]; node != nil && !isAbsentAt(node, p.Start) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(h.Pods, func(a, b podsim.Pod) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(hadNoNode(a), hadNoNode(b)))
	})
	h.assume("Each pod uses the CPU that it requests.")
	if unsized > 0 {
		h.assume("Pods that request no CPU use none, so they may be packed more tightly than they could run (%s).",
			humantext.Count(unsized, "pod"))
	}
	if elsewhere > 0 {
		h.assume("Pods on nodes that are not listed are left out (%s).", humantext.Count(elsewhere, "pod"))
	}
}

func isAbsentAt(node *podsim.RealNode, at time.Duration) bool {
	return slices.ContainsFunc(node.Absences, func(a podsim.Absence) bool { return a.From <= at && at < a.To })
}

// anonymous returns a manifest without what tells a pod from its replicas.
func anonymous(pod *corev1.Pod) *corev1.Pod {
	manifest := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Labels: pod.Labels, Annotations: pod.Annotations},
		Spec:       pod.Spec,
	}
	if owner := metav1.GetControllerOf(pod); owner != nil {
		owner.UID = cmp.Or(owner.UID, types.UID(owner.Kind+" "+pod.Namespace+"/"+owner.Name))
		manifest.OwnerReferences = []metav1.OwnerReference{*owner}
	}
	manifest.Spec.NodeName = ""
	// The volume of a service account's token has another name in each pod.
	manifest.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), func(v corev1.Volume) bool {
		return v.VolumeSource == corev1.VolumeSource{}
	})
	return manifest
}
