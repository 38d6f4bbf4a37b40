package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/internal/base/statefile"
	"github.com/mapek-project/mapek/knowledge"
)

// Restore makes a log of a backup, where there is none with a record. Until it has succeeded, nothing opens it.
// Of the backup's files, it puts the named ones into the log's folder, unless they are there.
func Restore(ctx context.Context, options Options, r io.Reader, files ...string) (messages uint64, err error) {
	lines, heading, err := openBackup(r)
	if err != nil {
		return 0, err
	}
	options.restoring = true
	log, err := open(ctx, options, func(ctx context.Context, l *Log) error { return l.vacate(ctx) })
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
	if err := writeBeside(options.Folder, files, heading.Files); err != nil {
		return 0, err
	}
	if err := log.pauseIfBehind(ctx, options, heading); err != nil {
		return 0, err
	}
	// Even a loop that was stopped for its backup may have run since, and sent actions.
	if err := log.appendOrder(ctx, knowledge.Renumber(time.Now())); err != nil {
		return 0, err
	}
	return messages, log.finishRestore(ctx)
}

// pauseIfBehind logs a pause if the loop went on after the backup: it was running then, or a receipt
// shows that the log which was here had more.
func (l *Log) pauseIfBehind(ctx context.Context, options Options, heading backupHeading) error {
	own, shared, err := l.readBothReceipts(ctx, options)
	if err != nil {
		return err
	}
	var reason string
	switch {
	case max(own.Last, shared.Last) > l.entries.acknowledged.Load():
		reason = "the backup is older than the log that it replaced"
	case heading.Running:
		reason = "the backup is of a running loop, and lacks what that did afterwards"
	default:
		return nil
	}
	return l.appendOrder(ctx, &knowledge.Command{Order: knowledge.OrderPause, By: "mapek", Reason: reason, Outdated: true})
}

func (l *Log) appendOrder(ctx context.Context, order *knowledge.Command) error {
	var batch Batch
	// A reader raises the record's time to the log's.
	if err := batch.Add(knowledge.Record{Body: order}); err != nil {
		return err
	}
	_, err := l.AppendInputs(ctx, rand.Text(), &batch)
	return err
}

// beginRestore creates the stream, marked as unfinished and as a new edition of the log.
func (s *shelf) beginRestore(ctx context.Context, first uint64) error {
	s.config.Metadata[restoringKey] = "yes"
	s.config.Metadata[editionKey] = rand.Text()
	if first > 1 {
		s.config.FirstSeq = first
	}
	return s.create(ctx)
}

func (l *Log) finishRestore(ctx context.Context) error {
	for _, s := range [...]*shelf{l.archive, l.entries} {
		delete(s.config.Metadata, restoringKey)
		if err := s.reconfigure(ctx, s.config); err != nil {
			return err
		}
	}
	return nil
}

func writeBeside(folder string, names []string, files map[string][]byte) error {
	if folder == "" {
		return nil
	}
	if err := os.MkdirAll(folder, 0o700); err != nil { // beside a cluster, nothing has made it yet
		return err
	}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if _, err := os.Stat(path); files[name] == nil || err == nil {
			continue
		}
		if err := statefile.Replace(path, files[name]); err != nil {
			return err
		}
	}
	return nil
}

func openBackup(r io.Reader) (_ *json.Decoder, heading backupHeading, _ error) {
	if unpacked, err := gzip.NewReader(r); err == nil {
		if lines := json.NewDecoder(unpacked); lines.Decode(&heading) == nil && heading.Kind == backupKind {
			return lines, heading, CheckFormat(heading.Format.String())
		}
	}
	return nil, heading, errors.New("this is not a file from `mapek backup`")
}

func (s *shelf) copyIn(ctx context.Context, lines *json.Decoder) (messages uint64, err error) {
	var span span
	if err := lines.Decode(&span); err != nil {
		return 0, damagedBackup(err)
	}
	if err := s.beginRestore(ctx, span.First); err != nil {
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
