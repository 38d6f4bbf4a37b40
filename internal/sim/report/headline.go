package report

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// tile is one of the best strategy's figures, beside that of the runner-up.
type tile struct {
	simulation.Metric
	Value, Beside string
}

// headline sums the page up, given the indexes of its rows with the best first. The runner-up is the
// same on every tile, so that a saving is never shown without the service that it cost.
func (p *page) headline(ranking []int) {
	p.Best = p.Rows[ranking[0]]
	goal := tile{Metric: p.Goal, Value: p.Goal.Format(p.Best.Figures)}
	service := tile{Metric: p.Service, Value: p.Service.Format(p.Best.Figures)}
	if len(ranking) > 1 {
		runnerUp := p.Rows[ranking[1]]
		goal.Beside = shareBeside(p.Goal, p.Best, runnerUp)
		service.Beside = figureBeside(p.Service, runnerUp)
	}
	p.Tiles = []tile{goal, service}
}

func figureBeside(metric simulation.Metric, other row) string {
	return fmt.Sprintf("against %s for %s", metric.Quantity(other.Figures), other.Name)
}

// shareBeside gives the difference as a percentage, where that has a meaning. A cost may be negative.
func shareBeside(metric simulation.Metric, own, other row) string {
	ours, theirs := own.Figures[metric.Key], other.Figures[metric.Key]
	if ours < 0 || theirs <= 0 || ours == theirs {
		return figureBeside(metric, other)
	}
	difference := fmt.Sprintf("%.1f %% less", 100*(1-ours/theirs))
	if ours > theirs {
		difference = fmt.Sprintf("%.1f %% more", 100*(ours/theirs-1))
	}
	return fmt.Sprintf("%s than the %s of %s", difference, metric.Quantity(other.Figures), other.Name)
}
