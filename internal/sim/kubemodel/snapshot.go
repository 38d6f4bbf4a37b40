package kubemodel

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/mapek-project/mapek/knowledge"
)

// Cluster is all that is known of a cluster at one moment. Its lists may be in any order.
type Cluster struct {
	Now     time.Time
	Nodes   []*Node
	Pods    []*Pod
	Budgets []*Budget
	// Claim and Volume return nil for one that does not exist. They are asked only about pods with claims.
	Claim  func(name string) *Claim
	Volume func(name string) *Volume
	// Moves are the evictions under way. A pod whose replacement has no node yet counts as being in its room.
	Moves []Move

	// Settle is how long a pod stays where it has just landed.
	Settle time.Duration
	// Drained reports whether an operator has ordered a node emptied, so that no pod settles there. It may be nil.
	Drained func(node string) bool
	// EvictEmptyDir allows the eviction of pods whose emptyDir is on disk, whose data is then lost.
	EvictEmptyDir bool
	// Self is the name of the pod that this program runs in, if any.
	Self string
	// Setbacks may be nil.
	Setbacks *Setbacks
}

// Snapshot is a cluster arranged for the questions asked of it. It remembers its answers, so only
// one goroutine may use it.
type Snapshot struct {
	cluster Cluster
	// Hosts are in order of name.
	Hosts  []*Host
	byName map[string]*Host
	// Waiting are the pods that need a node, in order of name, and short counts them by workload.
	Waiting []*Pod
	short   map[types.UID]int
	// workloads holds all pods.
	workloads map[types.UID][]*Pod

	// placed holds the pods that have a node by shape, and shapesIn those shapes by namespace.
	placed   map[*Shape][]*Pod
	shapesIn map[string][]*Shape
	// replicas holds them by service.
	replicas map[string][]*Pod

	// claimants holds, by claim, the pods that mount it or wait to.
	claimants map[string][]*Pod
	// justLanded is the pin of the pods that have yet to settle.
	justLanded string

	antiAffinities, preferredAntiAffinities antiAffinities

	budgetsIn map[string][]*Budget

	covering    memo[*Shape, []*Budget]
	domains     memo[string, *eligible]
	running     memo[string, map[string]bool]
	preferences memo[*Shape, []*preference]
}

// Host is a node with the pods that hold room on it.
type Host struct {
	*Node
	Pods []*Pod
	// left is what they leave of its allocatable resources. It is nil until that is asked.
	left knowledge.Amounts
}

type memo[K comparable, V any] map[K]V

func (m memo[K, V]) get(key K, work func() V) V {
	value, ok := m[key]
	if !ok {
		value = work()
		m[key] = value
	}
	return value
}

// NewSnapshot takes time in proportion to the number of pods.
func NewSnapshot(c Cluster) *Snapshot {
	s := &Snapshot{
		cluster: c, byName: make(map[string]*Host, len(c.Nodes)), short: map[types.UID]int{},
		placed: map[*Shape][]*Pod{}, shapesIn: map[string][]*Shape{}, replicas: map[string][]*Pod{},
		antiAffinities: antiAffinities{}, preferredAntiAffinities: antiAffinities{}, budgetsIn: map[string][]*Budget{},
		covering: memo[*Shape, []*Budget]{}, domains: memo[string, *eligible]{},
		running: memo[string, map[string]bool]{}, preferences: memo[*Shape, []*preference]{},
	}
	s.workloads = map[types.UID][]*Pod{}
	s.claimants = map[string][]*Pod{}
	s.justLanded = "it came to its node less than " + c.Settle.String() + " ago"
	for _, n := range c.Nodes {
		s.byName[n.Name] = &Host{Node: n}
		s.Hosts = append(s.Hosts, s.byName[n.Name])
	}
	slices.SortFunc(s.Hosts, func(a, b *Host) int { return strings.Compare(a.Name, b.Name) })
	budgets := slices.Clone(c.Budgets)
	slices.SortFunc(budgets, func(a, b *Budget) int { return strings.Compare(a.Name, b.Name) })
	for _, b := range budgets {
		s.budgetsIn[b.namespace] = append(s.budgetsIn[b.namespace], b)
	}
	pending := Pending(c.Moves)
	for _, p := range c.Pods {
		if isAmong(pending, p) {
			leaving := *p
			leaving.Terminating = true
			p = &leaving
		}
		s.add(p)
	}
	for _, m := range pending {
		arriving := *m.Pod
		arriving.Node = m.Room
		s.add(&arriving)
	}
	return s
}

// Host returns nil if there is no such node.
func (s *Snapshot) Host(name string) *Host { return s.byName[name] }

func byName(a, b *Pod) int { return strings.Compare(a.Name, b.Name) }

func (s *Snapshot) add(p *Pod) {
	s.workloads[p.Workload] = append(s.workloads[p.Workload], p)
	if p.Waiting() {
		at, _ := slices.BinarySearchFunc(s.Waiting, p, byName)
		s.Waiting = slices.Insert(s.Waiting, at, p)
		s.short[p.Workload]++
	}
	for _, claim := range p.claims {
		s.claimants[claim] = append(s.claimants[claim], p)
	}
	h := s.hostOf(p)
	if h == nil {
		return
	}
	if s.placed[p.Shape] == nil {
		s.shapesIn[p.Namespace] = append(s.shapesIn[p.Namespace], p.Shape)
		s.antiAffinities.add(p.Shape, p.away)
		s.preferredAntiAffinities.add(p.Shape, p.preferablyAway)
	}
	if p.isReplica() {
		s.replicas[p.service] = append(s.replicas[p.service], p)
	}
	s.placed[p.Shape] = append(s.placed[p.Shape], p)
	h.Pods = append(h.Pods, p)
	h.left = nil
}

// remove is the inverse of add.
func (s *Snapshot) remove(p *Pod) {
	unlist(s.workloads, p.Workload, p)
	if p.Waiting() {
		s.Waiting = without(s.Waiting, p)
		addTo(s.short, p.Workload, -1)
	}
	for _, claim := range p.claims {
		unlist(s.claimants, claim, p)
	}
	h := s.hostOf(p)
	if h == nil {
		return
	}
	wasLast := unlist(s.placed, p.Shape, p)
	if wasLast {
		unlist(s.shapesIn, p.Namespace, p.Shape)
		s.antiAffinities.remove(p.Shape, p.away)
		s.preferredAntiAffinities.remove(p.Shape, p.preferablyAway)
	}
	if p.isReplica() {
		unlist(s.replicas, p.service, p)
	}
	h.Pods = without(h.Pods, p)
	h.left = nil
}

func without[T comparable](list []T, item T) []T {
	at := slices.Index(list, item)
	return slices.Delete(list, at, at+1)
}

// unlist takes an item off a key's list. If it was the last, it drops the key and says so.
func unlist[K, T comparable](lists map[K][]T, key K, item T) (wasLast bool) {
	lists[key] = without(lists[key], item)
	if len(lists[key]) > 0 {
		return false
	}
	delete(lists, key)
	return true
}

// addTo changes a key's count, and drops the key at 0.
func addTo[K comparable](counts map[K]int, key K, change int) {
	counts[key] += change
	if counts[key] == 0 {
		delete(counts, key)
	}
}

// hostOf returns where a pod holds room, or nil.
func (s *Snapshot) hostOf(p *Pod) *Host { return s.byName[cmp.Or(p.Node, p.Nominated)] }
