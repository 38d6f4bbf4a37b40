package csvfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Field is a column that goes by several names, which may carry a unit: "Memory (GB)", "memory_gb".
type Field struct {
	// Role is the field's name in [Reader.Assign].
	Role string
	// Names are [Key]s. Where a file has several of them, the earliest wins.
	Names []string
	// Resembles, if set, finds the column by its header in a file that has none of the names.
	Resembles func(header string) bool
	// Units are those that the column may have. If there are none, whatever stands in brackets is a remark.
	Units Units

	alternatives []Field
}

// Either returns a field for [Reader.ReadFields] that a file has if it has one of two.
func Either(a, b Field) Field {
	return Field{Names: a.Names, alternatives: []Field{a, b}}
}

// Match is where a file has a [Field].
type Match struct {
	// Index is -1 if it has not.
	Index int
	// Unit is the [Symbol] that the header gives, and may be empty. Units are the field's.
	Unit  string
	Units Units
	// Loose says that the header only resembles the field.
	Loose bool
}

// Found reports whether the file has the column.
func (m Match) Found() bool { return m.Index >= 0 }

// Assign gives the header of the column for each of some roles, whatever other columns are named.
// Call it before [Reader.ReadFields], which then requires those columns.
func (r *Reader) Assign(headers map[string]string) { r.assigned = headers }

// Assigned reports whether a field's column was chosen by [Reader.Assign].
func (r *Reader) Assigned(field Field) bool { return r.assigned[field.Role] != "" }

// ReadFields is [Reader.ReadHeader] for columns that go by several names. A row of units under
// the header counts as a part of it.
func (r *Reader) ReadFields(required ...Field) error {
	var names []string
	fields := make(map[string]Field)
	for _, field := range required {
		if !r.Assigned(field) {
			names = append(names, field.Names[0])
			fields[field.Names[0]] = field
		}
	}
	for _, role := range slices.Sorted(maps.Keys(r.assigned)) {
		name := fmt.Sprintf("%s (from --column %s)", humantext.Quote(r.assigned[role]), role)
		names = append(names, name)
		fields[name] = Field{Role: role}
	}
	// A title may well resemble a field, so a line with its names is looked for first.
	has := func(name string) bool { return r.Find(fields[name]).Found() }
	r.namesOnly = true
	err := r.readHeader(names, has)
	r.namesOnly = false
	if err != nil && r.lines.passed == 0 {
		err = r.readHeader(names, func(name string) bool {
			match := r.Find(fields[name])
			return match.Found() && (!match.Loose || r.valuesFollow())
		})
	}
	if err != nil {
		return err
	}
	r.readUnitsRow()
	return nil
}

// Find returns the best column for a field.
func (r *Reader) Find(field Field) Match {
	if all := r.FindAll(field); len(all) > 0 {
		return all[0]
	}
	return Match{Index: -1}
}

// FindAll returns every column that could be a field's, the best first.
func (r *Reader) FindAll(field Field) []Match {
	if field.alternatives != nil {
		return append(r.FindAll(field.alternatives[0]), r.FindAll(field.alternatives[1])...)
	}
	if r.Assigned(field) {
		if index := r.ColumnCalled(r.assigned[field.Role]); index >= 0 {
			return []Match{r.At(index, field.Units)}
		}
		return nil
	}
	var named, resembling []Match
	ranks := make(map[int]int)
	for index, header := range r.header {
		if r.hasRole(index) {
			continue
		}
		if rank := field.rank(header); rank >= 0 {
			ranks[index] = rank
			named = append(named, r.At(index, field.Units))
		} else if r.resembles(index, field) {
			match := r.At(index, field.Units)
			match.Loose = true
			resembling = append(resembling, match)
		}
	}
	if len(named) == 0 {
		return resembling
	}
	slices.SortStableFunc(named, func(a, b Match) int { return cmp.Compare(ranks[a.Index], ranks[b.Index]) })
	return named
}

// ChooseOne returns the first of some columns that [Reader.FindAll] has found, and refuses a file in
// which others have an equal claim.
func (r *Reader) ChooseOne(field Field, candidates []Match) (Match, error) {
	const mostNamed = 8
	if len(candidates) == 0 {
		return Match{Index: -1}, nil
	}
	var equals []string
	for _, m := range candidates {
		if field.rank(r.header[m.Index]) == field.rank(r.header[candidates[0].Index]) {
			equals = append(equals, humantext.Quote(r.header[m.Index]))
		}
	}
	if len(equals) == 1 {
		return candidates[0], nil
	}
	if len(equals) > mostNamed {
		equals = append(equals[:mostNamed-1], fmt.Sprintf("%d others", len(equals)-mostNamed+1))
	}
	last := len(equals) - 1
	return Match{Index: -1}, fmt.Errorf("the %s could be in the column %s or %s; choose with --column %s=HEADER",
		field.Role, strings.Join(equals[:last], ", "), equals[last], field.Role)
}

// rank returns the position among the field's names of a header, with or without its unit, or -1.
func (f Field) rank(header string) int {
	withEnding, _ := CutBrackets(header)
	withoutEnding, _ := f.Units.Cut(header)
	keys := []string{Key(withEnding), Key(withoutEnding)}
	return slices.IndexFunc(f.Names, func(name string) bool {
		joined := strings.ReplaceAll(name, "_", "") // as in "JobID"
		return slices.Contains(keys, name) || slices.Contains(keys, joined)
	})
}

// resembles reports whether a header is like a field's. A line that was split at the wrong
// separator is too, and is told by its one column or by the separators left in it.
func (r *Reader) resembles(index int, field Field) bool {
	header := r.header[index]
	if r.namesOnly || field.Resembles == nil || len(r.header) == 1 || strings.ContainsAny(header, ";\t") {
		return false
	}
	return field.Resembles(header)
}

// At returns a column with its unit, from its header, which may be nothing but a unit, or from the row of units.
func (r *Reader) At(index int, units Units) Match {
	_, symbol := units.Cut(r.header[index])
	if whole := Symbol(r.header[index]); units.Has(whole) {
		symbol = whole
	}
	if below := r.UnitBelow(index); below != "" && !units.Has(symbol) {
		symbol = Symbol(below)
	}
	return Match{Index: index, Unit: symbol, Units: units}
}

// ColumnCalled finds a header as a user names it: in full, or if only one fits, without its brackets
// or by its first words. It returns -1 if there is none.
func (r *Reader) ColumnCalled(header string) int {
	if index := r.Column(header); index >= 0 {
		return index
	}
	withoutBrackets := func(written string) bool {
		name, _ := CutBrackets(written)
		return Key(name) == Key(header)
	}
	byFirstWords := func(written string) bool {
		return strings.HasPrefix(strings.ToLower(written), strings.ToLower(header)+" ")
	}
	for _, fits := range []func(string) bool{withoutBrackets, byFirstWords} {
		if index := slices.IndexFunc(r.header, fits); index >= 0 {
			if slices.ContainsFunc(r.header[index+1:], fits) {
				return -1
			}
			return index
		}
	}
	return -1
}

func (r *Reader) hasRole(index int) bool {
	for _, header := range r.assigned {
		if r.ColumnCalled(header) == index {
			return true
		}
	}
	return false
}

// Cell returns the text of the current row in a column, or "" if there is no such column.
func (r *Reader) Cell(m Match) string {
	if !m.Found() {
		return ""
	}
	return r.cells[m.Index]
}
