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

// berth returns that of a host with only its own tasks. It is worked out once for each change to either.
func (m *member) berth() berth {
	if tenants := m.tenancy.summed(); m.ownBerth.host != m.host || m.ownBerth.tenantSums != tenants {
		m.ownBerth = berth{host: m.host}
		m.ownBerth.count(tenants)
		m.ownBerth.room = m.ownBerth.roomLeft()
	}
	return m.ownBerth
}

func (b *berth) whole() Resources {
	return Resources{Memory: b.host.Hardware.MemoryLimit(), Named: b.host.Capacity}
}

func (b *berth) roomLeft() float64 { return 1 - b.held.ShareOf(b.whole()) }

// count gives the berth other tasks.
func (b *berth) count(tasks *tenantSums) {
	b.tenantSums = tasks
	b.free = b.whole()
	b.free.Named = slices.Clone(b.free.Named)
	b.free.Take(tasks.held)
}

// expect gives the berth the sums of its own tasks and of some that are to come.
func (b *berth) expect(all *tenantSums) {
	b.count(all)
	b.hasArrivals = true
}

func (b *berth) canTake(task *Task) bool {
	return task.Needs().Fits(b.free) && admits(b.host, task) && !overlap(task.Constraints().groups, b.groups)
}

// hasAmpleRoom reports whether it is plain that the pool, without a host which may be nil, has room for all its
// tasks and could then lose any one host. It takes each of a host's tasks to be as large as the largest, and so
// looks only at hosts. If that leaves doubt, every task has to be packed.
func (p *pool) hasAmpleRoom(leaver *Host, intended map[string]string) bool {
	if !p.reserve.delegated || p.packed != nil || len(p.reserve.orphans) > 0 || p.staying <= maxRefuges {
		return false
	}
	if p.berths != nil {
		if ample, sure := p.berths.areAmple(leaver, intended); sure {
			return ample
		}
	}
	p.berths = p.newBerths(leaver)
	ample, _ := p.berths.areAmple(leaver, intended) // it has no arrivals in new berths, so those are sure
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
		if b.canTake(task) {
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
		if refuge.host == b.host || !b.largest.Fits(refuge.free) {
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
	isBarred := func(sample kindSample) bool { return sample.restarts && !admits(b.host, sample.task) }
	return !slices.ContainsFunc(others.kinds, isBarred) && !overlap(others.groups, b.groups)
}
