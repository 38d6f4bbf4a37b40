package simulation

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/internal/sim/slurmlog"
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
	undone: func(f Figures) float64 { return percentOf(f["unfinished"], f["jobs"]+f["unfinished"]) },

	cluster:    "taurus",
	strategies: loop.Presets(planner.WorkBatchJobs),
	accepts:    isBatchLog,
	load:       loadBatch,
	joins:      true,
	listsHosts: slurmlog.ListsNodes,
	readHosts:  slurmlog.ReadNodes,
}

func isBatchLog(path string, columns map[string]string) bool {
	return batchsim.IsLog(path) || len(columns) == 0 && slurmlog.Resembles(path) >= slurmlog.LikeDumpInCSV
}

// kindByStrategy settles whether a CSV with sacct's columns is a batch log or a list of jobs. It
// returns nil for any other file, or if no strategy is named.
func (s source) kindByStrategy(path string) *Kind {
	likeness := slurmlog.Resembles(path)
	if likeness != slurmlog.LikeJobList && likeness != slurmlog.LikeDumpInCSV || len(s.columns) > 0 {
		return nil
	}
	for _, strategy := range s.Strategies {
		name, _, _ := strings.Cut(strategy, ":")
		for _, kind := range []*Kind{batchLogs, usageTraces} {
			if slices.Contains(kind.Strategies(), name) {
				return kind
			}
		}
	}
	return nil
}

func loadBatch(from source) (loaded, error) {
	if from.Jobs < 0 {
		return loaded{}, fmt.Errorf("--jobs %d: give a number above 0, or leave it out for all of them", from.Jobs)
	}
	if err := from.refuseHints(); err != nil {
		return loaded{}, err
	}
	read, err := readBatch(from)
	if err != nil {
		return loaded{}, err
	}
	log := read.jobs
	read.span = tariff.Span{Origin: log.Origin}
	for _, job := range log.Jobs {
		read.span.To = max(read.span.To, job.Submit-log.Jobs[0].Submit+job.Runtime)
	}
	read.begin = func(s setup) (world, error) {
		cluster, err := batchsim.NewWorld(s.cluster, log, s.options)
		return batchWorld{cluster}, err
	}
	return read, nil
}

func readBatch(from source) (loaded, error) {
	at := slices.IndexFunc(from.paths, batchsim.IsLog)
	switch {
	case at < 0:
		return readSacct(from)
	case len(from.paths) > 1:
		return loaded{}, fmt.Errorf("%s is in the Standard Workload Format, which is read one file at a time",
			from.paths[at])
	default:
		return readSWF(from)
	}
}

func readSacct(from source) (loaded, error) {
	history, err := slurmlog.Read(from.paths, slurmlog.Options{
		Hosts: from.hosts, Cluster: from.cluster, Jobs: from.Jobs,
		WorkOutHosts: from.RealHistory, CutMargins: from.RealHistory,
	})
	if err != nil {
		return loaded{}, err
	}
	read := loaded{
		jobs: history.Log, hosts: history.Hosts, sized: history.Sized,
		assumptions: history.Assumptions, warnings: history.Warnings,
	}
	return read, nil
}

func readSWF(from source) (loaded, error) {
	log, err := batchsim.Load(from.path, from.Jobs)
	if err != nil {
		return loaded{}, err
	}
	if slices.ContainsFunc(from.hosts, func(host site.Host) bool { return host.Cores == 0 }) && from.cluster == nil {
		return loaded{}, fmt.Errorf(`%s does not say how many CPUs each node has; run: scontrol show nodes`,
			strings.Join(from.hostPaths, ", "))
	}
	read := loaded{jobs: log, hosts: slices.Clone(from.hosts)}
	slurmlog.DropUndatedOutages(read.hosts)
	if log.Skipped > 0 {
		read.warnings = []string{
			fmt.Sprintf("%s: skipped %d of its jobs for want of a submit time, cores or a run time",
				from.path, log.Skipped),
		}
	}
	return read, nil
}

type batchWorld struct{ *batchsim.World }

func (w batchWorld) finish([]string) (*Result, error) { return &Result{Totals: w.Totals()}, nil }
