package simbridge

import (
	"slices"

	"github.com/mapek-project/mapek/knowledge"
)

// Revision brings a model up to date with the cluster, at a cost that follows what has changed. The
// result is the model that [NewModel] would give. Until [Revision.Finish], the model must not be read.
type Revision struct {
	model   *Model
	removed bool
}

// Revise takes back every change that was applied to the model, and begins a revision.
func (m *Model) Revise() *Revision {
	m.rewind(0)
	return &Revision{model: m}
}

// SetHost gives one of the model's hosts a new description. Its tasks stay.
// On, SoftCordoned, ReadyIn, Step and Unusable may also be written directly during a revision.
func (*Revision) SetHost(host *Host, described Host) {
	size := host.size
	described.Tasks = host.Tasks
	described.free = host.free
	*host = described
	host.readLabels()
	host.noteSize(size)
}

// AddTask puts a task at the end of the model's list. Its Host is one of the model's, or nil.
func (r *Revision) AddTask(task *Task) {
	m := r.model
	task.order = m.tasksAdded
	m.tasksAdded++
	m.Tasks = append(m.Tasks, task)
	if m.tasks != nil {
		m.tasks[task.Name] = task
	}
	m.enter(task)
}

// SetTask gives one of the model's tasks a new description, under the same name.
func (r *Revision) SetTask(task *Task, described Task) {
	described.order = task.order
	described.readLabels()
	if described.Host != task.Host || described.Service != task.Service {
		r.model.leave(task)
		*task = described
		r.model.enter(task)
		return
	}
	described.service = task.service
	*task = described
	if task.Host != nil {
		task.Host.summed = false
	}
}

// RemoveTask takes one of the model's tasks out.
func (r *Revision) RemoveTask(task *Task) {
	r.model.leave(task)
	delete(r.model.tasks, task.Name)
	task.order = removed
	r.removed = true
}

// removed is the order of a task that has left its model.
const removed = -1

// Finish adds up the tasks of the hosts that have changed.
func (r *Revision) Finish() {
	m := r.model
	if r.removed {
		m.Tasks = slices.DeleteFunc(m.Tasks, func(task *Task) bool { return task.order == removed })
	}
	for _, host := range m.Hosts {
		if !host.summed || host.summedAt != host.Step.Speed {
			host.sum()
		}
	}
}

// enter lists a task with its host and its service.
func (m *Model) enter(task *Task) {
	task.readLabels()
	task.service = nil
	if task.Service != "" {
		task.service = m.services[task.Service]
		if task.service == nil {
			task.service = &service{}
			m.services[task.Service] = task.service
		}
		task.service.count(task, +1)
	}
	if host := task.Host; host != nil {
		at := len(host.Tasks)
		for at > 0 && host.Tasks[at-1].order > task.order {
			at--
		}
		host.Tasks = slices.Insert(host.Tasks, at, task)
		host.summed = false
	}
}

// leave is the inverse of enter.
func (m *Model) leave(task *Task) {
	if task.service != nil {
		task.service.count(task, -1)
		if task.service.tasks == 0 {
			delete(m.services, task.Service)
		}
	}
	if host := task.Host; host != nil {
		at := slices.Index(host.Tasks, task)
		host.Tasks = slices.Delete(host.Tasks, at, at+1)
		host.summed = false
	}
}

// sum works out the host's outlook from nothing, so that no rounding error outlasts a round.
func (h *Host) sum() {
	h.Demand = Demand{}
	h.Held = 0
	h.throttled = 0
	for _, task := range h.Tasks {
		h.Outlook = h.with(task)
	}
	h.forgetCounts()
	h.summed = true
	h.summedAt = h.Step.Speed
}

// noteSize keeps the host's last size, which may be nil, if that still holds.
func (h *Host) noteSize(last *knowledge.Resources) {
	h.size = last
	if last == nil || last.Memory != h.MemoryLimit() || !slices.Equal(last.Named, h.Allocatable) {
		h.size = new(h.Whole())
	}
}

func (h *Host) readLabels() {
	if h.Tolerations != nil {
		return
	}
	h.Tolerations = knowledge.TolerationsFor(h.Labels)
	if h.Allocatable == nil {
		h.Allocatable = knowledge.CapacityIn(h.Labels)
	}
}

func (t *Task) readLabels() {
	if t.Constraints != nil {
		return
	}
	if t.Uses == nil {
		t.Uses = knowledge.UsesIn(t.Labels)
	}
	t.Constraints = knowledge.ConstraintsOf(t.Labels, t.Uses)
}
