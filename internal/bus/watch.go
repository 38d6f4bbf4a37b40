package bus

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

// leastSilence is longer than the pause between two probes, with a request that has to be repeated.
const leastSilence = 5 * time.Second

// watch is what the latest probe of a cluster that succeeded has found.
type watch struct {
	mu sync.Mutex
	// answered is when it ended. It is zero for a log that is not watched.
	answered time.Time
	// holder is the value of the lease's key, or empty if the lease has run out.
	holder string
	// revision is that of the key, and changed when it was first seen.
	revision uint64
	changed  time.Time
}

// Watch probes the log's cluster until the context ends, for [Log.Unreachable] and [Log.LeaseHolder]. An idle
// loop appends nothing, so without it an outage would look like a quiet hour.
func (l *Log) Watch(ctx context.Context) error {
	l.watch.note(time.Now(), "", 0)
	for {
		holder, revision, err := l.probe(ctx)
		if err == nil {
			l.watch.note(time.Now(), string(holder), revision)
		}
		if err := sleep.For(ctx, probeEvery); err != nil {
			return err
		}
	}
}

// probe returns the lease's key once a write has succeeded, since only that proves a majority. It also waits
// for the entries to have a leader, as they may lie on other servers than the bucket.
func (l *Log) probe(ctx context.Context) (holder []byte, revision uint64, err error) {
	err = l.writeShared(ctx, probeKey, nil)
	if err != nil && !errors.Is(err, ErrFull) { // a lack of room is an answer, and is reported apart
		return nil, 0, err
	}
	if _, err := l.entries.state(ctx); err != nil {
		return nil, 0, err
	}
	return l.readShared(ctx, leaseKey)
}

func (w *watch) note(now time.Time, holder string, revision uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if revision != w.revision {
		w.revision = revision
		w.changed = now
	}
	w.answered = now
	w.holder = holder
	if now.Sub(w.changed) > leaseTime {
		w.holder = ""
	}
}

// Unreachable returns the time since a watched log's cluster last answered, or 0 if it has done so lately.
func (l *Log) Unreachable() time.Duration {
	l.watch.mu.Lock()
	defer l.watch.mu.Unlock()
	silence := time.Since(l.watch.answered)
	if l.watch.answered.IsZero() || silence <= leastSilence {
		return 0
	}
	return silence
}

// LeaseHolder returns the [ProcessName] of the holder that the latest probe found, or "" if there was none.
func (l *Log) LeaseHolder() string {
	l.watch.mu.Lock()
	defer l.watch.mu.Unlock()
	_, name, named := strings.Cut(l.watch.holder, " ")
	if !named && l.watch.holder != "" {
		return "a process that gives no name"
	}
	return name
}
