// Package grafanacsv reads the CSV that Grafana exports from a panel, one sample at a time.
//
// An export has a column Time, and beside it either a column for each series, or a column Value
// with a legend or labels in the other columns.
package grafanacsv

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

const maxSeries = 200_000

var (
	// Legend is the column that names the series, where each row has one sample.
	Legend = csvfile.Field{Role: "task", Names: []string{"metric", "series"}}

	valueHeader = regexp.MustCompile(`(?i)^value( #\w+)?( ?[(\[].*[)\]])?$`)
)

// Series is one line of a panel.
type Series struct {
	// Labels are those that the export gives. A legend that is only a name counts as the label instance.
	Labels model.Metric
	// Labelled says that the export gives the query's own labels, and not only a name.
	Labelled bool
	// Unit is that of its values, such as "%", "B" or "W". It is empty while they are bare numbers.
	Unit string
	// Formatted says that some of its cells had a unit, and so were rounded.
	Formatted bool

	// scale is the unit in its header, for cells that have none.
	scale scale
}

// Sample is one cell that has a value.
type Sample struct {
	// Series is the same pointer for all samples of a series.
	Series *Series
	At     time.Time
	Value  float64
}

// Reader reads an export.
type Reader struct {
	// Warnings name the columns that are not read.
	Warnings []string

	table *csvtable.Table
	times *csvtable.Timeline
	// values are the columns of samples. If labels has any columns, there is one such, and they say
	// whose sample a row has. Otherwise each is the series at its index in columns.
	values, labels []int
	columns        []*Series
	byKey          map[string]*Series
	valueScale     scale

	row []string
	at  time.Time
	// pending counts the columns of values that remain of the row.
	pending int
}

// NewReader reads the header of an export.
func NewReader(text io.Reader) (*Reader, error) {
	r := &Reader{table: csvtable.NewTable("", text, nil, new([]string)), byKey: make(map[string]*Series)}
	if err := r.table.ReadFields(csvtable.Time); err != nil {
		return r, err
	}
	r.times = r.table.UseTimes(csvtable.Time)
	others := r.table.Unused()
	if len(others) == 0 {
		return r, errors.New("the header has no series beside the time")
	}
	header := r.table.Header()
	isValue := func(index int) bool { return valueHeader.MatchString(header[index]) }
	texts, timesRepeat := r.lookAhead(others)
	isText := func(index int) bool { return slices.Contains(texts, index) }
	if timesRepeat && len(texts) == len(others)-1 { // the one column of numbers may have any name
		isValue = func(index int) bool { return !isText(index) }
	}
	r.labels = slices.DeleteFunc(slices.Clone(others), isValue)
	if len(r.labels) > 0 && len(r.labels) == len(others)-1 {
		r.values = []int{others[slices.IndexFunc(others, isValue)]}
		_, r.valueScale = r.cutUnit(r.values[0])
		return r, nil
	}
	if !timesRepeat && len(texts) < len(others) {
		others = slices.DeleteFunc(others, isText)
		for _, index := range texts {
			r.Warnings = append(r.Warnings,
				fmt.Sprintf("the column %s holds text, and is not read", humantext.Quote(header[index])))
		}
	}
	r.values, r.labels = others, nil
	for _, index := range others {
		legend, unit := r.cutUnit(index)
		series := seriesOf(legend)
		series.scale = unit
		r.columns = append(r.columns, series)
	}
	return r, nil
}

// lookAhead returns those of some columns in which the first rows have text and no number, and
// whether two of those rows have one time. A single word may be a bad cell, so it takes two.
func (r *Reader) lookAhead(columns []int) (texts []int, timesRepeat bool) {
	words := map[int]int{}
	hasNumber := map[int]bool{}
	times := map[string]bool{}
	for row := range r.table.Ahead() {
		at := row[r.times.Column.Index]
		timesRepeat = timesRepeat || times[at]
		times[at] = true
		for _, index := range columns {
			switch cell := row[index]; {
			case hasNumber[index], NoSample(cell):
			case csvfile.IsValue(cell), formatted.MatchString(cell):
				hasNumber[index] = true
			default:
				words[index]++
			}
		}
	}
	for _, index := range columns {
		if !hasNumber[index] && words[index] >= 2 {
			texts = append(texts, index)
		}
	}
	return texts, timesRepeat
}

// cutUnit splits a header such as "web (%)". Brackets that hold no unit are a part of the legend.
func (r *Reader) cutUnit(index int) (legend string, unit scale) {
	header := r.table.Header()[index]
	legend, inside := csvfile.CutBrackets(header)
	if !csvfile.IsUnit(csvfile.Symbol(inside)) {
		return header, scaleOf(r.table.UnitBelow(index))
	}
	return legend, scaleOf(inside)
}

// Line returns the line of the last sample, header or error.
func (r *Reader) Line() int { return r.table.Line() }

// Next returns the next sample. After an error that is [csvfile.ErrBadRow] it can be called again;
// any other, io.EOF included, is the end.
func (r *Reader) Next() (Sample, error) {
	for {
		if r.pending == 0 {
			if err := r.nextRow(); err != nil {
				return Sample{}, err
			}
		}
		position := len(r.values) - r.pending
		r.pending--
		column := r.values[position]
		if NoSample(r.row[column]) {
			continue
		}
		series, err := r.seriesAt(position)
		if err != nil {
			return Sample{}, err
		}
		value, err := r.value(series, column)
		if err != nil {
			return Sample{}, badRowError{r.table.InColumn(csvfile.Match{Index: column}, err)}
		}
		return Sample{Series: series, At: r.at, Value: value}, nil
	}
}

// badRowError is an error that spoils one row or cell.
type badRowError struct{ error }

func (badRowError) Is(target error) bool { return target == csvfile.ErrBadRow }

func (r *Reader) nextRow() (err error) {
	r.row, err = r.table.Next()
	if err != nil {
		return err
	}
	sinceEpoch, err := r.times.ReadSample(r.rowKey())
	if err == nil && r.times.Kind != csvtable.Dated {
		err = fmt.Errorf("%s has no date", humantext.Quote(r.table.Cell(r.times.Column)))
		r.times.Kind = "" // so that the row does not spoil those below it
	}
	if err != nil {
		return badRowError{err}
	}
	r.at = time.Unix(0, int64(sinceEpoch)).UTC()
	r.pending = len(r.values)
	return nil
}

// Zone returns the clock that the rows so far are written on.
func (r *Reader) Zone() *time.Location { return r.times.Zone() }

// rowKey tells the series of rows apart.
func (r *Reader) rowKey() string {
	var key strings.Builder
	for _, index := range r.labels {
		key.WriteString(r.row[index])
		key.WriteByte(0xff) // no cell has it, as it is not UTF-8
	}
	return key.String()
}

func (r *Reader) seriesAt(position int) (*Series, error) {
	if len(r.labels) == 0 {
		return r.columns[position], nil
	}
	key := r.rowKey()
	if series := r.byKey[key]; series != nil {
		return series, nil
	}
	if len(r.byKey) == maxSeries {
		return nil, fmt.Errorf("more series than the limit of %d", maxSeries)
	}
	series := r.seriesOfRow()
	series.scale = r.valueScale
	r.byKey[key] = series
	return series, nil
}

func (r *Reader) seriesOfRow() *Series {
	if len(r.labels) == 1 {
		return seriesOf(strings.Clone(r.row[r.labels[0]]))
	}
	series := &Series{Labels: model.Metric{}}
	if legend := r.table.Find(Legend); legend.Found() && r.table.Column(model.InstanceLabel) < 0 {
		series = seriesOf(strings.Clone(r.row[legend.Index]))
	}
	for _, index := range r.labels {
		name := model.LabelName(r.table.Header()[index])
		if csvfile.Key(string(name)) == model.InstanceLabel {
			name = model.InstanceLabel
		}
		series.Labels[name] = model.LabelValue(strings.Clone(r.row[index]))
	}
	series.Labelled = series.Labelled || series.Labels[model.MetricNameLabel] != ""
	return series
}
