package knowledge

import (
	"slices"
)

// strandedBy returns what [packer.lose] does, but places no task where the sums leave no doubt. So it
// may not mark the hosts that are relied on. The kinds must have been listed.
func (pk *packer) strandedBy(lost *bin) []*item {
	if pk.isCovered(lost) {
		return nil
	}
	return pk.lose(lost)
}

// demand sums up a host's items: the most that any one needs of each resource, and what all need together.
type demand struct {
	count                int
	largest, total       Resources
	largestCPU, totalCPU MIPS
}

// isCovered reports whether it is plain that each of a host's items would find room, whichever candidates
// the others took: each kind's candidates have room for them all.
func (pk *packer) isCovered(lost *bin) bool {
	if lost.itemCount() == 0 {
		return true
	}
	if hasRepeats(lost.groups) {
		return false
	}
	all := pk.demandOf(lost)
	if lost.unlisted != nil {
		for _, sample := range lost.unlisted.kinds {
			if sample.restarts && !pk.kinds[sample.kind].covers(lost, all) {
				return false
			}
		}
	}
	var last *taskKind
	for _, it := range lost.items {
		if it.kind != last && !it.kind.covers(lost, all) {
			return false
		}
		last = it.kind
	}
	return true
}

// demandOf sums up a host's items. The result is valid until the next call.
func (pk *packer) demandOf(b *bin) *demand {
	d := &pk.demand
	*d = demand{
		count:   b.itemCount(),
		largest: Resources{Named: d.largest.Named[:0]}, total: Resources{Named: d.total.Named[:0]},
	}
	if own := b.unlisted; own != nil {
		d.largest = Resources{Memory: own.largest.Memory, Named: append(d.largest.Named, own.largest.Named...)}
		d.total = Resources{Memory: own.held.Memory, Named: append(d.total.Named, own.held.Named...)}
	}
	for _, it := range b.items {
		d.largest.raiseTo(it.task.Needs())
		d.total.Add(it.task.Needs())
		d.largestCPU = max(d.largestCPU, it.cpu)
		d.totalCPU += it.cpu
	}
	return d
}

// covers reports whether the candidates that any item of the kind would try have room for a lost host's demand.
// Only the resources that the kind uses count.
func (k *taskKind) covers(lost *bin, d *demand) bool {
	lacking := d.count
	tried := 0
	for _, b := range k.candidates {
		if b.gone || b == lost {
			continue
		}
		if places := b.placesFor(d, k.sample.Uses); places > 0 && !overlap(lost.groups, b.groups) {
			lacking -= places
		}
		tried++
		if lacking <= 0 || tried == maxCandidates {
			break
		}
	}
	return lacking <= 0
}

// placesFor returns how many items of a demand are sure to fit, as to CPU, memory and some other resources.
func (b *bin) placesFor(d *demand, resources Amounts) int {
	const roundingError = 1e-9
	places := placesIn(b.free.Memory, d.largest.Memory, d.total.Memory, d.count)
	if d.totalCPU > 0 {
		places = min(places, placesIn(b.freeCPU*(1-roundingError), d.largestCPU, d.totalCPU, d.count))
	}
	for i := 0; i < len(resources) && places > 0; i++ {
		name := resources[i].Resource
		places = min(places, placesIn(b.free.Named.Of(name), d.largest.Named.Of(name), d.total.Named.Of(name), d.count))
	}
	return places
}

// placesIn returns how many of some items are sure to fit in what is free of one resource.
func placesIn[T Megabytes | MIPS | Quantity](free, largest, total T, items int) int {
	switch {
	case free < largest:
		return 0
	case free >= total:
		return items
	default:
		return min(int(free/max(largest, 1)), items)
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

// needsUnassessed gives the answer of [packer.needs] where that does not depend on which hosts are relied
// on. It takes an assessment of every task to know those.
func (pk *packer) needsUnassessed(leaver *bin, intended map[string]string) (needy string, sure bool) {
	var moves []move
	for _, it := range pk.itemsOf(leaver) {
		to := pk.byName[intended[it.task.Name]]
		if to == nil || to.gone || to == leaver {
			return "", false
		}
		moves = append(moves, move{it, to})
	}
	pk.listKinds()
	if worse := pk.worsenedAmong(destinations(moves), leaver, intended); worse != nil {
		return worse.task.Name, true
	}
	return "", pk.worsenedAmong(pk.all, leaver, intended) == nil
}

// worsenedAmong returns a task of the first of some hosts whose loss would strand more once a host has left, or nil.
func (pk *packer) worsenedAmong(hosts []*bin, leaver *bin, intended map[string]string) *item {
	type loss struct {
		host     *bin
		stranded []*item
	}
	var losses []loss
	leaver.gone = true
	moves, _ := pk.settle(leaver.items, intended)
	for _, b := range hosts {
		if stranded := pk.strandedBy(b); len(stranded) > 0 {
			losses = append(losses, loss{b, stranded})
		}
	}
	unsettle(moves)
	leaver.gone = false
	for _, after := range losses {
		if len(after.stranded) > len(pk.strandedBy(after.host)) {
			return after.stranded[0]
		}
	}
	return nil
}
