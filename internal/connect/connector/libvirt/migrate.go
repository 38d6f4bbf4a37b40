package libvirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// migrate moves a running guest. If an earlier call has begun or finished that, it goes on from there.
func (c *Connector) migrate(ctx context.Context, task string, from, to *Host) error {
	ctx, hangUp := untilDone(ctx)
	defer hangUp()
	views := c.visit(ctx, from, to)
	source, target := views[0], views[1]
	isTask := func(g *guest) bool { return g.task() == task }
	g := cmp.Or(source.find(isTask), target.find(isTask))
	if g == nil {
		return cmp.Or(source.silence(), target.silence(), connector.Refuse("%.200q is not on %s", task, from.Name))
	}
	_, groups := g.marks(c.settings.Guests)
	newcomer := arrival{id: g.domain.UUID, task: task, to: to, memory: g.memory, groups: groups}
	earlier, err := c.ledger.claim(newcomer)
	if err != nil {
		return err
	}
	defer c.ledger.release(newcomer.id)

	// The hosts are read again after the claim, so every other move is in the ledger or in the view.
	m := &move{Connector: c, id: newcomer.id, source: source, target: target}
	m.lookAgain()
	err = m.carryOut(ctx, earlier)
	if err != nil && isGivenUp(ctx) {
		m.abort(ctx)
	}
	return err
}

// isGivenUp tells a step's timeout from a loop that is stopping, whose migrations run on without it.
func isGivenUp(ctx context.Context) bool {
	cause := context.Cause(ctx)
	return errors.Is(cause, loop.ErrActionEnded) || errors.Is(cause, context.DeadlineExceeded)
}

// carryOut checks, sends and concludes the migration. earlier are the guests that were on their way to the
// target before this one, and whose memory counts there.
func (m *move) carryOut(ctx context.Context, earlier []arrival) error {
	if m.underWay() {
		if !m.headsForTarget() {
			return connector.Refuse("the guest is in a migration to another host")
		}
		if err := m.awaitEnd(ctx); err != nil {
			return err
		}
	}
	if err := m.settleAndLook(); err != nil {
		return err
	}
	if m.arrived() {
		return nil
	}
	g := m.source.guest(m.id)
	if err := cmp.Or(m.source.silence(), m.target.silence()); err != nil {
		return err
	}
	if err := m.check(g, earlier); err != nil {
		return err
	}
	failure := m.send(ctx, g)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return m.conclude(ctx, g, failure)
}

// headsForTarget reports whether the migration that is under way is the one that is wanted, whoever began it.
func (m *move) headsForTarget() bool {
	if g := m.target.guest(m.id); g != nil && g.active() {
		return true
	}
	g := m.source.guest(m.id)
	return g != nil && g.note != nil && g.note.To == m.target.host.Name
}

// arrived reports whether the guest is active on the target, and not known to be so on the source.
func (m *move) arrived() bool {
	left := m.source.guest(m.id)
	come := m.target.guest(m.id)
	return come != nil && come.holdsMemory() && !come.migrating() && (left == nil || !left.holdsMemory())
}

// check returns why a guest may not move after all. The survey that the plan was made on may be a minute old.
func (m *move) check(g *guest, earlier []arrival) error {
	if g == nil || !g.holdsMemory() {
		return connector.Refuse("the guest is not running on %s", m.source.host.Name)
	}
	if g.migrating() {
		return errors.New("someone has just begun to migrate the guest")
	}
	if twin := m.target.guest(m.id); twin != nil && twin.active() {
		return connector.Refuse("the guest is active on both %s and %s", m.source.host.Name, m.target.host.Name)
	}
	protected, groups := g.marks(m.settings.Guests)
	if protected {
		return connector.Refuse("the guest is protected")
	}
	mobility := m.mobilityOf(g)
	if len(mobility.obstacles) > 0 {
		return connector.Refuse("the guest stays, as %s", mobility.obstacles[0].Reason)
	}
	reason, err := m.whyBarredNow(g, mobility.needs, m.target)
	if err != nil {
		return err
	}
	reason = cmp.Or(reason, m.whyApart(groups, earlier))
	if reason != "" {
		return connector.Refuse("the guest cannot go to %s, as %s", m.target.host.Name, reason)
	}
	return m.checkMemory(g, earlier)
}

func (m *move) whyApart(groups []string, earlier []arrival) string {
	others := slices.Clone(earlier)
	for _, g := range m.target.guests {
		if g.holdsMemory() {
			_, theirs := g.marks(m.settings.Guests)
			others = append(others, arrival{task: g.task(), groups: theirs})
		}
	}
	for _, other := range others {
		if slices.ContainsFunc(groups, func(group string) bool { return slices.Contains(other.groups, group) }) {
			return "it has " + other.task + ", which is to be kept apart"
		}
	}
	return ""
}

// checkMemory counts what the target's guests may take, and then asks its kernel, which knows of other programs.
func (m *move) checkMemory(g *guest, earlier []arrival) error {
	target := m.target
	var unlisted, uncopied knowledge.Megabytes
	for _, other := range earlier {
		switch listed := target.guest(other.id); {
		case listed == nil || !listed.holdsMemory():
			unlisted += other.memory
			uncopied += other.memory
		case listed.migrating():
			uncopied += other.memory
		}
	}
	free := target.capacity() - target.held() - unlisted
	if target.host.Memory == 0 {
		available, known, err := availableMemory(target.daemon)
		if err != nil {
			return fmt.Errorf("%s: %w", target.host.Name, explain(target.daemon, err))
		}
		if known {
			free = min(free, available-uncopied)
		}
	}
	if g.memory > free {
		return connector.Refuse(
			"the guest needs %d MB, and %s has %d MB left",
			g.memory,
			target.host.Name,
			max(free, 0),
		)
	}
	return nil
}

// conclude looks where the guest is, since a migration may have worked although its call failed.
func (m *move) conclude(ctx context.Context, g *guest, failure error) error {
	m.lookAgain()
	if failure != nil && m.target.silent != nil {
		failure = fmt.Errorf(
			"%w, and the migration from %s failed: %w",
			m.target.silence(),
			m.source.host.Name,
			failure,
		)
	}
	if failure != nil && m.underWay() {
		return failure // the next attempt waits for its end
	}
	if err := m.settleAndLook(); err != nil {
		return cmp.Or(failure, err)
	}
	if m.arrived() {
		m.reportStatistics(ctx)
		return nil
	}
	if failure == nil {
		return cmp.Or(
			m.target.silence(),
			connector.Refuse("the guest moved, but is not running on %s", m.target.host.Name),
		)
	}
	return m.remember(g, failure)
}

// How long libvirt's refusals are remembered. Mending a disk or a CPU takes a restart, which ends them sooner.
const (
	unsafeLife  = 24 * time.Hour
	refusalLife = 15 * time.Minute
)

// remember turns a failure that would come again into a reason, which the next survey reports.
func (m *move) remember(g *guest, failure error) error {
	still := m.source.guest(m.id)
	if still == nil || !still.holdsMemory() || still.job.kind != jobNone || m.target.silent != nil {
		return failure
	}
	reason := "libvirt refused: " + oneLine(failure)
	switch {
	case hasCode(failure, lv.ErrMigrateUnsafe):
		m.ledger.refuse(g, nil, reason, unsafeLife)
	case hasCode(failure, lv.ErrCPUIncompatible):
		m.ledger.refuse(g, m.target.host, reason, unsafeLife)
	case hasCode(failure, lv.ErrOperationAborted):
		return connector.Refuse("someone has aborted the migration: %w", failure)
	case refusedByDaemon(failure) && !hasCode(failure, lv.ErrOperationTimeout):
		m.ledger.refuse(g, m.target.host, reason, refusalLife)
	default:
		return failure
	}
	return connector.Permanent(errors.New(reason))
}

// reportStatistics gives rules the figures of the migration, if the target has kept them.
func (m *move) reportStatistics(ctx context.Context) {
	const flags = lv.DomainJobStatsCompleted | lv.DomainJobStatsKeepCompleted
	_, params, err := m.target.daemon.DomainGetJobStats(m.target.guest(m.id).domain, flags)
	if err != nil || len(params) == 0 {
		return
	}
	figure := func(field string, unit float64) knowledge.Value {
		return knowledge.Number(float64(numberNamed(params, field)) / unit)
	}
	loop.SetOutput(ctx, knowledge.Data{
		{Name: "copied_mb", Value: figure(lv.DomainJobDataProcessed, 1<<20)},
		{Name: "duration_s", Value: figure(lv.DomainJobTimeElapsed, 1000)},
		{Name: "downtime_s", Value: figure(lv.DomainJobDowntime, 1000)},
	})
}

// abort stops the connector's own migration, and restores the guest. One that a person began goes on.
func (m *move) abort(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*actionPatienceFactor*m.patience)
	defer cancel()
	ctx, hangUp := untilDone(ctx)
	defer hangUp()
	// The source comes first, since a silent target may be why the step has timed out.
	m.source = m.visit(ctx, m.source.host)[0]
	err := m.source.silence()
	for idleBefore := false; err == nil; {
		g := m.source.guest(m.id)
		if g == nil || g.note == nil {
			break
		}
		// A QEMU that stalls hides its migration, which goes on when it recovers. And one idle look
		// proves nothing, since the daemon may not have taken up the call that begins the migration.
		idle := g.job.kind != jobOutgoing && g.job.kind != jobHung
		if idle && idleBefore {
			break
		}
		idleBefore = idle
		if g.job.kind == jobOutgoing {
			// It is asked again, since libvirt refuses in some phases of a migration.
			_ = m.source.daemon.DomainAbortJob(g.domain)
		}
		_ = sleep.For(ctx, pollEvery/4) // the context's end also ends the connection
		m.source = m.source.again()
		err = m.source.silence()
	}
	if err == nil {
		m.target = m.visit(ctx, m.target.host)[0]
		err = m.settleAndLook()
	}
	if err != nil {
		m.options.Logger.Warn().
			Err(err).
			Str("guest", formatUUID(m.id)).
			Msg("a migration that timed out may still go on")
	}
}
