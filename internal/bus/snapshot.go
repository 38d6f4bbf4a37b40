package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/nats-io/nats.go/jetstream"
)

// Ledger names the snapshots of what the log itself says. The log is trimmed only to the place of
// one, so that they also tell where it starts.
const Ledger = "ledger"

const cursorKey = "Mapek-Cursor"

// Snapshot is a reader's state at a place. The zero Snapshot is that of a reader that has read nothing.
type Snapshot struct {
	At    Cursor
	State []byte
}

// filed is a snapshot whose state has not been read. Its message is nil if there is no such snapshot.
type filed struct {
	at      Cursor
	message *jetstream.RawStreamMsg
}

func asFiled(message *jetstream.RawStreamMsg, err error) (filed, error) {
	if message == nil {
		return filed{}, err
	}
	at, err := readHeader[Cursor](message, cursorKey)
	return filed{at, message}, err
}

func (f filed) sequence() uint64 {
	if f.message == nil {
		return 0
	}
	return f.message.Sequence
}

func (l *Log) latest(ctx context.Context, name string) (filed, error) {
	return asFiled(l.entries.last(ctx, snapshotTopic+name))
}

// Save stores a snapshot, unless another copy of its reader has stored one of a place beyond the
// sequence since. It returns the sequence of the latest one's place.
func (l *Log) Save(
	ctx context.Context,
	name string,
	since uint64,
	at Cursor,
	state func(io.Writer) error,
) (uint64, error) {
	latest, err := l.latest(ctx, name)
	if err != nil || latest.at.Sequence > min(since, at.Sequence-1) {
		return max(since, latest.at.Sequence), err
	}
	var text compressor
	if err := state(&text); err != nil {
		return since, err
	}
	block, err := text.finish()
	if err != nil {
		return since, err
	}
	followsLatest := jetstream.WithExpectLastSequencePerSubject(latest.sequence())
	_, err = l.entries.putBlock(ctx, snapshotTopic+name, cursorKey, at, block, followsLatest)
	if err != nil && !errors.Is(err, ErrOvertaken) {
		return since, fmt.Errorf("store a snapshot: %w", err)
	}
	return at.Sequence, nil
}

// Latest returns a reader's last snapshot.
func (l *Log) Latest(ctx context.Context, name string) (Snapshot, error) {
	latest, err := l.latest(ctx, name)
	if err != nil {
		return Snapshot{}, err
	}
	return l.withState(ctx, latest)
}

// Earliest returns the first snapshot from which a reader could go on in a log that starts at origin.
func (l *Log) Earliest(ctx context.Context, name string, origin Cursor) (Snapshot, error) {
	earliest, err := l.earliest(ctx, name, origin.Sequence)
	if err != nil {
		return Snapshot{}, err
	}
	return l.withState(ctx, earliest)
}

// Origin returns the place where the log that is still kept starts.
func (l *Log) Origin(ctx context.Context) (Cursor, error) {
	info, err := l.entries.info(ctx)
	if err != nil {
		return Cursor{}, fmt.Errorf("find the start of the log: %w", err)
	}
	earliest, err := l.earliest(ctx, Ledger, max(info.State.FirstSeq, 1)-1)
	return earliest.at, err
}

// UnbrokenOrigin is like [Log.Origin], but gives a place from which no record was lost to damage,
// and from which each of the readers has a snapshot to go on. broken says that this is a later one.
func (l *Log) UnbrokenOrigin(ctx context.Context, readers []string) (origin Cursor, broken bool, err error) {
	lost, err := l.LastLoss(ctx)
	if err != nil {
		return Cursor{}, false, err
	}
	origin, err = l.Origin(ctx)
	if err != nil || lost <= origin.Sequence {
		return origin, false, err
	}
	// Readers save at places of their own, so the log is needed from the first of them.
	for i, name := range readers {
		snapshot, err := l.earliest(ctx, name, lost)
		if err != nil {
			return Cursor{}, true, err
		}
		if i == 0 || snapshot.at.Sequence < origin.Sequence {
			origin = snapshot.at
		}
	}
	return origin, true, nil
}

func (l *Log) earliest(ctx context.Context, name string, origin uint64) (filed, error) {
	if origin == 0 {
		return filed{}, nil
	}
	for snapshot, err := range l.snapshots(ctx, name, origin) {
		if err != nil || snapshot.at.Sequence >= origin {
			return snapshot, err
		}
	}
	return filed{}, damaged(origin+1, fmt.Errorf("it starts here, and has no snapshot of the %s to start from", name))
}

// snapshots yields those of a reader that were stored after a sequence.
func (l *Log) snapshots(ctx context.Context, name string, after uint64) iter.Seq2[filed, error] {
	return func(yield func(filed, error) bool) {
		for {
			snapshot, err := asFiled(l.entries.from(ctx, after+1, snapshotTopic+name))
			if (snapshot.message == nil && err == nil) || !yield(snapshot, err) || err != nil {
				return
			}
			after = snapshot.sequence()
		}
	}
}

func (l *Log) withState(ctx context.Context, snapshot filed) (Snapshot, error) {
	if snapshot.message == nil {
		return Snapshot{}, nil
	}
	state, err := l.entries.text(ctx, snapshot.message)
	return Snapshot{snapshot.at, state}, err
}
