package knowledge

import (
	"cmp"
	"slices"
)

// berths are a pool's staying hosts, and the tasks that are to come to them. A round asks about hundreds of
// hosts and books a plan for each, so the pool keeps its berths, and they follow its bookings.
type berths struct {
	pool *pool
	// all are in the pool's order, and places gives each host's index.
	all    []berth
	places map[string]int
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

// newBerths lists a task that moves between two staying hosts as displaced too, so that it counts on both.
func (p *pool) newBerths() *berths {
	view := p.reserve.view
	b := &berths{pool: p, all: make([]berth, 0, p.staying), places: make(map[string]int, p.staying)}
	for task, to := range p.allMoves() {
		b.displaced = appendIfMoving(b.displaced, view.Task(task), to)
	}
	var amounts Amounts // one allocation for many hosts
	for _, host := range p.listed {
		if !p.stays(host) {
			b.displaced = b.appendTenants(b.displaced, host)
			continue
		}
		if len(host.Capacity) > cap(amounts)-len(amounts) {
			amounts = make(Amounts, 0, p.staying*len(host.Capacity))
		}
		first := len(amounts)
		amounts = append(amounts, host.Capacity...)
		b.places[host.Name] = len(b.all)
		b.all = append(b.all, newBerth(host, view.tenancyOf(host.Name).summed(), amounts[first:]))
	}
	for _, task := range view.tenancyOf("").list() {
		if p.expects(task) {
			b.displaced = append(b.displaced, task)
		}
	}
	return b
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
		if restarts(task) || b.pool.moves[task.Name] != "" {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// find returns a host's berth in a list that is all or a copy of it, or nil if the host does not stay.
func (b *berths) find(list []berth, host string) *berth {
	if at, listed := b.places[host]; listed && !list[at].gone {
		return &list[at]
	}
	return nil
}

// followMove follows the booking of a move, which the pool has yet to note. It reports whether it could.
func (b *berths) followMove(name, to string) bool {
	task := b.pool.reserve.view.Task(name)
	if b.pool.moves[name] != "" || task != nil && (task.Host == "" || task.Host == to) {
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

// countArrivals counts, for good, each displaced task that is booked to go to a berth.
func (b *berths) countArrivals() {
	b.displaced = slices.DeleteFunc(b.displaced, func(task *Task) bool {
		to := b.find(b.all, b.pool.moves[task.Name])
		if to != nil && !b.arrived[task] {
			to.take(task)
			to.hasArrivals = true
			put(&b.arrived, task, true)
		}
		return to != nil
	})
}

// areAmple answers for [pool.hasAmpleRoom]. It is unsure where the answer depends on the arrivals that have
// been counted for good: if one would have to be taken back, or if a task looks for a refuge before its turn.
func (b *berths) areAmple(leaver *Host, intended map[string]string) (ample, sure bool) {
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
		if b.pool.moves[name] == "" {
			displaced = appendIfMoving(displaced, b.pool.reserve.view.Task(name), to)
		}
	}
	displaced = slices.DeleteFunc(displaced, func(task *Task) bool { return b.arrived[task] })
	slices.SortFunc(displaced, byOrder)

	refuges := roomiest(b.trial)
	refugesHaveArrivals := slices.ContainsFunc(refuges, func(refuge *berth) bool { return refuge.hasArrivals })
	for _, task := range slices.Compact(displaced) {
		to := b.find(b.trial, cmp.Or(b.pool.moves[task.Name], intended[task.Name]))
		if to == nil && refugesHaveArrivals {
			return false, false
		}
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
