package estimate

import (
	"io"
	"strings"
	"unicode/utf8"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

// textWidth is the column at which sentences are wrapped.
const textWidth = 100

// WriteText writes the estimate for a terminal.
func (e *Estimate) WriteText(w io.Writer) error {
	words := e.wording()
	var text strings.Builder
	wrap(&text, "", "", words.Headline)
	if words.Cost != "" {
		wrap(&text, "", "", words.Cost)
	}
	wrap(&text, "", "", words.Basis)
	for _, caution := range e.Cautions {
		wrap(&text, "! ", "  ", caution)
	}
	for _, t := range []table{words.Yearly, words.Runs, words.Goals, words.Causes} {
		t.write(&text)
	}
	text.WriteString("\nAssumptions\n")
	for _, assumption := range e.Assumptions {
		wrap(&text, "  - ", "    ", string(assumption))
	}
	text.WriteString("\nTo start observing, which switches nothing\n")
	for _, command := range e.Next {
		text.WriteString("  " + command + "\n")
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// write puts the title in the corner, names to the left and figures to the right.
func (t table) write(text *strings.Builder) {
	if len(t.Rows) == 0 {
		return
	}
	rows := []row{{Cells: append([]string{t.Title}, t.Head[1:]...)}}
	for _, r := range t.Rows {
		r.Cells = append([]string{"  " + r.Cells[0]}, r.Cells[1:]...)
		rows = append(rows, r)
	}
	widths := make([]int, len(t.Head))
	for _, r := range rows {
		for i, cell := range r.Cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	text.WriteString("\n")
	for _, r := range rows {
		for i, cell := range r.Cells {
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			if i == 0 {
				text.WriteString(cell + padding)
			} else {
				text.WriteString("   " + padding + cell)
			}
		}
		text.WriteString("\n")
		for _, detail := range r.Details {
			wrap(text, "      ", "        ", detail)
		}
	}
	if t.Note != "" {
		text.WriteString("  (" + t.Note + ")\n")
	}
}

// wrap writes a sentence over as many lines as it needs. A sign such as % stays with its number.
func wrap(text *strings.Builder, first, rest, sentence string) {
	text.WriteString(first)
	column := len(first)
	for i, word := range strings.Fields(humantext.Printable(sentence)) {
		length := utf8.RuneCountInString(word)
		switch {
		case i == 0:
		case column+1+length > textWidth && !strings.HasPrefix(word, "%"):
			text.WriteString("\n" + rest)
			column = len(rest)
		default:
			text.WriteString(" ")
			column++
		}
		text.WriteString(word)
		column += length
	}
	text.WriteString("\n")
}
