package loop

import (
	"context"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// World is a simulated system with a clock of its own, such as the cluster of package plant.
// It is both the loop's sensors and its only effector. One that has tasks says how they are placed
// with a further method, Placement() knowledge.Placement.
type World interface {
	// Actions lists what Perform can do.
	Actions() []string
	// Next returns when it next has something to report, or false once the run is over.
	Next() (time.Time, bool)
	// Advance moves its clock, and returns the events, stamped with that time, and results due.
	Advance(to time.Time) ([]knowledge.Event, []knowledge.Result)
	// Perform begins an action at its present time. A later Advance gives the result.
	Perform(*knowledge.Action)
}

func effectorOf(world World) knowledge.Effector {
	effector := knowledge.Effector{Name: "simulator", Actions: world.Actions(), Mode: knowledge.ModeAct}
	if stating, ok := world.(interface{ Placement() knowledge.Placement }); ok {
		effector.Placement = stating.Placement()
	}
	return effector
}

// onStarted returns options that also pass each started action to a function.
func onStarted(options Options, started func(*knowledge.Action)) Options {
	observe := options.OnRecord
	options.OnRecord = func(record knowledge.Record) error {
		if action, ok := record.Body.(*knowledge.Action); ok && action.State == knowledge.Started {
			started(action)
		}
		if observe == nil {
			return nil
		}
		return observe(record)
	}
	return options
}

// Simulate closes the loop around a world, on the world's time, until its run is over.
func Simulate(ctx context.Context, options Options, world World) error {
	log, err := newOffline(onStarted(options, world.Perform), effectorOf(world))
	if err != nil {
		return err
	}
	return log.run(ctx, world)
}

func (o *offline) run(ctx context.Context, world World) (err error) {
	for next, running := world.Next(); running; next, running = world.Next() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if due, ok := o.dueBefore(next); ok {
			world.Advance(due) // it has nothing to report before next
			err = o.append(due, finalTick)
		} else {
			err = o.hear(world, next)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// hear appends what the world has to report at a time. Sensors go first, so that the step which
// follows a result is checked against the newest state.
func (o *offline) hear(world World, at time.Time) error {
	events, results := world.Advance(at)
	for _, event := range events {
		if err := o.submit(&event); err != nil {
			return err
		}
	}
	for _, result := range results {
		if err := o.append(at, &result); err != nil {
			return err
		}
	}
	return nil
}
