package loop

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// SimulateLive is [Simulate] on the live driver: the components run side by side on a temporary
// NATS log, whose clock is the world's. Their records may interleave differently from run to run.
func SimulateLive(ctx context.Context, options Options, world World) (err error) {
	first, _ := world.Next()
	s := &liveSimulation{world: world}
	s.now.Store(&first)
	s.live, err = Start(ctx, LiveOptions{
		Options:   onStarted(options, s.note),
		Effectors: []Effector{{Effector: effectorOf(world)}},
		Clock:     func() time.Time { return *s.now.Load() },
	})
	if err != nil {
		return err
	}
	for next, running := world.Next(); running && err == nil; next, running = world.Next() {
		err = s.advance(ctx, next)
	}
	closed := s.live.Close()
	if errors.Is(err, ErrStopped) {
		return errors.Join(closed, ctx.Err()) // why it stopped
	}
	return errors.Join(err, closed)
}

type liveSimulation struct {
	live  *Live
	world World
	now   atomic.Pointer[time.Time]

	// started hands actions from the loop's goroutine to the one that owns the world.
	mutex   sync.Mutex
	started []*knowledge.Action
}

func (s *liveSimulation) note(action *knowledge.Action) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.started = append(s.started, action)
}

// advance holds the world's clock at a time until the loop has said all that it has to say.
func (s *liveSimulation) advance(ctx context.Context, to time.Time) error {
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
