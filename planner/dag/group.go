package dag

import "slices"

// timing is a task's place in an ideal schedule with mean times and a node for every task.
type timing struct {
	// favourite is the parent whose data would arrive last, or nil for an entry.
	favourite                           *edge
	earliestEnd, latestStart, latestEnd float64
}

func (in *instance) timings() []timing {
	times := make([]timing, len(in.tasks))
	for _, v := range in.byRank {
		var last, secondLast float64
		for i := range in.tasks[v].parents {
			parent := &in.tasks[v].parents[i]
			at := times[parent.task].earliestEnd + parent.meanSeconds
			if i == 0 || at > last+tolerance {
				times[v].favourite, last, at = parent, at, last
			}
			secondLast = max(secondLast, at)
		}
		if favourite := times[v].favourite; favourite != nil {
			times[v].earliestEnd = max(times[favourite.task].earliestEnd, secondLast)
		}
		times[v].earliestEnd += in.tasks[v].meanSeconds
	}
	for _, v := range slices.Backward(in.byRank) {
		end := times[v].earliestEnd
		for i, child := range in.tasks[v].children {
			due := times[child.task].latestStart
			if times[child.task].favourite.task != v {
				due -= child.meanSeconds
			}
			if i == 0 || due < end {
				end = due
			}
		}
		times[v].latestEnd, times[v].latestStart = end, end-in.tasks[v].meanSeconds
	}
	return times
}

// groups returns chains of favourite parents, each of which is to share a node. A parent that is
// already in a chain is copied if its data would otherwise come late, and the copy's energy less
// that of the transfer is at most copyJoules.
func (in *instance) groups(copyJoules float64) [][]int {
	times := in.timings()
	grouped := make([]bool, len(in.tasks))
	worthCopying := func(v int, parent *edge) bool {
		late := times[v].latestStart-times[parent.task].latestEnd < parent.meanSeconds-tolerance
		joules := in.tasks[parent.task].mean(in.busyWatts) - in.problem.LinkWatts*parent.meanSeconds
		return late && joules <= copyJoules+tolerance
	}
	var groups [][]int
	for _, v := range slices.Backward(in.orderBy(in.heights(0))) {
		if grouped[v] {
			continue
		}
		var group []int
		barred := make([]bool, len(in.nodes))
		for in.tasks[v].narrow(barred) {
			group, grouped[v] = append(group, v), true
			parent := times[v].favourite
			if parent == nil || grouped[parent.task] && !worthCopying(v, parent) {
				break
			}
			v = parent.task
		}
		groups = append(groups, group)
	}
	return groups
}

// narrow bars the nodes that cannot run the task, and reports whether any is left.
func (t *task) narrow(barred []bool) bool {
	for n, on := range t.on {
		barred[n] = barred[n] || on.seconds == never
	}
	return slices.Contains(barred, false)
}
