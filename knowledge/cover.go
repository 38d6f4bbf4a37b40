package knowledge

import (
	"slices"
)

// strandedBy returns what [shelters.lose] does, but places no task where the sums leave no doubt. So it
// may not mark the hosts that are relied on. The kinds must have been listed.
func (h *shelters) strandedBy(lost *shelter) []*guest {
	if h.isCovered(lost) {
		return nil
	}
	return h.lose(lost)
}

// demand sums up a host's guests: the most that any one needs of each resource, and what all need together.
type demand struct {
	count                int
	largest, total       Resources
	largestCPU, totalCPU MIPS
}

// isCovered reports whether it is plain that each of a host's guests would find room, whichever refuges
// the others took: each kind's refuges have room for them all.
func (h *shelters) isCovered(lost *shelter) bool {
	if lost.guestCount() == 0 {
		return true
	}
	if hasRepeats(lost.groups) {
		return false
	}
	all := h.demandOf(lost)
	if lost.unlisted != nil {
		for _, sample := range lost.unlisted.kinds {
			if sample.restarts && !h.kinds[sample.kind].covers(lost, all) {
				return false
			}
		}
	}
	var last *guestKind
	for _, g := range lost.guests {
		if g.kind != last && !g.kind.covers(lost, all) {
			return false
		}
		last = g.kind
	}
	return true
}

// demandOf returns that of a host, until the next call.
func (h *shelters) demandOf(s *shelter) *demand {
	d := &h.demand
	*d = demand{
		count:   s.guestCount(),
		largest: Resources{Named: d.largest.Named[:0]}, total: Resources{Named: d.total.Named[:0]},
	}
	if own := s.unlisted; own != nil {
		d.largest = Resources{Memory: own.largest.Memory, Named: append(d.largest.Named, own.largest.Named...)}
		d.total = Resources{Memory: own.held.Memory, Named: append(d.total.Named, own.held.Named...)}
	}
	for _, g := range s.guests {
		d.largest.raiseTo(g.task.Needs())
		d.total.Add(g.task.Needs())
		d.largestCPU = max(d.largestCPU, g.cpu)
		d.totalCPU += g.cpu
	}
	return d
}

// covers reports whether the refuges that any guest of the kind would try have room for a lost host's demand.
// Only the resources that the kind uses count.
func (k *guestKind) covers(lost *shelter, d *demand) bool {
	lacking, tried := d.count, 0
	for _, s := range k.refuges {
		if s.gone || s == lost {
			continue
		}
		if places := s.placesFor(d, k.sample.Uses); places > 0 && !overlap(lost.groups, s.groups) {
			lacking -= places
		}
		tried++
		if lacking <= 0 || tried == maxRefuges {
			break
		}
	}
	return lacking <= 0
}

// placesFor returns how many guests of a demand are sure to fit, as to CPU, memory and some other resources.
func (s *shelter) placesFor(d *demand, resources Amounts) int {
	const roundingError = 1e-9
	places := placesIn(s.free.Memory, d.largest.Memory, d.total.Memory, d.count)
	if d.totalCPU > 0 {
		places = min(places, placesIn(s.freeCPU*(1-roundingError), d.largestCPU, d.totalCPU, d.count))
	}
	for i := 0; i < len(resources) && places > 0; i++ {
		name := resources[i].Resource
		places = min(places, placesIn(s.free.Named.Of(name), d.largest.Named.Of(name), d.total.Named.Of(name), d.count))
	}
	return places
}

// placesIn returns how many of some guests are sure to fit in what is free of one resource.
func placesIn[T Megabytes | MIPS | Quantity](free, largest, total T, guests int) int {
	switch {
	case free < largest:
		return 0
	case free >= total:
		return guests
	default:
		return min(int(free/max(largest, 1)), guests)
	}
}

func hasRepeats(groups []string) bool {
	for i, group := range groups {
		if slices.Contains(groups[:i], group) {
			return true
		}
	}
	return false
}

// needsUnassessed gives the answer of [shelters.needs] where that does not depend on which hosts are relied
// on. It takes an assessment of every task to know those.
func (h *shelters) needsUnassessed(leaver *shelter, intended map[string]string) (needy string, sure bool) {
	var moves []move
	for _, g := range h.guestsOf(leaver) {
		to := h.byName[intended[g.task.Name]]
		if to == nil || to.gone || to == leaver {
			return "", false
		}
		moves = append(moves, move{g, to})
	}
	h.listKinds()
	if worse := h.worsenedAmong(destinations(moves), leaver, intended); worse != nil {
		return worse.task.Name, true
	}
	return "", h.worsenedAmong(h.all, leaver, intended) == nil
}

// worsenedAmong returns a task of the first of some hosts whose loss would strand more once a host has left, or nil.
func (h *shelters) worsenedAmong(hosts []*shelter, leaver *shelter, intended map[string]string) *guest {
	type loss struct {
		host     *shelter
		stranded []*guest
	}
	var losses []loss
	leaver.gone = true
	moves, _ := h.settle(leaver.guests, intended)
	for _, s := range hosts {
		if stranded := h.strandedBy(s); len(stranded) > 0 {
			losses = append(losses, loss{s, stranded})
		}
	}
	unsettle(moves)
	leaver.gone = false
	for _, after := range losses {
		if len(after.stranded) > len(h.strandedBy(after.host)) {
			return after.stranded[0]
		}
	}
	return nil
}
