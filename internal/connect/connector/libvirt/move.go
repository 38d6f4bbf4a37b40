package libvirt

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/connect/connector"
)

// pollEvery is the time between two questions about a migration.
const pollEvery = time.Second

// move is one guest's passage between two hosts, running or stopped. Its maker has claimed the guest.
type move struct {
	*Connector
	id             lv.UUID
	source, target *view
}

func (m *move) views() []*view { return []*view{m.source, m.target} }

func (m *move) lookAgain() { m.lookBy((*view).again) }

func (m *move) lookBy(look func(*view) *view) {
	views := connector.AskAll(m.views(), 2, look)
	m.source, m.target = views[0], views[1]
}

func (m *move) underWay() bool {
	return slices.ContainsFunc(copiesOf(m.id, m.views()), (*guest).migrating)
}

// awaitEnd waits for a migration that this call has not begun.
func (m *move) awaitEnd(ctx context.Context) error {
	for m.underWay() {
		if err := sleep.For(ctx, pollEvery); err != nil {
			return context.Cause(ctx)
		}
		m.lookBy((*view).next)
	}
	m.lookAgain()
	return nil
}

// settleAndLook finishes or undoes what the guest's note records, and reads the result.
func (m *move) settleAndLook() error {
	if !slices.ContainsFunc(copiesOf(m.id, m.views()), hasNote) {
		return nil
	}
	if err := m.settle(m.id, m.views()); err != nil {
		return err
	}
	m.lookAgain()
	return nil
}

// send notes the move in the guest's metadata, and has the source's daemon carry it out. That daemon
// speaks to the target's itself, so the move ends cleanly even if this process does not live to see it.
func (m *move) send(ctx context.Context, g *guest) error {
	intent := note{From: m.source.host.Name, To: m.target.host.Name, Live: g.active(), Autostart: new(g.autostart)}
	err := g.writeNote(&intent)
	if err == nil {
		// Should the source lose power just after the guest has left, it must not start it again.
		err = g.setAutostart(false)
	}
	if err != nil {
		return explain(m.source.daemon, err)
	}
	// This call lasts as long as the migration, so it has a connection with no deadline but the context's.
	d, err := m.open(ctx, m.source.host, timeouts{open: m.patience, call: math.MaxInt64})
	if err != nil {
		return err
	}
	defer d.end(errDone)
	defer endWith(ctx, d)()
	outcome := make(chan error, 1)
	go func() {
		params, flags := m.parameters(g)
		_, err := d.DomainMigratePerform3Params(g.domain, lv.OptString{m.target.host.PeerURI}, params, nil, flags)
		outcome <- explain(d, err)
	}()
	for {
		select {
		case err := <-outcome:
			return err
		case <-time.After(pollEvery):
		}
		// This only shows that the source still answers.
		if _, err := m.source.daemon.ConnectGetLibVersion(); err != nil {
			d.end(fmt.Errorf("%s does not answer: %w", m.source.host.Name, explain(m.source.daemon, err)))
		}
	}
}

// parameters never include MigrateUnsafe, nor post-copy, in which a failed network loses the guest.
func (m *move) parameters(g *guest) (params []lv.TypedParam, flags lv.DomainMigrateFlags) {
	flags = lv.MigratePeer2peer | lv.MigratePersistDest | lv.MigrateUndefineSource
	if !g.active() {
		return nil, flags | lv.MigrateOffline
	}
	flags |= lv.MigrateLive | lv.MigrateAbortOnError
	how := m.settings.Migration
	if how.AutoConverge {
		flags |= lv.MigrateAutoConverge
	}
	if how.Encrypt {
		flags |= lv.MigrateTLS
	}
	if how.BandwidthMiB > 0 {
		limit := lv.NewTypedParamValueUllong(how.BandwidthMiB)
		params = append(params, lv.TypedParam{Field: lv.MigrateParamBandwidth, Value: *limit})
	}
	if uri := m.target.host.MigrationURI; uri != "" {
		params = append(params, lv.TypedParam{Field: lv.MigrateParamURI, Value: *lv.NewTypedParamValueString(uri)})
	}
	return params, flags
}
