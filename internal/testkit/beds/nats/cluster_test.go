//go:build bed

package nats

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
	"github.com/mapek-project/mapek/internal/testkit/oncetest"
)

const (
	token = "a-token-for-the-bed"
	// A loop logs tookLease before the first call of each term.
	tookLease = "has the lease, and dispatches"

	logStream, bucketStream = "mapek_main_log", "KV_mapek_main"
)

// serverConfig has NATS's default timing, and asks each client for a certificate.
const serverConfig = `server_name: %[1]s
listen: "%[2]s:4222"
http: "%[2]s:8222"
jetstream { store_dir: %[1]s, sync_interval: always }
tls { cert_file: "%[3]s/server.pem", key_file: "%[3]s/server.key", ca_file: "%[3]s/ca.pem", verify: true }
cluster {
  name: bed
  listen: "%[2]s:6222"
  routes: ["nats://192.0.2.1:6222", "nats://192.0.2.2:6222", "nats://192.0.2.3:6222"]
}
`

// cluster is three NATS servers and three copies of the loop, with the world that they act on.
type cluster struct {
	t              *testing.T
	folder         string
	servers, loops []*machine
	world          *world
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	bed := rig.Bed(t)
	c := &cluster{t: t, folder: t.TempDir()}
	if *keepLogs != "" {
		c.folder = filepath.Join(*keepLogs, filepath.Base(t.Name()))
		require.NoError(t, os.Mkdir(c.folder, 0o700))
	}
	var urls []string
	for number := 1; number <= 3; number++ {
		node := newMachine(t, c.folder, fmt.Sprint("nats", number), number)
		c.write(node.name+".conf", fmt.Sprintf(serverConfig, node.name, node.address, bed))
		node.args = []string{"nats-server", "--config", node.name + ".conf"}
		node.start()
		urls = append(urls, "tls://"+node.address+":4222")
		c.servers = append(c.servers, node)
		c.loops = append(c.loops, newMachine(t, c.folder, fmt.Sprint("loop", number), 3+number))
	}
	c.awaitServers()

	c.world = newWorld(t, c.loops)
	c.write("rules.yaml", oncetest.Rules)
	c.write("mapek.yaml", fmt.Sprintf(
		"mode: act\neffectors: [{name: chat, actions: [notify], webhook: {url: %q}}]\n", c.world.webhook))
	for _, loop := range c.loops {
		loop.env = []string{
			"MAPEK_TOKEN=" + token, "MAPEK_NATS_CA=" + bed + "/ca.pem",
			"MAPEK_NATS_CERT=" + bed + "/client.pem", "MAPEK_NATS_KEY=" + bed + "/client.key",
		}
		loop.args = []string{
			"mapek", "run", "--rules", "rules.yaml", "--config", "mapek.yaml", "--data", loop.name,
			"--listen", loop.address + ":8080", "--nats", strings.Join(urls, ","),
		}
		loop.start()
	}
	c.world.startSending()
	c.awaitHealth()
	return c
}

func (c *cluster) write(name, text string) {
	c.t.Helper()
	require.NoError(c.t, os.WriteFile(filepath.Join(c.folder, name), []byte(text), 0o600))
}

// monitor reads a page of a server's monitoring port, and reports whether it answered with success.
func monitor(node *machine, page string, into any) bool {
	client := http.Client{Timeout: 2 * time.Second}
	response, err := client.Get("http://" + node.address + ":8222/" + page) //nolint:noctx // the client has a timeout
	if err != nil {
		return false
	}
	defer response.Body.Close() //nolint:errcheck // only read
	return response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(into) == nil
}

func (c *cluster) awaitServers() {
	c.t.Helper()
	for _, node := range c.servers {
		rig.Await(c.t, node.name+" is healthy", func() bool {
			var routes server.Routez
			// A server keeps four routes to each of the others.
			return monitor(node, "healthz", new(server.HealthStatus)) &&
				monitor(node, "routez", &routes) && routes.NumRoutes == 8
		})
	}
}

// awaitHealth returns once the cluster could bear the next fault, and an event sent to any loop leads to its action.
func (c *cluster) awaitHealth() {
	c.t.Helper()
	c.awaitServers()
	c.leaderOf(logStream)
	c.leaderOf(bucketStream)
	since := time.Now()
	for _, loop := range c.loops {
		rig.Await(c.t, "an event sent to "+loop.name+" is acted on", func() bool {
			return !c.world.firstAction(since, loop).IsZero()
		})
	}
}

// leaderOf returns the server that leads a stream, once both replicas are up to date.
func (c *cluster) leaderOf(stream string) *machine {
	c.t.Helper()
	return c.awaitServer("leads "+stream, func(node *machine) bool {
		var info server.JSInfo
		if !monitor(node, "jsz?streams=true", &info) || len(info.AccountDetails) == 0 {
			return false
		}
		return slices.ContainsFunc(info.AccountDetails, func(account *server.AccountDetail) bool {
			return slices.ContainsFunc(account.Streams, func(detail server.StreamDetail) bool {
				return detail.Name == stream && leadsCurrentReplicas(node, detail.Cluster)
			})
		})
	})
}

func leadsCurrentReplicas(node *machine, group *server.ClusterInfo) bool {
	// NATS calls a replica current for some seconds after it has last heard from it.
	behind := func(replica *server.PeerInfo) bool {
		return !replica.Current || replica.Lag > 0 || replica.Active > time.Second
	}
	return group != nil && group.Leader == node.name && len(group.Replicas) == 2 &&
		!slices.ContainsFunc(group.Replicas, behind)
}

// metaLeader returns the server that places streams and consumers.
func (c *cluster) metaLeader() *machine {
	c.t.Helper()
	return c.awaitServer("leads the cluster", func(node *machine) bool {
		var info server.JSInfo
		return monitor(node, "jsz", &info) && info.Meta != nil && info.Meta.Leader == node.name
	})
}

// serverOf returns the server through which a loop reads and writes its log.
func (c *cluster) serverOf(loop *machine) *machine {
	c.t.Helper()
	return c.awaitServer("serves "+loop.name, func(node *machine) bool {
		var clients server.Connz
		monitor(node, "connz?subs=true", &clients)
		return slices.ContainsFunc(clients.Conns, func(client *server.ConnInfo) bool {
			readsLog := slices.ContainsFunc(client.Subs, func(subject string) bool {
				return strings.HasPrefix(subject, "_INBOX.")
			})
			return client.IP == loop.address && readsLog && time.Since(client.LastActivity) < 3*time.Second
		})
	})
}

func (c *cluster) awaitServer(what string, matches func(*machine) bool) *machine {
	c.t.Helper()
	index := -1
	rig.Await(c.t, "a server "+what, func() bool {
		index = slices.IndexFunc(c.servers, matches)
		return index >= 0
	})
	return c.servers[index]
}

// mapek runs a command against a loop, which must succeed.
func (c *cluster) mapek(loop *machine, args ...string) {
	c.t.Helper()
	command := exec.CommandContext(c.t.Context(), "mapek", append(args, "--server", "http://"+loop.address+":8080")...)
	command.Dir = c.folder
	command.Env = append(os.Environ(), loop.env...)
	said, err := command.CombinedOutput()
	require.NoError(c.t, err, "mapek %s\n%s", args, said)
}
