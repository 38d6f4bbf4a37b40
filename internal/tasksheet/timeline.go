package tasksheet

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/duration"
	"github.com/mapek-project/mapek/internal/sheet"
	"github.com/mapek-project/mapek/knowledge"
)

// Day is 24 hours, and MaxRun the longest time that a table may give.
const (
	Day    = 24 * time.Hour
	MaxRun = 366 * Day
)

var (
	dateField = sheet.Field{Names: []string{"date"}}

	// clock captures days as Slurm writes them, hours, minutes, seconds, and AM or PM.
	clock = regexp.MustCompile(`(?i)^(?:(\d{1,3})-)?(\d{1,4}):([0-5]\d)(?::([0-5]\d))? ?([AP]M)?$`)
	// count is a number too short to be a Unix time.
	count = regexp.MustCompile(`^-?(\d{1,8}|\d{1,3}([, .]\d{3})+)([.,]\d+)?$`)
)

// TimeKind is a way of writing times. A column keeps to one.
type TimeKind string

// The kinds, as a message names them.
const (
	Dated   TimeKind = "a date"
	OfDay   TimeKind = "a time of day"
	Elapsed TimeKind = "a length of time"
)

// Timeline reads a column of times. Dates count from 1970, and the other kinds from 0.
type Timeline struct {
	Column sheet.Match
	// Kind is that of the rows read so far.
	Kind TimeKind

	rows *sheet.Reader
	// date is found where the day has a column of its own.
	date sheet.Match
}

// NewTimeline returns the reader of a column.
func NewTimeline(rows *sheet.Reader, column sheet.Match) *Timeline {
	t := &Timeline{rows: rows, Column: column, date: rows.Find(dateField)}
	if t.date.Index == column.Index {
		t.date.Index = -1
	}
	return t
}

// Read returns the time of the current row.
func (t *Timeline) Read() (time.Duration, error) {
	at, kind, err := t.parse()
	if err != nil {
		return 0, err
	}
	if t.Kind != "" && kind != t.Kind {
		return 0, fmt.Errorf("%s is %s, where the rows above have %s", sheet.Quote(t.rows.Cell(t.Column)), kind, t.Kind)
	}
	t.Kind = kind
	return at, nil
}

func (t *Timeline) parse() (time.Duration, TimeKind, error) {
	cell := t.rows.Cell(t.Column)
	sinceMidnight, isClock := parseClock(cell)
	switch {
	case isClock && t.date.Found():
		cell = t.rows.Cell(t.date) + " " + cell
	case isClock:
		return sinceMidnight, OfDay, nil
	case count.MatchString(cell) || strings.LastIndexAny(cell, "smhd") == len(cell)-1:
		length, err := ReadLength(t.rows, t.Column)
		return length, Elapsed, err
	}
	at, err := sheet.ParseTime(cell)
	return time.Duration(at.UnixNano()), Dated, err
}

func parseClock(cell string) (time.Duration, bool) {
	parts := clock.FindStringSubmatch(cell)
	if parts == nil {
		return 0, false
	}
	var total time.Duration
	for i, unit := range [...]time.Duration{Day, time.Hour, time.Minute, time.Second} {
		n, _ := strconv.Atoi(parts[i+1]) // digits, or nothing
		total += time.Duration(n) * unit
	}
	if half := parts[5]; half != "" {
		total %= Day / 2
		if strings.EqualFold(half, "PM") {
			total += Day / 2
		}
	}
	return total, true
}

// ReadLength reads 90 in the column's unit or else in seconds, 1h30m, or 1:30:00.
func ReadLength(rows *sheet.Reader, column sheet.Match) (time.Duration, error) {
	cell := rows.Cell(column)
	length, isClock := parseClock(cell)
	var err error
	switch {
	case cell == "":
		err = errors.New("the cell is empty")
	case isClock && strings.Count(cell, ":") == 1:
		err = fmt.Errorf("%s could be hours or minutes; write it as 1:30:00 or 90m", sheet.Quote(cell))
	case isClock:
	case strings.ContainsAny(cell, "smhdSMHD"):
		length, err = duration.Parse(strings.NewReplacer(" ", "", "min", "m").Replace(strings.ToLower(cell)))
	default:
		n, err := rows.Amount(column, 0, MaxRun.Seconds())
		return knowledge.Seconds(n).Duration(), err
	}
	if err == nil && (length < 0 || length > MaxRun) {
		err = fmt.Errorf("%s is not between 0 and %s", sheet.Quote(cell), duration.Format(MaxRun))
	}
	if err != nil {
		return 0, fmt.Errorf("column %s: %w", sheet.Quote(rows.Header()[column.Index]), err)
	}
	return length, nil
}
