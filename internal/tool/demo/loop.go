package demo

import (
	"context"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/sim/livesim"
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
	// keptLog bounds the bytes of the log.
	keptLog = 16 << 20
)

// servedLoop is a live loop around a simulated cluster, with a console. Unlike a plain simulation, it
// has its clock go on while the cluster is quiet, since an order may come at any time.
type servedLoop struct {
	*livesim.Simulation
	world   *plant.Plant
	console *console.Console
	metered time.Time
}

func startLoop(ctx context.Context, mode knowledge.Mode, safety knowledge.Safety) (s *servedLoop, err error) {
	s = &servedLoop{}
	s.world, err = newRacks()
	if err != nil {
		return nil, err
	}
	s.Simulation = livesim.New(meteredWorld{s.world, s})
	s.console, err = console.New("", s.Now)
	if err != nil {
		return nil, err
	}
	hear := func(record knowledge.Record) error {
		s.console.Hear(record)
		return nil
	}
	err = s.Start(ctx, loop.LiveOptions{
		Options:   loop.Options{Rules: rules.Energy(), Safety: safety, OnRecord: hear},
		Retention: loop.Retention{LogBytes: keptLog},
	}, mode)
	s.console.Attach(s.Live)
	return s, err
}

// skip plays some time as fast as it can, and approves every plan of it.
func (s *servedLoop) skip(ctx context.Context, length time.Duration) error {
	for end := s.world.Now().Add(length); ; {
		for _, plan := range s.awaiting() {
			approval := knowledge.Command{Order: knowledge.OrderApprove, Plan: plan.ID, By: "the demo"}
			if err := s.Live.Command(ctx, approval); err != nil {
				return err
			}
		}
		if err := s.Live.Settle(ctx); err != nil {
			return err
		}
		s.Perform()
		next, running := s.world.Next()
		if !running || next.After(end) {
			return nil
		}
		if err := s.Advance(ctx, next); err != nil {
			return err
		}
	}
}

// play goes on at a pace to watch, until the world's run is over.
func (s *servedLoop) play(ctx context.Context) error {
	for beats := time.Tick(beat); ; {
		select {
		case <-beats:
		case <-ctx.Done():
			return ctx.Err()
		}
		s.Perform()
		until := s.world.Now().Add(stride)
		if !s.Busy() && len(s.awaiting()) > 0 {
			until = s.world.Now().Add(beat)
		}
		for s.world.Now().Before(until) {
			next, running := s.world.Next()
			if !running {
				return nil
			}
			if err := s.Advance(ctx, slices.MinFunc([]time.Time{next, until}, time.Time.Compare)); err != nil {
				return err
			}
			s.Perform()
		}
	}
}

func (s *servedLoop) awaiting() (plans []*knowledge.Plan) {
	s.Live.Inspect(func(view *knowledge.View) { plans = slices.Collect(view.Awaiting()) })
	return plans
}

// meteredWorld is the cluster with its BMCs.
type meteredWorld struct {
	*plant.Plant
	served *servedLoop
}

func (w meteredWorld) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	w.served.console.CountSavings()
	events, results := w.Plant.Advance(to)
	return slices.Concat(w.served.standbyReadings(to), events), results
}

// standbyReadings are those of the BMCs of hosts that are off, of which the world itself says nothing.
func (s *servedLoop) standbyReadings(now time.Time) (events []knowledge.Event) {
	if now.Sub(s.metered) < meterEvery {
		return nil
	}
	s.metered = now.Truncate(meterEvery)
	s.Live.Inspect(func(view *knowledge.View) {
		for host := range view.Hosts() {
			if host.State == knowledge.HostOff {
				events = append(events, knowledge.PowerFact{Host: host.Name, Watts: standbyWatts}.Event(now))
			}
		}
	})
	return events
}
