package config

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
	"github.com/mapek-project/mapek/internal/connect/config/setting"
)

const (
	defaultEvery       = 30 * time.Second
	defaultLogEvery    = time.Second
	defaultPollTimeout = 10 * time.Second
	leastEvery         = 100 * time.Millisecond
)

// Sensor is a source of events that the sidecar reads by itself.
type Sensor struct {
	Name   string
	Source Source
	// Every is the time between polls, and Timeout bounds one.
	Every, Timeout time.Duration
}

// Source is a [Query], a [Page], a [Probe], a [Subscription] or a [LogFile].
type Source interface{ source() }

func (Query) source()        {}
func (Page) source()         {}
func (Probe) source()        {}
func (Subscription) source() {}
func (LogFile) source()      {}

// Probe is a local program whose output is events.
type Probe struct {
	endpoint.Program
	Args []string
	// Type is empty if the program prints whole events. Otherwise it prints numbers, each after
	// its subject unless Subject is set.
	Type, Subject, Field string
}

// Subscription is a NATS subject on which events are published.
type Subscription struct {
	endpoint.NATS
	Subject, Queue string
}

// LogFile is a growing file whose lines the rules' patterns make events of.
type LogFile struct {
	Path string
	// FromStart has the very first run read what the file already holds.
	FromStart bool
}

// pollEntry holds the keys of everything that is asked again and again.
type pollEntry struct {
	Every   yamlfile.At[time.Duration] `yaml:"every"`
	Timeout yamlfile.At[time.Duration] `yaml:"timeout"`
}

func (e pollEntry) checked(usualEvery, usualTimeout time.Duration) (every, timeout time.Duration) {
	if e.Every.OK && e.Every.Value < leastEvery {
		e.Every.Place.Report("every must be at least %v", leastEvery)
	}
	return cmp.Or(e.Every.Value, usualEvery), timeoutIn(e.Timeout, usualTimeout)
}

type sensorEntry struct {
	Name       setting.Text                   `yaml:"name,required"`
	Prometheus yamlfile.At[queryEntry]        `yaml:"prometheus"`
	Metrics    yamlfile.At[pageEntry]         `yaml:"metrics"`
	Command    yamlfile.At[probeEntry]        `yaml:"command"`
	NATS       yamlfile.At[subscriptionEntry] `yaml:"nats"`
	Log        yamlfile.At[logEntry]          `yaml:"log"`
}

func sensorsIn(entries []sensorEntry) []Sensor {
	var sensors []Sensor
	names := map[string]bool{}
	for i := range entries {
		e := &entries[i]
		s := Sensor{Name: uniqueName("sensor", e.Name, names)}
		exactlyOne(e.Name.Place, fmt.Sprintf("sensor %q", s.Name), choice{"prometheus", e.Prometheus.Given},
			choice{"metrics", e.Metrics.Given}, choice{"command", e.Command.Given}, choice{"nats", e.NATS.Given}, choice{"log", e.Log.Given})
		poll, every := pollEntry{}, defaultEvery
		switch {
		case e.Prometheus.OK:
			s.Source = e.Prometheus.Value.checked()
			poll = e.Prometheus.Value.Poll
		case e.Metrics.OK:
			s.Source = e.Metrics.Value.checked()
			poll = e.Metrics.Value.Poll
		case e.Command.OK:
			s.Source = e.Command.Value.checked()
			poll = e.Command.Value.Poll
		case e.NATS.OK:
			s.Source = e.NATS.Value.checked()
			every = time.Second
		case e.Log.OK:
			s.Source = e.Log.Value.checked()
			poll.Every = e.Log.Value.Every
			every = defaultLogEvery
		}
		s.Every, s.Timeout = poll.checked(every, defaultPollTimeout)
		sensors = append(sensors, s)
	}
	return sensors
}

type probeEntry struct {
	Program setting.Program `yaml:",inline"`
	Poll    pollEntry       `yaml:",inline"`
	Type    setting.Text    `yaml:"type"`
	Subject setting.Text    `yaml:"subject"`
	Field   setting.Text    `yaml:"field"`
}

func (e *probeEntry) checked() Probe {
	if !e.Type.Given && (e.Subject.Given || e.Field.Given) {
		e.Type.Place.Report("subject and field need a type; without one, the program prints whole events")
	}
	program, args := e.Program.Check()
	probe := Probe{Program: program, Type: setting.Filled("type", e.Type), Subject: setting.Filled("subject", e.Subject), Field: fieldIn(e.Field)}
	for _, arg := range args {
		probe.Args = append(probe.Args, arg.Value)
	}
	return probe
}

type subscriptionEntry struct {
	NATS    setting.NATS `yaml:",inline"`
	Subject setting.Text `yaml:"subject,required"`
	Queue   setting.Text `yaml:"queue"`
}

func (e *subscriptionEntry) checked() Subscription {
	if e.Subject.OK && (!natsSubject.MatchString(e.Subject.Value) || strings.Contains(e.Subject.Value, ">.")) {
		e.Subject.Place.Report("subject must be words with dots between them and no spaces, and > can only come last")
	}
	if e.Queue.OK && !natsSubject.MatchString(e.Queue.Value) {
		e.Queue.Place.Report("queue must be a name with no spaces")
	}
	return Subscription{NATS: e.NATS.Check(), Subject: e.Subject.Value, Queue: e.Queue.Value}
}

type logEntry struct {
	Path  setting.Text               `yaml:"path,required"`
	From  setting.Text               `yaml:"from"`
	Every yamlfile.At[time.Duration] `yaml:"every"`
}

func (e *logEntry) checked() LogFile {
	if strings.Contains(e.Path.Value, "*") {
		e.Path.Place.Report("path names one file; its rotated copies are found without a pattern")
	}
	return LogFile{Path: setting.Path("path", e.Path), FromStart: setting.Word("from", e.From, "end", "start") == "start"}
}
