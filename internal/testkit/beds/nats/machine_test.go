//go:build bed

package nats

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// switchAddress is the test's own, from which it sends events and at which it is called. No fault cuts it off.
const switchAddress = "192.0.2.254"

// machine is one of the bed's network namespaces, with the one program that runs there.
type machine struct {
	t                     *testing.T
	name, address, folder string
	env, args             []string
	process               *exec.Cmd

	mu sync.Mutex
	// log holds what has been read of the program's log, over all its starts.
	log     bytes.Buffer
	logFile *os.File
}

// newMachine returns the namespace of a name. The bed gives them their addresses by number.
func newMachine(t *testing.T, folder, name string, number int) *machine {
	t.Helper()
	m := &machine{t: t, name: name, address: fmt.Sprint("192.0.2.", number), folder: folder}
	var err error
	m.logFile, err = os.Create(filepath.Join(folder, name+".log"))
	require.NoError(t, err)
	t.Cleanup(func() {
		if m.process != nil {
			_ = m.process.Process.Kill()
			_ = m.process.Wait()
		}
		m.reconnect()
		if t.Failed() {
			t.Logf("the log of %s:\n%s", name, m.troubles())
		}
		require.NoError(t, m.logFile.Close())
	})
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	//nolint:noctx // the machine's cleanup ends its program, and runs commands after the test's context has ended
	return exec.Command("nsenter", append([]string{"--net=/run/netns/" + m.name}, args...)...)
}

func (m *machine) start() {
	m.t.Helper()
	log, err := os.OpenFile(m.logFile.Name(), os.O_APPEND|os.O_WRONLY, 0)
	require.NoError(m.t, err)
	m.process = m.command(m.args...)
	m.process.Dir = m.folder
	m.process.Env = append(os.Environ(), m.env...)
	m.process.Stderr = log
	require.NoError(m.t, m.process.Start())
	require.NoError(m.t, log.Close())
}

func (m *machine) signal(signal syscall.Signal) {
	m.t.Helper()
	require.NoError(m.t, m.process.Process.Signal(signal))
}

// kill also checks that the program had not ended by itself.
func (m *machine) kill() {
	m.t.Helper()
	m.signal(syscall.SIGKILL)
	require.EqualError(m.t, m.process.Wait(), "signal: killed", m.name)
}

// These are the starts of nftables chains, for the packets from some addresses and to them.
const (
	incoming = "chain in { type filter hook input priority 0; ip saddr"
	outgoing = "chain out { type filter hook output priority 0; ip daddr"
)

// drop has the machine drop, without a word, its packets from or to the others.
func (m *machine) drop(others []*machine, directions ...string) {
	m.t.Helper()
	var addresses []string
	for _, other := range others {
		addresses = append(addresses, other.address)
	}
	var chains []string
	for _, direction := range directions {
		chains = append(chains, fmt.Sprintf("%s { %s } drop; };", direction, strings.Join(addresses, ", ")))
	}
	m.nft("table ip fault { " + strings.Join(chains, " ") + " }")
}

func (m *machine) reconnect() { m.nft("flush ruleset") }

func (m *machine) nft(script string) {
	m.t.Helper()
	said, err := m.command("nft", script).CombinedOutput()
	require.NoError(m.t, err, "%s", said)
}

// count returns how often the program has logged some words.
func (m *machine) count(words string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, _ = io.Copy(&m.log, m.logFile)
	return bytes.Count(m.log.Bytes(), []byte(words))
}

// troubles returns the end of the log, without the decisions and the attempts to reach another server.
func (m *machine) troubles() string {
	text, _ := os.ReadFile(m.logFile.Name())
	var lines []string
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, `"state":`) && !strings.Contains(line, "trying to connect to route") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-40):], "")
}
