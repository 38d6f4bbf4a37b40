package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// partingTime is for how long a loop that has stopped may still write, to end tidily.
const partingTime = 10 * time.Second

// Start runs a loop until it is closed, fails, or the context ends. Close it in every case.
//
// If there is a log already, Start returns once the components have gone from their snapshots to
// its end, which brings them back to where they were. Actions that had started and have no result
// are then sent again. On a NATS cluster it also waits until an executor's process has logged rules.
// It fails with [ErrDamaged] if the log lacks anything that it had stored.
func Start(ctx context.Context, options LiveOptions) (*Live, error) {
	tasks := new(knowledge.TaskPool)
	parts, err := newPipeline(options.Options, tasks.NewView)
	if err != nil {
		return nil, err
	}
	if err := options.check(parts.names()); err != nil {
		return nil, err
	}
	options.Retention = options.Retention.orDefault()
	log, err := bus.Open(ctx, options.log())
	if err != nil {
		return nil, err
	}
	live := &Live{
		options:    options,
		components: parts.names(),
		log:        log,
		tasks:      tasks,
		rules:      options.Rules,
		trimNow:    make(chan struct{}, 1),
	}
	live.openPast()
	live.running, live.stop = context.WithCancel(ctx)
	finishing, part := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(live.running, func() { time.AfterFunc(partingTime, part) })
	live.finishing = finishing
	live.closeLog = sync.OnceValue(log.Close)
	if err := live.start(ctx, parts); err != nil {
		if failure := live.Close(); failure != nil && errors.Is(err, ErrStopped) {
			err = failure
		}
		return nil, err
	}
	return live, nil
}

func (l *Live) start(ctx context.Context, parts *pipeline) error {
	var err error
	l.public, err = l.log.OpenPublic()
	if err != nil {
		return err
	}
	if err := l.resume(ctx, parts); err != nil {
		return err
	}
	// Nothing comes in and nothing is sent until what was stored has been decided.
	if err := l.catchUpAtStart(ctx); err != nil {
		return err
	}
	if l.log.Shared() {
		l.spawn("watch", l.log.Watch)
	}
	if l.options.runs("executor") {
		l.spawn("lease", func(ctx context.Context) error { return l.log.Lead(ctx, l.lead) })
	} else if l.ledger.rulesInForce() == nil {
		l.options.Logger.Info().Msg("waiting for a process with the executor to log its rules")
	}
	if err := l.progress.await(
		ctx,
		func() bool { return l.ledger.rulesInForce() != nil && (l.log.Shared() || l.Leading()) },
	); err != nil {
		return err
	}
	l.spawn("retention", l.keepTrimmed)
	l.spawn("index", l.keepIndexed)
	if l.options.Clock == nil {
		l.spawn("clock", l.tickWhenDue)
		l.spawn("pulse", l.intake.keepPulse)
	}
	return nil
}

func (l *Live) catchUpAtStart(ctx context.Context) error {
	if l.log.Shared() {
		return l.progress.catchUp(ctx) // other processes may never let the log rest
	}
	return l.progress.settle(ctx)
}

// resume restores every reader from its snapshot, and has the log followed from the oldest of those.
func (l *Live) resume(ctx context.Context, parts *pipeline) (err error) {
	l.progress = newProgress(l.running.Done())
	l.intake = newIntake(l)
	l.ledger, err = l.newLedger(ctx)
	if err != nil {
		return err
	}
	addZones(l.ledger.view.Safety())
	from := l.ledger.saver.at
	for _, stage := range parts.stages {
		if !l.options.runs(stage.name) {
			continue
		}
		stepper, err := l.newStepper(ctx, stage)
		if err != nil {
			return fmt.Errorf("%s: %w", stage.name, err)
		}
		if stepper.saver.at.Sequence < from.Sequence {
			from = stepper.saver.at
		}
		stepper.reader = l.addReader(stage.name, stepper, stepper.saver.at.Sequence)
		l.steppers = append(l.steppers, stepper)
	}
	end, err := l.log.End(ctx)
	if err != nil {
		return err
	}
	l.progress.appended(end)
	if l.options.OnRecord != nil {
		l.addReader("OnRecord", &observer{l.options.OnRecord, newOutlets(l.options.Effectors)}, end)
	}
	l.progress.follow(from.Sequence)
	for _, reader := range l.readers {
		l.spawn(reader.name, func(ctx context.Context) error { return reader.run(ctx, l.finishing) })
	}
	l.spawn("log", func(ctx context.Context) error { return l.follow(ctx, from, end) })
	return nil
}
