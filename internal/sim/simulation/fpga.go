package simulation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/fpgasim"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/fpga"
)

// syntheticFPGA is the name that asks for the published workload instead of a path.
const syntheticFPGA = "synthetic-fpga"

var queueWait = Metric{
	Key: "mean_wait_s", Label: "mean wait", Unit: "s", Note: "from arrival to assignment", Decimals: 1,
}

// fpgaTasks are independent tasks that the loop places on reconfigurable nodes.
var fpgaTasks = &Kind{
	Name: "FPGA tasks",
	Metrics: []Metric{
		energy, cost, carbon, queueWait,
		{Key: "max_wait_s", Label: "longest wait", Unit: "s"},
		{Key: "discarded", Label: "discarded", Note: "as they fit nowhere"},
		{Key: "tasks", Label: "tasks", Note: "finished"},
		{Key: "reconfigurations", Label: "loads", Note: "of a configuration"},
		{Key: "wasted_area_per_task", Label: "wasted area", Note: "left on a node that takes a task, on average"},
		{Key: "steps_per_task", Label: "steps", Note: "of search for each arrival", Decimals: 1},
		{
			Key: "workload_per_task", Label: "workload", Decimals: 1,
			Note: "for each task: those steps, and searches of the queue",
		},
		{Key: "on_cpu", Label: "on a CPU", optional: true},
		{Key: "restarts", Label: "restarts", Note: "after a node failed", optional: true},
		{Key: "unfinished", Label: "unfinished", Note: "when the run ended", optional: true},
	},
	Effort: energy, Service: queueWait,
	undone: func(f Figures) float64 {
		left := f["discarded"] + f["unfinished"]
		return percentOf(left, f["tasks"]+left)
	},

	cluster:    "fpga-128",
	strategies: loop.Presets(planner.WorkFPGATasks),
	accepts: func(path string, columns map[string]string) bool {
		return path == syntheticFPGA || fpgasim.HoldsTasks(path, columns)
	},
	load: loadFPGA,
}

func loadFPGA(from source) (read loaded, err error) {
	path, list := from.path, new(fpgasim.List)
	synthetic := fpgasim.Synthetic{Tasks: from.Tasks, Seed: from.Seed, Arrivals: from.Arrivals, Gap: from.Gap}
	switch {
	case path == syntheticFPGA:
		err = cmp.Or(from.refuseHints(), synthetic.Validate())
	case from.Unit != "":
		err = errors.New("--unit is for usage, and " + path + " lists FPGA tasks")
	default:
		list, err = fpgasim.LoadTasks(path, from.columns)
	}
	if err != nil {
		return loaded{}, err
	}
	read = loaded{span: spanOfTasks(list), warnings: list.Warnings}
	if path == syntheticFPGA {
		read.span.To = synthetic.MeanLength()
	}
	read.begin = func(s setup) (_ world, err error) {
		var tasks []fpgasim.Task
		var doubts []string
		switch {
		case len(s.cluster.Fabric.Nodes) == 0:
			err = fmt.Errorf("the cluster %s has no FPGA nodes; try --cluster fpga-128, or add a section fpga",
				s.cluster.Name)
		case path == syntheticFPGA:
			tasks, err = synthetic.Generate(s.cluster.Fabric.Catalogue)
		default:
			tasks, doubts = fpgasim.Respell(list.Tasks, s.cluster.Fabric.Catalogue)
		}
		if err != nil {
			return nil, err
		}
		return fpgaWorld{fpgasim.NewWorld(s.cluster, tasks, s.options), fpga.New(), doubts}, nil
	}
	return read, nil
}

func spanOfTasks(list *fpgasim.List) tariff.Span {
	span := tariff.Span{Origin: list.Origin}
	for i, task := range list.Tasks {
		if i == 0 {
			span.From = task.Arrival
		}
		span.To = max(span.To, task.Arrival+cmp.Or(task.Duration, task.CPUTime).Duration())
	}
	return span
}

// checkFPGAOnly refuses, for another kind of workload, what only this one can use.
func checkFPGAOnly(s *Scenario, settings Settings) error {
	switch {
	case s.Workload != syntheticFPGA && (settings.Arrivals != "" || settings.Gap != 0):
		return errors.New("--arrivals and --arrival-gap are for the workload " + syntheticFPGA)
	case s.Kind != fpgaTasks && s.Cluster != nil && len(s.Cluster.Hosts) == 0:
		return fmt.Errorf("the cluster %s has only FPGA nodes, so its workload must be %s, "+
			"or a CSV with the columns arrival, duration, and configuration or area; %s is neither",
			s.Cluster.Name, syntheticFPGA, s.Workload)
	default:
		return nil
	}
}

// fpgaWorld brings its own copy of the strategy, to read its tally at the end.
type fpgaWorld struct {
	*fpgasim.World
	strategy planner.Strategy
	warnings []string
}

// fpgaTotals are the cluster's figures and the strategy's.
type fpgaTotals struct {
	fpgasim.Totals
	Discarded       int     `json:"discarded"`
	StepsPerTask    float64 `json:"steps_per_task"`
	WorkloadPerTask float64 `json:"workload_per_task"`
}

func (w fpgaWorld) strategies() map[string]func() planner.Strategy {
	return map[string]func() planner.Strategy{"fpga": func() planner.Strategy { return w.strategy }}
}

func (w fpgaWorld) finish([]string) (*Result, error) {
	// The steps of a search leave no trace in the cluster, so they are read from the strategy's snapshot.
	snapshot, err := w.strategy.(planner.Stateful).Snapshot()
	if err != nil {
		return &Result{}, err
	}
	var saved struct {
		Tally struct {
			Arrivals, Steps, Searched, Discarded int
			Discards                             []string
		}
	}
	if err := json.Unmarshal(snapshot, &saved); err != nil {
		return &Result{}, err
	}
	tally := saved.Tally
	totals := fpgaTotals{
		Totals: w.Totals(), Discarded: tally.Discarded,
		StepsPerTask:    fleet.Mean(float64(tally.Steps), tally.Arrivals),
		WorkloadPerTask: fleet.Mean(float64(tally.Steps+tally.Searched), tally.Arrivals),
	}
	totals.Unfinished -= tally.Discarded
	warnings := slices.Concat(w.warnings, tally.Discards)
	if more := tally.Discarded - len(tally.Discards); more > 0 {
		warnings = append(warnings, fmt.Sprintf("%d more tasks were discarded; --decisions names them all", more))
	}
	return &Result{Totals: totals, Warnings: warnings}, nil
}
