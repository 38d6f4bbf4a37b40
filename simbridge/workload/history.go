package workload

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/hostmetrics"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/promjson"
	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// headSize is how much of a file's start tells its format. A header of label sets is long.
	headSize = 1 << 20
	// shortestGap is how long a series must be silent for its machine to count as gone.
	shortestGap = 15 * time.Minute
)

// History is a workload, with what its files say of the machines whose load it is.
type History struct {
	*Workload
	// Machines has one for each task, if the tasks are the loads of whole hosts.
	Machines []Machine
	// Sized says that series of their own gave the cores of some machine.
	Sized bool
	// ReadingWarnings are those of the warnings that are not about filling in the samples.
	ReadingWarnings []string
}

// Machine is a host whose load is a task. What the files do not say is zero.
type Machine struct {
	// Relative says that its samples were shares of the host. The task's reservation is then the whole.
	Relative bool
	Cores    int
	// Memory is what it has, and MemoryUsed the most that was in use.
	Memory, MemoryUsed knowledge.Megabytes
	// Gaps are the long stretches between its first sample and its last that have none.
	Gaps []Gap
	// Watts are of the whole host, and ProcessorWatts of its processors and memory.
	Watts, ProcessorWatts []Reading
}

// Gap is a stretch of a run.
type Gap struct{ From, To time.Duration }

// Reading is what a meter showed at some time of a run.
type Reading struct {
	At    time.Duration
	Watts knowledge.Watts
}

// LoadHistory is [LoadWith] for any number of files of usage, which make one workload. They may be
// of several periods or hosts, and some may hold series of cores, memory or power.
func LoadHistory(paths []string, options Options) (*History, error) {
	if len(paths) == 1 && !isOneText(paths[0]) {
		load, err := loadTraces(paths[0], options)
		return &History{Workload: load}, err
	}
	g, err := newGatherer(paths, options)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if !isOneText(path) {
			_, err := os.Stat(path)
			alone := fmt.Errorf("%s makes no one workload with other files: give it alone", path)
			return nil, cmp.Or(textfile.Plainly(err), alone)
		}
		if err := g.readFile(path); err != nil {
			return nil, err
		}
	}
	return g.finish()
}

// gatherer makes one workload of some files.
type gatherer struct {
	load    *Workload
	paths   []string
	columns map[string]string
	// unit is the symbol of [Options.Unit].
	unit string

	tasks   []*usage
	byName  map[string]*usage
	metrics hostmetrics.Set
	// timeKind is how all files write their times, and origin places one of those on their clock.
	timeKind csvtable.TimeKind
	origin   func(time.Duration) csvtable.Origin
}

func newGatherer(paths []string, options Options) (*gatherer, error) {
	if options.Unit != "" && !slices.Contains(unitChoices, strings.ToLower(options.Unit)) {
		return nil, fmt.Errorf(
			"--unit %s: give one of %s",
			humantext.Quote(options.Unit),
			strings.Join(unitChoices, ", "),
		)
	}
	return &gatherer{
		load: new(Workload), paths: paths, columns: options.Columns, unit: csvfile.Symbol(options.Unit),
		byName: make(map[string]*usage),
	}, nil
}

func (g *gatherer) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	return g.read(path, file)
}

// read tells a file's format by its content.
func (g *gatherer) read(path string, raw io.Reader) error {
	plain, err := textfile.Unzip(raw)
	if err != nil {
		return fmt.Errorf("%s: broken gzip: %w", path, err)
	}
	text := bufio.NewReaderSize(textfile.NewReader(plain), headSize)
	head, err := text.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	from := hostmetrics.Source{Path: path, Several: len(g.paths) > 1}
	switch {
	case promjson.Starts(head[:min(len(head), promjson.HeadSize)]):
		return g.readAnswers(from, text)
	case len(g.columns) == 0 && needsLabels(from, head):
		return g.readExport(from, text)
	default:
		return g.readTable(path, text)
	}
}

// keep adds the tasks of one file. Those that another file has too go on with more samples.
func (g *gatherer) keep(path string, tasks []*usage) error {
	for _, u := range tasks {
		before := g.byName[u.Name]
		switch {
		case before == nil && len(g.tasks) == maxTasks:
			return fmt.Errorf("%s: more tasks than the limit of %d", path, maxTasks)
		case before == nil:
			g.byName[u.Name] = u
			g.tasks = append(g.tasks, u)
		case before.scale != "" && u.scale != "" && before.scale != u.scale:
			return fmt.Errorf("%s: %s is in %s here, and in %s in another file",
				path, humantext.Quote(u.Name), u.scale, before.scale)
		default:
			before.absorb(u)
		}
	}
	return nil
}

// useClock notes how a file writes its times.
func (g *gatherer) useClock(path string, kind csvtable.TimeKind, origin func(time.Duration) csvtable.Origin) error {
	switch {
	case g.origin == nil:
		g.timeKind, g.origin = kind, origin
	case g.timeKind != kind:
		return fmt.Errorf("%s: each of its times is %s, where another file has %s", path, kind, g.timeKind)
	}
	return nil
}

func (g *gatherer) finish() (*History, error) {
	if len(g.load.Tasks) > 0 { // a list of jobs, which is whole as it is
		return &History{Workload: g.load}, nil
	}
	path := strings.Join(g.paths, ", ")
	if err := g.keepLoads(); err != nil {
		return nil, err
	}
	tasks := slices.DeleteFunc(slices.Clone(g.tasks), func(u *usage) bool { return len(u.points) == 0 })
	if len(tasks) == 0 {
		return nil, fmt.Errorf("%s: no series has a sample of CPU load%s", path, g.metrics.Holds())
	}
	if err := g.checkMeaning(path, tasks); err != nil {
		return nil, err
	}
	if len(tasks) < len(g.tasks) {
		g.load.warn(path, "tasks without a sample are left out (%d of %d)", len(g.tasks)-len(tasks), len(g.tasks))
	}
	g.load.warnOfTwins(path, tasks)
	slices.SortFunc(tasks, func(a, b *usage) int { return strings.Compare(a.Name, b.Name) })
	history := &History{Workload: g.load}
	if err := g.describe(history, tasks); err != nil {
		return nil, err
	}
	history.ReadingWarnings = slices.Clone(g.load.Warnings)
	first, err := g.load.fillFrom(path, tasks)
	if err != nil {
		return nil, err
	}
	g.load.Origin = Origin(g.origin(first))
	for i := range history.Machines {
		history.Machines[i].startAt(first, tasks[i].points, g.load.Interval)
	}
	return history, nil
}

// describe gives the tasks the sizes that other series have for them, and notes their machines.
func (g *gatherer) describe(history *History, tasks []*usage) error {
	names := make([]string, len(tasks))
	for i, u := range tasks {
		names[i] = u.Name
	}
	described, err := g.metrics.Describe(names)
	if err != nil {
		return err
	}
	g.load.Warnings = append(g.load.Warnings, g.metrics.Warnings...)
	areHosts := !slices.ContainsFunc(tasks, func(u *usage) bool {
		return !u.mayBeHost || u.scale == inMIPS || u.Reservation.MIPS > 0
	})
	for i, u := range tasks {
		r, m := &u.Reservation, described[i]
		r.Cores = max(r.Cores, m.Cores)
		r.Memory = max(r.Memory, megabytes(m.MemoryBytes))
		history.Sized = history.Sized || m.Cores > 0
		if areHosts {
			history.Machines = append(history.Machines, Machine{
				Relative: u.scale != inCores, Cores: r.Cores, Memory: r.Memory, MemoryUsed: megabytes(m.UsedBytes),
				Watts: readingsOf(m.Watts), ProcessorWatts: readingsOf(m.ProcessorWatts),
			})
		}
	}
	return nil
}

func megabytes(bytes float64) knowledge.Megabytes { return knowledge.Megabytes(bytes / (1 << 20)) }

func readingsOf(points []promjson.Point) []Reading {
	readings := make([]Reading, len(points))
	for i, p := range points {
		readings[i] = Reading{At: time.Duration(p.At.UnixNano()), Watts: knowledge.Watts(p.Value)}
	}
	return readings
}

// startAt makes the machine's times count from the start of the run, and finds the gaps in its sorted samples.
func (m *Machine) startAt(start time.Duration, points []point, interval time.Duration) {
	for _, readings := range [][]Reading{m.Watts, m.ProcessorWatts} {
		for i := range readings {
			readings[i].At -= start
		}
	}
	for i, p := range points[1:] {
		silent := Gap{From: points[i].at + interval - start, To: p.at - start}
		if silent.To-silent.From >= max(shortestGap, 2*interval) {
			m.Gaps = append(m.Gaps, silent)
		}
	}
}
