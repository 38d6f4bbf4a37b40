package events

import (
	"cmp"
	"fmt"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/events/seriesevent"
	"github.com/mapek-project/mapek/knowledge"
)

// sample is one value of a series, or why an entry has none.
type sample struct {
	// series is the event of its series, whose time and value are yet to be set.
	series *knowledge.Event
	at     time.Time
	value  float64
	err    error
}

// seriesFormat reads an event from each sample of some series.
type seriesFormat struct {
	// next has the results of [format.advance].
	next    func() (next sample, line int, err error)
	current sample
}

func (s *seriesFormat) advance() (line int, err error) {
	s.current, line, err = s.next()
	return line, err
}

func (s *seriesFormat) peekTime() (time.Time, error) { return s.current.at, s.current.err }

func (s *seriesFormat) decode(event *knowledge.Event) error {
	if s.current.err != nil {
		return s.current.err
	}
	data := event.Data[:0]
	data = append(data, s.current.series.Data...)
	data[0].Value = knowledge.Number(s.current.value)
	*event = *s.current.series
	event.Time = s.current.at
	event.Data = data
	return nil
}

// shaper makes the event of each series of one file, as a Prometheus sensor does.
type shaper struct {
	shape seriesevent.Shape
	// taken has the labels of the series that gives each event, by the shape's key.
	taken map[string]model.Metric
}

func (r *Recording) newShaper(name, holds string) (*shaper, error) {
	if r.options.Type == "" {
		return nil, fmt.Errorf("%s: holds %s, whose samples have no event type; name one with --type", name, holds)
	}
	shape := seriesevent.Shape{
		Type: r.options.Type, SubjectLabel: cmp.Or(r.options.SubjectLabel, model.InstanceLabel), Field: ValueField,
	}
	return &shaper{shape: shape, taken: make(map[string]model.Metric)}, nil
}

func (s *shaper) eventOf(labels model.Metric) (*knowledge.Event, error) {
	event := s.shape.Event(labels, knowledge.Number(0), false)
	if event.Subject == "" {
		return nil, fmt.Errorf("the series %.200s has no label %q; "+
			"name the one that has its subject with --subject-label",
			labels, s.shape.SubjectLabel)
	}
	if len(event.Data) > MaxFields {
		return nil, fmt.Errorf("a series has more labels than the limit of %d", MaxFields)
	}
	key := s.shape.Key(labels, false)
	if other, ok := s.taken[key]; ok && !other.Equal(labels) {
		return nil, fmt.Errorf("the series %.200s gives the same events as %.200s; export one metric at a time",
			labels, other)
	}
	s.taken[key] = labels
	return &event, CheckAttributes(&event)
}
