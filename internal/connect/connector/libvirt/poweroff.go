package libvirt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

// PreparePowerOff implements [connector.PowerGuard]. It first hands the definitions of the host's
// stopped guests to hosts that stay on, so that they can still be started.
func (c *Connector) PreparePowerOff(ctx context.Context, name string) (connector.Clearance, error) {
	host, err := c.host(name)
	if err != nil {
		return connector.Clearance{}, err
	}
	if reason := host.Labels[knowledge.LabelDrained]; reason != "" {
		return connector.Clearance{}, connector.Refuse("%s is drained: %s", name, reason)
	}
	if err := c.ledger.beginClosing(host); err != nil {
		return connector.Clearance{}, err
	}
	if err := c.clear(ctx, host); err != nil {
		c.ledger.endClosing(host, false)
		return connector.Clearance{}, err
	}
	return connector.Clearance{Node: name}, nil
}

// FinishPowerOff implements [connector.PowerGuard].
func (c *Connector) FinishPowerOff(_ context.Context, clearance connector.Clearance, outcome error) {
	if host, err := c.host(clearance.Node); err == nil {
		c.ledger.endClosing(host, !errors.Is(outcome, connector.ErrUnsent))
	}
}

func (c *Connector) clear(ctx context.Context, host *Host) error {
	ctx, hangUp := untilDone(ctx)
	defer hangUp()
	v := c.visit(ctx, host)[0]
	if err := checkEmpty(v); err != nil {
		return err
	}
	c.clearing.Lock()
	defer c.clearing.Unlock()
	// A guest that has just left stays on its new host until this one has confirmed that.
	all, recipients := c.recipients(ctx, host)
	c.Mend(ctx)
	v = v.again()
	if err := checkEmpty(v); err != nil {
		return err
	}
	for _, g := range v.guests {
		if reason := c.whyKeepsOn(g, all); reason != "" {
			return connector.Refuse("%s stays on, as %s", host.Name, reason)
		}
	}
	for _, g := range v.guests {
		if err := c.handOver(ctx, g, recipients); err != nil {
			return fmt.Errorf("the stopped guest %q could not be handed over: %w", g.domain.Name, err)
		}
	}
	return checkEmpty(v.again())
}

func checkEmpty(v *view) error {
	if g := v.find((*guest).active); g != nil {
		return connector.Refuse("%s still has the guest %q", v.host.Name, g.domain.Name)
	}
	return v.silence()
}

// whyKeepsOn returns why a stopped guest keeps its host on, or "".
func (c *Connector) whyKeepsOn(g *guest, all *census) string {
	twin := all.twin(g, func(other *guest) bool { return other.active() || other.autostart })
	if twin != nil && g.autostart {
		return fmt.Sprintf(
			"its next boot would start %q, which %s runs or starts too",
			g.domain.Name,
			twin.on.host.Name,
		)
	}
	if protected, _ := g.marks(c.settings.Guests); protected && twin == nil {
		return fmt.Sprintf("it has the protected guest %q", g.domain.Name)
	}
	return ""
}

// recipients returns a new census, and its hosts that stay on and could take a stopped guest from another.
func (c *Connector) recipients(ctx context.Context, leaving *Host) (all *census, recipients []*view) {
	c.surveying.Lock()
	defer c.surveying.Unlock()
	all = c.takeCensus(ctx)
	for i, v := range all.views {
		stays := v.silent == nil && v.host != leaving && !c.ledger.mayBeStopping(v.host, c.watches[i].since)
		if stays && v.host.Labels[knowledge.LabelDrained] == "" {
			recipients = append(recipients, v)
		}
	}
	return all, recipients
}

// handOver moves a stopped guest's definition to the first recipient that could start it. If there is none,
// or the guest cannot leave, it stays defined on its sleeping host.
func (c *Connector) handOver(ctx context.Context, g *guest, recipients []*view) error {
	if slices.ContainsFunc(recipients, func(recipient *view) bool { return recipient.guest(g.domain.UUID) != nil }) {
		return nil // it can be started there
	}
	mobility := c.mobilityOf(g)
	reason := "no host that stays on could start it"
	switch {
	case !c.mayMigrate():
		reason = "the connector's actions do not include migrate"
	case len(mobility.obstacles) > 0:
		reason = mobility.obstacles[0].Reason
	case hasNote(g):
		reason = "its last move is not settled, as " + g.note.To + " does not answer"
	default:
		for _, recipient := range rankRecipients(recipients, g) {
			moved, err := c.moveDefinition(ctx, g, mobility.needs, recipient.host)
			if moved || err != nil {
				return err
			}
		}
	}
	c.options.Logger.Warn().Str("guest", g.domain.Name).Str("host", g.on.host.Name).Str("reason", reason).
		Msg("a stopped guest stays on a host that is being switched off; wake the host to start it")
	return nil
}

// rankRecipients puts first the hosts that have room to start the guest now, and of those the fullest, which
// are the least likely to go off next.
func rankRecipients(recipients []*view, g *guest) []*view {
	lacking := func(v *view) knowledge.Megabytes { return max(g.memory+v.held()-v.capacity(), 0) }
	ranked := slices.DeleteFunc(slices.Clone(recipients), func(v *view) bool { return v.capacity() < g.memory })
	slices.SortStableFunc(ranked, func(a, b *view) int {
		return cmp.Or(cmp.Compare(lacking(a), lacking(b)), cmp.Compare(b.held(), a.held()))
	})
	return ranked
}

// moveDefinition returns false and no error if the host does not suit the guest.
func (c *Connector) moveDefinition(ctx context.Context, g *guest, needs []resource, to *Host) (moved bool, _ error) {
	if _, err := c.ledger.claim(arrival{id: g.domain.UUID, task: g.task(), to: to}); err != nil {
		return false, errors.New(err.Error()) // the next attempt may find another recipient, so it is no refusal
	}
	defer c.ledger.release(g.domain.UUID)
	ctx, hangUp := untilDone(ctx)
	defer hangUp()
	m := &move{Connector: c, id: g.domain.UUID, source: g.on, target: c.visit(ctx, to)[0]}
	if err := m.target.silence(); err != nil {
		return false, err
	}
	reason, err := c.whyBarredNow(g, needs, m.target)
	if reason != "" || err != nil {
		return false, err
	}
	failure := m.send(ctx, g)
	m.lookAgain()
	if err := cmp.Or(m.settleAndLook(), m.source.silence(), m.target.silence()); err != nil {
		return false, cmp.Or(failure, err)
	}
	if m.source.guest(m.id) == nil {
		return true, nil
	}
	return false, cmp.Or(failure, errors.New("it was started meanwhile"))
}
