package main

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

func TestADryRunListsOneMoveToTheOnlyRoomAndWritesNothing(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "observe")
	// By default the only room is kept free, for the task of a host that fails.
	r.write("site.yaml", strings.Replace(r.read("site.yaml"), "budget: {", "budget: {tolerate_failures: 0, ", 1))
	r.start()
	events := []string{hostEvents("n6", 8, 100, 0, protectedLabel)}
	for i := 1; i <= 5; i++ {
		events = append(events, fmt.Sprintf(`{"type":"mapek.task","subject":"p%[1]d","data":{"state":"running","host":"n%[1]d","mips":6000,"cores":6,"memory_mb":6000}},
			{"type":"mapek.usage","subject":"p%[1]d","data":{"mips":1200}}`, i), hostEvents(fmt.Sprint("n", i), 6, 300, 20, ""))
	}
	r.send(events...)
	r.await(func(s *console.Status) bool { return len(s.Latest) > 1 })

	page := r.mapek(0, "status --data data")
	assert.Contains(t, page, "a dry run")
	assert.Contains(t, page, "nothing is changed")
	assert.Len(t, regexp.MustCompile(`observed +migrate p\d .*host="n6"`).FindAllString(page, -1), 1, page)
	assert.Equal(t, 1, strings.Count(r.loop.ask(http.MethodGet, "/v1/decisions", "", http.StatusOK), `"name":"migrate"`))
	assert.Contains(t, r.mapek(0, "wake-all --data data"), "nothing is changed")
	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	assert.Empty(t, r.sent())
}

func TestARequestDeliveredThreeTimesIsOneCommand(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act")
	r.write("heat.yaml", `events: {switch_off: {ticket: string}}
symptoms: [{name: asked, on: switch_off, when: data.ticket != "", one_off: true}]
requests: [{name: sleep, on: asked}]
plans: [{name: sleep, on: sleep, steps: [{do: power_off}]}]`)
	r.start().sendIdleHosts()
	for range 3 {
		r.send(`{"id":"r-17","type":"switch_off","subject":"n2","data":{"ticket":"17"}}`)
	}
	r.await(func(s *console.Status) bool {
		return s.Hosts["off"] == 1 && len(s.Dropped) == 1 && s.Dropped[0].Events == 2
	})
	assert.Contains(t, r.mapek(0, "status --data data"), "2  duplicate id: switch_off")
	assert.Contains(t, r.loop.ask(http.MethodGet, "/metrics", "", http.StatusOK), `mapek_events_dropped_total{reason="duplicate id"} 2`)
	assert.Equal(t, 1, strings.Count(r.loop.ask(http.MethodGet, "/v1/decisions", "", http.StatusOK), `"kind":"request"`))
	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	assert.Equal(t, []string{"power_off n2"}, r.sent())
}

func TestAPauseHoldsAcrossACrashAndSavingsAcrossAStop(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act").start()
	r.mapek(0, "pause --data data --by ops --reason \x1b[2Jstorm")
	require.Error(t, r.loop.stop(syscall.SIGKILL))
	assert.Contains(t, r.mapek(2, "status --data data"), "the loop does not answer")

	r.start().sendIdleHosts()
	r.await(func(s *console.Status) bool { return len(s.Waiting) == 2 })
	page := r.mapek(0, "status --data data")
	assert.Contains(t, page, "power_off n2: the loop is paused by ops")
	assert.NotContains(t, page, "\x1b")
	assert.Contains(t, r.mapek(0, "explain --subject n2 --data data"), "waits at power_off n2: the loop is paused")
	assert.Empty(t, r.sent())

	r.mapek(0, "resume --data data")
	saved := r.await(func(s *console.Status) bool { return s.Hosts["off"] == 2 && len(s.Savings) == 1 }).Savings[0]
	assert.Contains(t, r.loop.ask(http.MethodGet, "/metrics", "", http.StatusOK), "\nmapek_saved_modelled_joules ")
	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	later := r.start().await(hostsOff(2)).Savings[0]
	assert.Equal(t, saved.Since, later.Since)
	assert.Greater(t, later.KWh, saved.KWh)
}

func TestWakeAllWorksWithTheLoopDownWhichComesBackPaused(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act").start()
	r.sendIdleHosts()
	r.await(hostsOff(2))
	require.Error(t, r.loop.stop(syscall.SIGKILL))
	store := filepath.Join(r.folder, "data", "jetstream")
	require.NoError(t, os.Rename(store, store+".away"))
	assert.Contains(t, r.mapek(0, "wake-all --data data --by ops --json"), `{"direct":[{"host":"n2"},{"host":"n3"}]}`)
	assert.Equal(t, []string{"power_off n2", "power_off n3", "power_on n2", "power_on n3"}, r.sent())

	require.NoError(t, os.Rename(store+".away", store))
	status := r.start().await(func(*console.Status) bool { return true })
	assert.Equal(t, &knowledge.Command{Order: knowledge.OrderWakeAll, By: "ops", Soft: true}, status.Paused)
	r.await(func(s *console.Status) bool { return s.Hosts["on"] == 3 })
	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	assert.Contains(t, r.mapek(0, "wake-all --data data"), "no host is listed as asleep")
	assert.Equal(t, 2, strings.Count(strings.Join(r.sent(), " "), "power_off"))
}

func TestWakeAllWithoutTheLoopKnowsOfAFailedPowerOffThatMayYetWork(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act")
	r.failing = "power_off n3"
	r.start().sendIdleHosts()
	r.await(func(s *console.Status) bool {
		return s.Hosts["off"] == 1 && slices.ContainsFunc(s.Latest, func(a knowledge.Decision) bool { return a.State == knowledge.Failed })
	})
	r.mapek(0, "pause --data data")
	r.send(hostEvents("n3", 8, 100, 0, ""), hostEvents("n4", 8, 100, 0, protectedLabel))
	r.await(func(s *console.Status) bool { return s.Hosts["on"] == 3 })
	require.NoError(t, r.loop.stop(syscall.SIGTERM))

	assert.Contains(t, r.mapek(0, "wake-all --data data --gap 0s"), "may still be shutting down")
	wakes := slices.DeleteFunc(r.sent(), func(call string) bool { return !strings.HasPrefix(call, "power_on") })
	assert.Equal(t, []string{"power_on n2", "power_on n3", "power_on n3"}, wakes)
}

func TestALoopThatWasOnlyStuckObeysADirectWakeAll(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act").start()
	r.mapek(0, "wake-all --direct --data data")
	r.sendIdleHosts()
	r.await(func(s *console.Status) bool { return s.Paused != nil })
	assert.NotContains(t, strings.Join(r.sent(), " "), "power_off")
}

func TestNoCommandOverwritesACopyOfTheLog(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "observe").start()
	r.sendIdleHosts()
	r.write("events.jsonl", "") // as mktemp leaves it
	r.mapek(0, "record --events events.jsonl --data data")
	r.mapek(0, "record run.log.gz --data data")
	r.mapek(0, "backup run.backup --data data")
	before := r.read("events.jsonl") + r.read("run.log.gz") + r.read("run.backup")

	assert.Contains(t, r.mapek(2, "record events.jsonl --data data"), "events.jsonl was not written: it exists already")
	assert.Contains(t, r.mapek(2, "record run.log.gz --data data"), "would overwrite a recording")
	assert.Contains(t, r.mapek(2, "backup run.log.gz --data data"), "exists")
	assert.Contains(t, r.mapek(2, "simulate --workload generated --record run.log.gz"), "would overwrite a recording")
	assert.Contains(t, r.mapek(2, "savings --report run.backup --data data"), "would overwrite a backup")
	assert.Equal(t, before, r.read("events.jsonl")+r.read("run.log.gz")+r.read("run.backup"))
}

func TestVerifyFindsAChangedDecision(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act").start()
	r.sendIdleHosts()
	r.await(hostsOff(2))
	assert.Contains(t, r.mapek(0, "record run.log --data data --json"), `"file":"run.log"`)
	assert.Regexp(t, `^ok: [1-9]\d+ outputs`, r.mapek(0, "verify --data data"))

	whole := r.read("run.log")
	r.write("changed.log", strings.Replace(whole, `"state":"raised"`, `"state":"suppressed"`, 1))
	assert.Contains(t, r.mapek(1, "verify changed.log"), "the analyzer answers record")
	assert.Contains(t, r.mapek(1, "verify changed.log --json"), `"component":"analyzer"`)
	r.write("short.log", whole[:len(whole)/2])
	assert.Contains(t, r.mapek(2, "verify short.log"), "cut short")
}

func TestCommandsReachALoopOverTLSWithTheRightToken(t *testing.T) {
	t.Parallel()
	r, donor := newRoom(t, "act"), httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	r.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	r.start("--tls-cert", "cert.pem", "--tls-key", "key.pem")
	assert.Contains(t, r.mapek(0, "status --data data"), "mode       act")

	server := " --server " + strings.Replace(r.loop.url, "http:", "https:", 1)
	assert.Contains(t, r.mapek(2, "status"+server), "MAPEK_TOKEN")
	r.token = "wrong"
	assert.Contains(t, r.mapek(2, "status --tls-ca cert.pem"+server), "does not know this token")
	r.token = strings.TrimSpace(r.read("data/token.read"))
	assert.Contains(t, r.mapek(2, "status"+server), "certificate")
	r.mapek(0, "status --tls-ca cert.pem"+server)
	assert.Contains(t, r.mapek(2, "pause --tls-ca cert.pem"+server), "no right to operate")
	r.token = strings.TrimSpace(r.read("data/token.operate"))
	r.mapek(0, "pause --tls-ca cert.pem"+server)
	assert.NotContains(t, r.loop.log()+r.mapek(0, "record - --data data"), r.token)
}
