package libvirt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/knowledge"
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
		if group = strings.TrimSpace(group); group != "" {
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

// job is the long operation that a guest is in.
type job struct {
	kind jobKind
	// operation words one of the kind jobOther.
	operation string
	// copied and remaining are those of an outgoing migration.
	copied, remaining knowledge.Megabytes
}

type jobKind int

const (
	jobNone jobKind = iota
	jobOutgoing
	jobIncoming
	jobOther
	// jobHung is a guest whose QEMU does not answer its daemon.
	jobHung
	// jobGone is a guest that has stopped or left since it was listed.
	jobGone
)

var operations = map[lv.DomainJobOperation]string{
	lv.DomainJobOperationStrStart:          "its start",
	lv.DomainJobOperationStrSave:           "a save",
	lv.DomainJobOperationStrRestore:        "a restore",
	lv.DomainJobOperationStrSnapshot:       "a snapshot",
	lv.DomainJobOperationStrSnapshotRevert: "a return to a snapshot",
	lv.DomainJobOperationStrDump:           "a dump",
	lv.DomainJobOperationStrBackup:         "a backup",
}

// hungAfter is how long QEMU may take over one command of its daemon.
const hungAfter = 5 * time.Second

// readJob asks first whether QEMU answers, since a question about its job would wait for it.
func (g *guest) readJob() error {
	// The question would leave an error in the log of a migration's target, so the usual case is spared it.
	if g.transient && g.state == lv.DomainPaused && lv.DomainPausedReason(g.reason) == lv.DomainPausedMigration {
		g.job = job{kind: jobIncoming}
		return nil
	}
	d := g.on.daemon
	control, _, milliseconds, err := d.DomainGetControlInfo(g.domain, 0)
	stuck := time.Duration(milliseconds)*time.Millisecond > hungAfter
	if err == nil && (stuck || lv.DomainControlState(control) == lv.DomainControlError) {
		g.job = job{kind: jobHung}
		return nil
	}
	kind, params, err := d.DomainGetJobStats(g.domain, 0)
	operation := lv.DomainJobOperation(numberNamed(params, lv.DomainJobOperationStr))
	switch {
	case hasCode(err, lv.ErrNoDomain, lv.ErrOperationInvalid):
		g.job = job{kind: jobGone}
	// A target says that the statistics are available only on the source.
	case hasCode(err, lv.ErrOperationUnsupported), operation == lv.DomainJobOperationStrMigrationIn:
		g.job = job{kind: jobIncoming}
	case refusedByDaemon(err):
		g.job = job{kind: jobHung}
	case err != nil:
		return err
	case lv.DomainJobType(kind) == lv.DomainJobNone:
		g.job = job{}
	case operation == lv.DomainJobOperationStrMigrationOut:
		g.job = job{
			kind:      jobOutgoing,
			copied:    knowledge.Megabytes(numberNamed(params, lv.DomainJobDataProcessed) >> 20),
			remaining: knowledge.Megabytes(numberNamed(params, lv.DomainJobDataRemaining) >> 20),
		}
	default:
		g.job = job{kind: jobOther, operation: cmp.Or(operations[operation], "a job")}
	}
	return nil
}

// holdsMemory reports whether its QEMU is there.
func (g *guest) holdsMemory() bool { return g.active() && g.job.kind != jobGone }

// migrating reports whether it is at either end of a migration.
func (g *guest) migrating() bool { return g.job.kind == jobOutgoing || g.job.kind == jobIncoming }
