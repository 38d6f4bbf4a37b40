package collect

import (
	"fmt"
	"maps"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"gonum.org/v1/gonum/floats"

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/knowledge"
)

// reading is the value of one series. It is NaN if that is unknown.
type reading struct {
	labels model.Metric
	value  float64
	// at is the series' own stamp, if it has one.
	at time.Time
}

// eventsOf makes an event of each group of readings that agree in subject and in the kept labels.
// A group with an unknown value gives none: a sum over the rest would be too low.
func eventsOf(readings []reading, shape config.Shape, combine string) (batch []knowledge.Event, problem error) {
	groups := map[string][]reading{}
	for _, r := range readings {
		key := []string{subjectOf(r.labels, shape)}
		if key[0] == "" {
			problem = fmt.Errorf("a series has no label %q: set subject_label, or a fixed subject", shape.SubjectLabel)
			continue
		}
		for _, label := range shape.Labels {
			key = append(key, string(r.labels[model.LabelName(label)]))
		}
		joined := strings.Join(key, "\xff") // which no label holds, as it is not UTF-8
		groups[joined] = append(groups[joined], r)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		group := groups[key]
		if len(group) > 1 && combine == "" {
			problem = fmt.Errorf("%d series have the subject %.60q, such as %.200s and %.200s: pick one, combine them, or list labels",
				len(group), subjectOf(group[0].labels, shape), group[0].labels, group[1].labels)
		} else if value := knowledge.Number(combined(group, combine)); value.Known() {
			batch = append(batch, eventOf(group, value, shape))
		}
	}
	return batch, problem
}

func eventOf(group []reading, value knowledge.Value, shape config.Shape) knowledge.Event {
	oldest := slices.MinFunc(group, func(a, b reading) int { return a.at.Compare(b.at) })
	event := knowledge.Event{
		Type: shape.Type, Subject: subjectOf(oldest.labels, shape), Time: oldest.at, Data: knowledge.Data{{Name: shape.Field, Value: value}},
	}
	for _, label := range shape.Labels {
		if text := string(oldest.labels[model.LabelName(label)]); text != "" {
			event.Data = append(event.Data, knowledge.Field{Name: label, Value: knowledge.String(text)})
		}
	}
	return event
}

func subjectOf(labels model.Metric, shape config.Shape) string {
	if shape.Subject != "" {
		return shape.Subject
	}
	return subjectIn(shape.SubjectLabel, string(labels[model.LabelName(shape.SubjectLabel)]))
}

// subjectIn drops an instance's port, which is the exporter's and no part of the host's name.
func subjectIn(label, value string) string {
	if host, port, err := net.SplitHostPort(value); label == config.InstanceLabel && err == nil && strings.Trim(port, "0123456789") == "" {
		return host
	}
	return value
}

func combined(group []reading, how string) float64 {
	values := make([]float64, len(group))
	for i, r := range group {
		values[i] = r.value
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
