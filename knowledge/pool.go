package knowledge

import (
	"cmp"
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
	members []*Host
	// parts holds the hosts that count and are not absent, and listed their order.
	parts  map[string]part
	listed []*Host
	// empty are the staying hosts that have no tasks. settled counts the tasks on the others, and most
	// those on the fullest.
	empty         []*Host
	settled, most int
	// staying and capacity are of the hosts that stay.
	staying  int
	capacity float64
	// measured is the load on the staying and leaving hosts, and reserved what schedulers have given out.
	measured, reserved float64
	// moves are those of the booked plans and, once movesListed, of the running ones.
	moves       map[string]string
	movesListed bool
	// berths and packed are nil until they are needed, and after a change that they cannot follow.
	berths *berths
	packed *shelters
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
func (r *Reserve) newPool(group *Budget) *pool {
	p := &pool{reserve: r, group: group, rank: controlPlane}
	for host := range r.view.Hosts() {
		if !r.view.InGroup(group, host) {
			continue
		}
		rank := r.view.rankOf(host)
		if rank < p.rank {
			p.rank = rank
			p.members = make([]*Host, 0, r.view.HostCount())
		}
		if rank == p.rank {
			p.members = append(p.members, host)
		}
	}
	p.parts = make(map[string]part, len(p.members))
	p.listed = make([]*Host, 0, len(p.members))
	return p
}

// asksForReserve reports whether a budget has any of the limits that a [Reserve] answers for.
func (b *Budget) asksForReserve() bool {
	return b.KeepOn > 0 || b.KeepOnShare > 0 || b.Spare > 0 || b.TolerateFailures > 0
}

func (r *Reserve) listPools() (pools []*pool) {
	for i := range r.view.safety.Budgets {
		budget := &r.view.safety.Budgets[i]
		if !budget.asksForReserve() || r.view.tally().groups[i].size == 0 {
			continue
		}
		p := r.newPool(budget)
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

func (p *pool) countHost(host *Host, part part) {
	view := p.reserve.view
	if part == absent || part == lost && !p.reserve.hasTasks(host) {
		return
	}
	p.parts[host.Name] = part
	p.listed = append(p.listed, host)
	held := view.Occupancy(host.Name)
	if part == staying {
		p.staying++
		p.capacity += capacityOf(host)
		p.settled += held.Tasks
		p.most = max(p.most, held.Tasks)
		if held.Tasks == 0 {
			p.empty = append(p.empty, host)
		}
	}
	if part == lost || host.State != HostOn || p.spare <= 0 {
		return
	}
	load, _ := view.recentLoad(host.Name, p.reserve.now)
	p.measured += load.Percent / 100 * capacityOf(host)
	p.reserved += p.reserve.reservedOn(host, held)
}

// reservedOn returns the capacity of a host that its scheduler has given to jobs or tasks.
func (r *Reserve) reservedOn(host *Host, held Occupancy) float64 {
	if host.Hardware == nil {
		return 0
	}
	reserved := MIPS(held.Cores) * host.Hardware.CoreMIPS
	switch {
	case held.Tasks == 0 || !r.delegated:
	case len(r.orphans[host.Name]) > 0:
		reserved += sumsOf(r.tasksOf(host)).reserved
	default:
		reserved += r.view.tenancyOf(host.Name).summed().reserved
	}
	return float64(reserved)
}

// demand returns the capacity that is in use or given out.
func (p *pool) demand() float64 { return max(p.measured*p.reserve.margin, p.reserved) }

func (p *pool) stays(host *Host) bool { return p.parts[host.Name] == staying }

// join counts a host as staying.
func (p *pool) join(host *Host) {
	if p.stays(host) || !p.counts(host) {
		return
	}
	if p.parts[host.Name] == absent {
		p.listed = append(p.listed, host)
	}
	p.parts[host.Name] = staying
	p.staying++
	p.capacity += capacityOf(host)
	p.berths = nil
	if p.packed == nil {
		return
	}
	if p.reserve.hasTasks(host) || p.packed.byName[host.Name] != nil {
		p.packed = nil // its tasks have been put elsewhere
		return
	}
	p.packed.add(newShelter(host))
	_, p.packed.homeless = p.packed.settle(p.packed.homeless, nil)
}

// leave counts a staying host as leaving.
func (p *pool) leave(host *Host) {
	if !p.stays(host) {
		return
	}
	p.parts[host.Name] = leaving
	p.staying--
	p.capacity -= capacityOf(host)
	p.settled -= p.reserve.view.Occupancy(host.Name).Tasks
	if at := slices.Index(p.empty, host); at >= 0 {
		p.empty = slices.Delete(p.empty, at, at+1)
	}
	if p.berths != nil && !p.berths.followLeave(host) {
		p.berths = nil
	}
	if p.packed != nil {
		p.packed.remove(p.packed.byName[host.Name], p.moves)
	}
}

func (p *pool) book(change planned) {
	for task, to := range change.moves {
		if p.berths != nil && !p.berths.followMove(task, to) {
			p.berths = nil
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
	wanted := p.most + max(view.TaskCount()-p.settled, 0) + len(p.allMoves())
	for _, other := range p.empty {
		if other != host && alike(other, host) {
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
	packed := p.shelters()
	if !p.stays(host) {
		// It is on its way out already, so the question is whether having it back would help.
		return packed.helpedBy(host)
	}
	// The executor asks once the woken hosts are on, and so compares with a cluster that has them.
	for _, other := range woken {
		packed.add(newShelter(other))
	}
	packed.assess()
	needy := packed.needs(packed.byName[host.Name], moves)
	for range woken {
		packed.dropLast()
	}
	return needy
}

// allMoves returns the destinations of the tasks that running and booked plans move.
func (p *pool) allMoves() map[string]string {
	if p.movesListed {
		return p.moves
	}
	p.movesListed = true
	for step := range p.reserve.view.Unfinished() {
		if to := step.Arrives(); to != "" && p.moves[step.Subject] == "" {
			put(&p.moves, step.Subject, to)
		}
	}
	return p.moves
}

func (p *pool) shortfalls() (lacking []Shortfall) {
	add := func(obstacle Obstacle, measured bool, stranded []*guest) {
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
	if stranded := p.shelters().allStranded(); len(stranded) > 0 {
		const format = "keeps room for the tasks of any one host, and has none for %s"
		add(p.obstacle(CauseLoseHost, format, stranded[0].task.Name), stranded[0].cpu > 0, stranded)
	}
	return lacking
}

// hasEmptyHostFor reports whether a staying host has no tasks, and could take one of these.
func (p *pool) hasEmptyHostFor(guests []*guest) bool {
	return slices.ContainsFunc(p.listed, func(host *Host) bool {
		return p.stays(host) && p.reserve.view.Occupancy(host.Name).Tasks == 0 && roomOn(host, guests) > 0
	})
}

// shelters returns the staying hosts with their tasks, and with those of the leaving and lost ones.
func (p *pool) shelters() *shelters {
	if p.packed != nil {
		return p.packed
	}
	p.berths = nil
	p.packed = &shelters{all: make([]*shelter, 0, p.staying), byName: make(map[string]*shelter, p.staying)}
	for _, host := range p.listed {
		if p.stays(host) {
			p.packed.add(newShelter(host))
		}
	}
	moves := p.allMoves()
	var displaced []*guest
	for _, host := range p.listed {
		displaced = append(displaced, p.lodge(host)...)
	}
	displaced = append(displaced, p.arriving(displaced)...)
	_, p.packed.homeless = p.packed.settle(displaced, moves)
	return p.packed
}

// arriving returns the tasks that are on no host and are to come to the pool, other than those given.
func (p *pool) arriving(known []*guest) (guests []*guest) {
	counted := make(map[*Task]bool, len(known))
	for _, g := range known {
		counted[g.task] = true
	}
	for _, task := range p.reserve.view.tenancyOf("").list() {
		if !counted[task] && p.expects(task) {
			guests = append(guests, new(p.guestOf(task, 0)))
		}
	}
	return guests
}

// expects reports whether a task that is on no host needs room in the pool. One that no plan has
// placed keeps hosts on, but waking one for it is up to the rules.
func (p *pool) expects(task *Task) bool {
	if to := p.reserve.view.Host(cmp.Or(p.moves[task.Name], task.Target)); to != nil {
		return p.counts(to)
	}
	return !p.reserve.hopeful && restarts(task) && !task.StartBy.After(p.reserve.now)
}

// lodge puts a host's tasks in its shelter, and returns those that are to go elsewhere.
func (p *pool) lodge(host *Host) (displaced []*guest) {
	if !p.reserve.hasTasks(host) {
		return nil
	}
	tasks := p.reserve.tasksOf(host)
	guests := make([]guest, len(tasks)) // one allocation for all
	share := p.usedShare(host, tasks)
	home := p.packed.byName[host.Name]
	if home != nil {
		home.guests = make([]*guest, 0, len(tasks))
	}
	for i, task := range tasks {
		guests[i] = p.guestOf(task, share)
		g := &guests[i]
		var to *shelter
		if name, moving := p.moves[task.Name]; moving {
			to = p.packed.byName[name]
		}
		switch {
		case to != nil && to != home, home == nil && restarts(task):
			displaced = append(displaced, g)
		case home != nil:
			home.hold(g)
			if restarts(task) {
				home.guests = append(home.guests, g)
			}
		}
	}
	return displaced
}

// guestOf gives a task its last measured use or, if it has none, a share of its reservation.
func (p *pool) guestOf(task *Task, share MIPS) guest {
	if p.reserve.delegated {
		return p.packed.guestOf(task, 0)
	}
	used, measured := p.reserve.view.usageOf(task.Name)
	if !measured {
		used = share * task.MIPS
	}
	return p.packed.guestOf(task, used*MIPS(p.reserve.margin))
}

// usedShare returns the part of their reservations that a host's tasks use, by its load.
func (p *pool) usedShare(host *Host, tasks []*Task) MIPS {
	var reserved MIPS
	for _, task := range tasks {
		reserved += task.MIPS
	}
	if reserved == 0 {
		return 0
	}
	load, _ := p.reserve.view.Load(host.Name)
	return MIPS(load.Percent/100*capacityOf(host)) / reserved
}
