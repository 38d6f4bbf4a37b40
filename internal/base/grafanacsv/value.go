package grafanacsv

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

// scale is a unit as a multiple of a base unit. Its zero value is that of a bare number.
type scale struct {
	base   string
	factor float64
}

var (
	// formatted captures the number and the unit of a value such as "1.5 GiB". Grafana writes no
	// thousands separators in these, so a comma before three digits is not taken.
	formatted = regexp.MustCompile(`^(-?\d+(?:\.\d+|,\d{1,2})?(?:[eE][+-]?\d+)?)[ \x{a0}]?([%°µ\pL][%°µ\pL/ ]*)$`)

	prefixes = map[string]float64{
		"n": 1e-9, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40, "Pi": 1 << 50,
	}
	prefixed = []string{"B", "b", "B/s", "b/s", "bps", "p/s", "W", "Wh", "J", "V", "A", "VA", "Hz", "s"}
	// counts are the words of the unit "short", and of rates such as "1.5K req/s".
	counts  = map[string]float64{"K": 1e3, "Mil": 1e6, "M": 1e6, "Bil": 1e9, "Tri": 1e12}
	lengths = map[string]float64{"min": 60, "hour": 3600, "day": 86_400, "week": 604_800, "year": 31_556_900}

	noValues = []string{"undefined", "-", "inf", "+inf", "-inf", "infinity", "-infinity", "∞", "-∞"}
)

// NoSample reports whether a cell is empty, or holds what an export writes where a series has no value.
func NoSample(cell string) bool {
	return csvfile.Missing(cell) || slices.Contains(noValues, strings.ToLower(cell))
}

// scaleOf undoes the prefix that Grafana chooses for each value. A unit that it does not know is its own base.
func scaleOf(unit string) scale {
	if unit == "" {
		return scale{}
	}
	if seconds, ok := lengths[strings.TrimSuffix(unit, "s")]; ok {
		return scale{"s", seconds}
	}
	if word, rest, _ := strings.Cut(unit, " "); counts[word] != 0 {
		return scale{rest, counts[word]}
	}
	for _, base := range prefixed {
		if prefix, ok := strings.CutSuffix(unit, base); ok && prefixes[prefix] != 0 {
			return scale{base, prefixes[prefix]}
		}
	}
	return scale{unit, 1}
}

// value reads a cell in the base unit of its series.
func (r *Reader) value(series *Series, column int) (n float64, err error) {
	unit := series.scale
	if parts := formatted.FindStringSubmatch(r.row[column]); parts == nil {
		n, err = r.table.Number(column)
	} else {
		series.Formatted = true
		unit = scaleOf(parts[2])
		n, err = strconv.ParseFloat(strings.Replace(parts[1], ",", ".", 1), 64)
	}
	if unit.factor != 0 {
		n *= unit.factor
	}
	switch {
	case err != nil || unit.base == "" && !math.IsInf(n, 0):
		return n, err
	case math.IsInf(n, 0):
		return 0, fmt.Errorf("%s is too large", humantext.Quote(r.row[column]))
	case series.Unit == "":
		series.Unit = strings.Clone(unit.base)
	case series.Unit != unit.base:
		return 0, fmt.Errorf(`%s is not in %s, as the values above are; export without "Formatted data"`,
			humantext.Quote(r.row[column]), humantext.Quote(series.Unit))
	}
	return n, nil
}
