package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/statefile"
)

const (
	// editionKey is in the metadata of a stream that a restore or a recovery has made. What an
	// earlier edition had acknowledged says nothing about it.
	editionKey = "Mapek-Edition"
	// receiptKey names the copy of a receipt on a cluster.
	receiptKey = "acknowledged"
	// receiptSize is one disk sector, so that the file is overwritten in place, all or nothing.
	receiptSize = 512
)

// receipt says how far a log has reached. A log that has lost its end looks whole, so this is kept
// outside it. It is written after what it covers, so it may lag behind but is never ahead.
type receipt struct {
	Edition string `json:"edition,omitempty"`
	// First is the sequence from which nothing was trimmed, or 0 if that is unknown.
	First uint64 `json:"first"`
	// Last and Archived are the last sequences of the log and of the archive.
	Last     uint64 `json:"last"`
	Archived uint64 `json:"archived"`
	// Read is the furthest place that a follower has reached. It tells how many records were lost.
	Read Cursor `json:"read"`
}

// of returns the receipt if it holds for an edition of the log, and otherwise an empty one. A log
// with no edition is either the original or has replaced a lost one, so every receipt holds for it.
func (r receipt) of(edition string) receipt {
	if edition != "" && edition != r.Edition {
		return receipt{Edition: edition}
	}
	return r
}

func (r receipt) merge(other receipt) receipt {
	r.First = max(r.First, other.First)
	r.Last = max(r.Last, other.Last)
	r.Archived = max(r.Archived, other.Archived)
	if other.Read.Sequence > r.Read.Sequence {
		r.Read = other.Read
	}
	return r
}

func (o Options) receiptPath() string {
	if o.Cluster.URL != "" {
		return filepath.Join(o.Folder, "acknowledged."+o.cell()+".json")
	}
	return filepath.Join(o.Folder, "acknowledged.json")
}

// readReceipt returns an empty receipt if the folder has none that is intact.
func readReceipt(options Options) (had receipt, _ error) {
	if options.Folder == "" {
		return receipt{}, nil
	}
	err := statefile.Read(options.receiptPath(), &had)
	if damage, ok := errors.AsType[*statefile.DamageError](err); ok {
		options.Logger.Warn().Err(damage).Msg("cannot tell whether the log has lost its end")
		_, err = damage.SetAside()
		return receipt{}, err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return receipt{}, nil
	}
	return had, err
}

// readReceipts returns all that the folder and the cluster know of this edition of the log.
func (l *Log) readReceipts(ctx context.Context, options Options) (receipt, error) {
	edition := l.entries.stream.CachedInfo().Config.Metadata[editionKey]
	own, shared, err := l.readBothReceipts(ctx, options)
	return own.of(edition).merge(shared.of(edition)), err
}

// readBothReceipts returns the folder's and the cluster's, of whatever edition they are.
func (l *Log) readBothReceipts(ctx context.Context, options Options) (own, shared receipt, err error) {
	own, err = readReceipt(options)
	if err != nil || !l.Shared() {
		return own, receipt{}, err
	}
	text, _, err := l.readShared(ctx, receiptKey)
	if json.Unmarshal(text, &shared) != nil { // there is none, or it is damaged
		return own, receipt{}, err
	}
	return own, shared, nil
}

// checkReceipts refuses a log that has less than it had, and keeps the receipt from then on.
func (l *Log) checkReceipts(ctx context.Context, options Options) error {
	had, err := l.readReceipts(ctx, options)
	if err != nil {
		return err
	}
	first, err := l.checkStreams(ctx, had)
	if err != nil {
		return err
	}
	had.First = max(had.First, first)
	had.Last = l.entries.acknowledged.Load()
	had.Archived = l.archive.acknowledged.Load()
	l.entries.onAcknowledged = l.noteAcknowledged
	l.archive.onAcknowledged = l.noteAcknowledged
	return l.receipts.open(options, had)
}

func (l *Log) noteAcknowledged() {
	l.receipts.update(func(r *receipt) {
		r.Last = l.entries.acknowledged.Load()
		r.Archived = l.archive.acknowledged.Load()
	})
}

// noteRead comes before anything is done about an entry, whichever process wrote it.
func (l *Log) noteRead(end Cursor) {
	l.receipts.update(func(r *receipt) { *r = r.merge(receipt{Read: end}) })
	l.entries.acknowledge(end.Sequence)
}

// secureReceipt has the receipt survive a power cut, and on a cluster the loss of this machine.
func (l *Log) secureReceipt(ctx context.Context) error {
	if err := l.receipts.sync(); err != nil {
		l.receipts.warn(err)
	}
	if !l.Shared() {
		return nil
	}
	text, err := json.Marshal(l.receipts.latest())
	if err != nil {
		return err
	}
	return l.writeShared(ctx, receiptKey, text)
}

// receiptKeeper keeps a receipt in a file. It writes every change at once, which is enough if only
// the process dies, and leaves the costly sync for later.
type receiptKeeper struct {
	logger  zerolog.Logger
	warning sync.Once

	mu      sync.Mutex
	current receipt
	// file is nil for a log with no folder.
	file     *os.File
	unsynced bool
}

func (k *receiptKeeper) open(options Options, current receipt) error {
	k.current = current
	if options.Folder == "" {
		return nil
	}
	err := os.MkdirAll(options.Folder, 0o700)
	if err == nil {
		k.file, err = os.OpenFile(options.receiptPath(), os.O_WRONLY|os.O_CREATE, 0o600)
	}
	if err != nil {
		return fmt.Errorf("data folder: %w", err)
	}
	k.write()
	if err := errors.Join(k.sync(), statefile.Sync(options.Folder)); err != nil {
		k.warn(err)
	}
	return nil
}

func (k *receiptKeeper) latest() receipt {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.current
}

func (k *receiptKeeper) update(change func(*receipt)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	before := k.current
	change(&k.current)
	if k.current != before && k.file != nil {
		k.write()
	}
}

// write only warns if it fails: the log has the record, and an old receipt is still true.
func (k *receiptKeeper) write() {
	text, err := statefile.Encode(k.current)
	if err == nil {
		sector := bytes.Repeat([]byte{' '}, receiptSize)
		copy(sector, text)
		_, err = k.file.WriteAt(sector, 0)
	}
	if err != nil {
		k.warn(err)
	}
	k.unsynced = true
}

func (k *receiptKeeper) warn(err error) {
	k.warning.Do(func() { k.logger.Warn().Err(err).Msg("cannot note how far the log has reached") })
}

// sync holds up no writer while it waits for the disk.
func (k *receiptKeeper) sync() error {
	k.mu.Lock()
	file, unsynced := k.file, k.unsynced
	k.unsynced = false
	k.mu.Unlock()
	if file == nil || !unsynced {
		return nil
	}
	return file.Sync()
}

func (k *receiptKeeper) close() error {
	err := k.sync()
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.file != nil {
		err = errors.Join(err, k.file.Close())
		k.file = nil
	}
	return err
}
