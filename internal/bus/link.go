package bus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

const (
	// diskTimeout is long because a request to an embedded server may wait for a slow disk.
	diskTimeout = 30 * time.Second
	// clusterTimeout is short because a request to a server that has died gets no answer at all.
	clusterTimeout = 2 * time.Second
	retryPause     = 100 * time.Millisecond
)

// ErrUnavailable says that NATS gave no answer in time, so a write may be stored or not.
var ErrUnavailable = errors.New("NATS does not answer")

// link is the log's connection to NATS.
type link struct {
	conn      *connection
	jetStream jetstream.JetStream
	// public is the connection of the [Public] side, if that is open.
	public  atomic.Pointer[connection]
	cluster Cluster
	// embedded is nil on a cluster.
	embedded *embedded
	timeout  time.Duration
	// place completes "the log ...".
	place string
	// opened says that the streams have been found.
	opened bool
	// refused says that NATS had no room for the last write.
	refused atomic.Bool
	logger  zerolog.Logger

	epoch atomic.Pointer[epoch]
	// scout is nil for an embedded server.
	scout *scout
	// watchers are the goroutines that look after a connection to a cluster.
	watchers     sync.WaitGroup
	stopWatchers context.CancelFunc
}

func connect(options Options) (*link, error) {
	k := &link{cluster: options.Cluster, logger: options.Logger.With().Str("from", "nats").Logger()}
	k.epoch.Store(newEpoch(time.Time{}))
	connect := k.startEmbedded
	if options.Cluster.URL != "" {
		connect = k.joinCluster
	}
	err := connect(options)
	if err == nil {
		k.jetStream, err = jetstream.New(k.conn.Conn)
	}
	if err != nil {
		return nil, errors.Join(err, k.Close())
	}
	return k, nil
}

func (k *link) startEmbedded(options Options) (err error) {
	k.embedded, err = embed(options, k.logger)
	if err != nil {
		return err
	}
	k.timeout = diskTimeout
	k.place = "in " + k.embedded.folder
	k.conn, err = k.embedded.connect(warnOfErrors(k.logger))
	return err
}

func (k *link) joinCluster(options Options) (err error) {
	k.timeout = clusterTimeout
	k.place = "at " + k.cluster.URL
	k.conn, err = k.dial(k.cluster.URL, warnOfErrors(k.logger))
	if err != nil {
		return err
	}
	var watching context.Context
	watching, k.stopWatchers = context.WithCancel(context.Background())
	k.scout = newScout(k, options.cell())
	k.watchers.Go(func() { k.scout.run(watching) })
	return k.watchEpochs(watching, options.cell())
}

// Close disconnects, or stops the embedded server and unlocks its folder.
func (k *link) Close() error {
	if k.stopWatchers != nil {
		k.stopWatchers()
		defer k.watchers.Wait()
	}
	if public := k.public.Load(); public != nil {
		public.Close()
	}
	if k.conn != nil {
		k.conn.Close()
	}
	if k.embedded != nil {
		return k.embedded.close()
	}
	return nil
}

// ask repeats a request through elections and reconnections, until it has an answer or the
// context ends. The request must be safe to repeat.
func ask[T any](ctx context.Context, k *link, request func(context.Context) (T, error)) (T, error) {
	for {
		answer, err := attempt(ctx, k, request)
		// An embedded store that has failed mends only by a restart.
		if k.embedded != nil && !errors.Is(err, context.DeadlineExceeded) {
			return answer, err
		}
		if hasCode(err, fullCodes...) {
			return answer, fmt.Errorf("%w: %w", ErrFull, err)
		}
		if !k.passing(err) {
			return answer, err
		}
		if k.scout != nil {
			k.scout.alert()
		}
		if sleep.For(ctx, retryPause) != nil {
			if errors.Is(ctx.Err(), context.Canceled) {
				return answer, ctx.Err()
			}
			return answer, fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
	}
}

var fullCodes = []server.ErrorIdentifier{
	server.JSStreamStoreFailedF, server.JSInsufficientResourcesErr, server.JSAccountResourcesExceededErr, server.JSStorageResourcesExceededErr,
}

// passing reports whether an error is one that a cluster gives while it mends itself.
func (k *link) passing(err error) bool {
	// These are mistakes in the setup, or else come from a server that has only just started.
	if hasCode(err, server.JSNotEnabledErr, server.JSNotEnabledForAccountErr, server.JSStreamNotFoundErr, server.JSStreamReplicasNotSupportedErr) ||
		errors.Is(err, jetstream.ErrStreamNotFound) {
		return k.opened
	}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		return refusal.Code >= http.StatusInternalServerError || refusal.Code == http.StatusTooManyRequests ||
			// The last two say that a rival write is on its way to the replicas.
			hasCode(err, server.JSClusterNoPeersErrF, server.JSStreamDuplicateMessageConflict, server.JSStreamWrongLastSequenceConstantErr)
	}
	return slices.ContainsFunc([]error{
		context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded, nats.ErrDisconnected,
		nats.ErrConnectionReconnecting, jetstream.ErrNoStreamResponse, errNewEpoch,
	}, func(kind error) bool { return errors.Is(err, kind) })
}

func hasCode(err error, codes ...server.ErrorIdentifier) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, server.ErrorIdentifier(refusal.ErrorCode))
}
