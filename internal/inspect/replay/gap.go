package replay

import (
	"fmt"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/events"
)

const (
	day  = 24 * time.Hour
	year = 365*day + day/4

	// longGap is a time without any event that is more likely a wrong clock than a quiet cluster.
	longGap = 100 * day
	// impossibleGap is one that can only be a wrong clock, such as one that was reset to 1970.
	impossibleGap = 10 * year
	// maxGapTicks is how often rules may act in a long gap, after its first day.
	maxGapTicks = 1000
)

// gapWatch keeps one event with a wrong time from filling a replay with years of repeated requests.
type gapWatch struct {
	warn func(message string)

	lastTime  time.Time
	lastPlace events.Place
	// crossing describes the long gap that the replay is in, or is empty.
	crossing string
	// countFrom is when ticks start to count in that gap, and ticks is their number.
	countFrom time.Time
	ticks     int
}

// approach is told of each event before the replay moves on to its time.
func (g *gapWatch) approach(at time.Time, place events.Place) error {
	lastTime, lastPlace := g.lastTime, g.lastPlace
	g.lastTime = at
	g.lastPlace = place
	g.crossing = ""
	if lastTime.IsZero() || at.Equal(lastTime) {
		return nil
	}
	gap := at.Sub(lastTime)
	if gap < longGap {
		return nil
	}
	g.crossing = fmt.Sprintf("a gap of %s without events, from %s (%s) to %s (%s)",
		roughly(gap), lastPlace, lastTime.Format(time.DateOnly), place, at.Format(time.DateOnly))
	g.countFrom = lastTime.Add(day)
	g.ticks = 0
	if gap >= impossibleGap {
		return gapError{g.crossing}
	}
	g.warn(g.crossing + ": check the time of both")
	return nil
}

// tick is told whenever the rules act on time alone.
func (g *gapWatch) tick(at time.Time) error {
	if g.crossing == "" || at.Before(g.countFrom) || !at.Before(g.lastTime) {
		return nil
	}
	g.ticks++
	if g.ticks > maxGapTicks {
		return gapError{"the rules keep repeating through " + g.crossing}
	}
	return nil
}

// gapError ends a replay. It names its own places.
type gapError struct{ gap string }

func (e gapError) Error() string {
	return e.gap + ": correct or remove the event whose time is wrong, or give --allow-gaps if both are right"
}

func roughly(gap time.Duration) string {
	if gap < 2*year {
		return humantext.Count(uint64(gap/day), "day")
	}
	return humantext.Count(uint64(gap.Round(year)/year), "year")
}
