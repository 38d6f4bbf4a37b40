// Package savingsreport writes a report of savings as text, as CSV and as a page to send on.
package savingsreport

import (
	"bufio"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/savings"
)

// Text writes the total, then a table of the rows, then the notes.
func Text(w io.Writer, r *savings.Report) error {
	out := bufio.NewWriter(w)
	field := func(label, text string) { fmt.Fprintf(out, "%-10s %s\n", label, humantext.Printable(text)) }
	field("period", period(r))
	label := "saved"
	for _, line := range r.Total.Lines("nothing") {
		field(label, line)
		label = ""
	}
	if len(r.Rows) > 0 {
		fmt.Fprintln(out)
		writeTable(out, r)
	}
	if len(r.Notes) > 0 {
		fmt.Fprintln(out)
	}
	for _, note := range r.Notes {
		fmt.Fprintln(out, "note:", humantext.Printable(note))
	}
	return out.Flush()
}

func period(r *savings.Report) string {
	const layout = "2006-01-02 15:04"
	return fmt.Sprintf("%s to %s, in the time zone %s", r.Since.Format(layout), r.Until.Format(layout), r.Zone)
}

func writeTable(w io.Writer, r *savings.Report) {
	columns := columnsOf(r)
	lines := [][]string{{string(r.By)}}
	for _, column := range columns {
		lines[0] = append(lines[0], column.Heading)
	}
	for _, row := range r.Rows {
		cells := []string{humantext.Printable(row.Name)}
		for _, column := range columns {
			cells = append(cells, column.Cell(row.Figures))
		}
		lines = append(lines, cells)
	}
	widths := make([]int, len(lines[0]))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, cells := range lines {
		fmt.Fprintf(w, "%-*s", widths[0], cells[0])
		for i := 1; i < len(cells); i++ {
			fmt.Fprintf(w, "  %*s", widths[i], cells[i])
		}
		fmt.Fprintln(w)
	}
}
