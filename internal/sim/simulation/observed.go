package simulation

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
)

// historyKinds are the kinds that a real cluster's history may be of.
var historyKinds = map[planner.Work]*Kind{
	planner.WorkBatchJobs: batchLogs, planner.WorkPods: pods, planner.WorkTasks: usageTraces,
}

// HistoryKind returns the kind of workload that records some work, or nil if no history is of such work.
func HistoryKind(work planner.Work) *Kind { return historyKinds[work] }

// IsHistory reports whether workloads of this kind record what a cluster did over some time.
func (k *Kind) IsHistory() bool { return k == batchLogs || k == pods || k == usageTraces }

// Observed is a stretch of time in which a loop watched a real cluster.
type Observed struct {
	// Name is that of the recording.
	Name     string
	Work     planner.Work
	From, To time.Time
	// Guessed are the hosts whose power the loop only assumed.
	Guessed     []site.Host
	Assumptions []site.Assumption
	Warnings    []string
	// Begin starts a fresh run of it, under a tariff that may be empty. Several may be called at once.
	Begin func(knowledge.Tariff) (ObservedWorld, error)
}

// ObservedWorld is one run of an [Observed].
type ObservedWorld interface {
	loop.World
	Placement() knowledge.Placement
	Now() time.Time
	End() time.Time
	// Usage has at least the energy and the host time so far.
	Usage() fleet.Usage
	// Score returns the totals of the simulator for its kind of work.
	Score() any
}

// Scenario makes it ready for any strategy. Of the settings, only the limits and the prices count.
func (o *Observed) Scenario(settings Settings) (*Scenario, error) {
	s := &Scenario{
		Kind: historyKinds[o.Work], Workload: o.Name, Began: o.From, Assumptions: o.Assumptions, Warnings: o.Warnings,
		limits: settings.Limits, common: clock{start: o.From}, dated: clock{start: o.From},
	}
	if settings.Power != (site.Power{}) {
		return nil, fmt.Errorf("%s, and those of a recording have the loop's power_models", powerFlagsAre)
	}
	if len(o.Guessed) > 0 {
		models, err := site.Cluster(o.Name, o.Guessed)
		if err != nil {
			return nil, err
		}
		s.Low, s.High = models.Low, models.High
	}
	s.begin = func(run setup) (world, error) {
		begun, err := o.Begin(run.options.Tariff)
		return observedWorld{begun}, err
	}
	_, columns, err := csvtable.SplitColumns(settings.Columns, o.Name, settings.Tariff.Paths...)
	if err != nil {
		return nil, err
	}
	span := tariff.Span{Origin: csvtable.Origin{Date: o.From}, To: o.To.Sub(o.From)}
	return s, s.loadTariff(settings, columns, span)
}

type observedWorld struct{ ObservedWorld }

func (w observedWorld) finish([]string) (*Result, error) { return &Result{Totals: w.Score()}, nil }
