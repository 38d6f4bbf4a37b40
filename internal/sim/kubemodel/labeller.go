package kubemodel

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/knowledge"
)

const (
	// labelMeets, followed by a condition's name, is on the nodes that meet it.
	labelMeets = "mapek/meets/"

	// maxAnswers bounds conditions times nodes, each of which can be a label. Pods whose conditions
	// come after that are pinned; waiting pods come first.
	maxAnswers = 1_000_000
)

// labeller puts one snapshot's constraints into the labels that a planner reads.
type labeller struct {
	*Snapshot
	taints map[string]*corev1.Taint
	// asked are the conditions that tasks have named so far.
	asked map[string]*condition
	// overflowed says that [maxAnswers] has kept a condition out.
	overflowed bool

	neighbourhoods memo[*Shape, neighbourhood]
	labels         memo[labelsKey, podLabels]
}

// podLabels are those of a task, with the names of the conditions that they require.
type podLabels struct {
	values map[string]string
	asks   []string
}

// labelsKey is what makes two pods' labels the same.
type labelsKey struct {
	*Shape
	waiting, stranded      bool
	pin, pinnedBy          string
	ownDomains, conditions string
	mostPerHost, startup   int
}

func newLabeller(s *Snapshot) *labeller {
	return &labeller{
		Snapshot: s, taints: s.lastingTaints(), asked: map[string]*condition{},
		neighbourhoods: memo[*Shape, neighbourhood]{}, labels: memo[labelsKey, podLabels]{},
	}
}

// lastingTaints returns those of all nodes, by their text.
func (s *Snapshot) lastingTaints() map[string]*corev1.Taint {
	taints := map[string]*corev1.Taint{}
	for _, h := range s.Hosts {
		for _, taint := range h.lastingTaints() {
			taints[taint.ToString()] = &taint
		}
	}
	return taints
}

// taskLabels returns a map that other tasks may share.
func (l *labeller) taskLabels(p *Pod) podLabels {
	pinned := l.pins(p)
	pinned.add(knowledge.CauseDisruptionBudget, l.SpentBudget(p))
	pin := pinned.reason()
	if pin != "" && !l.restarts(p) {
		return l.stranded(p, pinned)
	}
	around := l.neighbourhoods.get(p.Shape, func() neighbourhood { return l.neighbourhood(p.Shape, false) })
	home, mounts := l.hostOf(p), l.mounts(p)
	key := labelsKey{Shape: p.Shape, pin: pin, waiting: home == nil, ownDomains: around.ownDomains(home)}
	key.pinnedBy = knowledge.PinnedBy(pinned...)
	var preferred []*condition
	if p.Node != "" { // even if it is pinned, so that status can tell what lifting the pin would save
		preferred, key.mostPerHost = l.preferred(p, home)
	}
	if pin == "" && p.Node != "" {
		key.startup = p.startupSeconds()
	}
	for _, c := range slices.Concat(mounts, preferred) {
		key.conditions += c.id
	}
	return l.labels.get(key, func() podLabels {
		labels, conditions := baseLabels(p), append(around.conditions(home), mounts...)
		if p.plain {
			for name, value := range p.nodeSelector {
				labels[knowledge.LabelRequires+name] = value
			}
		} else {
			conditions = append(conditions, p.nodeAffinity)
		}
		found := podLabels{values: labels}
		asked := l.ask(&found, labelMeets, conditions) && l.ask(&found, knowledge.LabelPreferred, preferred)
		if !asked {
			pinned.add(knowledge.CauseUnsupported, "the cluster has more distinct constraints than mapek evaluates")
			return l.stranded(p, pinned)
		}
		l.addTolerations(labels, p)
		if key.mostPerHost > 0 {
			labels[knowledge.LabelMostPerHost] = strconv.Itoa(key.mostPerHost)
		}
		if key.startup > 0 {
			labels[knowledge.LabelStartup] = strconv.Itoa(key.startup)
		}
		if pin != "" {
			labels[knowledge.LabelPinned] = pin
			labels[knowledge.LabelPinnedBy] = key.pinnedBy
			labels[knowledge.LabelRestarts] = "true"
		}
		return found
	})
}

// restarts reports whether a pod would be replaced if its node were lost, and mapek can tell where that fits.
func (s *Snapshot) restarts(p *Pod) bool {
	controlled := p.Workload != p.UID
	_, trouble := s.storageTrouble(p)
	return controlled && p.Node != "" && !p.Terminating && p.unsupported == "" && trouble == ""
}

// preferred returns a pod's preferences for spreading. Those among replicas over nodes, and such a required
// spread, become the most that one node may have, which is 0 if there is none.
func (l *labeller) preferred(p *Pod, home *Host) (conditions []*condition, mostPerHost int) {
	conditions, mostPerHost = l.spreadsOverNodes(p.Shape, home)
	for _, preference := range l.preferencesOf(p.Shape) {
		if preference.overNodes() && preference.amongReplicas {
			if most := preference.mostPerNode(home); most > 0 {
				mostPerHost = min(cmp.Or(mostPerHost, most), most)
			}
		} else if c := preference.condition(home); c != nil {
			conditions = append(conditions, c)
		}
	}
	return conditions, mostPerHost
}

// ask adds some conditions to a task's labels, and reports whether [maxAnswers] allowed them all.
func (l *labeller) ask(labels *podLabels, prefix string, conditions []*condition) bool {
	for _, c := range conditions {
		name := prefix + c.kind + "-" + c.id
		if l.asked[name] == nil && len(l.asked)*len(l.Hosts) >= maxAnswers {
			l.overflowed = true
			return false
		}
		l.asked[name] = c
		labels.values[knowledge.LabelRequires+name] = "true"
		labels.asks = append(labels.asks, name)
	}
	return true
}

func (l *labeller) addTolerations(labels map[string]string, p *Pod) {
	for name, taint := range l.taints {
		if tolerates(p.tolerations, taint) {
			labels[knowledge.LabelTolerates+name] = "true"
		}
	}
}

// stranded returns the labels of a pod that goes nowhere, and so asks nothing of other nodes.
func (l *labeller) stranded(p *Pod, why pins) podLabels {
	key := labelsKey{Shape: p.Shape, pin: why.reason(), pinnedBy: knowledge.PinnedBy(why...), stranded: true}
	return l.labels.get(key, func() podLabels {
		labels := baseLabels(p)
		labels[knowledge.LabelPinned] = key.pin
		labels[knowledge.LabelPinnedBy] = key.pinnedBy
		return podLabels{values: labels}
	})
}

// baseLabels returns the labels by which a pod limits others, whether or not it may move.
func baseLabels(p *Pod) map[string]string {
	labels := map[string]string{}
	if p.apart != "" {
		labels[knowledge.LabelApart] = p.apart
	}
	if p.apartBecause != "" {
		labels[knowledge.LabelApartBecause] = p.apartBecause
	}
	if p.service != "" && !p.Terminating {
		labels[knowledge.LabelService] = p.service
	}
	return labels
}

func (l *labeller) hostLabels(h *Host) map[string]string {
	labels := make(map[string]string, len(h.labelled.Labels))
	maps.Copy(labels, h.labelled.Labels)
	delete(labels, knowledge.LabelCordoned) // only the taint says so
	for name, c := range l.asked {
		if c.metBy(h.Node) {
			labels[name] = "true"
		}
	}
	for _, taint := range h.lastingTaints() {
		labels[knowledge.LabelTaint+taint.ToString()] = "true"
	}
	if isControlPlane(h.labelled) {
		labels[knowledge.LabelControlPlane] = "true"
	}
	if h.Held() {
		labels[knowledge.LabelCordoned] = "true"
	}
	delete(labels, SoftCordonTaint)
	if h.SoftCordoned {
		labels[SoftCordonTaint] = "true"
	}
	if h.Drained {
		labels[knowledge.LabelDrained] = "cordoned in Kubernetes"
	}
	if h.Protected != "" || slices.ContainsFunc(h.Pods, func(p *Pod) bool { return p.keepsOn }) {
		labels[knowledge.LabelProtected] = "true"
	}
	return labels
}
