package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

// The holder of the lease keeps rewriting one key, each time on condition that nobody else has.
// Another process takes over when the key has not changed for leaseTime by its own clock, so no
// two clocks need agree.
const (
	leaseKey   = "lease"
	leaseTime  = 5 * time.Second
	renewEvery = time.Second
	watchEvery = 250 * time.Millisecond
	// trustTime is for how long a holder relies on a renewal.
	trustTime = leaseTime - time.Second
)

// ErrDeposed says that a lease is no longer held.
var ErrDeposed = errors.New("the lease is lost")

// ProcessName is how this process is shown to operators when it holds the lease.
func ProcessName() string {
	host, err := os.Hostname()
	if err != nil {
		host = "an unnamed machine"
	}
	return fmt.Sprintf("process %d on %s", os.Getpid(), host)
}

// Lease is the right, for one term, to act on the world.
type Lease struct {
	log    *Log
	holder string
	end    context.CancelFunc

	mu       sync.Mutex
	revision uint64
	// renewed is when the last renewal that succeeded was sent.
	renewed time.Time
}

// Lead calls serve each time that this process gets the lease, with a context that ends when it
// is lost. It returns when its own context ends or serve fails, and then hands the lease on.
func (l *Log) Lead(ctx context.Context, serve func(context.Context, *Lease) error) error {
	if !l.Shared() {
		return serve(ctx, &Lease{log: l})
	}
	// Two processes may have one name, so a random word comes first.
	holder := rand.Text() + " " + ProcessName()
	for ctx.Err() == nil {
		lease := &Lease{log: l, holder: holder}
		if err := lease.acquire(ctx); err != nil {
			return fmt.Errorf("wait for the lease: %w", err)
		}
		if err := lease.hold(ctx, serve); err != nil {
			return err
		}
	}
	return nil
}

func (e *Lease) acquire(ctx context.Context) error {
	for changed := time.Now(); ; {
		holder, revision, err := e.read(ctx)
		if err != nil {
			return err
		}
		if revision != e.revision {
			e.revision, changed = revision, time.Now()
		}
		if holder == "" || holder == e.holder || time.Since(changed) > leaseTime {
			if err := e.write(ctx, e.holder); !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
				return err
			}
		}
		if err := sleep.For(ctx, watchEvery); err != nil {
			return err
		}
	}
}

func (e *Lease) hold(ctx context.Context, serve func(context.Context, *Lease) error) error {
	var term context.Context
	term, e.end = context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for e.Confirm(term) == nil {
			_ = sleep.For(term, renewEvery) // the loop looks at the context
		}
	})
	err := serve(term, e)
	lost := term.Err() != nil && ctx.Err() == nil
	e.end()
	renewing.Wait()
	if lost {
		return nil
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), clusterTimeout)
	defer cancel()
	_ = e.write(parting, "") // or else it runs out
	return err
}

// Confirm returns nil only if NATS has agreed, after the call began, that the lease is still held.
// So a process that was paused finds out before it acts, whatever its clock says.
func (e *Lease) Confirm(ctx context.Context) error {
	if !e.log.Shared() || ctx.Err() != nil {
		return ctx.Err()
	}
	asked := time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	if (e.renewed.Before(asked) && e.renew(ctx) != nil) || time.Since(e.renewed) > trustTime {
		e.end()
		return ErrDeposed
	}
	return ctx.Err()
}

func (e *Lease) renew(ctx context.Context) error {
	// One caller's impatience must not cost everyone the lease.
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), e.renewed.Add(trustTime))
	defer cancel()
	for {
		err := e.write(ctx, e.holder)
		if !errors.Is(err, jetstream.ErrKeyRevisionMismatch) {
			return err
		}
		// The key may have been changed by this very write, if its answer was lost.
		holder, revision, err := e.read(ctx)
		if err != nil || holder != e.holder {
			return ErrDeposed
		}
		e.revision = revision
	}
}

// read takes any replica's answer, so that a standby can count the time during an election. An old
// answer does no harm, since a write holds only for the latest revision.
func (e *Lease) read(ctx context.Context) (holder string, revision uint64, err error) {
	entry, err := ask(ctx, e.log.link, func(ctx context.Context) (jetstream.KeyValueEntry, error) {
		return e.log.shared.Get(ctx, leaseKey)
	})
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return "", 0, nil
	} else if err != nil {
		return "", 0, err
	}
	return string(entry.Value()), entry.Revision(), nil
}

func (e *Lease) write(ctx context.Context, holder string) error {
	var sent time.Time
	revision, err := ask(ctx, e.log.link, func(ctx context.Context) (uint64, error) {
		sent = time.Now()
		return e.log.shared.Update(ctx, leaseKey, []byte(holder), e.revision)
	})
	if err == nil {
		e.revision, e.renewed = revision, sent
	}
	return err
}
