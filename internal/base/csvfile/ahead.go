package csvfile

import (
	"iter"
	"slices"
)

// Ahead yields the rows that are still to be read, as far as the next megabyte, for a value that
// only later ones explain. It leaves out bad rows, and reuses the slice.
func (r *Reader) Ahead() iter.Seq[[]string] { return r.rowsFrom(0) }

func (r *Reader) rowsFrom(first int) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		var cells []string
		for n := first; ; n++ {
			line, ok := r.lines.peek(n)
			if !ok {
				return
			}
			var err error
			cells, err = r.split(line, cells)
			if err != nil || len(cells) == 0 || r.isRule(line) || slices.Equal(cells, r.header) {
				continue
			}
			for len(cells) < len(r.header) {
				cells = append(cells, "")
			}
			if !yield(cells) {
				return
			}
		}
	}
}

// valuesFollow tells a line that could be the header from a title, under which comes more text.
func (r *Reader) valuesFollow() bool {
	for cells := range r.rowsFrom(r.line) {
		if unitsIn(cells) == nil {
			return slices.ContainsFunc(cells, IsValue)
		}
	}
	return true
}
