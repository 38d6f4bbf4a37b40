package knowledge

import "slices"

// routes says where running plans have still to bring tasks. The view keeps it up to date, so
// that a look at the reserve need not visit every step.
type routes struct {
	// ofTask gives each task's host, and atHost each host's tasks. Neither need be known to the view.
	ofTask map[string]string
	atHost map[string]*inbound
}

// inbound is the tasks that running plans have still to bring to one host.
type inbound struct {
	// names are sorted.
	names []string
	// sums add the named tasks that are on another host to installed, the sums of the host's own. They are nil
	// until they are asked for, and after a change.
	installed, sums *taskSums
}

// plannedRoutes returns the routes, and lists them when they are first needed.
func (v *View) plannedRoutes() *routes {
	if v.routes == nil {
		v.routes = &routes{ofTask: map[string]string{}, atHost: map[string]*inbound{}}
		v.stepsAbout("") // the index must follow the plans from now on
		for plan := range v.Plans() {
			v.redirectTasksOf(plan)
		}
	}
	return v.routes
}

// redirectTasksOf follows the start or the end of a plan, which may be nil.
func (v *View) redirectTasksOf(plan *Plan) {
	if plan == nil || v.routes == nil {
		return
	}
	for i := range plan.Steps {
		if plan.Steps[i].Arrives() != "" {
			v.redirect(plan.Steps[i].Subject)
		}
	}
}

// redirect follows a change to the steps for a task.
func (v *View) redirect(task string) {
	d := v.routes
	if d == nil {
		return
	}
	before, after := d.ofTask[task], v.findDestination(task)
	if before == after {
		return
	}
	if row := v.Task(task); row != nil && v.tasksByHost[row.Host] != nil {
		v.tasksByHost[row.Host].unrouted = nil
	}
	if before != "" {
		d.remove(task, before)
	}
	if after != "" {
		d.add(task, after)
	}
}

// findDestination returns where the first unfinished step for a task brings it, or "".
func (v *View) findDestination(task string) string {
	for _, each := range v.stepsAbout(task) {
		if to := each.step.Arrives(); to != "" && each.step.Subject == task && v.Expects(each.step) {
			return to
		}
	}
	return ""
}

func (d *routes) add(task, host string) {
	d.ofTask[task] = host
	if d.atHost[host] == nil {
		d.atHost[host] = new(inbound)
	}
	coming := d.atHost[host]
	at, _ := slices.BinarySearch(coming.names, task)
	coming.names = slices.Insert(coming.names, at, task)
	coming.sums = nil
}

func (d *routes) remove(task, host string) {
	delete(d.ofTask, task)
	coming := d.atHost[host]
	at, _ := slices.BinarySearch(coming.names, task)
	coming.names = slices.Delete(coming.names, at, at+1)
	coming.sums = nil
	if len(coming.names) == 0 {
		delete(d.atHost, host)
	}
}

// withInbound returns the sums of a host's installed tasks and of those that are to come to it from other hosts.
// They must not be changed.
func (v *View) withInbound(host string, installed *taskSums) *taskSums {
	coming := v.plannedRoutes().atHost[host]
	if coming == nil {
		return installed
	}
	if coming.sums == nil || coming.installed != installed {
		coming.installed = installed
		coming.sums = installed.clone()
		for _, task := range v.appendInbound(nil, host) {
			coming.sums.add(task)
		}
	}
	return coming.sums
}

// appendInbound adds the tasks that are to come to a host from other hosts.
func (v *View) appendInbound(tasks []*Task, host string) []*Task {
	if coming := v.plannedRoutes().atHost[host]; coming != nil {
		for _, name := range coming.names {
			tasks = appendIfMoving(tasks, v.Task(name), host)
		}
	}
	return tasks
}

// unroutedOf returns those of a host's tasks, which may be nil, that would be restarted elsewhere without
// their host, and that no running plan takes off it. The list must not be changed.
func (v *View) unroutedOf(t *hostTasks) []*Task {
	if t == nil {
		return nil
	}
	if t.unrouted == nil {
		t.unrouted = []*Task{}
		for _, task := range t.tasks {
			if to := v.plannedRoutes().ofTask[task.Name]; restarts(task) && (to == "" || to == task.Host) {
				t.unrouted = append(t.unrouted, task)
			}
		}
	}
	return t.unrouted
}

// followTask follows the replacement of a task's row. The routes may be nil.
func (d *routes) followTask(name string) {
	if d == nil {
		return
	}
	if to, moving := d.ofTask[name]; moving {
		d.atHost[to].sums = nil
	}
}
