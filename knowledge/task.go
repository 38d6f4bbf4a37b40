package knowledge

import "iter"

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
	Name string
	// Order counts tasks as they were first reported.
	Order int
	Reservation
	Labels map[string]string
	State  TaskState
	// Host is where it is installed, and Target where it is being copied to. Either may be empty.
	Host, Target string
}

// Task returns a task, or nil.
func (v *View) Task(name string) *Task { return v.tasks.get(name) }

// Tasks lists the tasks by name.
func (v *View) Tasks() iter.Seq[*Task] { return v.tasks.all() }
