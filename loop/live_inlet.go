package loop

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

var errTooLarge = fmt.Errorf("the message is larger than the limit of %d bytes: send the events in several",
	bus.MaxEventBytes)

// eventMessage is a message from NATS with its events, or with what is wrong with it.
type eventMessage struct {
	bus.Request
	events []knowledge.Event
	err    error
}

// takeEvents stores the events that are sent over NATS, in their order, until the context ends.
// The messages that have arrived during a write share the next one.
func (l *Live) takeEvents(ctx context.Context, inlet *bus.Inlet) error {
	logger := l.options.Logger.Sample(&zerolog.BurstSampler{Burst: 5, Period: time.Minute})
	for {
		requests, err := inlet.Take(ctx)
		if err != nil {
			return unlessStopping(ctx, fmt.Errorf("events from NATS: %w", err))
		}
		messages := make([]eventMessage, len(requests))
		for i, request := range requests {
			messages[i].Request = request
			messages[i].events, messages[i].err = l.readEvents(request)
		}
		l.storeMessages(ctx, messages)
		for _, message := range messages {
			if message.err == nil {
				message.Accept(len(message.events))
				continue
			}
			message.Refuse(statusOfRefusal(message.err), message.err)
			if !message.Awaited() {
				logger.Warn().Err(message.err).Msg("events from NATS are not stored, and their sender awaits no reply")
			}
		}
	}
}

func (l *Live) readEvents(request bus.Request) ([]knowledge.Event, error) {
	if len(request.Body) > bus.MaxEventBytes {
		return nil, errTooLarge
	}
	batch, err := events.ReadHTTP(request.Header, request.Body)
	if err != nil {
		return nil, err
	}
	return batch, l.checkEvents(batch)
}

// storeMessages stores the events of the messages that have no error. If the write fails, each gets that error.
func (l *Live) storeMessages(ctx context.Context, messages []eventMessage) {
	var batch []knowledge.Event
	for _, message := range messages {
		if message.err == nil {
			batch = append(batch, message.events...)
		}
	}
	err := l.storeEvents(ctx, batch)
	if errors.Is(err, ErrInvalid) && len(messages) > 1 {
		// The log itself cannot take some event, which must not cost other senders theirs.
		for i := range messages {
			l.storeMessages(ctx, messages[i:i+1])
		}
		return
	}
	if err == nil && l.options.OnNATSEvents != nil {
		l.options.OnNATSEvents(len(batch))
	}
	for i := range messages {
		if messages[i].err == nil {
			messages[i].err = err
		}
	}
}

// statusOfRefusal returns the status that HTTP would have.
func statusOfRefusal(err error) int {
	switch {
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, events.ErrMediaType):
		return http.StatusUnsupportedMediaType
	case errors.Is(err, ErrBusy):
		return http.StatusTooManyRequests
	case isTemporary(err), errors.Is(err, ErrStopped), errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}
