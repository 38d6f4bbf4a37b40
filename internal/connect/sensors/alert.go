package sensors

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/events/seriesevent"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	firingField = "firing"
	// ownFields counts the fields that are neither labels nor annotations.
	ownFields = 2
)

type alert struct {
	Status              string
	Labels, Annotations map[string]string
}

// ReadAlerts returns the events of a call from Alertmanager's webhook. Their subject is the given
// label, by default the instance, or the alert's name if it lacks that.
//
// Their other labels tell the alerts of one subject apart. They have no time and no id: an alert that
// began long ago and is sent again is fresh evidence.
func ReadAlerts(body []byte, subjectLabel string) ([]knowledge.Event, error) {
	var message struct{ Alerts []alert }
	if err := json.Unmarshal(body, &message); err != nil {
		return nil, fmt.Errorf("not a message from Alertmanager: %w", err)
	}
	if message.Alerts == nil {
		return nil, errors.New(`not a message from Alertmanager: "alerts" is missing`)
	}
	batch := make([]knowledge.Event, len(message.Alerts))
	for i, a := range message.Alerts {
		event, err := a.event(cmp.Or(subjectLabel, config.InstanceLabel))
		if err != nil {
			return nil, fmt.Errorf("alert %d: %w", i+1, err)
		}
		batch[i] = event
	}
	return batch, nil
}

func (a alert) event(subjectLabel string) (knowledge.Event, error) {
	name := a.Labels[model.AlertNameLabel]
	switch {
	case a.Status != "firing" && a.Status != "resolved":
		return knowledge.Event{}, fmt.Errorf("the status %.60q is neither firing nor resolved", a.Status)
	case name == "":
		return knowledge.Event{}, errors.New("it has no label alertname")
	case len(a.Labels)+len(a.Annotations)+ownFields > events.MaxFields:
		return knowledge.Event{}, fmt.Errorf("it has more than the limit of %d fields", events.MaxFields)
	}
	event := knowledge.Event{
		Source: "alertmanager", Type: seriesevent.AlertTypePrefix + name, Subject: cmp.Or(seriesevent.SubjectIn(subjectLabel, a.Labels[subjectLabel]), name),
		Data: knowledge.Data{{Name: firingField, Value: knowledge.Bool(a.Status == "firing")}},
	}
	labels := model.Metric{}
	for label, value := range a.Labels {
		labels[model.LabelName(label)] = model.LabelValue(value)
	}
	seriesevent.AddLabels(&event, labels, subjectLabel)
	for _, field := range slices.Sorted(maps.Keys(a.Annotations)) {
		if !event.Data.Get(field).Known() && field != knowledge.LabelsField {
			event.Data = append(event.Data, knowledge.Field{Name: field, Value: knowledge.String(a.Annotations[field])})
		}
	}
	return event, events.CheckAttributes(&event)
}
