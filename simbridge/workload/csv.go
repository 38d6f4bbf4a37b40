package workload

import (
	"errors"
	"fmt"
	"io"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/grafanacsv"
)

// readTable tells the three layouts of CSV apart by their header.
func (g *gatherer) readTable(path string, text io.Reader) error {
	t := &table{Table: csvtable.NewTable(path, text, g.columns, &g.load.Warnings), gatherer: g}
	err := t.ReadFields(csvfile.Either(csvtable.Time, csvtable.Arrival))
	if errors.Is(err, csvfile.ErrNoHeader) && len(g.columns) == 0 {
		err = ErrUnknownFormat
	}
	if err != nil {
		return t.Locate(path, err)
	}
	isJobs := t.Find(csvtable.Runtime).Found() || !t.Find(csvtable.Time).Found()
	switch {
	case isJobs && len(g.paths) > 1:
		return fmt.Errorf("%s is a list of jobs, which makes no one workload with other files: give it alone", path)
	case isJobs:
		return t.readJobs()
	case t.Find(csvtable.Name).Found():
		return t.readLong(csvtable.Name)
	case t.Find(grafanacsv.Legend).Found():
		return t.readLong(grafanacsv.Legend)
	default:
		return t.readWide()
	}
}

// table is a CSV on its way to being a workload.
type table struct {
	*csvtable.Table
	*gatherer
	// unitOverruled says that a header gives another unit than the options.
	unitOverruled bool
}

func (t *table) refuse(message string) error { return t.Locate(t.Path, errors.New(message)) }
