package events

import (
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/knowledge"
)

var errStopped = errors.New("the reading was stopped")

// answers reads the answers of Prometheus in one file. An answer tends to be one line, so the number
// of a series in the file stands for its line.
type answers struct {
	shaper *shaper
	count  int
	// covered has the stretches of time that each series has had so far, since pages may overlap.
	covered map[model.Fingerprint][]model.Interval
}

func (r *Recording) newPrometheusFormat(name string, text io.Reader) (format, error) {
	shaper, err := r.newShaper(name, "an answer of Prometheus")
	if err != nil {
		return nil, err
	}
	a := &answers{shaper: shaper, covered: make(map[model.Fingerprint][]model.Interval)}
	end := io.EOF
	pull, stop := iter.Pull(func(yield func(sample) bool) {
		summary, err := promjson.Read(text, func(series promjson.Series) error { return a.hand(series, yield) })
		for _, warning := range summary.WarningsOf(name) {
			r.options.Warn(warning)
		}
		if err != nil {
			a.count++
			end = err
		}
	})
	r.stops = append(r.stops, stop)
	return &seriesFormat{next: func() (sample, int, error) {
		next, ok := pull()
		if !ok {
			return next, a.count, end
		}
		return next, a.count, nil
	}}, nil
}

// hand yields the samples of a series that are known and new, or else once what is wrong with it.
func (a *answers) hand(series promjson.Series, yield func(sample) bool) error {
	a.count++
	event, err := a.shaper.eventOf(series.Labels)
	if err != nil && !yield(sample{err: err}) {
		return errStopped
	}
	if err != nil || len(series.Points) == 0 {
		return nil //nolint:nilerr // it was passed on as a bad sample
	}
	id := series.Labels.Fingerprint()
	span := model.Interval{Start: series.Points[0].At, End: series.Points[len(series.Points)-1].At}
	overlaps := slices.DeleteFunc(slices.Clone(a.covered[id]), func(before model.Interval) bool {
		return before.End < span.Start || before.Start > span.End
	})
	a.covered[id] = append(a.covered[id], span)
	for _, point := range series.Points {
		covers := func(before model.Interval) bool { return before.Start <= point.At && point.At <= before.End }
		if !knowledge.Number(point.Value).Known() || slices.ContainsFunc(overlaps, covers) {
			continue
		}
		if !yield(sample{series: event, at: point.At.Time().UTC(), value: point.Value}) {
			return errStopped
		}
	}
	return nil
}
