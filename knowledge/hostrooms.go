package knowledge

import (
	"cmp"
	"maps"
	"slices"
)

// hostRooms are a pool's staying hosts, and the tasks that are to come to them. A round asks about hundreds of
// hosts and books a plan for each, so the pool keeps them, and updates them with each booking.
type hostRooms struct {
	pool *pool
	// all are in the pool's order, and places gives each host's index plus one, by its place in the roster.
	all    []hostRoom
	places []int32
	// routed are the destinations of running plans when this was made. Every host but the spared one counts
	// those tasks from the start.
	routed map[string]string
	spared string
	// displaced are the tasks that are to come to a staying host, and that none counts yet. One may be listed twice.
	displaced []*Task
	// arrived are those that their destinations count already.
	arrived map[*Task]bool
	// trial is a buffer for a copy of all.
	trial []hostRoom
	// backups are the candidates of the last trial, as they are in all. A host whose tasks the first few could
	// take need not be looked at again while those stay as they are, since further candidates only add room.
	backups []*hostRoom
}

// newHostRooms counts a task that moves between two staying hosts on both. It counts no arrivals on a leaver,
// which may be nil.
func (p *pool) newHostRooms(leaver *Host) *hostRooms {
	view := p.reserve.view
	routes := view.plannedRoutes()
	rooms := &hostRooms{
		pool: p, all: make([]hostRoom, 0, p.staying), places: make([]int32, len(p.parts)),
		routed: maps.Clone(routes.ofTask),
	}
	if leaver != nil {
		rooms.spared = leaver.Name
	}
	for _, m := range p.listed {
		if p.keeps(m) {
			rooms.all = append(rooms.all, m.hostRoom())
			rooms.places[m.place] = int32(len(rooms.all))
		} else {
			rooms.displaced = append(rooms.displaced, view.unroutedOf(m.hostTasks)...)
		}
	}
	for host := range routes.atHost {
		if to := rooms.find(rooms.all, host); to != nil && host != rooms.spared {
			to.expect(view.withInbound(host, to.taskSums))
		} else {
			rooms.displaced = view.appendInbound(rooms.displaced, host)
		}
	}
	for task, to := range p.moves {
		if rooms.routed[task] != to {
			rooms.displaced = appendIfMoving(rooms.displaced, view.Task(task), to)
		}
	}
	for _, task := range view.tasksOn("").list() {
		if p.expects(task, rooms.destinationOf(task.Name)) {
			rooms.displaced = append(rooms.displaced, task)
		}
	}
	rooms.spreadObserved()
	return rooms
}

// spreadObserved counts, for good, the displaced tasks that are [pool.isOnObservedOff] and find room. A host
// with no tasks takes none.
func (rooms *hostRooms) spreadObserved() {
	over := spread{hosts: len(rooms.all)}
	rooms.displaced = slices.DeleteFunc(rooms.displaced, func(task *Task) bool {
		if !rooms.pool.isOnObservedOff(task) || rooms.destinationOf(task.Name) != "" {
			return false
		}
		return over.place(task, func(at int) bool {
			to := &rooms.all[at]
			if to.restartable == 0 || to.host.Name == rooms.spared || !to.canTake(task) {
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

// appendTasksOf adds those of a host's tasks that would need another host without it.
func (rooms *hostRooms) appendTasksOf(tasks []*Task, host *Host) []*Task {
	for _, task := range rooms.pool.reserve.view.tasksOn(host.Name).list() {
		if restarts(task) || rooms.destinationOf(task.Name) != "" {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// find returns a host's entry in a list that is all or a copy of it, or nil if the host does not stay.
func (rooms *hostRooms) find(list []hostRoom, host string) *hostRoom {
	m := rooms.pool.memberOf(host)
	if m == nil || rooms.places[m.place] == 0 {
		return nil
	}
	if found := &list[rooms.places[m.place]-1]; !found.gone {
		return found
	}
	return nil
}

// destinationOf returns where a booked or running plan sends a task, or "".
func (rooms *hostRooms) destinationOf(task string) string {
	return cmp.Or(rooms.pool.moves[task], rooms.routed[task])
}

// hasArrived reports whether a task's destination counts it already.
func (rooms *hostRooms) hasArrived(task *Task) bool {
	to := rooms.routed[task.Name]
	if to == "" || to == rooms.spared || to != rooms.destinationOf(task.Name) || task.Host == "" || task.Host == to {
		return rooms.arrived[task]
	}
	return rooms.find(rooms.all, to) != nil
}

// followMove follows the booking of a move, which the pool has yet to note. It reports whether it could.
func (rooms *hostRooms) followMove(name, to string) bool {
	task := rooms.pool.reserve.view.Task(name)
	changes := rooms.pool.moves[name] != "" || rooms.routed[name] != "" && rooms.routed[name] != to
	if changes || task != nil && (task.Host == "" || task.Host == to) {
		return false
	}
	rooms.displaced = appendIfMoving(rooms.displaced, task, to)
	return true
}

// followLeave follows a staying host that is now leaving. It reports whether it could.
func (rooms *hostRooms) followLeave(host *Host) bool {
	leaver := rooms.find(rooms.all, host.Name)
	if leaver.hasArrivals {
		return false
	}
	leaver.gone = true
	rooms.displaced = rooms.appendTasksOf(rooms.displaced, host)
	return true
}

// countArrivals counts, for good, each displaced task that is booked to go to a host other than the leaver.
func (rooms *hostRooms) countArrivals(leaver *Host) {
	rooms.displaced = slices.DeleteFunc(rooms.displaced, func(task *Task) bool {
		if rooms.hasArrived(task) {
			return true
		}
		to := rooms.find(rooms.all, rooms.destinationOf(task.Name))
		if to == nil || leaver != nil && to.host.Name == leaver.Name {
			return false
		}
		to.take(task)
		to.hasArrivals = true
		put(&rooms.arrived, task, true)
		return true
	})
}

// areAmple answers for [pool.hasAmpleRoom]. It is unsure if the leaver has arrivals, which have been counted for good.
func (rooms *hostRooms) areAmple(leaver *Host, intended map[string]string) (ample, sure bool) {
	rooms.countArrivals(leaver)
	rooms.trial = append(rooms.trial[:0], rooms.all...)
	for i := range rooms.trial {
		rooms.trial[i].ownSums = false
	}
	displaced := slices.Clone(rooms.displaced)
	if leaver != nil && rooms.pool.stays(leaver) {
		left := rooms.find(rooms.trial, leaver.Name)
		if left.hasArrivals {
			return false, false
		}
		left.gone = true
		displaced = rooms.appendTasksOf(displaced, leaver)
	}
	for name, to := range intended {
		if rooms.destinationOf(name) == "" {
			displaced = appendIfMoving(displaced, rooms.pool.reserve.view.Task(name), to)
		}
	}
	displaced = slices.DeleteFunc(displaced, rooms.hasArrived)
	slices.SortFunc(displaced, byOrder)

	candidates := roomiest(rooms.trial)
	for _, task := range slices.Compact(displaced) {
		to := rooms.find(rooms.trial, cmp.Or(rooms.destinationOf(task.Name), intended[task.Name]))
		if to == nil {
			to = firstThatCanTake(task, candidates)
		}
		if to == nil {
			return false, true
		}
		to.take(task)
	}
	return rooms.anyCouldBeLost(candidates), true
}

// anyCouldBeLost reports whether some candidates have room for the tasks of whichever host of the trial is lost.
func (rooms *hostRooms) anyCouldBeLost(candidates []*hostRoom) bool {
	rooms.renewBackups(candidates)
	for i := range rooms.trial {
		tried, kept := &rooms.trial[i], &rooms.all[i]
		if tried.gone {
			continue
		}
		if !tried.ownSums { // it has taken no task in this trial
			if !kept.covered {
				kept.backupsNeeded, kept.covered = kept.candidatesNeeded(rooms.backups)
			}
			if kept.covered {
				continue
			}
		}
		if _, enough := tried.candidatesNeeded(candidates); !enough {
			return false
		}
	}
	return true
}

// renewBackups keeps the backups up to the first that has changed or is no candidate any more, and adds the other
// candidates. Plans empty the roomiest hosts first, so those come last.
func (rooms *hostRooms) renewBackups(candidates []*hostRoom) {
	intact := 0
	for _, backup := range rooms.backups {
		isUnchanged := func(candidate *hostRoom) bool { return candidate.host == backup.host && candidate.isBackup }
		if !slices.ContainsFunc(candidates, isUnchanged) {
			break
		}
		intact++
	}
	for _, backup := range rooms.backups[intact:] {
		backup.isBackup = false
	}
	rooms.backups = rooms.backups[:intact]
	for i := range rooms.all {
		if rooms.all[i].backupsNeeded > intact {
			rooms.all[i].covered = false
		}
	}
	for _, candidate := range slices.Backward(candidates) {
		if kept := rooms.find(rooms.all, candidate.host.Name); !kept.isBackup && !candidate.ownSums {
			kept.isBackup = true
			rooms.backups = append(rooms.backups, kept)
		}
	}
}
