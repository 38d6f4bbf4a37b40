package loop

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/bus"
)

// A reader takes a snapshot when reading the log again from its last would cost this much.
const (
	replayBytes   = 16 << 20
	replayEntries = 10_000
	replayTime    = time.Second
	// replaySpan lets a quiet log be trimmed by age.
	replaySpan = time.Hour

	// largeSnapshot is the size from which the readers take turns, since storing one takes memory for its copies.
	largeSnapshot = 4 << 20

	trimEvery = 10 * time.Second
)

// saver keeps a reader's place and its snapshots.
type saver struct {
	live   *Live
	name   string
	at     bus.Cursor
	replay replayCost
	// size and effort are those of the last snapshot. A large state is saved less often, or saving
	// it would take more than all other work.
	size   int
	effort time.Duration

	// storing is held while a snapshot is stored. It guards saved, the sequence of the last one's place.
	storing sync.Mutex
	saved   uint64
}

type replayCost struct {
	bytes, entries int
	busy           time.Duration
	first, last    time.Time
}

// newSaver passes the reader's last snapshot, if it has one, to restore.
func (l *Live) newSaver(ctx context.Context, name string, restore func([]byte) error) (*saver, error) {
	snapshot, err := l.log.Latest(ctx, name)
	if err == nil && snapshot.State != nil {
		err = restore(snapshot.State)
	}
	if err != nil {
		return nil, fmt.Errorf("restore the %s: %w", name, err)
	}
	return &saver{live: l, name: name, at: snapshot.At, saved: snapshot.At.Sequence, size: len(snapshot.State)}, nil
}

func (s *saver) pass(next *delivery, busy time.Duration) {
	s.at = next.End
	if len(next.records) == 0 {
		return // or one snapshot would lead to the next
	}
	cost := &s.replay
	if cost.entries == 0 {
		cost.first = next.Stored
	}
	cost.bytes, cost.entries, cost.busy, cost.last = cost.bytes+next.Size, cost.entries+1, cost.busy+busy, next.Stored
}

// due reports whether a snapshot is worth taking. At the last chance any news is, unless the log is temporary.
func (s *saver) due(last bool) bool {
	options, cost := &s.live.options, s.replay
	if last {
		return cost.entries > 0 && (options.DataDir != "" || options.NATS.URL != "")
	}
	if s.size >= largeSnapshot && s.live.savesUnderWay.Load() > 0 {
		return false
	}
	// The log is trimmed from one snapshot to another, so those steps must be small beside its limits.
	return int64(cost.bytes) >= min(int64(max(replayBytes, 2*s.size)), options.Retention.LogBytes/4) || cost.entries >= replayEntries ||
		cost.busy >= max(replayTime, 4*s.effort) ||
		cost.last.Sub(cost.first) > min(replaySpan, options.Retention.LogAge/4)
}

// save returns once it has the state, and stores that while the reader goes on. It only warns if
// it fails: the log still holds everything, and the next start takes longer.
func (s *saver) save(ctx context.Context, last bool, state func(io.Writer) error) {
	s.storing.Lock()
	if last {
		s.saved = s.at.Sequence // so that it stands back only for a snapshot that is as recent
	}
	taken, release := context.WithCancel(context.WithoutCancel(ctx))
	s.live.savesUnderWay.Add(1)
	s.live.goroutines.Go(func() {
		defer s.live.savesUnderWay.Add(-1)
		defer s.storing.Unlock()
		defer release()
		var err error
		s.saved, err = s.live.log.Save(ctx, s.name, s.saved, s.at, func(to io.Writer) error {
			defer release()
			began := time.Now()
			counted := &countingWriter{Writer: to}
			err := state(counted)
			s.size = counted.bytes
			s.effort = time.Since(began)
			return err
		})
		if err != nil {
			s.live.options.Logger.Warn().Str("component", s.name).Err(err).Msg("took no snapshot")
		}
		s.live.askForTrim()
	})
	<-taken.Done()
	s.replay = replayCost{}
}

type countingWriter struct {
	io.Writer
	bytes int
}

func (w *countingWriter) Write(text []byte) (int, error) {
	w.bytes += len(text)
	return w.Writer.Write(text)
}

func (l *Live) askForTrim() {
	select {
	case l.trimNow <- struct{}{}:
	default:
	}
}

// keepTrimmed also learns where the log ends, which shows the lag of a process that is far behind.
func (l *Live) keepTrimmed(ctx context.Context) error {
	retention, warned := l.options.Retention, false
	for {
		err := l.noteDamage(l.log.Trim(ctx, l.components, retention.LogAge, retention.LogBytes))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := l.pauseIfDamaged(ctx); err != nil {
			return err
		}
		if err != nil && !warned {
			l.options.Logger.Warn().Err(err).Msg("the log was not trimmed")
		}
		warned = err != nil
		if end, err := l.log.End(ctx); err == nil {
			l.progress.appended(end)
		}
		select {
		case <-l.trimNow:
		case <-time.After(trimEvery):
		case <-ctx.Done():
		}
	}
}
