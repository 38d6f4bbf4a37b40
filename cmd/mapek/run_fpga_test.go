package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func TestRunPlacesFPGATasksAndPlansAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	calls := make(chan string, 16)
	folder := sidecarFolder(t, "mode: act", "reconfigure, launch", func(_ http.ResponseWriter, r *http.Request) {
		var call struct {
			Action, Subject string
			With            knowledge.Data
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&call))
		calls <- fmt.Sprint(call.Action, " ", call.Subject, " ", call.With)
	})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "heat.yaml"), []byte("include: [fpga]"), 0o600))
	p := startSidecar(t, folder, "", "--config", "config.yaml")
	event := func(kind, subject, data string) string {
		return fmt.Sprintf(`{"type":"mapek.%s","subject":%q,"data":{%s}}`, kind, subject, data)
	}
	post := func(kind, subject, data string, want ...string) {
		t.Helper()
		p.ask(http.MethodPost, "/v1/events", event(kind, subject, data), http.StatusAccepted)
		for _, next := range want {
			select {
			case call := <-calls:
				require.Equal(t, next, call)
			case <-time.After(sidecarPatience / 2):
				require.FailNow(t, "no call", "%s\n%s", next, p.log())
			}
		}
	}

	post("configuration", "fft", `"area":1200,"load_s":2`)
	for node, area := range map[string]string{"f1": "1500", "f2": "2000"} {
		post("fpga", node, `"area":`+area)
		post("host", node, `"state":"on"`)
	}
	const task = `"configuration":"fft","duration_s":600`
	post("fpga_task", "a", task,
		`reconfigure f1 configuration="fft" region=1 unload=[] task="a"`, `launch a host="f1" configuration="fft" region=1`)
	post("host", "f1", `"state":"failed"`,
		`reconfigure f2 configuration="fft" region=1 unload=[] task="a"`, `launch a host="f2" configuration="fft" region=1`)
	post("fpga_task", "b", task)
	post("fpga_task", "a", `"state":"finished"`, `launch b host="f2" configuration="fft" region=1`)

	refusal := p.ask(http.MethodPost, "/v1/events", event("fpga_task", "c", `"configuration":"fft"`), http.StatusBadRequest)
	assert.Contains(t, refusal, "needs a duration")
}
