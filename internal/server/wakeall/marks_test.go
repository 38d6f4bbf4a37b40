package wakeall

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/connect/inventory"
	"github.com/mapek-project/mapek/knowledge"
)

// slowStopper is a scheduler with one marked node, which ignores a power_on until its shutdown has ended.
type slowStopper struct {
	dispatchFunc
	offAt time.Time

	mu sync.Mutex
	up bool
}

func (s *slowStopper) Open(connector.Options) (connector.Connector, error) { return s, nil }

func (*slowStopper) Close() {}

func (*slowStopper) Survey(context.Context) (*connector.Survey, error) {
	labels := map[string]string{knowledge.LabelCordoned: "true"}
	return &connector.Survey{Nodes: []connector.Node{{Name: "n1", State: knowledge.HostStopping, Labels: labels}}}, nil
}

func (s *slowStopper) Dispatch(_ context.Context, action *knowledge.Action) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if action.Name == knowledge.DoPowerOn {
		s.up = time.Now().After(s.offAt)
	} else if !s.up {
		return errors.New("not ready yet")
	}
	return nil
}

func TestANodeThatOnlyItsMarkNamesIsWokenAgainUntilItIsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		scheduler := config.Connector{Settings: &slowStopper{offAt: began.Add(45 * time.Second)}, Timeout: time.Minute}
		scheduler.Actions = []string{knowledge.DoPowerOn, knowledge.DoUncordon}
		cluster, err := inventory.New(&config.Config{Connectors: []config.Connector{scheduler}}, zerolog.Nop())
		require.NoError(t, err)
		wake := directWake{Waker: Waker{Progress: func([]string) {}}, cluster: cluster, report: new(Report)}

		require.NoError(t, wake.restore(t.Context(), list{}))
		assert.Equal(t, []Wake{{Host: "n1"}}, wake.report.Uncordons)
		assert.Equal(t, 2*repeatPause+uncordonPause, time.Since(began))
	})
}
