package slurmlog

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxTries bounds the search for the cells of a row that has too many delimiters.
const maxTries = 5000

var (
	// These are parts of sinfo's column names that look like delimiters.
	punctuatedNames = strings.NewReplacer("S:C:T", "SCT", "(A/I/O/T)", "", "(A/I)", "")
	betweenNames    = regexp.MustCompile(`\W+`)
	dashes          = regexp.MustCompile(`-+`)
)

// freeText are the columns in which users and administrators may write anything.
var freeText = []string{
	"jobname", "comment", "admincomment", "systemcomment", "constraints", "container", "extra", "submitline",
	"workdir", "stdin", "stdout", "stderr", "wckey", "reason",
}

// table is how the rows under one header are cut into cells. Slurm quotes nothing, so a cell may
// hold the delimiter.
type table struct {
	header string
	// names are in lower case.
	names []string
	// delimiter is empty if blanks part the cells.
	delimiter string
	// starts are where the cells begin, if a line of dashes has shown that they have fixed widths.
	starts []int
	// fits, if set, reports whether a text could be the cell of a column.
	fits  func(column int, text string) bool
	cells []string
}

// newTable takes the commonest text between the header's words for the delimiter.
func newTable(header string) *table {
	t := &table{header: header}
	counts, most := map[string]int{}, 0
	for _, between := range betweenNames.FindAllString(punctuatedNames.Replace(header), -1) {
		between = strings.Trim(between, `" `)
		counts[between]++
		if counts[between] > most || counts[between] == most && t.delimiter == "" {
			t.delimiter, most = between, counts[between]
		}
	}
	for _, name := range t.cut(header) {
		t.names = append(t.names, strings.ToLower(strings.TrimSpace(name)))
	}
	return t
}

// column returns the place of the first of some names that the table has, or -1.
func (t *table) column(names ...string) int {
	for _, name := range names {
		if at := slices.Index(t.names, name); at >= 0 {
			return at
		}
	}
	return -1
}

func (t *table) has(names ...string) bool { return t.column(names...) >= 0 }

// fromSpreadsheet reports whether the delimiter is one that a spreadsheet writes.
func (t *table) fromSpreadsheet() bool {
	return t.delimiter == "," || t.delimiter == ";" || t.delimiter == "\t"
}

// takeRuler reports whether a line is the dashes under a header, and then learns the widths from it.
func (t *table) takeRuler(line string) bool {
	if strings.Trim(line, "- ") != "" {
		return false
	}
	if spans := dashes.FindAllStringIndex(line, -1); t.delimiter == "" && len(spans) == len(t.names) {
		t.starts = nil
		for _, span := range spans {
			t.starts = append(t.starts, span[0])
		}
	}
	return true
}

// cut splits a line at every delimiter. The result is valid until the next call.
func (t *table) cut(line string) []string {
	t.cells = t.cells[:0]
	switch {
	case t.starts != nil:
		for i, start := range t.starts {
			end := len(line)
			if i+1 < len(t.starts) {
				end = min(end, t.starts[i+1])
			}
			t.cells = append(t.cells, line[min(start, end):end])
		}
	case t.delimiter == "":
		t.cells = slices.AppendSeq(t.cells, strings.FieldsSeq(line))
	default:
		if cells := t.cutQuoted(line); cells != nil {
			return cells
		}
		t.cells = slices.AppendSeq(t.cells, strings.SplitSeq(line, t.delimiter))
	}
	return t.cells
}

// cutQuoted returns nil unless the line has been quoted as in a CSV.
func (t *table) cutQuoted(line string) []string {
	if len(t.delimiter) != 1 || !strings.Contains(line, `"`) {
		return nil
	}
	reader := csv.NewReader(strings.NewReader(line))
	reader.Comma, reader.TrimLeadingSpace = rune(t.delimiter[0]), t.delimiter != "\t"
	cells, err := reader.Read()
	if err != nil || t.names != nil && len(cells) != len(t.names) {
		return nil
	}
	return cells
}

// row returns a cell for each column, untrimmed. It is valid until the next call.
func (t *table) row(line string) ([]string, error) {
	pieces := t.cut(line)
	if len(pieces) == len(t.names)-1 && t.names[len(pieces)] == "" { // the closing delimiter of sacct -p
		return append(pieces, ""), nil
	}
	if len(pieces) == len(t.names) {
		return pieces, nil
	}
	if len(pieces) > len(t.names) {
		search := joiner{table: t, cells: make([]string, len(t.names))}
		if search.assign(0, pieces) {
			return search.cells, nil
		}
	}
	return nil, fmt.Errorf("the header has %d fields, and this line has %d", len(t.names), len(pieces))
}

// endsInFreeText reports whether a line may have too few cells because a line break in one has cut it.
func (t *table) endsInFreeText(line string) bool {
	last := len(t.cut(line)) - 1
	return t.delimiter != "" && last < len(t.names)-1 && slices.ContainsFunc(t.names[:last+1], isFreeText)
}

func isFreeText(name string) bool { return slices.Contains(freeText, name) }

// mayHoldDelimiter reports whether a cell of a column can have been cut in pieces.
func (t *table) mayHoldDelimiter(name string) bool {
	switch t.delimiter {
	case ",":
		lists := []string{"nodelist", "partition", "flags", "jobid", "gres", "avail_features", "active_features"}
		return isFreeText(name) || slices.Contains(lists, name) || strings.Contains(name, "tres")
	case "":
		return isFreeText(name) || name == "state" || name == "nodelist"
	default:
		return isFreeText(name)
	}
}

// joiner puts together the cells that held a delimiter, in such a way that every cell fits its column.
type joiner struct {
	*table
	cells []string
	tries int
}

func (j *joiner) assign(column int, pieces []string) bool {
	if column == len(j.names) {
		return strings.TrimSpace(strings.Join(pieces, "")) == ""
	}
	most := 1
	if j.mayHoldDelimiter(j.names[column]) {
		most = len(pieces) - (len(j.names) - column - 1)
	}
	glue := j.delimiter
	if glue == "" {
		glue = " "
	}
	// Free text is the likeliest to hold a delimiter, so it tries its longest first.
	for i := 0; i < most && j.tries < maxTries; i++ {
		j.tries++
		taken := i + 1
		if isFreeText(j.names[column]) {
			taken = most - i
		}
		j.cells[column] = strings.Join(pieces[:taken], glue)
		if j.cellFits(column) && j.assign(column+1, pieces[taken:]) {
			return true
		}
	}
	return false
}

func (j *joiner) cellFits(column int) bool {
	text := strings.TrimSpace(j.cells[column])
	if !isFreeText(j.names[column]) && strings.Count(text, "[") != strings.Count(text, "]") {
		return false
	}
	return j.fits == nil || j.fits(column, text)
}
