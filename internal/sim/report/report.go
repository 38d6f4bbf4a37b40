// Package report writes a comparison as one HTML page, which loads nothing and runs no script.
package report

import (
	"bytes"
	"cmp"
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
	Title, Caption  string
	Style           template.CSS
	Metrics         []simulation.Metric
	Effort, Service simulation.Metric
	Tiles           []tile
	Rows            []row
	TradeOff        template.HTML
	Workloads       []workload
	// Gantts are of the first workload, if that is a workflow.
	Gantts []gantt
}

// row is a strategy's figures.
type row struct {
	Name    string
	Color   chart.Color
	Figures simulation.Figures
	// Limits is empty for the baseline, in which nothing acts.
	Limits string
	// Bar is its effort, as a percentage of the greatest.
	Bar float64
}

// Page returns the report of a comparison whose runs kept their histories.
func Page(c *simulation.Comparison) ([]byte, error) {
	p := page{
		Title: fmt.Sprintf("%d strategies compared", len(c.Entries)), Caption: c.Caption(),
		Style: Style(), Metrics: c.Metrics(), Effort: c.Kind().Effort, Service: c.Kind().Service,
	}
	p.Caption += fmt.Sprintf(" %s ran %s.", c.Entries[0].Strategy, c.Entries[0].Limits().Describe())
	for i, entry := range c.Entries {
		p.Rows = append(p.Rows, row{
			Name: entry.Strategy, Color: chart.SeriesColor(i), Figures: entry.Mean(), Limits: entry.Limits().String(),
		})
	}
	if len(c.Entries) == 1 {
		p.Title = "A simulation of " + c.Entries[0].Strategy
		unmanaged, err := c.Entries[0].Results[0].Unmanaged()
		if err != nil {
			return nil, err
		}
		if unmanaged != nil {
			p.Rows = append(p.Rows, row{Name: simulation.Baseline, Color: chart.Muted, Figures: unmanaged})
		}
	}
	p.measureBars()
	p.Tiles = p.tiles()
	if err := p.draw(c); err != nil {
		return nil, err
	}

	parsed, err := template.New("report").Parse(layout)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = parsed.Execute(&html, p)
	return html.Bytes(), err
}

func (p *page) measureBars() {
	greatest := math.SmallestNonzeroFloat64
	for _, r := range p.Rows {
		greatest = max(greatest, r.Figures[p.Effort.Key])
	}
	for i, r := range p.Rows {
		p.Rows[i].Bar = math.Round(1000*r.Figures[p.Effort.Key]/greatest) / 10
	}
}

// tile is one of the first strategy's figures, beside that of its closest rival.
type tile struct {
	simulation.Metric
	Value, Beside string
}

// tiles sum the page up. The rival is the most frugal of the other rows, and the same on every
// tile, so that a saving is never shown without the service that it cost.
func (p *page) tiles() (tiles []tile) {
	for _, metric := range []simulation.Metric{p.Effort, p.Service} {
		t := tile{Metric: metric, Value: metric.Format(p.Rows[0].Figures)}
		if len(p.Rows) > 1 {
			rival := slices.MinFunc(p.Rows[1:], func(a, b row) int { return cmp.Compare(a.Figures[p.Effort.Key], b.Figures[p.Effort.Key]) })
			t.Beside = fmt.Sprintf("against %s for %s", metric.Quantity(rival.Figures), rival.Name)
			if theirs := rival.Figures[metric.Key]; theirs > 0 && metric == p.Effort {
				t.Beside = fmt.Sprintf("%s than the %s of %s", difference(p.Rows[0].Figures[metric.Key], theirs), metric.Quantity(rival.Figures), rival.Name)
			}
		}
		tiles = append(tiles, t)
	}
	return tiles
}

func difference(ours, theirs float64) string {
	if ours > theirs {
		return fmt.Sprintf("%.0f %% more", 100*(ours/theirs-1))
	}
	return fmt.Sprintf("%.0f %% less", 100*(1-ours/theirs))
}
