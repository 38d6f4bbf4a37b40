package main

import (
	"encoding/json"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
)

// newPausedRoom has the idle hosts n1 to n3, and a loop that does only what it is told.
func newPausedRoom(t *testing.T, mode string) *room {
	t.Helper()
	r := newRoom(t, mode)
	r.write("heat.yaml", "version: 1\ninclude: [always-on]\ntopology: {n2: {rack: r1}, n3: {rack: r1}}\n")
	r.start().mapek(0, "pause --by ops --data data")
	r.sendIdleHosts()
	r.await(func(s *console.Status) bool { return s.Hosts["on"] == 3 })
	return r
}

func TestOrdersForHostsAreCarriedOutListedAndKept(t *testing.T) {
	t.Parallel()
	r := newPausedRoom(t, "approve")
	assert.Contains(t, r.mapek(0, "sleep n[2-3] --wait --by ana --data data"), "sleep n3: done")
	assert.Equal(t, []string{"power_off n2", "power_off n3"}, r.sent())
	assert.Contains(t, r.mapek(0, "hold *2 --label rack=r1 --for 2h --wait --by bo --reason course --data data"),
		"hold n2: standing until ")
	assert.Contains(t, r.mapek(2, "sleep n2 --data data"), "by bo: course")
	assert.Contains(t, r.mapek(2, "sleep n1 --data data"), "protected")
	assert.Contains(t, r.mapek(2, "wake n3 m2 --data data"), `there is no host "m2" (try "n2")`)
	assert.Equal(t, "wake would be accepted for 2 hosts, and was not ordered:\n  n2\n  n3\n",
		r.mapek(0, "wake -l rack=r1 --dry-run --wait --data data"))
	assert.Equal(t, []string{"power_off n2", "power_off n3", "power_on n2"}, r.sent())
	wake := r.await(hostsOff(1)).Latest[0]

	require.Error(t, r.loop.stop(syscall.SIGKILL))
	r.start()
	assert.Regexp(t, `Orders\n  hold n2: standing until .* by bo: course\n\n`, r.mapek(0, "status --data data"))
	assert.Contains(t, r.mapek(0, "release * --wait --by cy --data data"), "hold n2: released by cy")
	assert.NotContains(t, r.mapek(0, "status --data data"), "Orders")

	listed := r.mapek(0, "orders --data data")
	assert.Equal(t, "pause by ops\nsleep n2, n3 by ana\nhold n2 for 2h by bo: course\nrelease n1, n2, n3 by cy\n",
		regexp.MustCompile(`(?m)^\S+  \S+  `).ReplaceAllString(listed, ""))
	assert.Equal(t, 2, strings.Count(r.mapek(0, "orders n3 --since 1h --data data"), "\n"))
	assert.Equal(t, 3, strings.Count(r.mapek(0, "orders * --data data"), "\n"), "the pause named no host")
	assert.Equal(t, 2, strings.Count(r.mapek(0, "orders n[3-9] --data data"), "\n"))
	assert.Equal(t, "no order was found\n", r.mapek(0, "orders --until 1h --data data"))

	assert.Contains(t, r.mapek(0, "explain --data data "+string(wake.ID)), "the order hold n2 for 2h by bo")
	r.mapek(0, "verify --data data")
}

func TestAPowerTestPrintsItsTimesOrTheCause(t *testing.T) {
	t.Parallel()
	r := newPausedRoom(t, "act")
	var receipt console.Receipt
	lines := strings.Split(strings.TrimSpace(r.mapek(0, "power-test n2 --json --data data")), "\n")
	require.NoError(t, json.Unmarshal([]byte(lines[len(lines)-1]), &receipt))
	require.Len(t, receipt.Orders, 1)
	assert.Equal(t, knowledge.Done, receipt.Orders[0].State)
	assert.Positive(t, receipt.Orders[0].Boot)
	assert.Equal(t, []string{"power_off n2", "power_on n2"}, r.sent())

	r.mu.Lock()
	r.failing = "power_on n3"
	r.mu.Unlock()
	assert.Regexp(t, `mapek: not carried out for 1 of 1 host: power-test n3: failed: .*403`,
		r.mapek(1, "power-test n3 --data data"))
	assert.Contains(t, r.mapek(0, "status --data data"), "power-test n3: failed")
}

func TestWaitingForAnOrderThatHasNoEffectFails(t *testing.T) {
	t.Parallel()
	observed := newPausedRoom(t, "observe")
	assert.Contains(t, observed.mapek(0, "drain n2 --data data"), "nothing is changed")
	assert.Contains(t, observed.mapek(1, "power-test n3 --data data"), "power-test n3: observed")
	assert.Empty(t, observed.sent())

	r := newPausedRoom(t, "act")
	r.send(`{"type":"mapek.task","subject":"db","data":{"state":"running","host":"n2","mips":100,"cores":1,
		"labels":{"mapek/pinned":"it has a local disk"}}},{"type":"mapek.usage","subject":"db","data":{"mips":10}}`)
	r.await(func(*console.Status) bool { return strings.Contains(r.mapek(0, "status --data data"), "db stays") })
	said := r.mapek(1, "drain n2 --wait --timeout 500ms --data data")
	assert.Regexp(t, `drain n2: waiting: .*it has a local disk`, said)
	assert.Contains(t, said, "the order goes on")
}

func TestWaitingForAHoldEndsWhenItsHostDoesNotWake(t *testing.T) {
	t.Parallel()
	r := newPausedRoom(t, "act")
	r.mapek(0, "sleep n2 n3 --wait --data data")
	r.mu.Lock()
	r.failing = "power_on n3"
	r.mu.Unlock()

	said := r.mapek(1, "hold n2 n3 --wait --timeout 1m --data data")
	assert.Contains(t, said, "hold n2: standing")
	assert.Regexp(t, `mapek: not carried out for 1 of 2 hosts: hold n3: waiting: it did not wake: .*403`, said)
	assert.Contains(t, r.mapek(0, "status --data data"), "hold n3: waiting", "the host may yet come up")
}

func TestWakeAllLeavesAHostThatIsOffForMaintenance(t *testing.T) {
	t.Parallel()
	r := newPausedRoom(t, "act")
	r.mapek(0, "drain n2 --wait --by ana --reason fans --data data")
	r.mapek(0, "sleep n2 n3 --wait --data data")
	const leftAlone = "it is left alone: it was drained by ana: fans"
	assert.Contains(t, r.mapek(1, "wake-all --data data"), "n2: not woken: "+leftAlone)
	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	withoutLoop := r.mapek(1, "wake-all --data data")
	assert.Contains(t, withoutLoop, "n2: not woken: "+leftAlone)
	assert.NotContains(t, withoutLoop, "failed")
	assert.Contains(t, r.sent(), "power_on n3")
	assert.NotContains(t, r.sent(), "power_on n2")
}
