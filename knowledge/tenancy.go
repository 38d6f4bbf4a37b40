package knowledge

import "slices"

// tenancy is the tasks that are installed on one host, with the sums that a [Reserve] needs of them.
// The view keeps it up to date, so that a look at the reserve need not visit every task.
type tenancy struct {
	// tasks are in the order in which they were first reported.
	tasks []*Task
	// sums is nil until it is asked for, and after a change.
	sums *tenantSums
}

// tenantSums sums up some tasks.
type tenantSums struct {
	reserved MIPS
	held     Resources
	// groups are the values of [LabelApart] among them. crowded says that two have the same.
	groups  []string
	crowded bool
	// guests counts those that would be restarted elsewhere. largest is the most that any of those needs of
	// each resource, and samples has one of each kind.
	guests  int
	largest Resources
	samples []*Task
}

func (s *tenantSums) add(task *Task) {
	constraints := task.Constraints()
	s.reserved += task.MIPS
	s.held.Add(task.Needs())
	if constraints.Apart != "" {
		s.crowded = s.crowded || slices.Contains(s.groups, constraints.Apart)
		s.groups = append(s.groups, constraints.Apart)
	}
	if !constraints.restarts {
		return
	}
	s.guests++
	s.largest.Memory = max(s.largest.Memory, task.Memory)
	for _, need := range task.Uses {
		s.largest.Named.Set(need.Resource, max(s.largest.Named.Of(need.Resource), need.Quantity))
	}
	sameKind := func(other *Task) bool { return other.Constraints().kind == constraints.kind }
	if !slices.ContainsFunc(s.samples, sameKind) {
		s.samples = append(s.samples, task)
	}
}

func (s *tenantSums) clone() *tenantSums {
	copied := *s
	copied.held.Named = slices.Clone(s.held.Named)
	copied.largest.Named = slices.Clone(s.largest.Named)
	copied.groups = slices.Clip(s.groups)
	copied.samples = slices.Clip(s.samples)
	return &copied
}

func sumsOf(tasks []*Task) *tenantSums {
	sums := new(tenantSums)
	for _, task := range tasks {
		sums.add(task)
	}
	return sums
}

// tenancyOf returns that of a host or, for "", of the tasks that are on none. It is nil if there are no tasks.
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
		at, _ := slices.BinarySearchFunc(left.tasks, before, byOrder)
		left.tasks = slices.Delete(left.tasks, at, at+1)
		left.sums = nil
		if len(left.tasks) == 0 {
			delete(v.tenancies, before.Host)
		}
	}
	if after.State == TaskFinished {
		return
	}
	joined := v.tenancies[after.Host]
	if joined == nil {
		joined = new(tenancy)
		v.tenancies[after.Host] = joined
	}
	at, _ := slices.BinarySearchFunc(joined.tasks, after, byOrder)
	joined.tasks = slices.Insert(joined.tasks, at, after)
	joined.sums = nil
}
