package bus

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startServer returns the address of a server that is in no cluster. The tests of cmd/mapek have whole clusters.
func startServer(t *testing.T) string {
	t.Helper()
	node, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	require.NoError(t, err)
	node.Start()
	t.Cleanup(func() { node.Shutdown(); node.WaitForShutdown() })
	require.True(t, node.ReadyForConnections(time.Minute))
	return node.ClientURL()
}

// onServer opens a log on a server of its own.
func onServer(t *testing.T) *Log {
	t.Helper()
	log, err := Open(t.Context(), Options{Cluster: Cluster{URL: startServer(t)}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, log.Close()) })
	return log
}

func TestAHolderLearnsOfItsSuccessorWithoutAClock(t *testing.T) {
	log := onServer(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	require.NoError(t, log.Lead(ctx, func(term context.Context, lease *Lease) error {
		defer stop()
		require.NoError(t, lease.Confirm(term))
		_, err := log.shared.PutString(ctx, leaseKey, "successor")
		require.NoError(t, err)
		require.Error(t, lease.Confirm(term))
		require.Error(t, term.Err())
		return nil
	}))
	holder, _, err := log.readShared(t.Context(), leaseKey)
	require.NoError(t, err)
	assert.Equal(t, "successor", string(holder))
}

func TestAHolderKeepsALeaseWhoseRenewalWasNotAnswered(t *testing.T) {
	log := onServer(t)
	lease := &Lease{log: log, holder: "holder"}
	require.NoError(t, lease.acquire(t.Context()))
	unanswered, err := log.shared.PutString(t.Context(), leaseKey, "holder")
	require.NoError(t, err)
	require.NoError(t, lease.renew(t.Context()))
	assert.Greater(t, lease.revision, unanswered)
}

func TestALeaseIsHandedOnAtAStop(t *testing.T) {
	log := onServer(t)
	ctx, stop := context.WithCancel(t.Context())
	require.NoError(t, log.Lead(ctx, func(context.Context, *Lease) error { stop(); return nil }))
	holder, revision, err := log.readShared(t.Context(), leaseKey)
	require.NoError(t, err)
	assert.Empty(t, holder)
	assert.Positive(t, revision)
}

func TestAServerWithNoRoomRefusesAndLosesNothing(t *testing.T) {
	log := onServer(t)
	w, limited := writer(t, log, "a"), log.entries.config
	limited.MaxBytes = 10_000
	require.NoError(t, log.entries.reconfigure(t.Context(), limited))
	require.NoError(t, write(t.Context(), w, "before"))
	require.ErrorIs(t, write(t.Context(), w, incompressible(10_000)), ErrFull)
	require.ErrorIs(t, log.Room(), ErrFull)
	require.NoError(t, write(t.Context(), w, "after"))
	require.NoError(t, log.Room())
	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"before", "after"}, texts)
}
