package knowledge

import (
	"cmp"
	"slices"
)

// hostRoom is the room that is left on a staying host, as [pool.hasAmpleRoom] estimates it from sums of tasks.
type hostRoom struct {
	host *Host
	// Its sums and what it has free are shared, unless ownSums says otherwise.
	*taskSums
	ownSums bool
	free    Resources
	// room is the free share of its scarcest resource.
	room float64
	// hasArrivals says that it counts a task that a booked move brings, and gone that it is leaving after all.
	hasArrivals, gone bool
	// isBackup says that it is among the backups of its [hostRooms]. covered says that the first backupsNeeded
	// of those could take all its tasks. Both become false when it takes a task.
	isBackup, covered bool
	backupsNeeded     int
}

// hostRoom returns the room on a host with only its own tasks. It is cached until the host or its tasks change.
func (m *member) hostRoom() hostRoom {
	if installed := m.hostTasks.summed(); m.ownRoom.host != m.host || m.ownRoom.taskSums != installed {
		m.ownRoom = hostRoom{host: m.host}
		m.ownRoom.count(installed)
		m.ownRoom.room = m.ownRoom.roomLeft()
	}
	return m.ownRoom
}

func (r *hostRoom) whole() Resources {
	return Resources{Memory: r.host.Hardware.MemoryLimit(), Named: r.host.Capacity}
}

func (r *hostRoom) roomLeft() float64 { return 1 - r.held.ShareOf(r.whole()) }

// count replaces the tasks that are counted on the host.
func (r *hostRoom) count(tasks *taskSums) {
	r.taskSums = tasks
	r.free = r.whole()
	r.free.Named = slices.Clone(r.free.Named)
	r.free.Take(tasks.held)
}

// expect counts the host's own tasks together with some that are to come.
func (r *hostRoom) expect(all *taskSums) {
	r.count(all)
	r.hasArrivals = true
}

func (r *hostRoom) canTake(task *Task) bool {
	return task.Needs().Fits(r.free) && admits(r.host, task) && !overlap(task.Constraints().groups, r.groups)
}

// hasAmpleRoom reports whether it is plain that the pool, without a host which may be nil, has room for all its
// tasks and could then lose any one host. It takes each of a host's tasks to be as large as the largest, and so
// looks only at hosts. If that leaves doubt, every task has to be packed.
func (p *pool) hasAmpleRoom(leaver *Host, intended map[string]string) bool {
	if !p.reserve.delegated || p.packed != nil || len(p.reserve.orphans) > 0 || p.staying <= maxCandidates {
		return false
	}
	if p.hostRooms != nil {
		if ample, sure := p.hostRooms.areAmple(leaver, intended); sure {
			return ample
		}
	}
	p.hostRooms = p.newHostRooms(leaver)
	// A new estimate counts no arrivals on the leaver, so its answer is sure.
	ample, _ := p.hostRooms.areAmple(leaver, intended)
	return ample
}

// roomiest returns the [maxCandidates] hosts that have the most room, in that order.
func roomiest(hostRooms []hostRoom) []*hostRoom {
	best := make([]*hostRoom, 0, maxCandidates+1)
	for i := range hostRooms {
		r := &hostRooms[i]
		if r.gone || len(best) == maxCandidates && r.room <= best[maxCandidates-1].room {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, r.room, func(other *hostRoom, room float64) int {
			return cmp.Compare(room, other.room)
		})
		best = slices.Insert(best, at, r)
		best = best[:min(len(best), maxCandidates)]
	}
	return best
}

// firstThatCanTake returns the first of some hosts that can take a task, or nil.
func firstThatCanTake(task *Task, candidates []*hostRoom) *hostRoom {
	for _, r := range candidates {
		if r.canTake(task) {
			return r
		}
	}
	return nil
}

func (r *hostRoom) take(task *Task) {
	if !r.ownSums {
		r.free.Named = slices.Clone(r.free.Named)
		r.taskSums = r.clone()
		r.ownSums = true
	}
	r.free.Take(task.Needs())
	r.add(task)
	r.isBackup = false
	r.covered = false
}

// candidatesNeeded returns how far down a list of candidates a host's tasks would reach, if each were as large
// as the largest, and whether the list is long enough.
func (r *hostRoom) candidatesNeeded(candidates []*hostRoom) (count int, enough bool) {
	lacking := float64(r.restartable)
	if r.crowded && lacking > 0 {
		return 0, false
	}
	for _, candidate := range candidates {
		if lacking <= 0 {
			break
		}
		count++
		if candidate.host == r.host || !r.largest.Fits(candidate.free) {
			continue
		}
		if places := float64(int64(r.largest.TimesIn(candidate.free))); places > 0 && candidate.admitsAll(r.taskSums) {
			lacking -= places
		}
	}
	return count, lacking <= 0
}

// admitsAll reports whether nothing but room could keep any of some tasks off the host.
func (r *hostRoom) admitsAll(others *taskSums) bool {
	isBarred := func(sample kindSample) bool { return sample.restarts && !admits(r.host, sample.task) }
	return !slices.ContainsFunc(others.kinds, isBarred) && !overlap(others.groups, r.groups)
}
