package savings

import (
	"time"

	"github.com/mapek-project/mapek/internal/base/instant"
)

// nextHour returns the first time after one at which a zone's clocks show a full hour, or are changed.
func nextHour(at time.Time, zone *time.Location) time.Time {
	return nextMultiple(at, zone, time.Hour)
}

// nextDay returns the first time after one at which a zone's date is another. In some zones a day
// may have no midnight, or two.
func nextDay(at time.Time, zone *time.Location) time.Time {
	next := at
	for dateOf(next, zone) == dateOf(at, zone) {
		next = nextMultiple(next, zone, 24*time.Hour)
	}
	return next
}

// nextMultiple returns when a zone's clocks next show a whole number of units, or are changed before that.
func nextMultiple(at time.Time, zone *time.Location, unit time.Duration) time.Time {
	local := at.In(zone)
	_, secondsEast := local.Zone()
	offset := time.Duration(secondsEast) * time.Second
	next := at.Add(offset).Truncate(unit).Add(unit - offset)
	if _, change := local.ZoneBounds(); change.After(at) {
		return instant.Earlier(next, change.UTC())
	}
	return next
}

func dateOf(at time.Time, zone *time.Location) string { return at.In(zone).Format(time.DateOnly) }
