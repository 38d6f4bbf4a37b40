package report

import (
	"fmt"
	"html/template"

	"github.com/mapek-project/mapek/internal/base/chart"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/workflowsim"
)

const timelineHeight, scatterHeight = 280, 340

// workload is how the strategies did on one of the workloads.
type workload struct {
	Name         string
	Rows         []row
	Power, Hosts template.HTML
}

// TradeOffTitle names the two figures that the strategies trade.
func (p *page) TradeOffTitle() string {
	return fmt.Sprintf("The trade: %s against %s", p.Goal.Label, p.Service.Label)
}

func (p *page) draw(c *simulation.Comparison) (err error) {
	var points []chart.Point
	for _, r := range p.Rows {
		points = append(points, chart.Point{Name: r.Name, Color: r.Color, X: r.Figures[p.Service.Key], Y: r.Figures[p.Goal.Key]})
	}
	p.TradeOff, err = chart.Scatter(p.TradeOffTitle(), p.Service.Heading(), p.Goal.Heading(), scatterHeight, points)
	if err != nil {
		return err
	}
	for i, scenario := range c.Scenarios {
		w := workload{Name: scenario.Workload}
		var power, hosts []chart.Series
		for j, entry := range c.Entries {
			result, color := entry.Results[i], p.Rows[j].Color
			w.Rows = append(w.Rows, row{Name: entry.Strategy, Color: color, Figures: result.Figures})
			if totals, ok := result.Totals.(*workflowsim.Totals); ok && i == 0 {
				g, err := drawGantt(entry.Strategy, scenario.Cluster.Hosts, totals)
				if err != nil {
					return err
				}
				p.Gantts = append(p.Gantts, g)
			}
			power = append(power, series(color, result, func(s simulation.Span) float64 { return float64(s.Power) / 1000 }))
			hosts = append(hosts, series(color, result, func(s simulation.Span) float64 { return s.HostsOn }))
		}
		w.Power, err = chart.Timeline("Power over time", "power, kW", timelineHeight, power)
		if err != nil {
			return err
		}
		w.Hosts, err = chart.Timeline("Hosts on over time", "hosts on", timelineHeight, hosts)
		if err != nil {
			return err
		}
		p.Workloads = append(p.Workloads, w)
	}
	return nil
}

func series(color chart.Color, result *simulation.Result, value func(simulation.Span) float64) chart.Series {
	s := chart.Series{Color: color}
	for _, span := range result.History {
		s.Steps = append(s.Steps, chart.Step{Until: span.To, Value: value(span)})
	}
	return s
}
