package savingsreport

import (
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/savings"
)

// unknown fills a cell that has no figure.
const unknown = "-"

// column is one of a table for people.
type column struct {
	Heading string
	cell    func(savings.Figures) string
}

// Cell returns a row's text in the column.
func (c column) Cell(f savings.Figures) string { return c.cell(f) }

// columnsOf leaves out money and CO2 unless a tariff gave them.
func columnsOf(r *savings.Report) []column {
	// All cells of a column have the decimals that suit its largest, so that they line up.
	var mostKWh, mostCO2 float64
	for _, row := range r.Rows {
		mostKWh = max(mostKWh, row.KWh)
		if row.CO2 != nil {
			mostCO2 = max(mostCO2, *row.CO2)
		}
	}
	energy, carbon := savings.DecimalsFor(mostKWh), savings.DecimalsFor(mostCO2)
	columns := []column{
		{"kWh", func(f savings.Figures) string { return humantext.Decimal(f.KWh, energy) }},
		{"confirmed", confirmed},
	}
	if r.Total.Money != nil {
		columns = append(columns, column{"money", func(f savings.Figures) string { return ifKnown(f.Money, 2) }})
	}
	if r.Total.CO2 != nil {
		columns = append(columns, column{"kg CO2", func(f savings.Figures) string { return ifKnown(f.CO2, carbon) }})
	}
	return append(columns,
		column{"host-hours", func(f savings.Figures) string { return humantext.Decimal(f.HostHours, 1) }},
		column{"waiting", savings.Figures.Waited},
		column{"moves", func(f savings.Figures) string { return count(f.Moves) }},
		column{"boots", func(f savings.Figures) string { return count(f.Boots) }},
	)
}

func count(n uint64) string { return humantext.Decimal(float64(n), 0) }

func confirmed(f savings.Figures) string {
	if f.HostHours == 0 {
		return unknown
	}
	return f.Confirmed()
}

func ifKnown(value *float64, decimals int) string {
	if value == nil {
		return unknown
	}
	return humantext.Decimal(*value, decimals)
}
