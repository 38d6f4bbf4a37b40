package estimate

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// maxAtOnce bounds the memory that runs take on a machine with many cores.
	maxAtOnce = 4
	// recordsPerSlice is about how many records each further run may log. It counts work and not
	// time, so that the result is the same on every machine.
	recordsPerSlice = 500_000
)

// trial is one run of a scenario.
type trial struct {
	scenario *simulation.Scenario
	strategy string
	// length cuts the run short, unless it is 0.
	length time.Duration
	// withBaseline also runs the cluster with nobody managing it.
	withBaseline bool
	// watch, if set, sees the whole log.
	watch func(knowledge.Record)

	result *simulation.Result
	hosts  *ledger
	// alwaysOn has the figures and the length of that baseline.
	alwaysOn *simulation.Result
	// slice is how far the run had come after [recordsPerSlice], or 0 if it had fewer.
	slice time.Duration
}

// runAll makes the runs, several at once.
func runAll(ctx context.Context, trials []*trial, progress func(done float64)) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxAtOnce))
	var counting sync.Mutex
	var done float64
	advance := func(share float64) {
		counting.Lock()
		defer counting.Unlock()
		done += share / float64(len(trials))
		progress(done)
	}
	advance(0)
	for _, t := range trials {
		group.Go(func() error {
			if err := t.run(ctx, advance); err != nil {
				return fmt.Errorf("%s on %s: %w", t.strategy, t.scenario.Workload, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (t *trial) prepare() (*simulation.Run, error) {
	strategies, err := t.scenario.Kind.Field([]string{t.strategy}, nil)
	if err != nil {
		return nil, err
	}
	if err := simulation.Tune(strategies, nil); err != nil {
		return nil, err
	}
	run, err := t.scenario.Prepare(strategies[0], nil)
	if err == nil && t.length > 0 {
		run.StopAfter(t.length)
	}
	return run, err
}

// run tells advance of each hundredth of the run that it gets through.
func (t *trial) run(ctx context.Context, advance func(share float64)) error {
	const steps = 100
	run, err := t.prepare()
	if err != nil {
		return err
	}
	run.KeepHistory()
	t.hosts = newLedger(run.Start)
	step := run.End.Sub(run.Start) / steps
	records, reported := 0, 0
	next := run.Start.Add(step)
	t.result, err = run.Finish(ctx, func(record knowledge.Record) error {
		t.hosts.hear(record)
		if t.watch != nil {
			t.watch(record)
		}
		records++
		if records == recordsPerSlice {
			t.slice = max(record.Time.Sub(run.Start), time.Second)
		}
		for ; reported < steps && record.Time.After(next); reported++ {
			advance(1.0 / steps)
			next = next.Add(step)
		}
		return nil
	})
	if err != nil {
		return err
	}
	advance(float64(steps-reported) / steps)
	t.hosts.close(t.result.Length)
	if t.withBaseline {
		err = t.runBaseline(ctx)
	}
	t.result.Release()
	return err
}

func (t *trial) runBaseline(ctx context.Context) error {
	figures, err := t.result.Unmanaged()
	if err != nil {
		return err
	}
	if figures != nil {
		t.alwaysOn = &simulation.Result{Figures: figures, Length: t.result.Length}
		for _, span := range t.result.History {
			span.HostsOn = float64(len(t.hosts.hosts))
			t.alwaysOn.History = append(t.alwaysOn.History, span)
		}
		return nil
	}
	run, err := t.prepare()
	if err != nil {
		return err
	}
	run.KeepHistory()
	t.alwaysOn, err = run.FinishUnattended(ctx)
	return err
}
