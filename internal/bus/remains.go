package bus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

// remains are what is left of a stream, wherever it is.
type remains struct {
	// span is from the first message that was not trimmed to the last that the stream has a trace of.
	span
	prefix string
	// startLost says that the stream was never trimmed, whatever its span suggests.
	startLost bool
	// hints are the topics that damaged messages seem to have had, by sequence. Reading fills them.
	hints map[uint64]string
	// each calls visit with every message of the span that can be read, in order.
	each func(ctx context.Context, visit func(*jetstream.RawStreamMsg) error) error
}

func (r *remains) topicOf(message *jetstream.RawStreamMsg) string {
	return strings.TrimPrefix(message.Subject, r.prefix)
}

// damagedLog is a log that is to be recovered, held so that nothing else changes it.
type damagedLog struct {
	entries, archive *remains
	had              receipt
	// damage is why the log does not open, or nil.
	damage error
	// cluster is nil for an embedded log.
	cluster *Log
	close   func() error
}

func openDamaged(ctx context.Context, options Options) (*damagedLog, error) {
	if options.Cluster.URL != "" {
		return openDamagedOnCluster(ctx, options)
	}
	if !isDataFolder(options) {
		return nil, fmt.Errorf("%s is not a data folder", options.Folder)
	}
	folder := &embedded{folder: options.Folder}
	if err := folder.claimFolder(); err != nil {
		return nil, err
	}
	old := &damagedLog{close: folder.close}
	if err := old.readFolder(options); err != nil {
		return nil, errors.Join(err, old.close())
	}
	return old, nil
}

func isDataFolder(options Options) bool {
	_, storeErr := os.Stat(filepath.Join(options.Folder, server.JetStreamStoreDir))
	_, receiptErr := os.Stat(options.receiptPath())
	return options.Folder != "" && (storeErr == nil || receiptErr == nil)
}

func (old *damagedLog) readFolder(options Options) (err error) {
	if err := finishSwap(options.Folder, options.cell()); err != nil {
		return err
	}
	old.had, err = folderReceipt(options)
	if err != nil {
		return err
	}
	old.damage = auditStreams(options.Folder, options.cell(), old.had)
	old.entries, err = (streamFiles{options.Folder, options.cell(), entriesName}).remains(old.had.First)
	if err != nil {
		return err
	}
	old.archive, err = streamFiles{options.Folder, options.cell(), archiveName}.remains(0)
	return err
}

func (s streamFiles) remains(first uint64) (*remains, error) {
	found, err := s.inventory()
	if err != nil {
		return nil, err
	}
	found.dropBefore(first)
	r := &remains{prefix: subjectPrefix(s.cell, s.name), startLost: found.badAtStart, hints: map[uint64]string{}}
	r.Last = max(found.last(), found.lastRemoved)
	r.First = r.Last + 1
	if len(found.runs) > 0 {
		r.First = found.runs[0].First
	}
	r.each = func(ctx context.Context, visit func(*jetstream.RawStreamMsg) error) error {
		var previous uint64
		return s.eachFrame(func(_ int, next frame) error {
			if next.bad && next.sequence == previous+1 {
				r.hints[next.sequence] = strings.TrimPrefix(string(next.subject), r.prefix)
			}
			if next.bad || next.removed || next.sequence <= previous {
				return ctx.Err()
			}
			previous = next.sequence
			if message, err := next.message(); err == nil && next.sequence >= r.First {
				return visit(message)
			}
			return nil
		})
	}
	return r, nil
}

func openDamagedOnCluster(ctx context.Context, options Options) (*damagedLog, error) {
	options.restoring = true
	log, err := Open(ctx, options)
	if err != nil {
		return nil, err
	}
	old := &damagedLog{cluster: log, close: log.Close}
	if err := old.readCluster(ctx, options); err != nil {
		return nil, errors.Join(err, old.close())
	}
	return old, nil
}

func (old *damagedLog) readCluster(ctx context.Context, options Options) (err error) {
	log := old.cluster
	if err := log.refuseIfInUse(ctx); err != nil {
		return err
	}
	old.had, err = log.readReceipts(ctx, options)
	if err != nil {
		return err
	}
	first, err := log.checkStreams(ctx, old.had)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	old.damage = err
	old.had.First = max(old.had.First, first)
	old.entries, err = log.entries.remains(ctx)
	if err != nil {
		return err
	}
	old.archive, err = log.archive.remains(ctx)
	return err
}

// refuseIfInUse watches for the pulse that every process of a loop gives.
func (l *Log) refuseIfInUse(ctx context.Context) error {
	_, before, err := l.readShared(ctx, pulseKey)
	if err != nil || before == 0 {
		return err
	}
	if err := sleep.For(ctx, leaseTime); err != nil {
		return err
	}
	_, after, err := l.readShared(ctx, pulseKey)
	if err == nil && after != before {
		return fmt.Errorf("the log %s is %w: stop every process of the loop first", l.place, ErrLocked)
	}
	return err
}

func (s *shelf) remains(ctx context.Context) (*remains, error) {
	state, err := s.state(ctx)
	if err != nil {
		return nil, err
	}
	held := span{max(state.FirstSeq, 1), state.LastSeq}
	each := func(ctx context.Context, visit func(*jetstream.RawStreamMsg) error) error {
		for sequence := held.First; sequence <= held.Last; sequence++ {
			message, err := s.exactly(ctx, sequence)
			if message != nil {
				err = visit(message)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return &remains{span: held, prefix: s.prefix, each: each}, nil
}

// exactly returns the message with a sequence, or nil if the server cannot give it.
func (s *shelf) exactly(ctx context.Context, sequence uint64) (*jetstream.RawStreamMsg, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	message, err := s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.stream.GetMsg(ctx, sequence)
	})
	if errors.Is(err, nats.ErrBadHeaderMsg) {
		return nil, nil
	}
	return message, err
}
