package savings

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Figures are a saving and its cost. Each hour of a host's sleep is in them once: by its meter if
// that could say, and otherwise by its model.
type Figures struct {
	// KWh is the figure to quote. It is SleepKWh less SwitchingKWh.
	KWh float64 `json:"kwh"`
	// Basis is empty if no host has slept.
	Basis Basis `json:"basis,omitempty"`
	// ConfirmedPercent is MeasuredKWh as a part of SleepKWh.
	ConfirmedPercent float64 `json:"confirmed_percent"`
	// Money and CO2 cover the time for which a tariff gave a price or carbon, and are nil if none did.
	Money *float64 `json:"money,omitempty"`
	CO2   *float64 `json:"co2_kg,omitempty"`

	HostHours float64 `json:"host_hours"`
	// SleepKWh is what hosts saved while they were off. Meters read MeasuredKWh of it, and GuessedKWh
	// rests on watts that were assumed from the hosts' cores.
	SleepKWh    float64 `json:"sleep_kwh"`
	MeasuredKWh float64 `json:"measured_kwh"`
	GuessedKWh  float64 `json:"guessed_kwh"`
	// SwitchingKWh is what stops and boots took beyond idling, by the hosts' models.
	SwitchingKWh float64 `json:"switching_kwh"`

	Boots uint64 `json:"boots"`
	Moves uint64 `json:"moves"`
	// Waiting is how long jobs and tasks waited for boots, added up.
	Waiting knowledge.Seconds `json:"waiting_s"`
}

// Summary is the figures of all time.
type Summary struct {
	Since    time.Time `json:"since"`
	Baseline string    `json:"baseline"`
	Figures
}

// Summary returns the total of a [Report] that has no bounds, and is quick however old the ledger is.
func (s *Savings) Summary() Summary {
	return Summary{s.Ledger.start().In(s.Ledger.zone), Baseline, figuresOf(s.Ledger.total())}
}

func figuresOf(t tally) Figures {
	f := Figures{
		KWh: t.kWh(), Basis: basisOf(t), HostHours: t.HostHours,
		SleepKWh: t.Sleep, MeasuredKWh: t.Measured, GuessedKWh: t.Guessed, SwitchingKWh: t.Switching,
		Boots: uint64(t.Boots), Moves: uint64(t.Moves), Waiting: knowledge.Seconds(t.Waiting),
	}
	if t.Sleep != 0 {
		// A meter may read more for a sleeping host than it did for the idle one.
		f.ConfirmedPercent = 100 * min(max(t.Measured/t.Sleep, 0), 1)
	}
	if t.PricedHours > 0 {
		f.Money = &t.Money
	}
	if t.CarbonHours > 0 {
		f.CO2 = &t.CO2
	}
	return f
}

func basisOf(t tally) Basis {
	switch {
	case t.HostHours == 0:
		return ""
	case t.Measured == 0:
		return Modelled
	case t.Measured == t.Sleep && t.Switching == 0:
		return Measured
	default:
		return PartlyModelled
	}
}
