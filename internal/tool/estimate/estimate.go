// Package estimate says what the loop would have saved on a cluster's own history. It is a front end to
// package simulation: it chooses the runs, and puts their results in words.
package estimate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
)

const (
	day  = 24 * time.Hour
	year = 365*day + day/4
)

// Estimate is what --json prints. Figures are over the history's own period, unless they say otherwise.
type Estimate struct {
	Verdict Verdict `json:"verdict"`
	// Work is batch jobs, pods or tasks.
	Work   string                  `json:"work"`
	Hosts  int                     `json:"hosts"`
	From   time.Time               `json:"from,omitzero"`
	Days   float64                 `json:"days"`
	Limits simulation.LimitsSource `json:"limits"`

	// BaselineKWh is that of the cluster as it ran. AlreadySavedKWh is what it saved then, by hosts that were off.
	BaselineKWh     float64 `json:"baseline_kwh"`
	AlreadySavedKWh float64 `json:"already_saved_kwh"`
	// SavedKWh is negative if the loop would have used more.
	SavedKWh     float64 `json:"saved_kwh"`
	SavedKWhLow  float64 `json:"saved_kwh_low"`
	SavedKWhHigh float64 `json:"saved_kwh_high"`
	SavedPercent float64 `json:"saved_percent"`
	Yearly       Yearly  `json:"yearly"`

	// Runs are the cluster as it ran, the default strategy and the simple alternative.
	Runs []Run `json:"runs"`
	// Goals and Causes come from runs of the first GoalsDays days.
	GoalsDays float64 `json:"goals_days"`
	Goals     []Run   `json:"goals"`
	Causes    []Cause `json:"causes"`

	// Cautions say how far the figures can be trusted.
	Cautions    []string          `json:"cautions"`
	Assumptions []site.Assumption `json:"assumptions"`
	// Next are the commands to start observing.
	Next []string `json:"next"`

	profile *profile
	source  string
	moment  bool
	parts   int
	// rivalLimits are those of the simple alternative.
	rivalLimits simulation.LimitsSource
	// recorded says that the history is a loop's recording, which has no cluster but its own.
	recorded bool
}

// Yearly is the history's figures, scaled to a year.
type Yearly struct {
	KWh   Range `json:"kwh"`
	Money Range `json:"money"`
	CO2   Range `json:"co2_kg"`
	// Currency is empty unless the prices name it.
	Currency string `json:"currency,omitempty"`
}

// Range is a saving, its bounds over what had to be assumed, and the figure that it is saved from.
type Range struct {
	Baseline float64 `json:"baseline"`
	Saved    float64 `json:"saved"`
	Low      float64 `json:"saved_low"`
	High     float64 `json:"saved_high"`
}

func (r Range) plus(other Range) Range {
	return Range{r.Baseline + other.Baseline, r.Saved + other.Saved, r.Low + other.Low, r.High + other.High}
}

func (r Range) times(factor float64) Range {
	low, high := r.Low*factor, r.High*factor
	return Range{r.Baseline * factor, r.Saved * factor, min(low, high), max(low, high)}
}

func (r Range) rounded() Range {
	return Range{fleet.Round(r.Baseline), fleet.Round(r.Saved), fleet.Round(r.Low), fleet.Round(r.High)}
}

// Run is how one way of running the cluster did.
type Run struct {
	Name string `json:"name"`
	// Strategy is what compare takes as --strategy. It is empty for the cluster as it ran.
	Strategy     string  `json:"strategy,omitempty"`
	EnergyKWh    float64 `json:"energy_kwh"`
	SavedKWh     float64 `json:"saved_kwh"`
	SavedPercent float64 `json:"saved_percent"`
	// Service has the run's waiting, evictions, migrations and boots, under the keys of simulate.
	Service simulation.Figures `json:"service"`

	hostsOn []simulation.Span
}

// Progress hears how far a stage has come, from 0 to 1. It is called from several goroutines.
type Progress func(stage string, done float64)

// Make simulates a history, whose parts are of one kind and in order of time.
func Make(ctx context.Context, parts []*simulation.Scenario, progress Progress) (*Estimate, error) {
	first := parts[0]
	e := &Estimate{
		profile: profileOf(first.Kind), source: first.Workload, moment: first.Moment, From: first.Began,
		parts: len(parts), recorded: first.Cluster == nil, Cautions: []string{},
	}
	e.Work = e.profile.work
	e.Next = e.profile.next

	studies, err := studyAll(ctx, parts, e.profile, progress)
	if err != nil {
		return nil, err
	}
	e.addUp(studies)
	longest := slices.MaxFunc(studies, func(a, b *study) int { return cmp.Compare(a.length(), b.length()) })
	if err := e.explore(ctx, longest, progress); err != nil {
		return nil, err
	}
	e.judge(studies)
	return e, nil
}
