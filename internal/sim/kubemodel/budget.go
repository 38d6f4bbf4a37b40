package kubemodel

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Budget is what matters of a PodDisruptionBudget.
type Budget struct {
	namespace, Name string
	selector        labels.Selector
	Spent           bool
}

// BudgetOf summarises a PodDisruptionBudget.
func BudgetOf(b *policyv1.PodDisruptionBudget) *Budget {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the Eviction API reads it
	}
	return &Budget{
		namespace: b.Namespace, Name: b.Namespace + "/" + b.Name, selector: selector,
		Spent: b.Status.DisruptionsAllowed <= 0 || b.Status.ObservedGeneration < b.Generation,
	}
}

func (b *Budget) covers(pods *Shape) bool {
	return b.namespace == pods.Namespace && b.selector.Matches(pods.labels)
}

func (s *Snapshot) budgetsOver(pods *Shape) []*Budget {
	return s.covering.get(pods, func() (found []*Budget) {
		for _, b := range s.budgetsIn[pods.Namespace] {
			if b.covers(pods) {
				found = append(found, b)
			}
		}
		return found
	})
}
