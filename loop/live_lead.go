package loop

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Leading reports whether this process has the lease, and so dispatches and collects. With a log
// of its own, it has for as long as it runs.
func (l *Live) Leading() bool { return l.leading.Load() }

// Lease is who dispatches and collects, among the processes that share a log.
type Lease struct {
	// Holder names that process and its machine. It is empty if none is known to hold the lease.
	Holder string
	// Held says that it is this process.
	Held bool
}

// Lease returns what this process has learnt in the last few seconds, or nil for a loop with a log of its own.
func (l *Live) Lease() *Lease {
	switch {
	case !l.log.Shared():
		return nil
	case l.Unreachable() > 0: // a holder has lost the lease by then, though it may still be ending its work
		return new(Lease)
	case l.Leading():
		return &Lease{Holder: bus.ProcessName(), Held: true}
	default:
		return &Lease{Holder: l.log.LeaseHolder()}
	}
}

// Reload replaces the rules, all or nothing, and keeps the state of those that have not changed.
// A process that lacks the lease only holds them ready, for when it gets it.
func (l *Live) Reload(ctx context.Context, set *rules.Set) (err error) {
	options := l.options.Options
	// The components compile the logged text with the functions that the loop started with.
	options.Rules, err = l.options.Rules.Update(set.Record())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	// In the log, a set that a component cannot take would stop it at every start.
	if _, err := newPipeline(options, knowledge.NewView); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if err := l.progress.alive(ctx); err != nil {
		return err
	}
	l.rulesMu.Lock()
	defer l.rulesMu.Unlock()
	if l.Leading() {
		if err := l.appendAndCatchUp(ctx, set.Record()); err != nil {
			return err
		}
	}
	l.rules = set
	return nil
}

// appendAndCatchUp returns once the bodies are in the log, and the ledger has read them.
func (l *Live) appendAndCatchUp(ctx context.Context, bodies ...knowledge.Body) error {
	if err := l.intake.append(ctx, bodies...); err != nil {
		return err
	}
	return l.progress.catchUpLedger(ctx)
}

// lead does what only one process may do, until the context ends.
func (l *Live) lead(ctx context.Context, lease *bus.Lease) (err error) {
	// The subscription comes first, so that a loop which says that it leads can be sent events.
	var inlet *bus.Inlet
	if l.public != nil {
		inlet, err = l.public.OpenInlet(ctx)
		if err != nil {
			return err
		}
		defer inlet.Close()
	}
	if err := l.beginTerm(ctx); err != nil {
		return err
	}
	defer l.leading.Store(false)
	if l.log.Shared() {
		l.options.Logger.Info().Msg("has the lease, and dispatches")
		defer l.options.Logger.Info().Msg("no longer has the lease")
	}
	term, ctx := errgroup.WithContext(ctx)
	spawn := func(work func(context.Context) error) {
		term.Go(func() error { return work(ctx) })
	}
	duties := []duty{newCalls(newOutlets(l.options.Effectors), l.intake, lease, spawn), newAsker(l, spawn)}
	if l.public == nil {
		l.ledger.assign(duties...)
	} else {
		publisher := newPublisher(l)
		l.ledger.assign(append(duties, publisher)...)
		spawn(publisher.run)
		spawn(func(ctx context.Context) error { return l.takeEvents(ctx, inlet) })
	}
	// The archive has a leader of its own in NATS, and actions need not wait for its election.
	spawn(func(ctx context.Context) error {
		retention := l.options.Retention
		return unlessStopping(ctx, l.log.LimitArchive(ctx, retention.DecisionAge, retention.DecisionBytes))
	})
	for i, collector := range l.options.Collectors {
		term.Go(func() error {
			if err := collector.Collect(ctx, l.Submit); err != nil && ctx.Err() == nil {
				return fmt.Errorf("collector %d: %w", i+1, err)
			}
			return nil
		})
	}
	<-ctx.Done()
	l.ledger.assign()
	return term.Wait()
}

// beginTerm logs this process's rules and rights, which puts them in force. It returns once it has read the log
// up to them, so the process also knows every result that an earlier holder of the lease got.
func (l *Live) beginTerm(ctx context.Context) error {
	l.rulesMu.Lock()
	defer l.rulesMu.Unlock()
	rights := l.options.rights()
	addZones(&rights.Safety)
	err := l.intake.retry(ctx, func() error { return l.appendAndCatchUp(ctx, l.rules.Record(), rights) })
	l.progress.update(func() { l.leading.Store(err == nil) })
	return err
}

// unlessStopping drops an error that only comes of the end of a term.
func unlessStopping(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // the next holder of the lease takes over
	}
	return err
}
