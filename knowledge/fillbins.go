package knowledge

import (
	"cmp"
	"slices"
)

// packer returns the staying hosts with their tasks, and with those of the leaving and lost ones.
func (p *pool) packer() *packer {
	if p.packed != nil {
		return p.packed
	}
	p.hostRooms = nil
	p.packed = &packer{
		view: p.reserve.view, all: make([]*bin, 0, p.staying), byName: make(map[string]*bin, p.staying),
	}
	homes := p.openBins()
	moves := p.allMoves()
	sources := p.sourcesOfMoves()
	var displaced []*item
	for _, m := range p.listed {
		home := homes[m.place]
		switch {
		case !p.reserve.hasTasks(m):
		case p.reserve.delegated && home != nil && !sources[m.place] && !p.reserve.hasOrphans(m):
			p.packed.fillBinBySums(home, m.hostTasks.summed())
		default:
			displaced = p.fillBin(m.host, home, displaced)
		}
	}
	displaced = append(displaced, p.arriving(displaced)...)
	displaced = p.spreadObserved(displaced)
	_, p.packed.unplaced = p.packed.settle(displaced, moves)
	return p.packed
}

// spreadObserved settles those of some items that are [pool.isOnObservedOff] and find room, and returns the rest.
// A host that has no tasks, or that a plan is to empty, takes none.
func (p *pool) spreadObserved(items []*item) []*item {
	if len(p.reserve.observedOff) == 0 {
		return items
	}
	open := slices.DeleteFunc(slices.Clone(p.packed.all), func(b *bin) bool { return b.itemCount() == 0 })
	over := spread{hosts: len(open)}
	return slices.DeleteFunc(items, func(it *item) bool {
		if !p.isOnObservedOff(it.task) || p.moves[it.task.Name] != "" {
			return false
		}
		return over.place(it.task, func(at int) bool {
			to := open[at]
			if !to.fits(it) || overlap(it.groups, to.groups) || !admits(to.host, it.task) {
				return false
			}
			to.hold(it)
			to.addItem(it)
			return true
		})
	})
}

// openBins adds an empty bin for each staying host. It returns them by their places in the roster.
func (p *pool) openBins() []*bin {
	homes := make([]*bin, len(p.parts))
	all := make([]bin, 0, p.staying) // one allocation for all
	var amounts amountsBuffer
	for _, m := range p.listed {
		if p.keeps(m) {
			all = append(all, emptyBin(m.host, amounts.copyOf(m.host.Capacity, p.staying)))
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

// fillBinBySums is [pool.fillBin] for a host whose tasks all stay, and count by their requests alone. It visits
// none of them: [packer.itemsOf] lists them if a question comes to need that.
func (pk *packer) fillBinBySums(home *bin, installed *taskSums) {
	home.free.Take(installed.held)
	home.groups = slices.Clip(installed.groups)
	home.unlisted = installed
	for _, sample := range installed.kinds {
		kind := pk.kindOf(sample.task, sample.kind)
		kind.hasItems = kind.hasItems || sample.restarts
	}
}

// itemsOf returns all of a bin's items.
func (pk *packer) itemsOf(b *bin) []*item {
	if b.unlisted == nil {
		return b.items
	}
	own := make([]item, 0, b.unlisted.restartable) // one allocation for all
	listed := make([]*item, 0, b.itemCount())
	for _, task := range pk.view.tasksOn(b.host.Name).list() {
		if restarts(task) {
			own = append(own, pk.itemOf(task, 0))
			listed = append(listed, &own[len(own)-1])
		}
	}
	listed = append(listed, b.items...)
	b.items = listed
	b.unlisted = nil
	return b.items
}

// arriving returns the tasks that are on no host and are to come to the pool, other than those given.
func (p *pool) arriving(known []*item) (items []*item) {
	counted := map[*Task]bool{}
	for _, it := range known {
		if it.task.Host == "" {
			counted[it.task] = true
		}
	}
	for _, task := range p.reserve.view.tasksOn("").list() {
		if !counted[task] && p.expects(task, p.moves[task.Name]) {
			items = append(items, new(p.itemOf(task, 0)))
		}
	}
	return items
}

// expects reports whether a task that is on no host needs room in the pool, given where a plan sends it.
// One that no plan has placed keeps hosts on, but waking one for it is up to the rules.
func (p *pool) expects(task *Task, planned string) bool {
	if to := p.reserve.view.Host(cmp.Or(planned, task.Target)); to != nil {
		return p.counts(to)
	}
	return !p.reserve.hopeful && restarts(task) && !task.StartBy.After(p.reserve.now)
}

// fillBin puts a host's tasks in its bin, which may be nil. It appends those that are to go elsewhere to displaced.
func (p *pool) fillBin(host *Host, home *bin, displaced []*item) []*item {
	tasks := p.reserve.tasksOf(host)
	items := make([]item, len(tasks)) // one allocation for all
	share := p.usedShare(host, tasks)
	if home != nil {
		home.items = make([]*item, 0, len(tasks))
	}
	for i, task := range tasks {
		items[i] = p.itemOf(task, share)
		it := &items[i]
		var to *bin
		if name, moving := p.moves[task.Name]; moving {
			to = p.packed.byName[name]
		}
		switch {
		case to != nil && to != home, home == nil && restarts(task):
			displaced = append(displaced, it)
		case home != nil:
			home.hold(it)
			if restarts(task) {
				home.addItem(it)
			}
		}
	}
	return displaced
}

// itemOf gives a task its last measured use or, if it has none, a share of its reservation.
func (p *pool) itemOf(task *Task, share MIPS) item {
	if p.reserve.delegated {
		return p.packed.itemOf(task, 0)
	}
	used, measured := p.reserve.view.usageOf(task.Name)
	if !measured {
		used = share * task.MIPS
	}
	return p.packed.itemOf(task, used*MIPS(p.reserve.margin))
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
