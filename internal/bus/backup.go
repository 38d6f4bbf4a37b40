package bus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A backup is JSON Lines in gzip, whose checksum covers it: a heading, and then for the archive
// and for the log a span and its messages. They keep their sequences, by which they name each other.
const (
	backupKind   = "mapek backup"
	restoringKey = "Mapek-Restoring"
)

type backupHeading struct {
	Kind   string      `json:"kind"`
	Format json.Number `json:"format"`
}

type span struct {
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

type copied struct {
	Topic  string      `json:"topic"`
	Header nats.Header `json:"header,omitempty"`
	Data   []byte      `json:"data"`
}

// Backup writes all that an existing log holds.
func Backup(ctx context.Context, options Options, w io.Writer) (err error) {
	if _, err := os.Stat(filepath.Join(options.Folder, server.JetStreamStoreDir)); err != nil && options.Cluster.URL == "" {
		return fmt.Errorf("%s is not a data folder", options.Folder)
	}
	log, err := open(ctx, options, func(ctx context.Context, s *shelf) error { return s.open(ctx, false) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return errors.New("there is no log to back up")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	return log.Backup(ctx, w)
}

// Backup writes all that the log holds. It may be in use meanwhile.
func (l *Log) Backup(ctx context.Context, w io.Writer) error {
	// The archive goes first, so that it cannot reach beyond the log.
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	lines := json.NewEncoder(packed)
	err := lines.Encode(backupHeading{backupKind, json.Number(strconv.Itoa(Format))})
	if err == nil {
		err = l.archive.copyOut(ctx, lines)
	}
	if err == nil {
		err = l.entries.copyOut(ctx, lines)
	}
	if err != nil {
		return err
	}
	return packed.Close()
}

func (s *shelf) copyOut(ctx context.Context, lines *json.Encoder) error {
	info, err := s.info(ctx)
	if err != nil {
		return err
	}
	span := span{max(info.State.FirstSeq, 1), info.State.LastSeq}
	if err := lines.Encode(span); err != nil {
		return err
	}
	for message, err := range s.scan(ctx, span.First, span.Last) {
		if err != nil {
			return err
		}
		// NATS's own headers are conditions that held once.
		maps.DeleteFunc(message.Header, func(key string, _ []string) bool { return strings.HasPrefix(key, "Nats-") })
		if err := lines.Encode(copied{s.topicOf(message), message.Header, message.Data}); err != nil {
			return err
		}
	}
	return nil
}

// Restore makes a log of a backup, where there is none. Until it has succeeded, nothing opens that log.
func Restore(ctx context.Context, options Options, r io.Reader) (messages uint64, err error) {
	lines, err := openBackup(r)
	if err != nil {
		return 0, err
	}
	log, err := open(ctx, options, func(ctx context.Context, s *shelf) error { return s.vacate(ctx) })
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	for _, s := range [...]*shelf{log.archive, log.entries} {
		count, err := s.copyIn(ctx, lines)
		if err != nil {
			return 0, err
		}
		messages += count
	}
	if _, err := lines.Token(); !errors.Is(err, io.EOF) { // reading to the end checks the sum
		return 0, damagedBackup(err)
	}
	for _, s := range [...]*shelf{log.archive, log.entries} {
		delete(s.config.Metadata, restoringKey)
		if err := s.reconfigure(ctx, s.config); err != nil {
			return 0, err
		}
	}
	return messages, nil
}

func openBackup(r io.Reader) (*json.Decoder, error) {
	var heading backupHeading
	if unpacked, err := gzip.NewReader(r); err == nil {
		if lines := json.NewDecoder(unpacked); lines.Decode(&heading) == nil && heading.Kind == backupKind {
			return lines, CheckFormat(heading.Format.String())
		}
	}
	return nil, errors.New("this is not a file from `mapek backup`")
}

// vacate removes what an interrupted restore has left, and nothing else.
func (s *shelf) vacate(ctx context.Context) error {
	info, err := s.info(ctx)
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		return nil
	case err != nil:
		return err
	case info.Config.Metadata[restoringKey] == "":
		return errors.New("there is a log already, and a restore never overwrites one: use an empty folder or another cell")
	default:
		return s.jetStream.DeleteStream(ctx, s.config.Name)
	}
}

func (s *shelf) copyIn(ctx context.Context, lines *json.Decoder) (messages uint64, err error) {
	var span span
	if err := lines.Decode(&span); err != nil {
		return 0, damagedBackup(err)
	}
	s.config.Metadata[restoringKey] = "yes"
	if span.First > 1 {
		s.config.FirstSeq = span.First
	}
	if err := s.create(ctx); err != nil {
		return 0, err
	}
	for sequence := span.First; sequence <= span.Last; sequence++ {
		var kept copied
		if err := lines.Decode(&kept); err != nil {
			return 0, damagedBackup(err)
		}
		message := &nats.Msg{Subject: s.prefix + kept.Topic, Header: kept.Header, Data: kept.Data}
		stored, err := s.publish(ctx, message, jetstream.WithMsgID(fmt.Sprint("restored-", sequence)))
		if err != nil {
			return 0, err
		}
		if stored != sequence {
			return 0, errors.New("something else is writing to the log")
		}
		messages++
	}
	return messages, nil
}

func damagedBackup(err error) error {
	return fmt.Errorf("the backup is damaged or cut short: %w", cmp.Or(err, errors.New("more follows its end")))
}
