package headroom

import (
	"cmp"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// maxRefuges bounds the hosts that are compared for one task.
const maxRefuges = 128

// refugeRank orders the hosts that could take an evicted task. It is zero for any other host.
type refugeRank struct {
	listed bool
	// fullness is less the host's handicap, and place, its index among the used hosts, settles ties.
	fullness float64
	place    int
}

func fullestRefugeFirst(a, b *node) int {
	return cmp.Or(cmp.Compare(b.refuge.fullness, a.refuge.fullness), a.refuge.place-b.refuge.place)
}

// listRefuges finds the hosts that could take an evicted task, fullest first, unless they are listed.
// A plan changes few hosts, so only those get a new place in the list.
func (p *packer) listRefuges() {
	if p.refugesListed {
		return
	}
	p.refugesListed = true
	var entering []*node
	for place, n := range p.used {
		var rank refugeRank
		if n.On && !n.leaving && n.Booked() < 1 {
			rank = refugeRank{listed: true, fullness: n.fullness() - n.handicap(), place: place}
		}
		if rank == n.refuge {
			continue
		}
		if n.refuge.listed {
			at, _ := slices.BinarySearchFunc(p.refuges, n, fullestRefugeFirst)
			p.refuges = slices.Delete(p.refuges, at, at+1)
		}
		n.refuge = rank
		if rank.listed {
			entering = append(entering, n)
		}
	}
	slices.SortFunc(entering, fullestRefugeFirst) // so the first listing only appends
	for _, n := range entering {
		at, _ := slices.BinarySearchFunc(p.refuges, n, fullestRefugeFirst)
		p.refuges = slices.Insert(p.refuges, at, n)
	}
}

// refugeOf returns the host that a task would fill best, or nil.
func (p *packer) refugeOf(task *simbridge.Task) (best *node) {
	bestMerit, tried := math.Inf(-1), 0
	for _, n := range p.refuges {
		if !n.On || n.Admits(task) != nil {
			continue
		}
		if mostMeritWith(n, task) > bestMerit {
			if merit := p.meritWith(n, task); merit > bestMerit+roundingError {
				best, bestMerit = n, merit
			}
		}
		tried++
		if tried >= maxRefuges {
			break
		}
	}
	return best
}

// meritWith ranks a host as a task's refuge. Requests do not bound what tasks use, so a host that the task
// might overload comes last, and one that stays on anyway first.
func (p *packer) meritWith(n *node, task *simbridge.Task) (merit float64) {
	p.model.Try(func() {
		_ = p.model.Apply(simbridge.Change{Verb: simbridge.Put, Host: n.Host, Task: task})
		merit = p.merit(n) - float64(max(p.risk(n)-n.idle/2, 0)/n.idle)
	})
	if staysOn(n) {
		merit++
	}
	return merit
}

// mostMeritWith returns an upper bound of [packer.meritWith] that needs no trial: the host's fullness with the task.
func mostMeritWith(n *node, task *simbridge.Task) float64 {
	booked := n.Booked() + task.Needs().ShareOf(n.Whole())
	merit := max(booked, float64((n.Demand.Mean+task.Demand.Mean)/n.capacity))
	if staysOn(n) {
		merit++
	}
	return merit
}

// staysOn reports whether something other than time keeps a host from being emptied.
func staysOn(n *node) bool {
	isPinned := func(task *simbridge.Task) bool {
		return task.Constraints.Pinned != "" && task.Labels[knowledge.LabelPinnedBy] != string(knowledge.CauseSettling)
	}
	if !n.staysKnown {
		n.stays = n.Protected || slices.ContainsFunc(n.Tasks, isPinned)
		n.staysKnown = true
	}
	return n.stays
}
