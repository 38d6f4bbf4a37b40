//go:build bed

package slurm_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/internal/testkit/beds/rig"
)

// order gives one in the name of ana, and returns what the command prints.
func order(o *rig.Operator, wantStatus int, args ...string) string {
	return o.Mapek(wantStatus, append(args, "--by", "ana", "--data", "data")...)
}

func TestADrainWaitsForAJobAndWithAHoldOutlastsACrash(t *testing.T) {
	t.Parallel()
	c := newCluster(t, saving)
	job := c.submit("--nodelist=n1")
	c.awaitRunning(job)
	o := c.startLoop(soon, "cordon, uncordon, power_on, power_off")
	c.awaitAsleep(o, "n2", "n3", "n4")

	assert.Contains(t, order(o, 2, "sleep", "n1"), "drain it first")
	assert.Regexp(t, `drain n1: waiting: .*job`, order(o, 1, "drain", "n1", "--wait", "--timeout", "2s"))
	c.awaitState("drain", "n1")
	order(o, 0, "hold", "n[2-3]", "--for", "1h", "--reason", "course", "--wait")
	c.awaitIdle("n2", "n3")

	o.Stop(syscall.SIGKILL)
	o.Start("--config", "mapek.yaml", "--rules", "rules.yaml")
	c.finish(job)
	rig.Await(t, "the drain is complete", func() bool {
		return strings.Contains(o.Mapek(0, "status", "--data", "data"), "drain n1: standing")
	})
	time.Sleep(2 * quiet)
	assert.Equal(t, "idle+drain", c.show("n1", "StateComplete"))
	for _, node := range []string{"n1", "n2", "n3"} {
		assert.True(t, c.powered(node), "%s is idle, and stays on", node)
	}

	order(o, 0, "pause", "--shrinking")
	order(o, 0, "release", "n*", "--wait")
	c.awaitIdle("n1")
	o.Mapek(0, "verify", "--data", "data")
}

func TestInTheSofterPauseOnlyOrdersSwitchNodesOffAndJobsStillWakeThem(t *testing.T) {
	t.Parallel()
	c := newCluster(t, "ReturnToService=0")
	c.drain("n1", "repair")
	o := c.startLoop(soon, "cordon, uncordon", func(o *rig.Operator) {
		// Orders keep to this limit too, and by default would wait for the next minute.
		o.Write("mapek.yaml", strings.Replace(o.Read("mapek.yaml"), "safety:", "safety:\n  budget: {per_minute: 10}", 1))
	})
	c.awaitAsleep(o, "n2", "n3", "n4")
	order(o, 0, "pause", "--shrinking")
	assert.Contains(t, order(o, 2, "sleep", "n[1-2]"), "repair")

	order(o, 0, "wake", "n[2-3]", "--wait")
	c.awaitIdle("n2", "n3")
	job := c.submit("--constraint=big")
	assert.Equal(t, "n4", c.awaitRunning(job))
	c.finish(job)

	order(o, 0, "sleep", "n3")
	assert.Regexp(t, `power-test n2: done; off after .*; on after `, order(o, 0, "power-test", "n2"))
	order(o, 0, "sleep", "n3", "--wait")
	assert.False(t, c.powered("n3"))
	c.awaitIdle("n2", "n4")
	assert.Equal(t, 1, strings.Count(c.read("log/power"), "off n4"))
}
