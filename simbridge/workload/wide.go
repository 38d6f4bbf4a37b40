package workload

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

// readWide reads a row for each time, with a column for each task.
func (t *table) readWide() error {
	times := t.UseTimes(csvtable.Time)
	indexes := t.taskColumns()
	if len(indexes) == 0 || len(indexes) > 1 && t.Find(demandField).Found() {
		return t.refuse("usage needs the columns time, task and cpu, or time and a column named after each task; " +
			"--column task=HEADER names a column of another name")
	}
	tasks, columns := make([]*usage, len(indexes)), make([]demandColumn, len(indexes))
	for i, index := range indexes {
		name, column := t.taskOf(index)
		if err := csvtable.CheckName(name); err != nil {
			return t.Locate(t.Path, err)
		}
		if slices.ContainsFunc(tasks[:i], func(u *usage) bool { return u.Name == name }) {
			return t.refuse("two columns are of the task " + humantext.Quote(name))
		}
		tasks[i] = newUsage(name)
		columns[i] = t.demandIn(column)
		tasks[i].mayBeHost = true
	}
	t.Used = append(t.Used, indexes...)
	if err := t.readColumns(times, tasks, columns); err != nil {
		return err
	}
	return t.finishUsage(tasks, times)
}

// taskColumns leaves out a column of totals, which would count the others twice.
func (t *table) taskColumns() []int {
	if t.Assigned(demandField) {
		return []int{t.Find(demandField).Index}
	}
	indexes := t.Unused()
	if len(indexes) == 1 {
		return indexes
	}
	return slices.DeleteFunc(indexes, func(index int) bool {
		name, _ := t.taskOf(index)
		return csvtable.IsSum(name)
	})
}

// unitEnding matches a header that ends in a unit without brackets. Other spellings, such as "core"
// and "m", are too common in the names of tasks.
var unitEnding = regexp.MustCompile(`(?i)(^|[-_ ])(percent|pct|cores|millicores|mips|mhz|ghz)$`)

// taskOf splits a header into a task's name and its unit. Brackets that hold no unit of any
// quantity are a part of the name.
func (t *table) taskOf(index int) (name string, column csvfile.Match) {
	header := t.Header()[index]
	name, unit := csvfile.CutBrackets(header)
	if ending := unitEnding.FindStringSubmatch(header); ending != nil {
		name = cmp.Or(strings.TrimSuffix(header, ending[0]), header)
		unit = ending[2]
	}
	if !csvfile.IsUnit(csvfile.Symbol(unit)) {
		name = header
		unit = t.UnitBelow(index)
	}
	return name, csvfile.Match{Index: index, Unit: csvfile.Symbol(unit), Units: demandField.Units}
}

// readColumns holds back a column's first cell of text until the column has a sample too: one that
// never has is remarks, and no task.
func (t *table) readColumns(times *csvtable.Timeline, tasks []*usage, columns []demandColumn) error {
	texts := make([]error, len(tasks))
	err := t.EachRow(maxSamples/len(tasks), func() error {
		at, err := times.ReadSample("")
		if err != nil {
			return err
		}
		for i, task := range tasks {
			err := task.add(t.Reader, columns[i], at, times.Kind)
			if err != nil && !errors.Is(err, csvfile.ErrNotNumber) {
				return err
			}
			if texts[i] == nil {
				texts[i] = t.Locate(t.Path, err)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	anySample := slices.ContainsFunc(tasks, func(u *usage) bool { return len(u.points) > 0 })
	for i, text := range texts {
		switch {
		case text == nil:
		case len(tasks[i].points) > 0 || !anySample:
			return text
		default:
			t.load.Warnings = append(t.load.Warnings, fmt.Sprintf("%v, so the column is not read", text))
		}
	}
	return nil
}
