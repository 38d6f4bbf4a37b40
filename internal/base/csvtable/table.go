// Package csvtable holds what the readers of workloads and tariffs share: the names that people
// give to columns, and the ways in which they write times.
package csvtable

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

// Table is a CSV that keeps track of which columns have been given a meaning.
type Table struct {
	*csvfile.Reader
	Path string
	// Used holds the indexes of those columns.
	Used []int

	warnings *[]string
	// times is the column that [Table.UseTimes] found.
	times csvfile.Match
}

// NewTable returns a table that adds to a list of warnings. Headers, which may be nil, name the
// columns of some roles.
func NewTable(path string, text io.Reader, headers map[string]string, warnings *[]string) *Table {
	t := &Table{Reader: csvfile.NewReader(textfile.NewReader(text)), Path: path, warnings: warnings}
	t.Assign(headers)
	return t
}

// Warn adds a warning about the file.
func (t *Table) Warn(format string, args ...any) {
	*t.warnings = append(*t.warnings, t.Path+": "+fmt.Sprintf(format, args...))
}

// Use finds a column that has no meaning yet, and counts it as used.
func (t *Table) Use(field csvfile.Field) csvfile.Match {
	for _, column := range t.FindAll(field) {
		if !slices.Contains(t.Used, column.Index) {
			t.Used = append(t.Used, column.Index)
			return column
		}
	}
	return csvfile.Match{Index: -1}
}

// UseTimes is [Table.Use] for times, which may have their dates in another column.
func (t *Table) UseTimes(field csvfile.Field) *Timeline {
	column := t.Use(field)
	return t.UseTimesIn(column, t.Find(dateField))
}

// UseTimesIn is [Table.UseTimes] for columns that the caller has chosen. That of dates need not be found.
func (t *Table) UseTimesIn(column, date csvfile.Match) *Timeline {
	t.times = column
	t.Used = append(t.Used, column.Index, date.Index)
	return newTimeline(t.Reader, column, date)
}

// Unused returns the columns that have a name, and no meaning yet.
func (t *Table) Unused() (columns []int) {
	for i, name := range t.Header() {
		if name != "" && !slices.Contains(t.Used, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// EachRow reads the rows, other than those of totals. It warns of unused columns, since one may be
// a misspelt option.
func (t *Table) EachRow(limit int, read func() error) error {
	var names []string
	for _, i := range t.Unused() {
		names = append(names, humantext.Quote(t.Header()[i]))
	}
	if len(names) > 0 {
		t.Warn("columns that are not read: %s", strings.Join(names, ", "))
	}
	finder := totalsFinder{rows: t.Reader, times: t.times}
	var totals, firstTotals int
	err := t.Each(limit, func() error {
		if !finder.isTotals() {
			return read()
		}
		totals++
		firstTotals = cmp.Or(firstTotals, t.Line())
		return nil
	})
	if totals > 0 {
		t.Warn("rows of totals are left out (%d, from line %d)", totals, firstTotals)
	}
	return t.Locate(t.Path, err)
}
