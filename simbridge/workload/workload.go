// Package workload reads and generates the tasks that a simulated cluster is given.
package workload

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Workload is the tasks of one run.
type Workload struct {
	Tasks []Task
	// Interval is how long each sample of demand holds, and so how often sensors report.
	Interval time.Duration
	// Duration is the length of the run.
	Duration time.Duration
	// Origin places the start of the run on the clock of the file, so that a tariff can be matched to it.
	Origin Origin
	// Warnings tell the user what was read but is left out of the run, or was filled in.
	Warnings []string
}

// Origin is when a run starts, on the clock of its workload's file.
type Origin struct {
	// Date is zero unless the file has dates. Its location is the clock that they are written on.
	Date time.Time
	// Offset, for a file without dates, counts from its time 0.
	Offset time.Duration
	// OfDay says that such a file has times of day, so that its time 0 is a midnight.
	OfDay bool
}

// Options say what a file does not.
type Options struct {
	// Unit is that of demand, where the file gives none: percent, fraction, cores, millicores or mips.
	Unit string
	// Columns gives the header of the column for each of some roles, such as time, task and cpu.
	Columns map[string]string
}

// Task is what one task asks for, and what it really wants as time passes.
type Task struct {
	Name        string
	Reservation knowledge.Reservation
	Labels      map[string]string
	// Host, if set, is where it runs from its arrival, if that host is on and has the memory.
	Host string
	// Arrival counts from the start of the run. So does End, when the task leaves whether it was
	// served or not; it is 0 for one that stays.
	Arrival, End time.Duration
	// Demand has a sample for each interval, from the one in which the task arrives, and at least
	// one. The last holds from then on.
	Demand []knowledge.MIPS
	// Job is nil for a service, whose demand is lost if it is not met at once.
	Job *Job
}

// Job is a finite amount of work.
type Job struct {
	// Work is in millions of instructions: given all its demand, the job takes Work / demand seconds.
	Work float64
	// CPUBound is the share of that time, from 0 to 1, that stretches when it gets less.
	CPUBound float64
	// MayWait is how long after its arrival it can go without running, and not count as unserved.
	MayWait time.Duration
}

// Runtime returns how long a job takes if it is given what it first wants. It is 0 for a service.
func (t *Task) Runtime() knowledge.Seconds {
	if t.Job == nil || t.Demand[0] == 0 {
		return 0
	}
	return knowledge.Seconds(t.Job.Work / float64(t.Demand[0]))
}

const formats = "a workload is a CSV of usage or of jobs, an answer of Prometheus, " +
	"a folder with a file for each task, or a Bitbrains .tar.gz"

// ErrUnknownFormat marks a file that is no kind of workload.
var ErrUnknownFormat = errors.New("no header with a column time or arrival")

// Load reads a folder of PlanetLab or Bitbrains traces, a .tar.gz of Bitbrains traces, a CSV of
// usage or of jobs, or answers of Prometheus's query_range.
func Load(path string) (*Workload, error) { return LoadWith(path, Options{}) }

// LoadWith is [Load] for a file that does not explain itself.
func LoadWith(path string, options Options) (*Workload, error) {
	history, err := LoadHistory([]string{path}, options)
	if err != nil {
		return nil, err
	}
	return history.Workload, nil
}

// isOneText reports whether a path is a file that is there, and no archive.
func isOneText(path string) bool {
	info, err := os.Stat(path)
	name := strings.ToLower(path)
	return err == nil && !info.IsDir() && !strings.HasSuffix(name, ".tar.gz") && !strings.HasSuffix(name, ".tgz")
}

// loadTraces reads a folder or an archive.
func loadTraces(path string, options Options) (*Workload, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; %s", path, fs.ErrNotExist, formats)
	case err != nil:
		return nil, err
	case options.Unit != "" || len(options.Columns) > 0:
		return nil, fmt.Errorf("--unit and --column are for a workload in one CSV, and %s is not one", path)
	case info.IsDir():
		return readFolder(path)
	default:
		return readArchive(path)
	}
}

func readFolder(folder string) (*Workload, error) {
	load := &Workload{Interval: traceInterval}
	names, err := load.listTraces(folder)
	if err != nil {
		return nil, err
	}
	read := load.readPlanetLab
	if holdsBitbrains(folder, names) {
		read = load.readBitbrains
	}
	if err := read(folder, names); err != nil {
		return nil, err
	}
	return load, nil
}

func (w *Workload) warn(path, format string, args ...any) {
	w.Warnings = append(w.Warnings, path+": "+fmt.Sprintf(format, args...))
}
