package simulation

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Metric is one way to score a run.
type Metric struct {
	// Key is its name in JSON.
	Key         string
	Label, Unit string
	// Note follows the figure where there is room.
	Note     string
	Decimals int
	// optional metrics are shown only if some run has a figure other than 0.
	optional bool
}

// Metrics that every kind of workload has.
var (
	energy = Metric{Key: "energy_kwh", Label: "energy", Unit: "kWh", Note: "(modelled)", Decimals: 1}
	boots  = Metric{Key: "boots", Label: "boots"}
	cost   = Metric{Key: "cost", Label: "cost", Note: "in the currency of the prices", Decimals: 2, optional: true}
	carbon = Metric{Key: "carbon_kg", Label: "carbon", Unit: "kg", Note: "of CO2", Decimals: 1, optional: true}
)

// Heading returns the label with the unit, for a column or an axis.
func (m Metric) Heading() string {
	if m.Unit == "" {
		return m.Label
	}
	return m.Label + ", " + m.Unit
}

// Format returns the metric's figure, without the unit. Small runs get more decimals, or their
// strategies would all look alike.
func (m Metric) Format(figures Figures) string {
	value, decimals := figures[m.Key], m.Decimals
	switch size := math.Abs(value); {
	case decimals == 0 || size == 0:
	case size < 1:
		decimals = 3
	case size < 10:
		decimals = max(decimals, 2)
	}
	return humantext.Decimal(value, decimals)
}

// Quantity returns the metric's figure with its unit.
func (m Metric) Quantity(figures Figures) string {
	return strings.TrimSpace(m.Format(figures) + " " + m.Unit)
}

// Figures are a run's totals, by their JSON keys.
type Figures map[string]float64

func figuresOf(totals any) (figures Figures, err error) {
	encoded, err := json.Marshal(totals)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &figures)
	return figures, err
}

// shown returns the metrics that are worth showing for some runs.
func (k *Kind) shown(runs ...Figures) []Metric {
	return slices.DeleteFunc(slices.Clone(k.Metrics), func(m Metric) bool {
		return m.optional && !slices.ContainsFunc(runs, func(f Figures) bool { return f[m.Key] != 0 })
	})
}
