package bus

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sort"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// prefetch bounds the bytes that a reader holds ahead of its caller.
	prefetch = 4 << 20
	// markEvery bounds the messages that a reader skips before it reaches a position.
	markEvery = 1024
)

// cursor is a place between two messages, with the number of records before it. Positions are
// not stored, since no writer knows them: every reader counts.
type cursor struct{ sequence, position uint64 }

// Stored yields the entries that hold records after a position, up to the present end of the
// log. The first may also hold earlier records.
func (l *Log) Stored(ctx context.Context, after uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		end, err := l.End(ctx)
		if err == nil {
			err = l.read(ctx, after, end, func(entry Entry) bool { return yield(entry, nil) })
		}
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// Follow is like [Log.Stored], but waits for new entries. It ends with an error, at the latest
// that of the context.
func (l *Log) Follow(ctx context.Context, after uint64) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := l.read(ctx, after, math.MaxUint64, func(entry Entry) bool { return yield(entry, nil) }); err != nil {
			yield(Entry{}, err)
		}
	}
}

func (l *Log) read(ctx context.Context, after, end uint64, yield func(Entry) bool) error {
	at := l.markBefore(after)
	if at.sequence >= end {
		return nil
	}
	// One consumer takes every subject, because order holds within a subscription only.
	consumer, err := l.stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:   at.sequence + 1,
	})
	if err != nil {
		return fmt.Errorf("read the log: %w", err)
	}
	defer l.dismiss(ctx, consumer)
	messages, err := consumer.Messages(jetstream.PullMaxBytes(prefetch))
	if err != nil {
		return fmt.Errorf("read the log: %w", err)
	}
	defer messages.Stop()

	for at.sequence < end {
		message, err := next(ctx, messages, at.sequence+1)
		if err != nil {
			return err
		}
		at.sequence++
		if message.Subject == partSubject {
			continue
		}
		entry, err := l.load(ctx, message)
		if err != nil {
			return err
		}
		entry.before = at.position
		at.position += entry.count
		l.mark(at)
		if at.position > after && !yield(entry) {
			break
		}
	}
	return nil
}

// next insists on a sequence, since the store passes over a message whose checksum is wrong.
func next(ctx context.Context, messages jetstream.MessagesContext, sequence uint64) (*jetstream.RawStreamMsg, error) {
	message, err := messages.Next(jetstream.NextContext(ctx))
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	metadata, err := message.Metadata()
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	if metadata.Sequence.Stream != sequence {
		return nil, damaged(sequence, errors.New("the message is missing"))
	}
	return &jetstream.RawStreamMsg{Subject: message.Subject(), Sequence: sequence, Header: message.Headers(), Data: message.Data()}, nil
}

// dismiss deletes a consumer, because a stream may have only so many. If that fails, the server
// drops it after a few idle minutes.
func (l *Log) dismiss(ctx context.Context, consumer jetstream.Consumer) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if info := consumer.CachedInfo(); info != nil {
		_ = l.stream.DeleteConsumer(ctx, info.Name)
	}
}

func (l *Log) mark(at cursor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if at.sequence >= l.marks[len(l.marks)-1].sequence+markEvery {
		l.marks = append(l.marks, at)
	}
}

// markBefore returns the last mark with no record after the position before it.
func (l *Log) markBefore(position uint64) cursor {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.marks[sort.Search(len(l.marks), func(i int) bool { return l.marks[i].position > position })-1]
}
