package podsim

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// These are the labels of a manifest, by which constraints and budgets pick pods.
	ownerLabel, apartLabel = "owner", "apart"
	// resourceGPU is the name of the resource, and of the taint that pods which ask for it tolerate.
	resourceGPU = "gpu"
	safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	megabyte    = 1 << 20
)

// Constraints are what a pod asks of the places of other pods, and of those who would evict it.
type Constraints struct {
	Affinity, AntiAffinity []Term
	// Spread is that of its owner's pods.
	Spread []Spread
	// Budget is that of its owner, as the first of the owner's pods gives it.
	Budget Budget
	// NotSafeToEvict marks it as the cluster autoscaler's annotation does.
	NotSafeToEvict bool
}

// Term picks the nodes that share the value of a label with one that has a pod of some owner.
type Term struct{ Owner, TopologyKey string }

// Spread is a topology spread constraint with DoNotSchedule.
type Spread struct {
	TopologyKey string
	MaxSkew     int32
}

// summarize returns a pod that has no node, as the connector would read it from its manifest.
func (w *World) summarize(p *Pod) *kubemodel.Pod {
	manifest := p.Manifest
	if manifest == nil {
		manifest = p.manifest()
	}
	summary := w.shapes.PodOf(manifest)
	summary.Name = p.Name
	summary.UID = types.UID("pod " + p.Name)
	if metav1.GetControllerOfNoCopy(manifest) == nil {
		summary.Workload = summary.UID
	}
	return summary
}

func (p *Pod) manifest() *corev1.Pod {
	m := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: metav1.NamespaceDefault,
		Labels:    map[string]string{}, Annotations: map[string]string{safeToEvict: "true"},
	}}
	// A Job's pod is replaced after an eviction, and is no replica of anything.
	controller := metav1.OwnerReference{Kind: "Job", UID: types.UID("job " + p.Name), Controller: new(true)}
	if p.Owner != "" {
		controller.Kind = "Deployment"
		controller.Name = p.Owner
		controller.UID = types.UID("deployment " + p.Owner)
		m.Labels[ownerLabel] = labelValue(p.Owner)
	}
	m.OwnerReferences = []metav1.OwnerReference{controller}
	if p.NotSafeToEvict {
		m.Annotations[safeToEvict] = "false"
	}

	requests := resourceList(p.Resources)
	requests[corev1.ResourceCPU] = *resource.NewMilliQuantity(p.Millicores, resource.DecimalSI)
	requests[corev1.ResourceMemory] = *resource.NewQuantity(int64(p.Memory)*megabyte, resource.BinarySI)
	m.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}
	if p.Resources.Of(resourceGPU) > 0 {
		m.Spec.Tolerations = []corev1.Toleration{{Key: resourceGPU, Operator: corev1.TolerationOpExists}}
	}
	p.addConstraints(&m.Spec)
	p.enforceLabels(m)
	return m
}

func (p *Pod) addConstraints(spec *corev1.PodSpec) {
	terms := func(written []Term) (terms []corev1.PodAffinityTerm) {
		for _, t := range written {
			terms = append(terms, corev1.PodAffinityTerm{
				LabelSelector: selector(ownerLabel, t.Owner), TopologyKey: t.TopologyKey,
			})
		}
		return terms
	}
	spec.Affinity = &corev1.Affinity{
		PodAffinity:     &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(p.Affinity)},
		PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms(p.AntiAffinity)},
	}
	for _, spread := range p.Spread {
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			LabelSelector: selector(ownerLabel, p.Owner), TopologyKey: spread.TopologyKey,
			MaxSkew: spread.MaxSkew, WhenUnsatisfiable: corev1.DoNotSchedule,
		})
	}
}

// enforceLabels adds to a manifest what the loop's labels ask of a scheduler.
func (p *Pod) enforceLabels(m *corev1.Pod) {
	m.Spec.NodeSelector = map[string]string{}
	for _, label := range slices.Sorted(maps.Keys(p.Labels)) {
		required, requires := strings.CutPrefix(label, knowledge.LabelRequires)
		taint, tolerates := strings.CutPrefix(label, knowledge.LabelTolerates)
		switch {
		case requires && !strings.HasPrefix(required, knowledge.LabelPreferred):
			m.Spec.NodeSelector[required] = p.Labels[label]
		case tolerates:
			m.Spec.Tolerations = append(m.Spec.Tolerations, corev1.Toleration{
				Key: taintOf(taint).Key, Operator: corev1.TolerationOpExists,
			})
		}
	}
	for group := range strings.SplitSeq(p.Labels[knowledge.LabelApart], ",") {
		if group == "" {
			continue
		}
		label := apartLabel + "-" + labelValue(group)
		m.Labels[label] = labelValue(group)
		away := &m.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*away = append(*away, corev1.PodAffinityTerm{
			LabelSelector: selector(label, group), TopologyKey: corev1.LabelHostname,
		})
	}
}

// taintOf returns the taint that follows [knowledge.LabelTaint] in a label. One with no effect bars
// pods as NoSchedule does, and the loop hears of it under that same label.
func taintOf(name string) corev1.Taint {
	if key, soft := strings.CutSuffix(name, ":"+string(corev1.TaintEffectPreferNoSchedule)); soft {
		return corev1.Taint{Key: key, Effect: corev1.TaintEffectPreferNoSchedule}
	}
	return corev1.Taint{Key: name}
}

func selector(label, name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{label: labelValue(name)}}
}

// labelValue stands for a name, which may be longer or have other characters than a label allows.
func labelValue(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:12])
}

func resourceList(amounts knowledge.Amounts) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, amount := range amounts {
		units := int64((amount.Quantity + knowledge.Unit - 1) / knowledge.Unit)
		quantity := resource.NewQuantity(units, resource.DecimalSI)
		if amount.Resource == string(corev1.ResourceCPU) {
			quantity = resource.NewMilliQuantity(units, resource.DecimalSI) // the loop counts it in millicores
		}
		list[corev1.ResourceName(amount.Resource)] = *quantity
	}
	return list
}
