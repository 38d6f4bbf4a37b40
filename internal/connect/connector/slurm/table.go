package slurm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mapek-project/mapek/internal/base/slurmtext"
)

// These are ASCII's separators of units and records, since a reason may hold bars and newlines.
const fieldEnd, rowEnd = "\x1f", "\x1e"

var errCut = errors.New("its answer is empty or cut short")

// row is one of sinfo's or squeue's.
type row struct {
	columns map[string]int
	fields  []string
	// err is the first thing that was wrong with a field.
	err error
}

// table calls visit with each row that a program prints for some columns, of which only the last may be free text.
func (c *Cluster) table(ctx context.Context, program string, columns, args []string, visit func(*row)) error {
	format := "--Format=" + strings.Join(columns, ":0"+fieldEnd+",") + ":0" + rowEnd
	text, err := c.run(ctx, program, append([]string{"--all", "--local", "--noconvert", format}, args...)...)
	if err != nil {
		return err
	}
	if err := parseTable(text, columns, visit); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// parseTable needs the header, which is what tells an empty table from no answer.
func parseTable(text string, columns []string, visit func(*row)) error {
	text, whole := strings.CutSuffix(text, rowEnd+"\n")
	if !whole {
		return errCut
	}
	places := map[string]int{}
	for i, column := range columns {
		places[column] = i
	}
	number := 0
	for line := range strings.SplitSeq(text, rowEnd+"\n") {
		r := row{columns: places, fields: strings.SplitN(line, fieldEnd, len(columns))}
		number++
		if len(r.fields) < len(columns) {
			return fmt.Errorf("row %d has %d of %d fields: %.200q", number, len(r.fields), len(columns), line)
		}
		if number > 1 {
			visit(&r)
		}
		if r.err != nil {
			return fmt.Errorf("row %d: %w", number, r.err)
		}
	}
	return nil
}

// text is empty for a field that is not set.
func (r *row) text(column string) string {
	if i, asked := r.columns[column]; asked {
		return slurmtext.UnlessUnset(strings.TrimSpace(r.fields[i]))
	}
	return ""
}

// field parses a column. A failure fails the table.
func field[T any](r *row, column string, parse func(string) (T, error)) T {
	value, err := parse(r.text(column))
	if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s %.100q: %w", column, r.text(column), err)
	}
	return value
}

// parseLeast reads a count, or the lower end of a range of them.
func parseLeast(text string) (int, error) {
	least, _, _ := strings.Cut(text, "-")
	return slurmtext.ParseCount(least)
}
