package slurmlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

const (
	maxNodes = 100_000
	// maxCachedNodes bounds the lists of nodes that are remembered, by the nodes in them.
	maxCachedNodes = 1 << 20
	// leastMetered is the shortest job, in seconds, whose energy makes a reading. Meters are polled slowly.
	leastMetered = 300
)

// nodeKey names a node among those of several clusters.
type nodeKey struct{ cluster, name string }

// usedNode is what the jobs show of one node.
type usedNode struct {
	// cores and gpus are the most that one job held, if it was spread evenly over its nodes.
	cores, gpus int32
	places      []int32
	lastBusy    int64
	// joules and seconds sum the metered jobs that held that many cores.
	joules, seconds float64
}

// nodeUse follows the NodeList of each job.
type nodeUse struct {
	keys numbered[nodeKey]
	used []usedNode
	// lists holds some lists that have been expanded, and cached counts their nodes.
	lists  map[nodeKey][]int32
	cached int
}

// add also tells the record of its nodes.
func (u *nodeUse) add(r *record, cluster, list string, joules int64) error {
	numbers, err := u.expand(nodeKey{cluster, list})
	if err != nil || len(numbers) == 0 {
		return err
	}
	r.node, r.nodes = numbers[0], int32(len(numbers))
	cores := (r.cores + r.nodes - 1) / r.nodes
	for _, number := range numbers {
		n := &u.used[number]
		if cores > n.cores {
			n.cores, n.joules, n.seconds = cores, 0, 0
		}
		if cores == n.cores && joules > 0 && r.runtime >= leastMetered {
			n.joules += float64(joules) / float64(r.nodes)
			n.seconds += float64(r.runtime)
		}
		n.gpus = max(n.gpus, r.gpus/r.nodes)
		n.lastBusy = max(n.lastBusy, r.finish())
		if !slices.Contains(n.places, r.place) {
			n.places = append(n.places, r.place)
		}
	}
	return nil
}

func (u *nodeUse) expand(list nodeKey) ([]int32, error) {
	if numbers, known := u.lists[list]; known {
		return numbers, nil
	}
	list = nodeKey{strings.Clone(list.cluster), strings.Clone(list.name)}
	names, err := slurmtext.ExpandHosts(list.name)
	if err != nil {
		return nil, err
	}
	numbers := make([]int32, len(names))
	for i, name := range names {
		number, known := u.keys.numbers[nodeKey{list.cluster, name}]
		if !known {
			if len(u.used) >= maxNodes {
				return nil, fmt.Errorf("the jobs name more nodes than the limit of %d", maxNodes)
			}
			number = u.keys.add(nodeKey{list.cluster, name})
			u.used = append(u.used, usedNode{})
		}
		numbers[i] = number
	}
	if u.lists == nil || u.cached > maxCachedNodes {
		u.lists, u.cached = map[nodeKey][]int32{}, 0
	}
	u.lists[list] = numbers
	u.cached += len(numbers) + 8 // an entry itself is as big as some nodes
	return numbers, nil
}
