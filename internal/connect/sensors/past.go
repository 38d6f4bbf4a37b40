package sensors

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/promquery"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

// Past hands over, in order of time, the events that a sensor would have given from since up to
// until. The problem is the first that the live sensor would have logged while it went on.
func Past(
	ctx context.Context, sensor config.Sensor, since, until time.Time, each func(knowledge.Event) error,
) (problem, err error) {
	settings, isQuery := sensor.Source.(config.Query)
	if !isQuery {
		return nil, errors.New("only a prometheus sensor has a past")
	}
	client, err := settings.Client()
	if err != nil {
		return nil, err
	}
	period := promquery.Range{Since: since, Until: until, Step: sensor.Every}
	err = promquery.AskRange(ctx, client, settings.Query, period, func(page promquery.Page) error {
		for _, poll := range pollsIn(page) {
			batch, trouble := eventsOf(poll, settings.Shape, "")
			problem = cmp.Or(problem, trouble)
			for _, event := range batch {
				event.Source = sensor.Name
				if invalid := events.CheckAttributes(&event); invalid != nil {
					problem = cmp.Or(problem, invalid)
					continue
				}
				if err := each(event); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return problem, err
}

// pollsIn returns what an instant query would have given at each time of a page, earliest first.
func pollsIn(page promquery.Page) (polls [][]promquery.Sample) {
	byTime := make(map[model.Time][]promquery.Sample)
	for _, series := range page.Series {
		for _, point := range series.Points {
			sample := promquery.Sample{Labels: series.Labels, Value: point.Value, At: point.At.Time().UTC()}
			byTime[point.At] = append(byTime[point.At], sample)
		}
	}
	for _, at := range slices.Sorted(maps.Keys(byTime)) {
		polls = append(polls, byTime[at])
	}
	return polls
}
