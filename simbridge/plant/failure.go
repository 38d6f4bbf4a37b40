package plant

import (
	"fmt"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

func (p *Plant) schedule(failure cluster.Failure) {
	h := p.hostByName[failure.Host]
	p.at(failure.At, func() { p.fail(h) })
	if failure.For > 0 {
		p.at(failure.At+failure.For, func() { p.repair(h) })
	}
}

// fail takes a host down, and fails whatever was under way to, from or on it. Its tasks wait for
// another host, and a job keeps the work that it has done.
func (p *Plant) fail(h *host) {
	h.failures++
	why := fmt.Errorf("host %q failed", h.Name)
	if h.state == knowledge.HostBooting || h.state == knowledge.HostStopping {
		p.agenda.cancel(h.switched)
		p.reports.answer(h.switching, why)
	}
	for _, t := range p.tasks {
		if t.host == h || t.target == h {
			p.abandonCopy(t, why)
		}
		if t.host == h {
			p.evict(t, knowledge.TaskWaiting)
		}
	}
	p.setHostState(h, knowledge.HostFailed)
}

// repair leaves the host off, once the last of its failures is over.
func (p *Plant) repair(h *host) {
	if h.failures--; h.failures == 0 {
		p.setHostState(h, knowledge.HostOff)
	}
}
