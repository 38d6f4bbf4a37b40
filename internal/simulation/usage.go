package simulation

import (
	"errors"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

const (
	// generated is the name that asks for invented load instead of a path.
	generated = "generated"
	// maxGeneratedTasks keeps a slip of the keyboard from filling memory.
	maxGeneratedTasks = 1_000_000
)

var unserved = Metric{Key: "unserved_percent", Label: "unserved", Unit: "%", Note: "of demand", Decimals: 3}

// usageTraces are tasks that can move, with their demand over time.
var usageTraces = &Kind{
	Name: "usage traces",
	Metrics: []Metric{
		energy, cost, carbon, unserved,
		{Key: "overloaded_percent", Label: "overloaded", Unit: "%", Note: "of the time that hosts were on", Decimals: 3},
		{Key: "migrations", Label: "migrations"},
		boots,
		{Key: "peak_watts", Label: "peak", Unit: "W", Note: "for the whole cluster"},
		{Key: "jobs", Label: "jobs", Note: "finished", optional: true},
		{Key: "unfinished_jobs", Label: "unfinished", Note: "when the run ended", optional: true},
		{Key: "slowdown_percent", Label: "slowdown", Unit: "%", Note: "of the finished jobs", Decimals: 1, optional: true},
	},
	Effort: energy, Service: unserved,

	cluster: "classic",
	strategies: []builtin{
		{name: "headroom", rules: "energy"}, {name: "first-fit"}, {name: "wpm", governor: "ondemand"}, {name: "thr-mmt"}, {name: "lr-mmt"},
	},
	accepts: func(string) bool { return true },
	load: func(path string, settings Settings) (starter, []string, error) {
		load, err := loadUsage(path, settings)
		if err != nil {
			return nil, nil, err
		}
		return func(s setup) (world, error) {
			cluster, err := plant.New(s.cluster, load, plant.Options{Actions: s.actions, Tariff: s.tariff})
			return usageWorld{cluster}, err
		}, load.Warnings, nil
	},
}

func loadUsage(path string, settings Settings) (*workload.Workload, error) {
	switch {
	case settings.Jobs != 0:
		return nil, errors.New("--jobs is for batch logs, and " + path + " is not one")
	case path != generated:
		return workload.Load(path)
	case settings.Tasks < 1 || settings.Tasks > maxGeneratedTasks:
		return nil, fmt.Errorf("--tasks %d: give a number from 1 to %d", settings.Tasks, maxGeneratedTasks)
	default:
		return workload.Generate(settings.Tasks, 24*time.Hour, settings.Seed), nil
	}
}

type usageWorld struct{ *plant.Plant }

func (w usageWorld) energy() knowledge.Joules { return w.Totals().Energy }

func (w usageWorld) finish() (*Result, error) {
	return &Result{Totals: w.Totals(), unmanaged: func() any { return w.Baseline() }}, w.Flush()
}
