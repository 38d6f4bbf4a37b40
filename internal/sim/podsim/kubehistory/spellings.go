package kubehistory

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

var (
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
