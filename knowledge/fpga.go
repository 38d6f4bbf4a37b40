package knowledge

import (
	"cmp"
	"errors"
	"math"
	"time"
)

// The event types that describe reconfigurable nodes and their work. A node's power state is
// that of the host with its name.
const (
	EventFPGA          = "mapek.fpga"
	EventConfiguration = "mapek.configuration"
	EventFPGATask      = "mapek.fpga_task"
)

// The actions on reconfigurable nodes. A region is one loaded configuration; a node's regions are
// numbered from 1, and no number is used twice.
const (
	DoReconfigure = "reconfigure" // subject: a host; with: configuration, region, task, and unload, a list of regions
	DoLaunch      = "launch"      // subject: a task; with: host and, unless it is for a CPU, configuration and region
)

// DefaultSlowdown is that of a configuration which states none.
const DefaultSlowdown = 1.5

// FPGA is a reconfigurable node. Areas may be in any unit, such as slices.
type FPGA struct {
	Host string `json:"host"`
	Area int    `json:"area"`
	// IdleWatts is drawn while it is on. To that, each running task adds WattsPerArea for each
	// unit of its configuration, and each load in progress adds ReconfigureWatts.
	IdleWatts        Watts `json:"idle_watts"`
	WattsPerArea     Watts `json:"watts_per_area"`
	ReconfigureWatts Watts `json:"reconfigure_watts"`
	// TransferRate is how fast a bitstream reaches it, in MB/s. 0 is instant.
	TransferRate float64 `json:"transfer_mb_per_s,omitempty"`
}

// Configuration is an entry in the catalogue of what an [FPGA] can be loaded with.
type Configuration struct {
	Name string  `json:"name"`
	Area int     `json:"area"`
	Load Seconds `json:"load_s"`
	// Bitstream is its size in megabytes.
	Bitstream float64 `json:"bitstream_mb,omitempty"`
	// Slowdown multiplies the duration of a task that prefers another configuration.
	Slowdown float64 `json:"slowdown"`
}

// FPGATask is an independent task that runs once, to its end.
type FPGATask struct {
	Name string `json:"name"`
	// Configuration is the one it prefers. If the catalogue has none of that name, Area finds the closest.
	Configuration string `json:"configuration,omitempty"`
	Area          int    `json:"area,omitempty"`
	// Duration is its time on that configuration, and CPUTime on one core. Where one is 0, it cannot run.
	Duration Seconds `json:"duration_s,omitempty"`
	CPUTime  Seconds `json:"cpu_s,omitempty"`
}

// FPGATaskFact says that a task was submitted, or that it has ended or been withdrawn.
type FPGATaskFact struct {
	FPGATask
	Finished bool `json:"finished,omitempty"`
	// Host is where it ended, if the sensor says.
	Host string `json:"host,omitempty"`
}

// Ends reports whether the fact is the end of the task's run on a host.
func (f *FPGATaskFact) Ends(host string) bool { return f.Finished && cmp.Or(f.Host, host) == host }

// LoadTime returns how long it takes to send a configuration to the node and load it.
func (f *FPGA) LoadTime(c *Configuration) Seconds {
	if f.TransferRate == 0 {
		return c.Load
	}
	return c.Load + Seconds(min(c.Bitstream/f.TransferRate, maxSeconds))
}

// RunWatts returns what a task that runs on a configuration adds to the node's power.
func (f *FPGA) RunWatts(c *Configuration) Watts { return f.WattsPerArea * Watts(c.Area) }

// TimeOn returns how long the task runs on a configuration.
func (t *FPGATask) TimeOn(c *Configuration) Seconds {
	if c.Name == t.Configuration {
		return t.Duration
	}
	return Seconds(min(math.Ceil(float64(t.Duration)*c.Slowdown), maxSeconds))
}

// Validate returns the reason why no cluster could run the task.
func (t *FPGATask) Validate() error {
	switch forFPGA := t.Configuration != "" || t.Area > 0; {
	case forFPGA && t.Duration == 0:
		return errors.New("a task with a configuration or an area needs a duration above 0")
	case !forFPGA && (t.Duration > 0 || t.CPUTime == 0):
		return errors.New("a task needs a configuration or an area with its duration, or else only a time on a CPU")
	default:
		return nil
	}
}

// Event returns the event by which a sensor reports the node.
func (f *FPGA) Event(at time.Time) Event {
	return Event{Type: EventFPGA, Subject: f.Host, Time: at, Data: Data{
		{"area", Number(float64(f.Area))}, {"idle_watts", Number(float64(f.IdleWatts))},
		{"watts_per_area", Number(float64(f.WattsPerArea))}, {"reconfigure_watts", Number(float64(f.ReconfigureWatts))},
		{"transfer_mb_per_s", Number(f.TransferRate)},
	}}
}

// Event returns the event that adds the configuration to the catalogue.
func (c *Configuration) Event(at time.Time) Event {
	return Event{Type: EventConfiguration, Subject: c.Name, Time: at, Data: Data{
		{"area", Number(float64(c.Area))}, {"load_s", Number(float64(c.Load))},
		{"bitstream_mb", Number(c.Bitstream)}, {"slowdown", Number(c.Slowdown)},
	}}
}

// Event returns the event by which a sensor reports the fact.
func (f *FPGATaskFact) Event(at time.Time) Event {
	data := appendIf(make(Data, 0, 2), f.Finished, "state", String(string(TaskFinished)))
	data = appendIf(data, f.Host != "", "host", String(f.Host))
	data = appendIf(data, f.Configuration != "", "configuration", String(f.Configuration))
	data = appendIf(data, f.Area != 0, "area", Number(float64(f.Area)))
	data = appendIf(data, f.Duration != 0, "duration_s", Number(float64(f.Duration)))
	data = appendIf(data, f.CPUTime != 0, "cpu_s", Number(float64(f.CPUTime)))
	return Event{Type: EventFPGATask, Subject: f.Name, Time: at, Data: data}
}
