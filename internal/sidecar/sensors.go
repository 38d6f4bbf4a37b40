package sidecar

import (
	"cmp"
	"slices"

	"github.com/mapek-project/mapek/internal/collect"
	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/web"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// collectors returns the config's sensors, and has the server show their metrics.
func (s *Sidecar) collectors(server *web.Server) ([]loop.Collector, error) {
	if len(s.Only) > 0 && !slices.Contains(s.Only, "executor") {
		return nil, nil // it never has the lease, so it need not have the sensors' secrets
	}
	sensors, err := collect.New(cmp.Or(s.Config, new(config.Config)).Sensors, collect.Options{
		Rules: func() *rules.Set { return cmp.Or(s.reloaded.Load(), s.Rules) }, DataDir: s.DataDir, Logger: s.Logger,
	})
	if err != nil {
		return nil, err
	}
	server.Show(sensors.Metrics()...)
	return []loop.Collector{sensors}, nil
}
