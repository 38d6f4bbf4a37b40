package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/hostload"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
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
		{
			Key: "overloaded_percent", Label: "overloaded", Unit: "%", Decimals: 3,
			Note: "of the time that hosts were on",
		},
		{Key: "migrations", Label: "migrations"},
		boots,
		{Key: "peak_watts", Label: "peak", Unit: "W", Note: "for the whole cluster"},
		{Key: "jobs", Label: "jobs", Note: "finished", optional: true},
		{Key: "unfinished_jobs", Label: "unfinished", Note: "when the run ended", optional: true},
		{
			Key: "slowdown_percent", Label: "slowdown", Unit: "%", Decimals: 1, optional: true,
			Note: "of the finished jobs",
		},
	},
	Effort: energy, Service: unserved,
	undone: func(f Figures) float64 { return f[unserved.Key] },

	cluster:    "classic",
	strategies: loop.Presets(planner.WorkTasks),
	accepts:    func(string, map[string]string) bool { return true },
	load:       loadUsage,
	claims:     promjson.IsFile,
	joins:      true,
}

func loadUsage(from source) (loaded, error) {
	history, err := readUsage(from)
	if err != nil {
		return loaded{}, err
	}
	work, err := workOf(history, from)
	if err != nil {
		return loaded{}, fmt.Errorf("%s: %w", from.path, err)
	}
	load := work.Workload
	startsPlaced := slices.ContainsFunc(load.Tasks, func(task workload.Task) bool { return task.Host != "" })
	spreads := from.RealHistory && !startsPlaced && startsBusy(load)
	if spreads {
		work.Assumptions = append(work.Assumptions,
			"No file says where the tasks ran, so they start spread over all hosts.")
	}
	begin := func(s setup) (world, error) {
		load := load
		if spreads {
			load = spreadOver(s.cluster.Hosts, load)
		}
		options := plant.Options{Actions: s.actions, Tariff: s.options.Tariff, Start: s.options.Start}
		cluster, err := plant.New(s.cluster, load, options)
		return &usageWorld{Plant: cluster, placed: startsPlaced || spreads}, err
	}
	return loaded{
		begin: begin, span: spanOfUsage(load), warnings: load.Warnings, usage: load,
		hosts: work.Hosts, assumptions: work.Assumptions,
	}, nil
}

func readUsage(from source) (*workload.History, error) {
	switch {
	case from.path != generated:
		return workload.LoadHistory(from.paths, workload.Options{Unit: from.Unit, Columns: from.columns})
	case from.Tasks < 1 || from.Tasks > maxGeneratedTasks:
		return nil, fmt.Errorf("--tasks %d: give a number from 1 to %d", from.Tasks, maxGeneratedTasks)
	default:
		return &workload.History{Workload: workload.Generate(from.Tasks, 24*time.Hour, from.Seed)}, from.refuseHints()
	}
}

// workOf takes a history's series for hosts if they have sizes or the settings say so, and else for tasks.
func workOf(history *workload.History, from source) (*hostload.Result, error) {
	if !from.RealHistory && !history.Sized {
		return &hostload.Result{Workload: history.Workload}, nil
	}
	return hostload.Split(history, knownHosts(from))
}

// knownHosts returns the hosts of the cluster that the user gave, or else those of the files of hosts.
func knownHosts(from source) (known []hostload.Known) {
	if from.cluster == nil {
		for _, host := range from.hosts {
			known = append(known, hostload.Known{Host: host})
		}
		return known
	}
	for _, host := range from.cluster.Hosts {
		described := site.Host{Name: host.Name, Cores: host.Hardware.Cores, MemoryMB: host.Hardware.Memory}
		known = append(known, hostload.Known{Host: described, CoreMIPS: host.Hardware.CoreMIPS})
	}
	return known
}

func spanOfUsage(load *workload.Workload) tariff.Span {
	span := tariff.Span{Origin: csvtable.Origin(load.Origin), From: load.Duration}
	for i := range load.Tasks {
		task := &load.Tasks[i]
		end := load.Duration
		if task.Job != nil {
			end = task.Arrival + task.Runtime().Duration()
		}
		span.From, span.To = min(span.From, task.Arrival), max(span.To, end)
	}
	return span
}

type usageWorld struct {
	*plant.Plant
	// placed says that a task has been on a host.
	placed bool
}

// Perform begins an action.
func (w *usageWorld) Perform(action *knowledge.Action) {
	w.placed = w.placed || action.Name == knowledge.DoInstall
	w.Plant.Perform(action)
}

// Usage implements [world].
func (w *usageWorld) Usage() fleet.Usage {
	totals := w.Totals()
	return fleet.Usage{Energy: totals.Energy, HostTime: totals.HostTime}
}

func (w *usageWorld) finish(declined []string) (*Result, error) {
	result := &Result{Totals: w.Totals()}
	switch {
	case w.placed:
		result.unmanaged = func() any { return w.Baseline() }
	case len(declined) > 0:
		result.Warnings = []string{"no task was placed, so nothing was served and no saving is claimed: " +
			declined[len(declined)-1]}
	default:
		result.Warnings = []string{"these rules place no task, so nothing was served and no saving is claimed; " +
			"add \"include: [energy]\" to them, or run them beside a --strategy"}
	}
	return result, w.Flush()
}
