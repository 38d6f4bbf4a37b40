package slurm

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/knowledge"
)

func jobsOf(survey *connector.Survey) string {
	var jobs []string
	for _, j := range survey.Jobs {
		jobs = append(jobs, j.Name+" "+string(j.State))
	}
	return strings.Join(jobs, ", ")
}

func TestWhichNodesAJobWakes(t *testing.T) {
	nodes := []fields{
		busy("n1", 4), asleep("n2"), asleep("n3"), asleep("n3", "Partition", "secret"),
		asleep("n4", "Memory", "8000", "Features", "big,ib", "Gres", "gpu:a100:4(S:0-1)"),
		nodeIn("n5", "idle+drain", "Reason", "repair", "Features", "rare"),
	}
	one := func(cores int, more ...string) []fields { return []fields{pending("1", cores, more...)} }
	for name, c := range map[string]struct {
		jobs           []fields
		wakes, reports string
	}{
		"free cores suffice":            {one(8), "", "1 waiting"},
		"too few are free":              {one(13), "n2", "1 starting"},
		"two share a node":              {[]fields{pending("1", 8), pending("2", 8), pending("3", 8)}, "n2", "1 waiting, 2 starting, 3 starting"},
		"a whole node":                  {one(1, "OverSubscribe", "NO"), "n2", "1 starting"},
		"three nodes":                   {one(1, "tres-alloc", "cpu=1,node=3"), "n2 n3", "1 starting"},
		"more cores than a node's":      {one(45), "n2 n3 n4", "1 starting"},
		"a named node":                  {one(1, "ReqNodes", "n3"), "n3", "1 starting"},
		"excluded nodes":                {one(1, "ExcNodes", "n[1-2]"), "n3", "1 starting"},
		"a hidden partition":            {one(1, "Partition", "secret"), "n3", "1 starting"},
		"a feature":                     {one(1, "Feature", "(big|huge)&ib"), "n4", "1 starting"},
		"memory for a node":             {one(1, "MinMemory", "4096M", "tres-alloc", "mem=4G"), "n4", "1 starting"},
		"memory for each core":          {one(8, "MinMemory", "500M", "tres-alloc", "mem=4000M"), "n4", "1 starting"},
		"GPUs for a node":               {one(1, "tres-per-node", "gres:gpu:2"), "n4", "1 starting"},
		"GPUs for the job":              {one(1, "tres-per-job", "gres/gpu:a100:4"), "n4", "1 starting"},
		"GPUs for each task":            {one(2, "NumTasks", "2", "tres-per-task", "cpu=1,gres/gpu=1"), "n4", "1 starting"},
		"uneven shares":                 {one(12, "MinMemory", "1000M", "tres-alloc", "mem=12000M"), "n2 n3 n4", ""},
		"a busy node and sleepers":      {one(64), "n2 n3 n4", "1 waiting"},
		"only a busy node will do":      {one(16, "ReqNodes", "n1"), "", ""},
		"only a drained node":           {one(1, "Feature", "rare"), "", ""},
		"GPUs that no node has":         {one(1, "tres-per-node", "gres:gpu:h100:1"), "", ""},
		"behind a neverFits job":        {[]fields{pending("1", 999), pending("2", 16)}, "n2", "2 starting"},
		"held":                          {one(16, "Reason", "JobHeldUser"), "", ""},
		"dependent":                     {one(16, "Reason", "Dependency"), "", ""},
		"dependent, and just submitted": {one(16, "Dependency", "afterok:7(unfulfilled)"), "", ""},
		"over a limit":                  {one(16, "Reason", "QOSMaxCpuPerUserLimit"), "", ""},
		"in a reservation":              {one(16, "Reason", "Reservation", "Reservation", "course"), "", ""},
		"all nodes drained":             {one(16, "Reason", "Nodes required for job are DOWN, DRAINED or reserved"), "n2", "1 starting"},
		"a throttled array":             {one(16, "ArrayTaskID", "1-100:3%2"), "n2 n3", "1_1 starting, 1_4 starting"},
		"an array at its throttle":      {append(one(16, "ArrayTaskID", "2-9%1"), pending("2", 4, "ArrayJobID", "1", "ArrayTaskID", "1", "State", "RUNNING", "NodeList", "n1")), "", "1_1 running"},
		"a heterogeneous job":           {[]fields{pending("1", 1, "HetJobID", "1"), pending("2", 1, "HetJobID", "1")}, "n2 n3", "1 starting, 2 starting"},
		"a heterogeneous job, held":     {[]fields{pending("1", 1, "HetJobID", "1", "Reason", "JobHeldUser"), pending("2", 1, "HetJobID", "1")}, "", ""},
	} {
		got := survey(t, &standIn{nodes: nodes, jobs: c.jobs})
		assert.Equal(t, c.wakes, toWake(got), name)
		assert.Equal(t, c.reports, jobsOf(got), name)
	}
}

func TestAJobWakesNodesOnlyIfItsPartitionAllowsItsSize(t *testing.T) {
	for size, wakes := range map[string]string{
		"1-infinite": "n1 n2", "2-infinite": "n1 n2", "2": "n1 n2", "2-3": "n1 n2", "n/a": "n1 n2",
		"3-infinite": "", "3-4": "", "3": "", "1": "",
	} {
		got := survey(t, &standIn{
			nodes: []fields{asleep("n1", "Size", size), asleep("n2", "Size", size), asleep("n3", "Size", size)},
			jobs:  []fields{pending("1", 2, "tres-alloc", "cpu=2,node=2", "Reason", "PartitionNodeLimit")},
		})
		assert.Equal(t, wakes, toWake(got), size)
		assert.Equal(t, wakes == "", len(got.Jobs) == 0, size)
	}
}

func TestFromRelease2605AnotherFieldTellsOfWholeNodes(t *testing.T) {
	for exclusive, wakes := range map[string]string{"NO": "", "NODE": "n2"} {
		assert.Equal(t, wakes, toWake(survey(t, &standIn{
			nodes: []fields{busy("n1", 4), asleep("n2")}, settings: "SLURM_VERSION = 26.05.1",
			jobs: []fields{pending("1", 1, "OverSubscribe", "NO", "Exclusive", exclusive)},
		})))
	}
}

func TestAJobWakesNoNodeThatIsReservedBeforeItsEnd(t *testing.T) {
	for limit, wakes := range map[string]string{"30:00": "n1", "2:00:00": "n2", "UNLIMITED": "n2"} {
		assert.Equal(t, wakes, toWake(survey(t, &standIn{
			nodes: []fields{asleep("n1"), asleep("n2")}, reservations: reserved("n1", time.Hour, time.Hour),
			jobs: []fields{pending("1", 1, "TimeLimit", limit)},
		})))
	}
}

func TestSlurmIsLeftToWakeTheNodesThatItCan(t *testing.T) {
	got := survey(t, &standIn{nodes: []fields{nodeIn("n1", "idle+powered_down")}, jobs: []fields{pending("1", 1)}, settings: savingOn})
	assert.Empty(t, toWake(got))
	assert.Empty(t, got.Jobs, "the planner might wake another node than Slurm does")
}

func TestALongArrayHidesNoOtherJob(t *testing.T) {
	got := survey(t, &standIn{
		nodes: []fields{busy("n1", 16), asleep("n2", "Partition", "other")},
		jobs:  []fields{pending("1", 1, "ArrayTaskID", "1-4000000"), pending("2", 1, "Partition", "other")},
	})
	assert.Equal(t, "n2", toWake(got))
	assert.Len(t, got.Jobs, maxWaiting+1)
}

// after surveys twice, as a job gets more nodes in the survey after the one that finds it stuck.
func after(t *testing.T, c *Cluster, wait time.Duration) (got *connector.Survey) {
	time.Sleep(wait)
	for range 2 {
		var err error
		got, err = c.Survey(t.Context())
		require.NoError(t, err)
	}
	return got
}

func TestAJobThatDoesNotStartWhereItSeemsToFitGetsMoreNodes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &standIn{nodes: []fields{nodeIn("n1", "idle"), asleep("n2"), asleep("n3"), asleep("n4"), asleep("n5")}, jobs: []fields{pending("1", 1)}}
		c := s.cluster()
		assert.Empty(t, toWake(after(t, c, 0)))
		assert.Empty(t, toWake(after(t, c, time.Minute)))
		assert.Equal(t, "n2", toWake(after(t, c, time.Minute)))
		assert.Equal(t, "n2", toWake(after(t, c, 5*time.Minute)), "it is still booting")
		s.nodes[1] = nodeIn("n2", "idle")
		assert.Equal(t, "n1 n2", protected(after(t, c, 0)))
		assert.Equal(t, "n3 n4", toWake(after(t, c, startWithin)))
		s.jobs[0]["Reason"] = "Priority"
		assert.Empty(t, toWake(after(t, c, time.Hour)))
	})
}

func TestAJobWhoseNodeDoesNotWakeGetsAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := (&standIn{nodes: []fields{asleep("n1"), asleep("n2"), asleep("n3")}, jobs: []fields{pending("1", 1)}}).cluster()
		assert.Equal(t, "n1", toWake(after(t, c, 0)))
		assert.Equal(t, "n1 n2", toWake(after(t, c, wakeWithin)))
	})
}

func TestNoJobCountsOnANodeThatAnOperatorHasDrained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := (&standIn{nodes: []fields{asleep("n1"), asleep("n2")}, jobs: []fields{pending("1", 1)}}).cluster()
		view := knowledge.NewView()
		view.Apply(knowledge.Record{Body: &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "n1"}}}})
		view.Apply(knowledge.Record{Body: &knowledge.HostOrder{Host: "n1", Order: knowledge.OrderDrain}})
		c.FollowDrains(view)
		assert.Equal(t, "n2", toWake(after(t, c, 0)))
	})
}

func TestAJobWakesLastANodeThatHasJustBeenSwitchedOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &standIn{nodes: []fields{ours("idle+drain"), asleep("n2")}}
		c := s.cluster()
		_, refusal := c.PreparePowerOff(t.Context(), "n1")
		require.NoError(t, refusal)
		wakesAfter := func(wait time.Duration, jobs ...fields) string {
			s.jobs = jobs
			return toWake(after(t, c, wait))
		}
		assert.Equal(t, "n2", wakesAfter(0, pending("1", 1)), "Slurm has yet to miss n1")
		s.nodes[0] = asleep("n1")
		assert.Empty(t, wakesAfter(time.Minute))
		assert.Equal(t, "n1 n2", wakesAfter(0, pending("2", 32)))
		assert.Equal(t, "n2", wakesAfter(time.Minute, pending("3", 1)))
		assert.Equal(t, "n2", wakesAfter(restsFor-time.Minute, pending("3", 1)), "it keeps the node that is booting for it")
		assert.Empty(t, wakesAfter(0))
		assert.Equal(t, "n1", wakesAfter(0, pending("4", 1)))
	})
}

func BenchmarkSurvey(b *testing.B) {
	s := new(standIn)
	for i := range 5000 {
		name := fmt.Sprint("n", i)
		if i%2 == 0 {
			s.nodes = append(s.nodes, asleep(name))
		} else {
			s.nodes, s.jobs = append(s.nodes, busy(name, 12)), append(s.jobs, pending(name, 12, "State", "RUNNING", "NodeList", name))
		}
	}
	for i := range 20_000 {
		s.jobs = append(s.jobs, pending(fmt.Sprint(i), 1+i%50, "TimeLimit", fmt.Sprint(1+i%8, ":00:00")))
	}
	b.ReportAllocs()
	for b.Loop() {
		survey(b, s)
	}
}
