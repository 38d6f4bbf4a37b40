package loop

import (
	"context"
	"errors"

	"github.com/mapek-project/mapek/knowledge"
)

// Collector brings in events from sensors.
type Collector interface {
	// Collect passes events to submit, which is [Live.Submit], until it has no more or the
	// context ends. An error stops the loop. On a NATS cluster it runs while its process has the
	// lease, so it may be called again.
	Collect(ctx context.Context, submit func(context.Context, ...knowledge.Event) error) error
}

// Dispatcher carries out actions.
type Dispatcher interface {
	// Dispatch returns nil once the action has succeeded, and an error, which goes in the log, if
	// it has failed. The context ends when the executor stops waiting, the lease is lost or the
	// loop stops. Calls for different subjects overlap. An action may come again, with the same id.
	// It gives its output, if any, to [SetOutput].
	Dispatch(ctx context.Context, action *knowledge.Action) error
}

// ErrPermanent says, wrapped in a [Dispatcher]'s error, that trying the action again would not help.
var ErrPermanent = errors.New("permanent failure")

// ErrActionEnded is the [context.Cause] with which a [Dispatcher]'s context ends when the loop has given
// the action up, as at its timeout. What the call has begun should then be stopped. With any other cause
// the loop itself is stopping, and the action will come again.
var ErrActionEnded = errors.New("the action has ended")

// Effector is the right to perform some actions, with the means.
type Effector struct {
	knowledge.Effector
	// Dispatcher may be nil. The program then sees started actions through OnRecord, and answers
	// with [Live.Report].
	Dispatcher Dispatcher
}
