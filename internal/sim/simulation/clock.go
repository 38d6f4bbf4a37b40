package simulation

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/internal/sim/fleet"
)

// clock is time 0 of a run, with the prices from then on.
type clock struct {
	start  time.Time
	prices tariff.Matched
}

// clockFor gives the workload's own date and time of day to a calendar, and to rules that read the
// clock. Other runs all start at one instant, so that their logs can be compared.
func (s *Scenario) clockFor(strategy Strategy) clock {
	readsClock := len(program.Of(strategy.Rules).Library.Zones()) > 0
	if readsClock || len(s.limits.Safety.Calendar) > 0 {
		return s.dated
	}
	return s.common
}

// startOf returns when a workload began, as far as it says.
func startOf(origin csvtable.Origin) time.Time {
	if origin.Date.IsZero() {
		return fleet.DefaultStart().Add(origin.Offset)
	}
	return origin.Date.UTC()
}

// Prices returns the tariff that runs are billed by, which may be empty.
func (s *Scenario) Prices() tariff.Matched { return s.common.prices }
