package knowledge

import (
	"cmp"
	"slices"
)

// shelters returns the staying hosts with their tasks, and with those of the leaving and lost ones.
func (p *pool) shelters() *shelters {
	if p.packed != nil {
		return p.packed
	}
	p.berths = nil
	p.packed = &shelters{
		view: p.reserve.view, all: make([]*shelter, 0, p.staying), byName: make(map[string]*shelter, p.staying),
	}
	homes := p.openShelters()
	moves := p.allMoves()
	sources := p.sourcesOfMoves()
	var displaced []*guest
	for _, m := range p.listed {
		home := homes[m.place]
		switch {
		case !p.reserve.hasTasks(m):
		case p.reserve.delegated && home != nil && !sources[m.place] && !p.reserve.hasOrphans(m):
			p.packed.lodgeBySums(home, m.tenancy.summed())
		default:
			displaced = p.lodge(m.host, home, displaced)
		}
	}
	displaced = append(displaced, p.arriving(displaced)...)
	displaced = p.spreadRehearsed(displaced)
	_, p.packed.homeless = p.packed.settle(displaced, moves)
	return p.packed
}

// spreadRehearsed settles those of some guests that are [pool.isRehearsed] and find room, and returns the rest.
// A host that has no tasks, or that a plan is to empty, takes none.
func (p *pool) spreadRehearsed(guests []*guest) []*guest {
	if len(p.reserve.rehearsed) == 0 {
		return guests
	}
	open := slices.DeleteFunc(slices.Clone(p.packed.all), func(s *shelter) bool { return s.guestCount() == 0 })
	over := spread{hosts: len(open)}
	return slices.DeleteFunc(guests, func(g *guest) bool {
		return p.isRehearsed(g.task) && p.moves[g.task.Name] == "" && over.place(g.task, func(at int) bool {
			to := open[at]
			if !to.fits(g) || overlap(g.groups, to.groups) || !admits(to.host, g.task) {
				return false
			}
			to.hold(g)
			to.welcome(g)
			return true
		})
	})
}

// openShelters adds an empty shelter for each staying host. It returns them by their places in the roster.
func (p *pool) openShelters() []*shelter {
	homes := make([]*shelter, len(p.parts))
	all := make([]shelter, 0, p.staying) // one allocation for all
	var amounts amountsBuffer
	for _, m := range p.listed {
		if p.keeps(m) {
			all = append(all, emptyShelter(m.host, amounts.copyOf(m.host.Capacity, p.staying)))
			homes[m.place] = &all[len(all)-1]
			p.packed.add(homes[m.place])
		}
	}
	return homes
}

// amountsBuffer makes copies of many hosts' amounts with one allocation.
type amountsBuffer Amounts

// copyOf returns a copy of some amounts. The buffer grows to hold a number of such copies.
func (b *amountsBuffer) copyOf(amounts Amounts, copies int) Amounts {
	if len(amounts) > cap(*b)-len(*b) {
		*b = make(amountsBuffer, 0, copies*len(amounts))
	}
	first := len(*b)
	*b = append(*b, amounts...)
	return slices.Clip(Amounts((*b)[first:]))
}

// sourcesOfMoves says, by their places in the roster, which hosts have a task that is to move.
func (p *pool) sourcesOfMoves() []bool {
	sources := make([]bool, len(p.parts))
	if !p.reserve.delegated {
		return sources // every task is visited anyway
	}
	for name := range p.moves {
		task := p.reserve.view.Task(name)
		if task == nil {
			continue
		}
		if m := p.memberOf(task.Host); m != nil {
			sources[m.place] = true
		}
	}
	return sources
}

// lodgeBySums is [pool.lodge] for a host whose tasks all stay, and count by their requests alone. It visits
// none of them: [shelters.guestsOf] lists them if a question comes to need that.
func (h *shelters) lodgeBySums(home *shelter, tenants *tenantSums) {
	home.free.Take(tenants.held)
	home.groups = slices.Clip(tenants.groups)
	home.unlisted = tenants
	for _, sample := range tenants.kinds {
		kind := h.kindOf(sample.task, sample.kind)
		kind.hasGuests = kind.hasGuests || sample.restarts
	}
}

// guestsOf returns all of a shelter's guests.
func (h *shelters) guestsOf(s *shelter) []*guest {
	if s.unlisted == nil {
		return s.guests
	}
	own := make([]guest, 0, s.unlisted.guests) // one allocation for all
	listed := make([]*guest, 0, s.guestCount())
	for _, task := range h.view.tenancyOf(s.host.Name).list() {
		if restarts(task) {
			own = append(own, h.guestOf(task, 0))
			listed = append(listed, &own[len(own)-1])
		}
	}
	listed = append(listed, s.guests...)
	s.guests = listed
	s.unlisted = nil
	return s.guests
}

// arriving returns the tasks that are on no host and are to come to the pool, other than those given.
func (p *pool) arriving(known []*guest) (guests []*guest) {
	counted := map[*Task]bool{}
	for _, g := range known {
		if g.task.Host == "" {
			counted[g.task] = true
		}
	}
	for _, task := range p.reserve.view.tenancyOf("").list() {
		if !counted[task] && p.expects(task, p.moves[task.Name]) {
			guests = append(guests, new(p.guestOf(task, 0)))
		}
	}
	return guests
}

// expects reports whether a task that is on no host needs room in the pool, given where a plan sends it.
// One that no plan has placed keeps hosts on, but waking one for it is up to the rules.
func (p *pool) expects(task *Task, planned string) bool {
	if to := p.reserve.view.Host(cmp.Or(planned, task.Target)); to != nil {
		return p.counts(to)
	}
	return !p.reserve.hopeful && restarts(task) && !task.StartBy.After(p.reserve.now)
}

// lodge puts a host's tasks in its shelter, which may be nil. It appends those that are to go elsewhere to displaced.
func (p *pool) lodge(host *Host, home *shelter, displaced []*guest) []*guest {
	tasks := p.reserve.tasksOf(host)
	guests := make([]guest, len(tasks)) // one allocation for all
	share := p.usedShare(host, tasks)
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
				home.welcome(g)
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
	if p.reserve.delegated {
		return 0 // nothing reads it
	}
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
