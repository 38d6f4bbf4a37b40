package knowledge

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// The event types that describe a cluster. Every rule set declares them, and the monitor turns
// them into facts as well as running rules on them.
const (
	EventHost  = "mapek.host"
	EventTask  = "mapek.task"
	EventLoad  = "mapek.load"
	EventUsage = "mapek.usage"
)

// ClusterEventFields returns the fields of each event type that describes a cluster.
func ClusterEventFields() map[string]map[string]Type {
	return map[string]map[string]Type{
		EventHost: {"state": TypeString, "speed": TypeNumber, "hardware": TypeJSON, "labels": TypeJSON},
		EventTask: {
			"state": TypeString, "host": TypeString, "labels": TypeJSON,
			"mips": TypeNumber, "cores": TypeNumber, "memory_mb": TypeNumber,
		},
		EventLoad:  {"percent": TypeNumber, "watts": TypeNumber},
		EventUsage: {"mips": TypeNumber},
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
	return Event{Type: EventHost, Subject: f.Name, Time: at, Data: data}
}

// Event returns the event by which a sensor reports the fact.
func (f TaskFact) Event(at time.Time) Event {
	data := appendIf(Data{{"state", String(string(f.State))}}, f.Host != "", "host", String(f.Host))
	if r := f.Reservation; r != (Reservation{}) {
		data = append(data, Field{"mips", Number(float64(r.MIPS))}, Field{"cores", Number(float64(r.Cores))},
			Field{"memory_mb", Number(float64(r.Memory))})
	}
	if f.Labels != nil {
		data = append(data, Field{"labels", nested(f.Labels)})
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

// Add reads the fact in an event that describes a cluster, and reports whether it was one.
// An event that cannot be true adds nothing.
func (f *Facts) Add(event Event) (bool, error) {
	fields := fieldReader{data: event.Data}
	switch event.Type {
	case EventHost:
		f.Hosts = appendValid(f.Hosts, fields.host(event.Subject), &fields)
	case EventTask:
		f.Tasks = appendValid(f.Tasks, fields.task(event.Subject), &fields)
	case EventLoad:
		fields.require("percent")
		f.Loads = appendValid(f.Loads, LoadFact{event.Subject, fields.amount("percent"), Watts(fields.amount("watts"))}, &fields)
	case EventUsage:
		fields.require("mips")
		f.Usage = appendValid(f.Usage, UsageFact{event.Subject, MIPS(fields.amount("mips"))}, &fields)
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
	if fields.err != nil {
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

// maxAmount is far above any real machine, and keeps sums of memory within an int64.
const maxAmount = 1e12

// fieldReader reads an event's fields and keeps the first mistake.
type fieldReader struct {
	data Data
	err  error
}

func (r *fieldReader) host(name string) HostFact {
	fact := HostFact{Name: name, Speed: r.amount("speed")}
	fact.State = oneOf(r, "state", HostOn, HostBooting, HostStopping, HostOff, HostFailed)
	if fact.Speed > 1 {
		r.fail("speed", errors.New("must be a fraction of full speed, at most 1"))
	}
	r.decode("labels", &fact.Labels)
	r.decode("hardware", &fact.Hardware)
	if fact.Hardware != nil {
		r.fail("hardware", fact.Hardware.Validate())
	}
	return fact
}

func (r *fieldReader) task(name string) TaskFact {
	r.require("state")
	fact := TaskFact{Name: name, Host: r.text("host")}
	fact.State = oneOf(r, "state", TaskWaiting, TaskStopped, TaskRunning, TaskFinished)
	if fact.State == TaskRunning || fact.State == TaskStopped {
		r.require("host")
	} else {
		fact.Host = ""
	}
	fact.Reservation = Reservation{
		MIPS:   MIPS(r.amount("mips")),
		Cores:  int(math.Ceil(r.amount("cores"))),
		Memory: Megabytes(math.Ceil(r.amount("memory_mb"))),
	}
	r.decode("labels", &fact.Labels)
	return fact
}

func (r *fieldReader) fail(name string, err error) {
	if r.err == nil && err != nil {
		r.err = fmt.Errorf("data.%s: %w", name, err)
	}
}

func (r *fieldReader) require(name string) {
	if value := r.data.Get(name); !value.Known() || value == String("") {
		r.fail(name, errors.New("is required"))
	}
}

func (r *fieldReader) typed(name string, want Type) Value {
	value := r.data.Get(name)
	if value.Known() && value.kind != want {
		r.fail(name, fmt.Errorf("is a %s, not a %s", value.kind, want))
		return Value{}
	}
	return value
}

func (r *fieldReader) text(name string) string { return r.typed(name, TypeString).text }

func (r *fieldReader) amount(name string) float64 {
	n := r.typed(name, TypeNumber).number
	if n < 0 || n > maxAmount {
		r.fail(name, fmt.Errorf("%v is not between 0 and %v", n, maxAmount))
	}
	return n
}

func (r *fieldReader) decode(name string, into any) {
	if value := r.typed(name, TypeJSON); value.Known() {
		decoder := json.NewDecoder(strings.NewReader(value.text))
		decoder.DisallowUnknownFields()
		r.fail(name, decoder.Decode(into))
	}
}

func oneOf[S ~string](r *fieldReader, name string, allowed ...S) S {
	value := S(r.text(name))
	if value != "" && !slices.Contains(allowed, value) {
		r.fail(name, fmt.Errorf("%q is not one of %q", value, slices.Clone(allowed)))
	}
	return value
}
