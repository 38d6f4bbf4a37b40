// Package plant is the simulated cluster: the world that a loop manages when no real one is there.
// It reports as sensors would and answers actions as an effector would, and knows nothing of
// what decides them.
//
// Nothing in it steps through time. Between two changes every rate is constant, so each host
// adds up its energy exactly, and only when something about it changes.
package plant

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// Start returns time 0 of every run, which is a Monday at midnight UTC.
func Start() time.Time { return start }

var start = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// Options are the settings of a run.
type Options struct {
	// Actions, if set, gets the actions that were performed as CSV. See [Plant.Flush].
	Actions io.Writer
	// Tariff, if set, is reported at the start, and prices the energy in [Totals].
	Tariff knowledge.Tariff
}

// Plant is one run of a workload on a cluster. It is not safe for concurrent use.
type Plant struct {
	spec *cluster.Spec
	load *workload.Workload

	hosts      []*host
	tasks      []*task // those that have arrived, less those that finished in an earlier interval
	hostByName map[string]*host
	taskByName map[string]*task

	now    time.Duration // since the start
	sample int           // the interval that now is in
	agenda agenda

	demand            meter // of all tasks, wherever they are, unless they may wait
	power, peak       knowledge.Watts
	bill              bill
	jobs              jobTally
	migrations, boots int

	reports reports
	log     actionLog
}

// New returns a cluster at [Start], with every host on, and the tasks that are there waiting.
// It keeps the cluster and the workload, and never changes them.
func New(spec *cluster.Spec, load *workload.Workload, options Options) (*Plant, error) {
	if err := validateCluster(spec); err != nil {
		return nil, fmt.Errorf("cluster: %w", err)
	}
	if err := validateWorkload(load); err != nil {
		return nil, fmt.Errorf("workload: %w", err)
	}
	if !slices.IsSortedFunc(options.Tariff, func(a, b knowledge.Period) int { return a.From.Compare(b.From) }) {
		return nil, errors.New("tariff: its periods must be in order of time")
	}
	return build(spec, load, options), nil
}

func build(spec *cluster.Spec, load *workload.Workload, options Options) *Plant {
	p := &Plant{
		spec: spec, load: load, log: newActionLog(options.Actions),
		hostByName: make(map[string]*host, len(spec.Hosts)),
		taskByName: make(map[string]*task, len(load.Tasks)),
	}
	for _, described := range spec.Hosts {
		h := &host{Host: described, step: described.Hardware.Frequency(1), governor: newGovernor(described)}
		p.hosts, p.hostByName[h.Name] = append(p.hosts, h), h
		p.setHostState(h, knowledge.HostOn)
	}
	for _, described := range load.Tasks {
		t := &task{Task: described, demand: described.Demand[0]}
		p.at(t.Arrival, func() { p.arrive(t) })
		if t.Job != nil {
			p.jobs.all++
		}
	}
	for _, failure := range spec.Failures {
		p.schedule(failure)
	}
	p.openBill(options.Tariff)
	return p
}

// Now returns the present time.
func (p *Plant) Now() time.Time { return start.Add(p.now) }

// End returns when the run is over.
func (p *Plant) End() time.Time { return start.Add(p.load.Duration) }

func (p *Plant) over() bool { return p.now >= p.load.Duration }

// Next returns when to call [Plant.Advance] next, which may be the present. The last time that
// it gives is [Plant.End]; once the clock is there, it returns false.
func (p *Plant) Next() (time.Time, bool) {
	if p.over() || p.reports.pending() {
		return p.Now(), !p.over()
	}
	return start.Add(min(p.agenda.next(), p.intervalEnd(), p.load.Duration)), true
}

// Advance moves the clock, never back or past the end, and returns what has happened since the
// last call. Events are stamped with the new time. Nothing is reported at the end of the run.
// The next call reuses both slices and the events' Data.
func (p *Plant) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	until := min(max(to.Sub(start), p.now), p.load.Duration)
	p.reports.begin(start.Add(until))
	for {
		for p.agenda.next() <= p.now {
			p.agenda.fireNext()
		}
		if p.now == p.intervalEnd() {
			p.reports.changes(false)
			p.closeInterval()
		}
		if p.now == until {
			break
		}
		p.reports.changes(true)
		p.peak = max(p.peak, p.power) // here, since a state that lasts no time is no peak
		p.now = min(p.agenda.next(), p.intervalEnd(), until)
	}
	p.reports.changes(false)
	events, results := p.reports.finish()
	if p.over() {
		return nil, nil
	}
	return events, results
}

func (p *Plant) intervalEnd() time.Duration { return time.Duration(p.sample+1) * p.load.Interval }

// closeInterval reports the interval that has just ended, and only then looks at the next.
func (p *Plant) closeInterval() {
	for _, t := range p.tasks {
		if t.host != nil {
			p.reports.usage(t.Name, t.demand)
		}
	}
	for _, h := range p.hosts {
		energy := h.energy.at(p.now)
		if h.state == knowledge.HostOn {
			p.reports.load(h.Name, h.percent(), knowledge.Watts((energy-h.energyAtSample)/p.load.Interval.Seconds()))
		}
		h.energyAtSample = energy
		if h.governor != nil {
			h.step = h.governor.stepAt(p.now)
			p.reports.host(h)
		}
	}

	p.sample++
	p.readDemand()
	for _, h := range p.hosts {
		if h.residents > 0 {
			p.share(h)
		}
	}
}

// readDemand gives each task its next sample, and drops the finished ones. It adds demand up
// afresh, where a running sum would drift.
func (p *Plant) readDemand() {
	var sum knowledge.MIPS
	present := p.tasks[:0]
	for _, t := range p.tasks {
		if t.state == knowledge.TaskFinished {
			continue
		}
		present, t.demand = append(present, t), t.Demand[min(p.sample-t.firstSample, len(t.Demand)-1)]
		if t.counted {
			sum += t.demand
		}
	}
	p.tasks = present
	p.demand.set(p.now, float64(sum))
}
