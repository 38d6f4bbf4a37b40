package main

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// addEnergyFlags adds those that say what hosts draw, and what that costs.
func addEnergyFlags(cmd *cobra.Command, settings *simulation.Settings) {
	flags, tariff, power := cmd.Flags(), &settings.Tariff, &settings.Power
	flags.Func("price", "what a kWh costs at all times, as a `number` such as 0.25", setNumber(&tariff.Price))
	flags.Func("carbon", "the `grams` of CO2 for a kWh at all times", setNumber(&tariff.Carbon))
	flags.StringArrayVar(&tariff.Paths, "prices", nil,
		"a CSV `file` of the price or carbon of electricity over time (repeatable)")
	flags.StringVar(&tariff.PricePer, "price-per", "",
		"the `energy` that a price is for, where the header does not say: kWh or MWh")
	flags.StringVar(&tariff.Zone, "prices-zone", "",
		"the time `zone` of --prices, where the header does not say, such as Europe/Berlin")
	flags.StringVar(&tariff.Dates, "prices-dates", "",
		"the `order` of a date such as 02/03/2026 in --prices: day-first or month-first")
	flags.Func("prices-where", "read only the rows of --prices with a text in a column, as `HEADER=TEXT` (repeatable)",
		func(text string) error {
			header, wanted, found := strings.Cut(text, "=")
			if !found {
				return errors.New("write HEADER=TEXT, such as Country=France")
			}
			if tariff.Where == nil {
				tariff.Where = make(map[string]string)
			}
			tariff.Where[strings.TrimSpace(header)] = strings.TrimSpace(wanted)
			return nil
		})

	flags.StringVar(
		&power.File,
		"power",
		"",
		"a CSV `file` of the load and watts of hosts that no cluster file describes",
	)
	flags.Float64Var(&power.IdleWatts, "idle-watts", 0, "the `watts` that each such host draws when idle")
	flags.IntVar(&power.Year, "year", 0, "the `year` in which such hosts were new, for the model of their power")
}

// setNumber is for a flag whose 0 differs from its being left out.
func setNumber(number **float64) func(string) error {
	return func(text string) error {
		parsed, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return errors.New("write a plain number, with a decimal point")
		}
		*number = &parsed
		return nil
	}
}

// energyInputs lists the files that those flags name.
func energyInputs(settings simulation.Settings) []string {
	return slices.Concat(settings.Tariff.Paths, []string{settings.Power.File})
}
