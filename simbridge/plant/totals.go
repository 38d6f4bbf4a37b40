package plant

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// Totals is the score of a run so far. The first three figures are rounded to four decimals.
type Totals struct {
	EnergyKWh float64 `json:"energy_kwh"`
	// UnservedPercent is the share of all demand that was not met.
	UnservedPercent float64 `json:"unserved_percent"`
	// OverloadedPercent is the share of hosts' time on in which more was wanted than they had.
	OverloadedPercent float64 `json:"overloaded_percent"`
	// Migrations counts the moves begun, live or cold, and Boots the boots begun.
	Migrations int `json:"migrations"`
	Boots      int `json:"boots"`

	// Energy is not rounded.
	Energy knowledge.Joules `json:"-"`
	// HostsOn and Power are those of the present moment.
	HostsOn int             `json:"-"`
	Power   knowledge.Watts `json:"-"`
}

// Totals returns the score from the start to the present. Asking has no effect on the run.
func (p *Plant) Totals() Totals {
	totals := Totals{Migrations: p.migrations, Boots: p.boots}
	var served, timeOn, timeOverloaded float64
	for _, h := range p.hosts {
		totals.Energy += knowledge.Joules(h.energy.at(p.now))
		totals.Power += knowledge.Watts(h.energy.rate)
		served += h.served.at(p.now)
		timeOn += h.timeOn.at(p.now)
		timeOverloaded += h.timeOverloaded.at(p.now)
		if h.state == knowledge.HostOn {
			totals.HostsOn++
		}
	}
	demanded := p.demand.at(p.now)
	totals.EnergyKWh = round(totals.Energy.KWh())
	totals.UnservedPercent = percent(demanded-served, demanded)
	totals.OverloadedPercent = percent(timeOverloaded, timeOn)
	return totals
}

func percent(part, whole float64) float64 {
	if part <= 0 || whole <= 0 {
		return 0
	}
	return round(100 * part / whole)
}

func round(x float64) float64 { return math.Round(x*1e4) / 1e4 }
