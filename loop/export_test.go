package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// restart swaps every component, and the view that they share, for a new one that is restored from its snapshot.
func (o *offline) restart() error {
	fresh, err := newOffline(o.options, o.effectors...)
	if err != nil {
		return err
	}
	savedView, err := o.view.Snapshot()
	if err != nil {
		return err
	}
	if err := fresh.view.Restore(savedView); err != nil {
		return err
	}
	for i, old := range o.stages {
		saved, err := old.Snapshot()
		if err != nil {
			return err
		}
		if err := fresh.stages[i].Restore(saved); err != nil {
			return err
		}
	}
	o.pipeline, o.view, o.outbox = fresh.pipeline, fresh.view, fresh.outbox
	return nil
}

func (r *Replay) Restart() error { return r.log.restart() }

// withUniquePlans makes a run fail if two plans get one id. Their steps would share ids too, and an
// effector would take the second for a repeat.
func withUniquePlans(options Options) Options {
	seen, onRecord := map[knowledge.ID]bool{}, options.OnRecord
	options.OnRecord = func(record knowledge.Record) error {
		if plan, ok := record.Body.(*knowledge.Plan); ok {
			if seen[plan.ID] {
				return fmt.Errorf("a second plan has the id %s: %+v", plan.ID, plan.Header)
			}
			seen[plan.ID] = true
		}
		if onRecord == nil {
			return nil
		}
		return onRecord(record)
	}
	return options
}

// SimulateWithRestarts is Simulate with a restart before every so many of the world's steps.
func SimulateWithRestarts(ctx context.Context, options Options, world World, every int) error {
	options = withUniquePlans(options)
	log, err := newOffline(onStarted(options, world.Perform), effectorOf(world))
	if err != nil {
		return err
	}
	restarting := &restartingWorld{World: world, log: log, every: every}
	if err := log.run(ctx, restarting); err != nil {
		return err
	}
	return restarting.err
}

type restartingWorld struct {
	World
	log          *offline
	every, steps int
	err          error
}

// Operator is a World that also gives orders. It is asked before each of its steps, until it has none.
type Operator interface {
	Operate(view *knowledge.View, now time.Time) *knowledge.Command
}

func (w *restartingWorld) Next() (time.Time, bool) {
	operator, operates := w.World.(Operator)
	for operates && w.log.position > 0 && w.err == nil {
		command := operator.Operate(w.log.view, w.log.now)
		if command == nil {
			break
		}
		w.err = w.log.append(w.log.now, command)
	}
	return w.World.Next()
}

func (w *restartingWorld) Advance(to time.Time) ([]knowledge.Event, []knowledge.Result) {
	if w.steps++; w.steps%w.every == 0 && w.err == nil {
		w.err = w.log.restart()
	}
	return w.World.Advance(to)
}
