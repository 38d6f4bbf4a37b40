// Package simulation runs strategies on simulated clusters, for the simulate and compare commands.
//
// Each kind of workload is a [Kind] in a file of its own, listed in kinds. The rest of the
// package, the commands and the report know nothing of any particular one.
package simulation

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/energy/tariff"
	"github.com/mapek-project/mapek/internal/sim/batchsim"
	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/internal/sim/podsim"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// kinds are asked in turn whether a workload is theirs. The last takes whatever is left.
var kinds = []*Kind{Workflows, batchLogs, fpgaTasks, pods, usageTraces}

// powerFlagsAre begins the refusal of [Settings.Power] where it would change nothing.
const powerFlagsAre = "--power, --idle-watts and --year are for hosts that are worked out from a history"

// Kind is a kind of workload.
type Kind struct {
	// Name is plural, as in "strategies for batch logs".
	Name string
	// Metrics are what people are shown of a run, energy first. Effort and Service are the two
	// that a strategy trades against each other.
	Metrics         []Metric
	Effort, Service Metric
	// undone returns the percentage of the work that a run did not do.
	undone func(Figures) float64

	// cluster is the default one, if any, and the first of the strategies is the default.
	// The rest are its rivals.
	cluster    string
	strategies []planner.Preset
	// accepts is given the headers that the user chose for some roles.
	accepts func(path string, columns map[string]string) bool
	load    func(source) (loaded, error)
	// claims, if set, is asked before any kind's accepts. It is for files that another kind would
	// take by their ending, such as JSON.
	claims func(path string) bool
	// joins says that load reads all of source.paths as one history.
	joins bool
	// listsHosts, if set, reports whether a file describes hosts and no work. readHosts reads such files.
	listsHosts func(path string) bool
	readHosts  func(paths []string) (site.Inventory, error)
}

// source is a workload to be read.
type source struct {
	Settings
	// paths are the files of the work, sorted, and path is the first. Only a kind that joins has several.
	path  string
	paths []string
	// hostPaths are the files of hosts alone, and hosts what they describe.
	hostPaths []string
	hosts     []site.Host
	// cluster is the one that the user described in a cluster file or chose by name, or else nil.
	cluster *cluster.Spec
	// columns has the headers that the user chose for the workload, by role.
	columns map[string]string
}

// refuseHints returns an error if the user has explained a workload that is no CSV.
func (s source) refuseHints() error {
	if s.Unit == "" && len(s.columns) == 0 {
		return nil
	}
	return fmt.Errorf("--unit and --column are for a workload in one CSV, and %s is not one", s.path)
}

// loaded is a workload that has been read.
type loaded struct {
	begin    starter
	span     tariff.Span
	warnings []string
	// hosts are those that the workload describes, if any. They replace source.hosts, so a loader
	// that gets both merges them.
	hosts       []site.Host
	assumptions []site.Assumption
	// moment says that the files show one moment, which the workload holds for its whole span.
	moment bool
	// sized says that its hosts are only as many as the work needs.
	sized bool
	// One of these is the work itself, by which a cluster is sized if nothing describes one.
	jobs  *batchsim.Log
	pods  []podsim.Pod
	usage *workload.Workload
}

// starter begins a fresh run of a loaded workload. Several may be called at once.
type starter func(setup) (world, error)

// setup is what a run happens on, and where it writes its actions, if anywhere.
type setup struct {
	cluster *cluster.Spec
	options fleet.Options
	actions io.Writer
}

// world is a simulated cluster that keeps its own score.
type world interface {
	loop.World
	Placement() knowledge.Placement
	// Now is the time on its clock.
	Now() time.Time
	// End is when the run will be over, or a guess at that.
	End() time.Time
	// Usage has at least the energy and the host time so far.
	Usage() fleet.Usage
	// finish scores the run. It is given the loop's reason for each plan that it declined to make.
	finish(declined []string) (*Result, error)
}

// Settings are the choices that do not depend on the strategy. Those that are zero have defaults.
type Settings struct {
	// Kind is told from the workload unless it is given.
	Kind *Kind
	// Strategies are those that will run, if any are named. They settle the kind of a file that suits two.
	Strategies []string
	// Cluster is a file or a built-in name. Without one, Power adds to what the files say of the hosts.
	Cluster string
	Power   site.Power
	// Tariff gives price and carbon. Its columns are taken from Columns.
	Tariff tariff.Source
	// Unit is that of demand, where a file does not say.
	Unit string
	// Columns choose the columns of a CSV, each as ROLE=HEADER.
	Columns []string
	// RealHistory takes the files for the records of a real cluster, and not for a benchmark. A cluster that
	// nothing describes is sized to the work, series of load are hosts unless their files call them something
	// else, busy tasks already have hosts, and the margins that a dump covers in part are left out.
	RealHistory bool
	// Limits bound what the loop may do.
	Limits Limits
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
	// Hosts are what the files say of the machines, if anything, even if the cluster was given.
	Hosts []site.Host
	// Low and High are the cluster under other guesses at its hosts. They are nil unless it was worked out.
	Low, High   *cluster.Spec
	Assumptions []site.Assumption
	// Moment says that the files show one moment, and no stretch of time.
	Moment bool
	// Sized says that nothing describes the cluster, so that it was sized to the work.
	Sized bool
	// PowersDown says that the cluster switches idle hosts off by itself, at times that the files do not give.
	PowersDown bool
	// Began is the real date of the start, or zero if the files have no dates.
	Began time.Time

	power    site.Power
	governor string
	limits   Limits
	// common is the clock of most runs, and dated is the workload's own.
	common, dated clock
	begin         starter
}

// Load reads a workload of any kind, and the files that the settings name.
func Load(path string, settings Settings) (*Scenario, error) {
	return LoadHistory([]string{path}, settings)
}

// LoadHistory reads one workload from several files, in any order. Some may describe hosts alone.
func LoadHistory(paths []string, settings Settings) (*Scenario, error) {
	from, err := sortFiles(paths, settings)
	if err != nil {
		return nil, err
	}
	var tariffColumns map[string]string
	from.columns, tariffColumns, err = csvtable.SplitColumns(settings.Columns, from.path, settings.Tariff.Paths...)
	if err != nil {
		return nil, err
	}
	s := &Scenario{
		Workload: strings.Join(from.paths, ", "),
		power:    settings.Power, governor: settings.Governor, limits: settings.Limits,
	}
	s.Kind, err = from.kind()
	if err != nil {
		return nil, err
	}
	if err := s.readCluster(&from); err != nil {
		return nil, err
	}
	if err := s.checkSettings(settings); err != nil {
		return nil, err
	}
	workload, err := s.Kind.load(from)
	if err != nil {
		return nil, explainUnknown(err, s.Kind, from)
	}
	if err := s.settleCluster(from, workload); err != nil {
		return nil, err
	}
	if s.Low == nil && settings.Power != (site.Power{}) {
		return nil, fmt.Errorf("%s, and the cluster %s has its own watts", powerFlagsAre, s.Cluster.Name)
	}
	s.begin = workload.begin
	s.Moment = workload.moment
	s.Began = workload.span.Origin.Date
	s.common.start = fleet.DefaultStart()
	s.dated.start = startOf(workload.span.Origin)
	s.Warnings = slices.Concat(workload.warnings, s.Warnings)
	if err := s.loadTariff(settings, tariffColumns, workload.span); err != nil {
		return nil, err
	}
	return s, nil
}

// Reword changes all that it says of its files, as when their paths mean nothing to the user.
func (s *Scenario) Reword(change func(string) string) {
	s.Workload = change(s.Workload)
	for i, warning := range s.Warnings {
		s.Warnings[i] = change(warning)
	}
	for i, assumption := range s.Assumptions {
		s.Assumptions[i] = site.Assumption(change(string(assumption)))
	}
}

// checkSettings refuses those that are for another kind of workload.
func (s *Scenario) checkSettings(settings Settings) error {
	if settings.Governor != "" && s.Kind != usageTraces {
		return fmt.Errorf("--governor is for usage traces, and does not apply to %s", s.Kind.Name)
	}
	if settings.Jobs != 0 && s.Kind != batchLogs {
		return fmt.Errorf("--jobs is for batch logs, and %s is not one", s.Workload)
	}
	return checkFPGAOnly(s, settings)
}
