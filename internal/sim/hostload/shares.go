package hostload

import (
	"fmt"
	"slices"
	"time"

	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// maxReadings bounds those of one host. A curve needs far fewer.
const maxReadings = 1000

// readShares lays the host's load out over the whole run.
func (m *member) readShares(load *workload.Workload) error {
	whole := knowledge.MIPS(m.Cores) * knowledge.StandardCoreMIPS
	if m.machine.Relative {
		whole = m.task.Reservation.MIPS
	}
	if peak := slices.Max(m.task.Demand) / whole; peak > overfull {
		return fmt.Errorf("the load of %s reaches %.0f %% of the host; if 100 is one busy core, "+
			"divide the query by 100 and give --unit cores", humantext.Quote(m.task.Name), 100*float64(peak))
	}
	slot := func(at time.Duration) int { return int((at + load.Interval/2) / load.Interval) }
	m.shares = make([]float64, slot(load.Duration))
	m.off = slices.Repeat([]bool{true}, len(m.shares))
	first := slot(m.task.Arrival)
	for i, demand := range m.task.Demand {
		m.shares[first+i] = min(float64(demand/whole), 1)
		m.off[first+i] = false
	}
	for _, gap := range m.machine.Gaps {
		for i := slot(gap.From); i < slot(gap.To); i++ {
			m.shares[i] = 0
			m.off[i] = true
		}
	}
	return nil
}

// bridgeOutages lets everything go on as before where no host has a sample, since it is likelier
// that the monitoring was down than the whole cluster.
func (b *builder) bridgeOutages() {
	for i := 1; i < len(b.members[0].off); i++ {
		if slices.ContainsFunc(b.members, func(m *member) bool { return !m.off[i] }) {
			continue
		}
		for _, m := range b.members {
			hasLeft := m.task.End > 0 && time.Duration(i)*b.history.Interval >= m.task.End
			if !hasLeft {
				m.shares[i] = m.shares[i-1]
				m.off[i] = m.off[i-1]
			}
		}
	}
}

// offSpans returns when the host was off. Without dates there is no real time to give.
func (m *member) offSpans(load *workload.Workload) (spans []site.Span) {
	if load.Origin.Date.IsZero() {
		return nil
	}
	for i, off := range m.off {
		from := load.Origin.Date.Add(time.Duration(i) * load.Interval)
		switch {
		case !off:
		case i > 0 && m.off[i-1]:
			spans[len(spans)-1].To = from.Add(load.Interval)
		default:
			spans = append(spans, site.Span{From: from, To: from.Add(load.Interval)})
		}
	}
	return spans
}

// readingsOf pairs some of a meter's readings, evenly spread, with the load at their times.
func (m *member) readingsOf(meter []workload.Reading, interval time.Duration) (readings []site.Reading) {
	for i := 0; i < len(meter); i += len(meter)/maxReadings + 1 {
		slot := int((meter[i].At + interval/2) / interval)
		if meter[i].At >= -interval/2 && slot < len(m.off) && !m.off[slot] {
			readings = append(readings, site.Reading{Load: m.shares[slot], Watts: meter[i].Watts})
		}
	}
	return readings
}
