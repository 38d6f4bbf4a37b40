package savings

import (
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Trial sets a plan's prediction against the meters of the hosts that its steps name. Both
// figures are a change in energy over the horizon: the prediction against doing nothing, and the
// measurement against what those hosts drew just before the first step.
type Trial struct {
	Plan      knowledge.ID      `json:"plan"`
	Hosts     []string          `json:"hosts"`
	Horizon   knowledge.Seconds `json:"horizon_s"`
	Predicted float64           `json:"predicted_kwh"`
	// Measured is nil as long as Lacking says why there is no measurement.
	Measured *float64 `json:"measured_kwh,omitempty"`
	Lacking  string   `json:"lacking,omitempty"`

	end    time.Time
	change knowledge.Joules
	// open holds the hosts not yet read up to the end: what each drew before, and how far it is read.
	open map[string]reading
}

type reading struct {
	watts knowledge.Watts
	at    time.Time
}

// Trials follows a log, and holds a trial of each plan that has a prediction.
type Trials struct {
	// changed is called whenever a trial opens, starts or ends.
	changed func(Trial)

	latest  map[string]reading
	planned map[knowledge.ID]*Trial
	// running is by host, in the order of their starts.
	running map[string][]*Trial
	// swept is when the silent hosts were last forgotten.
	swept time.Time
}

// NewTrials returns trials that have heard nothing.
func NewTrials(changed func(Trial)) *Trials {
	return &Trials{
		changed: changed,
		latest:  map[string]reading{}, planned: map[knowledge.ID]*Trial{}, running: map[string][]*Trial{},
	}
}

// Hear takes the next record.
func (t *Trials) Hear(record knowledge.Record) {
	switch body := record.Body.(type) {
	case *knowledge.Facts:
		for _, load := range body.Loads {
			if load.Watts > 0 {
				t.read(load.Host, reading{load.Watts, record.Time})
			}
		}
		for _, power := range body.Power {
			t.read(power.Host, reading{power.Watts, record.Time})
		}
		for _, host := range body.Hosts {
			if host.State == knowledge.HostRemoved {
				t.forget(host.Name, record.Time)
			}
		}
		t.forgetSilent(record.Time)
	case *knowledge.Plan:
		if change, known := body.Prediction.Energy(); known && body.State == knowledge.Planned {
			t.planned[body.ID] = &Trial{
				Plan: body.ID, Hosts: hostsOf(body), Horizon: body.Prediction.Horizon, Predicted: change.KWh(),
			}
			t.lacks(t.planned[body.ID], "no step has been carried out")
		}
	case *knowledge.Action:
		if trial := t.planned[body.Cause]; trial != nil && body.State == knowledge.Started {
			delete(t.planned, body.Cause)
			t.start(trial, record.Time)
		}
	case *knowledge.Outcome:
		delete(t.planned, body.ID)
	}
}

// forgetSilent drops, now and then, the hosts whose last reading is too old to be of use.
func (t *Trials) forgetSilent(now time.Time) {
	if now.Sub(t.swept) < knowledge.SampleLife {
		return
	}
	t.swept = now
	var silent []string
	for host, last := range t.latest {
		// A trial allows a host this long from its own start, which may be as long after the reading.
		if now.Sub(last.at) > 2*knowledge.SampleLife {
			silent = append(silent, host)
		}
	}
	slices.Sort(silent)
	for _, host := range silent {
		t.forget(host, now)
	}
}

// forget ends the trials that wait for a host.
func (t *Trials) forget(host string, now time.Time) {
	t.read(host, reading{at: now})
	delete(t.latest, host)
	delete(t.running, host)
}

func hostsOf(plan *knowledge.Plan) []string {
	hosts := []string{}
	for _, step := range plan.Steps {
		if step.Do == knowledge.DoPowerOn || step.Do == knowledge.DoPowerOff || step.Do == knowledge.DoSetFrequency {
			hosts = append(hosts, step.Subject)
		}
		for _, argument := range [...]string{knowledge.ArgFrom, knowledge.ArgHost} {
			if host, ok := step.With.Get(argument).Text(); ok {
				hosts = append(hosts, host)
			}
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (t *Trials) lacks(trial *Trial, what string) {
	trial.Lacking = what
	t.changed(*trial)
}

func (t *Trials) start(trial *Trial, now time.Time) {
	trial.end = now.Add(trial.Horizon.Duration())
	trial.open = map[string]reading{}
	if len(trial.Hosts) == 0 {
		t.lacks(trial, "its steps name no host")
		return
	}
	for _, host := range trial.Hosts {
		before := t.latest[host]
		if before.watts == 0 || now.Sub(before.at) > knowledge.SampleLife {
			t.lacks(trial, host+" reported no watts before it")
			return
		}
		trial.open[host] = reading{before.watts, now}
	}
	for _, host := range trial.Hosts {
		t.running[host] = append(t.running[host], trial)
	}
	t.lacks(trial, "it waits for each host's watts up to "+trial.end.Format(time.RFC3339))
}

// read counts a sample, which is the mean since the one before.
func (t *Trials) read(host string, sample reading) {
	t.latest[host] = sample
	if len(t.running[host]) == 0 {
		return
	}
	t.running[host] = slices.DeleteFunc(t.running[host], func(trial *Trial) (over bool) {
		before, open := trial.open[host]
		if !open {
			return true
		}
		if sample.watts == 0 || sample.at.Sub(before.at) > knowledge.SampleLife {
			clear(trial.open)
			t.lacks(trial, host+" stopped reporting its watts")
			return true
		}
		span := min(sample.at.Sub(before.at), trial.end.Sub(before.at))
		trial.change += (sample.watts - before.watts).For(knowledge.SecondsOf(span))
		trial.open[host] = reading{before.watts, sample.at}
		if sample.at.Before(trial.end) {
			return false
		}
		delete(trial.open, host)
		if len(trial.open) == 0 {
			trial.Measured = new(trial.change.KWh())
			trial.Lacking = ""
			t.changed(*trial)
		}
		return true
	})
}
