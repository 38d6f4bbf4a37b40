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
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/oncetest"
)

const (
	deployRules = oncetest.Rules
	deployToken = "token-of-the-deployment-tests"
	// deployPatience only bounds a test that would otherwise hang.
	deployPatience = 2 * time.Minute
)

var listeningAt = regexp.MustCompile(`"address":"(127\.0\.0\.1:\d+)"`)

func await(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(deployPatience); !condition(); time.Sleep(10 * time.Millisecond) {
		require.True(tb, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

// service is a process that can be killed and started again.
type service struct {
	tb        testing.TB
	folder    string
	env, args []string
	cmd       *exec.Cmd
	logPath   string
	url       atomic.Pointer[string]
}

func startService(tb testing.TB, folder string, env []string, args ...string) *service {
	tb.Helper()
	s := &service{tb: tb, folder: folder, env: env, args: args}
	s.start()
	tb.Cleanup(func() {
		s.kill()
		if text := s.log(); tb.Failed() {
			tb.Logf("%s:\n%s", args, text[max(0, len(text)-3000):])
		}
	})
	return s
}

func (s *service) start() {
	s.tb.Helper()
	logFile, err := os.CreateTemp(s.folder, "log")
	require.NoError(s.tb, err)
	defer logFile.Close() //nolint:errcheck // the process has its own copy
	s.logPath, s.cmd = logFile.Name(), exec.CommandContext(context.WithoutCancel(s.tb.Context()), s.args[0], s.args[1:]...)
	s.cmd.Dir, s.cmd.Stderr, s.cmd.Env = s.folder, logFile, append(append(os.Environ(), "MAPEK_TOKEN="+deployToken), s.env...)
	require.NoError(s.tb, s.cmd.Start())
}

func (s *service) kill() { _, _ = s.cmd.Process.Kill(), s.cmd.Wait() }

// crash also checks that the process had not ended by itself.
func (s *service) crash() {
	s.tb.Helper()
	s.signal(syscall.SIGKILL)
	require.EqualError(s.tb, s.cmd.Wait(), "signal: killed")
}

func (s *service) stop() {
	s.tb.Helper()
	s.signal(syscall.SIGTERM)
	require.NoError(s.tb, s.cmd.Wait())
}

func (s *service) signal(signal os.Signal) {
	s.tb.Helper()
	require.NoError(s.tb, s.cmd.Process.Signal(signal))
}

func (s *service) log() string {
	text, _ := os.ReadFile(s.logPath)
	return string(text)
}

func (s *service) awaitLog(words string) {
	s.tb.Helper()
	await(s.tb, words, func() bool { return strings.Contains(s.log(), words) })
}

func (s *service) ready() *service {
	s.tb.Helper()
	s.awaitLog(`"message":"ready"`)
	s.url.Store(new("http://" + listeningAt.FindStringSubmatch(s.log())[1]))
	return s
}

// post returns the status of the answer, or 0 if there is none.
func (s *service) post(events ...string) int {
	body := strings.NewReader("[" + strings.Join(events, ",") + "]")
	request, _ := http.NewRequestWithContext(s.tb.Context(), http.MethodPost, *s.url.Load()+"/v1/events", body)
	request.Header.Set("Authorization", "Bearer "+deployToken)
	request.Header.Set("Content-Type", "application/cloudevents-batch+json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	_, _ = io.Copy(io.Discard, response.Body)
	_ = response.Body.Close()
	return response.StatusCode
}

func (s *service) accept(events ...string) {
	s.tb.Helper()
	require.Equal(s.tb, http.StatusAccepted, s.post(events...))
}

func heatEvent(subject string, value int) string {
	return fmt.Sprintf(`{"type":"heat","subject":%q,"data":{"value":%d}}`, subject, value)
}

// site is the world around a deployment: its files, its sensors, and a webhook that notes every call.
type site struct {
	tb           testing.TB
	folder, hook string
	// held keeps the webhook from answering.
	held sync.RWMutex

	mu       sync.Mutex
	accepted []string
	calls    map[string][]hookCall
}

type hookCall struct {
	key, sender string
	at          time.Time
}

func newSite(tb testing.TB) *site {
	tb.Helper()
	s := &site{tb: tb, folder: tb.TempDir(), calls: map[string][]hookCall{}}
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var action struct{ Subject string }
		if json.NewDecoder(r.Body).Decode(&action) != nil {
			return // its sender was killed
		}
		s.mu.Lock()
		s.calls[action.Subject] = append(s.calls[action.Subject], hookCall{r.Header.Get("Idempotency-Key"), r.URL.Path[1:], time.Now()})
		s.mu.Unlock()
		s.held.RLock()
		defer s.held.RUnlock()
	}))
	tb.Cleanup(hook.Close)
	s.hook = hook.URL
	put(tb, s.folder, "rules/heat.yaml", deployRules)
	return s
}

// command returns the arguments that run a process of that name, which is also its data folder.
func (s *site) command(name, config string, flags ...string) []string {
	put(s.tb, s.folder, name+".yaml", fmt.Sprintf("mode: act\neffectors: [{name: chat, actions: [notify], webhook: {url: %q}}]\n%s", s.hook+"/"+name, config))
	return append(strings.Fields("mapek run --rules rules --listen 127.0.0.1:0 --data "+name+" --config "+name+".yaml"), flags...)
}

func (s *site) run(name string, env []string, flags ...string) *service {
	s.tb.Helper()
	return startService(s.tb, s.folder, env, s.command(name, "", flags...)...)
}

func (s *site) callsFor(subject string) []hookCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[subject]
}

func (s *site) awaitCall(subject string) hookCall {
	s.tb.Helper()
	await(s.tb, "the action for "+subject, func() bool { return len(s.callsFor(subject)) > 0 })
	return s.callsFor(subject)[0]
}

// overheat sends a hot event among cool ones, and notes whether it was accepted.
func (s *site) overheat(to *service, subject string, cool int) int {
	events := []string{heatEvent(subject, 99)}
	for i := range cool {
		events = append(events, heatEvent(fmt.Sprint("cool", i), 30))
	}
	status := to.post(events...)
	if status == http.StatusAccepted {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.accepted = append(s.accepted, subject)
	}
	return status
}

// load keeps a sender busy at each process until stop is called. None sends an event twice.
func (s *site) load(cool int, pause time.Duration, targets ...*service) (stop func()) {
	ctx, cancel := context.WithCancel(s.tb.Context())
	var senders sync.WaitGroup
	for sender, target := range targets {
		senders.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				status := s.overheat(target, fmt.Sprintf("hot-%d-%d", sender, n), cool)
				assert.Contains(s.tb, []int{0, http.StatusAccepted, http.StatusTooManyRequests, http.StatusServiceUnavailable}, status)
				time.Sleep(pause)
			}
		})
	}
	stop = func() { cancel(); senders.Wait() }
	s.tb.Cleanup(stop)
	return stop
}

// awaitProgress returns once an event that is accepted from now on has led to its action.
func (s *site) awaitProgress() {
	s.tb.Helper()
	accepted := func() []string {
		s.mu.Lock()
		defer s.mu.Unlock()
		return s.accepted
	}
	before := len(accepted())
	await(s.tb, "an event to be accepted", func() bool { return len(accepted()) > before })
	s.awaitCall(accepted()[before])
}
