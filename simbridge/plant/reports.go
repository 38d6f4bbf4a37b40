package plant

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// hostReport and taskReport are what was last said of each. They are zero until the first report.
type (
	hostReport struct {
		state knowledge.HostState
		speed float64
	}
	taskReport struct {
		state knowledge.TaskState
		host  string
	}
)

// reports gathers what the next Advance returns. A change is only noted when it happens, and
// later compared with the last report, so a state that lasted no time is never mentioned.
type reports struct {
	hosts  []*host
	tasks  []*task
	tariff knowledge.Tariff

	stamp  time.Time
	events []knowledge.Event
	// fields holds the Data of all samples, which would otherwise be most of a run's garbage.
	fields knowledge.Data
	// Actions are performed while the caller still reads the last results, so there are two lists.
	results, returned []knowledge.Result
}

func (r *reports) pending() bool { return len(r.hosts)+len(r.tasks)+len(r.results) > 0 }

func (r *reports) hostChanged(h *host) {
	if !h.changed {
		h.changed, r.hosts = true, append(r.hosts, h)
	}
}

func (r *reports) taskChanged(t *task) {
	if !t.changed {
		t.changed, r.tasks = true, append(r.tasks, t)
	}
}

func (r *reports) answer(action knowledge.ID, err error) {
	result := knowledge.Result{Action: action}
	if err != nil {
		result.Error = err.Error()
	}
	r.results = append(r.results, result)
}

func (r *reports) begin(stamp time.Time) {
	r.stamp, r.events, r.fields = stamp, r.events[:0], r.fields[:0]
}

func (r *reports) finish() ([]knowledge.Event, []knowledge.Result) {
	for _, t := range r.tasks {
		t.fresh = false
	}
	r.results, r.returned = r.returned[:0], r.results
	return r.events, r.returned
}

// changes reports the hosts and tasks that differ from their last report. Unless time is about
// to pass, a task that an action has just left stopped or waiting is kept for the next Advance:
// the answer to that action usually brings the plan's next step in the same instant.
func (r *reports) changes(timePasses bool) {
	if r.tariff != nil {
		r.events, r.tariff = append(r.events, r.tariff.Event(r.stamp)), nil
	}
	for _, h := range r.hosts {
		r.host(h)
	}
	r.hosts = r.hosts[:0]

	kept := r.tasks[:0]
	for _, t := range r.tasks {
		if !timePasses && t.fresh && (t.state == knowledge.TaskStopped || t.state == knowledge.TaskWaiting) {
			kept = append(kept, t)
		} else {
			r.task(t)
		}
	}
	r.tasks = kept
}

func (r *reports) host(h *host) {
	last := h.reported
	h.changed, h.reported = false, hostReport{h.state, h.step.Speed}
	if h.reported == last {
		return
	}
	fact := knowledge.HostFact{Name: h.Name, State: h.state, Speed: h.step.Speed}
	if last == (hostReport{}) {
		fact.Hardware, fact.Labels = h.Hardware, h.Labels
	}
	r.events = append(r.events, fact.Event(r.stamp))
}

func (r *reports) task(t *task) {
	last := t.reported
	t.changed, t.fresh, t.reported = false, false, taskReport{state: t.state}
	if t.host != nil {
		t.reported.host = t.host.Name
	}
	if t.reported == last {
		return
	}
	fact := knowledge.TaskFact{Name: t.Name, State: t.state, Host: t.reported.host}
	if last == (taskReport{}) {
		fact.Reservation, fact.Labels, fact.Runtime = t.Reservation, t.Labels, t.Runtime()
		fact.StartWithin = knowledge.SecondsOf(max(start.Add(t.startBy()).Sub(r.stamp), 0))
	}
	r.events = append(r.events, fact.Event(r.stamp))
}

// usage gives the event of a [knowledge.UsageFact].
func (r *reports) usage(task string, mips knowledge.MIPS) {
	r.sample(knowledge.EventUsage, task, number("mips", float64(mips)))
}

// load gives the event of a [knowledge.LoadFact].
func (r *reports) load(host string, percent float64, watts knowledge.Watts) {
	if watts == 0 {
		r.sample(knowledge.EventLoad, host, number("percent", percent))
	} else {
		r.sample(knowledge.EventLoad, host, number("percent", percent), number("watts", float64(watts)))
	}
}

func (r *reports) sample(eventType, subject string, fields ...knowledge.Field) {
	from := len(r.fields)
	r.fields = append(r.fields, fields...)
	data := r.fields[from:len(r.fields):len(r.fields)]
	r.events = append(r.events, knowledge.Event{Type: eventType, Subject: subject, Time: r.stamp, Data: data})
}

func number(name string, n float64) knowledge.Field {
	return knowledge.Field{Name: name, Value: knowledge.Number(n)}
}
