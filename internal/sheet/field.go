package sheet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Field is a column that goes by several names, which may carry a unit: "Memory (GB)", "memory_gb".
type Field struct {
	// Names are [Key]s. Where a file has several of them, the earliest wins.
	Names []string
	// Units gives the factor that turns each unit, in lower case, into the one assumed without any.
	// If there are none, whatever stands in brackets is a remark.
	Units map[string]float64
}

// Match is where a file has a [Field].
type Match struct {
	// Index is -1 if it has not.
	Index int
	// Unit is in lower case, and may be empty. Units are the field's.
	Unit  string
	Units map[string]float64
}

// Found reports whether the file has the column.
func (m Match) Found() bool { return m.Index >= 0 }

var bracketed = regexp.MustCompile(`^(.*?)\s*(?:[(\[]([^()\[\]]*)[)\]]|(%))$`)

// CutUnit splits a column's name from what follows it in brackets, or from a percent sign.
func CutUnit(written string) (name, unit string) {
	parts := bracketed.FindStringSubmatch(written)
	if parts == nil {
		return written, ""
	}
	return parts[1], strings.ToLower(strings.ReplaceAll(parts[2]+parts[3], " ", ""))
}

// ReadFields is [Reader.ReadHeader] for columns that go by several names.
func (r *Reader) ReadFields(required ...Field) error {
	names := make([]string, len(required))
	for i, field := range required {
		names[i] = field.Names[0]
	}
	return r.readHeader(names, func(name string) bool { return r.Find(required[slices.Index(names, name)]).Found() })
}

// Find returns the column of a field.
func (r *Reader) Find(field Field) Match {
	best, rank := Match{Index: -1}, len(field.Names)
	for index, written := range r.header {
		name, unit := CutUnit(written)
		key := Key(name)
		if cut := strings.LastIndex(key, "_"); cut > 0 && unit == "" && field.Units[key[cut+1:]] != 0 {
			key, unit = key[:cut], key[cut+1:]
		}
		if i := slices.Index(field.Names[:rank], key); i >= 0 {
			best, rank = Match{index, unit, field.Units}, i
		}
	}
	return best
}

// Cell returns the text of the current row in a column, or "" if there is no such column.
func (r *Reader) Cell(m Match) string {
	if !m.Found() {
		return ""
	}
	return r.cells[m.Index]
}

// Amount reads a number of the current row, which must be from low to high once it is in the
// field's own unit. One of its units may follow the number, or if it has none, a currency sign
// may stand on either side.
func (r *Reader) Amount(m Match, low, high float64) (float64, error) {
	name, cell, unit := r.header[m.Index], r.cells[m.Index], m.Unit
	digits := strings.TrimRightFunc(cell, func(c rune) bool { return c == '%' || unicode.IsLetter(c) })
	if suffix := strings.ToLower(cell[len(digits):]); m.Units[suffix] != 0 {
		r.cells[m.Index], unit = strings.TrimSpace(digits), suffix
	} else if m.Units == nil {
		r.cells[m.Index] = strings.TrimFunc(cell, func(c rune) bool { return unicode.In(c, unicode.Sc, unicode.Zs) })
	}
	defer func() { r.cells[m.Index] = cell }()
	n, err := r.Number(m.Index)
	if err != nil {
		return 0, fmt.Errorf("column %s: %w", Quote(name), err)
	}
	if unit != "" && m.Units != nil {
		if m.Units[unit] == 0 {
			return 0, fmt.Errorf("column %s: its unit is none of %s", Quote(name), strings.Join(slices.Sorted(maps.Keys(m.Units)), ", "))
		}
		n *= m.Units[unit]
	}
	if n < low || n > high {
		return 0, fmt.Errorf("column %s: %s is not between %s and %s", Quote(name), Quote(cell),
			strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64))
	}
	return n, nil
}

// Missing reports whether a cell is empty, or holds what exports write for no value.
func Missing(cell string) bool {
	return slices.Contains([]string{"", "nan", "null", "na", "n/a", "#n/a"}, strings.ToLower(cell))
}
