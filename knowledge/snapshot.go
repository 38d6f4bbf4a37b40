package knowledge

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/base/largejson"
)

// savedView is a view as a snapshot holds it.
type savedView struct {
	Hosts     []*Host              `json:"hosts,omitempty"`
	Tasks     []*Task              `json:"tasks,omitempty"`
	Sensors   []*Sensor            `json:"sensors,omitempty"`
	Effectors []*Effector          `json:"effectors,omitempty"`
	Rules     []*RuleFile          `json:"rules,omitempty"`
	Symptoms  []*Symptom           `json:"symptoms,omitempty"`
	Requests  []*Request           `json:"requests,omitempty"`
	Plans     []*Plan              `json:"plans,omitempty"`
	Actions   []*Action            `json:"actions,omitempty"`
	History   map[string]*history  `json:"history,omitempty"`
	Loads     map[string]Load      `json:"loads,omitempty"`
	Usage     map[string]MIPS      `json:"usage,omitempty"`
	Power     map[string]Power     `json:"power,omitempty"`
	Occupancy map[string]Occupancy `json:"occupancy,omitempty"`
	Launched  map[string]string    `json:"launched,omitempty"`
	Tariff    Tariff               `json:"tariff,omitempty"`
	Declared  declared             `json:"declared,omitempty"`
	PowerCap  Watts                `json:"power_cap_watts,omitempty"`
	Safety    Safety               `json:"safety,omitzero"`
	Control   control              `json:"control,omitzero"`
	HostsSeen int                  `json:"hosts_seen"`
	TasksSeen int                  `json:"tasks_seen"`
	savedWork
}

// savedWork is what a snapshot holds of batch jobs, FPGAs and workflows.
type savedWork struct {
	Queues    []*Queue          `json:"queues,omitempty"`
	FPGAs     []*FPGA           `json:"fpgas,omitempty"`
	Catalogue []*Configuration  `json:"catalogue,omitempty"`
	Drafts    map[string]*Draft `json:"drafts,omitempty"`
	Network   Network           `json:"network,omitzero"`
	Links     []*Link           `json:"links,omitempty"`
}

// Snapshot returns all that the view holds, as JSON.
func (v *View) Snapshot() ([]byte, error) { return v.saved().Bytes() }

// WriteSnapshot writes what [View.Snapshot] returns, without holding all of it in memory.
func (v *View) WriteSnapshot(to io.Writer) error { return v.saved().Write(to) }

func (v *View) saved() largejson.Value {
	large := largejson.Members{}
	if v.hosts.size() > 0 {
		large["hosts"] = largejson.List(v.hosts.all())
	}
	if v.tasks.size() > 0 {
		large["tasks"] = largejson.List(v.savedTasks)
		large["usage"] = largejson.Pairs(v.allUsage)
	}
	return largejson.Object(large, savedView{
		Sensors:   slices.Collect(v.sensors.all()),
		Effectors: v.listedEffectors,
		Rules:     slices.Collect(v.rules.all()),
		Symptoms:  slices.Collect(v.Symptoms()),
		Requests:  v.latestRequests,
		Plans:     slices.Collect(v.plans.all()),
		Actions:   slices.Collect(v.actions.all()),
		History:   v.history,
		PowerCap:  v.powerCap,
		Loads:     v.loads, Power: v.power, Occupancy: v.occupancy, Launched: v.launched, Tariff: v.tariff,
		Safety: v.safety, Control: v.control, Declared: v.declared, HostsSeen: v.hostsSeen, TasksSeen: v.tasksSeen,
		savedWork: savedWork{
			Queues: slices.Collect(v.Queues()),
			FPGAs:  slices.Collect(v.FPGAs()), Catalogue: slices.Collect(v.Configurations()),
			Drafts: v.drafts, Network: v.network, Links: slices.Collect(v.Links()),
		},
	})
}

// savedTask is a task whose amounts and labels have been encoded already.
type savedTask struct {
	*Task
	Uses   json.RawMessage `json:"uses,omitempty"`
	Labels json.RawMessage `json:"labels,omitempty"`
}

// savedTasks yields the tasks by name, each of which is valid until the next. It encodes the traits that
// many share only once, since those would take most of a snapshot's time.
func (v *View) savedTasks(yield func(*savedTask) bool) {
	encoded := map[*traits]savedTask{}
	var saved savedTask
	for task := range v.tasks.all() {
		var known bool
		saved, known = encoded[task.traits]
		if !known {
			saved = encodeTraits(task)
			encoded[task.traits] = saved
		}
		saved.Task = task
		if !yield(&saved) {
			return
		}
	}
}

// encodeTraits leaves out what is nil, and keeps what is empty.
func encodeTraits(task *Task) (saved savedTask) {
	if task.Uses != nil {
		saved.Uses, _ = task.Uses.MarshalJSON() // numbers by name can always be encoded
	}
	if task.Labels != nil {
		saved.Labels, _ = json.Marshal(task.Labels) // and so can text
	}
	return saved
}

// Restore replaces all that the view holds with a snapshot.
func (v *View) Restore(snapshot []byte) error {
	var saved savedView
	if err := json.Unmarshal(snapshot, &saved); err != nil {
		return err
	}
	// A snapshot of state format 1 may hold amounts only as labels.
	for _, host := range saved.Hosts {
		host.Capacity = capacityLabels.addTo(host.Capacity, host.Labels)
		host.tolerations = TolerationsFor(host.Labels)
	}
	for _, task := range saved.Tasks {
		task.Uses = usesLabels.addTo(task.Uses, task.Labels)
	}
	changesSeen := v.jobChangesSeen // a reader of JobChanges may outlast this
	*v = *cmp.Or(v.taskPool, new(TaskPool)).NewView()
	v.jobChangesSeen = changesSeen
	v.restoreWork(saved.savedWork)
	for _, host := range saved.Hosts {
		host.queued = v.QueueOf(host.Name) != nil
	}
	v.needsMigration = saved.Network == Network{} // every later snapshot has one
	for _, host := range saved.Hosts {
		v.hosts.put(host.Name, host)
	}
	for i, task := range saved.Tasks {
		task = v.taskPool.share(nil, task)
		saved.Tasks[i] = task
		v.tasks.put(task.Name, task)
	}
	v.tasksInOrder = slices.SortedFunc(slices.Values(saved.Tasks), byOrder)
	v.sensors.fill(saved.Sensors, func(s *Sensor) string { return pairKey(s.Type, s.Source) })
	v.effectors.fill(saved.Effectors, func(e *Effector) string { return e.Name })
	v.listedEffectors = saved.Effectors
	v.rules.fill(saved.Rules, func(f *RuleFile) string { return f.Name })
	for _, symptom := range saved.Symptoms {
		v.applySymptom(symptom)
	}
	v.plans.fill(saved.Plans, func(p *Plan) string { return string(p.ID) })
	v.actions.fill(saved.Actions, func(a *Action) string { return string(a.ID) })
	for _, request := range saved.Requests {
		v.keepRequest(request)
	}
	maps.Copy(v.launched, saved.Launched)
	maps.Copy(v.loads, saved.Loads)
	for task, used := range saved.Usage {
		v.setUsage(task, used)
	}
	maps.Copy(v.power, saved.Power)
	maps.Copy(v.occupancy, saved.Occupancy)
	for _, task := range saved.Tasks {
		v.countUses(task, +1)
	}
	v.hostsSeen, v.tasksSeen = saved.HostsSeen, saved.TasksSeen
	v.history = saved.History
	v.tariff = saved.Tariff
	v.declared = saved.Declared
	v.powerCap = saved.PowerCap
	v.control = saved.Control
	v.setSafety(saved.Safety)
	return nil
}

func (v *View) restoreWork(saved savedWork) {
	for _, queue := range saved.Queues {
		v.restoreQueue(queue)
	}
	v.fpgas.fill(saved.FPGAs, func(f *FPGA) string { return f.Host })
	v.configurations.fill(saved.Catalogue, func(c *Configuration) string { return c.Name })
	maps.Copy(v.drafts, saved.Drafts)
	v.network = cmp.Or(saved.Network, v.network)
	v.links.fill(saved.Links, (*Link).key)
}

func (t *table[T]) fill(rows []*T, key func(*T) string) {
	for _, row := range rows {
		t.put(key(row), row)
	}
}
