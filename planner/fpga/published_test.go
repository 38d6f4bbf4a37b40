package fpga_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	threeNodes = `
fpga:
  nodes: [{prefix: N, first: 1, areas: [1000, 2500, 4000]}]
  configurations:
    A: {area: 2000, load_s: 2}
    B: {area: 1000, load_s: 1}
    C: {area: 3200, load_s: 3}
`
	header = "task,arrival,duration,configuration,area\n"
)

func TestWorkedExample(t *testing.T) {
	for strategy, want := range map[string]struct {
		j3, j4                       string
		wait, loads, steps, workload float64
	}{
		"ocm": {"N1 as B, 2-33", "N1 as B, 150-165", 0, 3, 16, 16},
		"emp": {"N2 as A, 102-122", "N1 as B, 150-166", 25, 3, 13, 15},
		"sap": {"N3 as A, 44-66", "N1 as B, 150-166", 10.5, 4, 13, 14},
	} {
		t.Run(strategy, func(t *testing.T) {
			got := simulate(t, strategy, threeNodes, header+"J1,0,100,A,\nJ2,1,40,C,\nJ3,2,20,A,\nJ4,150,10,,900\n")
			assert.Equal(t, map[string]string{"J1": "N2 as A, 0-102", "J2": "N3 as C, 1-44", "J3": want.j3, "J4": want.j4}, got.placed)
			assert.Equal(t, want.wait, got.Figures["mean_wait_s"])
			assert.Equal(t, want.loads, got.Figures["reconfigurations"])
			assert.Equal(t, want.steps, 4*got.Figures["steps_per_task"])
			assert.Equal(t, want.workload, 4*got.Figures["workload_per_task"])
		})
	}
}

func TestStickyWaitsForTheNodeThatHoldsTheConfiguration(t *testing.T) {
	tasks := header + "J1,0,100,A,\nJ2,0,40,C,\nJ3,0,500,B,\nJ4,1,20,A,\n"
	assert.Equal(t, "N3 as A, 43-65", simulate(t, "ocm", threeNodes, tasks).placed["J4"])
	assert.Equal(t, "N2 as A, 102-122", simulate(t, "ocm:sticky=true", threeNodes, tasks).placed["J4"])
}

func TestEMPStrandsNoTaskWhoseConfigurationIsReplaced(t *testing.T) {
	const oneNode = "fpga: {nodes: [{prefix: N, areas: [9]}], configurations: {A: {area: 5, load_s: 1}, B: {area: 6, load_s: 1}}}"
	got := simulate(t, "emp", oneNode, header+"first,0,10,A,\nother,1,10,B,\nexact,2,10,A,\n")
	assert.Equal(t, "N0 as A, 22-33", got.placed["exact"])
}

func TestRoomGoesToWaitingTasksByNodeIndexBeforeArrivals(t *testing.T) {
	const twoNodes = "fpga: {nodes: [{prefix: N, areas: [9, 5]}], configurations: {A: {area: 5, load_s: 0}}}"
	got := simulate(t, "sap", twoNodes, header+"a,0,10,A,\nb,0,10,A,\nolder,1,10,A,\nyounger,2,10,A,\nnew,10,10,A,\n")
	assert.Equal(t, "N0 as A, 10-20", got.placed["older"])
	assert.Equal(t, "N1 as A, 10-20", got.placed["younger"])
	assert.Equal(t, 10.0, got.waits["new"])
}

func TestATaskThatFitsNowhereIsNamed(t *testing.T) {
	const small = `fpga: {nodes: [{prefix: N, areas: [10]}],
  configurations: {tiny: {area: 5, load_s: 1}, big: {area: 12, load_s: 1}, huge: {area: 90, load_s: 1}}}`
	for _, strategy := range []string{"partial", "ocm", "emp", "sap"} {
		got := simulate(t, strategy, small, header+"a,0,10,huge,\nb,0,10,tyni,\nc,0,10,,80\nd,0,10,BIG,\n")
		assert.Equal(t, map[string]string{"d": "N0 as tiny, 0-16"}, got.placed, strategy)
		assert.Equal(t, 3.0, got.Figures["discarded"])
		assert.Zero(t, got.Figures["unfinished"])
		assert.Equal(t, []string{
			`tasks prefer configurations that are not in the catalogue: "tyni"`,
			`the task "a" fits nowhere: its configuration "huge" needs an area of 90, the largest node has 10, and no closest match fits either`,
			`the task "b" fits nowhere: it gives no area, and the catalogue has no configuration "tyni" (try "tiny")`,
			`the task "c" fits nowhere: the closest match to its area of 80 is larger than the largest node, which has 10`,
		}, got.Warnings)
	}
}
