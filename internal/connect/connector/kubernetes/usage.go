package kubernetes

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/connect/promquery"
	"github.com/mapek-project/mapek/internal/sim/kubemodel"
)

const (
	// usageEvery spares the source, whose own samples are seldom closer together.
	usageEvery = 30 * time.Second
	// usageWait is how long a survey waits for the source. A slower answer serves a later one.
	usageWait = 5 * time.Second
)

type consumption struct{ millicores, bytes int64 }

// usage is what pods use. Where nothing is meant to measure it, their requests stand in.
type usage struct {
	measured, failed bool
	pods             map[string]consumption
}

func (u usage) of(p *kubemodel.Pod) (used consumption, known bool) {
	if !u.measured {
		return consumption{millicores: p.Requested(corev1.ResourceCPU)}, true
	}
	used, known = u.pods[p.Name]
	return used, known
}

// usageReader reads usage from the source that the settings name.
type usageReader struct {
	source     UsageSource
	api        *api
	prometheus *endpoint.Client
	queries    PodQueries
	logger     zerolog.Logger
	wait       time.Duration
	asking     singleflight.Group

	mu   sync.Mutex
	last usage
	at   time.Time
}

func newUsageReader(settings Settings, api *api, logger zerolog.Logger) (g *usageReader, err error) {
	g = &usageReader{source: settings.Usage, api: api, queries: settings.Prometheus, logger: logger, wait: usageWait}
	if g.source == UsagePrometheus {
		g.prometheus, err = g.queries.Client()
		if err != nil {
			return nil, fmt.Errorf("prometheus: %w", err)
		}
	}
	return g, nil
}

// read makes usage unknown while its source fails or hangs. That stops all shrinking, but not the waking.
func (g *usageReader) read(ctx context.Context) usage {
	if last, isRecent := g.recent(); isRecent {
		return last
	}
	answered := g.asking.DoChan("", func() (any, error) { return g.refresh(context.WithoutCancel(ctx)), nil })
	select {
	case answer := <-answered:
		return answer.Val.(usage)
	case <-time.After(g.wait):
	case <-ctx.Done():
	}
	if last, age := g.latest(); age < usageEvery+callTimeout {
		return last
	}
	return usage{measured: true, failed: true}
}

// latest returns the last answer, and the time since the last good one.
func (g *usageReader) latest() (usage, time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.last, time.Since(g.at)
}

// recent returns the last answer, and whether it spares asking again.
func (g *usageReader) recent() (usage, bool) {
	last, age := g.latest()
	return last, age < usageEvery && last.measured
}

func (g *usageReader) refresh(ctx context.Context) usage {
	if last, isRecent := g.recent(); isRecent {
		return last // it came in after the caller had looked
	}
	fresh, err := g.ask(ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil && !g.last.failed {
		g.logger.Warn().Err(err).Msg("the usage of pods is unknown, and no node is emptied without recent samples")
	}
	g.last = fresh
	if err == nil {
		g.at = time.Now()
	}
	return fresh
}

func (g *usageReader) ask(ctx context.Context) (u usage, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	switch g.source {
	case UsageRequests:
		return usage{}, nil
	case UsagePrometheus:
		u.pods, err = g.askPrometheus(ctx)
	default:
		u.pods, err = g.askMetrics(ctx)
		if apierrors.IsNotFound(err) && g.source == UsageAuto {
			return usage{}, nil
		}
	}
	u.measured, u.failed = true, err != nil
	return u, err
}

func (g *usageReader) askMetrics(ctx context.Context) (map[string]consumption, error) {
	answer, err := g.api.metrics.Get().Resource("pods").Stream(ctx)
	if err != nil {
		return nil, fmt.Errorf("the metrics API: %w", err)
	}
	defer answer.Close() //nolint:errcheck // only read
	pods, err := readPodMetrics(answer)
	if err != nil {
		return nil, fmt.Errorf("the metrics API: %w", err)
	}
	return pods, nil
}

func (g *usageReader) askPrometheus(ctx context.Context) (map[string]consumption, error) {
	cores, err := g.query(ctx, g.queries.CPU)
	if err != nil {
		return nil, err
	}
	bytes, err := g.query(ctx, g.queries.Memory)
	if err != nil {
		return nil, err
	}
	pods := make(map[string]consumption, len(cores))
	for name, used := range cores {
		pods[name] = consumption{int64(math.Ceil(used * 1000)), int64(bytes[name])}
	}
	return pods, nil
}

func (g *usageReader) query(ctx context.Context, query string) (map[string]float64, error) {
	samples, err := promquery.Ask(ctx, g.prometheus, query)
	if err != nil {
		return nil, fmt.Errorf("prometheus: %w", err)
	}
	values := map[string]float64{}
	for _, sample := range samples {
		labels, value := sample.Labels, sample.Value
		if labels["namespace"] == "" || labels["pod"] == "" {
			return nil, fmt.Errorf("prometheus: %.60q gives a series without the labels namespace and pod", query)
		}
		if value >= 0 && !math.IsInf(value, 0) {
			values[string(labels["namespace"]+"/"+labels["pod"])] += value
		}
	}
	return values, nil
}
