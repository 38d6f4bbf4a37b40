package simulation

import (
	"errors"

	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

var evictions = Metric{Key: "evictions", Label: "evictions"}

// pods are bound by the cluster's own scheduler. The loop taints, evicts and switches nodes.
var pods = &Kind{
	Name: "pods",
	Metrics: []Metric{
		energy, cost, carbon,
		{Key: "node_hours", Label: "node-hours", Note: "of nodes that were on, booting or stopping", Decimals: 1},
		{Key: "pods", Label: "pods"},
		evictions,
		{Key: "mean_wait_s", Label: "mean wait", Unit: "s", Note: "of a pod for a node, in all", Decimals: 1},
		boots,
		{Key: "unready_s", Label: "unready", Unit: "s", Note: "in all, after evictions and failures", optional: true},
		{Key: "lost", Label: "lost", Note: "with a node that failed", optional: true},
		{Key: "never_bound", Label: "never bound", Note: "to a node, in all of their life", optional: true},
	},
	Effort: energy, Service: evictions,

	strategies: append([]planner.Preset{{Name: "kubernetes"}}, loop.Presets(planner.WorkPods)...),
	accepts:    podsim.HoldsPods,
	load:       loadPods,
}

func loadPods(from source) (loaded, error) {
	if from.Unit != "" {
		return loaded{}, errors.New("--unit is for usage, and " + from.path + " lists pods")
	}
	list, err := podsim.Load(from.path, from.columns)
	if err != nil {
		return loaded{}, err
	}
	if list.Length == 0 {
		return loaded{}, errors.New(from.path + ": the pods span no time; give at least one an end after its start")
	}
	begin := func(s setup) (world, error) {
		s.options.Length = list.Length
		cluster, err := podsim.NewWorld(s.cluster, list.Pods, podsim.Options{Options: s.options, Actions: s.actions})
		return podWorld{cluster}, err
	}
	span := tariff.Span{Origin: list.Origin, To: list.Length}
	return loaded{begin: begin, span: span, warnings: list.Warnings, pods: list.Pods}, nil
}

type podWorld struct{ *podsim.World }

func (w podWorld) finish([]string) (*Result, error) {
	return &Result{Totals: w.Totals(), Warnings: w.Warnings()}, w.Flush()
}
