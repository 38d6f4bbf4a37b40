//go:build bed

package kubernetes_test

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// serveNATS starts a server with TLS, and returns a folder with the files of the Secret mapek-nats.
// The server lets anyone in, so the credentials only have to be well formed.
func serveNATS(t *testing.T) (url, secrets string) {
	t.Helper()
	issuer := httptest.NewTLSServer(nil) // for its certificate
	issuer.Close()
	nats, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(),
		TLSConfig: &tls.Config{Certificates: issuer.TLS.Certificates}, TLSTimeout: rig.Patience.Seconds(),
	})
	require.NoError(t, err)
	nats.Start()
	t.Cleanup(nats.Shutdown)
	require.True(t, nats.ReadyForConnections(rig.Patience))

	user, err := nkeys.CreateUser()
	require.NoError(t, err)
	seed, err := user.Seed()
	require.NoError(t, err)
	secrets = t.TempDir()
	for name, content := range map[string][]byte{
		"ca.pem":     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}),
		"nats.creds": seed,
	} {
		require.NoError(t, os.WriteFile(filepath.Join(secrets, name), content, 0o600))
	}
	return nats.ClientURL(), secrets
}
