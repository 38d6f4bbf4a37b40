// Package csvfile reads CSV as spreadsheets save it, and numbers as people write them.
// Where a value could mean two things it returns an error, and never guesses.
package csvfile

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on a file.
const (
	maxRowSize = 1 << 20
	maxColumns = 1000

	maxTitleLines = 100
	maxRowLines   = 100
	// sampleLines are looked through for the decimal mark before the first row is read.
	sampleLines = 1000
)

var (
	// ErrNoHeader means that no line near the top names any required column.
	ErrNoHeader = errors.New("no header")
	// ErrBadRow marks an error that spoils one row. The next can still be read.
	ErrBadRow = errors.New("bad row")
	// ErrNotNumber marks a cell that holds text where a number should be.
	ErrNotNumber = errors.New("not a number")
)

// Reader reads the rows under a header.
type Reader struct {
	lines     *lines
	separator rune
	header    []string
	cells     []string
	line      int
	// marks holds the decimal marks that each column is known to use.
	marks []marks
	// assigned has the header that the user chose for a role, and unitsRow the cells of a row of units.
	assigned map[string]string
	unitsRow []string
	// namesOnly keeps [Field.Resembles] out of a search.
	namesOnly bool

	// The CSV reader gets one row at a time, so that a stray quote cannot swallow the rest of the file.
	row    strings.Reader
	buffer bufio.Reader
	csv    *csv.Reader
}

// NewReader returns a reader of UTF-8 text, such as textfile gives. Call [Reader.ReadHeader] first.
func NewReader(text io.Reader) *Reader {
	r := &Reader{lines: newLines(text)}
	r.buffer.Reset(&r.row)
	r.csv = csv.NewReader(&r.buffer)
	r.csv.FieldsPerRecord, r.csv.ReuseRecord = -1, true
	return r
}

// ReadHeader finds the line that names the required columns, below any title, and with it the separator.
func (r *Reader) ReadHeader(required ...string) error {
	return r.readHeader(required, func(name string) bool { return r.Column(name) >= 0 })
}

func (r *Reader) readHeader(required []string, has func(name string) bool) error {
	if err := r.findHeader(required, has); err != nil {
		return err
	}
	r.marks = make([]marks, len(r.header))
	for n := range sampleLines {
		line, ok := r.lines.peek(n)
		if !ok {
			break
		}
		r.cells, _ = r.split(line, r.cells)
		for column, cell := range r.cells[:min(len(r.cells), len(r.header))] {
			r.notice(column, possibleMarks(typography.Replace(cell)))
		}
	}
	return nil
}

// Line returns the line on which the last row, header or error began.
func (r *Reader) Line() int { return r.line }

// Next returns the next row, with a trimmed cell for each column, in a slice that the next call
// reuses. It passes over empty rows and repeats of the header. After [ErrBadRow] it can be
// called again; any other error, io.EOF included, is the end.
func (r *Reader) Next() ([]string, error) {
	for {
		r.line = r.lines.passed + 1
		text, count := r.gather()
		if count == 0 {
			return nil, r.lines.err()
		}
		var err error
		r.cells, err = r.split(text, r.cells)
		if err == nil && len(r.cells) > len(r.header) {
			err = fmt.Errorf("%d cells under %d columns; put quotes round a value that holds %q",
				len(r.cells), len(r.header), r.separator)
		}
		if err != nil {
			r.lines.pass(1)
			return nil, fmt.Errorf("%w: %w", ErrBadRow, err)
		}
		r.lines.pass(count)
		if len(r.cells) > 0 && !slices.Equal(r.cells, r.header) && !r.isRule(text) {
			for len(r.cells) < len(r.header) {
				r.cells = append(r.cells, "")
			}
			return r.cells, nil
		}
	}
}

// isRule reports whether a line is drawn across a table of pipes, as under a header in Markdown.
func (r *Reader) isRule(line string) bool {
	return r.separator == '|' && strings.Contains(line, "--") && strings.Trim(line, "-|+:= ") == ""
}

// gather returns the text of the next row, and how many lines it takes to close its quotes.
func (r *Reader) gather() (text string, count int) {
	quotes := 0
	for count < maxRowLines {
		line, ok := r.lines.peek(count)
		if !ok {
			break
		}
		count++
		quotes += strings.Count(line, `"`)
		if quotes%2 == 0 {
			return strings.Join(r.lines.ahead[:count], "\n"), count
		}
	}
	text, _ = r.lines.peek(0)
	return text, min(count, 1)
}

// split returns a row's trimmed cells, without the empty ones at its end, in the storage of into.
func (r *Reader) split(text string, into []string) ([]string, error) {
	into = into[:0]
	if !utf8.ValidString(text) {
		return into, errors.New("the text is not UTF-8; save the file as CSV UTF-8")
	}
	if strings.Contains(text, `"`) {
		cells, err := r.unquote(text)
		if err != nil {
			return into, errors.New("a quote is not closed, or stands inside a cell without being doubled")
		}
		into = append(into, cells...)
	} else {
		// With the CSV reader for every row, a replay takes two fifths more work.
		into = slices.AppendSeq(into, strings.SplitSeq(text, string(r.separator)))
	}
	for i := range into {
		into[i] = strings.TrimSpace(into[i])
	}
	for len(into) > 0 && into[len(into)-1] == "" {
		into = into[:len(into)-1]
	}
	return into, nil
}

func (r *Reader) unquote(text string) ([]string, error) {
	r.row.Reset(strings.TrimRight(text, " \t"))
	r.buffer.Reset(&r.row)
	// To the CSV reader a tab is space too, and trimming it would drop empty cells.
	r.csv.Comma, r.csv.TrimLeadingSpace = r.separator, r.separator != '\t'
	return r.csv.Read()
}
