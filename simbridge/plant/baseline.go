package plant

import (
	"math"

	"github.com/mapek-project/mapek/knowledge"
)

// BaselineName says what [Plant.Baseline] stands for.
const BaselineName = "all hosts always on"

// Baseline returns the totals, up to the present, of the same workload on the same cluster with
// nobody managing it. Every host stays on at full speed. The tasks are dealt to the hosts in
// turn, passing over any without the memory, and never move. Each call simulates that run anew.
func (p *Plant) Baseline() Totals {
	unmanaged := build(p.spec, p.load, Options{})
	unmanaged.deal()
	for unmanaged.now < p.now {
		// An interval at a time, or the events that nobody reads would pile up.
		unmanaged.Advance(start.Add(min(unmanaged.intervalEnd(), p.now)))
	}
	return unmanaged.Totals()
}

func (p *Plant) deal() {
	turn, tooLarge := 0, knowledge.Megabytes(math.MaxInt64)
	for _, t := range p.tasks {
		for tried := 0; t.host == nil && t.Reservation.Memory < tooLarge; tried++ {
			if tried == len(p.hosts) {
				tooLarge = t.Reservation.Memory // room only shrinks, so no later task need look
				break
			}
			h := p.hosts[turn]
			turn = (turn + 1) % len(p.hosts)
			if h.hasRoom(t) && h.admit(t) == nil {
				t.host = h
				p.run(t)
			}
		}
	}
}
