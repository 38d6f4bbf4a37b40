package plant

import "time"

// meter is the exact integral of a rate that changes in steps. Reading it changes nothing, not
// even its rounding, so a run gives the same bytes however often it is watched.
type meter struct {
	total, rate float64
	since       time.Duration
}

func (m *meter) at(now time.Duration) float64 { return m.total + m.rate*(now-m.since).Seconds() }

func (m *meter) set(now time.Duration, rate float64) {
	if rate != m.rate {
		*m = meter{total: m.at(now), rate: rate, since: now}
	}
}

// run makes the meter a stopwatch, which counts the seconds for which a condition holds.
func (m *meter) run(now time.Duration, holds bool) {
	if holds {
		m.set(now, 1)
	} else {
		m.set(now, 0)
	}
}
