package savingsreport

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/energy/savings"
)

// CSV writes the rows under the names that JSON has. It has no total, so a spreadsheet can sum a column.
func CSV(w io.Writer, r *savings.Report) error {
	lines := [][]string{{
		string(r.By), "kwh", "basis", "confirmed_percent", "money", "co2_kg", "host_hours",
		"sleep_kwh", "measured_kwh", "guessed_kwh", "switching_kwh", "waiting_s", "moves", "boots",
	}}
	for _, row := range r.Rows {
		lines = append(lines, []string{
			csvfile.AsText(row.Name), number(row.KWh), string(row.Basis), number(row.ConfirmedPercent),
			numberIfKnown(row.Money), numberIfKnown(row.CO2), number(row.HostHours),
			number(row.SleepKWh), number(row.MeasuredKWh), number(row.GuessedKWh), number(row.SwitchingKWh),
			number(float64(row.Waiting)), number(float64(row.Moves)), number(float64(row.Boots)),
		})
	}
	return csv.NewWriter(w).WriteAll(lines)
}

// number has at most six decimals, and no exponent.
func number(value float64) string {
	const scale = 1e6
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}

func numberIfKnown(value *float64) string {
	if value == nil {
		return ""
	}
	return number(*value)
}
