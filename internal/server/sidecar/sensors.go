package sidecar

import (
	"cmp"
	"context"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/internal/server/api"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// collectors returns the config's sensors, and has the server show their metrics.
func (s *Sidecar) collectors(server *api.Server, followers []sensors.Follower) ([]loop.Collector, error) {
	if !s.mayLead() {
		return nil, nil
	}
	if s.Config != nil && s.Config.Tariff != nil {
		followers = append(followers, newTariffSensor(s.Config.Tariff, s.Logger).follower())
	}
	sensors, err := sensors.New(cmp.Or(s.Config, new(config.Config)).Sensors, sensors.Options{
		Rules:   func() *rules.Set { return cmp.Or(s.reloaded.Load(), s.Rules) },
		DataDir: s.DataDir, Logger: s.Logger, Followers: followers,
	})
	if err != nil {
		return nil, err
	}
	server.Show(sensors.Metrics()...)
	return []loop.Collector{sensors}, nil
}

// awaitedLoop stands for a loop that starts its collectors before it is itself at hand.
type awaitedLoop struct {
	ready chan struct{}
	live  *loop.Live
}

func newAwaitedLoop() *awaitedLoop { return &awaitedLoop{ready: make(chan struct{})} }

func (a *awaitedLoop) set(live *loop.Live) {
	a.live = live
	close(a.ready)
}

func (a *awaitedLoop) inspect(ctx context.Context, look func(*knowledge.View)) error {
	select {
	case <-a.ready:
		a.live.Inspect(look)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
