package savingsreport

import (
	_ "embed"
	"html/template"
	"io"
	"math"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/sim/report"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

// page is what page.html shows.
type page struct {
	*savings.Report
	Style   template.CSS
	Period  string
	Columns []column
	Lines   []line
}

// line is a row with its bar, whose two parts are in percent of the longest bar.
type line struct {
	savings.Row
	Confirmed, Modelled float64
}

// Page writes one HTML page, which loads nothing and runs no script.
func Page(w io.Writer, r *savings.Report) error {
	functions := template.FuncMap{"amount": savings.Amount, "decimal": humantext.Decimal, "count": count}
	parsed, err := template.New("savings").Funcs(functions).Parse(layout)
	if err != nil {
		return err
	}
	return parsed.Execute(w, page{
		Report: r, Style: report.Style() + template.CSS(style),
		Period: period(r), Columns: columnsOf(r), Lines: linesOf(r.Rows),
	})
}

func linesOf(rows []savings.Row) (lines []line) {
	greatest := math.SmallestNonzeroFloat64
	for _, row := range rows {
		greatest = max(greatest, row.KWh)
	}
	tenths := func(percent float64) float64 { return math.Round(10*percent) / 10 }
	for _, row := range rows {
		length := max(row.KWh, 0) / greatest
		confirmed := length * row.ConfirmedPercent
		lines = append(lines, line{row, tenths(confirmed), tenths(100*length - confirmed)})
	}
	return lines
}
