// Package wakeonlan wakes hosts with magic packets. Nothing answers those, so only another sensor
// can tell whether a host woke.
package wakeonlan

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/base/sleep"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// A packet can be lost, and a second one does no harm.
	repeats = 3
	pause   = 100 * time.Millisecond
	// mostNamed bounds the hosts that a finding names.
	mostNamed = 20
)

// Connector is a [connector.Connector].
type Connector struct {
	settings Settings
	ethers   ethersFile
}

// Open checks the ethers file, and sends nothing.
func (s Settings) Open(connector.Options) (connector.Connector, error) {
	c := &Connector{settings: s, ethers: ethersFile{path: s.Ethers}}
	_, err := c.ethers.cards()
	return c, err
}

// macsOf prefers the config's table. A mistake in the file keeps no host asleep that it listed before.
func (c *Connector) macsOf(host string) []MAC {
	if mac, listed := c.settings.MACs[host]; listed {
		return []MAC{mac}
	}
	cards, _ := c.ethers.cards()
	return cards[strings.ToLower(host)]
}

// Serves implements [connector.Partial].
func (c *Connector) Serves(host string) bool { return len(c.macsOf(host)) > 0 }

// Dispatch implements [connector.Connector]. It succeeds once the packets have left.
func (c *Connector) Dispatch(ctx context.Context, action *knowledge.Action) error {
	if action.Name != knowledge.DoPowerOn {
		return connector.Unknown(action)
	}
	macs := c.macsOf(action.Subject)
	if len(macs) == 0 {
		return connector.Refuse("no MAC address is known for %.60q", action.Subject)
	}
	for round := range repeats {
		if err := sleep.For(ctx, time.Duration(min(round, 1))*pause); err != nil {
			return err
		}
		for _, mac := range macs {
			if err := c.send(ctx, mac); err != nil {
				return err
			}
		}
	}
	return nil
}

// send takes a new socket for each packet, since one that has drawn an ICMP error fails its next write.
func (c *Connector) send(ctx context.Context, mac MAC) error {
	socket, err := c.dial(ctx)
	if err != nil {
		return err
	}
	defer socket.Close() //nolint:errcheck // a datagram has left once it is written
	_, err = socket.Write(slices.Concat(bytes.Repeat([]byte{0xff}, 6), bytes.Repeat(mac[:], 16)))
	return err
}

// dial finds the route, and sends nothing.
func (c *Connector) dial(ctx context.Context) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "udp", c.settings.Broadcast)
}

// Examine implements [connector.Connector].
func (c *Connector) Examine(ctx context.Context, hosts, _ []string) []connector.Finding {
	route := connector.Finding{Check: "find a route to " + c.settings.Broadcast}
	if socket, err := c.dial(ctx); err != nil {
		route.Detail = err.Error()
		route.Fix = "set broadcast to the broadcast address of a network that this machine shares with the hosts"
	} else {
		route.Detail = fmt.Sprintf("from %s; no packet was sent", socket.LocalAddr().(*net.UDPAddr).IP)
		_ = socket.Close()
	}
	return []connector.Finding{route, c.examineCards(hosts)}
}

func (c *Connector) examineCards(hosts []string) connector.Finding {
	const check = "know each host's MAC address"
	if _, err := c.ethers.cards(); err != nil {
		return connector.Finding{Check: check, Detail: err.Error(), Fix: "correct the ethers file"}
	}
	missing := slices.DeleteFunc(slices.Clone(hosts), c.Serves)
	if len(missing) == 0 {
		return connector.Finding{Check: check, Detail: fmt.Sprintf("hosts: %d", len(hosts))}
	}
	return connector.Finding{
		Check: check, Fix: "add them to macs or the ethers file, or leave them out of hosts: they are not switched off meanwhile",
		Detail: fmt.Sprintf("%d of %d hosts have none, such as %s", len(missing), len(hosts), strings.Join(missing[:min(len(missing), mostNamed)], ", ")),
	}
}
