package csvtable

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/knowledge"
)

// Day is 24 hours, and MaxRun the longest time that a table may give.
const (
	Day    = 24 * time.Hour
	MaxRun = 366 * Day
)

var (
	dateField = csvfile.Field{Role: "date", Names: []string{"date"}}

	// count is a number too short to be a Unix time.
	count = regexp.MustCompile(`^-?(\d{1,8}|\d{1,3}([, .\x{a0}\x{202f}]\d{3})+)([.,]\d+)?$`)
	// withUnit is a length such as "90 min" or "1h30m", and severalUnits one of the second sort.
	withUnit     = regexp.MustCompile(`^-?([\d.,]+ ?[a-zµ]+ ?)+$`)
	severalUnits = regexp.MustCompile(`(?i)[smhd][a-z]* ?\d`)

	wholeHour = regexp.MustCompile(`^\d\d?$`)
	// clockSpan captures the start's hour and the rest of it, and the end. Hours alone need spaces
	// round the dash, since 2-00:00:00 is two days.
	clockSpan = regexp.MustCompile(
		`^(\d\d?)(?:(:\d\d(?::\d\d)?)[ \x{a0}]?[-–]|[ \x{a0}][-–])[ \x{a0}]?(\d\d?(?::\d\d){0,2})$`)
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
	Column csvfile.Match
	// Kind is that of the rows read so far.
	Kind TimeKind
	// Order is that of day and month in a date such as 02/03/2026. If it is not set, other dates settle it.
	Order DateOrder
	// HoursEnd says that each time of day ends an hour, of which the start is wanted: 1 to 24 are 00:00 to 23:00.
	HoursEnd bool

	rows *csvfile.Reader
	// date is found where the day has a column of its own.
	date csvfile.Match

	// zone is the one that the header names, if any, and zoneErr says why that is not known.
	zone    *time.Location
	zoneErr error
	// sequences has the order of the rows so far, for each series, under such a zone.
	sequences map[string]*sequence
	offsets   offsetUses
	// labelsSummer says that a cell has named summer time, so that one which names standard time means it.
	labelsSummer bool
	evidence     orderEvidence
}

// Origin is when a run starts, on the clock of its workload's file.
type Origin struct {
	// Date is zero unless the file has dates. Its location is the clock that they are written on.
	Date time.Time
	// Offset, for a file without dates, counts from its time 0.
	Offset time.Duration
	// OfDay says that such a file has times of day, so that its time 0 is a midnight.
	OfDay bool
}

func newTimeline(rows *csvfile.Reader, column, date csvfile.Match) *Timeline {
	t := &Timeline{rows: rows, Column: column, date: date, sequences: make(map[string]*sequence)}
	if t.date.Index == column.Index {
		t.date.Index = -1
	}
	for _, m := range []csvfile.Match{column, t.date} {
		if m.Found() && t.zone == nil && t.zoneErr == nil {
			t.zone, t.zoneErr = ZoneIn(rows.Header()[m.Index], rows.UnitBelow(m.Index))
		}
	}
	return t
}

// SetZone says on which clock the times are written, whatever the header does.
func (t *Timeline) SetZone(zone *time.Location) {
	t.zone = zone
	t.zoneErr = nil
}

// NamesZone reports whether the header names a time zone.
func (t *Timeline) NamesZone() bool { return t.zone != nil }

// Zone returns the clock that the rows so far are written on.
func (t *Timeline) Zone() *time.Location {
	if t.NamesZone() {
		return t.zone
	}
	return t.offsets.zone()
}

// Origin returns the origin of a run that starts at a time of this column.
func (t *Timeline) Origin(at time.Duration) Origin {
	if t.Kind == Dated {
		return Origin{Date: time.Unix(0, int64(at)).In(t.Zone())}
	}
	return Origin{Offset: at, OfDay: t.Kind == OfDay}
}

// Read returns the time of the current row, in a list where several rows may have the same.
func (t *Timeline) Read() (time.Duration, error) { return t.read("", false) }

// ReadSample returns the time of the current row, which is of a series with one row for each time.
// So a time that comes again where clocks go back is an hour later.
func (t *Timeline) ReadSample(series string) (time.Duration, error) { return t.read(series, true) }

func (t *Timeline) read(series string, distinct bool) (time.Duration, error) {
	if t.zoneErr != nil {
		return 0, t.rows.InColumn(t.Column, t.zoneErr)
	}
	at, kind, err := t.parse(series, distinct)
	if err != nil {
		return 0, err
	}
	if t.Kind != "" && kind != t.Kind {
		return 0, fmt.Errorf("%s is %s, where the rows above have %s", humantext.Quote(t.rows.Cell(t.Column)), kind, t.Kind)
	}
	t.Kind = kind
	return at, nil
}

func (t *Timeline) parse(series string, distinct bool) (time.Duration, TimeKind, error) {
	cell, _ := CutSpan(t.rows.Cell(t.Column))
	if t.Column.Unit == "h" && (t.date.Found() || t.HoursEnd) && wholeHour.MatchString(cell) {
		cell += ":00"
	}
	sinceMidnight, isClock := timetext.ParseClock(cell)
	if isClock && t.HoursEnd {
		sinceMidnight -= time.Hour
		if sinceMidnight < 0 || sinceMidnight >= Day {
			return 0, "", t.rows.InColumn(t.Column, fmt.Errorf("%s ends no hour from 1 to 24", humantext.Quote(cell)))
		}
		cell = time.Time{}.Add(sinceMidnight).Format(time.TimeOnly)
	}
	switch {
	case isClock && t.date.Found():
		cell = t.rows.Cell(t.date) + " " + cell
	case isClock:
		return sinceMidnight, OfDay, nil
	case cell == "" || count.MatchString(cell) || withUnit.MatchString(cell):
		length, err := ReadLength(t.rows, t.Column)
		return length, Elapsed, err
	}
	at, err := t.parseDate(cell, series, distinct)
	return time.Duration(at.UnixNano()), Dated, err
}

// CutSpan splits a cell such as "00:00 - 01:00", or "00 - 01" in whole hours, into its start and its
// end. Any other cell is all start.
func CutSpan(cell string) (start, end string) {
	if len(cell) <= len("00:00:00 - 00:00:00") {
		if parts := clockSpan.FindStringSubmatch(cell); parts != nil {
			return parts[1] + cmp.Or(parts[2], ":00"), parts[3]
		}
	}
	for _, dash := range []string{" - ", " – "} {
		start, end, isSpan := strings.Cut(cell, dash)
		if isSpan && strings.Contains(start, ":") && strings.Contains(end, ":") {
			return start, end
		}
	}
	return cell, ""
}

// parseDate reads a date on the clock that the cell gives, or else the header, or else in UTC.
func (t *Timeline) parseDate(cell, series string, distinct bool) (time.Time, error) {
	reading, labelled, summer := cutZoneLabel(cell)
	stamp, err := t.parseStamp(reading)
	at := stamp.At
	if stamp.Basis == timetext.Offset {
		t.offsets.add(stamp.SecondsEast, at)
	}
	zone := cmp.Or(labelled, t.zone)
	if err != nil || stamp.Basis != timetext.Wall || zone == nil {
		return at, err
	}
	earlier, later, exists := timetext.Instants(at, zone)
	switch {
	case !exists:
		return at, fmt.Errorf("clocks skip %s in %s; "+
			"for a clock without summer time, head the column like \"Time (UTC+1)\"",
			humantext.Quote(cell), zone)
	case summer:
		t.labelsSummer = true
		later = earlier
	case labelled != nil && t.labelsSummer:
		earlier = later
	}
	if t.sequences[series] == nil {
		t.sequences[strings.Clone(series)] = new(sequence)
	}
	at = t.sequences[series].next(earlier, later, distinct)
	if t.zone == nil {
		_, secondsEast := at.In(zone).Zone()
		t.offsets.add(secondsEast, at)
	}
	return at, nil
}

// ReadLength reads 90 in the column's unit or else in seconds, 1h30m, or 1:30:00.
func ReadLength(rows *csvfile.Reader, column csvfile.Match) (time.Duration, error) {
	cell := rows.Cell(column)
	length, isClock := timetext.ParseClock(cell)
	var err error
	switch {
	case cell == "":
		err = errors.New("the cell is empty")
	case isClock && strings.Count(cell, ":") == 1:
		err = fmt.Errorf("%s could be hours or minutes; write it as 1:30:00 or 90m", humantext.Quote(cell))
	case isClock:
	case severalUnits.MatchString(cell):
		length, err = duration.Parse(strings.NewReplacer(" ", "", "min", "m").Replace(strings.ToLower(cell)))
	default:
		n, err := rows.Amount(column, 0, MaxRun.Seconds())
		return knowledge.Seconds(n).Duration(), err
	}
	if err == nil && (length < 0 || length > MaxRun) {
		err = fmt.Errorf("%s is not between 0 and %s", humantext.Quote(cell), duration.Format(MaxRun))
	}
	if err != nil {
		return 0, rows.InColumn(column, err)
	}
	return length, nil
}
