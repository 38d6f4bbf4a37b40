package loop

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// maxBacklog bounds the bytes that have come in but not reached the readers.
	maxBacklog = 32 << 20
	// roomWait is how long a submission waits for the backlog to shrink.
	roomWait = time.Second
)

// progress is how far the parts of a live loop have got, for whoever must wait on them.
type progress struct {
	stopped <-chan struct{}

	mu sync.Mutex
	// changed, if anyone is waiting, is closed at the next change.
	changed chan struct{}
	// end is the sequence of the last entry appended, and read that of each reader's last. A reader
	// appends its answers before it advances, so the loop is at rest when all have reached the end.
	end     uint64
	read    []uint64
	due     map[string]time.Time
	backlog int
}

func newProgress(end uint64, stopped <-chan struct{}) *progress {
	return &progress{stopped: stopped, end: end, due: map[string]time.Time{}}
}

func (p *progress) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

// await returns once the condition holds. It calls it under the lock, after every change.
func (p *progress) await(ctx context.Context, condition func() bool) error {
	for {
		if err := p.alive(ctx); err != nil {
			return err
		}
		p.mu.Lock()
		if condition() {
			p.mu.Unlock()
			return nil
		}
		if p.changed == nil {
			p.changed = make(chan struct{})
		}
		changed := p.changed
		p.mu.Unlock()
		select {
		case <-changed:
		case <-p.stopped:
		case <-ctx.Done():
		}
	}
}

// alive returns an error if the context has ended or the loop has stopped.
func (p *progress) alive(ctx context.Context) error {
	select {
	case <-p.stopped:
		if ctx.Err() == nil {
			return ErrStopped
		}
	default:
	}
	return ctx.Err()
}

// addReader returns the function by which a new reader advances.
func (p *progress) addReader() func(sequence uint64) {
	var index int
	p.update(func() { index, p.read = len(p.read), append(p.read, 0) })
	return func(sequence uint64) { p.update(func() { p.read[index] = sequence }) }
}

func (p *progress) appended(sequence uint64) { p.update(func() { p.end = max(p.end, sequence) }) }

func (p *progress) addBacklog(bytes int) { p.update(func() { p.backlog += bytes }) }

func (p *progress) setDue(component string, due time.Time, ok bool) {
	p.update(func() {
		delete(p.due, component)
		if ok {
			p.due[component] = due
		}
	})
}

func (p *progress) settle(ctx context.Context) error {
	return p.await(ctx, func() bool { return slices.Min(p.read) >= p.end })
}

// catchUp waits for the readers to reach the log's present end, however it grows meanwhile.
func (p *progress) catchUp(ctx context.Context) error {
	p.mu.Lock()
	end := p.end
	p.mu.Unlock()
	return p.await(ctx, func() bool { return slices.Min(p.read) >= end })
}

func (p *progress) awaitRoom(ctx context.Context) error {
	patience, cancel := context.WithTimeout(ctx, roomWait)
	defer cancel()
	if p.await(patience, func() bool { return p.backlog < maxBacklog }) == nil {
		return nil
	}
	if err := p.alive(ctx); err != nil {
		return err
	}
	return ErrBusy
}

// awaitDue returns once a component has something due by the clock.
func (p *progress) awaitDue(ctx context.Context, clock func() time.Time) error {
	// A timer does not notice when the wall clock is set, so it is never trusted for long.
	const longestSleep = 10 * time.Second
	alarm := time.AfterFunc(longestSleep, func() { p.update(func() {}) })
	defer alarm.Stop()
	return p.await(ctx, func() bool {
		if len(p.due) == 0 {
			alarm.Stop()
			return false
		}
		now, sleep := clock(), longestSleep
		for _, due := range p.due {
			sleep = min(sleep, due.Sub(now))
		}
		alarm.Reset(sleep)
		return sleep <= 0
	})
}
