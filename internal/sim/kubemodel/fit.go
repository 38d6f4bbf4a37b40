package kubemodel

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corehelper "k8s.io/component-helpers/scheduling/corev1"

	"github.com/mapek-project/mapek/knowledge"
)

// condition is something that a pod asks of a node. Those of one kind and id ask the same.
type condition struct {
	kind, id string
	metBy    func(*Node) bool
}

func tolerates(tolerations []corev1.Toleration, taint *corev1.Taint) bool {
	// The API server accepts Lt and Gt only where the scheduler knows them.
	return corehelper.TolerationsTolerateTaint(logr.Discard(), tolerations, taint, true)
}

// untolerated returns a taint that keeps pods off a node, or nil.
func (s *Shape) untolerated(n *Node) *corev1.Taint {
	for i := range n.taints {
		if !tolerates(s.tolerations, &n.taints[i]) {
			return &n.taints[i]
		}
	}
	return nil
}

// free returns what is left of some resources beside those pods that count.
func (h *Host) free(wanted knowledge.Amounts, counts func(*Pod) bool) knowledge.Resources {
	left := knowledge.Resources{Named: slices.Clone(wanted)}
	for i := range left.Named {
		left.Named[i].Quantity = h.offers(wanted[i].Resource)
	}
	for _, p := range h.Pods {
		if counts(p) {
			left.Take(knowledge.Resources{Named: p.requests})
		}
	}
	return left
}

// requirements returns what the scheduler asks of a pod's next node, apart from taints and room.
func (s *Snapshot) requirements(p *Pod) []*condition {
	conditions := append(s.mounts(p), s.neighbourhood(p.Shape, true).conditions(s.hostOf(p))...)
	if p.nodeAffinity != nil {
		conditions = append(conditions, p.nodeAffinity)
	}
	return conditions
}

// Feasible yields the nodes that pass the scheduler's filters for a pod that has none, in order of name.
func (s *Snapshot) Feasible(p *Pod) iter.Seq[*Host] {
	return func(yield func(*Host) bool) {
		conditions := s.requirements(p)
		for _, h := range s.Hosts {
			if h.takes(p, conditions) && !yield(h) {
				return
			}
		}
	}
}

// IsFeasible reports whether [Snapshot.Feasible] would yield a node.
func (s *Snapshot) IsFeasible(p *Pod, node string) bool {
	h := s.byName[node]
	return h != nil && h.takes(p, s.requirements(p))
}

// takes reports whether a host has no obstacle for a pod, without putting one into words.
func (h *Host) takes(p *Pod, conditions []*condition) bool {
	return h.open() && h.lacking(p) == "" && p.untolerated(h.Node) == nil && h.unmet(conditions) == nil
}

// unmet returns the first of some conditions that a node does not meet, or nil.
func (n *Node) unmet(conditions []*condition) *condition {
	for _, c := range conditions {
		if !c.metBy(n) {
			return c
		}
	}
	return nil
}

// lacking returns the first resource of which the host has too little left for a pod, or "".
func (h *Host) lacking(p *Pod) string {
	for _, request := range p.requests {
		if request.Quantity > h.leftOf(request.Resource) {
			return request.Resource
		}
	}
	return ""
}

func anyPod(*Pod) bool { return true }

// leftOf returns what all of a host's pods leave of a resource.
func (h *Host) leftOf(resource string) knowledge.Quantity {
	if h.left == nil {
		h.left = h.free(h.allocatable, anyPod).Named
	}
	for _, left := range h.left {
		if left.Resource == resource {
			return left.Quantity
		}
	}
	unlisted := h.free(knowledge.Amounts{{Resource: resource}}, anyPod).Named[0] // such as a port
	h.left = append(h.left, unlisted)
	return unlisted.Quantity
}

// Free returns what the pods on a node leave of a resource, in the scheduler's units.
func (h *Host) Free(name corev1.ResourceName) int64 {
	return int64(h.leftOf(string(name)) / knowledge.Unit)
}

// AnyRoom returns a node that could take a pod now. Failing that, it says what stands in the way.
func (s *Snapshot) AnyRoom(p *Pod) (found, obstacles string) {
	return s.findRoom(p, "", s.requirements(p))
}

// findRoom returns another node that meets some conditions and could take a pod now, the preferred
// one if it will do. Failing that, it says what stands in the way.
func (s *Snapshot) findRoom(p *Pod, preferred string, conditions []*condition) (found, obstacles string) {
	suits := func(h *Host) bool { return h.Name != p.Node && h.takes(p, conditions) }
	if h := s.byName[preferred]; h != nil && suits(h) {
		return preferred, ""
	}
	if at := slices.IndexFunc(s.Hosts, suits); at >= 0 {
		return s.Hosts[at].Name, ""
	}
	counts := map[string]int{}
	for _, h := range s.Hosts {
		if h.Name != p.Node {
			counts[h.obstacle(p, conditions)]++
		}
	}
	var parts []string
	for _, obstacle := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[obstacle], obstacle))
	}
	return "", cmp.Or(strings.Join(parts, ", "), "there is none")
}

// warmUp is how long a node that is Ready may still wait for its network and device plugins.
const warmUp = 5 * time.Minute

// IsWarmingUp reports whether a node has just come up, and still has a taint or lacks a device that a pod needs.
func (s *Snapshot) IsWarmingUp(name string, p *Pod) bool {
	h := s.byName[name]
	if h == nil || !h.open() || s.cluster.Now.Sub(h.readySince) > warmUp {
		return false
	}
	isMissing := func(need knowledge.Amount) bool { return h.offers(need.Resource) == 0 }
	return slices.ContainsFunc(p.requests, isMissing) || p.untolerated(h.Node) != nil
}

// bar returns what keeps a pod off the host however much room it has, or "".
func (h *Host) bar(p *Pod, conditions []*condition) string {
	switch taint := p.untolerated(h.Node); {
	case !h.Up():
		return "down"
	case !h.open():
		return "cordoned"
	case taint != nil:
		return "with the taint " + taint.ToString()
	}
	if c := h.unmet(conditions); c != nil {
		return "ruled out by " + c.kind
	}
	return ""
}

// obstacle returns what keeps a pod off the host, or "".
func (h *Host) obstacle(p *Pod, conditions []*condition) string {
	if bar := h.bar(p, conditions); bar != "" {
		return bar
	}
	if resource := h.lacking(p); resource != "" {
		return "short of " + resource
	}
	return ""
}
