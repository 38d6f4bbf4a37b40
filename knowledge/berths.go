package knowledge

import (
	"cmp"
	"maps"
	"slices"
)

// berths are a pool's staying hosts, and the tasks that are to come to them. A round asks about hundreds of
// hosts and books a plan for each, so the pool keeps its berths, and they follow its bookings.
type berths struct {
	pool *pool
	// all are in the pool's order, and places gives each host's index plus one, by its place in the roster.
	all    []berth
	places []int32
	// routed are the destinations of running plans as the berths were made. A berth counts those tasks from
	// the start, unless it is that of the spared host.
	routed map[string]string
	spared string
	// displaced are the tasks that are to come to a berth, and that none counts yet. One may be listed twice.
	displaced []*Task
	// arrived are those that their destinations count already.
	arrived map[*Task]bool
	// trial is a buffer for a copy of all.
	trial []berth
	// backers are the refuges of the last trial, as they are in all. A berth whose tasks the first few could
	// take need not be looked at again while those stay as they are, since further refuges only add room.
	backers []*berth
}

// newBerths counts a task that moves between two staying hosts on both. It counts no arrivals on a leaver,
// which may be nil.
func (p *pool) newBerths(leaver *Host) *berths {
	view := p.reserve.view
	routes := view.plannedRoutes()
	b := &berths{
		pool: p, all: make([]berth, 0, p.staying), places: make([]int32, len(p.parts)),
		routed: maps.Clone(routes.ofTask),
	}
	if leaver != nil {
		b.spared = leaver.Name
	}
	for _, m := range p.listed {
		if p.keeps(m) {
			b.all = append(b.all, m.berth())
			b.places[m.place] = int32(len(b.all))
		} else {
			b.displaced = append(b.displaced, view.unroutedOf(m.tenancy)...)
		}
	}
	for host := range routes.atHost {
		if to := b.find(b.all, host); to != nil && host != b.spared {
			to.expect(view.withInbound(host, to.tenantSums))
		} else {
			b.displaced = view.appendInbound(b.displaced, host)
		}
	}
	for task, to := range p.moves {
		if b.routed[task] != to {
			b.displaced = appendIfMoving(b.displaced, view.Task(task), to)
		}
	}
	for _, task := range view.tenancyOf("").list() {
		if p.expects(task, b.destinationOf(task.Name)) {
			b.displaced = append(b.displaced, task)
		}
	}
	b.spreadRehearsed()
	return b
}

// spreadRehearsed counts, for good, the displaced tasks that are [pool.isRehearsed] and find room. A host
// with no tasks takes none.
func (b *berths) spreadRehearsed() {
	over := spread{hosts: len(b.all)}
	b.displaced = slices.DeleteFunc(b.displaced, func(task *Task) bool {
		return b.pool.isRehearsed(task) && b.destinationOf(task.Name) == "" && over.place(task, func(at int) bool {
			to := &b.all[at]
			if to.guests == 0 || to.host.Name == b.spared || !to.canTake(task) {
				return false
			}
			to.take(task)
			to.hasArrivals = true
			to.room = min(to.room, to.roomLeft())
			return true
		})
	})
}

// appendIfMoving takes a task that may be nil.
func appendIfMoving(tasks []*Task, task *Task, to string) []*Task {
	if task == nil || task.Host == "" || task.Host == to {
		return tasks
	}
	return append(tasks, task)
}

// appendTenants adds those of a host's tasks that would need another host without it.
func (b *berths) appendTenants(tasks []*Task, host *Host) []*Task {
	for _, task := range b.pool.reserve.view.tenancyOf(host.Name).list() {
		if restarts(task) || b.destinationOf(task.Name) != "" {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// find returns a host's berth in a list that is all or a copy of it, or nil if the host does not stay.
func (b *berths) find(list []berth, host string) *berth {
	m := b.pool.memberOf(host)
	if m == nil || b.places[m.place] == 0 {
		return nil
	}
	if found := &list[b.places[m.place]-1]; !found.gone {
		return found
	}
	return nil
}

// destinationOf returns where a booked or running plan sends a task, or "".
func (b *berths) destinationOf(task string) string { return cmp.Or(b.pool.moves[task], b.routed[task]) }

// hasArrived reports whether a task's destination counts it already.
func (b *berths) hasArrived(task *Task) bool {
	to := b.routed[task.Name]
	if to == "" || to == b.spared || to != b.destinationOf(task.Name) || task.Host == "" || task.Host == to {
		return b.arrived[task]
	}
	return b.find(b.all, to) != nil
}

// followMove follows the booking of a move, which the pool has yet to note. It reports whether it could.
func (b *berths) followMove(name, to string) bool {
	task := b.pool.reserve.view.Task(name)
	changes := b.pool.moves[name] != "" || b.routed[name] != "" && b.routed[name] != to
	if changes || task != nil && (task.Host == "" || task.Host == to) {
		return false
	}
	b.displaced = appendIfMoving(b.displaced, task, to)
	return true
}

// followLeave follows a staying host that is now leaving. It reports whether it could.
func (b *berths) followLeave(host *Host) bool {
	leaver := b.find(b.all, host.Name)
	if leaver.hasArrivals {
		return false
	}
	leaver.gone = true
	b.displaced = b.appendTenants(b.displaced, host)
	return true
}

// countArrivals counts, for good, each displaced task that is booked to go to a berth other than the leaver's.
func (b *berths) countArrivals(leaver *Host) {
	b.displaced = slices.DeleteFunc(b.displaced, func(task *Task) bool {
		if b.hasArrived(task) {
			return true
		}
		to := b.find(b.all, b.destinationOf(task.Name))
		if to == nil || leaver != nil && to.host.Name == leaver.Name {
			return false
		}
		to.take(task)
		to.hasArrivals = true
		put(&b.arrived, task, true)
		return true
	})
}

// areAmple answers for [pool.hasAmpleRoom]. It is unsure if the leaver has arrivals, which have been counted for good.
func (b *berths) areAmple(leaver *Host, intended map[string]string) (ample, sure bool) {
	b.countArrivals(leaver)
	b.trial = append(b.trial[:0], b.all...)
	for i := range b.trial {
		b.trial[i].ownSums = false
	}
	displaced := slices.Clone(b.displaced)
	if leaver != nil && b.pool.stays(leaver) {
		left := b.find(b.trial, leaver.Name)
		if left.hasArrivals {
			return false, false
		}
		left.gone = true
		displaced = b.appendTenants(displaced, leaver)
	}
	for name, to := range intended {
		if b.destinationOf(name) == "" {
			displaced = appendIfMoving(displaced, b.pool.reserve.view.Task(name), to)
		}
	}
	displaced = slices.DeleteFunc(displaced, b.hasArrived)
	slices.SortFunc(displaced, byOrder)

	refuges := roomiest(b.trial)
	for _, task := range slices.Compact(displaced) {
		to := b.find(b.trial, cmp.Or(b.destinationOf(task.Name), intended[task.Name]))
		if to == nil {
			to = firstRefuge(task, refuges)
		}
		if to == nil {
			return false, true
		}
		to.take(task)
	}
	return b.anyCouldBeLost(refuges), true
}

// anyCouldBeLost reports whether some refuges have room for the tasks of whichever host of the trial is lost.
func (b *berths) anyCouldBeLost(refuges []*berth) bool {
	b.renewBackers(refuges)
	for i := range b.trial {
		tried, kept := &b.trial[i], &b.all[i]
		if tried.gone {
			continue
		}
		if !tried.ownSums { // it has taken no task in this trial
			if !kept.backed {
				kept.backersNeeded, kept.backed = kept.refugesNeeded(b.backers)
			}
			if kept.backed {
				continue
			}
		}
		if _, enough := tried.refugesNeeded(refuges); !enough {
			return false
		}
	}
	return true
}

// renewBackers keeps the backers up to the first that has changed or is no refuge any more, and adds the other
// refuges. Plans empty the roomiest hosts first, so those come last.
func (b *berths) renewBackers(refuges []*berth) {
	intact := 0
	for _, backer := range b.backers {
		isUnchanged := func(refuge *berth) bool { return refuge.host == backer.host && refuge.backs }
		if !slices.ContainsFunc(refuges, isUnchanged) {
			break
		}
		intact++
	}
	for _, backer := range b.backers[intact:] {
		backer.backs = false
	}
	b.backers = b.backers[:intact]
	for i := range b.all {
		if b.all[i].backersNeeded > intact {
			b.all[i].backed = false
		}
	}
	for _, refuge := range slices.Backward(refuges) {
		if kept := b.find(b.all, refuge.host.Name); !kept.backs && !refuge.ownSums {
			kept.backs = true
			b.backers = append(b.backers, kept)
		}
	}
}
