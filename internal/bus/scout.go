package bus

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/mapek-project/mapek/internal/base/sleep"
)

const (
	// probeKey names a key in the bucket that is written only to see whether it can be.
	probeKey = "probe"
	// probeEvery is long because a leader that is cut off keeps each probe in its Raft log, and must
	// later take them back one by one before it is a good replica again.
	probeEvery = 2 * time.Second
	// ownTry is for how long only the link's own server is tried. A cluster that is merely overloaded
	// must not get new connections, with their handshakes, on top of its work.
	ownTry = 1500 * time.Millisecond
	// headStart is by how much another server must beat the link's own for the link to move.
	headStart = 200 * time.Millisecond
	// searchTime outlasts two elections.
	searchTime = 20 * time.Second
)

// scout moves a link away from a server that has been cut off from the rest of its cluster.
//
// Such a server keeps its clients, and may answer reads as a leader for another 20 s. Only a write
// tells it from the others, since that needs a majority. So when answers are slow, the scout tries
// to write through every server, and the link goes to the first that succeeds.
type scout struct {
	link   *link
	cell   string
	alerts chan struct{}
}

func newScout(link *link, cell string) *scout {
	return &scout{link: link, cell: cell, alerts: make(chan struct{}, 1)}
}

// alert asks for a search, and does not wait.
func (s *scout) alert() {
	select {
	case s.alerts <- struct{}{}:
	default:
	}
}

func (s *scout) run(ctx context.Context) {
	for {
		select {
		case <-s.alerts:
			s.search(ctx)
			_ = sleep.For(ctx, slowAnswer) // the select looks at the context
		case <-ctx.Done():
			return
		}
	}
}

// search returns once a write has succeeded through the link's server, or the link has been moved.
func (s *scout) search(ctx context.Context) {
	conn := s.link.conn
	addresses := conn.Servers()
	if len(addresses) < 2 {
		return
	}
	ctx, end := context.WithTimeout(ctx, searchTime)
	defer end()
	s.link.watchers.Go(func() {
		if s.canWrite(ctx, conn.Conn) {
			end()
		}
	})
	if sleep.For(ctx, ownTry) != nil {
		return
	}
	found := make(chan string, len(addresses))
	for _, address := range addresses {
		s.link.watchers.Go(func() {
			if s.isBetter(ctx, address) {
				found <- address
			}
		})
	}
	select {
	case address := <-found:
		s.link.logger.Warn().Str("server", address).Msg("moving to a server through which the log can be written")
		conn.moveTo(address)
	case <-ctx.Done():
	}
}

// isBetter reports whether a write succeeds through another server, well before the search ends.
func (s *scout) isBetter(ctx context.Context, address string) bool {
	other, err := s.link.dial(address,
		nats.NoReconnect(), nats.NoCallbacksAfterClientClose(), nats.ConnectHandler(nil), nats.ClosedHandler(nil),
		nats.DisconnectErrHandler(nil), warnOfErrors(s.link.logger),
	)
	if err != nil {
		return false
	}
	defer other.Close()
	return s.canWrite(ctx, other.Conn) && sleep.For(ctx, headStart) == nil &&
		other.ConnectedServerId() != s.link.conn.ConnectedServerId()
}

// canWrite repeats a write until one is acknowledged, however late, or the context ends.
func (s *scout) canWrite(ctx context.Context, conn *nats.Conn) bool {
	inbox := conn.NewInbox()
	heard := make(chan *nats.Msg, 64)
	for _, subject := range []string{inbox, electionsOf(bucketStream(s.cell))} {
		subscription, err := conn.ChanSubscribe(subject, heard)
		if err != nil {
			return false
		}
		defer subscription.Unsubscribe() //nolint:errcheck // it fails only if the connection is closed
	}
	pause := probeEvery
	again := time.NewTimer(0)
	defer again.Stop()
	for {
		select {
		case <-again.C:
			_ = conn.PublishRequest(keySubject(s.cell, probeKey), inbox, nil) // the connection may be down for a while
			again.Reset(pause)
		case message := <-heard:
			var ack jetstream.PubAck
			if message.Subject != inbox {
				// The bucket has a new leader, which is about to listen.
				pause = retryPause
				again.Reset(0)
			} else if json.Unmarshal(message.Data, &ack) == nil && ack.Sequence > 0 {
				return true
			}
		case <-ctx.Done():
			return false
		}
	}
}

// awaitMajority returns once the link is on a server that most of the others can hear. It also
// returns if that server refuses the write, or the context ends.
func (s *scout) awaitMajority(ctx context.Context) {
	_, _ = ask(ctx, s.link, func(ctx context.Context) (*jetstream.PubAck, error) {
		return s.link.jetStream.Publish(ctx, keySubject(s.cell, probeKey), nil)
	})
}
