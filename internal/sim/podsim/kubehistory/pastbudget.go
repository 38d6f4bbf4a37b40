package kubehistory

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// workloadLabel lets a budget that is known only from series select the pods of a workload.
const workloadLabel = "mapek/workload"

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
			"That finds %d of %s.", len(h.Objects.Budgets), humantext.Count(len(keys), "budget"))
	}
}
