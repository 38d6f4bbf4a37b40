package kubemodel

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Tracker is a [Snapshot] that follows a cluster change by change, and can describe just what those
// changes bear on. It suits a simulation, which knows of every change. It follows no [Cluster.Moves].
type Tracker struct {
	*Snapshot
	// alike holds all pods by shape, with a node or without.
	alike map[*Shape][]*Pod
	// spent is what each of the cluster's budgets was at the last description.
	spent []bool

	changed changes
	told    description
}

// NewTracker starts from a cluster that has no nodes, pods or budgets yet.
func NewTracker(empty Cluster) *Tracker {
	return &Tracker{Snapshot: NewSnapshot(empty), alike: map[*Shape][]*Pod{}, changed: newChanges()}
}

// SetTime moves the clock. What time alone changes for a pod is described only after [Tracker.Review].
func (t *Tracker) SetTime(now time.Time) { t.cluster.Now = now }

// Review has a pod described again, as when it has become ready or has settled.
func (t *Tracker) Review(p *Pod) { t.changed.pods[p] = true }

// ReviewWorkload has a workload's pods described again, as when a setback begins or ends.
func (t *Tracker) ReviewWorkload(workload types.UID) { t.changed.addPods(t.workloads[workload]) }

// AddPod adds a pod. From then on only Ready, Startup, Landed and Verdict may change outside [Tracker.EditPod].
func (t *Tracker) AddPod(p *Pod) {
	t.cluster.Pods = append(t.cluster.Pods, p)
	t.enter(p)
}

// RemovePod forgets a pod.
func (t *Tracker) RemovePod(p *Pod) {
	t.leave(p)
	t.cluster.Pods = without(t.cluster.Pods, p)
}

// EditPod lets a function change a pod.
func (t *Tracker) EditPod(p *Pod, edit func()) {
	t.leave(p)
	edit()
	t.enter(p)
}

func (t *Tracker) enter(p *Pod) {
	wasShort := t.short[p.Workload] > 0
	t.alike[p.Shape] = append(t.alike[p.Shape], p)
	t.add(p)
	t.noteMove(p, wasShort)
}

func (t *Tracker) leave(p *Pod) {
	wasShort := t.short[p.Workload] > 0
	wasLast := unlist(t.alike, p.Shape, p)
	if wasLast {
		delete(t.covering, p.Shape)
	}
	t.remove(p)
	t.noteMove(p, wasShort)
}

// noteMove notes whose descriptions a pod bears on, which has just come or gone.
func (t *Tracker) noteMove(p *Pod, wasShort bool) {
	t.Review(p)
	if isShort := t.short[p.Workload] > 0; isShort != wasShort {
		t.ReviewWorkload(p.Workload)
	}
	for _, claim := range p.claims {
		t.changed.addPods(t.claimants[claim])
	}
	h := t.hostOf(p)
	if h == nil {
		return
	}
	clear(t.preferences)
	t.changed.hosts[h.Name] = true
	t.changed.moved[p.Shape] = true
	if replicas := t.replicas[p.service]; len(replicas) <= 2 { // one of them may have been alone, or be so now
		t.changed.addPods(replicas)
	}
}

// AddBudget adds a budget, whose Spent may change at any time.
func (t *Tracker) AddBudget(b *Budget) {
	t.cluster.Budgets = append(t.cluster.Budgets, b)
	t.spent = append(t.spent, b.Spent)
	t.budgetsIn[b.namespace] = append(t.budgetsIn[b.namespace], b)
	slices.SortFunc(t.budgetsIn[b.namespace], func(a, b *Budget) int { return strings.Compare(a.Name, b.Name) })
	clear(t.covering)
	t.reviewCovered(b)
}

func (t *Tracker) reviewCovered(b *Budget) {
	for shape, pods := range t.alike {
		if b.covers(shape) {
			t.changed.addPods(pods)
		}
	}
}

// SetNode adds a node, or replaces the one of its name.
func (t *Tracker) SetNode(n *Node) {
	t.changed.hosts[n.Name] = true
	h := t.byName[n.Name]
	if h == nil {
		t.editHosts(n.Name, func() {
			t.byName[n.Name] = &Host{Node: n}
			at, _ := slices.BinarySearchFunc(t.Hosts, n.Name, func(h *Host, name string) int {
				return strings.Compare(h.Name, name)
			})
			t.Hosts = slices.Insert(t.Hosts, at, t.byName[n.Name])
		})
		return
	}
	t.noteNodeChange(changeBetween(h.Node, n))
	h.Node = n
	h.left = nil
}

// RemoveNode forgets a node, if it is known.
func (t *Tracker) RemoveNode(name string) {
	if h := t.byName[name]; h != nil {
		t.editHosts(name, func() {
			t.Hosts = without(t.Hosts, h)
			delete(t.byName, name)
		})
	}
}

// editHosts lets a function add or remove a host, and files the pods that name it afresh.
func (t *Tracker) editHosts(name string, edit func()) {
	var pods []*Pod
	for _, p := range t.cluster.Pods {
		if p.Node == name || p.Nominated == name {
			pods = append(pods, p)
			t.leave(p)
		}
	}
	edit()
	for _, p := range pods {
		t.enter(p)
	}
	t.noteNodeChange(otherNode)
}

func (t *Tracker) noteNodeChange(change nodeChange) {
	t.changed.nodes = max(t.changed.nodes, change)
	if change != sameForPods {
		clear(t.domains)
		clear(t.running)
		clear(t.preferences)
	}
}
