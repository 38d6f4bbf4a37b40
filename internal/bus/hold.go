package bus

import (
	"context"
	"sync"
	"time"
)

const (
	// holdKey names, in a cluster's bucket, the time until which a backup needs the log untrimmed.
	holdKey = "untrimmed-until"
	// A hold runs out by itself, so that a backup which has died or stalled cannot let the log grow.
	holdLife, holdRenewal = 30 * time.Second, 10 * time.Second
)

// trimHold keeps the start of a log in place while a backup copies it.
type trimHold struct {
	// mu is held during a trim too, so that none is half done when a hold begins.
	mu    sync.Mutex
	until time.Time
}

// holdTrimming keeps every process from trimming the log for [holdLife]. Call it again and again while that
// is needed, which is cheap.
func (l *Log) holdTrimming(ctx context.Context) error {
	l.hold.mu.Lock()
	defer l.hold.mu.Unlock()
	until := time.Now().Add(holdLife)
	if until.Sub(l.hold.until) < holdRenewal {
		return nil
	}
	if l.Shared() {
		text := []byte(until.UTC().Format(time.RFC3339))
		if err := l.writeShared(ctx, holdKey, text); err != nil {
			return err
		}
	}
	l.hold.until = until
	return nil
}

// unlessHeld calls trim, unless a backup holds the log. A log that has grown to twice its limit is trimmed
// all the same, since a full disk would be worse than a failed backup.
func (l *Log) unlessHeld(ctx context.Context, overgrown bool, trim func() error) error {
	l.hold.mu.Lock()
	defer l.hold.mu.Unlock()
	held := time.Now().Before(l.hold.until)
	if !held && l.Shared() {
		text, _, err := l.readShared(ctx, holdKey)
		if err != nil {
			return err
		}
		until, _ := time.Parse(time.RFC3339, string(text)) // no time is no hold
		held = time.Now().Before(until)
	}
	if held && !overgrown {
		return nil
	}
	return trim()
}
