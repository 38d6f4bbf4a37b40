package workload

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/knowledge"
)

// scale is what a task's samples count.
type scale string

// The scales, as a message names them, in the order in which a column is preferred. MIPS need no
// reservation to mean something, and a column in cores is often the reservation.
const (
	inMIPS    scale = "MIPS"
	inPercent scale = "percent"
	inCores   scale = "cores"
)

var (
	// percentNames are the headers that mean a percentage when they give no unit.
	percentNames = []string{
		"percent", "cpu", "cpu_usage", "cpu_util", "cpu_utilization", "cpu_utilisation", "cpu_load",
		"usage", "utilization", "utilisation", "util", "load",
	}
	demandField = csvfile.Field{
		Role:  "cpu",
		Names: slices.Concat(percentNames, []string{"demand", "value", "mips", "mhz", "millicores"}),
		Units: csvfile.Join(csvfile.Percent, csvfile.MIPS, csvfile.Cores),
	}

	// unitChoices are those that [Options.Unit] may be.
	unitChoices = []string{"percent", "fraction", "cores", "millicores", "mips"}

	errNoUnit = errors.New("nothing says what these numbers count; give --unit " + strings.Join(unitChoices, "|") +
		", or put the unit in the header, as in \"web (cores)\"")
)

func scaleOf(symbol string) scale {
	switch {
	case csvfile.MIPS.Has(symbol):
		return inMIPS
	case csvfile.Cores.Has(symbol):
		return inCores
	default:
		return inPercent
	}
}

// lowest returns how far below 0 a sample of a query may be, which then counts as 0.
func (s scale) lowest() float64 {
	if s == inPercent {
		return -100 * noise
	}
	return -noise
}

// limit returns the highest sample that is believed.
func (s scale) limit() float64 {
	switch s {
	case inMIPS:
		return maxMIPS
	case inCores:
		return maxMIPS / float64(knowledge.StandardCoreMIPS)
	default:
		return maxPercent
	}
}

// demandColumn is a column of samples.
type demandColumn struct {
	csvfile.Match
	// impliesPercent says that its name makes a bare number a percentage.
	impliesPercent bool
	// fromGrafana says that the file has that program's column Time, so that its samples may have [noise].
	fromGrafana bool
}

// demandIn gives a column the unit of the options, unless its header has one.
func (t *table) demandIn(column csvfile.Match) demandColumn {
	if column.Unit == "" {
		column.Unit = t.unit
	} else if t.unit != "" && t.unit != column.Unit {
		t.unitOverruled = true
	}
	return demandColumn{
		Match:          column,
		impliesPercent: slices.Contains(percentNames, csvfile.Key(t.Header()[column.Index])),
		fromGrafana:    t.Header()[0] == "Time",
	}
}

// findDemand returns the best of the columns that could hold the samples of the long layout.
func (t *table) findDemand() csvfile.Match {
	columns := t.FindAll(demandField)
	for _, wanted := range []scale{inMIPS, inPercent, inCores} {
		if i := slices.IndexFunc(columns, func(m csvfile.Match) bool { return scaleOf(m.Unit) == wanted }); i >= 0 {
			return columns[i]
		}
	}
	return csvfile.Match{Index: -1}
}

// measure reads the current row's sample, and settles the scale of the task's samples.
func (u *usage) measure(rows *csvfile.Reader, column demandColumn) (knowledge.MIPS, error) {
	n, symbol, err := rows.Measure(column.Match)
	switch {
	case err != nil:
		return 0, err
	case symbol == "" && n == 0: // the same in every unit
		return 0, nil
	case symbol == "" && !column.impliesPercent && u.scale != inPercent:
		return 0, rows.InColumn(column.Match, errNoUnit)
	}
	scale := scaleOf(symbol)
	if u.scale != "" && u.scale != scale {
		err := fmt.Errorf("%s is read in %s, where the task's rows above are in %s; give --unit",
			humantext.Quote(rows.Cell(column.Match)), scale, u.scale)
		return 0, rows.InColumn(column.Match, err)
	}
	u.scale = scale
	u.unitStated = u.unitStated || symbol != ""
	if column.fromGrafana && n >= scale.lowest() {
		n = max(n, 0)
	}
	return knowledge.MIPS(n), rows.CheckRange(column.Match, n, 0, scale.limit())
}

// toMIPS completes the task's reservation, and turns its samples into MIPS.
func (u *usage) toMIPS() *series {
	r := &u.Reservation
	if u.scale == inCores {
		coreMIPS := knowledge.StandardCoreMIPS
		if r.MIPS > 0 && r.Cores > 0 {
			coreMIPS = r.MIPS / knowledge.MIPS(r.Cores)
		}
		u.multiply(coreMIPS)
	}
	if r.MIPS == 0 && (u.scale == inMIPS || u.scale == inCores) {
		r.MIPS = u.highest()
	}
	complete(r)
	if u.scale == inPercent {
		u.multiply(r.MIPS / 100)
	}
	return &u.series
}

func (u *usage) multiply(factor knowledge.MIPS) {
	for i := range u.points {
		u.points[i].demand *= factor
	}
}

func (u *usage) highest() (most knowledge.MIPS) {
	for _, p := range u.points {
		most = max(most, p.demand)
	}
	return most
}

// mayBeFractions reports whether samples that only their header's name made percentages all lie
// between 0 and 1, as fractions and small numbers of cores do.
func mayBeFractions(tasks []*usage) bool {
	between := false
	for _, u := range tasks {
		if u.unitStated || u.highest() > 1 {
			return false
		}
		between = between || slices.ContainsFunc(u.points, func(p point) bool { return p.demand > 0 && p.demand < 1 })
	}
	return between
}
