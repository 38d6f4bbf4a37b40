package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// mapek runs a command in the site's folder, and returns its standard output and its messages.
func (s *site) mapek(wantStatus int, token, args string) (output, messages string) {
	s.tb.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.tb.Context(), "mapek", strings.Fields(args)...)
	cmd.Dir = s.folder
	cmd.Env = append(os.Environ(), "MAPEK_TOKEN="+token, "GORACE=atexit_sleep_ms=0")
	cmd.Stderr = &stderr
	stdout, _ := cmd.Output()
	require.Equal(s.tb, wantStatus, cmd.ProcessState.ExitCode(), "mapek %s\n%s", args, &stderr)
	return string(stdout), stderr.String()
}

// backUpUnderLoad takes a backup of a process while events flow. It returns the subjects that it must hold.
func (s *site) backUpUnderLoad(process *service, take func()) []string {
	s.tb.Helper()
	stopLoad := s.load(200, 10*time.Millisecond, process, process)
	defer stopLoad()
	s.awaitProgress()
	s.mu.Lock()
	before := slices.Clone(s.accepted)
	s.mu.Unlock()
	take()
	s.awaitProgress()
	return before
}

// checkRestored starts a loop on a restored log, which must verify, hold some subjects' events and go on.
func (s *site) checkRestored(name string, subjects []string, flags ...string) {
	s.tb.Helper()
	restored := s.run(name, nil, flags...).ready()
	status, _ := s.mapek(0, deployToken, "status --data "+name)
	assert.Contains(s.tb, status, "the backup is of a running loop")
	s.mapek(0, deployToken, "resume --data "+name)
	s.drainOne(restored, "after-"+name)
	verdict, _ := s.mapek(0, deployToken, "verify --data "+name)
	assert.Contains(s.tb, verdict, "ok: ")
	events, _ := s.mapek(0, deployToken, "record --events - --data "+name)
	for _, subject := range subjects {
		require.Equal(s.tb, 1, strings.Count(events, fmt.Sprintf("%q", subject)), subject)
	}
	restored.stop()
}

func (s *site) drainOne(through *service, subject string) {
	s.tb.Helper()
	through.accept(heatEvent(subject, 99))
	s.awaitCall(subject)
}

// meterHost has a process count some power, which it keeps in power.json.
func (s *site) meterHost(process *service) {
	s.tb.Helper()
	process.accept(hostEvents("n1", 8, 100, 0, ""))
	for range 3 {
		s.mapek(0, deployToken, "status --server "+*process.url.Load())
	}
}

func TestARunningLoopIsBackedUpWhileEventsFlow(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	process := site.run("data", nil).ready()
	site.meterHost(process)
	accepted := site.backUpUnderLoad(process, func() { site.mapek(0, "", "backup live.backup --data data") })
	site.mapek(0, "", "restore live.backup --data copy")
	assert.FileExists(t, filepath.Join(site.folder, "copy", "power.json"))
	site.checkRestored("copy", accepted)

	reader, err := os.ReadFile(filepath.Join(site.folder, "data", "token.read"))
	require.NoError(t, err)
	_, refusal := site.mapek(2, string(reader), "backup refused.backup --server "+*process.url.Load())
	assert.Contains(t, refusal, "no right to operate")
	assert.NoFileExists(t, filepath.Join(site.folder, "refused.backup"))

	process.crash() // which leaves its address behind
	site.mapek(0, "", "backup crashed.backup --data data")
}

func TestALoopOnNATSIsBackedUpWhileEventsFlow(t *testing.T) {
	t.Parallel()
	site, address := newSite(t), testenv.FreeAddress(t)
	settings := put(t, site.folder, "nats.conf", fmt.Sprintf("listen: %q\njetstream {store_dir: store}\n", address))
	startService(t, site.folder, nil, "nats-node", settings).awaitLog("Server is ready")
	url := "nats://" + address
	process := site.run("data", nil, "--nats", url, "--replicas", "1").ready()
	site.meterHost(process)
	accepted := site.backUpUnderLoad(process, func() {
		site.mapek(0, "", "backup direct.backup --nats "+url)
		piped, _ := site.mapek(0, "", "backup - --data data")
		put(t, site.folder, "piped.backup", piped)
	})
	process.stop()

	site.mapek(0, "", "restore direct.backup --data single")
	site.checkRestored("single", accepted)

	site.mapek(0, "", "restore piped.backup --data east --cell east --replicas 1 --nats "+url)
	assert.FileExists(t, filepath.Join(site.folder, "east", "power.json"))
	site.checkRestored("east", accepted, "--nats", url, "--cell", "east")
}
