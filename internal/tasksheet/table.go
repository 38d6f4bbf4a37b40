// Package tasksheet holds what the readers of workloads and tariffs share: the names that people
// give to columns, and the ways in which they write times.
package tasksheet

import (
	"io"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/sheet"
	"github.com/mapek-project/mapek/internal/textfile"
)

// Table is a CSV that keeps track of which columns have been given a meaning.
type Table struct {
	*sheet.Reader
	Path string
	// Used holds the indexes of those columns.
	Used []int

	warnings *[]string
}

// NewTable returns a table that adds to a list of warnings.
func NewTable(path string, text io.Reader, warnings *[]string) *Table {
	return &Table{Reader: sheet.NewReader(textfile.NewReader(text)), Path: path, warnings: warnings}
}

// Use finds a column, and counts it as used.
func (t *Table) Use(field sheet.Field) sheet.Match {
	column := t.Find(field)
	t.Used = append(t.Used, column.Index)
	return column
}

// UseTimes is [Table.Use] for times, which may have their dates in another column.
func (t *Table) UseTimes(field sheet.Field) *Timeline {
	times := NewTimeline(t.Reader, t.Use(field))
	t.Used = append(t.Used, times.date.Index)
	return times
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

// EachRow reads the rows. It warns of unused columns, since one may be a misspelt option.
func (t *Table) EachRow(limit int, read func() error) error {
	var names []string
	for _, i := range t.Unused() {
		names = append(names, sheet.Quote(t.Header()[i]))
	}
	if len(names) > 0 {
		*t.warnings = append(*t.warnings, t.Path+": columns that are not read: "+strings.Join(names, ", "))
	}
	return t.Locate(t.Path, t.Each(limit, read))
}
