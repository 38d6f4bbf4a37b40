package loop

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
)

// Start runs a loop until it is closed, fails, or the context ends. Close it in every case.
//
// If the data folder holds a log, Start returns once the components have read it, which brings
// them back to where they were. Actions that had started and have no result are then sent again.
func Start(ctx context.Context, options LiveOptions) (*Live, error) {
	parts, err := newPipeline(options.Options, knowledge.NewView)
	if err != nil {
		return nil, err
	}
	rights, err := rightsOf(options.Effectors)
	if err != nil {
		return nil, err
	}
	rights.Safety = options.Safety
	log, err := bus.Open(ctx, options.DataDir, options.Logger)
	if err != nil {
		return nil, err
	}
	live := &Live{log: log, ledger: &ledger{view: knowledge.NewView()}, closeLog: sync.OnceValue(log.Close)}
	live.check.Store(new(eventCheck(options.Rules)))
	live.running, live.stop = context.WithCancel(ctx)
	if err := live.start(ctx, options, parts, rights); err != nil {
		if failure := live.Close(); failure != nil && errors.Is(err, ErrStopped) {
			err = failure
		}
		return nil, err
	}
	return live, nil
}

func (l *Live) start(ctx context.Context, options LiveOptions, parts *pipeline, rights *knowledge.Effectors) error {
	end, err := l.log.End(ctx)
	if err != nil {
		return err
	}
	l.progress = newProgress(end, l.running.Done())
	if l.intake, err = newIntake(ctx, l.log, options.Clock, l.progress, l.abort); err != nil {
		return err
	}
	calls := newCalls(options.Effectors, l.intake, l.spawn)
	readers := []*reader{l.newReader("dispatch", calls)}
	for _, stage := range parts.stages {
		stepper, err := newStepper(ctx, stage, l.log, l.progress)
		if err != nil {
			return err
		}
		var steps consumer = stepper
		if stage.component == parts.monitor {
			l.counted = &counted{consumer: stepper, monitor: parts.monitor}
			steps = l.counted
		}
		readers = append(readers, l.newReader(stage.name, steps))
	}
	if options.OnRecord != nil {
		readers = append(readers, l.newReader("OnRecord", &observer{onRecord: options.OnRecord, answers: calls.leftToProgram}))
	}
	for _, reader := range readers {
		l.spawn(reader.name, reader.run)
	}
	l.spawn("log", func(ctx context.Context) error { return l.follow(ctx, end, readers) })

	// Nothing comes in and nothing is sent until the stored log is known to reproduce.
	if err := l.Settle(ctx); err != nil {
		return err
	}
	if err := l.intake.append(ctx, options.Rules.Record(), rights); err != nil {
		return err
	}
	if options.Clock == nil {
		l.spawn("clock", l.tickWhenDue)
	}
	for i, collector := range options.Collectors {
		l.spawn(fmt.Sprint("collector ", i+1), func(ctx context.Context) error { return collector.Collect(ctx, l.Submit) })
	}
	return nil
}

func rightsOf(effectors []Effector) (*knowledge.Effectors, error) {
	rights, named := new(knowledge.Effectors), map[string]bool{"": true}
	for _, effector := range effectors {
		if named[effector.Name] {
			return nil, fmt.Errorf("effector %q: each needs a name of its own", effector.Name)
		}
		if mode := effector.Mode; mode != "" && mode != knowledge.ModeObserve && !mode.Acts() {
			return nil, fmt.Errorf("effector %q: unknown mode %q", effector.Name, mode)
		}
		named[effector.Name] = true
		rights.List = append(rights.List, effector.Effector)
	}
	return rights, nil
}
