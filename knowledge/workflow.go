package knowledge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// The event types that submit a workflow, and describe the links that carry its data. A workflow
// is an event for each task and then one that submits them, so the limit on an event's size is
// none on a workflow's.
const (
	EventWorkflowTask = "mapek.workflow_task"
	EventWorkflow     = "mapek.workflow"
	EventNetwork      = "mapek.network"
	EventLink         = "mapek.link"
)

// The actions that run a workflow.
const (
	DoRunTask  = "run_task" // with: workflow, task, host, speed, expected_s
	DoTransfer = "transfer" // with: workflow, task, for, from, host, bytes, expected_s
)

// WorkflowTaskFact adds a task to a workflow that is being submitted, or replaces one of its id.
type WorkflowTaskFact struct {
	Workflow string `json:"workflow"`
	ID       string `json:"id"`
	// Runtime is its time on the fastest host. With On, it runs only on those hosts, in those times.
	Runtime Seconds            `json:"runtime_s,omitempty"`
	On      map[string]Seconds `json:"on,omitempty"`
	After   []Dependency       `json:"after,omitempty"`
}

// Dependency is a task that must end first, and the data that it hands on: a size, a time that it
// takes between any two hosts, or both.
type Dependency struct {
	Task     string  `json:"task"`
	Bytes    float64 `json:"bytes,omitempty"`
	Transfer Seconds `json:"transfer_s,omitempty"`
}

// WorkflowFact submits a workflow. The number of its tasks shows whether all have come.
type WorkflowFact struct {
	Name  string `json:"name"`
	Tasks int    `json:"tasks"`
}

// Network is the link between any two hosts that have no [Link] of their own.
type Network struct {
	// Rate is in MB/s, of a million bytes. Watts is what one transfer draws, on any link.
	Rate  float64 `json:"mb_per_s"`
	Watts Watts   `json:"watts"`
}

// DefaultNetwork is assumed until a sensor or a cluster file says otherwise: gigabit Ethernet, with
// the power that Zong et al. give for a link.
func DefaultNetwork() Network { return Network{Rate: 125, Watts: 33.6} }

// Link is the rate between two hosts, both ways, in MB/s.
type Link struct {
	From string  `json:"from"`
	To   string  `json:"to"`
	Rate float64 `json:"mb_per_s"`
}

// Event returns the event by which a user adds the task.
func (f WorkflowTaskFact) Event(at time.Time) Event {
	data := appendIf(Data{{"id", String(f.ID)}}, f.On == nil, "runtime_s", Number(float64(f.Runtime)))
	if f.On != nil {
		data = append(data, Field{"on", nested(f.On)})
	}
	if f.After != nil {
		data = append(data, Field{"after", nested(f.After)})
	}
	return Event{Type: EventWorkflowTask, Subject: f.Workflow, Time: at, Data: data}
}

// Event returns the event by which a user submits the workflow.
func (f WorkflowFact) Event(at time.Time) Event {
	return Event{Type: EventWorkflow, Subject: f.Name, Time: at, Data: Data{{"tasks", Number(float64(f.Tasks))}}}
}

// Event returns the event by which a sensor reports the network.
func (n Network) Event(at time.Time) Event {
	data := Data{{"mb_per_s", Number(n.Rate)}, {"watts", Number(float64(n.Watts))}}
	return Event{Type: EventNetwork, Subject: "network", Time: at, Data: data}
}

// Event returns the event by which a sensor reports the link.
func (l Link) Event(at time.Time) Event {
	data := Data{{"to", String(l.To)}, {"mb_per_s", Number(l.Rate)}}
	return Event{Type: EventLink, Subject: l.From, Time: at, Data: data}
}

func (r *fieldReader) workflowTask(workflow string) WorkflowTaskFact {
	r.require("id")
	fact := WorkflowTaskFact{Workflow: workflow, ID: r.text("id"), Runtime: r.seconds("runtime_s")}
	fact.On = decoded[map[string]Seconds](r, "on")
	if len(fact.On) == 0 {
		r.require("runtime_s")
	}
	for _, host := range slices.Sorted(maps.Keys(fact.On)) {
		if seconds := fact.On[host]; seconds < 0 || seconds > maxSeconds {
			r.fail("on", fmt.Errorf("the time on %q is not between 0 and %v seconds", host, maxSeconds))
		}
	}
	fact.After = decoded[[]Dependency](r, "after")
	for _, parent := range fact.After {
		if parent.Task == "" || parent.Bytes < 0 || parent.Transfer < 0 {
			r.fail("after", errors.New("each entry needs a task, and neither bytes nor transfer_s can be negative"))
		}
	}
	return fact
}

func (r *fieldReader) workflow(name string) WorkflowFact {
	return WorkflowFact{Name: name, Tasks: int(r.positive("tasks"))}
}

func (r *fieldReader) network() Network {
	r.require("watts")
	return Network{Rate: r.positive("mb_per_s"), Watts: Watts(r.amount("watts"))}
}

func (r *fieldReader) link(from string) Link {
	r.require("to")
	return Link{From: from, To: r.text("to"), Rate: r.positive("mb_per_s")}
}

func (r *fieldReader) positive(name string) float64 {
	r.require(name)
	n := r.amount(name)
	if n == 0 {
		r.fail(name, errors.New("must be above 0"))
	}
	return n
}
