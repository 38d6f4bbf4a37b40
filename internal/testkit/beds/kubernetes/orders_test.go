//go:build bed

package kubernetes_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/beds/kubernetes/stage"
	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// order gives one in the name of ana, and returns what the command prints.
func (s *site) order(wantStatus int, args ...string) string {
	s.t.Helper()
	return s.Mapek(wantStatus, append(args, "--by", "ana", "--data", "data")...)
}

func TestAnOperatorsOrdersAreCarriedOutAndOutlastACrash(t *testing.T) {
	s := newSite(t, stage.Alike(5, 4)...)
	s.Kubectl("label", "nodes", "n3", "n4", "n5", "rack=r2")
	s.Apply(daemonSet + deployment("web", 1, "3", startingOn("n1")) + deployment("db", 1, "3", startingOn("n2")))
	s.AwaitRunning(7)
	s.budget = ", tolerate_failures: 0, spare_percent: 0, at_once: 5, per_minute: 10"
	s.run("act")
	s.awaitStatus("2 on, 3 off")

	t.Log("a drain wakes a node for the pod that fits nowhere else, and a hold wakes another")
	assert.Contains(t, s.order(0, "drain", "n1", "--reason", "new disks", "--wait"), "drain n1: standing")
	rig.Await(t, "the pod runs again", func() bool { return s.runningOf("web") == 1 })
	assert.Len(t, s.Running()["n1"], 1, "only the DaemonSet's pod is left")
	require.Len(t, s.Off(), 2)
	held, sleeper := s.Off()[0], s.Off()[1]
	others := slices.DeleteFunc([]string{"n2", "n3", "n4", "n5"}, func(node string) bool { return node == sleeper })
	s.order(0, "hold", strings.Join(others, ","), "--for", "1h", "--reason", "course", "--wait")
	assert.Equal(t, []string{sleeper}, s.Off())

	t.Log("after a crash, the two empty nodes still stay on, and the drained one closed")
	s.Stop(syscall.SIGKILL)
	s.run("act")
	s.awaitStatus("drain n1: standing", "by ana: new disks", "hold "+held+": standing")
	time.Sleep(quiet)
	assert.Equal(t, []string{sleeper}, s.Off())
	assert.Equal(t, []string{"n1", sleeper}, s.Held())
	assert.Contains(t, s.order(2, "sleep", "n2"), "by ana: course")

	t.Log("in the softer pause, no idle node is switched off but by an order")
	s.order(0, "pause", "--shrinking")
	s.order(0, "release", "--label", "rack=r2", "--wait")
	s.order(0, "sleep", "n1")
	assert.Regexp(t, `power-test `+held+`: done.*; off after .*; on after `, s.order(0, "power-test", held))
	s.awaitStatus("3 on, 2 off")
	time.Sleep(quiet)
	assert.Equal(t, []string{"n1", sleeper}, s.Off())

	t.Log("a pending pod still wakes a node, and never the drained one")
	s.Apply(deployment("batch", 2, "3"))
	rig.Await(t, "the new pods run", func() bool { return s.runningOf("batch") == 2 })
	assert.Equal(t, []string{"n1"}, s.Off())
	assert.Contains(t, s.order(1, "wake-all"), "n1: not woken")

	t.Log("a drained node that is woken stays closed until it is released, also to a wake-all without the loop")
	s.order(0, "wake", "n1", "--wait")
	assert.Empty(t, s.Off())
	s.Stop(syscall.SIGTERM)
	assert.Contains(t, s.order(0, "wake-all"), "n1: out of service")
	assert.Equal(t, []string{"n1"}, s.Held())
	s.run("act")
	s.order(0, "release", "n?", "--wait")
	assert.Empty(t, s.Held())
	assert.Len(t, s.woken(), 5)
	assert.Equal(t, 1, s.evictions())
	s.Mapek(0, "verify", "--data", "data")
}
