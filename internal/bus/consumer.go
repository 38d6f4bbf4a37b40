package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// prefetch bounds the bytes that a reader holds ahead of its caller.
	prefetch = 4 << 20
	// tidyTime bounds the wait for a request that only tidies up.
	tidyTime = 250 * time.Millisecond
)

// consumer has NATS send a shelf's messages in order. It takes every subject, because order holds
// within a subscription only.
type consumer struct {
	shelf    *shelf
	name     string
	messages jetstream.MessagesContext
	// epoch is that in which it was made. In a later one, its server may be gone.
	epoch *epoch
	// caughtUp says that it has passed the messages which were polled for while it was being made.
	caughtUp bool
}

// subscribe returns a consumer that starts at a sequence. If NATS refuses, it warns and returns nil.
func (s *shelf) subscribe(ctx context.Context, sequence uint64) *consumer {
	ctx, cancel := context.WithTimeout(ctx, s.timeout+time.Second)
	defer cancel()
	made, err := ask(ctx, s.link, func(ctx context.Context) (jetstream.Consumer, error) {
		return s.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
			DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: sequence,
			AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
		})
	})
	var messages jetstream.MessagesContext
	if err == nil {
		messages, err = made.Messages(
			jetstream.PullMaxBytes(prefetch), jetstream.PullExpiry(time.Minute), jetstream.PullHeartbeat(s.timeout/2))
	}
	if err != nil {
		if !errors.Is(err, context.Canceled) {
			s.logger.Warn().Err(err).Msg("cannot follow the log")
		}
		<-ctx.Done() // so that a refusal is not repeated at full speed
		return nil
	}
	return &consumer{shelf: s, name: made.CachedInfo().Name, messages: messages, epoch: s.epoch.Load()}
}

// receive fails if another message comes, or none for a while, or the epoch ends.
func (c *consumer) receive(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := c.epoch.within(ctx, c.shelf.timeout+time.Second)
	defer cancel()
	for {
		message, err := c.messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return nil, err
		}
		metadata, err := message.Metadata()
		switch {
		case err != nil:
			return nil, err
		case metadata.Sequence.Stream == sequence:
			c.caughtUp = true
			return &jetstream.RawStreamMsg{
				Subject: message.Subject(), Sequence: sequence, Header: message.Headers(), Data: message.Data(),
				Time: metadata.Timestamp,
			}, nil
		case metadata.Sequence.Stream > sequence || c.caughtUp:
			return nil, errMissing
		}
	}
}

// close deletes the consumer, if there is one, because a stream may have only so many. If that fails,
// the server drops it after an idle minute.
func (c *consumer) close(ctx context.Context) {
	if c == nil {
		return
	}
	c.messages.Stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
	defer cancel()
	_ = c.shelf.stream.DeleteConsumer(ctx, c.name)
}
