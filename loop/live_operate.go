package loop

import (
	"context"
	"fmt"
	"time"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

// Command logs an operator's order, and returns once it is in the log.
func (l *Live) Command(ctx context.Context, command knowledge.Command) error {
	if command.Order == "" {
		return fmt.Errorf("%w: the command gives no order", ErrInvalid)
	}
	damage := l.damage.Load()
	unhalts := command.Order == knowledge.OrderResume || command.Order == knowledge.OrderPauseShrinking
	if damage != nil && unhalts {
		return fmt.Errorf("%w: %w", ErrInvalid, *damage)
	}
	command.Soft = command.Order == knowledge.OrderWakeAll && damage == nil
	command.Outdated = false
	command.Sequence = 0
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

// Counts returns what the monitor has made of the events in the log, and the rules' trouble, those
// of earlier runs included. It leaves out a component that runs in another process.
func (l *Live) Counts() (counts monitor.Counts) {
	for _, s := range l.steppers {
		if s.name == "monitor" || s.name == "analyzer" { // a long round of the planner must not hold this up
			s.mu.Lock()
			s.count(&counts)
			s.mu.Unlock()
		}
	}
	return counts
}

// Unreachable returns for how long the log's NATS cluster has not answered, once that is over 5 s, and
// otherwise 0. The loop meanwhile takes no events and sends no actions, and its lags mean nothing.
func (l *Live) Unreachable() time.Duration { return l.log.Unreachable() }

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
	lags := make([]Lag, len(l.steppers))
	for i, s := range l.steppers {
		lags[i].Component = s.name
		lags[i].Entries, lags[i].Delay = l.progress.behind(s.reader.place)
	}
	return lags
}
