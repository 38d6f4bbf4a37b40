package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/loop"
)

const natsPassword = "open-sesame"

// natsNodeMain is nats-server, from its own package, as a process that a test can kill.
func natsNodeMain() {
	options, err := server.ProcessConfigFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	node, err := server.NewServer(options)
	if err != nil {
		log.Fatal(err)
	}
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
}

// natsCluster is three servers on loopback, which ask for TLS and a password.
type natsCluster struct {
	loop.NATS
	nodes map[string]*service
	env   []string
}

func startNATS(tb testing.TB) *natsCluster {
	tb.Helper()
	folder, ports := tb.TempDir(), freePorts(tb, 6)
	certificate := writeCertificate(tb, folder)
	cluster := &natsCluster{
		NATS:  loop.NATS{Options: []nats.Option{nats.UserInfo("mapek", natsPassword), nats.RootCAs(certificate)}},
		nodes: map[string]*service{},
		env:   []string{"MAPEK_NATS_USER=mapek", "MAPEK_NATS_CA=" + certificate, "MAPEK_NATS_PASSWORD_FILE=" + put(tb, folder, "password", natsPassword+"\n")},
	}
	var urls []string
	for i, name := range []string{"n1", "n2", "n3"} {
		put(tb, folder, name+".conf", fmt.Sprintf(`server_name: %s
listen: "127.0.0.1:%d"
jetstream { store_dir: %[1]s, sync_interval: always }
authorization { user: mapek, password: %[3]q }
tls { cert_file: cert.pem, key_file: key.pem, timeout: 10 }
cluster { name: test, listen: "127.0.0.1:%d", routes: ["nats://127.0.0.1:%d", "nats://127.0.0.1:%d"] }
`, name, ports[i], natsPassword, ports[3+i], ports[3+(i+1)%3], ports[3+(i+2)%3]))
		cluster.nodes[name] = startService(tb, folder, nil, "nats-node", name+".conf")
		urls = append(urls, fmt.Sprint("tls://127.0.0.1:", ports[i]))
	}
	for _, node := range cluster.nodes {
		node.awaitLog("Server is ready")
	}
	cluster.URL = strings.Join(urls, ",")
	return cluster
}

// leader returns the server that leads the log, once every replica is up to date.
func (c *natsCluster) leader(tb testing.TB) (node *service) {
	tb.Helper()
	conn, err := nats.Connect(c.URL, c.Options...)
	require.NoError(tb, err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Second))
	require.NoError(tb, err)
	await(tb, "three current replicas", func() bool {
		stream, err := js.Stream(tb.Context(), "mapek_main_log")
		if err != nil {
			return false
		}
		group := stream.CachedInfo().Cluster
		node = c.nodes[group.Leader]
		return node != nil && len(group.Replicas) == 2 && group.Replicas[0].Current && group.Replicas[1].Current
	})
	return node
}

// writeCertificate borrows the one that httptest has for 127.0.0.1, which is its own authority.
func writeCertificate(tb testing.TB, folder string) string {
	tb.Helper()
	lender := httptest.NewTLSServer(http.NotFoundHandler())
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	require.NoError(tb, err)
	put(tb, folder, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return put(tb, folder, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})))
}

func freePorts(tb testing.TB, count int) (ports []int) {
	tb.Helper()
	for range count {
		listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
		require.NoError(tb, err)
		defer listener.Close() //nolint:errcheck // held only so that the ports differ
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func put(tb testing.TB, folder, name, text string) string {
	tb.Helper()
	path := filepath.Join(folder, name)
	require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}
