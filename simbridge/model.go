package simbridge

import "github.com/mapek-project/mapek/knowledge"

// Model is a working copy of the cluster. Read its hosts and tasks freely, and change them only
// through [Model.Apply].
type Model struct {
	// Hosts and Tasks are in the order in which they were first reported.
	Hosts []*Host
	Tasks []*Task
	// Live says whether tasks can move while they run. Otherwise a move stops them.
	Live bool
	// Migrations are the limits that make live moves queue.
	Migrations knowledge.MigrationLimits
	// Startup is how long a task that was stopped takes to be ready again, unless its label says.
	Startup knowledge.Seconds

	hosts map[string]*Host
	// tasks is nil until one is asked for by name, which most rounds never do.
	tasks   map[string]*Task
	history []applied
	// services are by name, and tasksAdded is the order of the next task.
	services   map[string]*service
	tasksAdded int
	// listings counts the calls of [Model.FirstReplicas].
	listings int
}

// Host is a host as it will be once every plan has run.
type Host struct {
	Name string
	*knowledge.Hardware
	// Allocatable is what its tasks may hold of the resources other than memory.
	Allocatable knowledge.Amounts
	Labels      map[string]string
	// Tolerations are the labels that a task needs here, one for each taint. If it is nil, [NewModel]
	// reads them and a nil Allocatable from the labels.
	Tolerations []string
	// Unusable says why nothing may be planned on the host, or is empty.
	Unusable string
	// Undescribed says that no sensor has reported its hardware, so that Hardware is a stand-in.
	Undescribed bool
	// Protected says that it must stay on.
	Protected bool
	// Drawing says that it draws more than off power now, whatever it will do.
	Drawing bool
	// Tasks are those that will be on it.
	Tasks []*Task
	Outlook

	// free is the count that [Host.Free] keeps, and booked that of [Host.Booked] if bookedKnown.
	free        knowledge.Resources
	booked      float64
	bookedKnown bool
	// grouped are those of its tasks that must be apart from some others, if groupedKnown.
	grouped      []*Task
	groupedKnown bool
	// size is its [Host.Whole], and is replaced when that changes.
	size *knowledge.Resources
	// summed says that the outlook has the sums over its tasks, at the speed summedAt.
	summed   bool
	summedAt float64
}

// Outlook is the part of a host that changes alter.
type Outlook struct {
	On bool
	// SoftCordoned says that its scheduler uses it last.
	SoftCordoned bool
	// ReadyIn is how long it still needs to boot.
	ReadyIn knowledge.Seconds
	Step    knowledge.Frequency
	// Demand and Held are the sums over its tasks.
	Demand Demand
	Held   knowledge.Megabytes
	// throttled is the demand that goes unmet because single cores are too slow for their task.
	throttled knowledge.MIPS
}

// Task is a task as it will be once every plan has run.
type Task struct {
	Name string
	knowledge.Reservation
	// Uses is what it holds of the resources other than memory.
	Uses   knowledge.Amounts
	Labels map[string]string
	Demand Demand
	// Latest is its last sample, or its reservation before the first.
	Latest knowledge.MIPS
	// Pinned says why it may not be placed or moved now, or is empty.
	Pinned string
	// Host is nil while it waits for one.
	Host *Host
	// Constraints may be nil, for [NewModel] to read them from the labels.
	*knowledge.Constraints

	// order is its place among all the tasks that the model has had.
	order int
	// service is nil unless it is a replica.
	service *service
	// share is the last answer of [Task.ShareOf], for a host of the size sharedIn.
	share    float64
	sharedIn *knowledge.Resources
}

// NewModel returns a model of hosts, and of tasks whose Host is one of them or nil.
// One that lists no amounts gets those that its labels state.
func NewModel(hosts []*Host, tasks []*Task) *Model {
	m := &Model{Hosts: hosts, hosts: make(map[string]*Host, len(hosts)), services: map[string]*service{}}
	for _, host := range hosts {
		m.hosts[host.Name] = host
		host.readLabels()
		host.noteSize(nil)
	}
	revision := m.Revise()
	for _, task := range tasks {
		revision.AddTask(task)
	}
	revision.Finish()
	return m
}

// Host returns a host, or nil.
func (m *Model) Host(name string) *Host { return m.hosts[name] }

// Task returns a task, or nil.
func (m *Model) Task(name string) *Task {
	if m.tasks == nil {
		m.tasks = make(map[string]*Task, len(m.Tasks))
		for _, task := range m.Tasks {
			m.tasks[task.Name] = task
		}
	}
	return m.tasks[name]
}

// with returns the host's outlook if it took a task.
func (h *Host) with(task *Task) Outlook {
	o := h.Outlook
	o.Demand = o.Demand.Plus(task.Demand)
	o.Held += task.Memory
	o.throttled += h.Throttles(task, o.Step.Speed)
	return o
}

// without returns the host's outlook if one of its tasks left.
func (h *Host) without(task *Task) Outlook {
	o := h.Outlook
	o.Demand = o.Demand.Minus(task.Demand)
	o.Held -= task.Memory
	o.throttled = max(o.throttled-h.Throttles(task, o.Step.Speed), 0)
	return o
}

// At returns the host's outlook at another frequency.
func (h *Host) At(frequency knowledge.Frequency) Outlook {
	o := h.Outlook
	o.Step = frequency
	o.throttled = 0
	for _, task := range h.Tasks {
		o.throttled += h.Throttles(task, frequency.Speed)
	}
	return o
}

// Delivers returns the most that the host's cores can give one task at a speed.
func (h *Host) Delivers(task *Task, speed float64) knowledge.MIPS {
	return h.CoreMIPS * knowledge.MIPS(float64(min(max(task.Cores, 1), h.Cores))*speed)
}

// Throttles returns the demand that a task cannot get from its cores, however idle the host.
func (h *Host) Throttles(task *Task, speed float64) knowledge.MIPS {
	most := h.Delivers(task, speed)
	if task.MIPS <= most {
		return 0
	}
	return task.Demand.Above(most) - task.Demand.Above(task.MIPS)
}

// Rate is what a host costs each second.
type Rate struct {
	Watts    knowledge.Watts
	Unserved knowledge.MIPS
}

// Rate returns what the host costs with an outlook.
func (h *Host) Rate(o Outlook) Rate {
	if !o.On {
		return Rate{Watts: h.OffWatts, Unserved: o.Demand.Mean}
	}
	rate := o.Demand.On(h.Capacity(o.Step.Speed), o.Step.Curve)
	rate.Unserved += o.throttled
	return rate
}
