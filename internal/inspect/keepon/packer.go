package keepon

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// In a cluster of more than smallCluster hosts, one that has lacked room for maxMisses tasks is taken
// to be full. That keeps the packing linear, and can only err towards a smaller saving.
const smallCluster, maxMisses = 128, 256

// packer empties hosts in a model of the cluster. Unlike a planner's model, it can lift any constraint.
type packer struct {
	// bins are in the order in which they are tried: by stage, and then the least worth keeping first.
	bins   []*bin
	stages int
	// emptied are those that could sleep, in the order in which they were emptied.
	emptied []*bin

	// suited holds the bins that some labels allow, those that will stay the longest first.
	suited map[string]*[]*bin
	// mayCrowd lifts [CauseReplicasApart], and mayJoin [CauseAntiAffinity].
	mayCrowd, mayJoin bool
}

func newPacker(view *knowledge.View, hosts []*host, now time.Time) *packer {
	order := liftOrder(hosts)
	p := &packer{stages: len(order) + 1, suited: map[string]*[]*bin{}}
	byRequests := view.Placement() == knowledge.PlacementDelegated
	services, aparts := groups{}, groups{}
	var labelled []*simbridge.Host
	for _, h := range hosts {
		fill, share := knowledge.MIPS(1), knowledge.MIPS(1)
		if !byRequests {
			fill, share = measuredFill, usedShare(view, h, now)
		}
		b := newBin(view, h, fill, now)
		b.stage = h.sortHolds(order)
		for _, task := range h.installed {
			it := &item{Task: task, cpu: share * task.MIPS, bin: b}
			it.service = services.join(task.Constraints().Service)
			it.apart = aparts.joinAll(task.Constraints().Apart)
			b.take(it)
			b.usedCPU += it.cpu
		}
		p.bins = append(p.bins, b)
		labelled = append(labelled, b.labelled)
	}
	simbridge.NewModel(labelled, nil) // reads their taints
	slices.SortStableFunc(p.bins, func(a, b *bin) int {
		return cmp.Or(a.stage-b.stage, cmp.Compare(a.worth(), b.worth()), cmp.Compare(b.saving, a.saving))
	})
	p.placeWaiting(view, now)
	return p
}

// sortHolds puts the host's holds in the order in which they are lifted, and returns how many causes
// must be lifted to free it. That is more than there are, if one never is.
func (h *host) sortHolds(order []knowledge.Cause) (stage int) {
	stageOf := func(hold knowledge.Obstacle) int { return cmp.Or(slices.Index(order, hold.Cause)+1, len(order)+1) }
	slices.SortFunc(h.holds, func(a, b knowledge.Obstacle) int { return stageOf(a) - stageOf(b) })
	if len(h.holds) == 0 {
		return 0
	}
	return stageOf(h.holds[len(h.holds)-1])
}

// placeWaiting sets room aside for the tasks that are due and have no host.
func (p *packer) placeWaiting(view *knowledge.View, now time.Time) {
	for task := range view.Tasks() {
		if task.Host != "" || task.Target != "" || task.StartBy.After(now) || task.Constraints().Pinned != "" {
			continue
		}
		it := &item{Task: task, cpu: task.MIPS}
		if to := p.binFor(it); to != nil {
			to.take(it)
			it.bin = to
		}
	}
}

// emptyAll tries each host once its own holds are lifted. It then lets the tasks of the others share
// hosts, and last notes why those that remain are needed.
func (p *packer) emptyAll() {
	candidates := slices.DeleteFunc(slices.Clone(p.bins), func(b *bin) bool { return b.stage >= p.stages })
	candidates = slices.DeleteFunc(candidates, p.empty)

	p.mayCrowd = true
	candidates = p.retry(candidates, crowding)
	p.mayJoin = true
	candidates = p.retry(candidates, antiAffinity)

	for _, b := range candidates {
		b.hold(p.needFor(b))
	}
}

// needFor returns why a bin cannot be emptied although every cause is lifted.
func (p *packer) needFor(b *bin) knowledge.Obstacle {
	isOther := func(other *bin) bool { return other != b && other.open }
	switch {
	case !slices.ContainsFunc(p.bins, isOther): // they may have had room, before they were emptied
		return knowledge.Obstacle{Cause: CauseNoRoom, Reason: "it is the last host that would be left for the tasks"}
	case !p.suitsAnother(b.stuck):
		return knowledge.Obstacle{Cause: CausePlacement, Reason: "no other running host may have " + b.stuck.Name}
	default:
		return knowledge.Obstacle{Cause: CauseNoRoom, Reason: "the other hosts lack the room for " + b.stuck.Name}
	}
}

// retry tries some bins again now that a cause is lifted, and returns those that still cannot be emptied.
// lifted gives the cause, for the task that was stuck.
func (p *packer) retry(bins []*bin, lifted func(*item) knowledge.Obstacle) []*bin {
	clear(p.suited)
	for _, b := range p.bins {
		b.misses = 0
	}
	return slices.DeleteFunc(bins, func(b *bin) bool {
		stuck := b.stuck
		emptied := p.empty(b)
		if !emptied {
			return false
		}
		b.hold(lifted(stuck))
		return true
	})
}

func crowding(it *item) knowledge.Obstacle {
	reason := "no host with room may take " + it.Name + " beside its replicas"
	return knowledge.Obstacle{Cause: CauseReplicasApart, Reason: reason}
}

func antiAffinity(it *item) knowledge.Obstacle {
	reason := it.Name + " must stay apart from tasks on the hosts that have room"
	if because := it.Labels[knowledge.LabelApartBecause]; because != "" {
		reason += ": " + because
	}
	return knowledge.Obstacle{Cause: CauseAntiAffinity, Reason: reason}
}

// empty moves all of a bin's tasks to the others, largest first, or else none. It reports which.
func (p *packer) empty(from *bin) bool {
	slices.SortStableFunc(from.items, func(a, b *item) int {
		return cmp.Or(cmp.Compare(b.cpu, a.cpu), cmp.Compare(b.Memory, a.Memory))
	})
	destinations := make([]*bin, 0, len(from.items))
	for _, it := range from.items {
		to := p.binFor(it)
		if to == nil {
			for _, taker := range destinations {
				taker.dropLast()
			}
			from.stuck = it
			return false
		}
		to.take(it)
		destinations = append(destinations, to)
	}
	for i, it := range from.items {
		it.bin = destinations[i]
	}
	from.open = false
	from.couldSleep = true
	p.emptied = append(p.emptied, from)
	return true
}

// binFor returns the first other bin that can take a task, or nil.
func (p *packer) binFor(it *item) *bin {
	suited := p.suitedTo(it)
	isFull := func(b *bin) bool { return b.misses >= maxMisses && len(p.bins) > smallCluster }
	for len(*suited) > 0 && isFull((*suited)[0]) {
		*suited = (*suited)[1:]
	}
	most := mostPerHost(it)
	for _, b := range *suited {
		switch {
		case !b.open || b == it.bin:
		case !b.hasRoomFor(it):
			b.misses++
		case !p.mayCrowd && it.service != nil && it.service.on[b] >= most:
		case !p.mayJoin && b.hasAnyOf(it.apart):
		default:
			return b
		}
	}
	return nil
}

// mostPerHost returns how many of its service's replicas a task's move may leave on one host.
func mostPerHost(it *item) int {
	if it.service == nil {
		return 0
	}
	most := knowledge.MostReplicasPerHost(it.service.size)
	return min(most, cmp.Or(it.Constraints().MostPerHost, most))
}

// suitedTo returns the list of bins whose labels and taints allow a task. Tasks that ask the same share it.
func (p *packer) suitedTo(it *item) *[]*bin {
	asks := p.asksOf(it)
	key := strings.Join(asks, "\x00")
	if p.suited[key] == nil {
		sample := p.sampleOf(it)
		isRuledOut := func(b *bin) bool { return !b.open || !b.labelled.Suits(sample) }
		suited := slices.DeleteFunc(slices.Clone(p.bins), isRuledOut)
		slices.Reverse(suited)
		p.suited[key] = &suited
	}
	return p.suited[key]
}

// suitsAnother reports whether the labels and taints of any other bin that stays would allow a task.
func (p *packer) suitsAnother(it *item) bool {
	sample := p.sampleOf(it)
	return slices.ContainsFunc(p.bins, func(b *bin) bool { return b.open && b != it.bin && b.labelled.Suits(sample) })
}

// asksOf lists what a task asks of a host's labels and taints, in order.
func (p *packer) asksOf(it *item) (asks []string) {
	for name, value := range it.Labels {
		if p.binds(name) {
			asks = append(asks, name+"="+value)
		}
	}
	slices.Sort(asks)
	return asks
}

// sampleOf returns a task that asks the same of a host's labels and taints.
func (p *packer) sampleOf(it *item) *simbridge.Task {
	sample := &simbridge.Task{Labels: maps.Clone(it.Labels)}
	maps.DeleteFunc(sample.Labels, func(name, _ string) bool { return !p.binds(name) })
	simbridge.NewModel(nil, []*simbridge.Task{sample}) // reads its constraints
	return sample
}

// binds reports whether a task's label decides which hosts suit it.
func (p *packer) binds(label string) bool {
	if strings.HasPrefix(label, knowledge.LabelRequires+knowledge.LabelPreferred) {
		return !p.mayCrowd
	}
	return strings.HasPrefix(label, knowledge.LabelRequires) || strings.HasPrefix(label, knowledge.LabelTolerates) ||
		strings.HasPrefix(label, knowledge.LabelBarred)
}
