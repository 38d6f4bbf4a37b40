package bus

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// connection is one to NATS that can be sent to a chosen server of its cluster.
type connection struct {
	*nats.Conn
	// wanted is the address to try first at the next reconnection, if any.
	wanted atomic.Pointer[string]
}

// dial opens a connection to one of some servers, which are separated by commas.
func (k *link) dial(addresses string, more ...nats.Option) (*connection, error) {
	if strings.Contains(addresses, "@") {
		return nil, errors.New(
			"the NATS address holds credentials, which would show in process lists and logs: give them apart from it")
	}
	c := new(connection)
	usual := []nats.Option{
		nats.Name("mapek"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.IgnoreAuthErrorAbort(), nats.ReconnectToServer(c.pickServer),
		// A server that has fallen silent is left within three pings, and so before an election can end.
		nats.PingInterval(time.Second),
		// A write to a server that takes no more blocks the whole connection, its pings too.
		nats.FlusherTimeout(clusterTimeout), nats.ReconnectOnFlusherError(),
		// A write that waited in a buffer could arrive long after its sender had given up.
		nats.ReconnectBufSize(-1),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				k.logger.Warn().Err(err).Msg("disconnected")
			}
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			k.logger.Info().Str("server", conn.ConnectedAddr()).Msg("reconnected")
		}),
	}
	var err error
	c.Conn, err = nats.Connect(addresses, slices.Concat(usual, k.cluster.Options, more)...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS %s: %w", k.place, err)
	}
	return c, nil
}

// moveTo reconnects to a server, or if that fails to any other.
func (c *connection) moveTo(address string) {
	c.wanted.Store(&address)
	_ = c.ForceReconnect() // it fails only if the connection is closed
}

// pickServer returns nil to leave the choice to the client.
func (c *connection) pickServer(servers []nats.Server, _ nats.ServerInfo) (*nats.Server, time.Duration) {
	wanted := c.wanted.Swap(nil)
	for i := range servers {
		if wanted != nil && strings.HasSuffix(*wanted, "//"+servers[i].URL.Host) {
			return &servers[i], 0
		}
	}
	return nil, 0
}

// startingAt has a connection try one server before the others.
func startingAt(address string) nats.Option {
	return func(options *nats.Options) error {
		options.Url = address
		return nil
	}
}

// warnOfErrors replaces the default handler, which writes to standard error.
func warnOfErrors(logger zerolog.Logger) nats.Option {
	return nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Warn().Msg(err.Error()) })
}
