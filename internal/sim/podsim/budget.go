package podsim

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/mapek-project/mapek/internal/sim/kubemodel"
)

// Budget is a PodDisruptionBudget. At most one of its fields is set, and none for no budget.
type Budget struct{ MinAvailable, MaxUnavailable *intstr.IntOrString }

// owner is the budgets that cover a pod.
type owner []*liveBudget

// liveBudget is a budget with the count of its pods.
type liveBudget struct {
	Budget
	selector      labels.Selector
	summary       *kubemodel.Budget
	wanted, ready int
	// workloads are those of its pods. Each is passed to review when the budget is spent, or is so no more.
	workloads map[types.UID]bool
	review    func(types.UID)
}

// budgetIndex finds the budgets of a run.
type budgetIndex struct {
	// budgetsIn has those of [Objects] by namespace, and budgetOf those that a CSV gives by owner.
	budgetsIn map[string][]*liveBudget
	budgetOf  map[string]*liveBudget
}

func (w *World) indexBudgets() {
	w.budgetIndex = budgetIndex{budgetsIn: map[string][]*liveBudget{}, budgetOf: map[string]*liveBudget{}}
	for _, manifest := range w.objects.Budgets {
		w.budgetsIn[manifest.Namespace] = append(w.budgetsIn[manifest.Namespace], w.addBudget(manifest))
	}
}

func (w *World) addBudget(manifest *policyv1.PodDisruptionBudget) *liveBudget {
	selector, err := metav1.LabelSelectorAsSelector(manifest.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the Eviction API reads it
	}
	b := &liveBudget{
		Budget: Budget{manifest.Spec.MinAvailable, manifest.Spec.MaxUnavailable}, selector: selector,
		summary: kubemodel.BudgetOf(manifest), workloads: map[types.UID]bool{}, review: w.reviewSoon,
	}
	w.tracker.AddBudget(b.summary)
	return b
}

func (w *World) ownerOf(p *pod) *owner {
	var covering owner
	switch {
	case p.Manifest != nil:
		for _, b := range w.budgetsIn[p.Manifest.Namespace] {
			if b.selector.Matches(labels.Set(p.Manifest.Labels)) {
				covering = append(covering, b)
			}
		}
	case w.budgetOf[p.Owner] != nil:
		covering = owner{w.budgetOf[p.Owner]}
	case p.Owner != "" && p.Budget != Budget{}:
		w.budgetOf[p.Owner] = w.addBudget(&policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: p.Owner},
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector:     selector(ownerLabel, p.Owner),
				MinAvailable: p.Budget.MinAvailable, MaxUnavailable: p.Budget.MaxUnavailable,
			},
		})
		covering = owner{w.budgetOf[p.Owner]}
	}
	for _, b := range covering {
		b.workloads[p.summary.Workload] = true
	}
	return &covering
}

// count changes the numbers of pods of each budget.
func (o *owner) count(wanted, ready int) {
	for _, b := range *o {
		b.wanted += wanted
		b.ready += ready
		spent := b.ready <= b.needed()
		if spent == b.summary.Spent {
			continue
		}
		b.summary.Spent = spent
		for workload := range b.workloads {
			b.review(workload)
		}
	}
}

// needed returns how many pods must be ready, as the disruption controller works it out.
func (b *liveBudget) needed() int {
	const roundUp = true
	// Both were checked when they were read.
	if b.MaxUnavailable != nil {
		spare, _ := intstr.GetScaledValueFromIntOrPercent(b.MaxUnavailable, b.wanted, roundUp)
		return max(b.wanted-spare, 0)
	}
	if b.MinAvailable == nil {
		return b.wanted // a budget with neither allows no disruption
	}
	needed, _ := intstr.GetScaledValueFromIntOrPercent(b.MinAvailable, b.wanted, roundUp)
	return needed
}
