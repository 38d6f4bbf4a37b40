package knowledge

import (
	"cmp"
	"maps"
	"slices"
)

// berth is a staying host, as [pool.hasAmpleRoom] counts it.
type berth struct {
	host *Host
	// Its sums are the view's, unless ownSums says otherwise.
	*tenantSums
	ownSums bool
	free    Resources
	// room is the free share of its scarcest resource.
	room float64
}

// hasAmpleRoom reports whether it is plain that the pool, without a host which may be nil, has room for all its
// tasks and could then lose any one host. It takes each of a host's tasks to be as large as the largest, and so
// looks only at hosts. If that leaves doubt, every task has to be packed.
func (p *pool) hasAmpleRoom(leaver *Host, intended map[string]string) bool {
	if !p.reserve.delegated || p.packed != nil || len(p.reserve.orphans) > 0 || p.staying <= maxRefuges {
		return false
	}
	moves := p.allMoves()
	if len(intended) > 0 {
		moves = maps.Clone(intended)
		maps.Copy(moves, p.allMoves())
	}
	berths, displaced := p.listBerths(leaver, moves)
	refuges := roomiest(berths)
	var byName map[string]*berth
	if len(displaced) > 0 {
		byName = make(map[string]*berth, len(berths))
		for i := range berths {
			byName[berths[i].host.Name] = &berths[i]
		}
	}
	for _, task := range displaced {
		to := byName[moves[task.Name]]
		if to == nil {
			to = firstRefuge(task, refuges)
		}
		if to == nil {
			return false
		}
		to.take(task)
	}
	for i := range berths {
		if !berths[i].couldBeLost(refuges) {
			return false
		}
	}
	return true
}

// listBerths returns the staying hosts, and the tasks that are to come to one of them. A task that moves
// between two of them counts on both.
func (p *pool) listBerths(leaver *Host, moves map[string]string) (berths []berth, displaced []*Task) {
	view := p.reserve.view
	berths = make([]berth, 0, p.staying)
	var amounts Amounts // one allocation for many hosts
	for _, host := range p.listed {
		tenants := view.tenancyOf(host.Name)
		if !p.stays(host) || leaver != nil && host.Name == leaver.Name {
			displaced = append(displaced, tenants.list()...)
			continue
		}
		if len(host.Capacity) > cap(amounts)-len(amounts) {
			amounts = make(Amounts, 0, p.staying*len(host.Capacity))
		}
		first := len(amounts)
		amounts = append(amounts, host.Capacity...)
		b := berth{host: host, tenantSums: tenants.summed()}
		whole := Resources{Memory: host.Hardware.MemoryLimit(), Named: host.Capacity}
		b.free = Resources{Memory: whole.Memory, Named: amounts[first:]}
		b.free.Take(b.held)
		b.room = 1 - b.held.ShareOf(whole)
		berths = append(berths, b)
	}
	displaced = slices.DeleteFunc(displaced, func(task *Task) bool { return !restarts(task) && moves[task.Name] == "" })
	for name, to := range moves {
		task := view.Task(name)
		if task != nil && task.Host != "" && task.Host != to {
			displaced = append(displaced, task)
		}
	}
	for _, task := range view.tenancyOf("").list() {
		if p.expects(task) {
			displaced = append(displaced, task)
		}
	}
	slices.SortFunc(displaced, byOrder)
	return berths, slices.Compact(displaced)
}

// roomiest returns the [maxRefuges] hosts that have the most room, in that order.
func roomiest(berths []berth) []*berth {
	best := make([]*berth, 0, maxRefuges+1)
	for i := range berths {
		b := &berths[i]
		if len(best) == maxRefuges && b.room <= best[maxRefuges-1].room {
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
	b.free.Take(task.Needs())
	if !b.ownSums {
		b.tenantSums = b.clone()
		b.ownSums = true
	}
	b.add(task)
}

// couldBeLost reports whether some refuges have room for a host's tasks, were each as large as the largest.
func (b *berth) couldBeLost(refuges []*berth) bool {
	lacking := float64(b.guests)
	if b.crowded && lacking > 0 {
		return false
	}
	for _, refuge := range refuges {
		if lacking <= 0 {
			break
		}
		if refuge == b {
			continue
		}
		if places := float64(int64(b.largest.TimesIn(refuge.free))); places > 0 && refuge.welcomes(b.tenantSums) {
			lacking -= places
		}
	}
	return lacking <= 0
}

// welcomes reports whether nothing but room could keep any of some tasks off the host.
func (b *berth) welcomes(others *tenantSums) bool {
	isBarred := func(task *Task) bool { return !admits(b.host, task) }
	return !slices.ContainsFunc(others.samples, isBarred) && !overlap(others.groups, b.groups)
}
