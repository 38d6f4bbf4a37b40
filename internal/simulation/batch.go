package simulation

import (
	"errors"
	"fmt"

	"github.com/mapek-project/mapek/internal/batchsim"
	"github.com/mapek-project/mapek/knowledge"
)

var (
	idleEnergy = Metric{Key: "idle_kwh", Label: "idle energy", Unit: "kWh", Note: "on nodes that were idle, booting or stopping", Decimals: 1}
	bootWait   = Metric{Key: "boot_wait_s", Label: "boot wait", Unit: "s", Note: "from allocation to start, on average", Decimals: 1}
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
		{Key: "unfinished", Label: "unfinished", Note: "as nothing woke their nodes", optional: true},
	},
	Effort: idleEnergy, Service: bootWait,

	cluster:    "taurus",
	strategies: []builtin{{name: "batch"}, {name: "always-on"}, {name: "idle-timeout"}},
	accepts:    batchsim.IsLog,
	load:       loadBatch,
}

func loadBatch(path string, settings Settings) (start starter, warnings []string, err error) {
	if settings.Jobs < 0 {
		return nil, nil, fmt.Errorf("--jobs %d: give a number above 0, or leave it out for all of them", settings.Jobs)
	}
	log, err := batchsim.Load(path, settings.Jobs)
	if err != nil {
		return nil, nil, err
	}
	if log.Skipped > 0 {
		warnings = append(warnings, fmt.Sprintf("%s: skipped %d of its jobs for want of a submit time, cores or a run time", path, log.Skipped))
	}
	return func(s setup) (world, error) {
		if s.actions != nil {
			return nil, errors.New("--actions is for usage traces; for a batch log, --decisions lists every action")
		}
		cluster, err := batchsim.New(s.cluster, log, batchsim.Options{Tariff: s.tariff})
		return batchWorld{cluster}, err
	}, warnings, nil
}

type batchWorld struct{ *batchsim.Cluster }

func (w batchWorld) energy() knowledge.Joules { return w.Totals().Energy }

func (w batchWorld) finish() (*Result, error) { return &Result{Totals: w.Totals()}, nil }
