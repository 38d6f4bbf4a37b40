//go:build bed

package kubernetes_test

import (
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
	s := newSite(t, stage.Alike(4, 4)...)
	s.Kubectl("label", "nodes", "n3", "n4", "rack=r2")
	s.Apply(daemonSet + deployment("web", 1, "3", startingOn("n1")) + deployment("db", 1, "3", startingOn("n2")))
	s.AwaitRunning(6)
	s.budget = ", tolerate_failures: 0, spare_percent: 0"
	s.run("act")
	rig.Await(t, "the idle nodes are asleep", func() bool { return len(s.Off()) == 2 })
	s.awaitStatus("2 on, 2 off")

	t.Log("a held node is woken, and a drain wakes another for the pod that fits nowhere else")
	s.order(0, "hold", "n2", "--for", "1h", "--reason", "course", "--wait")
	assert.Contains(t, s.order(0, "drain", "n1", "--reason", "new disks", "--wait"), "drain n1: standing")
	rig.Await(t, "the pod runs again", func() bool { return s.runningOf("web") == 1 })
	assert.Len(t, s.Running()["n1"], 1, "only the DaemonSet's pod is left")
	require.Len(t, s.Off(), 1)
	sleeper := s.Off()[0]
	s.order(0, "hold", sleeper, "--wait")
	assert.Empty(t, s.Off())

	t.Log("after a crash, the two empty nodes still stay on, and the drained one closed")
	s.Stop(syscall.SIGKILL)
	s.run("act")
	s.awaitStatus("drain n1: standing", "by ana: new disks", "hold "+sleeper+": standing")
	time.Sleep(quiet)
	assert.Empty(t, s.Off())
	assert.Equal(t, []string{"n1"}, s.Cordoned())
	assert.Contains(t, s.order(2, "sleep", "n2"), "by ana: course")

	t.Log("in the softer pause, no idle node is switched off but by an order")
	s.order(0, "pause", "--shrinking")
	s.order(0, "release", "--label", "rack=r2", "--wait")
	assert.Regexp(t, `power-test `+sleeper+`: done.*; off after .*; on after `, s.order(0, "power-test", sleeper))
	s.order(0, "sleep", "n1", sleeper, "--wait")
	assert.Equal(t, []string{"n1", sleeper}, s.Off())

	t.Log("a pending pod still wakes a node, and never the drained one")
	s.Apply(deployment("batch", 1, "3"))
	rig.Await(t, "the new pod runs", func() bool { return s.runningOf("batch") == 1 })
	assert.Equal(t, []string{"n1"}, s.Off())
	assert.Contains(t, s.order(1, "wake-all"), "n1: not woken")

	t.Log("a drained node that is woken stays closed until it is released, also to a wake-all without the loop")
	s.order(0, "wake", "n1", "--wait")
	assert.Empty(t, s.Off())
	s.Stop(syscall.SIGTERM)
	assert.Contains(t, s.order(0, "wake-all"), "n1: out of service")
	assert.Equal(t, []string{"n1"}, s.Cordoned())
	s.run("act")
	s.order(0, "release", "n?", "--wait")
	assert.Empty(t, s.Cordoned())
	assert.Empty(t, s.Held())
	assert.Len(t, s.woken(), 5)
	assert.Equal(t, 1, s.evictions())
	s.Mapek(0, "verify", "--data", "data")
}
