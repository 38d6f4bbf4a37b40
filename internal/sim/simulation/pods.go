package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/podsim/kubehistory"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

var evictions = Metric{Key: "evictions", Label: "evictions"}

var kubernetesPreset = planner.Preset{
	Name:    "kubernetes",
	Summary: "Steers new pods to the fullest nodes, empties a node where that pays, and wakes one for pods that wait.",
}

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
		{Key: "lost", Label: "lost", Note: "with a node that failed or left", optional: true},
		{Key: "never_bound", Label: "never bound", Note: "to a node, in all of their life", optional: true},
	},
	Effort: energy, Service: evictions,
	undone: func(f Figures) float64 { return percentOf(f["never_bound"], f["pods"]) },

	strategies: append([]planner.Preset{kubernetesPreset}, loop.Presets(planner.WorkPods)...),
	accepts:    podsim.HoldsPods,
	claims:     kubehistory.Holds,
	load:       loadPods,
	joins:      true,
	listsHosts: kubehistory.HoldsOnlyNodes,
	readHosts:  readNodes,
}

func loadPods(from source) (loaded, error) {
	if from.Unit != "" {
		return loaded{}, errors.New("--unit is for usage, and " + from.path + " lists pods")
	}
	isCSV := func(path string) bool { return !kubehistory.Holds(path) && !promjson.IsFile(path) }
	switch i := slices.IndexFunc(from.paths, isCSV); {
	case i < 0:
		return loadKubernetes(from)
	case len(from.paths) > 1:
		return loaded{}, fmt.Errorf("%s is a CSV of pods, which joins no other list of pods: give it alone",
			from.paths[i])
	default:
		return loadPodCSV(from)
	}
}

// loadKubernetes reads kubectl's objects, and the series of kube-state-metrics.
func loadKubernetes(from source) (loaded, error) {
	if err := from.refuseHints(); err != nil {
		return loaded{}, err
	}
	if err := checkListsNodes(from.hostPaths); err != nil {
		return loaded{}, err
	}
	history, err := kubehistory.Load(slices.Concat(from.paths, from.hostPaths), from.cluster != nil)
	if err != nil {
		return loaded{}, err
	}
	return loaded{
		begin: startPods(history.Pods, history.Objects, history.Length),
		span:  tariff.Span{Origin: csvtable.Origin{Date: history.Start}, To: history.Length},
		pods:  history.Pods, hosts: history.Hosts, moment: history.Start.IsZero(),
		warnings: history.Warnings, assumptions: history.Assumptions,
	}, nil
}

func loadPodCSV(from source) (loaded, error) {
	list, err := podsim.Load(from.path, from.columns)
	if err != nil {
		return loaded{}, err
	}
	if list.Length == 0 {
		return loaded{}, errors.New(from.path + ": the pods span no time; give at least one an end after its start")
	}
	nodes := &kubehistory.History{}
	if len(from.hostPaths) > 0 && kubehistory.Holds(from.hostPaths[0]) {
		nodes, err = kubehistory.LoadNodes(from.hostPaths)
		if err != nil {
			return loaded{}, err
		}
	}
	return loaded{
		begin: startPods(list.Pods, nodes.Objects, list.Length),
		span:  tariff.Span{Origin: list.Origin, To: list.Length},
		pods:  list.Pods, warnings: list.Warnings, assumptions: nodes.Assumptions,
	}, nil
}

func checkListsNodes(hostPaths []string) error {
	if len(hostPaths) > 0 && !kubehistory.Holds(hostPaths[0]) {
		return fmt.Errorf("%s describes no Kubernetes nodes, so the pods cannot run on its hosts", hostPaths[0])
	}
	return nil
}

// readNodes leaves the assumptions to the loaders, which read the nodes again with their pods.
func readNodes(paths []string) (site.Inventory, error) {
	nodes, err := kubehistory.LoadNodes(paths)
	if err != nil {
		return site.Inventory{}, err
	}
	return site.Inventory{Hosts: nodes.Hosts}, nil
}

func startPods(list []podsim.Pod, objects podsim.Objects, length time.Duration) starter {
	return func(s setup) (world, error) {
		s.options.Length = length
		options := podsim.Options{Options: s.options, Actions: s.actions, Objects: objects}
		cluster, err := podsim.NewWorld(s.cluster, list, options)
		return podWorld{cluster}, err
	}
}

type podWorld struct{ *podsim.World }

func (w podWorld) finish([]string) (*Result, error) {
	return &Result{Totals: w.Totals(), Warnings: w.Warnings()}, w.Flush()
}
