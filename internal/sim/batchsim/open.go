package batchsim

import (
	"container/heap"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// preference is the order in which jobs take nodes.
var preference = [...]knowledge.HostState{
	knowledge.HostOn, knowledge.HostBooting, knowledge.HostOff, knowledge.HostStopping,
}

// openNodes is a heap of a queue's nodes that have a free core. The first is the one that a job would
// take: by the preference for its state, then the fullest, then the first in the cluster.
type openNodes []*node

// openPlace is where a node stands among the open ones.
type openPlace struct {
	// order is its place in the cluster, and rank that of its state in the preference.
	order, rank int
	// slot is its index in the heap plus one, or 0 if it is not open.
	slot int
}

// update must follow every change to a node's state or free cores.
func (o *openNodes) update(n *node) {
	n.rank = slices.Index(preference[:], n.State)
	open := n.free > 0 && n.rank >= 0
	switch {
	case open && n.slot > 0:
		heap.Fix(o, n.slot-1)
	case open:
		heap.Push(o, n)
	case n.slot > 0:
		heap.Remove(o, n.slot-1)
	}
}

func (o *openNodes) Len() int { return len(*o) }

func (o *openNodes) Less(i, j int) bool {
	a, b := (*o)[i], (*o)[j]
	switch {
	case a.rank != b.rank:
		return a.rank < b.rank
	case a.taken != b.taken:
		return a.taken > b.taken
	default:
		return a.order < b.order
	}
}

func (o *openNodes) Swap(i, j int) {
	nodes := *o
	nodes[i], nodes[j] = nodes[j], nodes[i]
	nodes[i].slot = i + 1
	nodes[j].slot = j + 1
}

func (o *openNodes) Push(item any) {
	n := item.(*node)
	*o = append(*o, n)
	n.slot = len(*o)
}

func (o *openNodes) Pop() any {
	last := len(*o) - 1
	n := (*o)[last]
	n.slot = 0
	*o = (*o)[:last]
	return n
}
