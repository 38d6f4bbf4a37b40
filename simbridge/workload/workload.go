// Package workload reads and generates the tasks that a simulated cluster runs.
package workload

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// Workload is the tasks of one run. All of them arrive at its start.
type Workload struct {
	Tasks []Task
	// Interval is how long each sample of demand holds, and so how often sensors report.
	Interval time.Duration
	// Duration is the length of the run.
	Duration time.Duration
	// Warnings tell the user what was read but is left out of the run.
	Warnings []string
}

// Task is what one task asks for, and what it really wants as time passes.
type Task struct {
	Name        string
	Reservation knowledge.Reservation
	// Demand has a sample for each interval, and at least one. The last holds to the end of the run.
	Demand []knowledge.MIPS
	// Job is nil for a service, which never finishes.
	Job *Job
}

// Job is a finite amount of work.
type Job struct {
	// Work is in millions of instructions: given all its demand, the job takes Work / demand seconds.
	Work float64
	// CPUBound is the share of that time, from 0 to 1, that stretches when it gets less.
	CPUBound float64
}

// Load reads a folder of PlanetLab traces: a file for each task, with a CPU percentage for each 300 s.
func Load(path string) (*Workload, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: %w; a workload is a folder with a file for each task", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.IsDir():
		return nil, fmt.Errorf("%s: not a folder; a workload is a folder with a file for each task", path)
	}
	return readPlanetLab(path)
}
