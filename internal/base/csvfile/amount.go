package csvfile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Measure reads a number of the current row, in the unit that the program computes in. It also
// returns the symbol of the unit that the cell gave, or else the header, or "" if neither did.
// A unit that is not one of the column's is an error.
func (r *Reader) Measure(m Match) (n float64, symbol string, err error) {
	cell := r.cells[m.Index]
	number, symbol := cutCell(cell)
	if !IsUnit(symbol) && !m.Units.Has(symbol) && (m.Units == nil || strings.ContainsAny(symbol, "0123456789")) {
		number = cell // text that only begins with a digit
	}
	n, err = r.number(m.Index, number)
	if err != nil {
		return 0, "", r.InColumn(m, err)
	}
	if m.Units == nil {
		if symbol != "" {
			return 0, "", r.InColumn(m, fmt.Errorf("%s has a unit, and the column takes none", humantext.Quote(cell)))
		}
		return n, "", nil
	}
	// Under "EUR/MWh", the cell "€40" says less than its header.
	if symbol == "" || strings.HasPrefix(m.Unit, symbol+"/") || symbol == anyCurrency && m.Unit != "" {
		symbol = m.Unit
	}
	if symbol == "" {
		return n, "", nil
	}
	if !m.Units.Has(symbol) {
		return 0, "", r.InColumn(m, m.Units.unknown(symbol))
	}
	return n * m.Units[symbol], symbol, nil
}

// Amount is [Reader.Measure] for a number that must be from low to high.
func (r *Reader) Amount(m Match, low, high float64) (float64, error) {
	n, _, err := r.Measure(m)
	if err != nil {
		return 0, err
	}
	return n, r.CheckRange(m, n, low, high)
}

// CheckRange refuses a number of the current row that is not from low to high.
func (r *Reader) CheckRange(m Match, n, low, high float64) error {
	if n >= low && n <= high {
		return nil
	}
	return r.InColumn(m, fmt.Errorf("%s is not between %s and %s", humantext.Quote(r.cells[m.Index]),
		strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64)))
}

// InColumn puts the name of a column before an error.
func (r *Reader) InColumn(m Match, err error) error {
	return fmt.Errorf("column %s: %w", humantext.Quote(r.header[m.Index]), err)
}

// Missing reports whether a cell is empty, or holds what exports write for no value.
func Missing(cell string) bool {
	return slices.Contains([]string{"", "nan", "null", "na", "n/a", "#n/a"}, strings.ToLower(cell))
}

// NoFigure is [Missing], or what meters and markets print for none: a dash, or n/e for "not expected".
func NoFigure(cell string) bool {
	return Missing(cell) || slices.Contains([]string{"-", "--", "–", "—", "n/e", "n.a."}, strings.ToLower(cell))
}

// ParseBool reads a truth value as people write it.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "1":
		return true, nil
	case "false", "no", "0":
		return false, nil
	default:
		return false, fmt.Errorf("%s is not true or false", humantext.Quote(text))
	}
}
