package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

// ErrDamaged says that something which the log had stored is missing or unreadable.
var ErrDamaged = errors.New("the log is damaged")

const (
	recoverAdvice = "with the loop stopped, `mapek recover` keeps all that is readable"
	// catchUpPatience is for how long a cluster's new leader may seem to lack what its predecessor had.
	catchUpPatience = 3 * time.Second
)

func damaged(sequence uint64, err error) error {
	return fmt.Errorf("%w at message %d: %w; %s", ErrDamaged, sequence, err, recoverAdvice)
}

func damagef(format string, args ...any) error {
	return fmt.Errorf("%w: %s; %s", ErrDamaged, fmt.Sprintf(format, args...), recoverAdvice)
}

func endsEarly(stream string, last, acknowledged uint64) error {
	return damagef("%s ends at message %d, and had stored %d", stream, last, acknowledged)
}

// stored returns a message that the stream is known to have had.
func (s *shelf) stored(ctx context.Context, sequence uint64, topic string) (*jetstream.RawStreamMsg, error) {
	message, err := s.from(ctx, sequence, topic)
	if message == nil && err == nil && s.replicated() {
		// That may have been the answer of a former leader.
		_, err = s.stateFrom(ctx, sequence)
		if err == nil {
			message, err = s.from(ctx, sequence, topic)
		}
	}
	if err != nil || (message != nil && message.Sequence == sequence) {
		return message, err
	}
	return nil, s.missing(ctx, sequence)
}

// missing returns the error for a message that the stream has had, and does not give.
func (s *shelf) missing(ctx context.Context, sequence uint64) error {
	state, err := s.state(ctx)
	switch {
	case err != nil:
		return err
	case sequence > 0 && state.FirstSeq > sequence:
		return ErrTrimmed
	default:
		return damaged(sequence, errMissing)
	}
}

// state returns the stream's state as its leader has it.
func (s *shelf) state(ctx context.Context) (jetstream.StreamState, error) {
	info, err := s.leadersInfo(ctx)
	if err != nil {
		return jetstream.StreamState{}, err
	}
	return info.State, nil
}

// leadersInfo waits for the stream to have a leader. While there is none, any replica answers, however
// far behind it is.
func (s *shelf) leadersInfo(ctx context.Context) (*jetstream.StreamInfo, error) {
	return ask(ctx, s.link, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		stream, err := s.jetStream.Stream(ctx, s.config.Name)
		if err != nil {
			return nil, err
		}
		info := stream.CachedInfo()
		if info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return nil, nats.ErrNoResponders
		}
		return info, nil
	})
}

// stateFrom is like state, but fails if the stream ends before a sequence that it has acknowledged.
func (s *shelf) stateFrom(ctx context.Context, acknowledged uint64) (jetstream.StreamState, error) {
	var since time.Time
	for {
		state, err := s.state(ctx)
		if err != nil || state.LastSeq >= acknowledged {
			return state, err
		}
		if s.replicated() && since.IsZero() {
			// A leader that has been cut off does not know of its successor, and lacks what that has stored.
			s.scout.awaitMajority(ctx)
			since = time.Now()
		}
		if !s.replicated() || time.Since(since) > catchUpPatience {
			return state, endsEarly(s.config.Name, state.LastSeq, acknowledged)
		}
		if err := sleep.For(ctx, retryPause); err != nil {
			return state, err
		}
	}
}

// checkState fails if the stream has a hole, or ends before a sequence that it has acknowledged.
// Only the oldest messages are ever removed on purpose.
func (s *shelf) checkState(ctx context.Context, acknowledged uint64) (jetstream.StreamState, error) {
	state, err := s.stateFrom(ctx, acknowledged)
	if span := state.LastSeq - state.FirstSeq + 1; err == nil && state.Msgs > 0 && state.Msgs < span {
		err = damagef("%s lacks %d of its messages %d to %d", s.config.Name, span-state.Msgs, state.FirstSeq, state.LastSeq)
	}
	return state, err
}

// checkStreams compares what NATS says of both streams with a receipt. It returns the first sequence of the log.
func (l *Log) checkStreams(ctx context.Context, had receipt) (uint64, error) {
	archive, err := l.archive.checkState(ctx, had.Archived)
	if err != nil {
		return 0, err
	}
	entries, err := l.entries.checkState(ctx, had.Last)
	if err != nil {
		return 0, err
	}
	first := max(entries.FirstSeq, 1)
	lost, err := l.lostItsStart(ctx, first, had)
	if err != nil {
		return 0, err
	}
	if lost {
		return 0, damagef("%s starts at message %d, and had them from %d", l.entries.config.Name, first, had.First)
	}
	l.archive.acknowledge(archive.LastSeq)
	l.entries.acknowledge(entries.LastSeq)
	return first, nil
}

// lostItsStart reports whether a log starts later than a receipt allows. Another process may have
// trimmed it, but only to the place of a snapshot.
func (l *Log) lostItsStart(ctx context.Context, first uint64, had receipt) (bool, error) {
	if had.First == 0 || first <= had.First {
		return false, nil
	}
	origin, err := l.earliest(ctx, Ledger, first-1)
	if errors.Is(err, ErrDamaged) {
		return true, nil
	}
	if err != nil || origin.at.Sequence == first-1 {
		return false, err
	}
	state, err := l.entries.state(ctx)
	return state.FirstSeq == first, err // or else it was trimmed again just now
}

// Check returns [ErrDamaged] if the log lacks anything that it has had. It reads an embedded
// log's files, since the server answers from memory where it can.
func (l *Log) Check(ctx context.Context) error {
	_, err := l.checkStreams(ctx, l.receipts.latest())
	if err != nil || l.embedded == nil || l.embedded.temporary {
		return err
	}
	// Files that are trimmed while they are read can look damaged, but not every time.
	const attempts = 3
	for range attempts {
		err = auditStreams(l.embedded.folder, l.cell, l.receipts.latest())
		if err == nil {
			break
		}
	}
	return err
}
