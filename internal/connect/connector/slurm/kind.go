package slurm

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

// kind is the jobs that have the same demand, with the nodes that they can go to.
type kind struct {
	demand
	// suitable are the nodes that the jobs could run on. Those that they name come first, and named counts them.
	suitable []*node
	named    int
	share    resources
	// constrained says that some node of their queue is of no use to them.
	constrained bool
	// full says that one has found no room, and neverFits that it never could.
	full, neverFits bool
}

func newKind(d demand, nodes []*node, now time.Time) *kind {
	required, excluded := hostSet(d.required), hostSet(d.excluded)
	k, widest := &kind{demand: d, named: len(required)}, 1
	// From 23.02, --nodelist may name more nodes than the job needs, for Slurm to choose among.
	choice := len(required) > d.nodes
	if choice {
		k.named = 0
	}
	var others []*node
	unsuited := map[string]bool{}
	for _, n := range nodes {
		switch {
		case excluded[n.name] || choice && !required[n.name] || !d.suits(n, now):
			unsuited[n.queue] = true
			continue
		case required[n.name]:
			k.suitable = append(k.suitable, n)
		default:
			others = append(others, n)
		}
		widest = max(widest, n.coresFor(d.partitionOn(n)))
	}
	if len(k.suitable) < k.named || len(k.suitable)+len(others) == 0 {
		return &kind{full: true, neverFits: true}
	}
	k.suitable = append(k.suitable, others...)
	k.nodes = max(d.nodes, k.named, divideUp(d.total.cores, widest))
	k.share = d.shareOf(k.nodes)
	k.constrained = k.named > 0 || unsuited[k.suitable[0].queue] ||
		slices.ContainsFunc(k.suitable, func(n *node) bool { return !k.hasRoomWhenEmpty(n) })
	return k
}

// hostSet is empty for a list that cannot be read, which then constrains nothing.
func hostSet(list string) map[string]bool {
	names, _ := slurmtext.ExpandHosts(list)
	return setOf(names)
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (k *kind) hasRoomWhenEmpty(n *node) bool { return n.capacity.holds(&resources{}, &k.share) }

func (k *kind) hasRoom(n *node) bool {
	// This is asked of every node for every job, and most fail the first check.
	if !n.capacity.holds(&n.used, &k.share) || k.ownNodes && n.working() {
		return false
	}
	share, p := k.shareOn(n), k.partitionOn(n)
	return n.capacity.holds(&n.used, &share) && n.coresIn[p]+k.share.cores <= n.coresFor(p)
}

// shareOn returns what a job uses up on a node.
func (k *kind) shareOn(n *node) resources {
	share := k.share
	if k.wholeNodes || k.partitionOn(n).wholeNodes {
		share.cores = max(share.cores, n.capacity.cores)
	}
	if k.allMemory {
		share.megabytes = n.capacity.megabytes
	}
	return share
}

// pick returns the named nodes, and the first others that fit until there are enough, or else none.
func (k *kind) pick(fits func(*node) bool, enough func([]*node) bool) (picked []*node) {
	for i, n := range k.suitable {
		if fits(n) {
			picked = append(picked, n)
			if enough(picked) {
				return picked
			}
		} else if i < k.named {
			break
		}
	}
	return nil
}

func (k *kind) counted(picked []*node) bool { return len(picked) >= k.nodes }

// eventually returns nodes on which a job could run once they are empty, in even shares if it can.
func (k *kind) eventually() []*node {
	if even := k.pick(k.hasRoomWhenEmpty, k.counted); even != nil {
		return even
	}
	var sum resources
	return k.pick(func(*node) bool { return true }, func(picked []*node) bool {
		sum.add(&picked[len(picked)-1].capacity)
		return k.counted(picked) && sum.holds(&resources{}, &k.total)
	})
}
