package kubehistory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/promjson"
)

const (
	maxPods = 500_000
	// maxNodeSamples is more than a year of 500 nodes at five minutes.
	maxNodeSamples = 60_000_000
	never          = model.Latest
)

// metrics is what the series of kube-state-metrics have said so far. They may come in any order, in
// pages, and once from each replica of the exporter.
type metrics struct {
	pods    map[PodKey]*podSeries
	nodes   map[string]*nodeSeries
	budgets map[budgetKey]*budgetSeries
	// seen has the names of the metrics, and cluster the one value of that label.
	seen    map[string]bool
	cluster string
	// podStep is the least time between the samples of a pod, or 0 if unknown.
	podStep     model.Time
	nodeSamples int
}

// PodKey tells a pod from any other. The name of a StatefulSet's pod comes again with another UID.
type PodKey struct{ Namespace, Name, UID string }

// PodKeyOf returns the pod that a series is about.
func PodKeyOf(labels model.Metric) PodKey {
	return PodKey{Label(labels, "namespace"), Label(labels, "pod"), Label(labels, "uid")}
}

// Label returns a label as kube-state-metrics gave it. A scrape without honor_labels renames those
// that clash with its own, which then describe the exporter's pod.
func Label(labels model.Metric, name model.LabelName) string {
	return string(cmp.Or(labels[model.ExportedLabelPrefix+name], labels[name]))
}

type podSeries struct {
	// first and last are those of any sample, and finished the first at which it had succeeded or failed.
	first, last, finished model.Time
	// These are 0 if unknown. completedSeen is the last sample of completed.
	created, started, deleted, completed, completedSeen model.Time
	hasPhase, hasInfo                                   bool

	node, ownerKind, ownerName, restartPolicy, scheduler string

	requests     []request
	sidecars     []string
	claims       []string
	tolerations  []corev1.Toleration
	nodeSelector map[string]string
}

// request is an amount of a resource, named as in a series. That of no container is the pod's overhead.
type request struct {
	container, resource string
	isInit              bool
	amount              float64
}

type nodeSeries struct {
	// ready and unready are the times of the samples of its condition, and listed those of its CPU.
	ready, unready, listed []model.Time
	capacity, allocatable  map[string]float64
	labels                 map[string]string
	roles                  []string
	// taints and cordoned count samples.
	taints   map[corev1.Taint]int
	cordoned int
}

type budgetKey struct{ namespace, name string }

// budgetSeries has the most that each figure was.
type budgetSeries struct{ expected, desired float64 }

func newMetrics() *metrics {
	return &metrics{
		pods: map[PodKey]*podSeries{}, nodes: map[string]*nodeSeries{}, budgets: map[budgetKey]*budgetSeries{},
		seen: map[string]bool{},
	}
}

func (m *metrics) add(series promjson.Series) error {
	series.Points = slices.DeleteFunc(series.Points, func(p promjson.Point) bool {
		return math.IsNaN(p.Value) || math.IsInf(p.Value, 0)
	})
	name := string(series.Labels[model.MetricNameLabel])
	if len(series.Points) == 0 || !strings.HasPrefix(name, "kube_") {
		return nil
	}
	cluster := string(series.Labels["cluster"])
	m.cluster = cmp.Or(m.cluster, cluster)
	if cluster != "" && cluster != m.cluster {
		return fmt.Errorf("the series are of several clusters, such as %s and %s: select one by its label",
			humantext.Quote(m.cluster), humantext.Quote(cluster))
	}
	m.seen[name] = true
	var err error
	switch kind, figure, _ := strings.Cut(strings.TrimPrefix(name, "kube_"), "_"); kind {
	case "pod":
		err = m.addToPod(figure, series)
	case "node":
		err = m.addToNode(figure, series)
	case "poddisruptionbudget":
		m.addToBudget(figure, series)
	}
	if err != nil {
		return fmt.Errorf("a series of %s: %w", humantext.Quote(name), err)
	}
	return nil
}

func (m *metrics) addToPod(figure string, series promjson.Series) error {
	key := PodKeyOf(series.Labels)
	if err := cmp.Or(checkName(key.Namespace), checkName(key.Name)); err != nil {
		return fmt.Errorf("it needs the labels namespace and pod: %w", err)
	}
	pod := m.pods[key]
	if pod == nil {
		if len(m.pods) == maxPods {
			return fmt.Errorf("there are more than the limit of %d pods: take a shorter period", maxPods)
		}
		pod = &podSeries{first: never, finished: never}
		m.pods[key] = pod
	}
	points := series.Points
	pod.first = min(pod.first, points[0].At)
	pod.last = max(pod.last, points[len(points)-1].At)
	if len(points) > 2 { // two may be only the first and the last
		if step := points[1].At - points[0].At; step > 0 {
			m.podStep = min(cmp.Or(m.podStep, step), step)
		}
	}
	pod.addTime(figure, series)
	pod.addConstraint(figure, series.Labels)
	return pod.addRequest(figure, series)
}

func (p *podSeries) addTime(figure string, series promjson.Series) {
	last := series.Points[len(series.Points)-1]
	stamp := model.Time(min(max(last.Value, 0), math.MaxUint32) * 1000)
	switch figure {
	case "created":
		p.created = stamp
	case "start_time":
		p.started = stamp
	case "deletion_timestamp":
		p.deleted = stamp
	case "completion_time":
		p.completed = max(p.completed, stamp)
		p.completedSeen = max(p.completedSeen, last.At)
	case "status_phase":
		p.hasPhase = true
		phase := corev1.PodPhase(series.Labels["phase"])
		first := slices.IndexFunc(series.Points, func(point promjson.Point) bool { return point.Value == 1 })
		if first >= 0 && (phase == corev1.PodSucceeded || phase == corev1.PodFailed) {
			p.finished = min(p.finished, series.Points[first].At)
		}
	}
}

func (p *podSeries) addConstraint(figure string, labels model.Metric) {
	label := func(name model.LabelName) string { return Label(labels, name) }
	switch figure {
	case "info":
		p.hasInfo = true
		// Until it is bound it has no node, and the label may be that of the exporter.
		p.node = cmp.Or(string(labels[model.ExportedLabelPrefix+"node"]), p.node, label("node"))
		p.setOwner(label("created_by_kind"), label("created_by_name"))
	case "owner":
		if label("owner_is_controller") == "true" {
			p.setOwner(label("owner_kind"), label("owner_name"))
		}
	case "restart_policy":
		p.restartPolicy = label("type")
	case "scheduler":
		p.scheduler = label("name")
	case "init_container_info":
		if label("restart_policy") == string(corev1.ContainerRestartPolicyAlways) {
			p.sidecars = withItem(p.sidecars, label("container"))
		}
	case "spec_volumes_persistentvolumeclaims_info":
		p.claims = withItem(p.claims, label("persistentvolumeclaim"))
	case "tolerations":
		p.tolerations = withItem(p.tolerations, corev1.Toleration{
			Key: label("key"), Operator: corev1.TolerationOperator(label("operator")),
			Value: label("value"), Effect: corev1.TaintEffect(label("effect")),
		})
	case "nodeselectors":
		p.nodeSelector = withPrefix(labels, "nodeselector_")
	}
}

func (p *podSeries) setOwner(kind, name string) {
	if kind != "" && kind != "<none>" { // as older versions say for a bare pod
		p.ownerKind = kind
		p.ownerName = name
	}
}

func (p *podSeries) addRequest(figure string, series promjson.Series) error {
	r := request{container: Label(series.Labels, "container"), resource: Label(series.Labels, "resource")}
	switch figure {
	case "container_resource_requests":
	case "init_container_resource_requests":
		r.isInit = true
	case "overhead_cpu_cores":
		r = request{resource: string(corev1.ResourceCPU)}
	case "overhead_memory_bytes":
		r = request{resource: string(corev1.ResourceMemory)}
	default:
		return nil
	}
	isSame := func(other request) bool {
		return other.container == r.container && other.resource == r.resource && other.isInit == r.isInit
	}
	i := slices.IndexFunc(p.requests, isSame)
	if i < 0 {
		i = len(p.requests)
		p.requests = append(p.requests, r)
	}
	amount := greatest(series.Points) // a pod may be resized
	p.requests[i].amount = max(p.requests[i].amount, amount)
	return checkAmount(corev1.ResourceName(r.resource), amount)
}

func (m *metrics) addToNode(figure string, series promjson.Series) error {
	label := func(name model.LabelName) string { return Label(series.Labels, name) }
	if err := checkName(label("node")); err != nil {
		return fmt.Errorf("it needs the label node: %w", err)
	}
	node := m.nodes[label("node")]
	if node == nil {
		node = &nodeSeries{
			capacity: map[string]float64{}, allocatable: map[string]float64{}, taints: map[corev1.Taint]int{},
		}
		m.nodes[label("node")] = node
	}
	amount := greatest(series.Points)
	switch figure {
	case "status_condition":
		if label("condition") == string(corev1.NodeReady) && label("status") == "true" {
			node.ready = appendTimes(node.ready, series.Points, func(value float64) bool { return value == 1 })
			node.unready = appendTimes(node.unready, series.Points, func(value float64) bool { return value != 1 })
			return m.countNodeSamples(series)
		}
	case "status_capacity":
		node.capacity[label("resource")] = max(node.capacity[label("resource")], amount)
		return checkAmount(corev1.ResourceName(label("resource")), amount)
	case "status_allocatable":
		node.allocatable[label("resource")] = max(node.allocatable[label("resource")], amount)
		if label("resource") == string(corev1.ResourceCPU) {
			node.listed = appendTimes(node.listed, series.Points, func(float64) bool { return true })
			return cmp.Or(checkAmount(corev1.ResourceCPU, amount), m.countNodeSamples(series))
		}
		return checkAmount(corev1.ResourceName(label("resource")), amount)
	case "spec_taint":
		taint := corev1.Taint{Key: label("key"), Value: label("value"), Effect: corev1.TaintEffect(label("effect"))}
		node.taints[taint] += len(series.Points)
	case "spec_unschedulable":
		node.cordoned += len(appendTimes(nil, series.Points, func(value float64) bool { return value == 1 }))
	case "labels":
		node.labels = withPrefix(series.Labels, "label_")
	case "role":
		node.roles = withItem(node.roles, label("role"))
	}
	return nil
}

func (m *metrics) countNodeSamples(series promjson.Series) error {
	m.nodeSamples += len(series.Points)
	if m.nodeSamples > maxNodeSamples {
		return fmt.Errorf("the nodes have more than the limit of %d samples: take a longer step", maxNodeSamples)
	}
	return nil
}

func (m *metrics) addToBudget(figure string, series promjson.Series) {
	key := budgetKey{Label(series.Labels, "namespace"), Label(series.Labels, "poddisruptionbudget")}
	if m.budgets[key] == nil {
		m.budgets[key] = &budgetSeries{}
	}
	switch budget := m.budgets[key]; figure {
	case "status_expected_pods":
		budget.expected = max(budget.expected, greatest(series.Points))
	case "status_desired_healthy":
		budget.desired = max(budget.desired, greatest(series.Points))
	}
}

func greatest(points []promjson.Point) float64 {
	return slices.MaxFunc(points, func(a, b promjson.Point) int { return cmp.Compare(a.Value, b.Value) }).Value
}

func appendTimes(times []model.Time, points []promjson.Point, picks func(value float64) bool) []model.Time {
	for _, point := range points {
		if picks(point.Value) {
			times = append(times, point.At)
		}
	}
	return times
}

// withItem adds to a list what it does not have yet.
func withItem[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// withPrefix returns the labels that start so, by the rest of their names.
func withPrefix(labels model.Metric, prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range labels {
		if rest, ok := strings.CutPrefix(string(name), prefix); ok {
			found[rest] = string(value)
		}
	}
	return found
}
