package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

const sidecarRules = `version: 1
events: {heat: {value: number}}
symptoms: [{name: hot, on: heat, when: data.value > 80}]
requests: [{name: tell, on: hot}]
plans: [{name: page, on: tell, steps: [{do: notify, with: {text: "${subject} is hot"}}]}]
`

// sidecarPatience only bounds a test that would otherwise hang.
const sidecarPatience = time.Minute

var sidecarAddress = regexp.MustCompile(`"address":"(127\.0\.0\.1:\d+)"`)

// sidecarProcess is the real command, running in a folder of its own.
type sidecarProcess struct {
	t                   *testing.T
	cmd                 *exec.Cmd
	logPath, url, token string
}

// sidecarFolder holds rules and a config whose one effector is a webhook.
func sidecarFolder(t *testing.T, mode, action string, hook http.HandlerFunc) string {
	t.Helper()
	server, folder := httptest.NewServer(hook), t.TempDir()
	t.Cleanup(server.Close)
	config := fmt.Sprintf("%s\neffectors: [{name: chat, actions: [%s], webhook: {url: %q}}]\n", mode, action, server.URL+"/s3cret")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "config.yaml"), []byte(config), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "heat.yaml"), []byte(sidecarRules), 0o600))
	return folder
}

// withFlags adds flags to the usual ones. Each replaces a usual one, and with "" is left out.
func withFlags(flags []string) []string {
	values := map[string]string{"--rules": "heat.yaml", "--data": "data", "--listen": "127.0.0.1:0"}
	for pair := range slices.Chunk(flags, 2) {
		values[pair[0]] = pair[1]
	}
	args := []string{"run"}
	for name, value := range values {
		if value != "" {
			args = append(args, name, value)
		}
	}
	return args
}

func startSidecar(t *testing.T, folder, token string, flags ...string) *sidecarProcess {
	t.Helper()
	return startPrepared(t, func(*exec.Cmd) {}, folder, token, flags...)
}

func startPrepared(t *testing.T, prepare func(*exec.Cmd), folder, token string, flags ...string) *sidecarProcess {
	t.Helper()
	logFile, err := os.CreateTemp(folder, "log")
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), sidecarPatience)
	cmd := exec.CommandContext(ctx, "mapek", withFlags(flags)...)
	cmd.Dir, cmd.Stderr, cmd.Env = folder, logFile, append(os.Environ(), "MAPEK_TOKEN="+token)
	prepare(cmd)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_, _ = cmd.Wait(), logFile.Close()
	})
	p := &sidecarProcess{t: t, cmd: cmd, logPath: logFile.Name(), token: token}
	require.Eventually(t, func() bool { return sidecarAddress.MatchString(p.log()) }, sidecarPatience, 10*time.Millisecond)
	p.url = "http://" + sidecarAddress.FindStringSubmatch(p.log())[1]
	if token == "" {
		generated, err := os.ReadFile(filepath.Join(folder, "data", "token"))
		require.NoError(t, err)
		p.token = strings.TrimSpace(string(generated))
	}
	return p
}

func (p *sidecarProcess) log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

func (p *sidecarProcess) ask(method, path, body string, want int) string {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.url+path, strings.NewReader(body))
	require.NoError(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.token)
	request.Header.Set("Content-Type", "application/cloudevents+json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(p.t, err)
	defer response.Body.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(response.Body)
	require.NoError(p.t, err)
	require.Equal(p.t, want, response.StatusCode, "%s\n%s", text, p.log())
	return string(text)
}

func (p *sidecarProcess) overheat() {
	p.t.Helper()
	p.ask(http.MethodPost, "/v1/events", `{"type":"heat","subject":"h1","data":{"value":99}}`, http.StatusAccepted)
}

// awaitStory waits for the decisions to be those given as "kind state", and returns them.
func (p *sidecarProcess) awaitStory(want ...string) []knowledge.Decision {
	p.t.Helper()
	for deadline := time.Now().Add(sidecarPatience / 2); ; time.Sleep(10 * time.Millisecond) {
		var decisions []knowledge.Decision
		var story []string
		for line := range strings.Lines(p.ask(http.MethodGet, "/v1/decisions", "", http.StatusOK)) {
			var decision knowledge.Decision
			require.NoError(p.t, json.Unmarshal([]byte(line), &decision))
			decisions, story = append(decisions, decision), append(story, fmt.Sprint(decision.Kind, " ", decision.State))
		}
		if len(story) >= len(want) || time.Now().After(deadline) {
			require.Equal(p.t, want, story)
			return decisions
		}
	}
}

func (p *sidecarProcess) stop(signal os.Signal) error {
	p.t.Helper()
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	return p.cmd.Wait()
}

func TestRunRepeatsAnUnansweredCallAfterACrash(t *testing.T) {
	t.Parallel()
	type call struct{ key, body string }
	calls, answering := make(chan call, 8), new(atomic.Bool)
	folder := sidecarFolder(t, "mode: act", "notify", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		hangs := !answering.Swap(true)
		calls <- call{r.Header.Get("Idempotency-Key"), string(body)}
		if hangs {
			<-r.Context().Done()
		}
	})
	first := startSidecar(t, folder, "", "--config", "config.yaml")
	first.overheat()
	require.Eventually(t, func() bool { return len(calls) > 0 }, sidecarPatience, 10*time.Millisecond)
	require.Error(t, first.stop(syscall.SIGKILL))

	second := startSidecar(t, folder, "", "--config", "config.yaml")
	assert.Equal(t, first.token, second.token)
	id := string(second.awaitStory("symptom firing", "request raised", "plan planned", "action started", "action done", "plan done")[3].ID)
	assert.Contains(t, second.ask(http.MethodGet, "/metrics", "", http.StatusOK), `mapek_decisions_total{kind="action",state="done"} 1`)
	require.NoError(t, second.stop(syscall.SIGTERM))

	require.Len(t, calls, 2)
	for range 2 {
		call := <-calls
		assert.Equal(t, id, call.key)
		assert.JSONEq(t, `{"id":"`+id+`","action":"notify","subject":"h1","with":{"text":"h1 is hot"}}`, call.body)
	}
	assert.NotContains(t, first.log()+second.log(), first.token)
	assert.NotContains(t, first.log()+second.log(), "s3cret")
}

func TestRunSendsNothingWithoutModeAndRight(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode, action, config string
		end                  []string
	}{
		"no config": {"mode: act", "notify", "", []string{"action observed"}},
		"no mode":   {"", "notify", "config.yaml", []string{"action observed"}},
		"no right":  {"mode: act", "other", "config.yaml", []string{"action refused", "plan failed"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			folder := sidecarFolder(t, c.mode, c.action, func(http.ResponseWriter, *http.Request) { t.Error("the webhook was called") })
			p := startSidecar(t, folder, "given", "--config", c.config)
			p.overheat()
			p.awaitStory(append([]string{"symptom firing", "request raised", "plan planned"}, c.end...)...)
			require.NoError(t, p.stop(os.Interrupt))
			assert.NoFileExists(t, filepath.Join(folder, "data", "token"))
		})
	}
}

func TestRunSaysWhyAcceptedEventsLeadToNothing(t *testing.T) {
	t.Parallel()
	p := startSidecar(t, sidecarFolder(t, "", "notify", http.NotFound), "")
	advice := map[string]string{
		"no rule file declares": `{"type":"haet","subject":"h1"}`,
		"longer ago than":       `{"type":"heat","subject":"h1","time":"2001-01-01T00:00:00Z","data":{"value":99}}`,
		"lacks a field":         `{"type":"heat","subject":"h1","data":{"valeu":99}}`,
	}
	for _, event := range advice {
		p.ask(http.MethodPost, "/v1/events", event, http.StatusAccepted)
	}
	for warning := range advice {
		require.Eventually(t, func() bool { return strings.Contains(p.log(), warning) }, sidecarPatience, 10*time.Millisecond, warning)
	}
	assert.Contains(t, p.ask(http.MethodGet, "/metrics", "", http.StatusOK), `mapek_events_dropped_total{reason="stale on arrival"} 1`)
}

func TestRunRefusesADataFolderInUse(t *testing.T) {
	t.Parallel()
	folder := sidecarFolder(t, "", "notify", http.NotFound)
	first := startSidecar(t, folder, "")
	first.overheat()
	second := startSidecar(t, folder, "")
	require.EqualError(t, second.cmd.Wait(), "exit status 2")
	assert.Contains(t, second.log(), "mapek: data folder data is in use by another mapek\n")
	first.ask(http.MethodGet, "/readyz", "", http.StatusOK)
}

func TestADataFolderIsBackedUpAndRestored(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "observe").start()
	r.sendIdleHosts()
	require.NoError(t, r.loop.stop(os.Interrupt))

	said := r.mapek(0, "backup copy --data data --json")
	assert.JSONEq(t, fmt.Sprintf(`{"file":"copy","bytes":%d}`, len(r.read("copy"))), said)
	assert.Regexp(t, `^\{"messages":[1-9]\d*\}\n$`, r.mapek(0, "restore copy --data second --json"))
	assert.Regexp(t, `(?s)^restored \d+ messages\n.*Start it in observe`, r.mapek(0, "restore copy --data third"))
}
