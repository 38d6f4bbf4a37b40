package estimate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/inspect/keepon"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/knowledge"
)

// causeLimits stands for all the safety limits together.
const causeLimits knowledge.Cause = "safety_limits"

// Cause is something that keeps hosts on under the default strategy.
type Cause struct {
	Cause knowledge.Cause `json:"cause"`
	// Hosts is how many it holds on average, some of which other causes hold too.
	Hosts float64 `json:"hosts"`
	// YearlyKWh is what lifting it would save on top, once the causes With are lifted too.
	YearlyKWh float64           `json:"yearly_kwh"`
	With      []knowledge.Cause `json:"with,omitempty"`
	Example   string            `json:"example"`
	// Remedy is empty if the work needs the hosts.
	Remedy string `json:"remedy,omitempty"`
}

// explore runs the other goals, and looks for what keeps hosts on. Of a large history it takes the first days.
func (e *Estimate) explore(ctx context.Context, s *study, progress Progress) error {
	var cut time.Duration
	if days := (s.ours.slice + day - 1).Truncate(day); days < s.length() {
		cut = days
	}
	length := cmp.Or(cut, s.length())
	causes := newCauseSampler(length)

	var trials []*trial
	var usual *trial
	for _, goal := range e.profile.goals {
		t := &trial{scenario: s.scenario, strategy: goal.strategy, length: cut}
		if goal.strategy == e.profile.strategy {
			t.watch = causes.hear
			t.withBaseline = cut > 0
			t.alwaysOn = s.alwaysOn
			usual = t
		}
		trials = append(trials, t)
	}
	unlimited := &trial{scenario: s.scenario.WithoutLimits(), strategy: e.profile.strategy, length: cut}
	if e.Limits != simulation.NoLimits {
		trials = append(trials, unlimited)
	}
	timeout := s.rival
	if s.timeout != nil && cut > 0 {
		timeout = &trial{scenario: s.scenario, strategy: s.rival.strategy, length: cut}
		trials = append(trials, timeout)
	}
	if err := runAll(ctx, trials, func(done float64) { progress("trying other goals", done) }); err != nil {
		return err
	}

	e.GoalsDays = fleet.Round(float64(length) / float64(day))
	before := baselineOf(usual, timeout)
	for i, goal := range e.profile.goals {
		run := Run{Name: goal.name, Strategy: goal.strategy}
		run.add(e.profile, trials[i].result, trials[i].result.Figures[keyEnergy], 1)
		run.finish(before.kwh())
		if before.leftUndone(trials[i].result) {
			run.claimNothing()
			e.caution(fmt.Sprintf("The goal %q left too much of the work undone, so it is given no saving.", goal.name))
		}
		e.Goals = append(e.Goals, run)
	}
	e.Causes = causes.ranked()
	if unlimited.result != nil {
		e.Causes = append(e.Causes, costOfLimits(usual, unlimited, length))
	}
	return nil
}

func costOfLimits(limited, unlimited *trial, length time.Duration) Cause {
	kwh := limited.result.Figures[keyEnergy] - unlimited.result.Figures[keyEnergy]
	return Cause{
		Cause:     causeLimits,
		Hosts:     fleet.Round(max(meanHostsOn(limited.result)-meanHostsOn(unlimited.result), 0)),
		YearlyKWh: fleet.Round(max(kwh, 0) * float64(year) / float64(length)),
		Example:   "all of them together, by a run with none; that includes any limit listed apart",
		Remedy:    "they guard the cluster, so change one at a time in safety.budget, and try it with --config",
	}
}

func meanHostsOn(result *simulation.Result) (mean float64) {
	for _, span := range result.History {
		mean += span.HostsOn * float64(span.To-span.From) / float64(result.Length)
	}
	return mean
}

// causeSamples is how often in a run its causes are ranked.
const causeSamples = 48

// causeSampler follows a run's log, and ranks what keeps hosts on at moments throughout it.
type causeSampler struct {
	view   *knowledge.View
	length time.Duration
	start  time.Time
	taken  int
	next   time.Time
	sums   map[knowledge.Cause]*Cause
}

func newCauseSampler(length time.Duration) *causeSampler {
	return &causeSampler{view: knowledge.NewView(), length: length, sums: map[knowledge.Cause]*Cause{}}
}

// hear ranks before it applies a record, when the loop is at rest and no pod has ended with the run.
func (c *causeSampler) hear(record knowledge.Record) {
	if c.start.IsZero() {
		c.start = record.Time
		c.schedule()
	}
	for c.taken < causeSamples && record.Time.After(c.next) {
		for _, entry := range keepon.Rank(c.view, c.next) {
			c.add(entry)
		}
		c.taken++
		c.schedule()
	}
	c.view.Apply(record)
}

// schedule puts each sample at another place in its share of the run, so that they meet no daily rhythm.
func (c *causeSampler) schedule() {
	_, place := math.Modf(float64(c.taken+1) * math.Phi)
	c.next = c.start.Add(time.Duration((float64(c.taken) + place) / causeSamples * float64(c.length)))
}

func (c *causeSampler) add(entry keepon.Entry) {
	sum := c.sums[entry.Cause]
	if sum == nil {
		sum = &Cause{Cause: entry.Cause, Remedy: entry.Remedy}
		c.sums[entry.Cause] = sum
	}
	if sum.YearlyKWh == 0 { // a host that could sleep makes the better example
		sum.Example = "such as " + entry.ExampleHost + ": " + entry.Example
	}
	sum.Hosts += float64(entry.Hosts)
	sum.YearlyKWh += entry.Watts.For(knowledge.Seconds(year.Seconds())).KWh()
	sum.With = append(sum.With, entry.With...)
}

// ranked returns the means over the samples, the most costly first.
func (c *causeSampler) ranked() []Cause {
	causes := []Cause{}
	for _, sum := range c.sums {
		cause := *sum
		cause.Hosts = fleet.Mean(sum.Hosts, c.taken)
		cause.YearlyKWh = fleet.Mean(sum.YearlyKWh, c.taken)
		slices.Sort(cause.With)
		cause.With = slices.Compact(cause.With)
		causes = append(causes, cause)
	}
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(
			cmp.Compare(b.YearlyKWh, a.YearlyKWh),
			cmp.Compare(b.Hosts, a.Hosts),
			cmp.Compare(a.Cause, b.Cause),
		)
	})
	return causes
}
