package libvirt

import (
	"context"
	"fmt"
	"slices"

	lv "github.com/digitalocean/go-libvirt"
)

func hasNote(g *guest) bool { return g.note != nil }

// Mend implements [connector.Mender]. It settles the moves that the last survey found interrupted,
// and that no action is seeing to.
func (c *Connector) Mend(ctx context.Context) {
	if !c.mayMigrate() {
		return
	}
	for id, hosts := range c.unsettled() {
		if err := c.mend(ctx, id, hosts); err != nil && ctx.Err() == nil {
			c.options.Logger.Warn().Err(err).Str("guest", formatUUID(id)).Msg("an interrupted move is not settled yet")
		}
	}
}

// unsettled returns the guests that have a note, each with the answering hosts that have a say in it.
func (c *Connector) unsettled() map[lv.UUID][]*Host {
	c.surveying.Lock()
	defer c.surveying.Unlock()
	var views []*view
	for _, w := range c.watches {
		if w.last != nil && w.last.silent == nil {
			views = append(views, w.last)
		}
	}
	notes := map[lv.UUID]*note{}
	for _, v := range views {
		for _, g := range v.guests {
			if hasNote(g) && g.job.kind == jobNone {
				notes[g.domain.UUID] = g.note
			}
		}
	}
	hosts := map[lv.UUID][]*Host{}
	for id, n := range notes {
		for _, v := range views {
			if v.guest(id) != nil || v.host.Name == n.From || v.host.Name == n.To {
				hosts[id] = append(hosts[id], v.host)
			}
		}
	}
	return hosts
}

func (c *Connector) mend(ctx context.Context, id lv.UUID, hosts []*Host) error {
	if _, err := c.ledger.claim(arrival{id: id}); err != nil {
		return nil // the action that has the guest settles it
	}
	defer c.ledger.release(id)
	ctx, hangUp := untilDone(ctx)
	defer hangUp()
	return c.settle(id, c.visit(ctx, hosts...))
}

// settle leaves a guest with one definition, its autostart, and no note, as far as the hosts that answer
// prove where it is. Every step may be the last before a crash, so a note goes only after what it records.
func (c *Connector) settle(id lv.UUID, views []*view) error {
	if slices.ContainsFunc(copiesOf(id, views), func(g *guest) bool { return g.job.kind != jobNone }) {
		return nil
	}
	// The target's copy comes first, since it makes the source's a leftover.
	for _, atTarget := range []bool{true, false} {
		for _, g := range copiesOf(id, views) {
			if !hasNote(g) || (g.note.From != g.on.host.Name) != atTarget {
				continue
			}
			s := settlement{Connector: c, guest: g, views: views}
			if err := s.apply(); err != nil {
				return fmt.Errorf("settling the move of %s: %w", g.task(), err)
			}
		}
	}
	return nil
}

// settlement is the decision on one copy that has a note.
type settlement struct {
	*Connector
	guest *guest
	views []*view
}

func (s settlement) apply() error {
	g := s.guest
	switch {
	case !g.active() && s.superseded():
		return g.undefine()
	case g.note.From != g.on.host.Name:
		return s.finish()
	case g.active():
		return s.restore(nil) // the move failed, or never began
	case !s.answers(g.note.To):
		return nil // the guest may be running there
	default:
		return s.restoreStopped()
	}
}

// superseded reports whether another copy is the guest, and this stopped one only what its move left behind.
func (s settlement) superseded() bool {
	g := s.guest
	return slices.ContainsFunc(copiesOf(g.domain.UUID, s.views), func(other *guest) bool {
		arrived := hasNote(other) && other.note.From == g.on.host.Name
		return other != g && !other.transient &&
			(other.active() || arrived || other.autostart && g.note.From != g.on.host.Name)
	})
}

// answers reports whether a host has told what it holds. One that has left the config is not waited for.
func (s settlement) answers(name string) bool {
	_, err := s.host(name)
	return err != nil ||
		slices.ContainsFunc(s.views, func(v *view) bool { return v.host.Name == name && v.silent == nil })
}

// finish completes a move at its target. The note stays, and keeps the guest here, until the source has no copy.
func (s settlement) finish() error {
	g := s.guest
	if !s.answers(g.note.From) {
		if g.note.Autostart == nil {
			return nil
		}
		return s.restore(&note{From: g.note.From, To: g.note.To, Live: g.note.Live})
	}
	for _, other := range copiesOf(g.domain.UUID, s.views) {
		if other.on.host.Name != g.note.From || !hasNote(other) {
			continue
		}
		if other.active() {
			return fmt.Errorf("it is active on both %s and %s: stop one of them", other.on.host.Name, g.on.host.Name)
		}
		if err := other.undefine(); err != nil {
			return err
		}
	}
	return s.restore(nil)
}

// restoreStopped undoes a move that left the guest stopped at its source. If the source has restarted
// meanwhile, only the move kept autostart from starting the guest, so that is made up for.
func (s settlement) restoreStopped() error {
	g := s.guest
	missedStart := g.note.Live && *orZero(g.note.Autostart) &&
		lv.DomainShutoffReason(g.reason) == lv.DomainShutoffUnknown
	if err := s.restore(nil); err != nil || !missedStart {
		return err
	}
	return explain(g.on.daemon, g.on.daemon.DomainCreate(g.domain))
}

// restore sets the autostart that the note records, and then replaces the note.
func (s settlement) restore(next *note) error {
	g := s.guest
	if g.note.Autostart != nil {
		if err := g.setAutostart(*g.note.Autostart); err != nil {
			return explain(g.on.daemon, err)
		}
	}
	return explain(g.on.daemon, g.writeNote(next))
}

// undefine removes a stopped copy, and takes it out of its view. The files that another copy may share stay.
func (g *guest) undefine() error {
	d := g.on.daemon
	flags := lv.DomainUndefineKeepNvram
	if g.hasTPM {
		flags |= lv.DomainUndefineKeepTpm
	}
	err := d.DomainUndefineFlags(g.domain, flags)
	if err != nil && !hasCode(err, lv.ErrNoDomain) {
		return explain(d, err)
	}
	g.on.guests = slices.DeleteFunc(g.on.guests, func(other *guest) bool { return other == g })
	return nil
}
