package site

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/connector"
	"github.com/mapek-project/mapek/internal/duration"
)

// unnoticedFor is how long a scheduler may go on showing a node as up after it was told to shut down.
const unnoticedFor = 5 * time.Minute

// cuts remembers the power cuts that failed but may have worked, as when a shutdown ends the
// connection that asked for it. Were such a node uncordoned, it could go down with new work on it.
type cuts struct {
	// unsureUntil holds a [time.Time] by host.
	unsureUntil sync.Map
}

// try sends a power_off. The doubt begins first, since the executor may give up before the answer.
func (c *cuts) try(ctx context.Context, host string, send func(context.Context) error) error {
	earlier, doubted := c.unsureUntil.Swap(host, time.Now().Add(unnoticedFor))
	err := send(ctx)
	switch unsent := errors.Is(err, connector.ErrUnsent); {
	case unsent && doubted:
		c.unsureUntil.Store(host, earlier)
	case unsent || err == nil:
		c.forget(host)
	default:
		c.unsureUntil.Store(host, time.Now().Add(unnoticedFor))
	}
	return err
}

func (c *cuts) forget(host string) { c.unsureUntil.Delete(host) }

// check returns why a node must keep its cordon for now, or nil.
func (c *cuts) check(host string) error {
	if until, doubted := c.unsureUntil.Load(host); doubted && time.Now().Before(until.(time.Time)) {
		return fmt.Errorf("%s may be shutting down though its power_off failed, so it stays cordoned for %s after that", host, duration.Format(unnoticedFor))
	}
	c.forget(host)
	return nil
}
