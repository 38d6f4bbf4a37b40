package collect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	alertTypePrefix = "alert."
	firingField     = "firing"
)

type alert struct {
	Status              string
	Labels, Annotations map[string]string
}

// ReadAlerts returns the events of a call from Alertmanager's webhook. Their subject is the given
// label, by default the instance, or the alert's name if it lacks that.
//
// They have no time and no id: an alert that began long ago and is sent again is fresh evidence.
func ReadAlerts(body []byte, subjectLabel string) ([]knowledge.Event, error) {
	var message struct{ Alerts []alert }
	if err := json.Unmarshal(body, &message); err != nil {
		return nil, fmt.Errorf("not a message from Alertmanager: %w", err)
	}
	if message.Alerts == nil {
		return nil, errors.New(`not a message from Alertmanager: "alerts" is missing`)
	}
	var firing, resolved []knowledge.Event
	stillFiring := map[[2]string]bool{}
	for i, a := range message.Alerts {
		event, err := a.event(cmp.Or(subjectLabel, config.InstanceLabel))
		switch {
		case err != nil:
			return nil, fmt.Errorf("alert %d: %w", i+1, err)
		case a.Status == "firing":
			firing, stillFiring[[2]string{event.Type, event.Subject}] = append(firing, event), true
		default:
			resolved = append(resolved, event)
		}
	}
	// One disk of a host that recovers must not clear the symptom while another is still full.
	resolved = slices.DeleteFunc(resolved, func(e knowledge.Event) bool { return stillFiring[[2]string{e.Type, e.Subject}] })
	return append(firing, resolved...), nil
}

func (a alert) event(subjectLabel string) (knowledge.Event, error) {
	name := a.Labels["alertname"]
	switch {
	case a.Status != "firing" && a.Status != "resolved":
		return knowledge.Event{}, fmt.Errorf("the status %.60q is neither firing nor resolved", a.Status)
	case name == "":
		return knowledge.Event{}, errors.New("it has no label alertname")
	case len(a.Labels)+len(a.Annotations) >= events.MaxFields:
		return knowledge.Event{}, fmt.Errorf("it has more than the limit of %d fields", events.MaxFields)
	}
	event := knowledge.Event{
		Source: "alertmanager", Type: alertTypePrefix + name, Subject: cmp.Or(subjectIn(subjectLabel, a.Labels[subjectLabel]), name),
		Data: knowledge.Data{{Name: firingField, Value: knowledge.Bool(a.Status == "firing")}},
	}
	for _, fields := range []map[string]string{a.Labels, a.Annotations} {
		for _, field := range slices.Sorted(maps.Keys(fields)) {
			if !event.Data.Get(field).Known() {
				event.Data = append(event.Data, knowledge.Field{Name: field, Value: knowledge.String(fields[field])})
			}
		}
	}
	return event, events.CheckAttributes(&event)
}
