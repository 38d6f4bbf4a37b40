package fpga

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// partial is the default: a node runs as many tasks at once as its area allows.
type partial struct{ *strategy }

const (
	// lookAhead is how far into a line a node looks for a task short enough to delay nobody.
	lookAhead = 16
	// reuseLead is how much younger than the oldest a task may be, and go first because its
	// configuration is loaded.
	reuseLead knowledge.Seconds = 600
)

func (p partial) arrive(t *task) bool {
	wanted := need{Configuration: p.preferred(t), OrCPU: t.CPUTime > 0 && len(p.CPUAt) > 0}
	if !p.fitsSomewhere(wanted.Configuration) {
		if wanted.Configuration = p.closest(t); !p.fitsSomewhere(wanted.Configuration) {
			wanted.Configuration = none
		}
	}
	if wanted == (need{Configuration: none}) {
		return false
	}
	p.Counts.Steps += len(p.Nodes)
	if offers := p.offers(t, wanted); len(offers) > 0 {
		p.start(t, offers[0], offers[1:]...)
	} else {
		p.Queue.add(t, wanted)
	}
	return true
}

// offers returns the best offer of each way to start the task now, cheapest first.
func (p partial) offers(t *task, wanted need) (best []offer) {
	for _, n := range p.Nodes {
		if !p.hasRoom(n, wanted) {
			continue
		}
		o := p.offer(t, n, wanted.Configuration)
		if p.delaysHold(t, o) {
			continue
		}
		if i := slices.IndexFunc(best, func(other offer) bool { return other.way == o.way }); i < 0 {
			best = append(best, o)
		} else if compareOffers(o, best[i]) < 0 {
			best[i] = o
		}
	}
	slices.SortFunc(best, compareOffers)
	return best
}

// compareOffers settles a tie in energy by time, and then by the tightest fit, which keeps large
// areas whole for large tasks.
func compareOffers(a, b offer) int {
	return cmp.Or(cmp.Compare(a.joules, b.joules), cmp.Compare(a.time(), b.time()), cmp.Compare(a.node.free(), b.node.free()))
}

func (p partial) hasRoom(n *node, wanted need) bool {
	switch {
	case !n.usable():
		return false
	case n.CPU != nil:
		return wanted.OrCPU && p.busyCores(n) < n.CPU.Cores
	default:
		return wanted.Configuration != none && p.Catalogue[wanted.Configuration].Area <= n.free()
	}
}

func (p partial) refill(n *node) {
	for l, at := p.next(n); l != nil; l, at = p.next(n) {
		t := p.dequeue(l, at)
		if l.OrCPU { // room may have come free on both kinds of node at once
			offers := p.offers(t, l.need)
			p.start(t, offers[0], offers[1:]...)
		} else {
			p.start(t, p.offer(t, n, l.Configuration))
		}
	}
}

// next returns the waiting task that a node should start, if any: the oldest that fits, or one
// nearly as old whose configuration is loaded. Before it passes an overdue task, room is held for that.
func (p partial) next(n *node) (best *line, place int) {
	if own := n.HeldFor; own != nil && own.Area <= n.free() {
		l := &p.Queue.Lines[own.Line]
		return l, l.find(own.Task)
	}
	p.holdForOverdue(n)
	var earliest knowledge.Seconds
	for i := range p.Queue.Lines {
		l := &p.Queue.Lines[i]
		if len(l.Tasks) == 0 || !p.hasRoom(n, l.need) {
			continue
		}
		for at := range min(len(l.Tasks), lookAhead) {
			p.Counts.Searched++
			t := &l.Tasks[at]
			o, rank := p.offer(t, n, l.Configuration), t.Arrival
			if p.delaysHold(t, o) {
				continue
			}
			if o.way == reusing {
				rank -= reuseLead
			}
			if best == nil || rank < earliest || rank == earliest && t.Number < best.Tasks[place].Number {
				best, place, earliest = l, at, rank
			}
			break
		}
	}
	return best, place
}
