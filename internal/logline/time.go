package logline

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/internal/sheet"
)

// Calendar returns the year of a time that was written without one, as syslog does.
type Calendar func(month time.Month) (year int)

// StartingIn returns the calendar of a finished log, which asks once for the year of its first line.
// A line more than half a year before the last is in the next year, and a December straight after
// a January is a late line of the old one.
func StartingIn(first func() int) Calendar {
	var year int
	var last time.Month
	return func(month time.Month) int {
		switch {
		case last == 0:
			year = first()
		case last-month > 6:
			year++
		case last == time.January && month == time.December:
			year--
		}
		last = month
		return year
	}
}

func parseUnix(text string) (time.Time, error) {
	whole, fraction, _ := strings.Cut(text, ".")
	seconds, err := strconv.ParseUint(whole, 10, 40)
	nanoseconds, fractionErr := strconv.ParseUint((fraction + "000000000")[:9], 10, 32)
	if err != nil || fractionErr != nil {
		return time.Time{}, fmt.Errorf("%s is not a Unix time in seconds", sheet.Quote(text))
	}
	return time.Unix(int64(seconds), int64(nanoseconds)), nil
}

func (p *Parser) parseLayout(log *program.Log, text string) (time.Time, error) {
	at, err := time.ParseInLocation(log.Layout, text, log.Zone)
	if err != nil {
		return at, fmt.Errorf("the time %s does not fit the layout %q", sheet.Quote(text), log.Layout)
	}
	if at.Year() == 0 {
		year := p.calendar(at.Month())
		if at, err = time.ParseInLocation("2006 "+log.Layout, strconv.Itoa(year)+" "+text, log.Zone); err != nil {
			return at, fmt.Errorf("there is no %s in %d", sheet.Quote(text), year)
		}
	}
	// Package time takes a zone's name that it does not know for UTC.
	if name, offset := at.Zone(); offset == 0 && at.Location() != log.Zone && name != "" && name != "UTC" && name != "GMT" {
		return at, fmt.Errorf("the zone %s is not known; give the pattern a time_zone that uses it", sheet.Quote(name))
	}
	return at, nil
}
