package libvirt

import (
	"fmt"
	"slices"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/knowledge"
)

// mobility is what keeps a guest where it is, and what it would need elsewhere.
type mobility struct {
	obstacles []knowledge.Obstacle
	needs     []resource
}

func (m *mobility) pin(cause knowledge.Cause, format string, args ...any) {
	m.obstacles = append(m.obstacles, knowledge.Obstacle{Cause: cause, Reason: fmt.Sprintf(format, args...)})
}

// mobilityOf returns the mobility of a running guest, or of a stopped one's definition. The survey and the last
// check before a move both ask it. Lasting obstacles are listed before those that pass by themselves.
func (c *Connector) mobilityOf(g *guest) mobility {
	var m mobility
	m.addStorage(g, storage{g.on.machine.pools, c.settings.SharedPaths})
	m.obstacles = append(m.obstacles, g.pins...)
	for _, needed := range g.needs {
		// A host's list can leave out a kind of interface. The target's then says nothing either.
		if needed.kind != kindInterface || g.on.machine.has[needed] {
			m.needs = append(m.needs, needed)
		}
	}
	m.addRecords(g)
	if reason := c.ledger.refusal(g, nil); reason != "" {
		m.pin(knowledge.CauseRefused, "%s", reason)
	}
	m.addActivity(g)
	return m
}

func (m *mobility) addStorage(g *guest, known storage) {
	for _, layer := range g.disks {
		needs, shared := known.locate(layer)
		m.needs = append(m.needs, needs...)
		// A live migration fails safely if the target lacks a medium. Nothing checks a stopped guest's.
		failsSafely := layer.medium && g.active()
		if !shared && !failsSafely {
			m.pin(knowledge.CauseLocalDisk, "it has a local disk (%s)", layer.target)
		}
	}
	if g.active() {
		return // a live migration carries the firmware's variables and the TPM's state
	}
	for _, file := range g.files {
		needs, shared := known.locate(disk{path: file})
		m.needs = append(m.needs, needs...)
		if !shared {
			m.pin(knowledge.CauseLocalDisk, "it needs the local file %s", file)
		}
	}
	if g.hasTPM {
		m.pin(knowledge.CauseLocalDisk, "its host keeps the state of its TPM")
	}
}

// addRecords finds what libvirt keeps beside a definition, and does not move with it.
func (m *mobility) addRecords(g *guest) {
	if g.saved {
		m.pin(knowledge.CauseSnapshots, "its host keeps its saved memory")
	}
	if g.hasSnapshots {
		m.pin(knowledge.CauseSnapshots, "it has snapshots")
	}
	if g.hasCheckpoints {
		m.pin(knowledge.CauseSnapshots, "it has checkpoints for incremental backups")
	}
	// Whatever started it, such as Pacemaker, would miss it and start it again.
	if g.transient && g.job.kind != jobIncoming {
		m.pin(knowledge.CauseOtherManager, "it is transient, so another program may manage it")
	}
}

func (m *mobility) addActivity(g *guest) {
	pausedByHand := g.state == lv.DomainPaused && lv.DomainPausedReason(g.reason) == lv.DomainPausedUser
	switch {
	case g.job.kind == jobOutgoing: // the loop hears of that as a migration
	case g.job.kind == jobIncoming:
		m.pin(knowledge.CauseBusy, "it is still arriving")
	case g.job.kind == jobOther:
		m.pin(knowledge.CauseBusy, "%s is under way", g.job.operation)
	case g.job.kind == jobHung:
		m.pin(knowledge.CauseBusy, "its QEMU does not answer")
	case g.state == lv.DomainPaused && !pausedByHand:
		m.pin(knowledge.CauseBusy, "libvirt has paused it, as for a failed disk")
	case !slices.Contains([]lv.DomainState{lv.DomainRunning, lv.DomainPaused, lv.DomainShutoff}, g.state):
		m.pin(knowledge.CauseBusy, "it is suspended, has crashed or is shutting down")
	case g.note != nil && g.note.From != g.on.host.Name:
		m.pin(knowledge.CauseBusy, "%s has yet to confirm that it has left", g.note.From)
	}
}

// whyBarred returns why a guest must not go to a host, or "". The verdict is the target's on the guest's
// platform, and namesake is the target's guest of the same name or UUID, if it has one.
func (c *Connector) whyBarred(g *guest, needs []resource, target *view, verdict string, namesake *guest) string {
	switch {
	case target.machine.uuid == g.on.machine.uuid:
		return "it has the same host UUID as " + g.on.host.Name
	case verdict != "":
		return verdict
	case g.copiesHostCPU && g.active() && target.machine.cpu != g.on.machine.cpu:
		return "its CPU differs from that of " + g.on.host.Name + ", which the guest sees as it is"
	}
	for _, needed := range needs {
		if target.machine.lacks(needed) {
			return fmt.Sprintf("it lacks the %s %s", needed.kind, needed.name)
		}
	}
	switch {
	case namesake == nil:
	case namesake.domain.UUID != g.domain.UUID:
		return "it has another guest of that name"
	case namesake.domain.Name != g.domain.Name:
		return "it has the guest under another name"
	case namesake.saved || namesake.hasSnapshots:
		return "it has saved memory or snapshots of the guest"
	}
	return c.ledger.refusal(g, target.host)
}

// namesake returns the host's guest that a newcomer would clash with or replace, or nil.
func (v *view) namesake(newcomer *guest) *guest {
	return v.find(func(g *guest) bool {
		return g.domain.Name == newcomer.domain.Name || g.domain.UUID == newcomer.domain.UUID
	})
}

// whyBarredNow asks the target for its verdict, where a survey would use the one that it has kept.
func (c *Connector) whyBarredNow(g *guest, needs []resource, target *view) (string, error) {
	verdict, err := whyUnfit(target.daemon, g.platform)
	if err != nil {
		return "", fmt.Errorf("%s: %w", target.host.Name, explain(target.daemon, err))
	}
	return c.whyBarred(g, needs, target, verdict, target.namesake(g)), nil
}
