// Package seriesevent says which event a sample of a labelled series becomes. Live sensors and the
// readers of saved series share it, so that a replay sees the events that the loop would have.
package seriesevent

import (
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/knowledge"
)

// AlertTypePrefix comes before an alert's name in the type of its events.
const AlertTypePrefix = "alert."

const clusterTypePrefix = "mapek."

// Shape says which event a series of samples becomes.
type Shape struct {
	Type string
	// Subject is fixed or, if empty, the value of SubjectLabel.
	Subject, SubjectLabel string
	// Field takes the number, and each of Labels becomes a field of text.
	Field  string
	Labels []string
}

// SubjectOf returns the subject of a series, or "" if it lacks the label.
func (s Shape) SubjectOf(labels model.Metric) string {
	if s.Subject != "" {
		return s.Subject
	}
	return SubjectIn(s.SubjectLabel, string(labels[model.LabelName(s.SubjectLabel)]))
}

// Key returns a text in which series agree if their samples become the same event.
func (s Shape) Key(labels model.Metric, combined bool) string {
	return s.SubjectOf(labels) + "\xff" + s.keptLabels(labels, combined).String() // \xff is not UTF-8, so in no label
}

// Event returns the event of a sample, without its time. The value is its first field.
func (s Shape) Event(labels model.Metric, value knowledge.Value, combined bool) knowledge.Event {
	event := knowledge.Event{
		Type: s.Type, Subject: s.SubjectOf(labels), Data: knowledge.Data{{Name: s.Field, Value: value}},
	}
	AddLabels(&event, s.keptLabels(labels, combined), s.SubjectLabel)
	return event
}

// keptLabels returns the labels that go into an event: all but the metric's name, or only
// the listed ones if its series are combined or describe the cluster, where a host has one of each.
func (s Shape) keptLabels(labels model.Metric, combined bool) model.Metric {
	if !combined && !strings.HasPrefix(s.Type, clusterTypePrefix) {
		kept := labels.Clone()
		if !slices.Contains(s.Labels, model.MetricNameLabel) {
			delete(kept, model.MetricNameLabel)
		}
		return kept
	}
	kept := model.Metric{}
	for _, label := range s.Labels {
		kept[model.LabelName(label)] = labels[model.LabelName(label)]
	}
	return kept
}

// AddLabels gives an event its labels as fields, and lists those that tell its subject's series apart.
// A label that is named like a field of the event gets the prefix that Prometheus gives in a clash.
func AddLabels(event *knowledge.Event, labels model.Metric, subjectLabel string) {
	var telling []string
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		value := string(labels[label])
		if value == "" {
			continue
		}
		name := strings.ReplaceAll(string(label), ",", "_")
		for event.Data.Get(name).Known() || name == knowledge.LabelsField {
			name = model.ExportedLabelPrefix + name
		}
		event.Data = append(event.Data, knowledge.Field{Name: name, Value: knowledge.String(value)})
		saidAlready := string(label) == subjectLabel && value == event.Subject ||
			label == model.AlertNameLabel && AlertTypePrefix+value == event.Type
		if !saidAlready {
			telling = append(telling, name)
		}
	}
	if len(telling) > 0 {
		names := knowledge.String(strings.Join(telling, ","))
		event.Data = append(event.Data, knowledge.Field{Name: knowledge.LabelsField, Value: names})
	}
}

// SubjectIn drops an instance's port, which is the exporter's and no part of the host's name.
func SubjectIn(label, value string) string {
	host, port, err := net.SplitHostPort(value)
	if label == model.InstanceLabel && err == nil && strings.Trim(port, "0123456789") == "" {
		return host
	}
	return value
}
