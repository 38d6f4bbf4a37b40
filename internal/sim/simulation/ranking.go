package simulation

import (
	"cmp"
	"math"
	"slices"
)

// Goal returns the metric by which the strategies are ranked: cost or carbon if one of them was
// set to minimize that, and otherwise the effort of their kind.
func (c *Comparison) Goal() Metric {
	for _, entry := range c.Entries {
		switch entry.Minimizes {
		case "cost":
			return cost
		case "carbon":
			return carbon
		}
	}
	return c.Kind().Effort
}

// Ranking returns the indexes of the entries, with the best by [Comparison.Goal] first. Since doing
// nothing costs least, it leaves out any that did much less of the work than another.
func (c *Comparison) Ranking() []int {
	kind, goal := c.Kind(), c.Goal()
	means := make([]Figures, len(c.Entries))
	leastUndone := math.Inf(1)
	for i, entry := range c.Entries {
		means[i] = entry.Mean()
		leastUndone = min(leastUndone, kind.undone(means[i]))
	}
	var ranking []int
	for i, mean := range means {
		if kind.undone(mean)-leastUndone <= maxUnservedForSaving {
			ranking = append(ranking, i)
		}
	}
	slices.SortStableFunc(ranking, func(a, b int) int {
		return cmp.Or(
			cmp.Compare(means[a][goal.Key], means[b][goal.Key]),
			cmp.Compare(means[a][kind.Service.Key], means[b][kind.Service.Key]),
		)
	})
	return ranking
}

func percentOf(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * part / whole
}
