package doctor

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/skeema/knownhosts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const theSecret = "hunter2-hunter2"

func write(t *testing.T, name, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, format string, args ...any) *config.Config {
	t.Helper()
	t.Setenv("SECRET", theSecret)
	settings, err := config.Load(write(t, "mapek.yaml", fmt.Sprintf(format, args...)))
	require.NoError(t, err)
	return settings
}

// examine returns the printed report, once it has seen that neither form holds the secret.
func examine(t *testing.T, setup Setup) string {
	t.Helper()
	report, err := Examine(t.Context(), setup)
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, report.Print(&text))
	asJSON, err := json.Marshal(report)
	require.NoError(t, err)
	assert.NotContains(t, text.String()+string(asJSON), theSecret)
	assert.Equal(t, strings.Count(text.String(), "  FAIL  "), report.Failed)
	return text.String()
}

func TestAWebhookIsReachedAndNeverCalled(t *testing.T) {
	var calls atomic.Int32
	hook := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	defer hook.Close()
	authority := write(t, "ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw})))
	t.Setenv("HOOK", hook.URL+"/"+theSecret)
	t.Setenv("GONE", "http://me:"+theSecret+"@"+testenv.FreeAddress(t)+"/"+theSecret)

	said := examine(t, Setup{Config: load(t, `
mode: act
effectors:
  - {name: trusted, actions: [a], webhook: {url: {env: HOOK}, tls: {ca: %q}}}
  - {name: stranger, actions: [b], webhook: {url: {env: HOOK}}}
  - {name: gone, actions: [c], webhook: {url: {env: GONE}}}
  - {name: unset, actions: [d], webhook: {url: {env: HOOK}, token: {env: NOT_SET}}}`, authority)})
	assert.Regexp(t, `trusted\n  ok    connect: 127.0.0.1:\d+; nothing was sent`, said)
	assert.Regexp(t, "stranger\n  FAIL  connect: .*certificate.*\n +fix: .*`tls.ca`", said)
	assert.Regexp(t, `gone\n  FAIL  connect: .*refused`, said)
	assert.Regexp(t, `unset\n  FAIL  .*: the environment variable NOT_SET is not set`, said)
	assert.Contains(t, said, "4 passed, 0 warnings, 3 to fix")
	assert.Zero(t, calls.Load())
}

func TestNATSIsLoggedInToAndNothingIsSentOrTaken(t *testing.T) {
	nats, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, Authorization: theSecret})
	require.NoError(t, err)
	nats.Start()
	defer nats.Shutdown()
	require.True(t, nats.ReadyForConnections(time.Minute))

	said := examine(t, Setup{Config: load(t, `
sensors:
  - {name: bus, nats: {url: %[1]q, subject: events, token: {env: SECRET}}}
effectors:
  - {name: known, actions: [a], nats: {url: %[1]q, subject: a, token: {env: SECRET}}}
  - {name: nameless, actions: [b], nats: {url: %[1]q, subject: b}}`, nats.ClientURL())})
	assert.Contains(t, said, "sensor bus\n  ok    log in to NATS")
	assert.Contains(t, said, "effector known\n  ok    log in to NATS")
	assert.Regexp(t, `nameless\n  FAIL  log in to NATS: .*(?i:authorization)`, said)
	traffic, err := nats.Varz(nil)
	require.NoError(t, err)
	assert.Zero(t, traffic.InMsgs)
}

func TestSensorsArePolledOnce(t *testing.T) {
	var polls atomic.Int32
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		polls.Add(1)
		fmt.Fprint(w, "load 1\n")
	}))
	defer page.Close()

	said := examine(t, Setup{Config: load(t, `
sensors:
  - {name: page, metrics: {url: %q, subject: n1, read: [{metric: load, type: cpu}, {metric: load, type: load}]}}
  - {name: empty, command: {run: [%[2]q]}}
  - {name: telltale, command: {run: [sh, -c, 'echo "$P" >&2; exit 3'], env: {P: {env: SECRET}}}}
  - {name: log, log: {path: %[3]q}}
  - {name: folder, log: {path: .}}`, page.URL, testenv.Program(t, "true"), write(t, "log", ""))})
	assert.Contains(t, said, "page\n  ok    poll it: 2 events of cpu, load\n")
	assert.Contains(t, said, "empty\n  warn  poll it: it answers, with no events")
	assert.Contains(t, said, "telltale\n  FAIL  poll it: exit status 3: [secret]")
	assert.Contains(t, said, "log\n  ok    read the log")
	assert.Regexp(t, `folder\n  FAIL  read the log: .* is not a regular file`, said)
	assert.EqualValues(t, 1, polls.Load())
}

// serveSSH lets the user mapek in, and returns the keys of an effector and a count of its sessions.
func serveSSH(t *testing.T) (keys string, sessions *atomic.Int32) {
	t.Helper()
	_, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	require.NoError(t, err)
	settings := &ssh.ServerConfig{PublicKeyCallback: func(login ssh.ConnMetadata, _ ssh.PublicKey) (*ssh.Permissions, error) {
		if login.User() != "mapek" {
			return nil, errors.New("unknown user")
		}
		return new(ssh.Permissions), nil
	}}
	settings.AddHostKey(signer)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	sessions = new(atomic.Int32)
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			if _, channels, _, err := ssh.NewServerConn(socket, settings); err == nil {
				for channel := range channels {
					sessions.Add(1)
					_ = channel.Reject(ssh.Prohibited, "")
				}
			}
		}
	}()
	block, err := ssh.MarshalPrivateKey(private, "")
	require.NoError(t, err)
	return fmt.Sprintf("port: %d, key: {file: %q}, known_hosts: %q, script: %q", listener.Addr().(*net.TCPAddr).Port,
		write(t, "key", string(pem.EncodeToMemory(block))),
		write(t, "known_hosts", knownhosts.Line([]string{listener.Addr().String()}, signer.PublicKey())),
		write(t, "script", "true\n")), sessions
}

func TestSSHLogsInAndOpensNoSession(t *testing.T) {
	keys, sessions := serveSSH(t)
	settings := load(t, `
effectors:
  - {name: each, actions: [a], ssh: {host: "${subject}", user: mapek, %[1]s}}
  - {name: one, actions: [b], ssh: {host: 127.0.0.1, user: mapek, %[1]s}}
  - {name: stranger, actions: [c], ssh: {host: 127.0.0.1, user: other, %[1]s}}`, keys)
	said := examine(t, Setup{Config: settings})
	assert.Contains(t, said, "each\n  warn  log in as mapek: not tried")
	assert.Contains(t, said, "one\n  ok    log in as mapek: 1 host; nothing was run")
	assert.Regexp(t, `stranger\n  FAIL  log in as other: .*unable to authenticate`, said)

	found := examineEffector(t.Context(), settings.Effectors[0], []string{"127.0.0.1", "n2.invalid"})
	assert.Regexp(t, `failed on 1 of 2 hosts; n2.invalid: .*has no key for`, found.Detail)
	assert.Zero(t, sessions.Load())
}

func TestAConnectorThatCannotStartHidesNoOther(t *testing.T) {
	said := examine(t, Setup{Config: load(t, `
connectors:
  - {name: first, hosts: [n1], redfish: {urls: {n1: "https://%[1]s"}, user: a, password: {env: NOT_SET}}}
  - {name: second, hosts: [n1], timeout: 2s, redfish: {urls: {n1: "https://%[1]s"}, user: a, password: {env: SECRET}}}`, testenv.FreeAddress(t))})
	assert.Regexp(t, `connector first\n  FAIL  .*NOT_SET`, said)
	assert.Regexp(t, `connector second\n  FAIL  .*refused`, said)
}

func TestGapsInTheRightsAreNamed(t *testing.T) {
	set, err := rules.Parse(knowledge.RuleFile{Name: "r.yaml", Text: `
include: [batch]
plans:
  - {name: tell, on: review_nodes, steps: [{do: notify, undo: {do: retract}}]}`})
	require.NoError(t, err)
	const effector = "effectors: [{name: e, actions: [%s], observe_only: true}]"

	said := examine(t, Setup{Config: load(t, effector, "power_off, notify"), Rules: set})
	assert.Contains(t, said, "FAIL  wake what is switched off")
	assert.Contains(t, said, "nothing lists retract (plan tell), power_on (plan switch_nodes)\n")
	assert.Contains(t, examine(t, Setup{Config: load(t, effector, `"*"`), Rules: set}), "5 passed, 1 warning: ready to observe")
	assert.Contains(t, examine(t, Setup{Config: load(t, effector, "power_on, power_off, migrate"), Rules: rules.Energy()}),
		"nothing lists install (plan deploy), start (plan deploy)\n")

	scheduled := load(t, effector+"\nconnectors: [{name: c, oar: {}}]", "power_on, power_off")
	assert.Contains(t, examineRights(Setup{Config: scheduled}, viewOf(Setup{Config: scheduled}))[0].Detail, "cordon is not")
}

// A strategy that named no action would otherwise pass doctor, unnoticed, under any rights.
func TestTheNeedsOfEveryStrategyAreKnown(t *testing.T) {
	for name := range loop.Strategies() {
		plan := &program.Plan{Strategy: name}
		if name == knowledge.StrategyRemote { // only the other process knows them, and doctor must say so
			assert.Contains(t, examinePlans([]*program.Plan{plan}, knowledge.NewView(), nil).Detail, "any listed action")
			continue
		}
		assert.NotEmpty(t, actionsOf(plan, knowledge.PlacementDelegated), name)
	}
}

func TestTheDataFolderIsTriedAndLeftAsItWas(t *testing.T) {
	folder := t.TempDir()
	assert.Equal(t, finding{Check: "write to the data folder", Detail: "it will be created in " + folder}, examineDataFolder(filepath.Join(folder, "a", "b")))
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.True(t, finding.MustFix(examineDataFolder(filepath.Join(write(t, "file", ""), "state"))))
}

func TestASelectorThatProtectsNoNodeIsNamed(t *testing.T) {
	set, err := rules.Load(write(t, "rules.yaml", "include: [energy]\ntopology: {n2: {tier: storage}}"))
	require.NoError(t, err)
	settings := load(t, `safety: {protected: [{labels: {tier: storage}}, {names: ["logni*"]}, {labels: {gpu: "true"}}]}`)
	nodes := []connector.Node{{Name: "login1", Labels: map[string]string{"gpu": "true"}}, {Name: "n2"}}
	findings := examineProtection(viewOf(Setup{Config: settings, Rules: set}), nodes)
	require.Len(t, findings, 1)
	assert.Equal(t, "selector 2 of safety.protected picks none of the 2 nodes", findings[0].Detail)
}

func TestTheLimitsAreGivenForTheNodesThatThereAre(t *testing.T) {
	const config = "mode: approve\neffectors: [{name: power, actions: [power_on, power_off], command: {run: [x]}}]\n"
	nodes := make([]connector.Node, 40)
	for i := range nodes {
		nodes[i] = connector.Node{Name: fmt.Sprint("n", i), State: knowledge.HostOn}
	}
	findings := examineLimits(viewOf(Setup{Config: load(t, config+"safety: {budget: {keep_on: %s}}", "10%")}), nodes)
	require.Len(t, findings, 2, "wakes need no approval")
	assert.Equal(t, finding{Check: `budget "cluster", on 40 hosts`, Detail: "keep_on 4"}, findings[0])

	strict := load(t, config+"safety: {modes: [{mode: approve, actions: [power_on]}]}")
	findings = examineLimits(viewOf(Setup{Config: strict}), nodes)
	assert.Equal(t, "waking n0 needs approval", findings[len(findings)-1].Detail)
}

func TestAConfigThatReachesNothingIsNotReady(t *testing.T) {
	report := examine(t, Setup{Config: load(t, "mode: act"), DataDir: t.TempDir()})
	assert.Contains(t, report, "no rules were tested: give --rules")
	assert.Contains(t, report, "nothing to test")
}

func TestRootIsNotToldThatAnotherUsersFolderWillDo(t *testing.T) {
	testenv.Superuser(t)
	folder := t.TempDir()
	require.NoError(t, os.Chown(folder, 1, 1))
	assert.Contains(t, examine(t, Setup{Config: load(t, "mode: act"), DataDir: folder}), "FAIL  write to the data folder")
}
