package compat_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus"
	"github.com/mapek-project/mapek/internal/server/api/client"
	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/server/wakeall"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func TestDataFoldersOpen(t *testing.T) { eachRelease(t, testFolder) }

// This keeps the recorder working between releases.
func TestTodaysDataFolderOpens(t *testing.T) {
	if testing.Short() {
		t.Skip("plays the whole story")
	}
	testFolder(t, load(t, record(t)))
}

func testFolder(t *testing.T, s stored) {
	folder := s.folder(t)
	address, err := client.AddressIn(folder)
	require.NoError(t, err)
	assert.Equal(t, storedAddress, address.URL)
	assert.Equal(t, []string{"new"}, readLines(t, folder, "old\nnew\n"))

	r := start(t, folder, s.rules, clockAt(lastMinute))
	present := r.assertLogKept(s)
	assertKept(t, "savings", s.Savings, present.Savings)
	assertKept(t, "power", s.Power, present.Power)
	r.assertCarriesOn()
	savings := r.console.Status().Savings
	require.Len(t, savings, 2)
	assert.InDelta(t, 50.0/60, savings[0].HostHours, 1e-9, "n3 has slept from minute 10 to minute 60")
	assert.InDelta(t, 50.0/60*(104-6)/1000, savings[0].KWh, 1e-9)
	saved := r.console.Status().Saved
	assert.InDelta(t, savings[0].HostHours, saved.HostHours, 1e-9, "the one figure has each hour once")
	assert.InDelta(t, savings[0].KWh, saved.MeasuredKWh, 1e-9)
	assert.Equal(t, savings[0].Since, saved.Since)
}

func TestBackupsRestore(t *testing.T) {
	eachRelease(t, func(t *testing.T, s stored) {
		folder := t.TempDir()
		_, err := bus.Restore(t.Context(), bus.Options{Folder: folder}, s.read(t, backupFile), console.Files()...)
		require.NoError(t, err)
		r := start(t, folder, s.rules, clockAt(lastMinute))
		present := r.assertLogKept(s)
		assertKept(t, "savings", s.Savings, present.Savings)
		assertKept(t, "power", s.Power, present.Power)
		r.assertCarriesOn()
	})
}

func (r *rig) assertLogKept(s stored) answers {
	r.live.Inspect(func(view *knowledge.View) {
		assert.NotNil(r.t, view.Job("j2"))
		assert.NotNil(r.t, view.QueueOf("n1"))
		assert.NotNil(r.t, view.FPGA("f1"))
		assert.NotNil(r.t, view.Configuration("fft"))
		assert.Len(r.t, view.Workflows(), 1)
	})
	present := r.answers()
	assertKept(r.t, "decisions", s.Decisions, present.Decisions)
	assertKept(r.t, "status", s.Status, present.Status)
	assertKept(r.t, "explain", s.Chains, present.Chains)
	return present
}

// assertCarriesOn finishes all that the story has left pending.
func (r *rig) assertCarriesOn() {
	t := r.t
	assert.Equal(t, r.last("notify", "n1", knowledge.Started).ID, r.awaitSent("notify", "n1").ID, "an unanswered action is sent again")
	r.last("warm", "n2", knowledge.Pending)
	r.order(knowledge.Command{Order: knowledge.OrderApprove, Plan: r.last("reboot", "mailer", knowledge.Awaiting).ID})
	assert.Equal(t, "mailer was restarted", r.awaitSent("notify", "mailer").With.Get("text").String())

	r.at(50, crash("c1", `{"code":1}`), crash("c2", `{"code":9}`), crash("c3", `{"code":2}`))
	r.last("revive", "mailer", knowledge.Suppressed)
	assert.JSONEq(t, `[{"reason":"duplicate id","name":"crash","events":1},{"reason":"merged","name":"repeated_crash","events":1},`+
		`{"reason":"undeclared type","name":"unheard_of","events":1}]`, string(encode(t, r.live.Counts().Dropped)))

	r.at(55, event("heat", "n2", `{"value":10}`), event("mapek.load", "n3", `{"percent":0,"watts":6}`))
	assert.Contains(t, r.last("warm", "n2", knowledge.Firing).Values.String(), "=70", "the mean of 90, 90, 90 and 10")

	fetch := r.last("run_task", "survey/fetch@w1", knowledge.Started)
	r.at(60, event("mapek.fpga_task", "scan1", `{"state":"finished"}`), event("mapek.result", string(fetch.ID), `{}`))
	assert.Equal(t, clockAt(55).now(), r.last("silent", "room", knowledge.Firing).Time)
	assert.Equal(t, "f1", r.awaitSent("launch", "scan2").With.Get("host").String())
	r.awaitSent("run_task", "survey/plot@w1")
	r.order(knowledge.Command{Order: knowledge.OrderWakeAll})
	r.awaitSent("power_on", "n3")
}

// The story has had series, waiting steps and orders for hosts since the second release.
func TestSeriesWaitsAndOrdersCarryOn(t *testing.T) {
	eachRelease(t, func(t *testing.T, s stored) {
		if filepath.Base(s.path) == "v1.0.0" {
			return
		}
		r := start(t, s.folder(t), s.rules, clockAt(lastMinute))
		r.at(55, event("disk", "store", `{"mount":"/b","errors":17}`))
		assert.Equal(t, "/a is failing", r.awaitSent("notify", "store").With.Get("text").String())
		assert.Contains(t, r.last("failing", "store", knowledge.Firing).Values.String(), "=7", "from 10 to 17 on /b")
		r.live.Inspect(func(view *knowledge.View) { assert.True(t, view.Host("n2").Held()) })
	})
}

// By the wall clock, the loop has been down since the story ended. Only an approval runs out meanwhile.
func TestDataFoldersOpenAfterALongOutage(t *testing.T) {
	eachRelease(t, func(t *testing.T, s stored) {
		r := start(t, s.folder(t), s.rules, nil)
		require.NoError(t, r.live.Tick(t.Context()))
		require.NoError(t, r.live.Settle(t.Context()))
		assertKept(t, "decisions", s.Decisions, encode(t, r.decisions()))
		r.last("reboot", "mailer", knowledge.Expired)
		r.last("notify", "n1", knowledge.Started)
		r.order(knowledge.Command{Order: knowledge.OrderWakeAll})
		r.awaitSent("power_on", "n3")
	})
}

func TestSleepingHostsWakeWithoutTheLoop(t *testing.T) {
	effector := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer effector.Close()
	config := filepath.Join(t.TempDir(), "mapek.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, "{mode: act, effectors: [{name: e, actions: [power_on], webhook: {url: %q}}]}", effector.URL), 0o600))
	eachRelease(t, func(t *testing.T, s stored) {
		waker := wakeall.Waker{DataDir: s.folder(t), Config: config, Progress: func([]string) {}}
		report, err := waker.WakeAll(t.Context(), knowledge.Command{})
		require.NoError(t, err)
		assert.Equal(t, []wakeall.Wake{{Host: "n3"}}, report.Wakes)
	})
}

// repriced gives a recording's plans today's prices for what they passed over, since a release may
// price those differently. The choice and its energy must be the same. Likewise a declined plan's
// reason may gain details after a colon.
func repriced(t *testing.T, recording []byte) []byte {
	t.Helper()
	for {
		found, err := loop.Verify(t.Context(), loop.Options{}, bytes.NewReader(recording))
		require.NoError(t, err)
		if found.Difference == nil || found.Difference.Recorded == nil || found.Difference.Computed == nil {
			return recording
		}
		was, _ := found.Difference.Recorded.Decision()
		is, _ := found.Difference.Computed.Decision()
		changed := recording
		switch {
		case was.State == knowledge.Declined && strings.HasPrefix(is.Reason, was.Reason+": "):
			record := encode(t, *found.Difference.Recorded)
			detailed := bytes.Replace(record, encode(t, was.Reason), encode(t, is.Reason), 1)
			changed = bytes.Replace(recording, record, detailed, 1)
		case was.Prediction != nil && is.Prediction != nil && was.Prediction.Chosen == is.Prediction.Chosen:
			changed = bytes.Replace(recording, encode(t, was.Prediction), encode(t, is.Prediction), 1)
		}
		if bytes.Equal(changed, recording) {
			return recording
		}
		recording = changed
	}
}

func TestRecordingsVerify(t *testing.T) {
	eachRelease(t, func(t *testing.T, s stored) {
		recording := repriced(t, s.unpack(t, recordingFile))
		lines := slices.Collect(bytes.Lines(recording))
		lines = lines[1 : len(lines)-1] // the heading and the end
		kinds := map[knowledge.Kind]bool{}
		found, err := loop.Verify(t.Context(), loop.Options{OnRecord: func(record knowledge.Record) error {
			var line struct{ Record json.RawMessage }
			require.NoError(t, json.Unmarshal(lines[0], &line))
			assertKept(t, "record", line.Record, encode(t, record))
			lines, kinds[record.Body.Kind()] = lines[1:], true
			return nil
		}}, bytes.NewReader(recording))
		require.NoError(t, err)
		assert.Nil(t, found.Difference)
		assert.Empty(t, lines)
		assert.Positive(t, found.Outputs)
		assert.GreaterOrEqual(t, len(kinds), 13, "it holds every kind of record")
	})
}
