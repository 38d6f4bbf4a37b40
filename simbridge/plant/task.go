package plant

import (
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/workload"
)

type task struct {
	workload.Task
	state  knowledge.TaskState
	demand knowledge.MIPS // in this interval

	// host is where it is installed, and target where it is being copied to. Either may be nil.
	host, target *host
	// copying is the action that ends when the copy does, and copied is that moment.
	copying knowledge.ID
	copied  *timer
	// home is where it last ran or was last moved to. It is nil until it first starts.
	home *host

	// A job counts its work, and knows when it will have done it all at the present pace.
	work meter
	done *timer

	reported taskReport
	changed  bool // it is in the list of changes to report
	// fresh says that the answer to the action that put it in this state has yet to go out.
	fresh bool
}

// is returns an error unless the task is at rest in that state.
func (t *task) is(state knowledge.TaskState) error {
	switch {
	case t.target != nil:
		return fmt.Errorf("task %q is on its way to host %q", t.Name, t.target.Name)
	case t.state != state:
		return fmt.Errorf("task %q is %s, not %s", t.Name, t.state, state)
	}
	return nil
}

func (p *Plant) setTaskState(t *task, state knowledge.TaskState) {
	t.state = state
	p.reports.taskChanged(t)
}

// run gives an installed task its host's processors.
func (p *Plant) run(t *task) {
	t.host.running = append(t.host.running, t)
	p.share(t.host)
	p.setTaskState(t, knowledge.TaskRunning)
}

// halt takes them away.
func (p *Plant) halt(t *task) {
	t.host.running = without(t.host.running, t)
	p.grant(t, 0)
	p.share(t.host)
}

func (t *task) uninstall() {
	t.host.release(t)
	t.host = nil
}

// endMigration takes the load of a migration off its target, which it returns.
func (p *Plant) endMigration(t *task) *host {
	target := t.target
	t.target, target.incoming = nil, without(target.incoming, t)
	p.share(target)
	return target
}

// grant gives a task some MIPS, and returns how much of its demand that serves. A job gets more
// done than it is given, since only its CPU-bound share is slowed.
func (p *Plant) grant(t *task, granted float64) (served float64) {
	if t.Job == nil {
		return granted
	}
	pace := 0.0
	if demand := float64(t.demand); granted > 0 {
		pace = demand / (t.Job.CPUBound*demand/granted + 1 - t.Job.CPUBound)
	}
	if pace != t.work.rate {
		t.work.set(p.now, pace)
		p.agenda.cancel(t.done)
		if pace > 0 {
			left := max(t.Job.Work-t.work.at(p.now), 0)
			t.done = p.agenda.add(p.in(knowledge.Seconds(left/pace)), func() { p.finish(t) })
		}
	}
	return pace
}

func (p *Plant) finish(t *task) {
	if t.target != nil {
		p.agenda.cancel(t.copied)
		p.endMigration(t).release(t)
		p.reports.answer(t.copying, fmt.Errorf("task %q finished before it arrived", t.Name))
	}
	p.halt(t)
	t.uninstall()
	p.setTaskState(t, knowledge.TaskFinished)
	p.demand.set(p.now, max(p.demand.rate-float64(t.demand), 0))
}

// without keeps the order, on which the rounding of a host's load depends.
func without(tasks []*task, t *task) []*task {
	i := slices.Index(tasks, t)
	return slices.Delete(tasks, i, i+1)
}
