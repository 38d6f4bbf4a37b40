package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"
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
	// Running says that a loop was using the log, and so has gone on since.
	Running bool `json:"running,omitempty"`
	// Files are small ones from the data folder, by name.
	Files map[string][]byte `json:"files,omitempty"`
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

// ErrNoLog says that a folder holds no embedded log.
var ErrNoLog = errors.New("not a data folder")

// Backup writes all that an existing log holds, and those of the named files that its folder has.
func Backup(ctx context.Context, options Options, w io.Writer, files ...string) (err error) {
	if options.Cluster.URL == "" && !isDataFolder(options) {
		return fmt.Errorf("%s is %w", options.Folder, ErrNoLog)
	}
	log, err := open(ctx, options, func(ctx context.Context, l *Log) error { return l.openShelves(ctx, false) })
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return errors.New("there is no log to back up")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	return log.BackupWithFiles(ctx, w, options.Folder, files)
}

// BackupWithFiles is [Log.Backup] with those of the named files that a folder has. It reads them in their order.
func (l *Log) BackupWithFiles(ctx context.Context, w io.Writer, folder string, names []string) error {
	files, err := readBeside(folder, names)
	if err != nil {
		return err
	}
	return l.Backup(ctx, w, files)
}

// Backup writes all that the log holds now, which is what a crash at this moment would leave. The log may
// be in use meanwhile.
func (l *Log) Backup(ctx context.Context, w io.Writer, files map[string][]byte) error {
	if err := l.holdTrimming(ctx); err != nil {
		return err
	}
	// The archive's end is taken first, so that it cannot reach beyond the log's.
	archived, err := l.archive.acknowledgedState(ctx)
	if err != nil {
		return err
	}
	logged, err := l.entries.acknowledgedState(ctx)
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	lines := json.NewEncoder(packed)
	err = lines.Encode(backupHeading{
		Kind: backupKind, Format: json.Number(strconv.Itoa(Format)), Running: logged.Consumers > 0, Files: files,
	})
	if err == nil {
		err = l.copyOut(ctx, l.archive, archived, lines)
	}
	if err == nil {
		err = l.copyOut(ctx, l.entries, logged, lines)
	}
	if err != nil {
		return err
	}
	return packed.Close()
}

func (s *shelf) acknowledgedState(ctx context.Context) (jetstream.StreamState, error) {
	return s.stateFrom(ctx, s.acknowledged.Load())
}

func (l *Log) copyOut(ctx context.Context, s *shelf, state jetstream.StreamState, lines *json.Encoder) error {
	span := span{max(state.FirstSeq, 1), state.LastSeq}
	if err := lines.Encode(span); err != nil {
		return err
	}
	for message, err := range s.scan(ctx, span.First, span.Last) {
		if err == nil {
			err = l.holdTrimming(ctx)
		}
		if err != nil {
			return err
		}
		dropConditions(message.Header)
		if err := lines.Encode(copied{s.topicOf(message), message.Header, message.Data}); err != nil {
			return err
		}
	}
	return nil
}

// CopyBackup passes a backup on, and fails unless all of it has come, with the right checksum.
func CopyBackup(w io.Writer, r io.Reader) error {
	lines, _, err := openBackup(io.TeeReader(r, w))
	if err != nil {
		return err
	}
	for {
		err := lines.Decode(&struct{}{})
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return damagedBackup(err)
		}
	}
}

// dropConditions removes NATS's own headers, which are conditions that held once.
func dropConditions(header nats.Header) {
	maps.DeleteFunc(header, func(key string, _ []string) bool { return strings.HasPrefix(key, "Nats-") })
}

func readBeside(folder string, names []string) (map[string][]byte, error) {
	if folder == "" {
		return nil, nil
	}
	files := map[string][]byte{}
	for _, name := range names {
		if content, err := os.ReadFile(filepath.Join(folder, name)); err == nil {
			files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}
