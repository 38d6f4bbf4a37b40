package kubehistory

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

const (
	maxCores = 1e6
	// maxAmount bounds any other resource. It is a petabyte of memory or storage.
	maxAmount = 1 << 50
	maxName   = 253
)

// dump is the objects of a cluster at one moment. Those that have a namespace are by namespace/name.
type dump struct {
	nodes   map[string]*corev1.Node
	pods    map[string]*corev1.Pod
	budgets map[string]*policyv1.PodDisruptionBudget
	claims  map[string]*corev1.PersistentVolumeClaim
	volumes map[string]*corev1.PersistentVolume
	// repeated names the first object that came twice.
	repeated string
}

func newDump() *dump {
	return &dump{
		nodes: map[string]*corev1.Node{}, pods: map[string]*corev1.Pod{},
		budgets: map[string]*policyv1.PodDisruptionBudget{},
		claims:  map[string]*corev1.PersistentVolumeClaim{}, volumes: map[string]*corev1.PersistentVolume{},
	}
}

func (d *dump) add(object Object) error {
	switch object.Kind {
	case kindNode:
		return keep(d, d.nodes, object, checkNode)
	case kindPod:
		return keep(d, d.pods, object, checkPod)
	case kindBudget:
		return keep(d, d.budgets, object, checkBudget)
	case kindClaim:
		return keep(d, d.claims, object, nil)
	case kindVolume:
		return keep(d, d.volumes, object, nil)
	case "Status":
		return errors.New("it is an error that the API server gave, and no list of objects")
	default:
		return nil
	}
}

// keep decodes an object, and stores it if it passes its check, which may be nil.
func keep[T any, P interface {
	*T
	metav1.Object
}](d *dump, all map[string]P, object Object, check func(P) error) error {
	decoded := P(new(T))
	err := json.Unmarshal(object.JSON, decoded)
	key := decoded.GetName()
	if object.Kind != kindNode && object.Kind != kindVolume {
		decoded.SetNamespace(cmp.Or(decoded.GetNamespace(), metav1.NamespaceDefault))
		key = decoded.GetNamespace() + "/" + key
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("its %s has the wrong type", mismatch.Field)
	}
	err = cmp.Or(err, checkName(decoded.GetName()), checkName(cmp.Or(decoded.GetNamespace(), "none")))
	if err == nil && check != nil {
		err = check(decoded)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", object.Kind, humantext.Quote(key), err)
	}
	if all[key] != nil && d.repeated == "" {
		d.repeated = object.Kind + " " + humantext.Quote(key)
	}
	all[key] = decoded
	return nil
}

func checkName(name string) error {
	if name == "" || len(name) > maxName || !csvtable.Printable(name) {
		return fmt.Errorf("a name takes 1 to %d bytes of printable text", maxName)
	}
	return nil
}

func checkNode(node *corev1.Node) error {
	return cmp.Or(checkAmounts(node.Status.Capacity), checkAmounts(node.Status.Allocatable))
}

func checkPod(pod *corev1.Pod) error {
	err := checkAmounts(pod.Spec.Overhead)
	if pod.Spec.Resources != nil {
		err = cmp.Or(err, checkAmounts(pod.Spec.Resources.Requests))
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		err = cmp.Or(err, checkAmounts(container.Resources.Requests))
	}
	return err
}

func checkAmounts(amounts corev1.ResourceList) error {
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		amount := amounts[name]
		if err := checkAmount(name, amount.AsApproximateFloat64()); err != nil {
			return err
		}
	}
	return nil
}

func checkAmount(name corev1.ResourceName, amount float64) error {
	if amount < 0 || amount > maxAmount || name == corev1.ResourceCPU && amount > maxCores {
		return fmt.Errorf("%g of %s is out of range", amount, humantext.Quote(string(name)))
	}
	return nil
}

func checkBudget(budget *policyv1.PodDisruptionBudget) error {
	for _, share := range []*intstr.IntOrString{budget.Spec.MinAvailable, budget.Spec.MaxUnavailable} {
		if share == nil {
			continue
		}
		count, err := intstr.GetScaledValueFromIntOrPercent(share, 100, true)
		if err != nil || count < 0 {
			return fmt.Errorf("%s is no number or percentage of pods", humantext.Quote(share.String()))
		}
	}
	return nil
}

// inOrder returns the values of a map in the order of their keys.
func inOrder[V any](all map[string]V) []V {
	values := make([]V, 0, len(all))
	for _, key := range slices.Sorted(maps.Keys(all)) {
		values = append(values, all[key])
	}
	return values
}
