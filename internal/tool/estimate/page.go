package estimate

import (
	"bytes"
	_ "embed"
	"html/template"

	"github.com/mapek-project/mapek/internal/base/chart"
	"github.com/mapek-project/mapek/internal/sim/report"
)

const chartHeight = 260

//go:embed page.html
var layout string

type page struct {
	*Estimate
	Words   wording
	Source  string
	Style   template.CSS
	Tiles   []tile
	Legend  []key
	HostsOn template.HTML
}

// tile is one yearly saving.
type tile struct{ Label, Value, Unit, Note string }

// key names a line of the chart.
type key struct {
	Name  string
	Color chart.Color
}

// Page returns the estimate as one HTML page, which loads nothing and runs no script.
func (e *Estimate) Page() ([]byte, error) {
	p := page{
		Estimate: e, Words: e.wording(), Source: e.source, Style: report.Style(),
		Tiles: []tile{
			tileOf("Energy", "kWh", e.Yearly.KWh), tileOf("Money", e.Yearly.Currency, e.Yearly.Money),
			tileOf("CO2", "kg", e.Yearly.CO2),
		},
	}
	if err := p.draw(); err != nil {
		return nil, err
	}
	parsed, err := template.New("estimate").Parse(layout)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = parsed.Execute(&html, p)
	return html.Bytes(), err
}

func tileOf(label, unit string, r Range) tile {
	t := tile{Label: label, Value: rough(r.Saved), Unit: unit, Note: "out of " + rough(r.Baseline)}
	if rough(r.Low) != rough(r.High) {
		t.Note += "; it may be " + rough(r.Low) + " to " + rough(r.High)
	}
	return t
}

func (p *page) draw() (err error) {
	var lines []chart.Series
	for i, place := range []int{ours, rival, asItRan} {
		run := p.Runs[place]
		line := chart.Series{Color: chart.SeriesColor(i)}
		for _, span := range run.hostsOn {
			line.Steps = append(line.Steps, chart.Step{Until: span.To, Value: span.HostsOn})
		}
		lines = append(lines, line)
		p.Legend = append(p.Legend, key{run.Name, line.Color})
	}
	p.HostsOn, err = chart.Timeline("Hosts on over time", "hosts on", chartHeight, lines)
	return err
}
