package standby

import (
	"math"
	"sort"
	"time"
)

// A pool's level is the number of nodes with cores taken. It hardly depends on which spare nodes
// are on, so its history shows what every other choice would have cost, not only the one made.

// levels remembers when each level above the present one was last reached.
type levels struct {
	known   bool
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

// lastAt returns the latest peak that was at least as high as a level.
func (l *levels) lastAt(level int) (peak, bool) {
	higher := sort.Search(len(l.peaks), func(i int) bool { return l.peaks[i].level < level })
	if higher == 0 {
		return peak{}, false
	}
	return l.peaks[higher-1], true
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

// history sums up the jobs that have come and gone.
type history struct {
	levels levels

	jobs, cores int
	sizes       [rememberedSizes]int
	// burst and trend are counts of arrivals that fade within minutes and within hours.
	burst, trend float64

	lastArrival, lastEnd time.Time
	// gap is how long the last arrival came after the one before, and pause how long after a job's end.
	gap, pause time.Duration
	// lastRun is how long the last job to end had run.
	lastRun time.Duration
}

func (h *history) arrive(cores int, now time.Time) {
	burst, trend := h.rates(now)
	h.burst, h.trend = burst+1, trend+1
	h.sizes[h.jobs%rememberedSizes] = cores
	h.jobs, h.cores = h.jobs+1, h.cores+cores
	h.gap, h.pause, h.lastArrival = now.Sub(h.lastArrival), now.Sub(h.lastEnd), now
}

func (h *history) rates(now time.Time) (burst, trend float64) {
	quiet := now.Sub(h.lastArrival)
	return h.burst * math.Exp(-quiet.Minutes()/10), h.trend * math.Exp(-quiet.Hours()/2)
}

// size returns the cores of the job that came some places before the latest, or 0 if none did.
func (h *history) size(back int) int {
	return h.sizes[(h.jobs+rememberedSizes-1-back)%rememberedSizes]
}

func (h *history) nodesPerJob(coresPerNode int) float64 {
	return max(float64(h.cores)/float64(max(h.jobs, 1)*coresPerNode), 1)
}
