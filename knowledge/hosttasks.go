package knowledge

import (
	"slices"
	"unique"
)

// hostTasks holds the tasks that are installed on one host, with the sums that a [Reserve] needs of them.
// The view keeps it up to date, so that a look at the reserve need not visit every task.
type hostTasks struct {
	// tasks are in the order in which they were first reported.
	tasks []*Task
	// incoming are the tasks that have the host as their target.
	incoming []*Task
	// sums, and the list of [View.unroutedOf], are nil until they are asked for, and after a change.
	sums     *taskSums
	unrouted []*Task
}

// taskSums sums up some tasks.
type taskSums struct {
	reserved MIPS
	held     Resources
	// groups are those that their [LabelApart] names. crowded says that two tasks share one.
	groups  []string
	crowded bool
	// restartable counts those that would be restarted elsewhere. largest is the most that any of those
	// needs of each resource.
	restartable int
	largest     Resources
	kinds       []kindSample
}

// kindSample is the first of the tasks of one kind.
type kindSample struct {
	task *Task
	kind unique.Handle[string]
	// restarts says that some task of the kind would be restarted elsewhere.
	restarts bool
}

func (s *taskSums) add(task *Task) {
	constraints := task.Constraints()
	s.reserved += task.MIPS
	s.held.Add(task.Needs())
	s.crowded = s.crowded || overlap(constraints.groups, s.groups)
	s.groups = append(s.groups, constraints.groups...)
	at := slices.IndexFunc(s.kinds, func(sample kindSample) bool { return sample.kind == constraints.kind })
	if at < 0 {
		at = len(s.kinds)
		s.kinds = append(s.kinds, kindSample{task: task, kind: constraints.kind})
	}
	if constraints.restarts {
		s.kinds[at].restarts = true
		s.restartable++
		s.largest.raiseTo(task.Needs())
	}
}

func (s *taskSums) clone() *taskSums {
	copied := *s
	copied.held.Named = slices.Clone(s.held.Named)
	copied.largest.Named = slices.Clone(s.largest.Named)
	copied.groups = slices.Clip(s.groups)
	copied.kinds = slices.Clone(s.kinds)
	return &copied
}

func sumsOf(tasks []*Task) *taskSums {
	sums := new(taskSums)
	for _, task := range tasks {
		sums.add(task)
	}
	return sums
}

// tasksOn returns the tasks of a host or, for "", those that are on no host. It may return nil if there are none.
func (v *View) tasksOn(host string) *hostTasks {
	if v.tasksByHost == nil {
		v.tasksByHost = map[string]*hostTasks{}
		for _, task := range v.tasksInOrder {
			v.reindexTask(nil, task)
		}
	}
	return v.tasksByHost[host]
}

// list returns the tasks, until the next record. A nil hostTasks has none.
func (t *hostTasks) list() []*Task {
	if t == nil {
		return nil
	}
	return slices.Clip(t.tasks)
}

// arrivals returns the tasks that are on their way to the host, until the next record.
func (t *hostTasks) arrivals() []*Task {
	if t == nil {
		return nil
	}
	return slices.Clip(t.incoming)
}

var noTasks = &taskSums{}

// summed returns the sums, which must not be changed.
func (t *hostTasks) summed() *taskSums {
	if t == nil {
		return noTasks
	}
	if t.sums == nil {
		t.sums = sumsOf(t.tasks)
	}
	return t.sums
}

// reindexTask follows the replacement of a task's row, if the index by host is kept. Before is nil for a new task.
func (v *View) reindexTask(before, after *Task) {
	if v.tasksByHost == nil {
		return
	}
	if before != nil {
		left := v.tasksByHost[before.Host]
		left.tasks = withoutTask(left.tasks, before)
		left.sums = nil
		left.unrouted = nil
		v.dropIfEmpty(before.Host)
	}
	if before != nil && before.Target != "" {
		target := v.tasksByHost[before.Target]
		target.incoming = withoutTask(target.incoming, before)
		v.dropIfEmpty(before.Target)
	}
	if after.State == TaskFinished {
		return
	}
	joined := v.ensureHostTasks(after.Host)
	joined.tasks = withTask(joined.tasks, after)
	joined.sums = nil
	joined.unrouted = nil
	if after.Target != "" {
		target := v.ensureHostTasks(after.Target)
		target.incoming = withTask(target.incoming, after)
	}
}

// ensureHostTasks returns a host's entry in the index, and adds one if it has none.
func (v *View) ensureHostTasks(host string) *hostTasks {
	if v.tasksByHost[host] == nil {
		v.tasksByHost[host] = new(hostTasks)
	}
	return v.tasksByHost[host]
}

func (v *View) dropIfEmpty(host string) {
	if t := v.tasksByHost[host]; len(t.tasks) == 0 && len(t.incoming) == 0 {
		delete(v.tasksByHost, host)
	}
}

// withTask and withoutTask keep a list in the order in which its tasks were first reported.
func withTask(tasks []*Task, task *Task) []*Task {
	at, _ := slices.BinarySearchFunc(tasks, task, byOrder)
	return slices.Insert(tasks, at, task)
}

func withoutTask(tasks []*Task, task *Task) []*Task {
	at, _ := slices.BinarySearchFunc(tasks, task, byOrder)
	return slices.Delete(tasks, at, at+1)
}
