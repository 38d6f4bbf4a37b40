package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

// outagePatience only bounds a test that would otherwise hang.
const outagePatience = time.Minute

func startNATS(t *testing.T, store string, port int) *natsserver.Server {
	t.Helper()
	options := &natsserver.Options{Host: "127.0.0.1", Port: port, NoSigs: true, JetStream: true, StoreDir: store}
	node, err := natsserver.NewServer(options)
	require.NoError(t, err)
	node.Start()
	t.Cleanup(node.Shutdown)
	require.True(t, node.ReadyForConnections(outagePatience))
	return node
}

func startedOn(t *testing.T, node *natsserver.Server) *Server {
	t.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "heat.yaml", Text: hotRules})
	require.NoError(t, err)
	options := loop.LiveOptions{Options: loop.Options{Rules: set}, NATS: loop.NATS{URL: node.ClientURL(), Replicas: 1}}
	live, err := loop.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(func() { _ = live.Close() })
	server := starting(t)
	server.console.Attach(live)
	server.Attach(live)
	return server
}

// awaitStatus returns what `mapek status` prints, once that has some words.
func awaitStatus(t *testing.T, server *Server, words string) string {
	t.Helper()
	for deadline := time.Now().Add(outagePatience); ; time.Sleep(50 * time.Millisecond) {
		var status console.Status
		require.NoError(t, json.Unmarshal(ask(t, server, "GET /v1/status", "").Body.Bytes(), &status))
		var text strings.Builder
		require.NoError(t, status.WriteText(&text))
		if strings.Contains(text.String(), words) {
			return text.String()
		}
		require.True(t, time.Now().Before(deadline), "no %q in:\n%s", words, &text)
	}
}

func metricsOf(t *testing.T, server *Server) string {
	t.Helper()
	return ask(t, server, "GET /metrics", "").Body.String()
}

// pageOf gives up on a page that waits for NATS.
func pageOf(t *testing.T, server *Server) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), outagePatience)
	defer cancel()
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/v1/page", nil)
	request.Header.Set("Authorization", "Bearer read")
	response := httptest.NewRecorder()
	server.handler().ServeHTTP(response, request)
	require.Equal(t, http.StatusOK, response.Code, response.Body)
	return response.Body.String()
}

func TestAnOperatorSeesWhoHoldsTheLeaseAndThatNATSIsDown(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	node := startNATS(t, store, natsserver.RANDOM_PORT)
	port := node.Addr().(*net.TCPAddr).Port
	holder := startedOn(t, node)
	standby := startedOn(t, node)
	machine, err := os.Hostname()
	require.NoError(t, err)
	name := fmt.Sprintf("process %d on %s\n", os.Getpid(), machine)

	awaitStatus(t, holder, "held by this one, "+name)
	awaitStatus(t, standby, "held by "+name)
	assert.Contains(t, metricsOf(t, holder), "\nmapek_lease_held 1\n")
	assert.Contains(t, metricsOf(t, standby), "\nmapek_lease_held 0\n")
	require.NoError(t, holder.live.Close())
	awaitStatus(t, standby, "held by this one, "+name)

	node.Shutdown()
	node.WaitForShutdown()
	assert.Regexp(t, `lag +unknown`, awaitStatus(t, standby, "NATS has not answered for "))
	standby.outageGrace = time.Hour
	assert.Equal(t, http.StatusOK, ask(t, standby, "GET /readyz", "").Code, "this may be an election")
	standby.outageGrace = time.Second
	assert.Equal(t, http.StatusServiceUnavailable, ask(t, standby, "GET /readyz", "").Code)
	assert.Equal(t, http.StatusOK, ask(t, standby, "GET /healthz", "").Code)
	assert.Regexp(t, `\nmapek_log_unreachable_seconds [1-9]`, metricsOf(t, standby))
	assert.Contains(t, metricsOf(t, standby), "\nmapek_lease_held 0\n")
	assert.Contains(t, pageOf(t, standby), "NATS has not answered for ")

	startNATS(t, store, port)
	assert.NotContains(t, awaitStatus(t, standby, "held by this one"), "NATS")
	assert.Equal(t, http.StatusOK, ask(t, standby, "GET /readyz", "").Code)
	assert.Contains(t, metricsOf(t, standby), "\nmapek_log_unreachable_seconds 0\n")
	require.NoError(t, standby.live.Close())
}
