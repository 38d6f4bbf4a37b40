// Package bus keeps the loop's one ordered log in a JetStream stream, embedded or on a cluster.
//
// The unit of writing is an entry: records that are stored all or not at all. Each component has
// a subject of its own, and appends on condition that the last entry there is one that it knows,
// so a second copy of it cannot add anything twice. Snapshots lie in the same stream.
package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"
)

const (
	// Each of these is followed by a name of the program's own. No user's text is part of a subject.
	entryTopic    = "entry."
	snapshotTopic = "snapshot."

	// These name a cell's two streams.
	entriesName, archiveName = "log", "decisions"

	// openPatience bounds the wait for a cluster that is still electing its leaders.
	openPatience = 45 * time.Second
)

var cellName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,39}$`)

// Options says where a log is.
type Options struct {
	// Folder holds an embedded log, and is locked. If it is empty, and so is the cluster's URL,
	// the log is temporary: it is not synced, and Close removes it. Beside a cluster, it holds
	// only this process's receipt.
	Folder  string
	Cluster Cluster
	// Listener is for an embedded log.
	Listener Listener
	Logger   zerolog.Logger

	// restoring says that the log is yet to be made, so nothing can be missing from it.
	restoring bool
	// unsynced leaves it to the caller to sync the folder.
	unsynced bool
}

func (o Options) cell() string { return cmp.Or(o.Cluster.Cell, "main") }

// Log is an open log. It is safe for concurrent use.
type Log struct {
	*link
	entries, archive *shelf
	receipts         *receiptKeeper
	cell             string
	// folder is that of [Options].
	folder string
	// indexing is held while the index of the archive is written.
	indexing sync.Mutex
	// shared holds the lease, the pulse and a receipt. An embedded log has none: its folder's lock is its lease.
	shared jetstream.KeyValue
	// overgrown says that the log is far beyond its limit, and cannot be trimmed.
	overgrown atomic.Bool
	hold      trimHold
	// watch is what [Log.Watch] has found.
	watch watch

	mu sync.Mutex
	// marks are places that the follower has passed, in order, so that other readers can start nearby.
	marks []Cursor
}

// Open opens or creates a log. An entry is on disk, or on most replicas, when its append returns.
// The error is [ErrDamaged] if the log lacks anything that it once had.
func Open(ctx context.Context, options Options) (*Log, error) {
	return open(ctx, options, func(ctx context.Context, l *Log) error { return l.openShelves(ctx, true) })
}

func (l *Log) openShelves(ctx context.Context, create bool) error {
	if err := l.entries.open(ctx, create); err != nil {
		return err
	}
	return l.archive.open(ctx, create)
}

// open connects, and has prepare look at the streams before anything else is changed.
func open(ctx context.Context, options Options, prepare func(context.Context, *Log) error) (*Log, error) {
	cell, replicas := options.cell(), 1
	if !cellName.MatchString(cell) {
		return nil, fmt.Errorf("cell %q: use up to 40 lower-case letters, digits and hyphens", cell)
	}
	link, err := connect(options)
	if err != nil {
		return nil, err
	}
	if link.embedded == nil {
		replicas = cmp.Or(options.Cluster.Replicas, 3)
	}
	log := &Log{
		link: link,
		cell: cell,
		// When the log is full, a write is refused. Only the archive forgets by itself.
		entries:  newShelf(link, cell, entriesName, replicas, jetstream.DiscardNew),
		archive:  newShelf(link, cell, archiveName, replicas, jetstream.DiscardOld),
		folder:   options.Folder,
		receipts: &receiptKeeper{logger: options.Logger},
	}
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	err = prepare(ctx, log)
	if err == nil && link.embedded == nil {
		log.shared, err = ask(ctx, link, func(ctx context.Context) (jetstream.KeyValue, error) {
			return link.jetStream.CreateOrUpdateKeyValue(
				ctx,
				jetstream.KeyValueConfig{Bucket: bucketName(cell), Replicas: replicas},
			)
		})
	}
	// A member of a cluster that has only just started gives this error too, but it has the cluster's name.
	if options.Cluster.Replicas == 0 && hasCode(err, server.JSStreamReplicasNotSupportedErr) &&
		link.conn.ConnectedClusterName() == "" {
		link.logger.Warn().Msg("this server is in no cluster, so the log has one copy")
		_ = link.Close() // only an embedded server can fail to close
		options.Cluster.Replicas = 1
		return open(ctx, options, prepare)
	}
	if err == nil && !options.restoring {
		err = log.checkReceipts(ctx, options)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the log %s: %w", link.place, err), link.Close())
	}
	link.opened = true
	return log, nil
}

// Close disconnects, or stops the embedded server and unlocks its folder.
func (l *Log) Close() error { return errors.Join(l.receipts.close(), l.link.Close()) }

// Shared reports whether other processes may have the log open too.
func (l *Log) Shared() bool { return l.shared != nil }

// End returns the sequence of the last entry, or 0 for an empty log.
func (l *Log) End(ctx context.Context) (uint64, error) { return l.lastSequence(ctx, entryTopic+"*") }

func (l *Log) lastSequence(ctx context.Context, topic string) (uint64, error) {
	message, err := l.entries.last(ctx, topic)
	if message == nil {
		return 0, err
	}
	return message.Sequence, nil
}

// Cluster is a NATS cluster with JetStream.
type Cluster struct {
	// URL lists its servers, separated by commas. If it is empty, NATS is embedded.
	URL string
	// Cell keeps this log apart from others on the same cluster. It is "main" by default.
	Cell string
	// Replicas is the number of copies that a new log gets: by default 3, or 1 on a single server.
	Replicas int
	// Options carry credentials and TLS.
	Options []nats.Option
}
