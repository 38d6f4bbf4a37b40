package workload

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// jobSlack is added to a run of jobs, so that one that is held up by a boot can still finish.
const jobSlack = time.Hour

var (
	mayWaitField  = csvfile.Field{Role: "may_wait", Names: []string{"may_wait", "max_wait"}, Units: csvfile.Seconds}
	cpuBoundField = csvfile.Field{Role: "cpu_bound", Names: []string{"cpu_bound"}, Units: csvfile.Fraction}
	jobMIPSField  = csvfile.Field{
		Role: "reserved", Names: append([]string{"mips"}, reservedField.Names...), Units: csvfile.MIPS,
	}

	// sizeLike matches the key of a header that may well be a job's size, such as "nnodes" or "cores_used".
	sizeLike = regexp.MustCompile(
		`(^|_)(n|v|num|req|alloc)?(cpus?|cores?|procs?|processors?|nodes|threads|slots|tres)($|_[^t])`)
	// slurmStep matches the id of a step, such as 7.batch or 7_2.0, and captures that of its job.
	slurmStep = regexp.MustCompile(`^(\d+(?:[_+]\d+)?)\.\w+$`)

	errNeverRan = errors.New("the job has no runtime")
)

// jobColumns are those of a list of jobs.
type jobColumns struct {
	traits
	arrivals                         *csvtable.Timeline
	name, runtime, mayWait, cpuBound csvfile.Match
}

// readJobs reads a row for each job.
func (t *table) readJobs() error {
	columns := jobColumns{
		t.useTraits(jobMIPSField), t.UseTimes(csvtable.Arrival),
		t.Use(csvtable.Name), t.Use(csvtable.Runtime), t.Use(mayWaitField), t.Use(cpuBoundField),
	}
	if !columns.runtime.Found() || !columns.arrivals.Column.Found() {
		return t.refuse("a list of jobs needs the columns arrival and runtime")
	}
	if err := t.checkJobSize(columns.traits); err != nil {
		return t.Locate(t.Path, err)
	}
	if err := t.readJobRows(columns); err != nil {
		return err
	}
	t.load.spanJobs(columns.arrivals)
	if t.load.Duration > csvtable.MaxRun {
		return fmt.Errorf("%s: the jobs span more than the limit of %s", t.Path, duration.Format(csvtable.MaxRun))
	}
	return nil
}

// checkJobSize refuses to give every job one core while a column that is not read seems to say otherwise.
func (t *table) checkJobSize(columns traits) error {
	if t.unit != "" {
		return errors.New("--unit is for usage, and this is a list of jobs")
	}
	if columns.cores.Found() || columns.mips.Found() {
		return nil
	}
	for _, index := range t.Unused() {
		header := t.Header()[index]
		if name, _ := csvfile.CutBrackets(header); sizeLike.MatchString(csvfile.Key(name)) {
			return fmt.Errorf("there is no column cores, and %s may be the size of a job; "+
				"if it counts cores give --column cores=HEADER, and otherwise add a column cores", humantext.Quote(header))
		}
	}
	return nil
}

func (t *table) readJobRows(columns jobColumns) error {
	lines := make(map[string]int)
	hasSteps := columns.name.Found() && csvfile.Key(t.Header()[columns.name.Index]) == "jobid"
	var steps, neverRan, unsized int
	err := t.EachRow(maxTasks, func() error {
		if step := slurmStep.FindStringSubmatch(t.Cell(columns.name)); hasSteps && step != nil && lines[step[1]] > 0 {
			steps++
			return nil
		}
		job, err := columns.readJob(len(t.load.Tasks) + neverRan + 1)
		if errors.Is(err, errNeverRan) {
			neverRan++
			return nil
		}
		if err != nil {
			return err
		}
		if line, taken := lines[job.Name]; taken {
			return fmt.Errorf("line %d has a job %s too; each needs a name of its own", line, humantext.Quote(job.Name))
		}
		if columns.lacksSize() {
			unsized++
		}
		lines[job.Name] = t.Line()
		t.load.Tasks = append(t.load.Tasks, job)
		return nil
	})
	if err != nil {
		return err
	}
	if len(t.load.Tasks) == 0 {
		return fmt.Errorf("%s: no job has a runtime above 0", t.Path)
	}
	if neverRan > 0 {
		t.Warn("skipped %d of its jobs for want of a run time", neverRan)
	}
	if unsized > 0 {
		t.Warn("jobs with no figure for their size get one core (%d)", unsized)
	}
	if steps > 0 {
		t.Warn("steps are left out, as their jobs include them (%d)", steps)
	}
	return nil
}

// lacksSize reports whether the file has a column for a job's size, and the current row leaves it empty.
func (c jobColumns) lacksSize() bool {
	hasColumn := c.cores.Found() || c.mips.Found()
	return hasColumn && csvfile.Missing(c.rows.Cell(c.cores)) && csvfile.Missing(c.rows.Cell(c.mips))
}

func (c jobColumns) readJob(number int) (job Task, err error) {
	job = Task{Name: cmp.Or(c.rows.Cell(c.name), "job"+strconv.Itoa(number)), Job: &Job{CPUBound: 1}}
	runtime, err := csvtable.ReadLength(c.rows, c.runtime)
	if err != nil {
		return job, err
	}
	if runtime == 0 {
		return job, errNeverRan
	}
	if err := cmp.Or(csvtable.CheckName(job.Name), c.read(&job)); err != nil {
		return job, err
	}
	job.Arrival, err = c.arrivals.Read()
	if err != nil {
		return job, err
	}
	complete(&job.Reservation)
	job.Demand = []knowledge.MIPS{job.Reservation.MIPS}
	job.Job.Work = float64(job.Reservation.MIPS) * runtime.Seconds()
	if c.rows.Cell(c.mayWait) != "" {
		job.Job.MayWait, err = csvtable.ReadLength(c.rows, c.mayWait)
	}
	if err == nil && c.rows.Cell(c.cpuBound) != "" {
		job.Job.CPUBound, err = c.rows.Amount(c.cpuBound, 0, 1)
	}
	return job, err
}

// spanJobs makes the run long enough for every job to wait as long as it may, so that its length
// is the same under any strategy. With dates it starts at midnight, like the simulated clock.
func (w *Workload) spanJobs(arrivals *csvtable.Timeline) {
	slices.SortStableFunc(w.Tasks, func(a, b Task) int { return cmp.Compare(a.Arrival, b.Arrival) })
	var origin, last time.Duration
	if arrivals.Kind == csvtable.Dated {
		origin = w.Tasks[0].Arrival.Truncate(csvtable.Day)
	}
	w.Origin = Origin(arrivals.Origin(origin))
	for i := range w.Tasks {
		job := &w.Tasks[i]
		job.Arrival -= origin
		last = max(last, job.Arrival+job.Job.MayWait+job.Runtime().Duration())
	}
	w.Interval = traceInterval
	w.Duration = (last + jobSlack).Truncate(traceInterval)
}
