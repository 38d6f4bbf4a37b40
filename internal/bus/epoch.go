package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const (
	// slowAnswer is far more than a healthy cluster takes.
	slowAnswer = 500 * time.Millisecond
	// A new leader is announced just before it listens, so a request may be lost for settleTime more.
	settleTime = 300 * time.Millisecond
)

// errNewEpoch says that a request was given up because it may have gone to a server that is gone.
var errNewEpoch = errors.New("the cluster has a new leader, or the connection a new server")

// epoch is a time in which the connection keeps its server, and the cell's streams their leaders.
//
// NATS takes 4 to 9 s to replace a leader, and a request that is sent meanwhile gets no answer at
// all. If each waited for its timeout, that would add seconds more. So it is sent again as soon as
// its epoch ends.
type epoch struct {
	// began is zero for the first.
	began   time.Time
	running context.Context
	end     context.CancelFunc
}

func newEpoch(began time.Time) *epoch {
	running, end := context.WithCancel(context.Background())
	return &epoch{began: began, running: running, end: end}
}

// within returns a context that ends after a time, or with the epoch.
func (e *epoch) within(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	detach := context.AfterFunc(e.running, cancel)
	return ctx, func() {
		detach()
		cancel()
	}
}

// attempt sends a request once. If the answer is slow, it alerts the scout.
func attempt[T any](ctx context.Context, k *link, request func(context.Context) (T, error)) (T, error) {
	current := k.epoch.Load()
	timeout := k.timeout
	if time.Since(current.began) < settleTime {
		timeout = slowAnswer
	}
	bounded, cancel := current.within(ctx, timeout)
	defer cancel()
	if k.scout != nil {
		defer time.AfterFunc(slowAnswer, k.scout.alert).Stop()
	}
	answer, err := request(bounded)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return answer, errNewEpoch
	}
	return answer, err
}

// electionsOf returns the subject on which NATS announces a stream's new leader.
func electionsOf(stream string) string { return server.JSAdvisoryStreamLeaderElectedPre + "." + stream }

// watchEpochs starts a new epoch at each election and reconnection, until the context ends.
func (k *link) watchEpochs(ctx context.Context, cell string) error {
	elections := make(chan *nats.Msg, 64)
	streams := []string{streamName(cell, entriesName), streamName(cell, archiveName), bucketStream(cell)}
	for _, stream := range streams {
		_, err := k.conn.ChanSubscribe(electionsOf(stream), elections)
		if err != nil {
			return err
		}
	}
	reconnections := k.conn.StatusChanged(nats.CONNECTED)
	k.watchers.Go(func() {
		for {
			select {
			case <-elections:
				k.epoch.Swap(newEpoch(time.Now())).end()
			case <-reconnections:
				k.epoch.Swap(newEpoch(time.Now())).end()
				k.watchers.Go(k.bringPublicAlong)
			case <-ctx.Done():
				return
			}
		}
	})
	return nil
}

// bringPublicAlong keeps the [Public] side on the log's server. It writes to no stream, so it could
// not tell by itself that its server has been cut off from the others.
func (k *link) bringPublicAlong() {
	public, address := k.public.Load(), k.conn.ConnectedUrl()
	if public != nil && address != "" && public.ConnectedServerId() != k.conn.ConnectedServerId() {
		public.moveTo(address)
	}
}
