//go:build bed

// Package rig runs the real mapek program for the tests beside it, which `.ci/beds` starts.
package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

// Patience bounds a wait. It is far above any that passes, so that a busy machine fails no test.
const Patience = 2 * time.Minute

const token = "a-token-for-the-bed"

// Bed returns the folder of the software under test. It refuses to go on outside the namespaces.
func Bed(t *testing.T) string {
	t.Helper()
	folder := os.Getenv("BED")
	require.NotEmpty(t, folder, "run these tests with `bash .ci/beds NAME`")
	return folder
}

// Operator is a folder from which mapek is run.
type Operator struct {
	Folder string
	// Env is added to that of each command.
	Env []string

	t       *testing.T
	address string
	loop    *exec.Cmd
}

// New returns an empty folder. If the test fails, the log of its loop is shown.
func New(t *testing.T) *Operator {
	t.Helper()
	Bed(t)
	o := &Operator{t: t, Folder: t.TempDir(), address: testenv.FreeAddress(t)}
	t.Cleanup(func() {
		o.Stop(syscall.SIGKILL)
		if t.Failed() {
			t.Log("the loop's log:\n", o.Log())
		}
	})
	return o
}

// Write makes a file in the folder, which may be run.
func (o *Operator) Write(name, text string) {
	o.t.Helper()
	require.NoError(o.t, os.WriteFile(filepath.Join(o.Folder, name), []byte(text), 0o700))
}

// Read returns the text of a file in the folder.
func (o *Operator) Read(name string) string {
	o.t.Helper()
	text, err := os.ReadFile(filepath.Join(o.Folder, name))
	require.NoError(o.t, err)
	return string(text)
}

func (o *Operator) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(o.t.Context(), "mapek", args...)
	cmd.Dir, cmd.Env = o.Folder, slices.Concat(os.Environ(), o.Env, []string{"MAPEK_TOKEN=" + token})
	return cmd
}

// Mapek runs a command, and returns what it prints on both outputs.
func (o *Operator) Mapek(wantStatus int, args ...string) string {
	o.t.Helper()
	cmd := o.command(args...)
	out, _ := cmd.CombinedOutput()
	require.Equal(o.t, wantStatus, cmd.ProcessState.ExitCode(), "mapek %s\n%s", strings.Join(args, " "), out)
	return string(out)
}

// Start begins `mapek run --data data` with further flags, and waits until it is ready.
func (o *Operator) Start(flags ...string) {
	o.t.Helper()
	log, err := os.OpenFile(filepath.Join(o.Folder, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(o.t, err)
	o.loop = o.command(append([]string{"run", "--data", "data", "--listen", o.address}, flags...)...)
	o.loop.Stderr = log
	require.NoError(o.t, o.loop.Start())
	require.NoError(o.t, log.Close())
	Await(o.t, "the loop is ready", func() bool { _, ok := o.Get("/readyz"); return ok })
}

// Stop sends the loop a signal, if it runs, and waits for its end.
func (o *Operator) Stop(signal syscall.Signal) {
	if o.loop != nil {
		_, _, o.loop = o.loop.Process.Signal(signal), o.loop.Wait(), nil
	}
}

// Log returns what the loop has logged, over all its starts.
func (o *Operator) Log() string {
	text, _ := os.ReadFile(filepath.Join(o.Folder, "log"))
	return string(text)
}

// Get asks the loop, and reports whether it answered with success.
func (o *Operator) Get(path string) (body []byte, ok bool) { return o.call(http.MethodGet, path, "") }

// Post sends the loop JSON, which it must accept.
func (o *Operator) Post(path, text string) {
	o.t.Helper()
	body, ok := o.call(http.MethodPost, path, text)
	require.True(o.t, ok, "%s", body)
}

func (o *Operator) call(method, path, text string) (body []byte, ok bool) {
	request, err := http.NewRequestWithContext(o.t.Context(), method, "http://"+o.address+path, strings.NewReader(text))
	require.NoError(o.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close() //nolint:errcheck // only read
	body, err = io.ReadAll(response.Body)
	return body, err == nil && response.StatusCode/100 == 2
}

// Decisions returns the first page of the loop's decisions.
func (o *Operator) Decisions() (decisions []knowledge.Decision) {
	o.t.Helper()
	body, ok := o.Get("/v1/decisions")
	require.True(o.t, ok, "%s", body)
	for line := range bytes.Lines(body) {
		var decision knowledge.Decision
		require.NoError(o.t, json.Unmarshal(line, &decision))
		decisions = append(decisions, decision)
	}
	return decisions
}

// Actions returns the changes of one kind of action into a state, in order.
func (o *Operator) Actions(name string, state knowledge.State) []knowledge.Decision {
	o.t.Helper()
	return slices.DeleteFunc(o.Decisions(), func(d knowledge.Decision) bool {
		return d.Kind != knowledge.KindAction || d.Name != name || d.State != state
	})
}

// Await waits until something is so.
func Await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	AwaitWithin(t, Patience, what, holds)
}

// AwaitWithin is [Await] for what may take longer than [Patience].
func AwaitWithin(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(200 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "it never came to be that %s", what)
	}
}
