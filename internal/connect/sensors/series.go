package sensors

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/promquery"
	"github.com/mapek-project/mapek/internal/events/seriesevent"
	"github.com/mapek-project/mapek/knowledge"
)

// eventsOf makes an event of each reading or, with combine, of each group that agrees in subject and
// in the kept labels. A group with an unknown value gives none: a sum over the rest would be too low.
func eventsOf(
	readings []promquery.Sample,
	given config.Shape,
	combine string,
) (batch []knowledge.Event, problem error) {
	shape := seriesevent.Shape(given)
	groups := map[string][]promquery.Sample{}
	for _, r := range readings {
		if shape.SubjectOf(r.Labels) == "" {
			problem = fmt.Errorf("a series has no label %q: set subject_label, or a fixed subject", shape.SubjectLabel)
			continue
		}
		key := shape.Key(r.Labels, combine != "")
		groups[key] = append(groups[key], r)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		group := groups[key]
		if len(group) > 1 && combine == "" {
			problem = fmt.Errorf("%d series give one event, such as %.200s and %.200s: pick one, or combine them",
				len(group), group[0].Labels, group[1].Labels)
		} else if value := knowledge.Number(combined(group, combine)); value.Known() {
			oldest := slices.MinFunc(group, func(a, b promquery.Sample) int { return a.At.Compare(b.At) })
			event := shape.Event(oldest.Labels, value, combine != "")
			event.Time = oldest.At
			batch = append(batch, event)
		}
	}
	return batch, problem
}

func combined(group []promquery.Sample, how string) float64 {
	values := make([]float64, len(group))
	for i, r := range group {
		values[i] = r.Value
	}
	switch {
	case floats.HasNaN(values):
		return math.NaN()
	case how == "min":
		return slices.Min(values)
	case how == "max":
		return slices.Max(values)
	case how == "avg":
		return floats.Sum(values) / float64(len(values))
	default:
		return floats.Sum(values)
	}
}
