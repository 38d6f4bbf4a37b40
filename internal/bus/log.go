// Package bus keeps the loop's one ordered log in a JetStream stream.
//
// The unit of writing is an entry: records that are stored all or not at all. Each writer has a
// subject of its own, and appends on condition that its previous entry is still the last there,
// so a second copy of a writer cannot add anything.
package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

const (
	streamName = "MAPEK"
	// entryPrefix is followed by a writer's name. No user's text is ever part of a subject.
	entryPrefix = "mapek.entry."
	// partSubject holds the leading pieces of entries too large for one message.
	partSubject = "mapek.part"

	// format is the version of everything stored. It stands on the stream and on each entry.
	format    = 1
	formatKey = "Mapek-Format"

	// requestTimeout is long because a request may wait for a slow disk.
	requestTimeout = 30 * time.Second
)

// Log is an open log. It is safe for concurrent use.
type Log struct {
	jetStream jetstream.JetStream
	stream    jetstream.Stream
	release   func() error

	mu sync.Mutex
	// marks are places that readers have passed, in order, so that later ones can start nearby.
	marks []cursor
}

// Open opens or creates the log in a data folder, which it locks. An entry is on disk when its
// append returns. With no folder, the log is temporary: it is not synced, and Close removes it.
func Open(ctx context.Context, folder string, logger zerolog.Logger) (*Log, error) {
	server, err := embed(folder, logger)
	if err != nil {
		return nil, err
	}
	log := &Log{release: server.close, marks: []cursor{{}}}
	if log.jetStream, err = jetstream.New(server.conn, jetstream.WithDefaultTimeout(requestTimeout)); err == nil {
		log.stream, err = openStream(ctx, log.jetStream)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the log in %s: %w", server.folder, err), server.close())
	}
	return log, nil
}

func openStream(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	stream, err := js.Stream(ctx, streamName)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name:     streamName,
			Subjects: []string{entryPrefix + "*", partSubject},
			Storage:  jetstream.FileStorage,
			Discard:  jetstream.DiscardNew, // when full, refuse a write rather than forget the past
			Metadata: map[string]string{formatKey: strconv.Itoa(format)},
		})
	}
	if err != nil {
		return nil, err
	}
	return stream, checkFormat(stream.CachedInfo().Config.Metadata[formatKey])
}

func checkFormat(stored string) error {
	switch version, err := strconv.Atoi(stored); {
	case err != nil:
		return fmt.Errorf("%q is not a format version, so mapek did not write this", stored)
	case version > format:
		return fmt.Errorf("a newer mapek wrote this in format %d, and this one reads up to %d: upgrade", version, format)
	default:
		return nil
	}
}

// Close stops the server and unlocks the folder.
func (l *Log) Close() error { return l.release() }

// End returns the sequence of the last entry, or 0 for an empty log.
func (l *Log) End(ctx context.Context) (uint64, error) {
	last, err := l.last(ctx, "*")
	return last.Sequence, err
}

// last returns a writer's last entry, without positions, or the zero Entry if it has none.
func (l *Log) last(ctx context.Context, writer string) (Entry, error) {
	message, err := l.stream.GetLastMsgForSubject(ctx, entryPrefix+writer)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Entry{}, nil
	}
	if err != nil {
		return Entry{}, fmt.Errorf("find the end of the log: %w", err)
	}
	return l.load(ctx, message)
}
