package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRunCarriesAWorkflowThroughACrashAndAFailure(t *testing.T) {
	t.Parallel()
	type call struct{ ID, Subject string }
	calls := make(chan call, 64)
	folder := sidecarFolder(t, "mode: act", "run_task, transfer", func(w http.ResponseWriter, r *http.Request) {
		var c call
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&c))
		calls <- c
		w.WriteHeader(http.StatusAccepted)
	})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "heat.yaml"), []byte("include: [workflows]"), 0o600))
	p := startSidecar(t, folder, "", "--config", "config.yaml")
	post := func(kind, subject, data string) {
		p.ask(http.MethodPost, "/v1/events", fmt.Sprintf(`{"type":"mapek.%s","subject":%q,"data":{%s}}`, kind, subject, data), http.StatusAccepted)
	}
	// expect waits for calls to these subjects and no others. One may be repeated after the crash.
	ids, seen := map[string]string{}, map[string]bool{}
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for len(got) < len(want) {
			select {
			case c := <-calls:
				if !seen[c.ID] {
					seen[c.ID], ids[c.Subject], got = true, c.ID, append(got, c.Subject)
				}
			case <-time.After(sidecarPatience / 2):
				require.FailNow(t, "no call", "%v of %v\n%s", got, want, p.log())
			}
		}
		require.ElementsMatch(t, want, got)
	}
	report := func(subject string) { post("result", ids[subject], "") }

	for _, host := range []string{"h1", "h2"} {
		post("host", host, `"state":"on","hardware":{"cores":1,"core_mips":1000,"frequencies":[{"speed":1,"watts":[10,100]}]}`)
	}
	post("workflow_task", "w", `"id":"long","on":{"h1":7200,"h2":9000}`)
	post("workflow_task", "w", `"id":"short","runtime_s":3600`)
	post("workflow_task", "w", `"id":"join","runtime_s":60,"after":[{"task":"long","bytes":9e9},{"task":"short","bytes":1e6}]`)
	post("workflow", "w", `"tasks":3`)
	expect("w/long@h1", "w/short@h2")
	report("w/short@h2")
	expect("w/short>join@h1")

	require.Error(t, p.stop(syscall.SIGKILL))
	p = startSidecar(t, folder, "", "--config", "config.yaml")
	post("host", "h1", `"state":"failed"`)
	expect("w/long@h2")
	report("w/long@h2")
	expect("w/join@h2")
	report("w/join@h2")

	var decisions string
	require.Eventually(t, func() bool {
		decisions = p.ask(http.MethodGet, "/v1/decisions", "", http.StatusOK)
		return strings.Contains(decisions, `"subject":"w","state":"done"`)
	}, sidecarPatience/2, 10*time.Millisecond)
	assert.Equal(t, 2, strings.Count(decisions, `"state":"planned"`))
	assert.Contains(t, decisions, "its host h1 is failed")
	require.NoError(t, p.stop(syscall.SIGTERM))
}
