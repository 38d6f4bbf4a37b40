package libvirt

import (
	"cmp"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/knowledge"
)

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
