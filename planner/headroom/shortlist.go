package headroom

import (
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// maxTargets bounds the running hosts that one search looks at.
const maxTargets = 64

// shortlist is the hosts in use that have the most room, so a search takes no longer in a large cluster.
type shortlist struct {
	hosts []*node
	// reserve are the others, roomiest first as of the start of the phase.
	reserve []*node
}

func (s *shortlist) add(n *node) { s.hosts = append(s.hosts, n) }

// staying returns the hosts that can take tasks.
func (p *packer) staying() []*node {
	return slices.DeleteFunc(slices.Clone(p.used), func(n *node) bool { return n.leaving || !n.On })
}

func (p *packer) listTargets() {
	hosts := p.staying()
	if len(hosts) <= maxTargets {
		p.targets = shortlist{hosts: hosts}
		return
	}
	sortByRank(hosts, p.room)
	p.targets = shortlist{hosts[:maxTargets:maxTargets], hosts[maxTargets:]}
}

// refill replaces the fullest target, if a better one is waiting or there are too many.
func (p *packer) refill() {
	s := &p.targets
	if len(s.hosts) <= maxTargets && len(s.reserve) == 0 {
		return
	}
	fullest, least := 0, math.Inf(1)
	for i, n := range s.hosts {
		if room := p.room(n); room < least {
			fullest, least = i, room
		}
	}
	if len(s.hosts) > maxTargets {
		s.hosts = slices.Delete(s.hosts, fullest, fullest+1)
	} else if p.room(s.reserve[0]) > least {
		s.hosts[fullest] = s.reserve[0]
		s.reserve = s.reserve[1:]
	}
}

// search finds the cheapest host for one task after another, and keeps each host's cost between them.
type search struct {
	*packer
	hosts []*node
	costs []knowledge.Watts
}

func (p *packer) searchAmong(hosts []*node) *search {
	s := &search{p, hosts, make([]knowledge.Watts, len(hosts))}
	for i, n := range hosts {
		s.costs[i] = p.cost(n, n.Demand)
	}
	return s
}

// cheapest returns the index of the host on which a task adds the least cost, or -1. Near ties go
// to a host whose tasks are like it.
func (s *search) cheapest(task *simbridge.Task) (best int, least knowledge.Watts) {
	best = -1
	least = knowledge.Watts(math.Inf(1))
	bestRank := least
	// Constraints take longer to check than a price, and memory alone less, so the cheaper test goes first.
	constrained := task.Constrained()
	for i, n := range s.hosts {
		if !n.On || n.leaving || !constrained && n.Admits(task) != nil {
			continue
		}
		cost := s.addedCost(n, s.costs[i], task)
		if cost >= bestRank {
			continue
		}
		rank := cost + s.mismatch(n, task)
		if rank < bestRank && (!constrained || n.Admits(task) == nil) {
			best, least, bestRank = i, cost, rank
		}
	}
	return best, least
}

// widen adds a few hosts that suit a task which none of the roomiest does.
func (s *search) widen(task *simbridge.Task) {
	s.hosts = slices.Clip(s.hosts)
	for looked, found := 0, 0; looked < len(s.used) && found < maxRecipients; looked++ {
		n := s.nextHost()
		if n.On && !n.leaving && n.Admits(task) == nil {
			s.hosts = append(s.hosts, n)
			s.costs = append(s.costs, s.cost(n, n.Demand))
			found++
		}
	}
}

// assignAll puts each task on its cheapest host, in a trial. It returns the first that has none.
func (s *search) assignAll(tasks []*simbridge.Task) (stuck *simbridge.Task) {
	for _, task := range tasks {
		best, _ := s.cheapest(task)
		if best < 0 && task.Constrained() {
			s.widen(task)
			best, _ = s.cheapest(task)
		}
		if best < 0 {
			return task
		}
		s.assign(task, best)
	}
	return nil
}

// assign puts a task on one of the hosts, in a trial.
func (s *search) assign(task *simbridge.Task, index int) {
	n := s.hosts[index]
	s.put(task, n)
	s.costs[index] = s.cost(n, n.Demand)
}
