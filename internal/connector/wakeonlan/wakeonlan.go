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

	"github.com/mapek-project/mapek/internal/config"
	"github.com/mapek-project/mapek/internal/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// A packet can be lost, and a second one does no harm.
	repeats = 3
	pause   = 100 * time.Millisecond
	// mostNamed bounds the hosts that a finding names.
	mostNamed = 20
)

// Connector is a [connector.Connector]. It reads its ethers file at each call.
type Connector struct{ settings config.WakeOnLAN }

// New checks the ethers file, and sends nothing.
func New(settings config.WakeOnLAN) (*Connector, error) {
	c := &Connector{settings}
	_, err := c.cards()
	return c, err
}

// cards returns each host's addresses, by its name in lower case. The config's table overrides the file.
func (c *Connector) cards() (cards map[string][]config.MAC, err error) {
	cards = map[string][]config.MAC{}
	if c.settings.Ethers != "" {
		if cards, err = readEthers(c.settings.Ethers); err != nil {
			return nil, err
		}
	}
	for host, mac := range c.settings.MACs {
		cards[strings.ToLower(host)] = []config.MAC{mac}
	}
	return cards, nil
}

// Dispatch implements [connector.Connector]. It succeeds once the packets have left.
func (c *Connector) Dispatch(ctx context.Context, action *knowledge.Action) error {
	if action.Name != knowledge.DoPowerOn {
		return connector.Unknown(action)
	}
	cards, err := c.cards()
	if err != nil {
		return err
	}
	macs := cards[strings.ToLower(action.Subject)]
	if len(macs) == 0 {
		return connector.Refuse("no MAC address is known for %.60q", action.Subject)
	}
	for round := range repeats {
		select {
		case <-time.After(time.Duration(min(round, 1)) * pause):
		case <-ctx.Done():
			return ctx.Err()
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
func (c *Connector) send(ctx context.Context, mac config.MAC) error {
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
		route.Detail, route.Fix = err.Error(), "set broadcast to the broadcast address of a network that this machine shares with the hosts"
	} else {
		route.Detail = fmt.Sprintf("from %s; no packet was sent", socket.LocalAddr().(*net.UDPAddr).IP)
		_ = socket.Close()
	}
	return []connector.Finding{route, c.examineCards(hosts)}
}

func (c *Connector) examineCards(hosts []string) connector.Finding {
	const check = "know each host's MAC address"
	cards, err := c.cards()
	if err != nil {
		return connector.Finding{Check: check, Detail: err.Error(), Fix: "correct the ethers file"}
	}
	missing := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return len(cards[strings.ToLower(host)]) > 0 })
	if len(missing) == 0 {
		return connector.Finding{Check: check, Detail: fmt.Sprintf("%d hosts have one", len(cards))}
	}
	return connector.Finding{
		Check: check, Fix: "add them to macs or the ethers file, or protect them: once off, they could not be woken",
		Detail: fmt.Sprintf("%d of %d hosts have none, such as %s", len(missing), len(hosts), strings.Join(missing[:min(len(missing), mostNamed)], ", ")),
	}
}
