package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/mapek-project/mapek/internal/base/statefile"
)

// draftFolder holds a log while it is rebuilt, inside the data folder.
const draftFolder = "recovering"

// Loss is what a recovery could not read.
type Loss struct {
	Gaps []Gap
	// Snapshots counts those that were lost outside the gaps, and Pages the archive's lost messages.
	Snapshots, Pages uint64
	// Kept is the folder with the damaged files or, on a cluster, a backup of the recovered log.
	Kept string
}

// Recover replaces a damaged log with one that has all of it that is readable, and returns what it
// lacks. For a log that is whole it changes nothing, and returns nil. No loop may have the log
// open. mend may add to the new log before it takes the old one's place.
func Recover(ctx context.Context, options Options, mend func(*Log) error) (_ *Loss, err error) {
	old, err := openDamaged(ctx, options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, old.close()) }()
	outline, err := old.survey(ctx)
	if err != nil || (old.damage == nil && outline.whole()) {
		return nil, err
	}
	folder := filepath.Join(options.Folder, draftFolder)
	if err := os.RemoveAll(folder); err != nil {
		return nil, err
	}
	draftOptions := Options{Folder: folder, Cluster: Cluster{Cell: options.cell()}, restoring: true, unsynced: true}
	draft, err := open(ctx, draftOptions, func(context.Context, *Log) error { return nil })
	if err != nil {
		return nil, err
	}
	loss := &Loss{Pages: outline.lostPages}
	err = rebuild(ctx, old, &rebuilder{survey: outline, to: draft, loss: loss}, mend)
	stamp := time.Now().UTC().Format("20060102T150405.000Z")
	if err == nil && old.cluster != nil {
		loss.Kept = filepath.Join(options.Folder, "recovered-"+stamp+".backup")
		err = replaceOnCluster(ctx, options, old.cluster, draft, loss.Kept)
	}
	err = errors.Join(err, draft.Close())
	if err == nil && old.cluster == nil {
		loss.Kept = filepath.Join(options.Folder, "damaged-"+stamp)
		return loss, swap(options.Folder, options.cell(), loss.Kept)
	}
	return loss, errors.Join(err, os.RemoveAll(folder))
}

func rebuild(ctx context.Context, old *damagedLog, b *rebuilder, mend func(*Log) error) error {
	if err := b.copyEntries(ctx, old.entries); err != nil {
		return fmt.Errorf("copy the log: %w", err)
	}
	if err := b.copyArchive(ctx, old.archive); err != nil {
		return fmt.Errorf("copy the archive: %w", err)
	}
	if err := mend(b.to); err != nil {
		return err
	}
	return b.to.finishRestore(ctx)
}

// swap puts the draft in the place of a folder's log, and moves that to kept.
func swap(folder, cell, kept string) error {
	err := filepath.WalkDir(filepath.Join(folder, draftFolder), func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return statefile.Sync(path)
	})
	if err != nil {
		return err
	}
	store := filepath.Join(folder, server.JetStreamStoreDir)
	if err := os.MkdirAll(store, 0o700); err != nil { // it may be what was lost
		return err
	}
	if err := os.Rename(store, kept); err != nil {
		return err
	}
	return finishSwap(folder, cell)
}

// finishSwap moves a finished draft into a folder that has no log, as after a crash in mid-swap.
func finishSwap(folder, cell string) error {
	draft, store := filepath.Join(folder, draftFolder), filepath.Join(folder, server.JetStreamStoreDir)
	metadata, described := streamFiles{draft, cell, entriesName}.metadata()
	if _, err := os.Stat(store); err == nil || !described || metadata[restoringKey] != "" {
		return nil
	}
	if err := os.Rename(filepath.Join(draft, server.JetStreamStoreDir), store); err != nil {
		return err
	}
	return errors.Join(statefile.Sync(folder), os.RemoveAll(draft))
}

// replaceOnCluster goes by way of a backup file, so that an interruption loses nothing.
func replaceOnCluster(ctx context.Context, options Options, old, draft *Log, path string) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it has been synced
	err = errors.Join(draft.Backup(ctx, file, nil), file.Sync(), statefile.Sync(options.Folder))
	if _, seekErr := file.Seek(0, io.SeekStart); err != nil || seekErr != nil {
		return errors.Join(err, seekErr, os.Remove(path))
	}
	options.Cluster.Replicas = old.entries.stream.CachedInfo().Config.Replicas
	for _, s := range [...]*shelf{old.entries, old.archive} {
		err = errors.Join(err, old.jetStream.DeleteStream(ctx, s.config.Name))
	}
	if err == nil {
		_, err = Restore(ctx, options, file)
	}
	if err != nil {
		return fmt.Errorf("the recovered log is in %s, for `mapek restore`, but not yet on the cluster: %w", path, err)
	}
	return nil
}

// LastLoss returns the sequence of the last entry that stands for lost ones, or 0.
func (l *Log) LastLoss(ctx context.Context) (uint64, error) {
	return l.lastSequence(ctx, entryTopic+lostWriter)
}

// AppendBreak ends the log with an entry from which only new snapshots lead on, and returns its sequence.
func (l *Log) AppendBreak(ctx context.Context) (uint64, error) {
	return l.entries.put(ctx, entryTopic+lostWriter, summaryKey, summary{}, nil)
}
