package knowledge

import (
	"encoding/json"
	"time"
)

// The event types that describe a cluster. Every rule set declares them, and the monitor turns
// them into facts as well as running rules on them.
const (
	EventHost   = "mapek.host"
	EventTask   = "mapek.task"
	EventLoad   = "mapek.load"
	EventUsage  = "mapek.usage"
	EventPower  = "mapek.power"
	EventTariff = "mapek.tariff"
	// EventResult from a sensor ends the [Step.Reported] step whose id is its subject.
	// Rules also get one for each action that ends: see [Action.Event].
	EventResult = "mapek.result"
)

// ClusterEventFields returns the fields of each event type that describes a cluster.
func ClusterEventFields() map[string]map[string]Type {
	return map[string]map[string]Type{
		EventHost: {
			"state": TypeString, "speed": TypeNumber, "hardware": TypeJSON, "labels": TypeJSON, "capacity": TypeJSON,
			"power_only": TypeBool, "calibration": TypeJSON,
		},
		EventTask: {
			"state": TypeString, "host": TypeString, "labels": TypeJSON, "uses": TypeJSON,
			"mips": TypeNumber, "cores": TypeNumber, "memory_mb": TypeNumber,
			"start_within_s": TypeNumber, "runtime_s": TypeNumber, "migration": TypeJSON,
		},
		EventLoad:   {"percent": TypeNumber, "watts": TypeNumber},
		EventUsage:  {"mips": TypeNumber},
		EventPower:  {"watts": TypeNumber},
		EventTariff: {"periods": TypeJSON},
		EventNode:   {"queue": TypeString, "taken_cores": TypeNumber},
		EventJob:    {"queue": TypeString, "state": TypeString, "cores": TypeNumber, "limit_s": TypeNumber},
		EventQueue:  {"waiting_jobs": TypeNumber, "running_jobs": TypeNumber},
		EventFPGA: {
			"area": TypeNumber, "transfer_mb_per_s": TypeNumber,
			"idle_watts": TypeNumber, "watts_per_area": TypeNumber, "reconfigure_watts": TypeNumber,
		},
		EventConfiguration: {
			"area": TypeNumber, "load_s": TypeNumber, "bitstream_mb": TypeNumber, "slowdown": TypeNumber,
		},
		EventFPGATask: {
			"state": TypeString, "host": TypeString, "configuration": TypeString,
			"area": TypeNumber, "duration_s": TypeNumber, "cpu_s": TypeNumber,
		},
		EventResult: {
			"action": TypeString, "state": TypeString, "reason": TypeString, "error": TypeString, "output": TypeJSON,
		},

		EventWorkflowTask: {"id": TypeString, "runtime_s": TypeNumber, "on": TypeJSON, "after": TypeJSON},
		EventWorkflow:     {"tasks": TypeNumber},
		EventNetwork:      {"mb_per_s": TypeNumber, "watts": TypeNumber},
		EventLink:         {"to": TypeString, "mb_per_s": TypeNumber},
	}
}

// Event returns the event by which a sensor reports the fact.
func (f HostFact) Event(at time.Time) Event {
	var data Data
	data = appendIf(data, f.State != "", "state", String(string(f.State)))
	data = appendIf(data, f.Speed != 0, "speed", Number(f.Speed))
	if f.Hardware != nil {
		data = append(data, Field{"hardware", nested(f.Hardware)})
	}
	if f.Labels != nil {
		data = append(data, Field{"labels", nested(f.Labels)})
	}
	if f.Capacity != nil {
		data = append(data, Field{"capacity", nested(f.Capacity)})
	}
	data = appendIf(data, f.PowerOnly, "power_only", Bool(true))
	if f.Calibration != nil {
		data = append(data, Field{"calibration", nested(f.Calibration)})
	}
	return Event{Type: EventHost, Subject: f.Name, Time: at, Data: data}
}

// Event returns the event by which a sensor reports the fact.
func (f TaskFact) Event(at time.Time) Event {
	data := appendIf(Data{{"state", String(string(f.State))}}, f.Host != "", "host", String(f.Host))
	if r := f.Reservation; r != (Reservation{}) {
		data = append(data, Field{"mips", Number(float64(r.MIPS))}, Field{"cores", Number(float64(r.Cores))},
			Field{"memory_mb", Number(float64(r.Memory))})
	}
	data = appendIf(data, f.StartWithin != 0, "start_within_s", Number(float64(f.StartWithin)))
	data = appendIf(data, f.Runtime != 0, "runtime_s", Number(float64(f.Runtime)))
	if f.Labels != nil {
		data = append(data, Field{"labels", nested(f.Labels)})
	}
	if f.Uses != nil {
		data = append(data, Field{"uses", nested(f.Uses)})
	}
	if f.Migration.Active {
		data = append(data, Field{"migration", nested(f.Migration)})
	}
	return Event{Type: EventTask, Subject: f.Name, Time: at, Data: data}
}

// Event returns the event by which a sensor reports the fact.
func (f LoadFact) Event(at time.Time) Event {
	data := appendIf(Data{{"percent", Number(f.Percent)}}, f.Watts != 0, "watts", Number(float64(f.Watts)))
	return Event{Type: EventLoad, Subject: f.Host, Time: at, Data: data}
}

// Event returns the event by which a sensor reports the fact.
func (f UsageFact) Event(at time.Time) Event {
	return Event{Type: EventUsage, Subject: f.Task, Time: at, Data: Data{{"mips", Number(float64(f.MIPS))}}}
}

// Event returns the event by which a sensor reports the fact.
func (f PowerFact) Event(at time.Time) Event {
	return Event{Type: EventPower, Subject: f.Host, Time: at, Data: Data{{"watts", Number(float64(f.Watts))}}}
}

// Event returns the event by which rules see that the action has ended.
func (a *Action) Event(at time.Time) Event {
	data := Data{{"action", String(a.Name)}, {"state", String(string(a.State))}, {"reason", String(a.Reason)}}
	data = appendIf(data, a.State == Failed, "error", String(a.Reason))
	data = appendIf(data, len(a.Output) > 0, "output", a.Output.Object())
	return Event{Type: EventResult, Subject: a.Subject, Time: at, Data: data}
}

// Add reads the fact in an event that describes a cluster, and reports whether it was one.
// An event that cannot be true adds nothing.
func (f *Facts) Add(event Event) (bool, error) { return f.add(&event, fieldReader{data: event.Data}) }

// CheckFact returns the error that [Facts.Add] would.
func CheckFact(event *Event) error {
	var none Facts
	_, err := none.add(event, fieldReader{data: event.Data, onlyChecks: true})
	return err
}

func (f *Facts) add(event *Event, fields fieldReader) (bool, error) {
	switch event.Type {
	case EventHost:
		f.Hosts = appendValid(f.Hosts, fields.host(event.Subject), &fields)
	case EventTask:
		f.Tasks = appendValid(f.Tasks, fields.task(event.Subject), &fields)
	case EventLoad:
		fields.require("percent")
		load := LoadFact{event.Subject, fields.amount("percent"), Watts(fields.amount("watts"))}
		f.Loads = appendValid(f.Loads, load, &fields)
	case EventUsage:
		fields.require("mips")
		f.Usage = appendValid(f.Usage, UsageFact{event.Subject, MIPS(fields.amount("mips"))}, &fields)
	case EventPower:
		fields.require("watts")
		f.Power = appendValid(f.Power, PowerFact{event.Subject, Watts(fields.amount("watts"))}, &fields)
	case EventNode:
		f.Nodes = appendValid(f.Nodes, fields.node(event.Subject), &fields)
	case EventJob:
		f.Jobs = appendValid(f.Jobs, fields.job(event.Subject), &fields)
	case EventQueue:
		f.Queues = appendValid(f.Queues, fields.queue(event.Subject), &fields)
	case EventResult:
		f.Reports = appendValid(f.Reports, Result{Action: ID(event.Subject), Error: fields.text("error")}, &fields)
	case EventWorkflowTask:
		f.WorkflowTasks = appendValid(f.WorkflowTasks, fields.workflowTask(event.Subject), &fields)
	case EventWorkflow:
		f.Workflows = appendValid(f.Workflows, fields.workflow(event.Subject), &fields)
	case EventNetwork:
		f.Networks = appendValid(f.Networks, fields.network(), &fields)
	case EventLink:
		f.Links = appendValid(f.Links, fields.link(event.Subject), &fields)
	case EventFPGA:
		f.FPGAs = appendValid(f.FPGAs, fields.fpga(event.Subject), &fields)
	case EventConfiguration:
		f.Configurations = appendValid(f.Configurations, fields.configuration(event.Subject), &fields)
	case EventFPGATask:
		f.FPGATasks = appendValid(f.FPGATasks, fields.fpgaTask(event.Subject), &fields)
	case EventTariff:
		if tariff := fields.tariff(); fields.err == nil {
			f.Tariff = tariff
		}
	default:
		return false, nil
	}
	return true, fields.err
}

func appendIf(data Data, wanted bool, name string, value Value) Data {
	if !wanted {
		return data
	}
	return append(data, Field{name, value})
}

func appendValid[T any](facts []T, fact T, fields *fieldReader) []T {
	if fields.err != nil || fields.onlyChecks {
		return facts
	}
	return append(facts, fact)
}

// nested encodes a field. What JSON cannot hold, such as a NaN, is unknown.
func nested(v any) Value {
	text, err := json.Marshal(v)
	if err != nil {
		return Value{}
	}
	return JSON(string(text))
}
