package knowledge

import (
	"iter"
	"slices"
	"strings"
	"time"
)

// TaskState is where a task is in its life.
type TaskState string

// The states of a task.
const (
	TaskWaiting  TaskState = "waiting" // on no host
	TaskStopped  TaskState = "stopped" // installed, but not running
	TaskRunning  TaskState = "running"
	TaskFinished TaskState = "finished" // the knowledge base forgets it
)

// Reservation is what a task asks for.
type Reservation struct {
	// MIPS is the most that it can use, over all its cores.
	MIPS MIPS `json:"mips"`
	// Cores is how many it can keep busy at once.
	Cores  int       `json:"cores"`
	Memory Megabytes `json:"memory_mb"`
}

// Task is a unit of work that can be placed and moved, such as a virtual machine or a pod.
type Task struct {
	Name string `json:"name,omitzero"`
	// Order counts tasks as they were first reported.
	Order int `json:"order,omitzero"`
	Reservation
	// Uses is what it holds of the resources other than memory.
	Uses   Amounts           `json:"uses,omitzero"`
	Labels map[string]string `json:"labels,omitzero"`
	State  TaskState         `json:"state,omitzero"`
	// Host is where it is installed, and Target where it is being copied to. Either may be empty.
	Host   string `json:"host,omitzero"`
	Target string `json:"target,omitzero"`
	// Migration is what a sensor last said of one.
	Migration Migration `json:"migration,omitzero"`
	// StartBy is zero unless the task may wait, and Runtime unless it is expected to end.
	StartBy time.Time `json:"start_by,omitzero"`
	Runtime Seconds   `json:"runtime,omitzero"`

	// traits is nil for a task with no labels or amounts, and for one that no view has made.
	traits *traits
}

// Task returns a task, or nil.
func (v *View) Task(name string) *Task { return v.tasks.get(name) }

// Tasks lists the tasks by name.
func (v *View) Tasks() iter.Seq[*Task] { return v.tasks.all() }

// TasksInOrder lists the tasks as they were first reported. It is valid until the next record, and must not be changed.
func (v *View) TasksInOrder() []*Task { return v.tasksInOrder }

// PlaceOfTask returns a task's index in [View.TasksInOrder], or false if there is no such task.
func (v *View) PlaceOfTask(name string) (int, bool) {
	task := v.Task(name)
	if task == nil {
		return 0, false
	}
	return slices.BinarySearchFunc(v.tasksInOrder, task, byOrder)
}

func byOrder(a, b *Task) int {
	if a.Order != b.Order {
		return a.Order - b.Order
	}
	return strings.Compare(a.Name, b.Name)
}

// relist puts a task's new row in tasksInOrder, or takes a finished one out.
func (v *View) relist(task *Task) {
	at, listed := slices.BinarySearchFunc(v.tasksInOrder, task, byOrder)
	switch finished := task.State == TaskFinished; {
	case listed && finished:
		v.tasksInOrder = slices.Delete(v.tasksInOrder, at, at+1)
	case listed:
		v.tasksInOrder[at] = task
	case !finished:
		v.tasksInOrder = slices.Insert(v.tasksInOrder, at, task)
	}
}

// usageOf returns a task's last sample, if it has had one.
func (v *View) usageOf(task string) (used MIPS, sampled bool) {
	if row := v.tasks.byKey[task]; row != nil {
		return row.usage, row.sampled
	}
	return 0, false
}

// setUsage ignores a task that is not known.
func (v *View) setUsage(task string, used MIPS) {
	if row := v.tasks.byKey[task]; row != nil {
		row.usage = used
		row.sampled = true
	}
}

// allUsage yields the last samples, by the task's name.
func (v *View) allUsage(yield func(string, MIPS) bool) {
	for task := range v.Tasks() {
		used, sampled := v.usageOf(task.Name)
		if sampled && !yield(task.Name, used) {
			return
		}
	}
}

// TaskCount returns how many tasks are known.
func (v *View) TaskCount() int { return v.tasks.size() }

// TasksAt lists, by name, the tasks that are installed on a host or on their way there.
func (v *View) TasksAt(host string) []*Task {
	if host == "" {
		return nil
	}
	held := v.tasksOn(host)
	tasks := slices.Concat(held.list(), held.arrivals())
	slices.SortFunc(tasks, func(a, b *Task) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(tasks)
}
