package knowledge

import (
	"iter"
	"time"
)

// Facts is what the monitor has learnt of the cluster, as of the record's time.
type Facts struct {
	Sensors []Sensor    `json:"sensors,omitempty"`
	Hosts   []HostFact  `json:"hosts,omitempty"`
	Tasks   []TaskFact  `json:"tasks,omitempty"`
	Loads   []LoadFact  `json:"loads,omitempty"`
	Usage   []UsageFact `json:"usage,omitempty"`
	Power   []PowerFact `json:"power,omitempty"`
	Nodes   []NodeFact  `json:"nodes,omitempty"`
	Jobs    []JobFact   `json:"jobs,omitempty"`
	Queues  []QueueFact `json:"queues,omitempty"`
	// Reports end the steps that outlast their effectors' answers.
	Reports       []Result           `json:"reports,omitempty"`
	WorkflowTasks []WorkflowTaskFact `json:"workflow_tasks,omitempty"`
	Workflows     []WorkflowFact     `json:"workflows,omitempty"`
	Networks      []Network          `json:"networks,omitempty"`
	Links         []Link             `json:"links,omitempty"`

	FPGAs          []FPGA          `json:"fpgas,omitempty"`
	Configurations []Configuration `json:"configurations,omitempty"`
	FPGATasks      []FPGATaskFact  `json:"fpga_tasks,omitempty"`

	// Tariff replaces the one known, unless it is nil.
	Tariff Tariff `json:"tariff,omitempty"`
}

// Empty reports whether there are no facts.
func (f *Facts) Empty() bool {
	return len(f.Sensors)+len(f.Hosts)+len(f.Tasks)+len(f.Loads)+len(f.Usage)+len(f.Power)+len(f.Tariff)+
		len(f.Nodes)+len(f.Jobs)+len(f.Queues)+len(f.FPGAs)+len(f.Configurations)+len(f.FPGATasks)+
		len(f.Reports)+len(f.WorkflowTasks)+len(f.Workflows)+len(f.Networks)+len(f.Links) == 0
}

// Kind implements [Body].
func (*Facts) Kind() Kind { return KindFacts }

// Sensor is a source that has sent events of a type.
type Sensor struct {
	Source string `json:"source,omitempty"`
	Type   string `json:"type"`
}

// HostFact adds or updates a host. A zero field leaves what is known as it is.
type HostFact struct {
	Name     string            `json:"name"`
	State    HostState         `json:"state,omitempty"`
	Speed    float64           `json:"speed,omitempty"`
	Hardware *Hardware         `json:"hardware,omitempty"`
	Labels   map[string]string `json:"labels,omitzero"`
	Capacity Amounts           `json:"capacity,omitzero"`
	// PowerOnly says that the state [HostOn] means only that the host has power. It may still be booting.
	PowerOnly   bool         `json:"power_only,omitempty"`
	Calibration *Calibration `json:"calibration,omitempty"`
}

// TaskFact adds, updates or, when finished, removes a task. State, Host and Migration always replace
// what is known; another zero field leaves it as it is.
type TaskFact struct {
	Name        string            `json:"name"`
	State       TaskState         `json:"state"`
	Host        string            `json:"host,omitempty"`
	Reservation Reservation       `json:"reservation,omitzero"`
	Uses        Amounts           `json:"uses,omitzero"`
	Labels      map[string]string `json:"labels,omitzero"`
	// StartWithin is how long the task may wait from now on, and Runtime how long it is expected to run.
	StartWithin Seconds   `json:"start_within_s,omitempty"`
	Runtime     Seconds   `json:"runtime_s,omitempty"`
	Migration   Migration `json:"migration,omitzero"`
}

// LoadFact is a host's mean load since its last sample.
type LoadFact struct {
	Host string `json:"host"`
	// Percent is demand over capacity at full speed. It passes 100 when demand goes unmet.
	Percent float64 `json:"percent"`
	// Watts is 0 where nothing measures it.
	Watts Watts `json:"watts,omitempty"`
}

// UsageFact is a task's mean demand since its last sample.
type UsageFact struct {
	Task string `json:"task"`
	MIPS MIPS   `json:"mips"`
}

// PowerFact is what a host draws, from a meter that does not know its load.
type PowerFact struct {
	Host  string `json:"host"`
	Watts Watts  `json:"watts"`
}

// SampleLife is how long a sample or a report speaks for its subject. After that it is unknown.
const SampleLife = 15 * time.Minute

// Power is the latest reading of a host's meter.
type Power struct {
	Watts Watts     `json:"watts"`
	Time  time.Time `json:"time"`
}

// Power returns a host's latest watts, whether they came alone or with a load. It is zero if there are none.
func (v *View) Power(host string) Power { return v.power[host] }

// Load is a host's latest sample.
type Load struct {
	LoadFact
	Time time.Time `json:"time,omitzero"`
}

// Load returns a host's latest sample, if it has sent one.
func (v *View) Load(host string) (Load, bool) {
	load, ok := v.loads[host]
	return load, ok
}

// Sampled lists, in no order, the hosts that have sent a load or watts, with the time of the latest.
func (v *View) Sampled() iter.Seq2[string, time.Time] {
	return func(yield func(string, time.Time) bool) {
		for host, load := range v.loads {
			latest := load.Time
			if power := v.power[host]; power.Time.After(latest) {
				latest = power.Time
			}
			if !yield(host, latest) {
				return
			}
		}
		for host, power := range v.power {
			if _, listed := v.loads[host]; !listed && !yield(host, power.Time) {
				return
			}
		}
	}
}

// Sensors lists the sensors heard from, by type and source.
func (v *View) Sensors() iter.Seq[*Sensor] { return v.sensors.all() }
