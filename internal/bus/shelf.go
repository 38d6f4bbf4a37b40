package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Format is the version of everything stored. It stands on each stream, entry, snapshot and backup.
const Format = 1

// A text is stored as one S2 block. If that is too large for a message, all but its last piece go
// first, on partTopic, and the text's own message lists their sequences. Pieces that nothing
// lists mean nothing, so a crash part-way stores nothing.
const (
	formatKey = "Mapek-Format"
	partKey   = "Mapek-Part"
	partTopic = "part"
	// partSize leaves room for headers in NATS's default payload of 1 MiB.
	partSize = 768 << 10
)

// ErrOvertaken says that a subject ends with a message which its writer did not know of.
var ErrOvertaken = errors.New("another writer of the same name has appended since")

var errNoFormat = errors.New("its stream names no format: either mapek did not make it, " +
	"or the NATS server is older than 2.10 and cannot keep one")

var errMissing = errors.New("the message is missing")

// shelf is a stream of texts of any size, each under a topic.
type shelf struct {
	*link
	config jetstream.StreamConfig
	prefix string
	stream jetstream.Stream
	// acknowledged is the highest sequence that the stream is known to have stored.
	acknowledged atomic.Uint64
	// onAcknowledged is called when that has risen, before anyone else is told.
	onAcknowledged func()
}

func streamName(cell, name string) string { return "mapek_" + cell + "_" + name }

func subjectPrefix(cell, name string) string { return "mapek-" + name + "." + cell + "." }

func newShelf(link *link, cell, name string, replicas int, discard jetstream.DiscardPolicy) *shelf {
	prefix := subjectPrefix(cell, name)
	return &shelf{link: link, prefix: prefix, onAcknowledged: func() {}, config: jetstream.StreamConfig{
		Name: streamName(cell, name), Subjects: []string{prefix + ">"},
		Storage: jetstream.FileStorage, Replicas: replicas, Discard: discard,
		Metadata: map[string]string{formatKey: strconv.Itoa(Format)},
	}}
}

func (s *shelf) replicated() bool { return s.config.Replicas > 1 }

func (s *shelf) open(ctx context.Context, create bool) (err error) {
	s.stream, err = s.find(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) && create {
		err = s.create(ctx)
	}
	if err != nil {
		return err
	}
	metadata := s.stream.CachedInfo().Config.Metadata
	if metadata[formatKey] == "" {
		return errNoFormat
	}
	if metadata[restoringKey] != "" {
		return errors.New("a restore into it was interrupted: restore again")
	}
	return CheckFormat(metadata[formatKey])
}

// find returns a new handle, with the stream's present state.
func (s *shelf) find(ctx context.Context) (jetstream.Stream, error) {
	return ask(ctx, s.link, func(ctx context.Context) (jetstream.Stream, error) { return s.jetStream.Stream(ctx, s.config.Name) })
}

func (s *shelf) info(ctx context.Context) (*jetstream.StreamInfo, error) {
	stream, err := s.find(ctx)
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

func (s *shelf) create(ctx context.Context) (err error) {
	s.stream, err = ask(ctx, s.link, func(ctx context.Context) (jetstream.Stream, error) { return s.jetStream.CreateStream(ctx, s.config) })
	if err == nil && s.stream.CachedInfo().Config.Metadata[formatKey] == "" {
		return errNoFormat
	}
	return err
}

func (s *shelf) reconfigure(ctx context.Context, config jetstream.StreamConfig) error {
	_, err := ask(ctx, s.link, func(ctx context.Context) (jetstream.Stream, error) { return s.jetStream.UpdateStream(ctx, config) })
	return err
}

// CheckFormat refuses a version that this program cannot read.
func CheckFormat(stored string) error {
	switch version, err := strconv.Atoi(stored); {
	case err != nil || version < 1:
		return fmt.Errorf("%q is not a format version, so mapek did not write this", stored)
	case version > Format:
		return fmt.Errorf("a newer mapek wrote this in format %d, and this one reads up to %d: upgrade", version, Format)
	default:
		return nil
	}
}

// put stores a text, with a value under a key of its header, and returns its sequence. On a cluster
// it may send a message twice, so a condition must keep a second copy out.
func (s *shelf) put(
	ctx context.Context, topic, key string, value any, text []byte, conditions ...jetstream.PublishOpt,
) (uint64, error) {
	return s.putBlock(ctx, topic, key, value, s2.Encode(nil, text), conditions...)
}

// putBlock is like put, for a text that is compressed already.
func (s *shelf) putBlock(
	ctx context.Context, topic, key string, value any, block []byte, conditions ...jetstream.PublishOpt,
) (uint64, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return 0, err
	}
	header := nats.Header{key: {string(encoded)}, formatKey: {strconv.Itoa(Format)}}
	for ; len(block) > partSize; block = block[partSize:] {
		sequence, err := s.publish(ctx, &nats.Msg{Subject: s.prefix + partTopic, Data: block[:partSize]})
		if err != nil {
			return 0, err
		}
		header.Add(partKey, strconv.FormatUint(sequence, 10))
	}
	return s.publish(ctx, &nats.Msg{Subject: s.prefix + topic, Header: header, Data: block}, conditions...)
}

func (s *shelf) publish(ctx context.Context, message *nats.Msg, conditions ...jetstream.PublishOpt) (uint64, error) {
	if err := s.needSpace(lastReserve); err != nil {
		return 0, err
	}
	before := s.acknowledged.Load()
	ack, err := ask(ctx, s.link, func(ctx context.Context) (*jetstream.PubAck, error) {
		return s.jetStream.PublishMsg(ctx, message, conditions...)
	})
	s.refused.Store(errors.Is(err, ErrFull))
	switch {
	case hasCode(err, server.JSStreamWrongLastSequenceErrF):
		return 0, ErrOvertaken
	case err != nil:
		return 0, err
	case ack.Sequence <= before && !ack.Duplicate:
		return 0, endsEarly(s.config.Name, ack.Sequence-1, before)
	}
	s.acknowledge(ack.Sequence)
	return ack.Sequence, nil
}

// acknowledge notes that the stream has stored a sequence.
func (s *shelf) acknowledge(sequence uint64) {
	for known := s.acknowledged.Load(); sequence > known; known = s.acknowledged.Load() {
		if s.acknowledged.CompareAndSwap(known, sequence) {
			break
		}
	}
	s.onAcknowledged()
}

// block puts a text's pieces together again. The caller has read its header, which checks the format.
func (s *shelf) block(ctx context.Context, message *jetstream.RawStreamMsg) (block []byte, err error) {
	for _, sequence := range partsOf(message) {
		part, err := s.stored(ctx, sequence, partTopic)
		if err != nil {
			return nil, err
		}
		block = append(block, part.Data...)
	}
	return append(block, message.Data...), nil
}

func (s *shelf) text(ctx context.Context, message *jetstream.RawStreamMsg) ([]byte, error) {
	block, err := s.block(ctx, message)
	if err != nil {
		return nil, err
	}
	text, err := s2.Decode(nil, block)
	if err != nil {
		return nil, damaged(message.Sequence, err)
	}
	return text, nil
}

// last returns a topic's last message, or nil if it has none.
func (s *shelf) last(ctx context.Context, topic string) (*jetstream.RawStreamMsg, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.stream.GetLastMsgForSubject(ctx, s.prefix+topic)
	})
}

// from returns a topic's first message at or after a sequence, or nil if it has none.
func (s *shelf) from(ctx context.Context, sequence uint64, topic string) (*jetstream.RawStreamMsg, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.stream.GetMsg(ctx, max(sequence, 1), jetstream.WithGetMsgSubject(s.prefix+topic))
	})
}

func (s *shelf) get(ctx context.Context, request func(context.Context) (*jetstream.RawStreamMsg, error)) (*jetstream.RawStreamMsg, error) {
	message, err := ask(ctx, s.link, request)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	return message, nil
}

func (s *shelf) topicOf(message *jetstream.RawStreamMsg) string {
	return strings.TrimPrefix(message.Subject, s.prefix)
}

// partsOf returns the sequences of a text's earlier pieces, with 0 for one that cannot be read.
func partsOf(message *jetstream.RawStreamMsg) (sequences []uint64) {
	for _, listed := range message.Header.Values(partKey) {
		sequence, _ := strconv.ParseUint(listed, 10, 64)
		sequences = append(sequences, sequence)
	}
	return sequences
}
