package bus

import (
	"bytes"
	"io"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// interrupted is a file at whose first write something else happens.
type interrupted struct {
	bytes.Buffer
	once      sync.Once
	meanwhile func()
}

func (i *interrupted) Write(text []byte) (int, error) {
	i.once.Do(i.meanwhile)
	return i.Buffer.Write(text)
}

// twoProcesses opens one log on a NATS server twice.
func twoProcesses(t *testing.T) (logs [2]*Log) {
	t.Helper()
	node, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true,
	})
	require.NoError(t, err)
	node.Start()
	t.Cleanup(func() {
		node.Shutdown()
		node.WaitForShutdown()
	})
	require.True(t, node.ReadyForConnections(time.Minute))
	for i := range logs {
		logs[i], err = Open(t.Context(), Options{Cluster: Cluster{URL: node.ClientURL(), Replicas: 1}})
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, logs[i].Close()) })
	}
	return logs
}

func TestABackupIsOfOneMomentThoughTheLogIsWrittenAndTrimmed(t *testing.T) {
	embedded := openIn(t, "")
	for name, logs := range map[string][2]*Log{"embedded": {embedded, embedded}, "shared": twoProcesses(t)} {
		loop, copier := logs[0], logs[1]
		w := writer(t, loop, "a")
		for range 4 {
			require.NoError(t, write(t.Context(), w, incompressible(10_000)))
			saveAtEnd(t, loop, Ledger)
		}
		// gzip holds small writes back, so a large file has the first come before any message is read.
		files := map[string][]byte{"large": []byte(incompressible(1 << 20))}
		backup := &interrupted{meanwhile: func() {
			require.NoError(t, write(t.Context(), w, "too late"))
			require.NoError(t, loop.Trim(t.Context(), nil, time.Nanosecond, 1<<20))
		}}
		require.NoError(t, copier.Backup(t.Context(), backup, files), name)

		to := Options{Folder: t.TempDir()}
		_, err := Restore(t.Context(), to, backup)
		require.NoError(t, err)
		texts, err := stored(t, openIn(t, to.Folder), 0)
		require.NoError(t, err)
		assert.Len(t, texts, 4, name)

		require.NoError(t, loop.Trim(t.Context(), nil, time.Nanosecond, 10_000))
		origin, err := loop.Origin(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, 4, origin.Position, "%s: no hold keeps a log of twice its limit", name)
	}
}

func TestAHoldRunsOut(t *testing.T) {
	log := openIn(t, "")
	require.NoError(t, write(t.Context(), writer(t, log, "a"), "old"))
	saveAtEnd(t, log, Ledger)
	require.NoError(t, log.Backup(t.Context(), io.Discard, nil))
	log.hold.until = log.hold.until.Add(-holdLife)
	require.NoError(t, log.Trim(t.Context(), nil, time.Nanosecond, 1<<20))
	origin, err := log.Origin(t.Context())
	require.NoError(t, err)
	assert.EqualValues(t, 1, origin.Position)
}

func TestOnlyAWholeBackupIsPassedOn(t *testing.T) {
	log := openIn(t, "")
	require.NoError(t, write(t.Context(), writer(t, log, "a"), incompressible(100_000)))
	var backup, passed bytes.Buffer
	require.NoError(t, log.Backup(t.Context(), &backup, nil))
	whole := backup.Bytes()
	require.NoError(t, CopyBackup(&passed, bytes.NewReader(whole)))
	assert.Equal(t, whole, passed.Bytes())
	for _, bad := range [][]byte{nil, whole[:len(whole)/2], whole[:len(whole)-8], []byte("<html>Sign in</html>")} {
		require.Error(t, CopyBackup(io.Discard, bytes.NewReader(bad)), "%d bytes", len(bad))
	}
}
