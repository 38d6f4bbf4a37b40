package tariff

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/textfile"
)

const (
	maxSize   = 64 << 20 // bytes
	maxRows   = 1_000_000
	maxRate   = 1e9
	minPeriod = time.Minute
)

// readText returns what a file holds, which may be gzipped.
func readText(path string) (all []byte, err error) {
	err = textfile.With(path, func(text io.Reader) error {
		all, err = io.ReadAll(io.LimitReader(text, maxSize+1))
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case len(all) > maxSize:
			return fmt.Errorf("%s: larger than the limit of %d bytes", path, maxSize)
		default:
			return nil
		}
	})
	return all, err
}

// otherFormat names the format of a file that markets also offer, or returns "".
func otherFormat(text []byte) string {
	formats := map[string]string{"PK\x03": "a spreadsheet or a zip archive", "{": "JSON", "[{": "JSON", "<": "XML"}
	for start, name := range formats {
		if bytes.HasPrefix(bytes.TrimSpace(text), []byte(start)) {
			return name
		}
	}
	return ""
}

// reader gathers the rows of a file.
type reader struct {
	*csvtable.Table
	hints   hints
	samples []sample

	times *csvtable.Timeline
	// inHours says that a plain number among the times counts hours, and atEnds that each ends its period.
	inHours, atEnds bool
	// mayBeEnds says that neither their header nor the user has called them starts.
	mayBeEnds     bool
	price, carbon csvfile.Match
	// currency and unit are columns that say what a header does not.
	currency, unit csvfile.Match
	// labels are the columns of text, by which a file may tell several series apart.
	labels  []int
	filters []*filter

	rows map[time.Duration]labelledRow
	// blank counts the rows that have no figure at all, and unitless those whose price has no unit.
	blank, unitless int
	currencyName    string
}

type labelledRow struct {
	row
	// labels has the cells of [reader.labels].
	labels []string
}

func parse(path string, text []byte, hints hints) (*schedule, error) {
	s := &schedule{path: path}
	r := reader{
		Table: csvtable.NewTable(path, bytes.NewReader(text), hints.columns, &s.warnings),
		hints: hints,
		rows:  make(map[time.Duration]labelledRow),
	}
	if err := r.findColumns(); err != nil {
		if format := otherFormat(text); format != "" {
			return nil, fmt.Errorf("%s is %s, and a tariff is a CSV: export or save it as one", path, format)
		}
		return nil, r.Locate(path, err)
	}
	r.takeHints()
	if err := r.EachRow(maxRows, r.readRow); err != nil {
		return nil, err
	}
	if err := r.fill(s); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (r *reader) takeHints() {
	r.times.Order = r.hints.dateOrder
	if r.hints.zone != nil && !r.times.NamesZone() {
		r.times.SetZone(r.hints.zone)
	}
	for _, header := range slices.Sorted(maps.Keys(r.hints.where)) {
		if column := r.ColumnCalled(header); column >= 0 {
			r.filters = append(r.filters, &filter{header: header, column: column, wanted: r.hints.where[header]})
			r.Used = append(r.Used, column)
		}
	}
	per := r.hints.pricePer
	if per != "" && csvfile.NamesEnergy(r.price.Unit) && !strings.HasSuffix(r.price.Unit, energyOf(per)) {
		r.Warn("--price-per is not used, as the header says what its prices are for")
	}
}

// fill gives the schedule what has been read.
func (r *reader) fill(s *schedule) error {
	for _, f := range r.filters {
		if err := f.check(); err != nil {
			return err
		}
		s.filteredBy = append(s.filteredBy, f.header)
	}
	s.kind = r.times.Kind
	if s.kind == csvtable.Elapsed && r.inHours {
		s.kind = csvtable.OfDay
	}
	s.zone = r.times.Zone()
	s.namesZone = r.times.NamesZone()
	s.currency = r.currencyName
	for _, at := range slices.Sorted(maps.Keys(r.rows)) {
		s.rows = append(s.rows, r.rows[at].row)
	}
	if r.mayBeEnds && !r.atEnds && s.kind == csvtable.Dated && s.coversWholeDaysAsEnds() {
		r.atEnds = true
		r.Warn("its times run from one step after midnight to midnight, so each is read as the end of its period; " +
			"--column time=HEADER reads them as starts")
	}
	if r.atEnds && len(s.rows) > 1 {
		s.moveToStarts()
	}
	if err := s.complete(r.blank); err != nil {
		return err
	}
	r.warnOfLikelyMWh(s.rows)
	return nil
}

func (r *reader) readRow() error {
	if slices.ContainsFunc(r.filters, func(f *filter) bool { return !f.passes(r.cell(f.column)) }) {
		return nil
	}
	// Markets list the hour that clocks skip, and hours still to come, without a figure.
	if csvfile.NoFigure(r.Cell(r.price)) && csvfile.NoFigure(r.Cell(r.carbon)) {
		r.blank++
		return nil
	}
	at, err := r.readTime()
	if err != nil {
		return err
	}
	read := labelledRow{row: row{at: at, price: math.NaN(), carbon: math.NaN()}}
	if !csvfile.NoFigure(r.Cell(r.price)) {
		read.price, err = r.readPrice()
		if err != nil {
			return err
		}
	}
	if !csvfile.NoFigure(r.Cell(r.carbon)) {
		read.carbon, err = r.Amount(r.withRowUnit(r.carbon), 0, maxRate)
		if err != nil {
			return err
		}
	}
	for _, column := range r.labels {
		read.labels = append(read.labels, r.cell(column))
	}
	if before, ok := r.rows[at]; ok && !before.sameFigures(read.row) {
		return r.explainClash(before, read)
	}
	r.rows[at] = read
	return nil
}

func (r *reader) cell(column int) string { return r.Cell(csvfile.Match{Index: column}) }

// readTime lets a header's zone settle the order of day and month, where the dates do not.
func (r *reader) readTime() (time.Duration, error) {
	at, err := r.times.ReadSample("")
	if !errors.Is(err, csvtable.ErrDateOrder) {
		return at, err
	}
	if !r.times.NamesZone() || !strings.HasPrefix(r.times.Zone().String(), "Europe/") {
		return 0, fmt.Errorf("%w, or give --prices-dates %s or %s", err, csvtable.DayFirst, csvtable.MonthFirst)
	}
	r.Warn("its dates %v; they are read with the day first, as its clock is European, "+
		"unless --prices-dates says otherwise", csvtable.ErrDateOrder)
	r.times.Order = csvtable.DayFirst
	return r.times.ReadSample("")
}

// explainClash says why two rows may have one time: they are of two series, or clocks went back.
func (r *reader) explainClash(a, b labelledRow) error {
	const clash = "an earlier row has this time and other figures"
	for i, column := range r.labels {
		if a.labels[i] != b.labels[i] {
			header := r.Header()[column]
			return fmt.Errorf("%s: it is of %s, and this one of %s; choose one with --prices-where %s", clash,
				humantext.Quote(a.labels[i]), humantext.Quote(b.labels[i]), humantext.Quote(header+"="+a.labels[i]))
		}
	}
	return errors.New(clash + "; where clocks go back, name the zone with --prices-zone Europe/Paris, " +
		"or in the header, as in \"Time (Europe/Paris)\", or give times with their offset")
}
