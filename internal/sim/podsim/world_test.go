package podsim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/fleet"
	"github.com/mapek-project/mapek/knowledge"
)

const header = "pod,owner,cpu,memory_gb,start_s,end_s"

func TestTheSchedulerTakesTheLeastAllocatedNodeWithoutASoftTaint(t *testing.T) {
	r := start(t, threeNodes, header, "a,,4,0,0,", "b,,1,6,0,", "c,,3,0,0,", "d,,1,0,0,", "e,,1,0,60,", "f,,5,0,60,")
	assert.Equal(t, "n0 n1 n2 n2", r.nodesOf("a", "b", "c", "d"), "memory counts as much as CPU")
	r.do(knowledge.DoSoftCordon, "n0", "n1")
	assert.True(t, r.view.Host("n0").SoftCordoned())
	assert.Equal(t, "n2 n1", r.until(time.Minute).nodesOf("e", "f"), "a soft cordon keeps no pod waiting")
	r.do(knowledge.DoSoftUncordon, "n0")
	assert.False(t, r.view.Host("n0").SoftCordoned())
}

func TestTheSchedulerKeepsToEachConstraint(t *testing.T) {
	for name, c := range map[string]struct{ column, pods, want string }{
		"a taint":        {"tolerations", "x,8, x,8, x,8, x,8,", "n0 n1 n2 -"},
		"a toleration":   {"tolerations", "x,8, x,8, x,8, x,8,gpu", "n0 n1 n2 g0"},
		"GPUs":           {"gpu", "x,1,1 x,1,2 x,1,1 x,1,0", "g0 - g0 n0"},
		"a selector":     {"node_selector", "x,4,disk=ssd x,4,disk=ssd x,4,disk=ssd x,1,zone=c", "n2 n2 - -"},
		"anti-affinity":  {"anti_affinity", "x,1,x x,1,x x,1,x x,1,x", "n0 n1 n2 -"},
		"over zones":     {"anti_affinity", "x,1,x@zone x,1,x@zone x,1,x@zone y,1,", "n0 n2 - n1"},
		"of another pod": {"anti_affinity", "x,1,y@zone y,1, y,1, y,1,", "n0 n2 n2 n2"},
		"affinity":       {"affinity", "y,1,x x,3, y,1,x y,5,x", "n0 n0 n0 -"},
		"spread":         {"spread", "x,1,zone x,1,zone x,1,zone x,1,zone", "n0 n2 n1 n2"},
		"a wider skew":   {"spread", "x,1,zone:2 x,1,zone:2 x,1,zone:2 x,1,zone:2", "n0 n1 n2 n0"},
	} {
		lines := []string{"pod,start_s,end_s,owner,cpu," + c.column}
		for i, pod := range strings.Fields(c.pods) {
			lines = append(lines, "abcd"[i:i+1]+",0,,"+pod)
		}
		assert.Equal(t, c.want, start(t, threeNodes, lines...).nodesOf("a", "b", "c", "d"), name)
	}
}

func TestPodsThatShareOneOfSeveralGroupsAreKeptApart(t *testing.T) {
	var pods []Pod
	for i, groups := range []string{"x,y", "x", "y,x", "x,z"} {
		pods = append(pods, Pod{
			Name: "abcd"[i : i+1], End: fleet.Never, Millicores: 1000,
			Labels: map[string]string{knowledge.LabelApart: groups},
		})
	}
	r := startWith(t, loadCluster(t, threeNodes), pods, time.Hour)
	assert.Equal(t, "n0 n1 n2 -", r.nodesOf("a", "b", "c", "d"))
}

func TestANodeIsEmptiedSwitchedOffAndWokenForAPod(t *testing.T) {
	r := start(t, threeNodes, header, "a,,6,1,0,", "b,,6,1,0,", "c,,2,1,0,7200", "late,,8,1,3605,")
	assert.Contains(t, r.begin(knowledge.DoPowerOff, "n2")(), "is not cordoned")
	r.do(knowledge.DoCordon, "n2")
	assert.Contains(t, r.begin(knowledge.DoPowerOff, "n2")(), "is not empty: it has 1 pod")
	assert.Contains(t, r.begin(knowledge.DoEvict, "c")(), "it came to its node less than 10m0s ago")
	assert.NotEmpty(t, r.until(599*time.Second).pinOf("c"))
	assert.Empty(t, r.until(600*time.Second).pinOf("c"))
	r.do(knowledge.DoEvict, "c")
	assert.Equal(t, "n0", r.nodeOf("c"))
	r.begin(knowledge.DoPowerOff, "n2")

	assert.Nil(t, r.until(3609*time.Second).view.Task("late"), "the next survey is at 3610 s")
	assert.Equal(t, knowledge.TaskWaiting, r.until(3610*time.Second).view.Task("late").State)
	hopeless, boot := r.begin(knowledge.DoPlace, "late"), r.begin(knowledge.DoPowerOn, "n2")
	assert.Contains(t, r.begin(knowledge.DoUncordon, "n2")(), "not ready yet")
	r.until(3670 * time.Second)
	assert.Equal(t, "done", boot())
	assert.Contains(t, hopeless(), "no node can take late (1 down, 2 short of cpu, 1 with the taint gpu)")
	placing := r.begin(knowledge.DoPlace, "late")
	r.do(knowledge.DoUncordon, "n2")
	assert.Equal(t, "done", placing())

	assert.Nil(t, r.until(3*time.Hour).view.Task("c"))
	totals := r.Totals()
	assert.InDelta(t, 12-(3610-630)/3600.0, totals.NodeHours, 1e-4)
	coreHours := 12*3 + 2*2 + 8*(10800-3670)/3600.0
	assert.InDelta(t, (100*totals.NodeHours+10*coreHours)/1000, totals.EnergyKWh, 1e-4)
	assert.InDelta(t, 65/4.0, totals.MeanWait, 1e-9)
	assert.Equal(t, []int{4, 1, 1}, []int{totals.Pods, totals.Evictions, totals.Boots})
	require.NoError(t, r.Flush())
	assert.Contains(t, r.actions.String(), "\n600,evict,c,n2\n600,place,c,n0\n600,power_off,,n2\n3610,power_on,,n2\n")
}

func TestAnEvictionWithNowhereToGoRestsItsWorkload(t *testing.T) {
	r := start(t, threeNodes, header, "a,x,6,1,0,", "b,x,6,1,0,", "c,y,6,1,0,").until(time.Hour)
	r.do(knowledge.DoCordon, "n0")
	assert.Contains(t, r.begin(knowledge.DoEvict, "a")(), "no other node can take it")
	assert.Contains(t, r.pinOf("b"), "moving a failed of late")
	assert.Empty(t, r.pinOf("c"))
	assert.Empty(t, r.until(70*time.Minute).pinOf("b"))
	assert.Zero(t, r.Totals().Evictions)
}

func TestAnEvictedPodIsSteeredFromItsReplicas(t *testing.T) {
	r := start(t, threeNodes, header, "a,x,1,0,0,", "b,x,1,0,0,", "other,,6,0,0,").until(time.Hour)
	r.do(knowledge.DoCordon, "n0")
	r.do(knowledge.DoEvict, "a")
	assert.Equal(t, "n2 n1", r.nodesOf("a", "b"), "although n1 is the least allocated")
}

func TestABudgetHoldsAnEvictionUntilAReplacementIsReady(t *testing.T) {
	pods := func(column, budget, readyAfter string) *rig {
		lines := []string{header + ",ready_after_s," + column}
		for name := range strings.FieldsSeq("a b c d e f g h i") {
			lines = append(lines, name+",x,1,0,0,,"+readyAfter+","+budget)
		}
		r := start(t, threeNodes, lines...).until(2 * time.Hour)
		r.do(knowledge.DoCordon, "n0")
		return r
	}
	for column, budget := range map[string]string{"max_unavailable": "10%", "min_available": "8"} {
		r := pods(column, budget, "45")
		r.do(knowledge.DoEvict, "a")
		assert.Contains(t, r.pinOf("d"), "PodDisruptionBudget default/x allows no disruption")
		second := r.begin(knowledge.DoEvict, "d")
		r.until(2*time.Hour + 44*time.Second)
		assert.Equal(t, "under way", second())
		r.until(2*time.Hour + 45*time.Second)
		assert.Equal(t, "done", second())
		assert.Empty(t, r.until(3*time.Hour).pinOf("g"))
		assert.InDelta(t, 90, r.Totals().Unready, 1e-9)
	}
	r := pods("max_unavailable", "0", "0")
	refused := r.begin(knowledge.DoEvict, "a")
	r.until(3 * time.Hour)
	assert.Contains(t, refused(), "refused to the end")
	assert.Zero(t, r.Totals().Evictions)
}

func TestAPodThatIsNotSafeToEvictStays(t *testing.T) {
	r := start(t, threeNodes, header+",safe_to_evict", "a,x,1,0,0,,no").until(time.Hour)
	assert.Contains(t, r.pinOf("a"), "safe-to-evict=false")
	assert.Contains(t, r.begin(knowledge.DoEvict, "a")(), "a stays")
}

func TestPodsLeaveAFailedNodeAfterFiveMinutes(t *testing.T) {
	failures := "failures: [{host: n0, at: 1h}, {host: n1, at: 1h, for: 2m}]"
	r := start(t, threeNodes+failures, header+",ready_after_s", "a,,1,0,0,,10", "b,,2,0,0,,10")
	assert.Equal(t, knowledge.HostFailed, r.until(time.Hour).view.Host("n0").State)
	assert.Equal(t, "n0 n1", r.until(64*time.Minute).nodesOf("a", "b"))
	assert.Equal(t, "n2 n1", r.until(65*time.Minute).nodesOf("a", "b"))
	totals := r.until(2 * time.Hour).Totals()
	assert.Equal(t, []int{1, 0}, []int{totals.Lost, totals.Evictions})
	assert.InDelta(t, 310+130, totals.Unready, 1e-9)
}

func TestAPodThatFitsNowhereIsNamed(t *testing.T) {
	r := start(t, threeNodes, header, "huge,,9,0,0,100", "brief,,1,0,50,50").until(time.Hour)
	assert.InDelta(t, 50, r.Totals().MeanWait, 1e-9)
	want := "1 pod ended without ever having a node; the first was huge (nodes: 3 short of cpu, 1 with the taint gpu)"
	assert.Equal(t, []string{want}, r.Warnings())
}

func TestAPodThatUsesItsRequestIsSampledOnce(t *testing.T) {
	assert.Len(t, start(t, threeNodes, header, "a,,1,0,0,").until(time.Hour).samples["a"], 1)
}

func TestSteadySamplesThinOutAndNeverGoStale(t *testing.T) {
	for _, every := range []string{"10s", "1s", "70s", "2m"} {
		measured := strings.Replace(threeNodes, "{zone: a}", `{zone: a, mapek/measured: "true"}`, 1)
		r := start(t, measured+"connector: {every: "+every+"}", header, "a,,1,0,3700,").until(5 * time.Hour)
		pace := 6 * r.surveyEvery
		for subject, times := range r.samples {
			times = append(times, r.Elapsed())
			for i := 1; i < len(times); i++ {
				require.Less(t, times[i]-times[i-1], knowledge.SampleLife, "%s with %s", subject, every)
			}
		}
		for at := (3700 * time.Second).Truncate(pace) + pace; at < 3700*time.Second+15*time.Minute; at += pace {
			require.True(t, slices.Contains(r.samples["n0"], at), "no load at %v with %s", at, every)
		}
		assert.Less(t, len(r.samples["n1"]), int(time.Hour/pace)+24, every)
	}
}
