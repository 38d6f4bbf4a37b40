package loop

import (
	"context"
	"sync"

	"github.com/mapek-project/mapek/monitor"
)

// Counts returns what the monitor has made of the events in the log, those of earlier runs included.
func (l *Live) Counts() monitor.Counts {
	l.counted.mu.Lock()
	defer l.counted.mu.Unlock()
	return l.counted.monitor.Counts()
}

// counted is the monitor's stepper, with a lock under which other goroutines may read its counts.
type counted struct {
	consumer
	mu      sync.Mutex
	monitor *monitor.Monitor
}

func (c *counted) consume(ctx context.Context, next delivery) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.consumer.consume(ctx, next)
}
