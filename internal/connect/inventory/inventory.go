// Package inventory joins the connectors of a config into one picture of the cluster, and one way to act on it.
//
// A surveyor and a BMC each know part of a host's state. Were both to report it, they would
// overwrite each other, so every connector's news goes through one report.
package inventory

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/rs/zerolog"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/effectors"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

// Inventory is the connectors and effectors of one config.
type Inventory struct {
	config    *config.Config
	members   []*member
	effectors []loop.Effector
	// surveyor is nil if there is none, and otherwise the link of surveyorMember.
	surveyor       connector.Surveyor
	surveyorMember *member
	// inspect is nil if there is no loop.
	inspect   Inspect
	sleepList SleepList
	// certain holds the hosts that this process has cordoned or switched, and that no failed power_off
	// has reached since. The log does not say whether a failed one was sent, so this is lost in a restart.
	certain sync.Map

	// mu guards the picture, and is held until a report has been stored, so that reports stay in order.
	mu      sync.Mutex
	picture picture
}

// member is a connector with its settings.
type member struct {
	*config.Connector
	link connector.Connector
	// wakeups asks for a survey or a reading now.
	wakeups chan struct{}
	// urgent holds the hosts that a meter is to read ahead of its round.
	urgent sync.Map
}

// New checks that the secrets, files and programs are there, and calls nothing yet.
func New(settings *config.Config, logger zerolog.Logger) (*Inventory, error) {
	inv := &Inventory{config: settings, sleepList: noSleepList{}, picture: newPicture()}
	for _, effector := range settings.Effectors {
		means, err := effectors.New(effector, logger)
		if err != nil {
			return nil, err
		}
		inv.effectors = append(inv.effectors, loop.Effector{Effector: effector.Effector, Dispatcher: dispatcher{inv, means}})
	}
	for i, c := range settings.Connectors {
		link, err := c.Settings.Open(connector.Options{
			Actions: c.Actions,
			Every:   c.Every,
			Timeout: c.Timeout,
			Logger:  logger.With().Str("connector", c.Name).Logger(),
		})
		if err != nil {
			return nil, fmt.Errorf("connector %q: %w", c.Name, err)
		}
		m := &member{Connector: &settings.Connectors[i], link: link, wakeups: make(chan struct{}, 1)}
		inv.members = append(inv.members, m)
		if len(c.Actions) > 0 || c.Placement != "" {
			inv.effectors = append(inv.effectors, loop.Effector{Effector: c.Effector, Dispatcher: dispatcher{inventory: inv}})
		}
		if surveyor, surveys := link.(connector.Surveyor); surveys {
			inv.surveyor, inv.surveyorMember = surveyor, m
		}
	}
	return inv, nil
}

// SetSleepList has each host listed before it is switched off. Call it before the loop starts.
func (inv *Inventory) SetSleepList(list SleepList) { inv.sleepList = list }

// Effectors returns those of the config, and the connectors that have a right or state a placement.
func (inv *Inventory) Effectors() []loop.Effector { return slices.Clone(inv.effectors) }

// Close stops what a survey has started.
func (inv *Inventory) Close() {
	if inv.surveyor != nil {
		inv.surveyor.Close()
	}
}

func (m *member) serves(host string) bool {
	if partial, ok := m.link.(connector.Partial); ok && !partial.Serves(host) {
		return false
	}
	return m.Hosts.Picks(host, nil)
}

// withTimeout bounds one survey or reading.
func (m *member) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, m.Timeout, fmt.Errorf("no answer within %v", m.Timeout))
}

func (m *member) wakeUp() {
	select {
	case m.wakeups <- struct{}{}:
	default:
	}
}

// performer returns the first connector that has the right to an action and serves its subject, or nil.
func (inv *Inventory) performer(action, subject string) *member {
	for _, m := range inv.members {
		if slices.Contains(m.Actions, action) && m.serves(subject) {
			return m
		}
	}
	return nil
}

// unserved reports whether an action goes to connectors, none of which serves the host.
func (inv *Inventory) unserved(action, host string) bool {
	listed := slices.ContainsFunc(inv.members, func(m *member) bool { return slices.Contains(m.Actions, action) })
	return listed && inv.performer(action, host) == nil
}

// Performer returns the effector that an action goes to, as the executor would choose it.
func (inv *Inventory) Performer(action string) (loop.Effector, bool) {
	for _, wanted := range [...]string{action, knowledge.AnyAction} {
		i := slices.IndexFunc(inv.effectors, func(e loop.Effector) bool { return slices.Contains(e.Actions, wanted) })
		if i >= 0 {
			return inv.effectors[i], true
		}
	}
	return loop.Effector{}, false
}
