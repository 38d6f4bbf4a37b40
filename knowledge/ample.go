package knowledge

import (
	"cmp"
	"slices"
)

// berth is a staying host, as [pool.hasAmpleRoom] counts it.
type berth struct {
	host *Host
	// Its sums and what it has free are shared, unless ownSums says otherwise.
	*tenantSums
	ownSums bool
	free    Resources
	// room is the free share of its scarcest resource.
	room float64
	// hasArrivals says that it counts a task that a booked move brings, and gone that it is leaving after all.
	hasArrivals, gone bool
	// backs says that it is among the backers of its [berths], and backed that the first backersNeeded of those
	// could take all its tasks. Both end when it takes a task.
	backs, backed bool
	backersNeeded int
}

// newBerth takes a copy of the host's capacity, which it writes to.
func newBerth(host *Host, tenants *tenantSums, capacity Amounts) berth {
	whole := Resources{Memory: host.Hardware.MemoryLimit(), Named: host.Capacity}
	b := berth{host: host, tenantSums: tenants, free: Resources{Memory: whole.Memory, Named: capacity}}
	b.free.Take(b.held)
	b.room = 1 - b.held.ShareOf(whole)
	return b
}

// hasAmpleRoom reports whether it is plain that the pool, without a host which may be nil, has room for all its
// tasks and could then lose any one host. It takes each of a host's tasks to be as large as the largest, and so
// looks only at hosts. If that leaves doubt, every task has to be packed.
func (p *pool) hasAmpleRoom(leaver *Host, intended map[string]string) bool {
	if !p.reserve.delegated || p.packed != nil || len(p.reserve.orphans) > 0 || p.staying <= maxRefuges {
		return false
	}
	if p.berths != nil {
		p.berths.countArrivals()
		if ample, sure := p.berths.areAmple(leaver, intended); sure {
			return ample
		}
	}
	p.berths = p.newBerths()
	ample, _ := p.berths.areAmple(leaver, intended) // new berths have counted no arrivals, and so are sure
	return ample
}

// roomiest returns the [maxRefuges] hosts that have the most room, in that order.
func roomiest(berths []berth) []*berth {
	best := make([]*berth, 0, maxRefuges+1)
	for i := range berths {
		b := &berths[i]
		if b.gone || len(best) == maxRefuges && b.room <= best[maxRefuges-1].room {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, b.room, func(other *berth, room float64) int {
			return cmp.Compare(room, other.room)
		})
		best = slices.Insert(best, at, b)
		best = best[:min(len(best), maxRefuges)]
	}
	return best
}

// firstRefuge returns the first of some hosts that can take a task, or nil.
func firstRefuge(task *Task, refuges []*berth) *berth {
	for _, b := range refuges {
		if task.Needs().Fits(b.free) && admits(b.host, task) && !overlap(task.Constraints().groups, b.groups) {
			return b
		}
	}
	return nil
}

func (b *berth) take(task *Task) {
	if !b.ownSums {
		b.free.Named = slices.Clone(b.free.Named)
		b.tenantSums = b.clone()
		b.ownSums = true
	}
	b.free.Take(task.Needs())
	b.add(task)
	b.backs = false
	b.backed = false
}

// refugesNeeded returns how far down a list of refuges a host's tasks would reach, were each as large as the
// largest, and whether the list is long enough.
func (b *berth) refugesNeeded(refuges []*berth) (count int, enough bool) {
	lacking := float64(b.guests)
	if b.crowded && lacking > 0 {
		return 0, false
	}
	for _, refuge := range refuges {
		if lacking <= 0 {
			break
		}
		count++
		if refuge.host == b.host {
			continue
		}
		if places := float64(int64(b.largest.TimesIn(refuge.free))); places > 0 && refuge.welcomes(b.tenantSums) {
			lacking -= places
		}
	}
	return count, lacking <= 0
}

// welcomes reports whether nothing but room could keep any of some tasks off the host.
func (b *berth) welcomes(others *tenantSums) bool {
	isBarred := func(task *Task) bool { return !admits(b.host, task) }
	return !slices.ContainsFunc(others.samples, isBarred) && !overlap(others.groups, b.groups)
}
