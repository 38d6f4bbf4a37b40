package simulation

import (
	"fmt"

	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

var (
	idleEnergy = Metric{
		Key: "idle_kwh", Label: "idle energy", Unit: "kWh", Decimals: 1,
		Note: "on nodes that were idle, booting or stopping",
	}
	bootWait = Metric{
		Key: "boot_wait_s", Label: "boot wait", Unit: "s", Note: "from allocation to start, on average", Decimals: 1,
	}
)

// batchLogs are jobs that the cluster's own scheduler places. Total energy and waiting vary more
// with packing luck than between good strategies, so those are judged by what is theirs alone.
var batchLogs = &Kind{
	Name: "batch logs",
	Metrics: []Metric{
		energy, cost, carbon, idleEnergy, bootWait,
		{Key: "mean_wait_s", Label: "mean wait", Unit: "s", Note: "from submission to start"},
		boots,
		{Key: "jobs", Label: "jobs", Note: "finished"},
		{Key: "killed", Label: "killed", Note: "at their time limit", optional: true},
		{Key: "rejected", Label: "rejected", Note: "as wider than the cluster", optional: true},
		{Key: "requeued", Label: "requeued", Note: "after a node failed", optional: true},
		{Key: "unfinished", Label: "unfinished", Note: "as nothing woke or repaired their nodes", optional: true},
	},
	Effort: idleEnergy, Service: bootWait,

	cluster:    "taurus",
	strategies: loop.Presets(planner.WorkBatchJobs),
	accepts:    func(path string, _ map[string]string) bool { return batchsim.IsLog(path) },
	load:       loadBatch,
}

func loadBatch(from source) (loaded, error) {
	if from.Jobs < 0 {
		return loaded{}, fmt.Errorf("--jobs %d: give a number above 0, or leave it out for all of them", from.Jobs)
	}
	if err := from.refuseHints(); err != nil {
		return loaded{}, err
	}
	log, err := batchsim.Load(from.path, from.Jobs)
	if err != nil {
		return loaded{}, err
	}
	read := loaded{jobs: log, span: tariff.Span{Origin: log.Origin}}
	for _, job := range log.Jobs {
		read.span.To = max(read.span.To, job.Submit-log.Jobs[0].Submit+job.Runtime)
	}
	if log.Skipped > 0 {
		read.warnings = []string{
			fmt.Sprintf("%s: skipped %d of its jobs for want of a submit time, cores or a run time",
				from.path, log.Skipped),
		}
	}
	read.begin = func(s setup) (world, error) {
		cluster, err := batchsim.NewWorld(s.cluster, log, s.options)
		return batchWorld{cluster}, err
	}
	return read, nil
}

type batchWorld struct{ *batchsim.World }

func (w batchWorld) finish([]string) (*Result, error) { return &Result{Totals: w.Totals()}, nil }
