package standby

import (
	"math"
	"time"
)

// A pool's level is the number of nodes with cores taken. It hardly depends on which spare nodes
// are on, so its history shows what every other choice would have cost, not only the one made.

// levels remembers when each level above the present one was last reached.
type levels struct {
	present int
	// peaks run from the highest and oldest to the lowest and latest.
	peaks []peak
}

type peak struct {
	level int
	until time.Time
}

func (l *levels) move(level int, now time.Time) {
	if level < l.present {
		l.peaks = append(l.peaks, peak{l.present, now})
	}
	for len(l.peaks) > 0 && l.peaks[len(l.peaks)-1].level <= level {
		l.peaks = l.peaks[:len(l.peaks)-1]
	}
	l.present = level
}

// within returns the highest level of the recent past.
func (l *levels) within(span time.Duration, now time.Time) int {
	level := l.present
	for i := len(l.peaks) - 1; i >= 0 && now.Sub(l.peaks[i].until) < span; i-- {
		level = l.peaks[i].level
	}
	return level
}

// coldStart works out the waits of jobs, had the nodes above some level been off.
type coldStart struct {
	// warm is the highest level whose node is on or booting, and ready is when that node is on.
	warm  int
	ready time.Time
}

// wait returns how long a job would wait whose allocation brings the pool to a level.
func (c *coldStart) wait(level int, boot time.Duration, now time.Time) time.Duration {
	if level > c.warm {
		c.warm, c.ready = level, now.Add(boot)
	}
	return max(c.ready.Sub(now), 0)
}

// rememberedSizes is how many of the latest jobs stand for the sizes of the next.
const rememberedSizes = 64

// arrivals sums up the jobs that have been submitted.
type arrivals struct {
	count, cores int
	sizes        [rememberedSizes]int
	last         time.Time
	// burst and trend are counts that fade within minutes and within hours.
	burst, trend float64
}

func (a *arrivals) add(cores int, now time.Time) {
	burst, trend := a.rates(now)
	a.sizes[a.count%rememberedSizes] = cores
	a.count, a.cores, a.last, a.burst, a.trend = a.count+1, a.cores+cores, now, burst+1, trend+1
}

func (a *arrivals) rates(now time.Time) (burst, trend float64) {
	quiet := now.Sub(a.last)
	return a.burst * math.Exp(-quiet.Minutes()/10), a.trend * math.Exp(-quiet.Hours()/2)
}

// size returns the cores of the job that came some places before the latest.
func (a *arrivals) size(back int) int { return a.sizes[(a.count-1-back)%rememberedSizes] }
