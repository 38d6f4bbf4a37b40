package libvirt

import (
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/knowledge"
)

// view is one look at one host.
type view struct {
	host   *Host
	daemon daemon
	// silent is why the host gave no answer. The fields below are then empty.
	silent  error
	machine *machine
	guests  []*guest
	at      time.Time
}

// look reads a host and its guests, and changes nothing. It keeps what an earlier view of the same
// connection has read of the machine and of each definition, unless that is older than maxAge.
func look(host *Host, d daemon, earlier *view, maxAge time.Duration) *view {
	v := &view{host: host, daemon: d}
	if err := v.read(orZero(earlier), maxAge); err != nil {
		return silentView(host, explain(d, err))
	}
	return v
}

func silentView(host *Host, why error) *view { return &view{host: host, silent: why} }

// again looks at the same host once more, and reads every definition afresh.
func (v *view) again() *view {
	if v.silent != nil {
		return v
	}
	return look(v.host, v.daemon, &view{machine: v.machine}, time.Hour)
}

// next is a cheaper look than again: it reads only the guests that have a job or a new state.
func (v *view) next() *view {
	if v.silent != nil {
		return v
	}
	return look(v.host, v.daemon, v, time.Hour)
}

func (v *view) read(earlier *view, maxAge time.Duration) (err error) {
	v.machine = earlier.machine
	if v.machine == nil || time.Since(v.machine.readAt) > maxAge {
		v.machine, err = readMachine(v.daemon)
		if err != nil {
			return err
		}
	}
	// The balloon is left out, since libvirt would ask each guest's QEMU for it.
	const groups = lv.DomainStatsState | lv.DomainStatsCPUTotal | lv.DomainStatsVCPU
	records, err := v.daemon.ConnectGetAllDomainStats(nil, uint32(groups), uint32(lv.ConnectGetAllDomainsStatsNowait))
	if err != nil {
		return err
	}
	v.at = time.Now()
	listed := make(map[lv.UUID]*guest, len(records))
	for _, record := range records {
		listed[record.Dom.UUID] = newGuest(v, record)
	}
	if err := v.readFlags(listed); err != nil {
		return err
	}
	known := make(map[lv.UUID]*guest, len(earlier.guests))
	for _, g := range earlier.guests {
		known[g.domain.UUID] = g
	}
	for _, record := range records {
		g := listed[record.Dom.UUID]
		err := g.readDetails(known[record.Dom.UUID], maxAge)
		if err == nil {
			v.guests = append(v.guests, g)
		} else if !hasCode(err, lv.ErrNoDomain) {
			return err
		}
	}
	return nil
}

// readFlags asks for each flag once, and not for each guest.
func (v *view) readFlags(guests map[lv.UUID]*guest) error {
	if len(guests) == 0 {
		return nil
	}
	setters := map[lv.ConnectListAllDomainsFlags]func(*guest){
		lv.ConnectListDomainsTransient:     func(g *guest) { g.transient = true },
		lv.ConnectListDomainsAutostart:     func(g *guest) { g.autostart = true },
		lv.ConnectListDomainsManagedsave:   func(g *guest) { g.saved = true },
		lv.ConnectListDomainsHasSnapshot:   func(g *guest) { g.hasSnapshots = true },
		lv.ConnectListDomainsHasCheckpoint: func(g *guest) { g.hasCheckpoints = true },
	}
	for flag, set := range setters {
		domains, _, err := v.daemon.ConnectListAllDomains(1, flag)
		if err != nil {
			return err
		}
		for _, domain := range domains {
			if g := guests[domain.UUID]; g != nil {
				set(g)
			}
		}
	}
	return nil
}

var digestSeed = maphash.MakeSeed()

// readDetails reads a guest's definition and job, unless those of an earlier look still hold.
func (g *guest) readDetails(earlier *guest, maxAge time.Duration) error {
	if g.unchangedSince(earlier, maxAge) {
		g.definition, g.digest, g.readAt = earlier.definition, earlier.digest, earlier.readAt
		return nil
	}
	text, err := g.on.daemon.DomainGetXMLDesc(g.domain, 0)
	if err != nil {
		return err
	}
	g.digest = maphash.String(digestSeed, text)
	g.readAt = time.Now()
	if earlier == nil {
		// The guests of a first look come due at different times, which spreads the load.
		g.readAt = g.readAt.Add(-maxAge / 256 * time.Duration(g.digest%256))
	}
	if earlier != nil && earlier.digest == g.digest {
		g.definition = earlier.definition
	} else {
		g.definition, err = parseDefinition(text)
	}
	if err != nil {
		// Its size is not known, so the host cannot be described.
		return fmt.Errorf("the XML of guest %q: %w", g.domain.Name, err)
	}
	if !g.active() {
		return nil
	}
	return g.readJob()
}

func (g *guest) unchangedSince(earlier *guest, maxAge time.Duration) bool {
	if earlier == nil || earlier.job.kind != jobNone || earlier.note != nil {
		return false
	}
	// A domain has a new ID at each start.
	same := earlier.domain == g.domain && earlier.state == g.state && earlier.reason == g.reason
	return same && time.Since(earlier.readAt) <= maxAge
}

// guest returns the host's copy of a domain, or nil.
func (v *view) guest(id lv.UUID) *guest {
	return v.find(func(g *guest) bool { return g.domain.UUID == id })
}

func (v *view) find(wanted func(*guest) bool) *guest {
	if i := slices.IndexFunc(v.guests, wanted); i >= 0 {
		return v.guests[i]
	}
	return nil
}

// A host that reports its own memory keeps a twentieth of it, at least leastReserve and at most half.
const leastReserve knowledge.Megabytes = 1024

// capacity returns the memory that guests may hold.
func (v *view) capacity() knowledge.Megabytes {
	if v.host.Memory > 0 {
		return v.host.Memory - *orZero(v.host.Reserve)
	}
	total := v.machine.memory
	reserve := min(max(total/20, leastReserve), total/2)
	if v.host.Reserve != nil {
		reserve = *v.host.Reserve
	}
	unusedPages := v.machine.hugePages
	for _, g := range v.guests {
		if g.holdsMemory() && g.hugePages {
			unusedPages -= g.memory
		}
	}
	return max(total-reserve-max(unusedPages, 0), 1)
}

// held returns the memory of its guests, with those that are arriving.
func (v *view) held() (memory knowledge.Megabytes) {
	for _, g := range v.guests {
		if g.holdsMemory() {
			memory += g.memory
		}
	}
	return memory
}

// copiesOf returns each host's copy of a domain.
func copiesOf(id lv.UUID, views []*view) (copies []*guest) {
	for _, v := range views {
		if g := v.guest(id); g != nil {
			copies = append(copies, g)
		}
	}
	return copies
}
