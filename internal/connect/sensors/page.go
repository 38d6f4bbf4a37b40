package sensors

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/base/suggest"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/promquery"
	"github.com/mapek-project/mapek/knowledge"
)

// page reads metrics from a page in Prometheus's text format.
type page struct {
	metrics []config.Metric
	client  *endpoint.Client
	// counters are those of the last poll. One that failed leaves none, so no rate spans an outage.
	counters map[model.Fingerprint]promquery.Sample
}

func (p *page) read(ctx context.Context) (batch []knowledge.Event, problem error) {
	before := p.counters
	p.counters = map[model.Fingerprint]promquery.Sample{}
	series, now, err := p.scrape(ctx)
	if err != nil {
		return nil, err
	}
	for _, metric := range p.metrics {
		readings, pickErr := pick(series, metric)
		if metric.Rate {
			p.toRates(readings, before, now)
		}
		events, err := eventsOf(readings, metric.Shape, metric.Combine)
		batch = append(batch, events...)
		problem = errors.Join(problem, pickErr, err)
	}
	return batch, problem
}

// scrape returns the page's series by name, and when the page arrived.
func (p *page) scrape(ctx context.Context) (map[string][]promquery.Sample, time.Time, error) {
	var secrets secret.Keeper
	request, err := p.client.Request(ctx, &secrets, http.MethodGet, nil)
	if err != nil {
		return nil, time.Time{}, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4")
	status, text, err := promquery.Fetch(p.client, request)
	now := time.Now()
	if err != nil {
		return nil, now, err
	}
	if status != http.StatusOK {
		return nil, now, errors.New("the server answered " + endpoint.Status(status))
	}
	series, err := parsePage(text)
	if err != nil {
		return nil, now, errors.New("not a page of metrics: " + secrets.Excerpt(err.Error()))
	}
	return series, now, nil
}

func parsePage(text []byte) (map[string][]promquery.Sample, error) {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	samples, err := expfmt.ExtractSamples(new(expfmt.DecodeOptions), slices.Collect(maps.Values(families))...)
	series := map[string][]promquery.Sample{}
	for _, sample := range samples {
		r := promquery.Sample{Labels: sample.Metric, Value: float64(sample.Value)}
		if sample.Timestamp != 0 {
			r.At = sample.Timestamp.Time().UTC()
		}
		name := string(sample.Metric[model.MetricNameLabel])
		series[name] = append(series[name], r)
	}
	return series, err
}

func pick(series map[string][]promquery.Sample, metric config.Metric) ([]promquery.Sample, error) {
	if len(series[metric.Name]) == 0 {
		return nil, fmt.Errorf("the page has no metric %q%s", metric.Name, suggest.For(metric.Name, slices.Sorted(maps.Keys(series))))
	}
	picked := slices.DeleteFunc(slices.Clone(series[metric.Name]), func(r promquery.Sample) bool {
		for label, wanted := range metric.Match {
			if string(r.Labels[model.LabelName(label)]) != wanted {
				return true
			}
		}
		return false
	})
	if len(picked) == 0 {
		return nil, fmt.Errorf("no series of %q has the labels of match", metric.Name)
	}
	return picked, nil
}

// toRates replaces counts by their increase per second. That is unknown for a counter that is new,
// or has gone down: it may have been reset, or wrapped at a limit that the page does not give.
func (p *page) toRates(readings []promquery.Sample, before map[model.Fingerprint]promquery.Sample, now time.Time) {
	for i, r := range readings {
		key := r.Labels.Fingerprint()
		r.At = cmp.Or(r.At, now)
		p.counters[key] = r
		readings[i].Value = math.NaN()
		if last, known := before[key]; known && r.Value >= last.Value && r.At.After(last.At) {
			readings[i].Value = (r.Value - last.Value) / r.At.Sub(last.At).Seconds()
		}
	}
}
