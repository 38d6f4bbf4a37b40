package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/sheet"
	"github.com/mapek-project/mapek/internal/textfile"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	maxFPGATasks = 2_000_000
	maxArea      = 1e9
	// maxFPGASpan is a century, of the 292 years that a time.Duration holds.
	maxFPGASpan = 36_500 * day
)

var (
	configurationField = sheet.Field{Names: []string{"configuration", "config", "preferred", "preference", "preferred_configuration"}}
	areaField          = sheet.Field{Names: []string{"area"}}
	cpuTimeField       = sheet.Field{Names: []string{"cpu_time", "cpu_runtime", "cpu_duration", "cpu"}, Units: seconds}
	// demandField is either of the columns that only a list of FPGA tasks has.
	demandField = sheet.Field{Names: slices.Concat(configurationField.Names, areaField.Names)}
)

// FPGATask is a task for reconfigurable nodes. Its arrival counts from the start of the run.
type FPGATask struct {
	knowledge.FPGATask
	Arrival time.Duration
}

// HoldsFPGATasks reports whether a file is a CSV with a duration, and a configuration or an area.
func HoldsFPGATasks(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // only read
	return sheet.NewReader(textfile.NewReader(file)).ReadFields(runtimeField, demandField) == nil
}

// LoadFPGATasks reads a CSV with a row for each task, and returns them in order of arrival.
func LoadFPGATasks(path string) (tasks []FPGATask, warnings []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return parseFPGATasks(path, file)
}

func parseFPGATasks(path string, text io.Reader) (tasks []FPGATask, warnings []string, err error) {
	t := &table{Reader: sheet.NewReader(textfile.NewReader(text)), path: path, load: &Workload{}}
	if err := t.ReadFields(arrivalField, runtimeField, demandField); err != nil {
		return nil, nil, t.Locate(path, err)
	}
	columns := fpgaColumns{
		t.Reader, t.useTimes(arrivalField),
		t.use(nameField), t.use(runtimeField), t.use(configurationField), t.use(areaField), t.use(cpuTimeField),
	}
	lines := make(map[string]int)
	err = t.each(maxFPGATasks, func() error {
		task, err := columns.readTask(len(tasks) + 1)
		if err != nil {
			return err
		}
		if line, taken := lines[task.Name]; taken {
			return fmt.Errorf("line %d has a task %s too; each needs a name of its own", line, sheet.Quote(task.Name))
		}
		lines[task.Name], tasks = t.Line(), append(tasks, task)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(tasks, func(a, b FPGATask) int { return cmp.Compare(a.Arrival, b.Arrival) })
	if columns.arrivals.kind == dated {
		origin := tasks[0].Arrival.Truncate(day)
		for i := range tasks {
			tasks[i].Arrival -= origin
		}
	}
	if last := tasks[len(tasks)-1].Arrival; last < 0 || last > maxFPGASpan {
		return nil, nil, fmt.Errorf("%s: the tasks span more than the limit of a century", path)
	}
	return tasks, t.load.Warnings, nil
}

// fpgaColumns are those of a list of FPGA tasks.
type fpgaColumns struct {
	rows                                        *sheet.Reader
	arrivals                                    *timeline
	name, runtime, configuration, area, cpuTime sheet.Match
}

func (c fpgaColumns) readTask(number int) (task FPGATask, err error) {
	// A cell shares memory with its whole row.
	task.Name = strings.Clone(cmp.Or(c.rows.Cell(c.name), "t"+strconv.Itoa(number)))
	if err := checkName(task.Name); err != nil {
		return task, err
	}
	if strings.EqualFold(task.Name, "total") {
		return task, errors.New("this looks like a row of totals: delete it, or give the task another name")
	}
	if cell := c.rows.Cell(c.configuration); !sheet.Missing(cell) {
		task.Configuration = strings.Clone(cell)
	}
	if task.Arrival, err = c.arrivals.read(); err != nil {
		return task, err
	}
	if task.Duration, err = c.optionalLength(c.runtime); err != nil {
		return task, err
	}
	if task.CPUTime, err = c.optionalLength(c.cpuTime); err != nil {
		return task, err
	}
	if !sheet.Missing(c.rows.Cell(c.area)) {
		area, err := c.rows.Amount(c.area, 0, maxArea)
		if err != nil {
			return task, err
		}
		task.Area = int(math.Ceil(area))
	}
	return task, task.Validate()
}

func (c fpgaColumns) optionalLength(column sheet.Match) (knowledge.Seconds, error) {
	if sheet.Missing(c.rows.Cell(column)) {
		return 0, nil
	}
	length, err := readLength(c.rows, column)
	return knowledge.SecondsOf(length), err
}
