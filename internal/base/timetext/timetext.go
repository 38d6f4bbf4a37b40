// Package timetext reads times and clocks as people and their tools write them. Where a text could
// mean two things it returns an error, and never guesses.
package timetext

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
	"github.com/mapek-project/mapek/internal/base/humantext"
)

// Any two times in these years are less than the longest time.Duration apart, and each fits
// UnixNano with room for a deadline after it.
const (
	firstYear = 1970
	lastYear  = 2199
)

const day = 24 * time.Hour

const timeAdvice = "write it as 2026-01-05T10:00:00Z"

var (
	unixTime = regexp.MustCompile(`^(\d+)(?:[.,](\d{1,9})\d*)?$`)
	// dateAndClock captures the date, the clock, its fraction, AM or PM, the zone, and the offset in that.
	dateAndClock = regexp.MustCompile(`^(.+?)(?:(?:T|,? )(\d\d?:\d\d(?::\d\d)?)(?:[.,](\d+))? ?([AP]M)? ?` +
		`((?:Z|UTC|GMT)?([+-]\d\d(?::?\d\d)?)?(?: UTC)?))?$`)
	// clock captures days as Slurm writes them, hours, minutes, seconds, and AM or PM.
	clock = regexp.MustCompile(`(?i)^(?:(\d{1,3})-)?(\d{1,4}):([0-5]\d)(?::([0-5]\d))? ?([AP]M)?$`)
	// offset captures the sign, the hours and the minutes.
	offset = regexp.MustCompile(`^([+-])([01]?\d|2[0-4])(?::?([0-5]\d))?$`)

	// Dates with dots put the day first wherever they are written.
	plainDates = []string{
		"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006",
	}
)

// Basis says what ties a written time to an instant.
type Basis uint8

// The bases.
const (
	Wall   Basis = iota // nothing does: it is the reading of a clock in some zone
	Offset              // it has an offset, or is in UTC by name
	Unix
)

// Stamp is a time, and how it was written.
type Stamp struct {
	// At is in UTC, which a [Wall] time is taken to be.
	At    time.Time
	Basis Basis
	// SecondsEast is the offset, if one was written.
	SecondsEast int
}

// Parse returns the time of [ParseStamp].
func Parse(text string) (time.Time, error) {
	stamp, err := ParseStamp(text)
	return stamp.At, err
}

// ParseOrAgo reads a time, or how long before now it is, such as 30d. A [Wall] time is in the zone.
func ParseOrAgo(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if ago, err := duration.Parse(text); err == nil {
		return now.Add(-ago), nil
	}
	stamp, err := ParseStamp(text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%w, or as how long ago, such as 30d", err)
	}
	if stamp.Basis != Wall {
		return stamp.At, nil
	}
	first, _, _ := Instants(stamp.At, zone)
	return first.UTC(), nil
}

// ParseStamp reads a date, which may have a time of day and an offset, or a Unix time.
func ParseStamp(text string) (Stamp, error) {
	stamp, err := parse(text)
	if err == nil {
		err = CheckYear(stamp.At, text)
	}
	if err != nil {
		return Stamp{}, err
	}
	return stamp, nil
}

// CheckYear refuses a time that is too early or too late to compute with.
func CheckYear(at time.Time, written string) error {
	if year := at.UTC().Year(); year < firstYear || year > lastYear {
		return fmt.Errorf("%s is outside the years %d to %d", humantext.Quote(written), firstYear, lastYear)
	}
	return nil
}

func parse(text string) (Stamp, error) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		_, seconds := at.Zone()
		return Stamp{at.UTC(), Offset, seconds}, nil
	}
	if at, err := time.Parse(time.DateTime, text); err == nil {
		return Stamp{At: at}, nil
	}
	tidy := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if parts := unixTime.FindStringSubmatch(tidy); parts != nil {
		at, err := parseUnixTime(parts[1], parts[2])
		return Stamp{At: at.UTC(), Basis: Unix}, err
	}
	if parts := dateAndClock.FindStringSubmatch(tidy); parts != nil {
		date, ambiguous := parseDate(strings.ReplaceAll(parts[1], ",", ""))
		if ambiguous {
			return Stamp{}, fmt.Errorf("%s could have the day or the month first; %s", humantext.Quote(text), timeAdvice)
		}
		if stamp, ok := withClock(date, parts); ok && !date.IsZero() {
			return stamp, nil
		}
	}
	return Stamp{}, fmt.Errorf("%s is not a time; %s", humantext.Quote(text), timeAdvice)
}

// withClock adds to a date the other parts that dateAndClock has captured.
func withClock(date time.Time, parts []string) (stamp Stamp, ok bool) {
	digits, fraction, half, zone := parts[2], parts[3], parts[4], parts[5]
	sinceMidnight, isClock := ParseClock(cmp.Or(digits, "0:00") + half)
	seconds, isOffset := ParseOffset(cmp.Or(parts[6], "+0"))
	if !isClock || !isOffset || sinceMidnight >= day || fraction != "" && strings.Count(digits, ":") < 2 {
		return Stamp{}, false
	}
	stamp.At = date.Add(sinceMidnight + time.Duration(billionths(fraction)) - time.Duration(seconds)*time.Second)
	if zone != "" {
		stamp.Basis, stamp.SecondsEast = Offset, seconds
	}
	return stamp, true
}

// parseUnixTime tells the unit by the number of digits. The lengths in between are refused:
// they are spreadsheets' day numbers, and dates run together such as 20260105.
func parseUnixTime(whole, fraction string) (time.Time, error) {
	var perSecond int64
	switch len(whole) {
	case 9, 10:
		perSecond = 1
	case 13:
		perSecond = 1e3
	case 16:
		perSecond = 1e6
	case 19:
		perSecond = 1e9
	}
	n, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || perSecond == 0 {
		return time.Time{}, fmt.Errorf("%s is not a Unix time in seconds or milliseconds; %s", humantext.Quote(whole), timeAdvice)
	}
	return time.Unix(n/perSecond, (n%perSecond*1e9+billionths(fraction))/perSecond), nil
}

// billionths reads the digits after a decimal mark.
func billionths(fraction string) int64 { return int64(atoi((fraction + "000000000")[:9])) }

// atoi reads digits that a pattern has matched, or none as 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// parseDate returns zero for what is not a date.
func parseDate(text string) (date time.Time, ambiguous bool) {
	for _, layout := range plainDates {
		if date, err := time.Parse(layout, text); err == nil {
			return date, false
		}
	}
	text = strings.ReplaceAll(text, "-", "/")
	dayFirst, _ := time.Parse("2/1/2006", text)
	monthFirst, _ := time.Parse("1/2/2006", text)
	if dayFirst.IsZero() {
		return monthFirst, false
	}
	return dayFirst, !monthFirst.IsZero() && !monthFirst.Equal(dayFirst)
}

// ParseClock reads a time of day such as 9:30 PM, or a length of time such as 36:00:00 or 1-12:00:00.
func ParseClock(text string) (length time.Duration, ok bool) {
	parts := clock.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	for i, unit := range [...]time.Duration{day, time.Hour, time.Minute, time.Second} {
		length += time.Duration(atoi(parts[i+1])) * unit
	}
	switch strings.ToUpper(parts[5]) {
	case "AM":
		return length % (day / 2), length < 13*time.Hour
	case "PM":
		return length%(day/2) + day/2, length < day
	default:
		return length, true
	}
}

// ParseOffset reads an offset from UTC such as +1, -0530 or +05:30.
func ParseOffset(text string) (secondsEast int, ok bool) {
	parts := offset.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	secondsEast = 3600*atoi(parts[2]) + 60*atoi(parts[3])
	if parts[1] == "-" {
		return -secondsEast, true
	}
	return secondsEast, true
}
