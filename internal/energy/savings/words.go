package savings

import (
	"fmt"
	"math"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Lines describes the saving, what it rests on, and its cost. If no host has slept, it begins with the text nothing.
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

// DecimalsFor returns how many decimals show about three digits of a number, as the operator's page does.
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
