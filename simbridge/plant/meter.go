package plant

import "time"

// meter is the exact integral of a rate that changes in steps. Reading it changes nothing, not
// even its rounding, so a run gives the same bytes however often it is watched.
type meter struct {
	total, rate float64
	since       time.Duration
	// wave is set while the rate goes round a cycle. Rate is then its mean.
	wave *wave
}

func (m *meter) at(now time.Duration) float64 {
	switch {
	case m.rate == 0 || now == m.since:
		return m.total
	case m.wave != nil:
		return m.total + m.wave.integral(now-m.since)
	default:
		return m.total + m.rate*(now-m.since).Seconds()
	}
}

// steadyAt reports whether that is the rate already.
func (m *meter) steadyAt(rate float64) bool { return rate == m.rate && m.wave == nil }

func (m *meter) set(now time.Duration, rate float64) {
	if !m.steadyAt(rate) {
		*m = meter{total: m.at(now), rate: rate, since: now}
	}
}

func (m *meter) setWave(now time.Duration, w *wave) {
	*m = meter{total: m.at(now), rate: w.mean(), since: now, wave: w}
}

// run makes the meter a stopwatch, which counts the seconds for which a condition holds.
func (m *meter) run(now time.Duration, holds bool) {
	if holds {
		m.set(now, 1)
	} else {
		m.set(now, 0)
	}
}
