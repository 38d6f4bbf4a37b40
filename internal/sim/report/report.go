// Package report writes a comparison as one HTML page, which loads nothing and runs no script.
package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/mapek-project/mapek/internal/base/chart"
	"github.com/mapek-project/mapek/internal/sim/simulation"
)

var (
	//go:embed report.html
	layout string
	//go:embed report.css
	style string
)

// Style returns the CSS of a report, with that of its charts.
func Style() template.CSS { return chart.Style() + template.CSS(style) }

type page struct {
	Title, Caption string
	Style          template.CSS
	Metrics        []simulation.Metric
	// Goal is what the strategies are ranked by, and Service what they trade for it.
	Goal, Service simulation.Metric
	// Best is the row that the tiles are about.
	Best      row
	Tiles     []tile
	Rows      []row
	TradeOff  template.HTML
	Workloads []workload
	// Gantts are of the first workload, if that is a workflow.
	Gantts []gantt
}

// row is a strategy's figures.
type row struct {
	Name, Summary string
	Color         chart.Color
	Figures       simulation.Figures
	// Unranked says that it did much less of the work than another.
	Unranked bool
	// Limits is empty for the baseline, in which nothing acts.
	Limits string
	// Bar is its figure for the goal, as a percentage of the greatest.
	Bar float64
}

// Page returns the report of a comparison whose runs kept their histories.
func Page(c *simulation.Comparison) ([]byte, error) {
	p := page{
		Title: fmt.Sprintf("%d strategies compared", len(c.Entries)), Caption: c.Caption(),
		Style: Style(), Metrics: c.Metrics(), Goal: c.Goal(), Service: c.Kind().Service,
	}
	ranking := c.Ranking()
	best := c.Entries[ranking[0]]
	p.Caption += fmt.Sprintf(" %s ran %s.", best.Strategy, best.Limits().Describe())
	for i, entry := range c.Entries {
		p.Rows = append(p.Rows, row{
			Name: entry.Strategy, Summary: entry.Summary, Color: chart.SeriesColor(i),
			Figures: entry.Mean(), Unranked: !slices.Contains(ranking, i), Limits: entry.Limits().String(),
		})
	}
	if len(c.Entries) == 1 {
		p.Title = "A simulation of " + c.Entries[0].Strategy
		unmanaged, err := c.Entries[0].Results[0].Unmanaged()
		if err != nil {
			return nil, err
		}
		if unmanaged != nil {
			ranking = append(ranking, len(p.Rows))
			p.Rows = append(p.Rows, row{
				Name: simulation.Baseline, Summary: "The same work, with no host ever switched off.",
				Color: chart.Muted, Figures: unmanaged,
			})
		}
	}
	p.measureBars()
	p.headline(ranking)
	if err := p.draw(c); err != nil {
		return nil, err
	}

	parsed, err := template.New("report").Parse(layout)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = parsed.Execute(&html, &p)
	return html.Bytes(), err
}

func (p *page) measureBars() {
	greatest := math.SmallestNonzeroFloat64
	for _, r := range p.Rows {
		greatest = max(greatest, r.Figures[p.Goal.Key])
	}
	for i, r := range p.Rows {
		p.Rows[i].Bar = math.Round(1000*max(r.Figures[p.Goal.Key], 0)/greatest) / 10 // a cost may be negative
	}
}
