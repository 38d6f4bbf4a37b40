// Package sensors holds the built-in sensors, which docs/reference/sensors.md describes.
//
// A sensor that fails is counted, logged and tried again. It never stops the loop, and reports
// nothing meanwhile, so the rules see its subjects as unknown.
package sensors

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Options is what sensors need of the sidecar.
type Options struct {
	// Rules returns the set in force, for its log patterns.
	Rules func() *rules.Set
	// DataDir keeps how far each log file has been read.
	DataDir string
	Logger  zerolog.Logger
	// Followers run beside the sensors of the config.
	Followers []Follower
}

// Sensors is a loop's collector for all the sensors of a config.
type Sensors struct {
	sensors []sensor
	metrics *metrics
}

type sensor struct {
	source
	every  time.Duration
	health *health
	// nudges, if it is not nil, brings a turn forward.
	nudges <-chan struct{}
}

// source does one turn of a sensor's work: a poll, or a subscription for as long as it lasts.
// One that holds something open between turns is also an [io.Closer].
type source interface {
	turn(context.Context, *outlet) error
}

// New checks that the sensors' secrets and programs are there, and asks none of them anything yet.
func New(configs []config.Sensor, options Options) (*Sensors, error) {
	s := &Sensors{metrics: newMetrics()}
	for _, c := range configs {
		source, err := newSource(c, options)
		if err != nil {
			return nil, fmt.Errorf("sensor %q: %w", c.Name, err)
		}
		s.sensors = append(s.sensors, sensor{source: source, every: c.Every, health: s.metrics.health(c.Name, options.Logger)})
	}
	for _, f := range options.Followers {
		s.sensors = append(s.sensors, sensor{f, f.Every, s.metrics.health(f.Name, options.Logger), f.Nudges})
	}
	return s, nil
}

func newSource(c config.Sensor, options Options) (source, error) {
	switch settings := c.Source.(type) {
	case config.Query:
		client, err := settings.Client()
		return poll{query{settings, client}.read, c.Timeout}, err
	case config.Page:
		client, err := settings.Client()
		return poll{(&page{metrics: settings.Metrics, client: client}).read, c.Timeout}, err
	case config.Probe:
		return poll{probe{settings}.read, c.Timeout}, settings.Check()
	case config.Subscription:
		return newSubscription(settings)
	case config.LogFile:
		return newLogFile(c.Name, settings, options)
	default:
		return nil, errors.New("it has no source")
	}
}

// Collect implements loop.Collector. It returns nil when the context ends, and may then be called again.
func (s *Sensors) Collect(ctx context.Context, submit func(context.Context, ...knowledge.Event) error) error {
	var running sync.WaitGroup
	for _, each := range s.sensors {
		running.Go(func() { each.run(ctx, &outlet{health: each.health, store: submit}) })
	}
	running.Wait()
	return nil
}

func (s sensor) run(ctx context.Context, out *outlet) {
	if holder, holds := s.source.(io.Closer); holds {
		defer holder.Close() //nolint:errcheck // only read
	}
	defer s.health.retire()
	ticker := time.NewTicker(s.every)
	defer ticker.Stop()
	for ctx.Err() == nil {
		err := s.turn(ctx, out)
		switch {
		case err == nil:
			s.health.working()
		case errors.Is(err, ErrNothingToRead):
			s.health.retire()
		case ctx.Err() == nil:
			s.health.failing(err)
		}
		select {
		case <-ticker.C:
		case <-s.nudges:
		case <-ctx.Done():
		}
	}
}

// poll is a source that is asked for the present. With an error, read may still give some events.
type poll struct {
	read    func(context.Context) ([]knowledge.Event, error)
	timeout time.Duration
}

// turn does not wait for a loop that has no room, since the next poll will have newer samples.
func (p poll) turn(ctx context.Context, out *outlet) error {
	limited, cancel := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("no answer within %v", p.timeout))
	defer cancel()
	batch, err := p.read(limited)
	return errors.Join(err, out.submit(ctx, batch))
}

// Turn has one sensor, by its index, take a single turn. That of a subscription lasts as long as the context.
func (s *Sensors) Turn(ctx context.Context, index int, submit func(context.Context, ...knowledge.Event) error) error {
	return s.sensors[index].turn(ctx, &outlet{health: s.sensors[index].health, store: submit})
}
