// Package libvirt is the connector to KVM hosts that run libvirt. It reports their guests, migrates
// those live, and clears a host to be switched off.
//
// libvirt knows no cluster, so each host is asked by itself. Surveys keep one connection to each. An
// action opens its own, and checks everything again on what it reads there.
package libvirt

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	lv "github.com/digitalocean/go-libvirt"

	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	// longestPatience is how long a host may take over one call of a survey, before it counts as silent.
	longestPatience = 15 * time.Second
	// An action is more patient, since libvirt lets a change wait 30 seconds for a guest's lock.
	actionPatienceFactor = 3
	// surveysInWindow is how many surveys a demand is averaged over, and a definition is kept for.
	surveysInWindow = 6
)

// Connector speaks to the libvirt daemons of a cluster.
type Connector struct {
	settings Settings
	options  connector.Options
	open     opener
	patience time.Duration

	// surveying guards the watches and the demands.
	surveying sync.Mutex
	watches   []*watch
	demands   map[lv.UUID]*demand

	// clearing lets one host at a time hand its stopped guests over.
	clearing sync.Mutex
	ledger   *ledger
}

var (
	_ connector.Surveyor   = (*Connector)(nil)
	_ connector.PowerGuard = (*Connector)(nil)
	_ connector.Mender     = (*Connector)(nil)
)

// Open implements [connector.Settings].
func (s Settings) Open(options connector.Options) (connector.Connector, error) {
	if s.uses(transportTLS) {
		if _, err := s.TLS.Config(); err != nil {
			return nil, fmt.Errorf("tls: %w", err)
		}
	}
	if s.uses(transportSSH) {
		if err := s.SSH.Check(new(secret.Keeper)); err != nil {
			return nil, fmt.Errorf("ssh: %w", err)
		}
	}
	return newConnector(s, options, s.connect), nil
}

func newConnector(settings Settings, options connector.Options, open opener) *Connector {
	c := &Connector{
		settings: settings,
		options:  options,
		open:     open,
		patience: min(longestPatience, options.Timeout/2),
		ledger:   newLedger(),
	}
	c.Close()
	return c
}

// Close implements [connector.Surveyor].
func (c *Connector) Close() {
	c.surveying.Lock()
	defer c.surveying.Unlock()
	var closing sync.WaitGroup
	for _, w := range c.watches {
		closing.Go(w.disconnect)
	}
	closing.Wait()
	c.watches = nil
	for i := range c.settings.Hosts {
		c.watches = append(c.watches, &watch{host: &c.settings.Hosts[i]})
	}
	c.demands = map[lv.UUID]*demand{}
}

// Dispatch implements [connector.Connector].
func (c *Connector) Dispatch(ctx context.Context, action *knowledge.Action) error {
	if action.Name != knowledge.DoMigrate {
		return connector.Unknown(action)
	}
	from, err := c.host(action.With.From())
	if err != nil {
		return err
	}
	to, err := c.host(action.With.Host())
	if err != nil {
		return err
	}
	if from == to {
		return connector.Refuse("the guest is to move from %s to the same host", from.Name)
	}
	return c.migrate(ctx, action.Subject, from, to)
}

func (c *Connector) host(name string) (*Host, error) {
	i := slices.IndexFunc(c.settings.Hosts, func(h Host) bool { return h.Name == name })
	if i < 0 {
		return nil, connector.Refuse("the connector's hosts do not include %.60q", name)
	}
	return &c.settings.Hosts[i], nil
}

func (c *Connector) window() time.Duration { return surveysInWindow * c.options.Every }

func (c *Connector) mayMigrate() bool { return slices.Contains(c.options.Actions, knowledge.DoMigrate) }

// visit looks at hosts side by side, on connections of their own. Those are closed when the context ends.
func (c *Connector) visit(ctx context.Context, hosts ...*Host) []*view {
	return connector.AskAll(hosts, len(hosts), func(host *Host) *view {
		d, err := c.open(ctx, host, timeouts{open: c.patience, call: actionPatienceFactor * c.patience})
		if err != nil {
			return silentView(host, err)
		}
		endWith(ctx, d)
		return look(host, d, nil, 0)
	})
}

// silence returns why a host gave no answer, with its name, or nil.
func (v *view) silence() error {
	if v.silent == nil {
		return nil
	}
	return fmt.Errorf("%s does not answer: %w", v.host.Name, v.silent)
}
