package workload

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

const day = 24 * time.Hour

var (
	seconds = map[string]float64{
		"ms": 1e-3, "s": 1, "sec": 1, "seconds": 1, "min": 60, "minutes": 60, "h": 3600, "hours": 3600, "days": 86_400,
	}
	timeField = sheet.Field{Names: []string{"time", "timestamp", "datetime", "date_time", "date/time", "ts", "date"}, Units: seconds}
	dateField = sheet.Field{Names: []string{"date"}}

	// clock captures days as Slurm writes them, hours, minutes, seconds, and AM or PM.
	clock = regexp.MustCompile(`(?i)^(?:(\d{1,3})-)?(\d{1,4}):([0-5]\d)(?::([0-5]\d))? ?([AP]M)?$`)
	// count is a number too short to be a Unix time.
	count = regexp.MustCompile(`^-?(\d{1,8}|\d{1,3}([, .]\d{3})+)([.,]\d+)?$`)
)

// timeKind is a way of writing times. A column keeps to one.
type timeKind string

const (
	dated   timeKind = "a date"
	ofDay   timeKind = "a time of day"
	elapsed timeKind = "a length of time"
)

// timeline reads a column of times. Dates count from 1970, and the other kinds from 0.
type timeline struct {
	rows *sheet.Reader
	// date is found where the day has a column of its own.
	column, date sheet.Match
	kind         timeKind
}

func newTimeline(rows *sheet.Reader, column sheet.Match) *timeline {
	t := &timeline{rows: rows, column: column, date: rows.Find(dateField)}
	if t.date.Index == column.Index {
		t.date.Index = -1
	}
	return t
}

func (t *timeline) read() (time.Duration, error) {
	at, kind, err := t.parse()
	if err != nil {
		return 0, err
	}
	if t.kind != "" && kind != t.kind {
		return 0, fmt.Errorf("%s is %s, where the rows above have %s", sheet.Quote(t.rows.Cell(t.column)), kind, t.kind)
	}
	t.kind = kind
	return at, nil
}

func (t *timeline) parse() (time.Duration, timeKind, error) {
	cell := t.rows.Cell(t.column)
	sinceMidnight, isClock := parseClock(cell)
	switch {
	case isClock && t.date.Found():
		cell = t.rows.Cell(t.date) + " " + cell
	case isClock:
		return sinceMidnight, ofDay, nil
	case count.MatchString(cell) || strings.LastIndexAny(cell, "smhd") == len(cell)-1:
		length, err := readLength(t.rows, t.column)
		return length, elapsed, err
	}
	at, err := sheet.ParseTime(cell)
	return time.Duration(at.UnixNano()), dated, err
}

func parseClock(cell string) (time.Duration, bool) {
	parts := clock.FindStringSubmatch(cell)
	if parts == nil {
		return 0, false
	}
	var total time.Duration
	for i, unit := range [...]time.Duration{day, time.Hour, time.Minute, time.Second} {
		n, _ := strconv.Atoi(parts[i+1]) // digits, or nothing
		total += time.Duration(n) * unit
	}
	if half := parts[5]; half != "" {
		total %= day / 2
		if strings.EqualFold(half, "PM") {
			total += day / 2
		}
	}
	return total, true
}

// readLength reads 90 in the column's unit or else in seconds, 1h30m, or 1:30:00.
func readLength(rows *sheet.Reader, column sheet.Match) (time.Duration, error) {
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
		n, err := rows.Amount(column, 0, maxRun.Seconds())
		return knowledge.Seconds(n).Duration(), err
	}
	if err == nil && (length < 0 || length > maxRun) {
		err = fmt.Errorf("%s is not between 0 and %s", sheet.Quote(cell), duration.Format(maxRun))
	}
	if err != nil {
		return 0, fmt.Errorf("column %s: %w", sheet.Quote(rows.Header()[column.Index]), err)
	}
	return length, nil
}
