package kubehistory

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
)

// addStorage keeps the claims that the pods mount, with their volumes, and makes up those that are not given.
func (h *History) addStorage(present *dump) {
	h.Objects.Claims = map[string]*kubemodel.Claim{}
	h.Objects.Volumes = map[string]*kubemodel.Volume{}
	var madeUp uint64
	for i := range h.Pods {
		pod := &h.Pods[i]
		for _, mounted := range pod.Manifest.Spec.Volumes {
			if mounted.PersistentVolumeClaim == nil {
				continue
			}
			name := pod.Manifest.Namespace + "/" + mounted.PersistentVolumeClaim.ClaimName
			if h.Objects.Claims[name] != nil {
				continue
			}
			claim := present.claims[name]
			if claim == nil {
				claim = &corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{VolumeName: name}}
			}
			h.Objects.Claims[name] = kubemodel.ClaimOf(claim)
			if claim.Spec.VolumeName == "" {
				continue
			}
			volume := present.volumes[claim.Spec.VolumeName]
			if volume == nil {
				volume = h.volumeInZoneOf(pod.SeenOn)
				madeUp++
			}
			h.Objects.Volumes[claim.Spec.VolumeName] = kubemodel.VolumeOf(volume)
		}
	}
	if madeUp > 0 {
		h.assume("Claims whose volume is not listed can be mounted anywhere in their pod's zone (%s). "+
			"A local volume would keep its node on: list pvc and pv too.", humantext.Count(madeUp, "claim"))
	}
}

func (h *History) volumeInZoneOf(nodeName string) *corev1.PersistentVolume {
	volume := &corev1.PersistentVolume{}
	node := h.Objects.Nodes[nodeName]
	if node == nil || node.Manifest.Labels[corev1.LabelTopologyZone] == "" {
		return volume
	}
	inZone := corev1.NodeSelectorRequirement{
		Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn,
		Values: []string{node.Manifest.Labels[corev1.LabelTopologyZone]},
	}
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{inZone}}}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: terms}}
	return volume
}
