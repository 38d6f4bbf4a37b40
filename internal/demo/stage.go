package demo

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mapek-project/mapek/internal/operate"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/plant"
)

const (
	// beat is the real time between two moves of the clock. A move is a stride or, while all that
	// is left to do is a person's, a beat: then nothing overtakes a plan while they read it.
	beat, stride = 250 * time.Millisecond, 30 * time.Second
	meterEvery   = 5 * time.Minute
	// keptLog bounds the bytes of the log, all of which a full explanation goes over.
	keptLog = 16 << 20
)

// stage is a live loop around a simulated cluster, with a console. Unlike a plain simulation, it
// has its clock go on while the cluster is quiet, since an order may come at any time.
type stage struct {
	world   *plant.Plant
	live    *loop.Live
	console *operate.Console
	now     atomic.Pointer[time.Time]
	// underWay counts the actions that the world has yet to answer.
	underWay int
	metered  time.Time

	// started hands actions from the loop's goroutine to the one that owns the world.
	mu      sync.Mutex
	started []*knowledge.Action
}

func openStage(ctx context.Context, mode knowledge.Mode, safety knowledge.Safety) (s *stage, err error) {
	s = &stage{}
	s.now.Store(new(plant.Start()))
	clock := func() time.Time { return *s.now.Load() }
	if s.world, err = newRacks(); err != nil {
		return nil, err
	}
	if s.console, err = operate.New("", clock); err != nil {
		return nil, err
	}
	s.live, err = loop.Start(ctx, loop.LiveOptions{
		Options:   loop.Options{Rules: rules.Energy(), Safety: safety, OnRecord: s.hear},
		Effectors: []loop.Effector{{Effector: knowledge.Effector{Name: "simulator", Actions: s.world.Actions(), Mode: mode}}},
		Retention: loop.Retention{LogBytes: keptLog},
		Clock:     clock,
	})
	s.console.Attach(s.live)
	return s, err
}

func (s *stage) hear(record knowledge.Record) error {
	s.console.Hear(record)
	if action, ok := record.Body.(*knowledge.Action); ok && action.State == knowledge.Started {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.started = append(s.started, action)
	}
	return nil
}

// skip plays some time as fast as it can, and approves every plan of it.
func (s *stage) skip(ctx context.Context, length time.Duration) error {
	for end := s.world.Now().Add(length); ; {
		for _, plan := range s.awaiting() {
			if err := s.live.Command(ctx, knowledge.Command{Order: knowledge.OrderApprove, Plan: plan.ID, By: "the demo"}); err != nil {
				return err
			}
		}
		if err := s.live.Settle(ctx); err != nil {
			return err
		}
		s.perform()
		next, running := s.world.Next()
		if !running || next.After(end) {
			return nil
		}
		if err := s.advance(ctx, next); err != nil {
			return err
		}
	}
}

// play goes on at a pace to watch, until the world's run is over.
func (s *stage) play(ctx context.Context) error {
	for beats := time.Tick(beat); ; {
		select {
		case <-beats:
		case <-ctx.Done():
			return ctx.Err()
		}
		s.perform()
		until := s.world.Now().Add(stride)
		if s.underWay == 0 && len(s.awaiting()) > 0 {
			until = s.world.Now().Add(beat)
		}
		for s.world.Now().Before(until) {
			next, running := s.world.Next()
			if !running {
				return nil
			}
			if err := s.advance(ctx, slices.MinFunc([]time.Time{next, until}, time.Time.Compare)); err != nil {
				return err
			}
			s.perform()
		}
	}
}

func (s *stage) awaiting() (plans []*knowledge.Plan) {
	s.live.Inspect(func(view *knowledge.View) { plans = slices.Collect(view.Awaiting()) })
	return plans
}

func (s *stage) perform() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, action := range s.started {
		s.world.Perform(action)
	}
	s.underWay, s.started = s.underWay+len(s.started), nil
}

// advance holds the clock at a time until the loop has said all that it has to say.
func (s *stage) advance(ctx context.Context, to time.Time) error {
	events, results := s.world.Advance(to)
	s.underWay -= len(results)
	s.now.Store(&to)
	s.console.CountSavings()
	err := s.live.Submit(ctx, slices.Concat(s.standbyReadings(to), events)...)
	if err == nil {
		err = s.live.Report(ctx, results...)
	}
	// The first tick has the analyzer repeat its requests, and the second has them planned.
	for _, step := range []func(context.Context) error{s.live.Settle, s.live.Tick, s.live.Settle, s.live.Tick, s.live.Settle} {
		if err == nil {
			err = step(ctx)
		}
	}
	return err
}

// standbyReadings are those of the BMCs of hosts that are off, of which the world itself says nothing.
func (s *stage) standbyReadings(now time.Time) (events []knowledge.Event) {
	if now.Sub(s.metered) < meterEvery {
		return nil
	}
	s.metered = now.Truncate(meterEvery)
	s.live.Inspect(func(view *knowledge.View) {
		for host := range view.Hosts() {
			if host.State == knowledge.HostOff {
				events = append(events, knowledge.PowerFact{Host: host.Name, Watts: standbyWatts}.Event(now))
			}
		}
	})
	return events
}
