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
		wanted.Configuration = p.closest(t)
		if !p.fitsSomewhere(wanted.Configuration) {
			wanted.Configuration = none
		}
	}
	if wanted == (need{Configuration: none}) {
		return false
	}
	p.Counts.Steps += len(p.Nodes)
	offers := p.offers(t, wanted)
	started := false
	if len(offers) > 0 {
		started = p.startOrDefer(t, wanted, offers)
	}
	if !started {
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
	return cmp.Or(
		cmp.Compare(a.Joules, b.Joules), cmp.Compare(a.Time(), b.Time()), cmp.Compare(a.node.free(), b.node.free()),
	)
}

func (p partial) hasRoom(n *node, wanted need) bool {
	switch {
	case !n.usable():
		return false
	case n.CPU != nil:
		return wanted.OrCPU && p.busyCores(n) < n.CPU.Cores
	default:
		return wanted.Configuration != none && p.catalogue[wanted.Configuration].Area <= n.free()
	}
}

func (p partial) refill(n *node) {
	for l, at := p.next(n); l != nil; l, at = p.next(n) {
		t := p.dequeue(l, at)
		if l.OrCPU { // room may have come free on both kinds of node at once
			p.startNow(t, p.offers(t, l.need)...)
		} else {
			p.startNow(t, p.offer(t, n, l.Configuration))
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
			o := p.offer(t, n, l.Configuration)
			if p.delaysHold(t, o) || o.way == onCPU && t.Name == p.Deferred.Task {
				continue
			}
			rank := t.Arrival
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
