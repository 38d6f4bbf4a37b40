package csvtable

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/timetext"
)

// DateOrder says whether a date such as 02/03/2026 has the day or the month first. It is empty if unknown.
type DateOrder string

// The orders, as a user names them.
const (
	DayFirst   DateOrder = "day-first"
	MonthFirst DateOrder = "month-first"
)

// ErrDateOrder marks a date that could be read either way, in a column whose other dates could too.
var ErrDateOrder = errors.New("could have the day or the month first")

var yearLast = regexp.MustCompile(`^(\d\d?)[/-](\d\d?)[/-](\d{4})\b(.*)$`)

// looseDate is a date with the year last, whose first two numbers are day and month in some order.
type looseDate struct{ first, second, year int }

// cutLooseDate also returns the rest of the cell, such as a time of day.
func cutLooseDate(cell string) (date looseDate, rest string, ok bool) {
	if len(cell) < len("1/1/2026") || cell[1] >= '0' && cell[2] >= '0' { // digits sort after a slash and a dash
		return date, "", false
	}
	parts := yearLast.FindStringSubmatch(cell)
	if parts == nil {
		return date, "", false
	}
	date.first, _ = strconv.Atoi(parts[1])
	date.second, _ = strconv.Atoi(parts[2])
	date.year, _ = strconv.Atoi(parts[3])
	return date, parts[4], true
}

// order returns the only one that the date can have, if any.
func (d looseDate) order() DateOrder {
	switch {
	case d.first > 12:
		return DayFirst
	case d.second > 12:
		return MonthFirst
	default:
		return ""
	}
}

// stepTo returns the order in which another date is the next day or the one before, if any.
func (d looseDate) stepTo(other looseDate) DateOrder {
	isNext := func(a, b int) bool { return a-b == 1 || b-a == 1 }
	switch {
	case d.year != other.year:
		return ""
	case d.second == other.second && isNext(d.first, other.first):
		return DayFirst
	case d.first == other.first && isNext(d.second, other.second):
		return MonthFirst
	default:
		return ""
	}
}

// parseStamp reads a date with its day and month in the column's order.
func (t *Timeline) parseStamp(cell string) (timetext.Stamp, error) {
	date, rest, isLoose := cutLooseDate(cell)
	if !isLoose {
		return timetext.ParseStamp(cell)
	}
	if t.Order == "" {
		t.evidence.add(cell, t.rows.Cell(t.Column))
	}
	if t.Order == "" && date.first != date.second {
		t.Order = t.orderAhead()
		if t.Order == "" {
			return timetext.Stamp{}, fmt.Errorf("%s %w, and no other row says which; write it as 2026-01-05T10:00:00Z",
				humantext.Quote(cell), ErrDateOrder)
		}
	}
	day, month := date.first, date.second
	if t.Order == MonthFirst {
		day, month = month, day
	}
	if month > int(time.December) {
		return timetext.Stamp{}, fmt.Errorf("%s is no date, where the column's are %s", humantext.Quote(cell), t.Order)
	}
	stamp, err := timetext.ParseStamp(fmt.Sprintf("%d-%02d-%02d%s", date.year, month, day, rest))
	if err != nil {
		return stamp, fmt.Errorf("%s, read as %s: %w", humantext.Quote(cell), t.Order, err)
	}
	return stamp, nil
}

// orderAhead returns the order that the rows so far and those still to be read show, if any. A
// number above 12 is a day. Failing that, a series with several times a day moves on by one day.
func (t *Timeline) orderAhead() DateOrder {
	column := t.Column
	if t.date.Found() {
		column = t.date
	}
	for row := range t.rows.Ahead() {
		if t.evidence.certain != "" {
			break
		}
		start, end := CutSpan(row[column.Index])
		t.evidence.add(start, row[t.Column.Index])
		t.evidence.add(end, row[t.Column.Index])
	}
	switch e := t.evidence; {
	case e.certain != "" || !e.withinDays || e.steps[DayFirst] == e.steps[MonthFirst]:
		return e.certain
	case e.steps[DayFirst]:
		return DayFirst
	default:
		return MonthFirst
	}
}

// orderEvidence is what successive dates say of their order.
type orderEvidence struct {
	certain DateOrder
	// steps has each order in which one date followed another by a day.
	steps map[DateOrder]bool
	// withinDays says that one date came with two times.
	withinDays bool

	last     looseDate
	lastTime string
}

func (e *orderEvidence) add(cell, timeCell string) {
	date, _, ok := cutLooseDate(cell)
	if !ok || e.certain != "" {
		return
	}
	if e.steps == nil {
		e.steps = make(map[DateOrder]bool)
	}
	e.certain = date.order()
	e.steps[e.last.stepTo(date)] = true
	e.withinDays = e.withinDays || date == e.last && timeCell != e.lastTime
	e.last = date
	e.lastTime = timeCell
}
