package sidecar

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/filewatch"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/sensors"
	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/knowledge"
)

const tariffInterval = 2 * filewatch.Interval

// tariffSensor reports the config's tariff as an ordinary event: at the start, when a file changes,
// and as the days that the loop is told of move on.
type tariffSensor struct {
	settings *config.Tariff
	logger   zerolog.Logger
	now      func() time.Time
	watcher  filewatch.Watcher

	// rates are the last that could be read, and readErr says why newer ones could not.
	rates   *tariff.Rates
	readErr error
	// toldOn is the day on which the rates were reported, or zero if they have not been.
	toldOn time.Time
}

func newTariffSensor(settings *config.Tariff, logger zerolog.Logger) *tariffSensor {
	files := func() []string { return settings.Source.Paths }
	return &tariffSensor{settings: settings, logger: logger, now: time.Now, watcher: filewatch.Watcher{List: files}}
}

func (s *tariffSensor) follower() sensors.Follower {
	// Another holder of the lease may report other rates meanwhile.
	forget := func() { s.toldOn = time.Time{} }
	return sensors.Follower{Name: "tariff", Every: tariffInterval, Turn: s.turn, Rest: forget}
}

// turn fails for as long as a file is bad or has run out, so that the sensor shows as down.
func (s *tariffSensor) turn(_ context.Context, submit func([]knowledge.Event) error) error {
	changed := s.watcher.Poll()
	if changed || s.rates == nil && s.readErr == nil {
		s.read()
	}
	if s.rates == nil {
		return s.readErr
	}
	now := s.now()
	if today := now.UTC().Truncate(24 * time.Hour); !today.Equal(s.toldOn) {
		around, err := s.rates.Around(now)
		if err != nil {
			return err
		}
		if err := submit([]knowledge.Event{around.Tariff.Event(now)}); err != nil {
			return err
		}
		s.toldOn = today
	}
	return errors.Join(s.readErr, s.rates.Covers(now))
}

func (s *tariffSensor) read() {
	s.watcher.Accept()
	rates, err := s.settings.Load()
	if err != nil {
		s.readErr = fmt.Errorf("%w; the loop keeps the rates that it has", err)
		return
	}
	for _, warning := range rates.Warnings {
		s.logger.Warn().Str("detail", warning).Msg("part of the tariff is left out or filled in")
	}
	s.logger.Info().Msg("read the tariff")
	s.rates = rates
	s.readErr = nil
	s.toldOn = time.Time{}
}
