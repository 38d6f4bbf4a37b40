package estimate

import (
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/planner"
)

// profile is what an estimate does and says for one kind of history.
type profile struct {
	work string
	// strategy is the default one, and rival the simple alternative.
	strategy string
	rival    choice
	// goals run from the most saving to the least disturbing. One has the default strategy as it is.
	goals []choice
	// service are the costs of a saving. The first is the one that the goals trade it against.
	service []simulation.Metric
	// fewerHosts and moreHosts are the shares by which a real cluster may differ from one sized to its work.
	fewerHosts, moreHosts float64
	next                  []string
}

// choice is a strategy, with any params, and what it means.
type choice struct{ strategy, name string }

// The keys of a run's figures.
const (
	keyEnergy   = "energy_kwh"
	keyCost     = "cost"
	keyCarbon   = "carbon_kg"
	keyUnserved = "unserved_percent"
)

var (
	boots      = simulation.Metric{Key: "boots", Label: "boots"}
	bootWait   = simulation.Metric{Key: "boot_wait_s", Label: "boot wait", Unit: "s", Decimals: 1}
	meanWait   = simulation.Metric{Key: "mean_wait_s", Label: "mean wait", Unit: "s", Decimals: 1}
	evictions  = simulation.Metric{Key: "evictions", Label: "evictions"}
	migrations = simulation.Metric{Key: "migrations", Label: "migrations"}
	unserved   = simulation.Metric{Key: keyUnserved, Label: "unserved", Unit: "%", Decimals: 3}
)

// isCount reports whether a metric adds up over time. The others are means.
func isCount(metric simulation.Metric) bool { return metric.Unit == "" }

var batchProfile = &profile{
	work: "batch jobs", strategy: "batch",
	rival: choice{"idle-timeout", "an idle timeout of 15 minutes"},
	goals: []choice{
		{"batch:wait_like=5m", "save more"}, {"batch", "the default"}, {"batch:wait_like=1h", "wait less"},
	},
	service:   []simulation.Metric{bootWait, meanWait, boots},
	moreHosts: 0.25, // if its peak filled it to 80 %
	next:      observeWith("slurm"),
}

var podsProfile = &profile{
	work: "pods", strategy: "kubernetes",
	rival: choice{"autoscaler", "an autoscaler"},
	goals: []choice{
		{"kubernetes:warm_percent=0", "keep no room warm"}, {"kubernetes", "the default"},
		{"kubernetes:under_used=0", "evict nothing"},
	},
	service:    []simulation.Metric{evictions, meanWait, boots},
	fewerHosts: 0.2, moreHosts: 0.6, // if its peak filled it, or half of it
	next: observeWith("kubernetes"),
}

var tasksProfile = &profile{
	work: "load", strategy: "headroom",
	rival: choice{"thr-mmt", "a fixed threshold of 80 %"},
	goals: []choice{
		{"headroom:unserved_percent=1", "save more"}, {"headroom", "the default"},
		{"headroom:unserved_percent=0.05", "serve more"},
	},
	service:    []simulation.Metric{unserved, migrations, boots},
	fewerHosts: podsProfile.fewerHosts, moreHosts: podsProfile.moreHosts,
	next: []string{
		"mapek rules > energy.yaml",
		"mapek doctor --config mapek.yaml --rules energy.yaml --data state   # with your sensors: docs/reference/sensors.md",
		"mapek run --config mapek.yaml --rules energy.yaml --data state",
	},
}

func observeWith(scheduler string) []string {
	const flags = " --config mapek/config/mapek.yaml --rules mapek --data state"
	return []string{"mapek init --for " + scheduler, "mapek doctor" + flags, "mapek run" + flags}
}

func profileOf(kind *simulation.Kind) *profile {
	switch kind {
	case simulation.HistoryKind(planner.WorkBatchJobs):
		return batchProfile
	case simulation.HistoryKind(planner.WorkPods):
		return podsProfile
	default:
		return tasksProfile
	}
}
