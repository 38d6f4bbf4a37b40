// Package effectors holds the built-in ways to carry an action to the outside, which
// docs/reference/effectors.md describes.
package effectors

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// The pause before an unanswered call is repeated doubles from the first to the longest.
const (
	firstPause   = 250 * time.Millisecond
	longestPause = 8 * time.Second
)

// New returns an effector's dispatcher, which needs no running loop and no closing. It checks that
// the secrets, files and programs are there, and calls nothing yet.
//
// An unanswered call is repeated until the context ends, so give that a deadline. An error that is
// [loop.ErrPermanent] is not worth another attempt.
func New(effector config.Effector, logger zerolog.Logger) (loop.Dispatcher, error) {
	d := &dispatcher{timeout: effector.Timeout, logger: logger.With().Str("effector", effector.Name).Logger()}
	var err error
	switch means := effector.Means.(type) {
	case config.Webhook:
		d.call, err = newWebhook(means)
	case config.Request:
		d.call, err = newRequest(means)
	case config.Command:
		d.call, err = newCommand(means)
	case config.SSH:
		d.call, err = newSSH(means)
	case config.Observer:
		d.call = func(context.Context, *knowledge.Action) error {
			return connector.Refuse("its effector can only observe")
		}
	default:
		err = errors.New("it has no means to act")
	}
	if err != nil {
		return nil, fmt.Errorf("effector %q: %w", effector.Name, err)
	}
	return d, nil
}

// call makes one attempt to deliver an action.
type call func(context.Context, *knowledge.Action) error

// unansweredError is neither success nor failure, and the call can safely be made again.
type unansweredError struct{ error }

type dispatcher struct {
	call    call
	timeout time.Duration
	logger  zerolog.Logger
}

func (d *dispatcher) Dispatch(ctx context.Context, action *knowledge.Action) error {
	overdue := fmt.Errorf("no answer within %v", d.timeout)
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		limited, cancel := context.WithTimeoutCause(ctx, d.timeout, overdue)
		err := d.call(limited, action)
		cancel()
		if err != nil && ctx.Err() != nil {
			break
		}
		if _, unanswered := errors.AsType[unansweredError](err); !unanswered {
			return err
		}
		d.logger.Warn().Err(err).Str("id", string(action.ID)).Stringer("again_in", pause).Msg("no answer from the effector")
		_ = sleep.For(ctx, pause) // the loop looks at the context
	}
	return ctx.Err()
}
