package workload

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/grafanacsv"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

var reservedField = csvfile.Field{Role: "reserved", Names: []string{"reserved", "reservation"}, Units: csvfile.MIPS}

// hostHeader matches the header of a column of names that may be those of hosts.
var hostHeader = regexp.MustCompile(`(?i)^(host|server|machine|node|instance|series|metric|subject)`)

// usage is a task's samples, which are on their own scale until its reservation is known.
type usage struct {
	series
	// scale is empty while every sample is a bare 0.
	scale scale
	// unitStated says that a header, a cell or the options gave the unit, and unitIsOption that the options did.
	unitStated, unitIsOption bool
	// mayBeHost is false if its file calls it a task, a pod or a virtual machine.
	mayBeHost bool
}

func newUsage(name string) *usage { return &usage{series: series{Task: Task{Name: name}}} }

// add takes the current row's sample. An empty cell is none.
func (u *usage) add(rows *csvfile.Reader, column demandColumn, at time.Duration, kind csvtable.TimeKind) error {
	if grafanacsv.NoSample(rows.Cell(column.Match)) {
		return nil
	}
	if n := len(u.points); n > 0 && kind == csvtable.OfDay && u.points[n-1].at-at > csvtable.Day/2 {
		return fmt.Errorf("task %s goes back by over 12 hours; past midnight, times need their dates", humantext.Quote(u.Name))
	}
	demand, err := u.measure(rows, column)
	if err == nil {
		u.points = append(u.points, point{at, demand})
	}
	return err
}

// absorb takes in what another file has of the same task.
func (u *usage) absorb(other *usage) {
	u.points = append(u.points, other.points...)
	u.scale = cmp.Or(u.scale, other.scale)
	r := &u.Reservation
	r.MIPS = max(r.MIPS, other.Reservation.MIPS)
	r.Cores = max(r.Cores, other.Reservation.Cores)
	r.Memory = max(r.Memory, other.Reservation.Memory)
}

// readLong reads a row for each task and time.
func (t *table) readLong(nameField csvfile.Field) error {
	found := t.findDemand()
	if !found.Found() {
		return t.refuse("the header has no column cpu, for a percentage, or cpu_mips; " +
			"--column cpu=HEADER names a column of another name")
	}
	t.Used = append(t.Used, found.Index)
	cpu := t.demandIn(found)
	times, names, traits := t.UseTimes(csvtable.Time), t.Use(nameField), t.useTraits(reservedField)
	namesHosts := hostHeader.MatchString(t.Header()[names.Index])
	tasks := make(map[string]*usage)
	err := t.EachRow(maxSamples, func() error {
		name := t.Cell(names)
		at, err := times.ReadSample(name)
		if err != nil {
			return err
		}
		if tasks[name] == nil {
			if len(tasks) == maxTasks {
				return fmt.Errorf("more tasks than the limit of %d", maxTasks)
			}
			if err := csvtable.CheckName(name); err != nil {
				return err
			}
			tasks[name] = newUsage(name)
			tasks[name].mayBeHost = namesHosts
		}
		if err := traits.read(&tasks[name].Task); err != nil {
			return err
		}
		return tasks[name].add(t.Reader, cpu, at, times.Kind)
	})
	if err != nil {
		return err
	}
	byName := func(a, b *usage) int { return strings.Compare(a.Name, b.Name) }
	return t.finishUsage(slices.SortedFunc(maps.Values(tasks), byName), times)
}

func (t *table) finishUsage(tasks []*usage, times *csvtable.Timeline) error {
	if mayBeFractions(tasks) {
		return fmt.Errorf("%s: no sample is above 1, so they may be cores or fractions, not percentages; "+
			"give --unit %s, or head the column like \"cpu (fraction)\"", t.Path, strings.Join(unitChoices, "|"))
	}
	if t.unitOverruled {
		t.Warn("--unit is not used for a column whose header gives another")
	}
	for _, u := range tasks {
		u.unitIsOption = t.unit != "" && !t.unitOverruled
	}
	return cmp.Or(t.useClock(t.Path, times.Kind, times.Origin), t.keep(t.Path, tasks))
}

// fillFrom gives the workload its tasks and its interval, and returns the time of the earliest sample.
func (w *Workload) fillFrom(path string, tasks []*usage) (first time.Duration, err error) {
	all := make([]*series, len(tasks))
	for i, u := range tasks {
		all[i] = u.toMIPS()
	}
	w.Interval, err = usualGap(all)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	if i := slices.IndexFunc(all, (*series).isMixed); i >= 0 {
		return 0, fmt.Errorf("%s: task %s has different samples for the same times, so its rows are of several things, "+
			"such as a pod's containers; add them up, or give --column task=HEADER for a column that tells them apart",
			path, humantext.Quote(all[i].Name))
	}
	return w.resample(path, all)
}

// warnOfTwins points out two names that may be one task, typed in two ways.
func (w *Workload) warnOfTwins(path string, all []*usage) {
	seen := make(map[string]string)
	for _, s := range all {
		key := strings.ToLower(strings.TrimRight(norm.NFKC.String(s.Name), "."))
		if twin, ok := seen[key]; ok {
			w.warn(path, "%s and %s are read as two tasks", humantext.Quote(twin), humantext.Quote(s.Name))
			return
		}
		seen[key] = s.Name
	}
}
