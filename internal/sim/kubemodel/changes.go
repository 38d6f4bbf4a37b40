package kubemodel

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/mapek-project/mapek/knowledge"
)

// changes is what has happened to a [Tracker] since its last description.
type changes struct {
	// pods and hosts are to be described again. Some may be gone.
	pods  map[*Pod]bool
	hosts map[string]bool
	// moved are the shapes of the pods that have come to a node or left one.
	moved map[*Shape]bool
	// nodes is the greatest change to any node.
	nodes nodeChange
}

func newChanges() changes {
	return changes{pods: map[*Pod]bool{}, hosts: map[string]bool{}, moved: map[*Shape]bool{}}
}

func (c *changes) addPods(pods []*Pod) {
	for _, p := range pods {
		c.pods[p] = true
	}
}

// nodeChange says how far a change to a node reaches into the descriptions of pods.
type nodeChange int

const (
	sameForPods    nodeChange = iota // as with a soft cordon
	openedOrClosed                   // it has been switched or cordoned
	otherNode                        // it has come or gone, or has other labels, lasting taints or resources
)

func changeBetween(a, b *Node) nodeChange {
	switch {
	case !maps.Equal(a.labelled.Labels, b.labelled.Labels), !slices.Equal(a.allocatable, b.allocatable),
		!slices.EqualFunc(a.lastingTaints(), b.lastingTaints(), isSameTaint):
		return otherNode
	case a.open() != b.open(), a.Up() != b.Up(), !slices.EqualFunc(a.taints, b.taints, isSameTaint):
		return openedOrClosed
	default:
		return sameForPods
	}
}

func isSameTaint(a, b corev1.Taint) bool {
	return a.Key == b.Key && a.Value == b.Value && a.Effect == b.Effect
}

// description is what the descriptions of all tasks ask of those of the nodes.
type description struct {
	// labeller is nil until the first description.
	*labeller
	tasks map[*Pod]PodTask
	// askers counts the tasks that name each condition, and users those that use each resource.
	askers, users map[string]int
	// conditions and used are those to which the nodes' last descriptions answered.
	conditions []string
	used       knowledge.Amounts
}

// count adds a task to the counts or, with a change of -1, takes it off.
func (d *description) count(task PodTask, change int) {
	for _, name := range task.asks {
		addTo(d.askers, name, change)
	}
	for _, amount := range task.Uses {
		addTo(d.users, amount.Resource, change)
	}
}

// DescribeChanges returns a part of what [Snapshot.Describe] would, in the same order. It has at least
// the nodes and pods that differ from their last description.
func (t *Tracker) DescribeChanges() (hosts []NodeHost, tasks []PodTask) {
	t.reviewBudgets()
	t.reviewNeighbours()
	if t.told.labeller == nil || t.told.overflowed {
		t.forgetDescription()
	}
	if t.changed.nodes == otherNode {
		t.reviewTaints()
	}
	tasks = t.describePods()
	if t.told.overflowed { // which pods that pins depends on all of them
		t.forgetDescription()
		tasks = t.describePods()
	}
	hosts = t.describeHosts()
	t.changed = newChanges()
	return hosts, tasks
}

func (t *Tracker) forgetDescription() {
	t.told = description{
		labeller: newLabeller(t.Snapshot), tasks: map[*Pod]PodTask{}, askers: map[string]int{}, users: map[string]int{},
	}
	t.changed.addPods(t.cluster.Pods)
}

func (t *Tracker) reviewBudgets() {
	for i, b := range t.cluster.Budgets {
		if b.Spent != t.spent[i] {
			t.spent[i] = b.Spent
			t.reviewCovered(b)
		}
	}
}

// reviewTaints follows the cluster's taints, since a pod's labels name each one that it tolerates.
func (t *Tracker) reviewTaints() {
	taints := t.lastingTaints()
	if !reflect.DeepEqual(taints, t.told.taints) {
		t.told.taints = taints
		t.changed.addPods(t.cluster.Pods)
	}
}

// reviewNeighbours adds the pods whose affinity, spread or preferences may be met by other nodes than before.
func (t *Tracker) reviewNeighbours() {
	if t.changed.nodes != sameForPods {
		t.changed.addPods(t.Waiting)
	}
	if t.changed.nodes == sameForPods && len(t.changed.moved) == 0 {
		return
	}
	moved := slices.Collect(maps.Keys(t.changed.moved))
	for shape, pods := range t.alike {
		if t.changed.nodes == otherNode && t.hasNeighbours(shape) ||
			t.changed.nodes == openedOrClosed && shape.countsOpenNodes() ||
			slices.ContainsFunc(moved, shape.heeds) {
			t.changed.addPods(pods)
		}
	}
}

// hasNeighbours reports whether any pod's place bears on those of a shape.
func (s *Snapshot) hasNeighbours(own *Shape) bool {
	return len(own.near)+len(own.away)+len(own.spreads)+len(own.preferablyAway)+len(own.preferredSpreads) > 0 ||
		len(s.avoidedBy(own, nil, s.antiAffinities))+len(s.avoidedBy(own, nil, s.preferredAntiAffinities)) > 0
}

// countsOpenNodes reports whether it matters to a shape's spread which nodes can be given pods.
func (s *Shape) countsOpenNodes() bool {
	heedsTaints := func(c *spread) bool { return c.heedsTaints }
	return len(s.preferredSpreads) > 0 || slices.ContainsFunc(s.spreads, heedsTaints)
}

// heeds reports whether the places of the pods of another shape bear on the labels of this one's.
func (s *Shape) heeds(other *Shape) bool {
	for _, c := range s.spreads {
		needsRoom := c.heedsTaints && c.key == corev1.LabelHostname // see fewestAfterEmptying
		if needsRoom || c.matches(other) {
			return true
		}
	}
	for _, c := range s.preferredSpreads {
		if c.matches(other) {
			return true
		}
	}
	return anyMatches(s.near, other) || s.avoids(other) || other.avoids(s)
}

func (s *Shape) avoids(other *Shape) bool {
	return anyMatches(s.away, other) || anyMatches(s.preferablyAway, other)
}

func anyMatches(terms []*term, pods *Shape) bool {
	return slices.ContainsFunc(terms, func(t *term) bool { return t.matches(pods) })
}

// describePods describes those of the changed pods that are tasks.
func (t *Tracker) describePods() []PodTask {
	var pods []*Pod
	for p := range t.changed.pods {
		if last, told := t.told.tasks[p]; told {
			t.told.count(last, -1)
			delete(t.told.tasks, p)
		}
		if t.isTask(p) {
			pods = append(pods, p)
		}
	}
	slices.SortFunc(pods, func(a, b *Pod) int { return cmp.Or(cmp.Compare(a.Node, b.Node), byName(a, b)) })
	clear(t.told.neighbourhoods)
	clear(t.told.labels)
	tasks := make([]PodTask, len(pods))
	for i, p := range pods {
		tasks[i] = t.told.task(p)
		t.told.tasks[p] = tasks[i]
		t.told.count(tasks[i], +1)
	}
	return tasks
}

// isTask reports whether a pod is still in the cluster, and among those that [Snapshot.Describe] lists.
func (s *Snapshot) isTask(p *Pod) bool {
	if p.Waiting() {
		at, found := slices.BinarySearchFunc(s.Waiting, p, byName)
		return found && s.Waiting[at] == p
	}
	h := s.hostOf(p)
	return h != nil && p.working() && slices.Contains(h.Pods, p)
}

// describeHosts describes the changed nodes, or all of them if the tasks ask other questions than before.
func (t *Tracker) describeHosts() (hosts []NodeHost) {
	told := &t.told
	used := knowledge.Amounts{}
	for resource := range told.users {
		used.Set(resource, 0)
	}
	if !told.overflowed {
		maps.DeleteFunc(told.asked, func(name string, _ *condition) bool { return told.askers[name] == 0 })
	}
	isDropped := func(name string) bool { return told.asked[name] == nil }
	all := told.used == nil || !slices.Equal(used, told.used) ||
		len(told.conditions) != len(told.asked) || slices.ContainsFunc(told.conditions, isDropped)
	names := t.changed.hosts
	if all {
		told.used = used
		told.conditions = slices.Collect(maps.Keys(told.asked))
		for _, h := range t.Hosts {
			names[h.Name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if h := t.byName[name]; h != nil {
			hosts = append(hosts, told.host(h, used))
		}
	}
	return hosts
}
