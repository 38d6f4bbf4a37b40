package knowledge

import (
	"slices"
	"unique"
)

// tenancy is the tasks that are installed on one host, with the sums that a [Reserve] needs of them.
// The view keeps it up to date, so that a look at the reserve need not visit every task.
type tenancy struct {
	// tasks are in the order in which they were first reported.
	tasks []*Task
	// incoming are the tasks that have the host as their target.
	incoming []*Task
	// sums, and the list of [View.unroutedOf], are nil until they are asked for, and after a change.
	sums     *tenantSums
	unrouted []*Task
}

// tenantSums sums up some tasks.
type tenantSums struct {
	reserved MIPS
	held     Resources
	// groups are those that their [LabelApart] names. crowded says that two tasks share one.
	groups  []string
	crowded bool
	// guests counts those that would be restarted elsewhere. largest is the most that any of those needs of
	// each resource.
	guests  int
	largest Resources
	kinds   []kindSample
}

// kindSample is the first of the tasks of one kind.
type kindSample struct {
	task *Task
	kind unique.Handle[string]
	// restarts says that some task of the kind would be restarted elsewhere.
	restarts bool
}

func (s *tenantSums) add(task *Task) {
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
		s.guests++
		s.largest.raiseTo(task.Needs())
	}
}

func (s *tenantSums) clone() *tenantSums {
	copied := *s
	copied.held.Named = slices.Clone(s.held.Named)
	copied.largest.Named = slices.Clone(s.largest.Named)
	copied.groups = slices.Clip(s.groups)
	copied.kinds = slices.Clone(s.kinds)
	return &copied
}

func sumsOf(tasks []*Task) *tenantSums {
	sums := new(tenantSums)
	for _, task := range tasks {
		sums.add(task)
	}
	return sums
}

// tenancyOf returns that of a host or, for "", of the tasks that are on none. It may be nil if there are none.
func (v *View) tenancyOf(host string) *tenancy {
	if v.tenancies == nil {
		v.tenancies = map[string]*tenancy{}
		for _, task := range v.tasksInOrder {
			v.moveTenant(nil, task)
		}
	}
	return v.tenancies[host]
}

// list returns the tasks, until the next record. A nil tenancy has none.
func (t *tenancy) list() []*Task {
	if t == nil {
		return nil
	}
	return slices.Clip(t.tasks)
}

// arrivals returns the tasks that are on their way to the host, until the next record.
func (t *tenancy) arrivals() []*Task {
	if t == nil {
		return nil
	}
	return slices.Clip(t.incoming)
}

var noTenants = &tenantSums{}

// summed returns the sums, which must not be changed.
func (t *tenancy) summed() *tenantSums {
	if t == nil {
		return noTenants
	}
	if t.sums == nil {
		t.sums = sumsOf(t.tasks)
	}
	return t.sums
}

// moveTenant follows the replacement of a task's row, if tenancies are kept. Before is nil for a new task.
func (v *View) moveTenant(before, after *Task) {
	if v.tenancies == nil {
		return
	}
	if before != nil {
		left := v.tenancies[before.Host]
		left.tasks = withoutTask(left.tasks, before)
		left.sums = nil
		left.unrouted = nil
		v.dropVacant(before.Host)
	}
	if before != nil && before.Target != "" {
		target := v.tenancies[before.Target]
		target.incoming = withoutTask(target.incoming, before)
		v.dropVacant(before.Target)
	}
	if after.State == TaskFinished {
		return
	}
	joined := v.openTenancy(after.Host)
	joined.tasks = withTask(joined.tasks, after)
	joined.sums = nil
	joined.unrouted = nil
	if after.Target != "" {
		target := v.openTenancy(after.Target)
		target.incoming = withTask(target.incoming, after)
	}
}

// openTenancy returns a host's tenancy, and begins one if it has none.
func (v *View) openTenancy(host string) *tenancy {
	if v.tenancies[host] == nil {
		v.tenancies[host] = new(tenancy)
	}
	return v.tenancies[host]
}

func (v *View) dropVacant(host string) {
	if t := v.tenancies[host]; len(t.tasks) == 0 && len(t.incoming) == 0 {
		delete(v.tenancies, host)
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
