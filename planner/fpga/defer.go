package fpga

import (
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge"
)

// deferral is a task that waits for an FPGA although a core is free, and when the FPGA should have room.
type deferral struct {
	Task  string            `json:"task"`
	Until knowledge.Seconds `json:"until_s"`
}

// startOrDefer reports whether an arrival starts. If only a core is free for it, doing nothing means
// waiting for an FPGA. The length of that wait is known only while no other task waits.
func (p partial) startOrDefer(t *task, wanted need, offers []offer) bool {
	nothing := offers[0].Postponed()
	until := p.now
	if len(offers) == 1 && offers[0].way == onCPU && wanted.Configuration != none && len(p.Queue.LineOf) == 0 {
		c := &p.catalogue[wanted.Configuration]
		for _, n := range p.Nodes {
			at := n.opening(c.Area, p.now).at
			if !n.usable() || n.FPGA.Area < c.Area || at == p.now { // an opening now means an overrun
				continue
			}
			price := offers[0].PassedOver(simbridge.LaunchOnFPGA(&t.FPGATask, &n.FPGA, c, false), at-p.now)
			if price.Cost < nothing.Cost {
				nothing, until = price, at
			}
		}
	}
	started := p.start(t, nothing, offers...)
	if !started {
		p.Deferred = deferral{t.Name, until}
	}
	return started
}

// endDeferral lets the deferred task take a core after all, once the FPGA's room is overdue.
func (s *strategy) endDeferral() {
	if s.Deferred.Task == "" || s.now <= s.Deferred.Until {
		return
	}
	for _, at := range s.CPUAt {
		s.noteChange(s.Nodes[at], s.Deferred.Task)
	}
	s.Deferred = deferral{}
}
