package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Trim archives the decisions before the ledger's last snapshot, and drops the oldest part of the
// log if that is beyond an age or a size. It keeps whatever follows
// the last snapshot of any of the readers.
func (l *Log) Trim(ctx context.Context, readers []string, age time.Duration, bytes int64) error {
	origin, err := l.Origin(ctx)
	if err != nil {
		return err
	}
	ledger, err := l.latest(ctx, Ledger)
	if err != nil {
		return err
	}
	needed := ledger.at.Sequence
	for _, name := range readers {
		latest, err := l.latest(ctx, name)
		if err != nil {
			return err
		}
		needed = min(needed, latest.at.Sequence)
	}
	switch err := l.archiveUpTo(ctx, origin, ledger.at); {
	case errors.Is(err, ErrOvertaken), errors.Is(err, ErrTrimmed):
		return nil // another process is at it
	case err != nil:
		return err
	}
	if err := l.dropOldest(ctx, readers, origin, needed, time.Now().Add(-age), bytes); err != nil {
		return fmt.Errorf("trim the log: %w", err)
	}
	info, err := l.entries.info(ctx)
	if err == nil {
		l.overgrown.Store(
			info.State.Bytes > uint64(2*bytes) && info.State.LastSeq-needed > info.State.Msgs/2 && needed < ledger.at.Sequence,
		)
	}
	return err
}

func (l *Log) dropOldest(
	ctx context.Context, readers []string, origin Cursor, needed uint64, expired time.Time, bytes int64,
) error {
	info, err := l.entries.info(ctx)
	if err != nil {
		return err
	}
	// The stream does not say where its bytes lie, so messages are taken to be of one size.
	state := info.State
	surplus := uint64(float64(state.Msgs) * max(0, 1-float64(bytes)/float64(max(state.Bytes, 1))))
	cut := origin.Sequence
	for snapshot, err := range l.snapshots(ctx, Ledger, origin.Sequence) {
		if err != nil {
			return err
		}
		if snapshot.at.Sequence > needed || (cut >= origin.Sequence+surplus && snapshot.message.Time.After(expired)) {
			break
		}
		splits, err := l.splitsEntry(ctx, readers, snapshot.at.Sequence)
		if err != nil {
			return err
		}
		if !splits {
			cut = max(cut, snapshot.at.Sequence)
		}
	}
	if cut == origin.Sequence {
		return nil
	}
	return l.unlessHeld(ctx, state.Bytes > uint64(2*bytes), func() error { return l.dropThrough(ctx, cut) })
}

func (l *Log) dropThrough(ctx context.Context, cut uint64) error {
	// The receipt goes first, or a crash would leave a log that seems to have lost its start.
	l.receipts.update(func(r *receipt) { r.First = max(r.First, cut+1) })
	if err := l.receipts.sync(); err != nil {
		return err
	}
	_, err := ask(ctx, l.link, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, l.entries.stream.Purge(ctx, jetstream.WithPurgeSequence(cut+1))
	})
	return err
}

// splitsEntry reports whether a large entry after a sequence has its first piece before it.
func (l *Log) splitsEntry(ctx context.Context, writers []string, sequence uint64) (bool, error) {
	for _, writer := range append([]string{Intake}, writers...) {
		next, err := l.entries.from(ctx, sequence+1, entryTopic+writer)
		if err != nil {
			return false, err
		}
		if next == nil {
			continue
		}
		if parts := partsOf(next); len(parts) > 0 && parts[0] <= sequence {
			return true, nil
		}
	}
	return false, nil
}
