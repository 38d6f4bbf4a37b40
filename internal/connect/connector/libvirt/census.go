package libvirt

import (
	"context"
	"slices"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/connect/connector"
)

// census is all hosts at about one moment.
type census struct {
	// views are in the order of the watches.
	views []*view
	// copies holds each domain's copies, in the order of their hosts.
	copies map[lv.UUID][]*guest
}

// takeCensus looks at all hosts side by side. The caller holds the lock on surveying.
func (c *Connector) takeCensus(ctx context.Context) *census {
	all := c.lookAtAll(ctx)
	// A guest that moved between the looks at its two hosts was seen on neither.
	if c.missesGuest(all) {
		all = c.lookAtAll(ctx)
	}
	return all
}

func (c *Connector) lookAtAll(ctx context.Context) *census {
	all := &census{copies: make(map[lv.UUID][]*guest, len(c.demands))}
	all.views = connector.AskAll(c.watches, len(c.watches), func(w *watch) *view { return w.look(ctx, c) })
	for _, v := range all.views {
		for _, g := range v.guests {
			all.copies[g.domain.UUID] = append(all.copies[g.domain.UUID], g)
		}
	}
	connector.AskAll(all.views, len(all.views), func(v *view) error { return all.readJobsOfTwins(ctx, v) })
	return all
}

// readJobsOfTwins asks what each guest is doing that is active on two hosts. That shows a person's
// migration at once, with no question about the other guests. If the host fails, its next look says so.
func (all *census) readJobsOfTwins(ctx context.Context, v *view) error {
	if v.silent != nil {
		return nil
	}
	defer endWith(ctx, v.daemon)()
	for _, g := range v.guests {
		copies := all.copies[g.domain.UUID]
		if g.active() && slices.ContainsFunc(copies, func(other *guest) bool { return other != g && other.active() }) {
			if err := g.readJob(); err != nil {
				return err
			}
		}
	}
	return nil
}

// missesGuest reports whether a guest of the last survey is nowhere, though its host has answered.
func (c *Connector) missesGuest(all *census) bool {
	for id, last := range c.demands {
		if !slices.ContainsFunc(all.copies[id], (*guest).holdsMemory) && !all.isSilent(last.host) {
			return true
		}
	}
	return false
}

func (all *census) isSilent(host *Host) bool {
	return slices.ContainsFunc(all.views, func(v *view) bool { return v.host == host && v.silent != nil })
}

// twin returns another host's copy of a guest for which a condition holds, or nil.
func (all *census) twin(g *guest, wanted func(*guest) bool) *guest {
	for _, other := range all.copies[g.domain.UUID] {
		if other.on.host != g.on.host && wanted(other) {
			return other
		}
	}
	return nil
}

// isReported reports whether a copy is the one by which its guest is reported. In a migration that is the source's.
func (all *census) isReported(g *guest) bool {
	if !g.holdsMemory() {
		return false
	}
	source := all.twin(g, func(other *guest) bool {
		// Both copies of a transient guest look incoming at the switchover, and then the first host's is reported.
		staysPut := other.holdsMemory() && (other.job.kind != jobIncoming || other.on.host.Name < g.on.host.Name)
		return other.job.kind == jobOutgoing || g.job.kind == jobIncoming && staysPut
	})
	return source == nil || g.job.kind == jobOutgoing
}
