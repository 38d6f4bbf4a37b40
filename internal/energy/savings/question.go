package savings

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/base/instant"
	"github.com/mapek-project/mapek/internal/base/timetext"
	"github.com/mapek-project/mapek/internal/base/timezone"
)

// By is what the rows of a report stand for.
type By string

// The ways to divide a report.
const (
	ByDay   By = "day"
	ByMonth By = "month"
	ByGroup By = "group"
)

// longestByDay is the longest period that is shown by day unless that is asked for.
const longestByDay = 62 * 24 * time.Hour

// Question asks for a [Report], as a person wrote it. Any field may be empty.
type Question struct {
	// Since and Until are times, or how long ago. A time without an offset is in the zone.
	Since, Until string
	By           string
	Zone         string
}

// scope is a question that has been read.
type scope struct {
	// since is zero for no bound, and so is until. The period ends just before until.
	since, until time.Time
	// by is empty if the length of the period is to decide.
	by   By
	zone *time.Location
}

func (q Question) read(usualZone string, now time.Time) (s scope, err error) {
	s.by = By(q.By)
	if s.by != "" && s.by != ByDay && s.by != ByMonth && s.by != ByGroup {
		return s, fmt.Errorf("by %s: use day, month or group", humantext.Quote(q.By))
	}
	s.zone, err = timezone.Load(cmp.Or(q.Zone, usualZone))
	if err != nil {
		return s, fmt.Errorf("no time zone %s: give one such as Europe/Paris or UTC", humantext.Quote(q.Zone))
	}
	if q.Since != "" {
		s.since, err = timetext.ParseOrAgo(q.Since, now, s.zone)
		if err != nil {
			return s, fmt.Errorf("since: %w", err)
		}
	}
	if q.Until != "" {
		s.until, err = timetext.ParseOrAgo(q.Until, now, s.zone)
		if err != nil {
			return s, fmt.Errorf("until: %w", err)
		}
	}
	if s.since.After(now) {
		return s, errors.New("since must be in the past")
	}
	if q.Until != "" && !s.since.Before(s.until) {
		return s, errors.New("since must be before until, which is the first moment after the period")
	}
	return s, nil
}

// overlap returns the part of an entry's time that is in the period, and whether there is any.
func (s scope) overlap(e *entry) (from, to time.Time, overlaps bool) {
	from = instant.Later(e.From, s.since)
	to = e.To
	if !s.until.IsZero() {
		to = instant.Earlier(to, s.until)
	}
	if e.From.Equal(e.To) { // it holds only what was counted at one moment
		return from, to, from.Equal(to) && !to.Equal(s.until)
	}
	return from, to, from.Before(to)
}
