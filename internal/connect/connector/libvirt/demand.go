package libvirt

import (
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// demand follows one guest's counters, from host to host.
type demand struct {
	// host and id tell the QEMU whose counters these are.
	host     *Host
	id       int32
	readings []reading
	// mips is the mean over the window. After a move it stays until the new counters can replace it.
	mips  knowledge.MIPS
	known bool
}

type reading struct {
	at       time.Time
	demanded time.Duration
}

// add takes a guest's counter. A span under leastSpan gives no mean, since the counters go in ticks.
func (d *demand) add(g *guest, leastSpan, window time.Duration) {
	if g.on.host != d.host || g.domain.ID != d.id {
		d.host, d.id = g.on.host, g.domain.ID
		d.readings = nil
	}
	if g.demanded < 0 {
		return
	}
	// The counter falls when a vCPU is unplugged.
	if len(d.readings) > 0 && g.demanded < d.readings[len(d.readings)-1].demanded {
		d.readings = nil
	}
	latest := reading{g.on.at, g.demanded}
	d.readings = append(d.readings, latest)
	for len(d.readings) > 2 && latest.at.Sub(d.readings[1].at) >= window-leastSpan {
		d.readings = d.readings[1:]
	}
	first := d.readings[0]
	if span := latest.at.Sub(first.at); span >= leastSpan && span > 0 {
		d.mips = knowledge.StandardCoreMIPS * knowledge.MIPS(float64(latest.demanded-first.demanded)/float64(span))
		d.known = true
	}
}
