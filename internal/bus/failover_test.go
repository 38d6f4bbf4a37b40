package bus

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARequestIsSentAgainAsSoonAsALeaderIsElected(t *testing.T) {
	log := onServer(t)
	log.timeout = time.Hour
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	attempts := 0
	answer, err := ask(ctx, log.link, func(ctx context.Context) (string, error) {
		attempts++
		if attempts > 1 {
			return "answer", nil
		}
		require.NoError(t, log.conn.Publish(server.JSAdvisoryStreamLeaderElectedPre+".KV_mapek_main", nil))
		<-ctx.Done()
		return "", ctx.Err()
	})
	require.NoError(t, err)
	assert.Equal(t, "answer", answer)
}

func TestBothConnectionsLeaveAServerThatCannotWrite(t *testing.T) {
	// To a client, a server that lacks the streams is like one that has been cut off from them.
	working, cutOff := onServer(t).conn.ConnectedUrl(), startServer(t)
	cluster := Cluster{URL: working + "," + cutOff, Replicas: 1, Options: []nats.Option{nats.DontRandomize()}}
	log, err := Open(t.Context(), Options{Cluster: cluster})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, log.Close()) })
	public, err := log.OpenPublic()
	require.NoError(t, err)
	w := writer(t, log, "a")
	awaitBothAt := func(address string) {
		require.Eventually(t, func() bool {
			return log.conn.ConnectedUrl() == address && public.conn.ConnectedUrl() == address
		}, time.Minute, time.Millisecond)
	}

	log.conn.moveTo(cutOff)
	awaitBothAt(cutOff)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	require.NoError(t, write(ctx, w, "text"))
	awaitBothAt(working)
}

func TestAReplicatedLogIsReadWhileNoConsumerCanBeMade(t *testing.T) {
	log := onServer(t)
	w, limited := writer(t, log, "a"), log.entries.config
	limited.MaxConsumers = 1
	require.NoError(t, log.entries.reconfigure(t.Context(), limited))
	require.NotNil(t, log.entries.subscribe(t.Context(), 1))
	require.NoError(t, write(t.Context(), w, "first"))
	require.NoError(t, write(t.Context(), w, "second"))

	log.entries.config.Replicas, log.timeout = 3, time.Hour
	texts, err := stored(t, log, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "second"}, texts)
}
