package workload

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/sheet"
	"github.com/mapek-project/mapek/internal/textfile"
)

func readCSV(path string) (*Workload, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	return parseCSV(path, file)
}

// parseCSV tells the three layouts apart by their header.
func parseCSV(path string, text io.Reader) (*Workload, error) {
	t := &table{Reader: sheet.NewReader(textfile.NewReader(text)), path: path, load: &Workload{}}
	err := t.ReadFields(sheet.Field{Names: slices.Concat(timeField.Names, arrivalField.Names), Units: seconds})
	if errors.Is(err, sheet.ErrNoHeader) {
		err = fmt.Errorf("no header with a column time or arrival; %s", formats)
	}
	switch {
	case err != nil:
		err = t.Locate(path, err)
	case t.Find(runtimeField).Found() || !t.Find(timeField).Found():
		err = t.readJobs()
	case t.Find(nameField).Found():
		err = t.readLong()
	default:
		err = t.readWide()
	}
	if err != nil {
		return nil, err
	}
	return t.load, nil
}

// table is a CSV on its way to being a workload.
type table struct {
	*sheet.Reader
	path string
	load *Workload
	used []int // columns
}

func (t *table) use(field sheet.Field) sheet.Match {
	column := t.Find(field)
	t.used = append(t.used, column.Index)
	return column
}

func (t *table) useTimes(field sheet.Field) *timeline {
	times := newTimeline(t.Reader, t.use(field))
	t.used = append(t.used, times.date.Index)
	return times
}

// unused returns the columns that have a name, and no meaning yet.
func (t *table) unused() (columns []int) {
	for i, name := range t.Header() {
		if name != "" && !slices.Contains(t.used, i) {
			columns = append(columns, i)
		}
	}
	return columns
}

// each reads the rows. It warns of unused columns, since one may be a misspelt option.
func (t *table) each(limit int, read func() error) error {
	var names []string
	for _, i := range t.unused() {
		names = append(names, sheet.Quote(t.Header()[i]))
	}
	if len(names) > 0 {
		t.load.warn(t.path, "columns that are not read: %s", strings.Join(names, ", "))
	}
	return t.Locate(t.path, t.Each(limit, read))
}

func (t *table) refuse(message string) error { return t.Locate(t.path, errors.New(message)) }
