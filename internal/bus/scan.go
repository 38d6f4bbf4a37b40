package bus

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

// pollEvery is how often a feed with no consumer asks for its next message.
const pollEvery = 25 * time.Millisecond

// ErrTrimmed says that a reader has fallen so far behind that its next message is no longer kept.
var ErrTrimmed = errors.New("the log was trimmed before it had been read")

// scan yields every message from first to last, and waits for those yet to come. An error ends them.
func (s *shelf) scan(ctx context.Context, first, last uint64) iter.Seq2[*jetstream.RawStreamMsg, error] {
	return func(yield func(*jetstream.RawStreamMsg, error) bool) {
		feed := &feed{shelf: s}
		defer feed.close(ctx)
		for sequence := first; sequence <= last; sequence++ {
			message, err := feed.next(ctx, sequence)
			if !yield(message, err) || err != nil {
				return
			}
		}
	}
}

// feed reads through a consumer, and replaces that whenever it falters, as when its server dies.
type feed struct {
	*shelf
	// consumer is nil at first, and while it is being replaced.
	consumer *consumer
	// retired has faltered, and is closed when its replacement is made.
	retired *consumer
	// replacement is set while a consumer is being made. It gives nil if that has failed.
	replacement     chan *consumer
	stopReplacement context.CancelFunc
}

// next insists on a sequence. A consumer passes over a message whose checksum is wrong, and starts
// over when its server restarts, so what does not arrive is asked for.
func (f *feed) next(ctx context.Context, sequence uint64) (message *jetstream.RawStreamMsg, err error) {
	for message == nil && err == nil {
		if f.consumer == nil {
			f.replaceConsumer(ctx, sequence)
		}
		if f.consumer == nil {
			message, err = f.poll(ctx, sequence)
		} else {
			message, err = f.receive(ctx, sequence)
		}
	}
	return message, err
}

// replaceConsumer has one made, and on a cluster does not wait for it. There it can take seconds, since
// it needs a leader of all the servers, which may place it on one that has just died.
func (f *feed) replaceConsumer(ctx context.Context, sequence uint64) {
	if f.replacement == nil {
		made := make(chan *consumer, 1)
		making, stop := context.WithCancel(ctx)
		f.replacement, f.stopReplacement = made, stop
		retired := f.retired
		f.retired = nil
		go func() {
			retired.close(making)
			made <- f.subscribe(making, sequence)
		}()
	}
	if !f.replicated() || len(f.replacement) > 0 {
		f.awaitReplacement()
	}
}

func (f *feed) awaitReplacement() {
	f.consumer = <-f.replacement
	f.replacement = nil
	f.stopReplacement()
}

// receive returns nil if the message has not come yet.
func (f *feed) receive(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	message, trouble := f.consumer.receive(ctx, sequence)
	if trouble == nil || ctx.Err() != nil {
		return message, ctx.Err()
	}
	message, err := f.fetch(ctx, sequence)
	quiet := message == nil && errors.Is(trouble, context.DeadlineExceeded)
	if !quiet {
		f.logger.Debug().Err(trouble).Msg("reading the log anew")
		f.retired, f.consumer = f.consumer, nil
	}
	return message, err
}

// poll returns nil, after a pause, if the message is yet to be written.
func (f *feed) poll(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	message, err := f.from(ctx, sequence, ">")
	if err != nil || (message != nil && message.Sequence == sequence) {
		return message, err
	}
	if message != nil || sequence <= f.acknowledged.Load() {
		return f.fetch(ctx, sequence)
	}
	return nil, sleep.For(ctx, pollEvery)
}

// fetch returns nil if the message is yet to be written.
func (f *feed) fetch(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	// The state is read first, so that a message which it counts cannot be merely late.
	state, err := f.acknowledgedState(ctx)
	if err != nil || state.LastSeq < sequence {
		return nil, err
	}
	return f.stored(ctx, sequence, ">")
}

func (f *feed) close(ctx context.Context) {
	if f.replacement != nil {
		// A request that was cut short could leave a consumer behind, so it gets a moment to end.
		defer time.AfterFunc(tidyTime, f.stopReplacement).Stop()
		f.awaitReplacement()
	}
	f.retired.close(ctx)
	f.consumer.close(ctx)
}
