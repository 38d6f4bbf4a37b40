package loop

import (
	"context"
	"errors"
	"sync"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/knowledge"
)

// maxUnpublished bounds the decisions that wait in memory. Any more are read from the log again.
const maxUnpublished = 10_000

// publisher sends decisions out on NATS in log order, for one term of the lease. The loop never waits for it.
type publisher struct {
	live *Live
	// sent is the position of the last decision sent, and marked that of the last known to have arrived.
	sent, marked uint64
	wake         chan struct{}

	mu      sync.Mutex
	waiting []knowledge.Record
	// behind says that decisions are missing from waiting.
	behind bool
}

func newPublisher(live *Live) *publisher {
	return &publisher{live: live, wake: make(chan struct{}, 1), behind: true}
}

// note queues the decisions among some records.
func (p *publisher) note(records []knowledge.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, record := range records {
		if _, decides := record.Decision(); !decides {
			continue
		}
		if len(p.waiting) == maxUnpublished {
			p.waiting = nil
			p.behind = true
		}
		p.waiting = append(p.waiting, record)
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (p *publisher) take() (waiting []knowledge.Record, behind bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, behind = p.waiting, p.behind
	p.waiting = nil
	p.behind = false
	return waiting, behind
}

// run publishes until the context ends. It goes on from where the last holder of the lease stopped,
// or else from where the log ended when this process opened it.
func (p *publisher) run(ctx context.Context) error {
	if err := p.resume(ctx); err != nil {
		return unlessStopping(ctx, err)
	}
	for failed := false; ; {
		err := p.round(ctx, failed)
		if err != nil && !failed && ctx.Err() == nil {
			p.live.options.Logger.Warn().Err(err).Msg("waiting to publish decisions")
		}
		failed = err != nil
		if failed {
			_ = sleep.For(ctx, retryEvery) // the context is looked at below
		} else {
			select {
			case <-p.wake:
			case <-ctx.Done():
			}
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being told to stop is no failure
		}
	}
}

func (p *publisher) resume(ctx context.Context) error {
	position, known, err := p.live.public.Published(ctx)
	if err != nil {
		return err
	}
	// A mark beyond the log's end is from before a restore.
	if !known || position > p.live.followedTo.Load() {
		position = p.live.openedAt.Load()
		err = p.live.intake.retry(ctx, func() error { return p.mark(ctx, position) })
	}
	p.sent = position
	p.marked = position
	return err
}

// round sends what has been decided since the last round.
func (p *publisher) round(ctx context.Context, afterFailure bool) error {
	reconnections := p.live.public.Reconnections()
	waiting, behind := p.take()
	if afterFailure {
		p.sent = p.marked
	}
	if behind || afterFailure {
		if err := p.sendFromLog(ctx); err != nil {
			return err
		}
	}
	for _, record := range waiting {
		if err := p.send(record); err != nil {
			return err
		}
	}
	if p.sent == p.marked {
		return nil
	}
	if p.live.log.Shared() {
		if err := p.live.public.Flush(p.live.finishing); err != nil {
			return err
		}
	}
	if p.live.public.Reconnections() != reconnections {
		return errors.New("the connection broke meanwhile")
	}
	p.marked = p.sent
	_ = p.mark(ctx, p.sent) // an old mark only has the next holder of the lease send some again
	return nil
}

// mark stores the position up to which decisions have been published. It goes on while the loop stops, so that
// the next start sends nothing twice.
func (p *publisher) mark(ctx context.Context, position uint64) error {
	const timeout = 4 * retryEvery
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	return p.live.public.MarkPublished(ctx, position)
}

func (p *publisher) sendFromLog(ctx context.Context) error {
	for record, err := range p.live.Decisions(ctx, p.sent) {
		if err == nil {
			err = p.send(record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) send(record knowledge.Record) error {
	if record.Position <= p.sent {
		return nil
	}
	if err := p.live.public.Publish(record); err != nil {
		return err
	}
	p.sent = record.Position
	return nil
}
