package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

func TestBootsThatTheLoopSeesCorrectItsModelForGood(t *testing.T) {
	t.Parallel()
	r := newRoom(t, "act")
	confirming := strings.NewReplacer("confirm: false", "adopt: [{names: ['*']}]", "least_on", "least_off")
	r.write("site.yaml", confirming.Replace(r.read("site.yaml")))
	r.write("heat.yaml", `version: 1
events: {need: {}}
symptoms: [{name: wanted, on: need, when: "true"}]
requests: [{name: wake, on: wanted}]
plans: [{name: wake, on: wake, steps: [{do: power_on}]}]
`)
	r.start()
	report := func(host, state string) {
		r.send(fmt.Sprintf(`{"type":"mapek.host","subject":%q,"data":{"state":%q,"hardware":{"cores":8,"core_mips":1000,
			"frequencies":[{"speed":1,"watts":[100,400]}],"boot":{"seconds":900,"watts":200},
			"transfer_guess_mb_per_s":100}}}`, host, state))
	}
	report("idle", "off")
	for i, host := range []string{"n1", "n2"} {
		report(host, "off")
		r.send(fmt.Sprintf(`{"type":"need","subject":%q,"data":{}}`, host))
		r.await(func(*console.Status) bool { return len(r.sent()) > i })
		report(host, "on")
		r.await(func(s *console.Status) bool { return s.Hosts[knowledge.HostOn] > i })
	}
	require.NoError(t, r.loop.stop(syscall.SIGTERM))
	r.start()
	report("idle", "off")

	assert.Regexp(t, `boot +\d\d? s, learnt in place of 900 s; the last took \d\d? s`,
		r.mapek(0, "explain --subject n1 --data data"))
	assert.Regexp(t, `boot +\d\d? s, learnt from hosts like it in place of 900 s`,
		r.mapek(0, "explain --subject idle --data data"))
	r.write("learnt.yaml", r.mapek(0, "clusters --data data"))
	assert.NotContains(t, r.read("learnt.yaml"), "900")
	_, err := cluster.Load(filepath.Join(r.folder, "learnt.yaml"))
	require.NoError(t, err)
	assert.Contains(t, r.mapek(0, "verify --data data"), "ok: ")
}
