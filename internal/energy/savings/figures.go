package savings

import (
	"fmt"
	"math"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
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

// Lines words the saving, what it rests on, and its cost. It takes the words for no saving.
func (f Figures) Lines(nothing string) []string {
	lines := []string{fmt.Sprintf("%s, against %q", nothing, Baseline)}
	if f.HostHours > 0 {
		against := fmt.Sprintf("over %s host-hours, against %q", humantext.Decimal(f.HostHours, 1), Baseline)
		lines = []string{f.amounts(), f.evidence(), against}
	}
	if f.HostHours > 0 || f.Moves+f.Boots > 0 {
		lines = append(lines, fmt.Sprintf("at a cost of %s of waiting for boots, %s and %s",
			f.Waited(), humantext.Count(f.Moves, "move"), humantext.Count(f.Boots, "boot")))
	}
	return lines
}

func (f Figures) amounts() string {
	money, co2 := "no price known", "no CO2 known"
	if f.Money != nil {
		money = humantext.Decimal(*f.Money, 2) + " in money"
	}
	if f.CO2 != nil {
		co2 = Amount(*f.CO2) + " kg CO2"
	}
	return fmt.Sprintf("%s kWh, %s, %s", Amount(f.KWh), money, co2)
}

// Confirmed words the part that meters confirm. It never rounds up.
func (f Figures) Confirmed() string {
	if f.ConfirmedPercent > 0 && f.ConfirmedPercent < 1 {
		return "under 1 %"
	}
	return fmt.Sprintf("%.0f %%", math.Floor(f.ConfirmedPercent))
}

func (f Figures) evidence() string {
	switch f.Basis {
	case Measured:
		return "measured: meters confirm all of it"
	case PartlyModelled:
		return fmt.Sprintf("partly modelled: meters confirm %s of it", f.Confirmed())
	default:
		return "modelled: meters confirm none of it"
	}
}

// Waited words the waiting in a unit that suits it.
func (f Figures) Waited() string {
	const minute, hour = 60, 3600
	switch seconds := float64(f.Waiting); {
	case seconds < minute:
		return humantext.Decimal(seconds, 0) + " s"
	case seconds < hour:
		return humantext.Decimal(seconds/minute, 0) + " min"
	default:
		return humantext.Decimal(seconds/hour, 1) + " h"
	}
}

// Amount writes a number with the decimals that its size calls for.
func Amount(value float64) string { return humantext.Decimal(value, DecimalsFor(value)) }

// DecimalsFor returns those that show about three digits of a number, as the operator's page does.
func DecimalsFor(value float64) int {
	switch size := math.Abs(value); {
	case size >= 100:
		return 0
	case size >= 10:
		return 1
	default:
		return 2
	}
}
