package knowledge

import (
	"maps"
	"slices"
	"time"
)

// pool is the hosts of one budget or calendar window, with the reserve that it asks of them.
type pool struct {
	reserve *Reserve
	// group names it and selects its hosts.
	group *Budget
	// closes is when a window does. It is zero for a budget.
	closes   time.Time
	keepOn   int
	spare    float64
	loseHost bool
	// rank is that of the hosts which count: the most ordinary that it selects.
	rank rank

	// members are the hosts that count, whatever their states.
	members []*member
	// parts holds each host's, by its place in the roster. listed are the hosts that count and are not absent.
	parts  []part
	listed []*member
	// empty are the staying hosts that have no tasks. settled counts the tasks on the others, and most
	// those on the fullest.
	empty         []*member
	settled, most int
	// staying and capacity are of the hosts that stay.
	staying  int
	capacity float64
	// measured is the load on the staying and leaving hosts, and reserved what schedulers have given out.
	measured, reserved float64
	// moves are those of the booked plans and, once movesListed, of the running ones.
	moves       map[string]string
	movesListed bool
	// hostRooms and packed are nil until they are needed, and after a change that they cannot follow.
	hostRooms *hostRooms
	packed    *packer
	// tooFull is the obstacle of spare, once it has been put into words. A round may meet it for every host.
	tooFull Obstacle
}

// rank orders hosts by how fit they are for ordinary work.
type rank int

const (
	untainted rank = iota
	tainted
	controlPlane // or tainted and protected, as one is
)

func (v *View) rankOf(host *Host) rank {
	switch {
	case host.Labels[LabelControlPlane] == "true":
		return controlPlane
	case len(host.Tolerations()) == 0:
		return untainted
	case v.safety.Protects(host.Name, host.Labels):
		return controlPlane
	default:
		return tainted
	}
}

// newPool returns a pool that asks for nothing yet.
func (r *Reserve) newPool(group *Budget, selects func(*member) bool) *pool {
	all := r.view.roster().listed
	p := &pool{reserve: r, group: group, rank: controlPlane, members: make([]*member, 0, len(all))}
	for _, m := range all {
		if !selects(m) {
			continue
		}
		if m.rank < p.rank {
			p.rank = m.rank
			p.members = p.members[:0]
		}
		if m.rank == p.rank {
			p.members = append(p.members, m)
		}
	}
	p.parts = make([]part, len(all))
	p.listed = make([]*member, 0, len(p.members))
	return p
}

// asksForReserve reports whether a budget has any of the limits that a [Reserve] answers for.
func (b *Budget) asksForReserve() bool {
	return b.KeepOn > 0 || b.KeepOnShare > 0 || b.Spare > 0 || b.TolerateFailures > 0
}

func (r *Reserve) listPools() (pools []*pool) {
	for i := range r.view.safety.Budgets {
		budget := &r.view.safety.Budgets[i]
		if !budget.asksForReserve() || r.roster.groups[i].size == 0 {
			continue
		}
		p := r.newPool(budget, func(m *member) bool { return slices.Contains(m.groups, i) })
		p.keepOn = budget.HostsKeptOn(len(p.members))
		p.spare = budget.Spare
		p.loseHost = budget.TolerateFailures > 0
		pools = append(pools, p)
	}
	for i := range r.view.safety.Calendar {
		if p := r.warmPool(&r.view.safety.Calendar[i]); p != nil {
			pools = append(pools, p)
		}
	}
	return pools
}

// counts reports whether a host is one of the pool's, whatever its state.
func (p *pool) counts(host *Host) bool {
	return p.reserve.view.InGroup(p.group, host) && p.reserve.view.rankOf(host) == p.rank
}

func (p *pool) countHost(m *member, part part) {
	if part == absent || part == lost && !p.reserve.hasTasks(m) {
		return
	}
	p.parts[m.place] = part
	p.listed = append(p.listed, m)
	if part == staying {
		p.staying++
		p.capacity += m.capacity
		p.settled += m.held.Tasks
		p.most = max(p.most, m.held.Tasks)
		if m.held.Tasks == 0 && p.loseHost {
			p.empty = append(p.empty, m)
		}
	}
	if part == lost || !m.on || p.spare <= 0 {
		return
	}
	if m.sampledSince(p.reserve.oldest) {
		p.measured += m.load.Percent / 100 * m.capacity
	}
	p.reserved += p.reserve.reservedOn(m)
}

// reservedOn returns the capacity of a host that its scheduler has given to jobs or tasks.
func (r *Reserve) reservedOn(m *member) float64 {
	if m.host.Hardware == nil {
		return 0
	}
	reserved := MIPS(m.held.Cores) * m.host.Hardware.CoreMIPS
	switch {
	case m.held.Tasks == 0 || !r.delegated:
	case r.hasOrphans(m):
		reserved += sumsOf(r.tasksOf(m.host)).reserved
	default:
		reserved += m.hostTasks.summed().reserved
	}
	return float64(reserved)
}

// demand returns the capacity that is in use or given out.
func (p *pool) demand() float64 { return max(p.measured*p.reserve.margin, p.reserved) }

// memberOf returns a host's entry in the roster, or nil if the view has none.
func (p *pool) memberOf(host string) *member { return p.reserve.roster.members[host] }

func (p *pool) stays(host *Host) bool { return p.keeps(p.memberOf(host.Name)) }

// keeps is [pool.stays] for an entry, which may be nil.
func (p *pool) keeps(m *member) bool { return m != nil && p.parts[m.place] == staying }

// join counts a host as staying.
func (p *pool) join(host *Host) {
	m := p.memberOf(host.Name)
	if m == nil || p.keeps(m) || !p.counts(host) {
		return
	}
	if p.parts[m.place] == absent {
		p.listed = append(p.listed, m)
	}
	p.parts[m.place] = staying
	p.staying++
	p.capacity += capacityOf(host)
	p.hostRooms = nil
	if p.packed == nil {
		return
	}
	if p.reserve.hasTasks(m) || p.packed.byName[host.Name] != nil {
		p.packed = nil // its tasks have been put elsewhere
		return
	}
	p.packed.add(newBin(host))
	_, p.packed.unplaced = p.packed.settle(p.packed.unplaced, nil)
}

// leave counts a staying host as leaving.
func (p *pool) leave(host *Host) {
	m := p.memberOf(host.Name)
	if !p.keeps(m) {
		return
	}
	p.parts[m.place] = leaving
	p.staying--
	p.capacity -= capacityOf(host)
	p.settled -= p.reserve.view.Occupancy(host.Name).Tasks
	if at := slices.Index(p.empty, m); at >= 0 {
		p.empty = slices.Delete(p.empty, at, at+1)
	}
	if p.hostRooms != nil {
		followed := p.hostRooms.followLeave(host)
		if !followed {
			p.hostRooms = nil
		}
	}
	if p.packed != nil {
		p.packed.remove(p.packed.byName[host.Name], p.moves)
	}
}

func (p *pool) book(change planned) {
	for task, to := range change.moves {
		if p.hostRooms != nil {
			followed := p.hostRooms.followMove(task, to)
			if !followed {
				p.hostRooms = nil
			}
		}
		put(&p.moves, task, to)
	}
	for _, host := range change.woken {
		if !host.Overdue(p.reserve.now) {
			p.join(host)
		}
	}
	for _, host := range change.stopped {
		p.leave(host)
	}
}

// without returns what the pool would lack without a host.
func (p *pool) without(host *Host, change planned) Obstacle {
	if !p.counts(host) {
		return Obstacle{}
	}
	var woken []*Host
	for _, other := range change.woken {
		if !p.stays(other) && p.counts(other) && !slices.Contains(woken, other) {
			woken = append(woken, other)
		}
	}
	if lacking := p.capacityWithout(host, woken); lacking.Blocks() {
		return lacking
	}
	if !p.loseHost || p.reserve.view.TaskCount() == 0 || p.hasPlentyLike(host) || p.hasAmpleRoom(host, change.moves) {
		return Obstacle{}
	}
	if needy := p.needs(host, woken, change.moves); needy != "" {
		return p.obstacle(CauseLoseHost, "keeps room for the tasks of any one host, and would have none for %s", needy)
	}
	return Obstacle{}
}

// capacityWithout returns the hosts or the spare capacity that the pool would lack without one host, and
// with some that are woken.
func (p *pool) capacityWithout(host *Host, woken []*Host) Obstacle {
	count, capacity := p.staying, p.capacity
	if p.stays(host) {
		count--
		capacity -= capacityOf(host)
	}
	for _, other := range woken {
		count++
		capacity += capacityOf(other)
	}
	switch {
	case count < p.keepOn:
		return p.obstacle(CauseKeepOn, "keeps %d on", p.keepOn)
	case p.spare > 0 && p.demand() > (1-p.spare)*capacity:
		if !p.tooFull.Blocks() {
			p.tooFull = p.obstacle(CauseSpare, "keeps %.4g %% of capacity spare", 100*p.spare)
		}
		return p.tooFull
	default:
		return Obstacle{}
	}
}

// hasPlentyLike reports whether a host is empty, and so many others like it are that each task of the
// fullest host, and each that has no lasting host, could have one to itself. That spares packing
// every task for each of the many idle hosts that a cluster starts with.
func (p *pool) hasPlentyLike(host *Host) bool {
	view := p.reserve.view
	if p.packed != nil || view.Occupancy(host.Name).Tasks > 0 {
		return false
	}
	wanted := p.most + max(view.TaskCount()-p.settled, 0) + p.countMoves()
	for _, other := range p.empty {
		if other.host.Name != host.Name && alike(other.host, host) {
			wanted--
		}
		if wanted < 0 {
			return true
		}
	}
	return false
}

// alike reports whether two hosts can take the same tasks.
func alike(a, b *Host) bool {
	return capacityOf(a) == capacityOf(b) && a.Hardware.MemoryLimit() == b.Hardware.MemoryLimit() &&
		slices.Equal(a.Capacity, b.Capacity) && maps.Equal(a.Labels, b.Labels)
}

// needs returns a task that would lack room without a host, or "".
func (p *pool) needs(host *Host, woken []*Host, moves map[string]string) string {
	packed := p.packer()
	if !p.stays(host) {
		// It is on its way out already, so the question is whether having it back would help.
		return packed.helpedBy(host)
	}
	// The executor asks once the woken hosts are on, and so compares with a cluster that has them.
	for _, other := range woken {
		packed.add(newBin(other))
	}
	needy := packed.needs(packed.byName[host.Name], moves)
	for range woken {
		packed.dropLast()
	}
	return needy
}

// countMoves counts the tasks that running and booked plans move.
func (p *pool) countMoves() int {
	routed := p.reserve.view.plannedRoutes().ofTask
	count := len(routed)
	for task := range p.moves {
		if routed[task] == "" {
			count++
		}
	}
	return count
}

// allMoves returns the destinations of the tasks that running and booked plans move.
func (p *pool) allMoves() map[string]string {
	if p.movesListed {
		return p.moves
	}
	p.movesListed = true
	booked := p.moves
	p.moves = maps.Clone(p.reserve.view.plannedRoutes().ofTask)
	maps.Copy(p.moves, booked)
	return p.moves
}

func (p *pool) shortfalls() (lacking []Shortfall) {
	add := func(obstacle Obstacle, measured bool, stranded []*item) {
		lacking = append(lacking, Shortfall{obstacle, measured, p, stranded})
	}
	usable := (1 - p.spare) * p.capacity
	switch {
	case p.staying < p.keepOn:
		add(p.obstacle(CauseKeepOn, "keeps %d on, and can count on %d", p.keepOn, p.staying), false, nil)
	case p.spare > 0 && p.demand() > usable:
		free := max(1-p.demand()/p.capacity, 0)
		const format = "keeps %.4g %% of capacity spare, and has %.0f %%"
		add(p.obstacle(CauseSpare, format, 100*p.spare, 100*free), p.reserved <= usable, nil)
	}
	if !p.loseHost || p.reserve.view.TaskCount() == 0 || p.hasAmpleRoom(nil, nil) {
		return lacking
	}
	if stranded := p.packer().allStranded(); len(stranded) > 0 {
		const format = "keeps room for the tasks of any one host, and has none for %s"
		add(p.obstacle(CauseLoseHost, format, stranded[0].task.Name), stranded[0].cpu > 0, stranded)
	}
	return lacking
}

// hasEmptyHostFor reports whether a staying host has no tasks, and could take one of these.
func (p *pool) hasEmptyHostFor(items []*item) bool {
	return slices.ContainsFunc(p.listed, func(m *member) bool {
		return p.keeps(m) && m.held.Tasks == 0 && roomOn(m.host, items) > 0
	})
}
