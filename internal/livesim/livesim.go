// Package livesim closes the live loop around a simulated world.
package livesim

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Run is [loop.Simulate] on the live driver: the components run side by side on a temporary
// NATS log, whose clock is the world's. Their records may interleave differently from run to run.
func Run(ctx context.Context, options loop.Options, world loop.World) (err error) {
	first, _ := world.Next()
	s := &simulation{world: world, observe: options.OnRecord}
	s.now.Store(&first)
	options.OnRecord = s.hear
	s.live, err = loop.Start(ctx, loop.LiveOptions{
		Options:   options,
		Effectors: []loop.Effector{{Effector: knowledge.Effector{Name: "simulator", Actions: world.Actions(), Mode: knowledge.ModeAct}}},
		Clock:     func() time.Time { return *s.now.Load() },
	})
	if err != nil {
		return err
	}
	for next, running := world.Next(); running && err == nil; next, running = world.Next() {
		err = s.advance(ctx, next)
	}
	closed := s.live.Close()
	if errors.Is(err, loop.ErrStopped) {
		return errors.Join(closed, ctx.Err()) // why it stopped
	}
	return errors.Join(err, closed)
}

type simulation struct {
	live  *loop.Live
	world loop.World
	// observe is the caller's OnRecord.
	observe func(knowledge.Record) error
	now     atomic.Pointer[time.Time]

	// started hands actions from the loop's goroutine to the one that owns the world.
	mutex   sync.Mutex
	started []*knowledge.Action
}

func (s *simulation) hear(record knowledge.Record) error {
	if action, ok := record.Body.(*knowledge.Action); ok && action.State == knowledge.Started {
		s.mutex.Lock()
		s.started = append(s.started, action)
		s.mutex.Unlock()
	}
	if s.observe == nil {
		return nil
	}
	return s.observe(record)
}

// advance holds the world's clock at a time until the loop has said all that it has to say.
func (s *simulation) advance(ctx context.Context, to time.Time) error {
	events, results := s.world.Advance(to)
	s.now.Store(&to)
	// The first tick has the analyzer repeat its requests, and the second has them planned.
	for _, step := range []func(context.Context) error{
		func(ctx context.Context) error { return s.live.Submit(ctx, events...) },
		func(ctx context.Context) error { return s.live.Report(ctx, results...) },
		s.live.Settle, s.live.Tick, s.live.Settle, s.live.Tick, s.live.Settle,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, action := range s.started {
		s.world.Perform(action)
	}
	s.started = nil
	return nil
}
