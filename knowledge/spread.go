package knowledge

import "unique"

// isOnObservedOff reports whether a task is on a host that an observed plan would have switched off, in a pool
// that has more hosts than are tried as candidates. Such tasks never move, and an hour's observed plans leave
// thousands of them. They are [spread] over the whole pool, since they would fill the few candidates.
func (p *pool) isOnObservedOff(task *Task) bool {
	return p.staying > maxCandidates && p.reserve.observedOff[task.Host]
}

// spread gives out tasks to a list of hosts. For each kind of task it goes through the list only once, and from
// the end, since of hosts that are alike the first are emptied first.
type spread struct {
	hosts int
	// next holds, by kind, how many hosts are no longer worth a try.
	next map[unique.Handle[string]]int
}

// place offers a task to some of the hosts, by their indexes, and reports whether one has taken it.
func (s *spread) place(task *Task, takes func(host int) bool) bool {
	kind := task.Constraints().kind
	first := s.next[kind]
	at, end := first, min(first+maxCandidates, s.hosts)
	for at < end && !takes(s.hosts-1-at) {
		at++
	}
	if at != first {
		put(&s.next, kind, at)
	}
	return at < end
}
