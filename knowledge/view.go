package knowledge

import "iter"

// View is the knowledge base as of the last record applied to it. It holds the present, and how
// the latest actions ended; the rest of the past is in the log.
// The rows that it returns are shared and must not be changed. A [Queue], [Job]
// or [Draft] is valid only until the next record.
// A View is for one goroutine.
type View struct {
	hosts     *largeTable[Host]
	tasks     *largeTable[Task]
	sensors   *table[Sensor]
	effectors *table[Effector]
	rules     *table[RuleFile]
	requests  *table[Request]
	plans     *table[Plan]
	actions   *table[Action]

	// symptoms are too many for go-memdb, whose index is several times the size of a row.
	symptoms map[Trigger]*Symptom
	// symptomCensus is nil until a rule asks whether a symptom fires.
	symptomCensus symptomCensus
	// history is by the name of the action.
	history map[string]*history

	// Samples and running totals change too often for go-memdb.
	loads     map[string]Load
	power     map[string]Power
	occupancy map[string]Occupancy
	// used holds the sums of the named resources of each host's tasks.
	used   map[string]Amounts
	tariff Tariff

	batchState

	fpgas          *table[FPGA]
	configurations *table[Configuration]
	// launched gives the host of each FPGA task that runs.
	launched map[string]string

	drafts  map[string]*Draft
	network Network
	links   *table[Link]

	needsMigration bool

	declared declared
	powerCap Watts
	safety   Safety
	control  control

	// listedEffectors is that table as of its last change, since every step looks through it.
	listedEffectors []*Effector

	hostsSeen, tasksSeen int
	tasksInOrder         []*Task
	taskPool             *TaskPool
	// tasksByHost is nil until it is first needed.
	tasksByHost map[string]*hostTasks
	// stepIndex holds the steps of running plans by the names that they are about. Like routes, it is
	// nil until it is first needed.
	stepIndex map[string][]indexedStep
	routes    *routes
	// latestRequests are oldest first.
	latestRequests []*Request
}

// NewView returns the knowledge base of an empty log.
func NewView() *View {
	return &View{
		hosts:     newLargeTable[Host](),
		tasks:     newLargeTable[Task](),
		taskPool:  new(TaskPool),
		sensors:   newTable[Sensor]("sensors"),
		effectors: newTable[Effector]("effectors"),
		rules:     newTable[RuleFile]("rules"),
		symptoms:  map[Trigger]*Symptom{},
		requests:  newTable[Request]("requests"),
		plans:     newTable[Plan]("plans"),
		actions:   newTable[Action]("actions"),
		loads:     map[string]Load{},
		power:     map[string]Power{},
		occupancy: map[string]Occupancy{},
		used:      map[string]Amounts{},

		batchState: batchState{queues: map[string]*Queue{}, jobs: map[string]*Job{}, queueOf: map[string]*Queue{}},

		fpgas:          newTable[FPGA]("fpgas"),
		configurations: newTable[Configuration]("configurations"),
		launched:       map[string]string{},

		drafts:  map[string]*Draft{},
		network: DefaultNetwork(),
		links:   newTable[Link]("links"),
	}
}

// RuleFiles lists the files of the rule set in force, by name.
func (v *View) RuleFiles() iter.Seq[*RuleFile] { return v.rules.all() }
