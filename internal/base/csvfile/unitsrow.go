package csvfile

import (
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/timetext"
)

// readUnitsRow passes the line under the header if it has a unit and no value, as in "s,,%,GB".
func (r *Reader) readUnitsRow() {
	line, ok := r.lines.peek(0)
	if !ok {
		return
	}
	cells, err := r.split(line, nil)
	if err != nil || len(cells) > len(r.header) || slices.Equal(cells, r.header) {
		return
	}
	r.unitsRow = unitsIn(cells)
	if r.unitsRow != nil {
		r.lines.pass(1)
	}
}

// unitsIn returns the cells of a row of units without their brackets, and nil for any other row.
func unitsIn(cells []string) []string {
	isUnit := func(cell string) bool { return IsUnit(Symbol(cell)) }
	bare, labelled := make([]string, len(cells)), make([]string, len(cells))
	allLabelled := true
	for i, cell := range cells {
		bare[i] = strings.Trim(cell, "()[]-–# ")
		_, labelled[i] = CutBrackets(cell) // as in "Price (EUR/MWh)"
		allLabelled = allLabelled && (cell == "" || isUnit(labelled[i]))
	}
	switch {
	case slices.ContainsFunc(bare, IsValue):
		return nil
	case slices.ContainsFunc(bare, isUnit):
		return bare
	case allLabelled && len(cells) > 0:
		return labelled
	default:
		return nil
	}
}

// UnitBelow returns what the row of units, if there is one, says of a column.
func (r *Reader) UnitBelow(column int) string {
	if column < 0 || column >= len(r.unitsRow) {
		return ""
	}
	return r.unitsRow[column]
}

// IsValue reports whether a cell holds a date, or begins with a digit after any sign or currency sign.
func IsValue(cell string) bool {
	isSign := func(c rune) bool { return strings.ContainsRune("+-−., ", c) || isCurrencySign(c) }
	if digits := strings.TrimLeftFunc(cell, isSign); digits != "" && isDigits(digits[:1]) {
		return true
	}
	_, err := timetext.Parse(cell)
	return err == nil
}
