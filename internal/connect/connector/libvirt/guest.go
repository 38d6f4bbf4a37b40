package libvirt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	lv "github.com/digitalocean/go-libvirt"
)

// guest is one host's copy of a domain. In a migration, two hosts have one.
type guest struct {
	on     *view
	domain lv.Domain
	state  lv.DomainState
	// reason says how it came to its state, in constants that depend on the state.
	reason int32
	// demanded is how long its vCPUs have run or waited for a core. It is negative if that is not known.
	demanded time.Duration

	transient, autostart, saved, hasSnapshots, hasCheckpoints bool

	*definition
	// digest is that of the XML, which was read at readAt.
	digest uint64
	readAt time.Time
	job    job
}

func (g *guest) active() bool { return g.state != lv.DomainShutoff }

// task returns its name in the loop. A domain's own name is unique only on its host.
func (g *guest) task() string { return fmt.Sprintf("%s@%x", g.domain.Name, g.domain.UUID[:4]) }

// marks returns what its metadata and the config say of it together.
func (g *guest) marks(rules []GuestRule) (protected bool, groups []string) {
	protected = g.protected
	written := []string{g.apart}
	for _, rule := range rules {
		if rule.picks(g) {
			protected = protected || rule.Protected
			written = append(written, rule.Apart)
		}
	}
	for group := range strings.SplitSeq(strings.Join(written, ","), ",") {
		group = strings.TrimSpace(group)
		if group != "" {
			groups = append(groups, group)
		}
	}
	slices.Sort(groups)
	return protected, slices.Compact(groups)
}

func (r GuestRule) picks(g *guest) bool {
	const uuidLength = 36
	isUUID := func(name string) bool {
		return len(name) == uuidLength && strings.EqualFold(name, formatUUID(g.domain.UUID))
	}
	return r.Guests.Picks(g.domain.Name, nil) || slices.ContainsFunc(r.Guests.Names, isUUID)
}

func newGuest(on *view, record lv.DomainStatsRecord) *guest {
	g := &guest{on: on, domain: record.Dom, demanded: -1}
	var ran, delayed, waited, wholeProcess int64
	for _, param := range record.Params {
		switch field := param.Field; {
		case field == lv.DomainStatsStateState:
			g.state = lv.DomainState(number(param))
		case field == lv.DomainStatsStateReason:
			g.reason = int32(number(param))
		case field == lv.DomainStatsCPUTime:
			wholeProcess = number(param)
		case !strings.HasPrefix(field, lv.DomainStatsVCPUPrefix):
		case strings.HasSuffix(field, lv.DomainStatsVCPUSuffixTime):
			ran += number(param)
		case strings.HasSuffix(field, lv.DomainStatsVCPUSuffixDelay):
			delayed += number(param)
		case strings.HasSuffix(field, lv.DomainStatsVCPUSuffixWait):
			waited += number(param)
		}
	}
	// Before libvirt 7.2 only "wait" gives the delay. Some hypervisors have no thread for each vCPU.
	if used := cmp.Or(ran, wholeProcess); used > 0 {
		g.demanded = time.Duration(used + cmp.Or(delayed, waited))
	}
	return g
}

// holdsMemory reports whether its QEMU is there.
func (g *guest) holdsMemory() bool { return g.active() && g.job.kind != jobGone }

// migrating reports whether it is at either end of a migration.
func (g *guest) migrating() bool { return g.job.kind == jobOutgoing || g.job.kind == jobIncoming }
