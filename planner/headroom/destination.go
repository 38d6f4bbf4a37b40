package headroom

import (
	"cmp"
	"math"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// maxDestinations bounds the hosts that are compared for one task.
const maxDestinations = 128

// destinationRank orders the hosts that could take an evicted task. It is zero for any other host.
type destinationRank struct {
	listed bool
	// fullness is less the host's handicap, and place, its index among the used hosts, settles ties.
	fullness float64
	place    int
}

func fullestDestinationFirst(a, b *node) int {
	byFullness := cmp.Compare(b.destination.fullness, a.destination.fullness)
	return cmp.Or(byFullness, a.destination.place-b.destination.place)
}

// listDestinations finds the hosts that could take an evicted task, fullest first, unless they are listed.
// A plan changes few hosts, so only those get a new place in the list.
func (p *packer) listDestinations() {
	if p.destinationsListed {
		return
	}
	p.destinationsListed = true
	var entering []*node
	for place, n := range p.used {
		var rank destinationRank
		if n.On && !n.leaving && n.Booked() < 1 {
			rank = destinationRank{listed: true, fullness: n.fullness() - n.handicap(), place: place}
		}
		if rank == n.destination {
			continue
		}
		if n.destination.listed {
			at, _ := slices.BinarySearchFunc(p.destinations, n, fullestDestinationFirst)
			p.destinations = slices.Delete(p.destinations, at, at+1)
		}
		n.destination = rank
		if rank.listed {
			entering = append(entering, n)
		}
	}
	slices.SortFunc(entering, fullestDestinationFirst) // so the first listing only appends
	for _, n := range entering {
		at, _ := slices.BinarySearchFunc(p.destinations, n, fullestDestinationFirst)
		p.destinations = slices.Insert(p.destinations, at, n)
	}
}

// destinationOf returns the host that a task would fill best, or nil.
func (p *packer) destinationOf(task *simbridge.Task) (best *node) {
	bestMerit := math.Inf(-1)
	tried := 0
	for _, n := range p.destinations {
		if !n.On || n.Admits(task) != nil {
			continue
		}
		if mostMeritWith(n, task) > bestMerit {
			if merit := p.meritWith(n, task); merit > bestMerit+roundingError {
				best, bestMerit = n, merit
			}
		}
		tried++
		if tried >= maxDestinations {
			break
		}
	}
	return best
}

// meritWith ranks a host as a task's destination. Requests do not bound what tasks use, so a host that the task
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
