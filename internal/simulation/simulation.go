// Package simulation runs strategies on simulated clusters, for the simulate and compare commands.
//
// Each kind of workload is a [Kind] in a file of its own, listed in kinds. The rest of the
// package, the commands and the report know nothing of any particular one.
package simulation

import (
	"cmp"
	"io"
	"time"

	"github.com/mapek-project/mapek/internal/tariff"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
)

// kinds are asked in turn whether a workload is theirs. The last takes whatever is left.
var kinds = []*Kind{Workflows, batchLogs, fpgaTasks, usageTraces}

// Kind is a kind of workload.
type Kind struct {
	// Name is plural, as in "strategies for batch logs".
	Name string
	// Metrics are what people are shown of a run, energy first. Effort and Service are the two
	// that a strategy trades against each other.
	Metrics         []Metric
	Effort, Service Metric

	// cluster is the default one, and the first of the strategies is the default.
	cluster    string
	strategies []builtin
	accepts    func(path string) bool
	load       func(path string, settings Settings) (start starter, warnings []string, err error)
}

// starter begins a fresh run of a loaded workload. Several may be called at once.
type starter func(setup) (world, error)

// setup is what a run happens on, and where it writes its actions, if anywhere.
type setup struct {
	cluster *cluster.Spec
	tariff  knowledge.Tariff
	actions io.Writer
}

// world is a simulated cluster that keeps its own score.
type world interface {
	loop.World
	// End is when the run will be over, or a guess at that.
	End() time.Time
	// energy is what it has used so far.
	energy() knowledge.Joules
	// finish scores the run.
	finish() (*Result, error)
}

// Settings are the choices that do not depend on the strategy. Those that are zero have defaults.
type Settings struct {
	// Kind is told from the workload unless it is given.
	Kind *Kind
	// Cluster is a file or a built-in name, and Prices a file of prices or carbon over time.
	Cluster, Prices string
	// Safety is the limits on acting.
	Safety knowledge.Safety
	// Governor replaces the governor of every host.
	Governor string
	// Jobs limits a batch log to its first jobs.
	Jobs int
	// Tasks and Seed are for a generated workload.
	Tasks int
	Seed  uint64
	// Arrivals names the distribution of the gaps between generated FPGA tasks, and Gap is their mean.
	Arrivals string
	Gap      float64
}

// Scenario is a workload on a cluster, ready for any strategy.
type Scenario struct {
	Kind     *Kind
	Workload string
	Cluster  *cluster.Spec
	// Warnings tell the user what was read but is left out.
	Warnings []string

	governor string
	safety   knowledge.Safety
	tariff   knowledge.Tariff
	start    starter
}

// Load reads a workload of any kind, and the files that the settings name.
func Load(path string, settings Settings) (*Scenario, error) {
	kind := settings.Kind
	if kind == nil {
		kind = kindOf(path)
	}
	s := &Scenario{Kind: kind, Workload: path, governor: settings.Governor, safety: settings.Safety}
	var err error
	if s.Cluster, err = cluster.Load(cmp.Or(settings.Cluster, kind.cluster)); err != nil {
		return nil, err
	}
	if err := checkFPGAOnly(s, settings); err != nil {
		return nil, err
	}
	if settings.Prices != "" {
		if s.tariff, err = tariff.Load(settings.Prices, plant.Start()); err != nil {
			return nil, err
		}
	}
	if s.start, s.Warnings, err = kind.load(path, settings); err != nil {
		return nil, err
	}
	return s, nil
}
