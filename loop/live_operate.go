package loop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

// Command logs an operator's order, and returns once it is in the log.
func (l *Live) Command(ctx context.Context, command knowledge.Command) error {
	if command.Order == "" {
		return fmt.Errorf("%w: the command gives no order", ErrInvalid)
	}
	if err := l.progress.alive(ctx); err != nil {
		return err
	}
	return l.intake.append(ctx, &command)
}

// Inspect calls look with the knowledge base as far as this process has read the log. The loop
// waits meanwhile, so look must be quick, and must neither keep the view nor call the loop.
func (l *Live) Inspect(look func(*knowledge.View)) {
	l.ledger.mu.Lock()
	defer l.ledger.mu.Unlock()
	look(l.ledger.view)
}

// Reload replaces the rules, and keeps the state of those that have not changed.
func (l *Live) Reload(ctx context.Context, set *rules.Set) error {
	check := eventCheck(set)
	if err := l.intake.append(ctx, set.Record()); err != nil {
		return err
	}
	l.check.Store(&check)
	return nil
}

// Lag is how far a component is behind the log.
type Lag struct {
	Component string
	// Entries counts the writes to the log that it has yet to read.
	Entries uint64
	// Delay is about how long the oldest of them has waited.
	Delay time.Duration
}

// Lags returns the lag of each component that runs in this process.
func (l *Live) Lags() []Lag {
	l.progress.mu.Lock()
	defer l.progress.mu.Unlock()
	var lags []Lag
	for i, name := range []string{"monitor", "analyzer", "planner", "executor"} {
		lags = append(lags, Lag{Component: name, Entries: l.progress.end - min(l.progress.end, l.progress.read[i+1])})
	}
	return lags
}

// Export writes a recording for [Verify]: the log that is still kept, with the snapshots that it starts from.
func (l *Live) Export(context.Context, io.Writer) error { return fmt.Errorf("export: %w", errors.ErrUnsupported) }

// Verification is what [Verify] found.
type Verification struct {
	// Records counts those read, and Outputs those that a component gave again, byte for byte.
	Records, Outputs uint64
	// Difference is the first, or nil if there is none.
	Difference *Difference
}

// Difference is a place where a component does not say what the recording holds.
type Difference struct {
	Component string
	// Input is the position of the record that it was answering.
	Input uint64
	// Recorded and Computed are the two outputs. One is nil if there is no such output.
	Recorded, Computed *knowledge.Record
}

// Verify steps each component over a recording from [Live.Export], and compares what it says with
// what it said. The rules come from the recording, so options need only name the program's own
// strategies. OnRecord sees the recorded records. An error means that the recording is unusable.
func Verify(context.Context, Options, io.Reader) (Verification, error) {
	return Verification{}, fmt.Errorf("verify: %w", errors.ErrUnsupported)
}
