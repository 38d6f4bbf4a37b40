package sensors

import (
	"context"
	"errors"
	"time"

	"github.com/mapek-project/mapek/knowledge"
)

// ErrNothingToRead is from a turn that had to wait for another sensor. Its own is then neither up nor down.
var ErrNothingToRead = errors.New("there is nothing to read yet")

// Follower is a sensor that reports only changes, so none of its events may be lost.
type Follower struct {
	Name  string
	Every time.Duration
	// Nudges brings a turn forward.
	Nudges <-chan struct{}
	// Turn passes what is new to submit, which waits for room in the loop.
	Turn func(ctx context.Context, submit func([]knowledge.Event) error) error
	// Rest is called when the turns end. They may begin again, after another process has had its own.
	Rest func()
}

func (f Follower) turn(ctx context.Context, out *outlet) error {
	return f.Turn(ctx, func(events []knowledge.Event) error { return out.patient().submit(ctx, events) })
}

// Close implements [io.Closer].
func (f Follower) Close() error {
	f.Rest()
	return nil
}
