package simulation

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/sim/workflowsim"
	"github.com/mapek-project/mapek/internal/taskgraph"
	"github.com/mapek-project/mapek/internal/taskgraph/files"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

var (
	totalEnergy = Metric{Key: "total_joules", Label: "energy", Unit: "J", Note: "with idle hosts (modelled)"}
	makespan    = Metric{
		Key: "makespan_s", Label: "makespan", Unit: "s", Note: "from submission to the last task's end", Decimals: 1,
	}
)

// Workflows are task graphs.
var Workflows = &Kind{
	Name: "workflows",
	Metrics: []Metric{
		totalEnergy, cost, carbon,
		{Key: "busy_joules", Label: "busy energy", Unit: "J", Note: "of tasks and transfers alone"},
		makespan,
		{Key: "transfers", Label: "transfers"},
		{Key: "copies", Label: "copies", Note: "beyond the first run of each task", optional: true},
		{Key: "slowed", Label: "slowed", Note: "below full speed", optional: true},
		{Key: "lost", Label: "lost", Note: "cut short by a host failure", optional: true},
	},
	Effort: totalEnergy, Service: makespan,
	undone: func(Figures) float64 { return 0 }, // a workflow that does not end is an error

	cluster:    "e1",
	strategies: loop.Presets(planner.WorkWorkflows),
	accepts: func(path string, _ map[string]string) bool {
		extensions := []string{".json", ".xml", ".dax", ".yaml", ".yml"}
		return generatedGraph.MatchString(path) || slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
	},
	load: loadWorkflow,
}

// generatedGraph matches names such as gaussian-8 and fft-16:ccr=0.1.
var generatedGraph = regexp.MustCompile(`^(?i)(gaussian|fft)(?:[-:](\d{1,9}))?(?::ccr=(.*))?$`)

// ReadWorkflow reads a file, or generates the graph of that name from the seed.
func ReadWorkflow(path string, seed uint64) (graph *taskgraph.Graph, warnings []string, err error) {
	parts := generatedGraph.FindStringSubmatch(path)
	if parts == nil {
		return files.Read(path)
	}
	size, _ := strconv.Atoi(cmp.Or(parts[2], "8")) // it has matched
	ccr, err := strconv.ParseFloat(cmp.Or(parts[3], "1"), 64)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: ccr needs a number such as 0.1", path)
	}
	generate := taskgraph.Gaussian
	if strings.EqualFold(parts[1], "fft") {
		generate = taskgraph.FFT
	}
	graph, err = generate(size, ccr, seed)
	return graph, nil, err
}

func loadWorkflow(from source) (loaded, error) {
	path := from.path
	graph, warnings, err := ReadWorkflow(path, from.Seed)
	if err != nil {
		return loaded{}, cmp.Or(refuseJobsInJSON(path), err)
	}
	begin := func(s setup) (world, error) {
		cluster, err := workflowsim.NewWorld(s.cluster, graph, s.options)
		if err != nil {
			return nil, fmt.Errorf("%s on %s: %w", path, s.cluster.Name, err)
		}
		return workflowWorld{cluster}, nil
	}
	return loaded{begin: begin, warnings: warnings}, from.refuseHints()
}

type workflowWorld struct{ *workflowsim.World }

func (w workflowWorld) finish(declined []string) (*Result, error) {
	totals, err := w.Finish()
	if err != nil {
		reason := "no plan ran them"
		if len(declined) > 0 {
			reason = declined[len(declined)-1]
		}
		return &Result{}, fmt.Errorf("%w: %s", err, reason)
	}
	figures := Figures{
		totalEnergy.Key: totals.TotalJoules, "busy_joules": totals.BusyJoules, makespan.Key: totals.Makespan,
		"transfers": float64(len(totals.Transfers)), "lost": float64(len(totals.Lost)), "copies": 0, "slowed": 0,
		cost.Key: totals.Cost, carbon.Key: totals.CarbonKg,
	}
	for _, placed := range totals.Placements {
		if placed.Copy {
			figures["copies"]++
		}
		if placed.Frequency < 1 {
			figures["slowed"]++
		}
	}
	return &Result{Totals: totals, Figures: figures, Warnings: declined}, nil
}
