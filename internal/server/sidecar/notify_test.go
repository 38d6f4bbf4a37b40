package sidecar

import (
	"context"
	"net"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/rules"
)

func TestSystemdHearsOfReadiness(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	systemd, err := new(net.ListenConfig).ListenPacket(t.Context(), "unixgram", socket)
	require.NoError(t, err)
	defer systemd.Close() //nolint:errcheck // only read
	environment := map[string]string{"NOTIFY_SOCKET": socket}
	s := &Sidecar{
		Rules:   rules.Energy(),
		DataDir: filepath.Join(t.TempDir(), "data"),
		Address: testenv.FreeAddress(t),
		Getenv:  func(name string) string { return environment[name] },
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- s.Run(ctx) }()
	defer func() {
		stop()
		assert.NoError(t, <-ended)
	}()

	message := make([]byte, 100)
	require.NoError(t, systemd.SetDeadline(time.Now().Add(2*time.Minute)))
	length, _, err := systemd.ReadFrom(message)
	require.NoError(t, err)
	assert.Equal(t, "READY=1", string(message[:length]))

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+s.Address+"/readyz", nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, http.StatusOK, response.StatusCode)
}
