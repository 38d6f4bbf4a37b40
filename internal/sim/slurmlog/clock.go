package slurmlog

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/internal/base/timezone"
)

const (
	wallLayout = "2006-01-02T15:04:05"
	// TimeFormat is the SLURM_TIME_FORMAT under which times are exact and keep the local clock.
	// It is short, since sacct cuts a time to 19 characters.
	TimeFormat = "%s%z"
	// maxShifts bounds the jobs that are kept as evidence of summer time.
	maxShifts = 1000
)

// summerTimeZones stand for the commonest rules of summer time.
var summerTimeZones = []string{
	"Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York", "America/Chicago", "America/Denver",
	"America/Los_Angeles", "Australia/Sydney", "Pacific/Auckland", "America/Santiago", "Asia/Jerusalem",
}

// parseStamp reads a time. It is quick for Slurm's standard format, for Unix time and for [TimeFormat].
func parseStamp(text string) (timetext.Stamp, error) {
	const unixDigits = 10
	switch len(text) {
	case len(wallLayout):
		if wall, err := time.Parse(time.RFC3339, text+"Z"); err == nil {
			return timetext.Stamp{At: wall}, timetext.CheckYear(wall, text)
		}
	case unixDigits, unixDigits + len("+0100"):
		seconds, err := strconv.ParseUint(text[:unixDigits], 10, 32)
		east, hasOffset := parseOffset(text[unixDigits:])
		stamp := timetext.Stamp{At: time.Unix(int64(seconds), 0).UTC(), Basis: timetext.Unix, SecondsEast: east}
		if hasOffset {
			stamp.Basis = timetext.Offset
		}
		if err == nil && (hasOffset || len(text) == unixDigits) {
			return stamp, nil
		}
	}
	stamp, err := timetext.ParseStamp(text)
	if err == nil && stamp.Basis == timetext.Wall && len(text) < len("2 Jan 2006 1:00") {
		err = errors.New("it has no time of day")
	}
	if err != nil {
		return stamp, fmt.Errorf("%w; run the command with SLURM_TIME_FORMAT=standard", err)
	}
	return stamp, nil
}

// parseOffset reads "+0100".
func parseOffset(text string) (secondsEast int, ok bool) {
	if len(text) != len("+0100") || text[0] != '+' && text[0] != '-' {
		return 0, false
	}
	digits := 0
	for _, digit := range []byte(text[1:]) {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		digits = 10*digits + int(digit-'0')
	}
	secondsEast = digits/100*hour + digits%100*60
	if text[0] == '-' {
		return -secondsEast, true
	}
	return secondsEast, true
}

// clock learns from a dump's times which clock they are written on.
type clock struct {
	// hasWall and hasExact say that some times are readings of a local clock, and that some are instants.
	hasWall, hasExact bool
	// offsets has an instant for each offset from UTC that is written.
	offsets map[int]time.Time
	// shifts are the jobs that took an hour more or less than their Start and End say.
	shifts []shift
}

type shift struct{ start, end, took int64 }

// parse returns a time in Unix seconds. A local clock is read as UTC.
func (c *clock) parse(text string) (int64, error) {
	stamp, err := parseStamp(text)
	if err != nil {
		return 0, err
	}
	if stamp.Basis == timetext.Wall {
		c.hasWall = true
	} else {
		c.hasExact = true
	}
	if stamp.Basis == timetext.Offset && c.offsets[stamp.SecondsEast].IsZero() {
		c.offsets[stamp.SecondsEast] = stamp.At
	}
	return stamp.At.Unix(), nil
}

// reading returns a time as [clock.parse] would, had the dump written it on that time's own clock.
func (c *clock) reading(at time.Time) int64 {
	if _, east := at.Zone(); c.hasWall {
		return at.Unix() + int64(east)
	}
	return at.Unix()
}

// observe is told how long a job really was between its start and its end.
func (c *clock) observe(start, end, took int64) {
	if gap := end - start - took; (gap == hour || gap == -hour) && len(c.shifts) < maxShifts {
		c.shifts = append(c.shifts, shift{start, end, took})
	}
}

// summerTime returns the zone whose changes of the clock explain the most shifts, or nil.
func (c *clock) summerTime() (best *time.Location) {
	if c.hasExact || len(c.shifts) == 0 {
		return nil
	}
	most := 0
	for _, name := range summerTimeZones {
		zone, err := timezone.Load(name)
		if err != nil {
			continue
		}
		explained := 0
		for _, s := range c.shifts {
			if instant(s.end, zone, instant(s.start, zone, 0)+s.took)-instant(s.start, zone, 0) == s.took {
				explained++
			}
		}
		if explained > most {
			best, most = zone, explained
		}
	}
	return best
}

// instant returns when a zone's clocks showed a reading. In the hour that repeats, it is the first
// pass unless that is before some time.
func instant(reading int64, zone *time.Location, notBefore int64) int64 {
	earlier, later, _ := timetext.Instants(time.Unix(reading, 0).UTC(), zone)
	if earlier.Unix() < notBefore {
		return later.Unix()
	}
	return earlier.Unix()
}

// zone returns the clock on which the times are written, as far as their offsets show it.
func (c *clock) zone() *time.Location {
	if len(c.offsets) > 1 {
		for _, name := range summerTimeZones {
			if zone, err := timezone.Load(name); err == nil && c.agreesWith(zone) {
				return zone
			}
		}
	}
	var first time.Time
	east := 0
	for offset, at := range c.offsets {
		if first.IsZero() || at.Before(first) || at.Equal(first) && offset < east {
			first, east = at, offset
		}
	}
	if east == 0 {
		return time.UTC
	}
	return time.FixedZone("", east)
}

func (c *clock) agreesWith(zone *time.Location) bool {
	for offset, at := range c.offsets {
		if _, east := at.In(zone).Zone(); east != offset {
			return false
		}
	}
	return true
}
