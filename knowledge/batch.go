package knowledge

import (
	"math"
	"time"
)

// The event types that describe a batch cluster, whose own scheduler places jobs.
const (
	EventNode  = "mapek.node"
	EventJob   = "mapek.job"
	EventQueue = "mapek.queue"
)

// LabelWakeFailed marks a host that its scheduler has given up waking. Its value is the scheduler's reason.
// Such a host has failed, whatever its power.
const LabelWakeFailed = "mapek/wake-failed"

// NodeFact is a host as a batch scheduler sees it.
type NodeFact struct {
	Host string `json:"host"`
	// Queue names the pool of hosts that it belongs to, such as a partition.
	Queue string `json:"queue"`
	// Taken counts the cores that jobs hold, whether or not the host is on.
	Taken int `json:"taken_cores"`
}

// JobState is where a batch job is in its life.
type JobState string

// The states of a job.
const (
	JobWaiting  JobState = "waiting"
	JobStarting JobState = "starting" // it holds cores, on hosts that are not all on
	JobRunning  JobState = "running"
	JobFinished JobState = "finished" // for whatever reason
)

// JobFact is a batch job. Unlike a task it may span hosts, and the loop never places or moves it.
type JobFact struct {
	Name  string   `json:"name"`
	Queue string   `json:"queue"`
	State JobState `json:"state"`
	Cores int      `json:"cores"`
	// Limit is the time that was requested, or 0 if that is not known.
	Limit Seconds `json:"limit_s,omitempty"`
}

// QueueFact closes a report: every change to the queue's nodes and jobs so far has been sent.
type QueueFact struct {
	Name    string `json:"name"`
	Waiting int    `json:"waiting_jobs"`
	Running int    `json:"running_jobs"`
}

// Event returns the event by which a sensor reports the fact.
func (f NodeFact) Event(at time.Time) Event {
	data := Data{{"queue", String(f.Queue)}, {"taken_cores", Number(float64(f.Taken))}}
	return Event{Type: EventNode, Subject: f.Host, Time: at, Data: data}
}

// Event returns the event by which a sensor reports the fact.
func (f JobFact) Event(at time.Time) Event {
	data := make(Data, 0, 4)
	data = append(data, Field{"queue", String(f.Queue)}, Field{"state", String(string(f.State))})
	data = append(data, Field{"cores", Number(float64(f.Cores))})
	data = appendIf(data, f.Limit != 0, "limit_s", Number(float64(f.Limit)))
	return Event{Type: EventJob, Subject: f.Name, Time: at, Data: data}
}

// Event returns the event by which a sensor reports the fact.
func (f QueueFact) Event(at time.Time) Event {
	data := Data{{"waiting_jobs", Number(float64(f.Waiting))}, {"running_jobs", Number(float64(f.Running))}}
	return Event{Type: EventQueue, Subject: f.Name, Time: at, Data: data}
}

func (r *fieldReader) node(host string) NodeFact {
	r.require("queue")
	return NodeFact{Host: host, Queue: r.text("queue"), Taken: r.count("taken_cores")}
}

func (r *fieldReader) job(name string) JobFact {
	r.require("queue")
	r.require("state")
	state := oneOf(r, "state", JobWaiting, JobStarting, JobRunning, JobFinished)
	return JobFact{
		Name: name, Queue: r.text("queue"), State: state, Cores: r.count("cores"), Limit: r.seconds("limit_s"),
	}
}

func (r *fieldReader) queue(name string) QueueFact {
	return QueueFact{Name: name, Waiting: r.count("waiting_jobs"), Running: r.count("running_jobs")}
}

// count reads a whole number that is required, since a missing one must not pass for zero.
func (r *fieldReader) count(name string) int {
	r.require(name)
	return int(math.Ceil(r.amount(name)))
}
