package estimate

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
)

// Round figures for a kilowatt-hour, which hold where the user gives none.
const (
	defaultPrice       = 0.20
	defaultCarbonGrams = 400
)

// The places in [Estimate.Runs].
const (
	asItRan = iota
	ours
	rival
)

// addUp fills in the figures of the whole history from those of its parts.
func (e *Estimate) addUp(studies []*study) {
	var length time.Duration
	var kwh, money, carbon Range
	for _, s := range studies {
		length += s.length()
		kwh = kwh.plus(s.energy())
		money = money.plus(s.billed(keyCost))
		carbon = carbon.plus(s.billed(keyCarbon))
		e.AlreadySavedKWh += s.alreadySaved(nil)
		e.Hosts = max(e.Hosts, len(s.hosts.hosts))
		e.assume(s.scenario.Assumptions...)
	}
	e.Days = fleet.Round(float64(length) / float64(day))
	e.Limits = studies[0].ours.result.Limits
	e.rivalLimits = studies[0].rival.result.Limits
	e.AlreadySavedKWh = fleet.Round(e.AlreadySavedKWh)
	e.addRuns(studies, length)

	prices := studies[0].scenario.Prices()
	if !prices.HasPrice && money.Baseline == 0 {
		money = kwh.times(defaultPrice)
		e.assume(site.Assumption(fmt.Sprintf(
			"A kWh costs %.2f of your currency. Give yours with --price, or over time with --prices.", defaultPrice)))
	}
	if !prices.HasCarbon && carbon.Baseline == 0 {
		carbon = kwh.times(defaultCarbonGrams / 1000.0)
		e.assume(site.Assumption(fmt.Sprintf(
			"A kWh emits %d g of CO2. Give yours with --carbon, or over time with --prices.", defaultCarbonGrams)))
	}
	perYear := float64(year) / float64(length)
	e.Yearly = Yearly{
		KWh: kwh.times(perYear).rounded(), Money: money.times(perYear).rounded(), CO2: carbon.times(perYear).rounded(),
		Currency: prices.Currency,
	}
	kwh = kwh.rounded()
	e.BaselineKWh = kwh.Baseline
	e.SavedKWh, e.SavedKWhLow, e.SavedKWhHigh = kwh.Saved, kwh.Low, kwh.High
	e.SavedPercent = percent(kwh.Saved, kwh.Baseline)
}

func (e *Estimate) assume(assumptions ...site.Assumption) {
	for _, assumption := range assumptions {
		if !slices.Contains(e.Assumptions, assumption) {
			e.Assumptions = append(e.Assumptions, assumption)
		}
	}
}

func (e *Estimate) addRuns(studies []*study, length time.Duration) {
	p := e.profile
	e.Runs = []Run{
		asItRan: {Name: "as it ran"},
		ours:    {Name: "mapek", Strategy: p.strategy},
		rival:   {Name: p.rival.name, Strategy: p.rival.strategy},
	}
	for _, s := range studies {
		share := float64(s.length()) / float64(length)
		e.Runs[asItRan].add(p, s.asItRan(), s.kwh(), share)
		e.Runs[ours].add(p, s.ours.result, s.ours.result.Figures[keyEnergy], share)
		e.Runs[rival].add(p, s.rival.result, s.rival.result.Figures[keyEnergy], share)
	}
	baselineKWh := e.Runs[asItRan].EnergyKWh
	for i := range e.Runs {
		e.Runs[i].finish(baselineKWh)
	}
}

// add takes in the result for a share of the history.
func (r *Run) add(p *profile, result *simulation.Result, kwh, share float64) {
	r.EnergyKWh += kwh
	if r.Service == nil {
		r.Service = simulation.Figures{}
	}
	for _, metric := range p.service {
		weight := share
		if isCount(metric) {
			weight = 1
		}
		r.Service[metric.Key] += weight * result.Figures[metric.Key]
	}
	var offset time.Duration
	if len(r.hostsOn) > 0 {
		offset = r.hostsOn[len(r.hostsOn)-1].To
	}
	for _, span := range result.History {
		span.From += offset
		span.To += offset
		r.hostsOn = append(r.hostsOn, span)
	}
}

func (r *Run) finish(baselineKWh float64) {
	saved := baselineKWh - r.EnergyKWh
	r.EnergyKWh = fleet.Round(r.EnergyKWh)
	r.SavedKWh = fleet.Round(saved)
	r.SavedPercent = percent(saved, baselineKWh)
	for key, value := range r.Service {
		r.Service[key] = fleet.Round(value)
	}
}

func percent(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return fleet.Round(100 * part / whole)
}
