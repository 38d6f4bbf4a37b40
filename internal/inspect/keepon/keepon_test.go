package keepon_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/inspect/keepon"
	k "github.com/mapek-project/mapek/knowledge"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// server has ten cores, and its sleep saves 90 W.
var server = &k.Hardware{
	Cores: 10, CoreMIPS: 1000, OffWatts: 10, Frequencies: []k.Frequency{{Speed: 1, Curve: k.Curve{100, 200}}},
}

type labels = map[string]string

type cluster struct {
	k.Facts
	safety    k.Safety
	mode      k.Mode
	placement k.Placement
}

// kubernetes returns the hosts n0, n1 and so on, with no limits.
func kubernetes(hosts int) *cluster {
	c := &cluster{mode: k.ModeAct, placement: k.PlacementDelegated}
	for i := range hosts {
		c.Hosts = append(c.Hosts, k.HostFact{
			Name: fmt.Sprint("n", i), State: k.HostOn, Hardware: server, Labels: labels{},
			Capacity: k.Amounts{{Resource: "cpu", Quantity: k.Units(10_000)}},
		})
	}
	return c
}

func (c *cluster) add(host, millicores int, given labels) {
	c.Tasks = append(c.Tasks, k.TaskFact{
		Name: fmt.Sprint("t", len(c.Tasks)), State: k.TaskRunning, Host: fmt.Sprint("n", host), Labels: given,
		Reservation: k.Reservation{MIPS: k.MIPS(millicores), Cores: 1},
		Uses:        k.Amounts{{Resource: "cpu", Quantity: k.Units(int64(millicores))}},
	})
}

func (c *cluster) addToEach(millicores int, given labels) *cluster {
	for host := range c.Hosts {
		c.add(host, millicores, given)
	}
	return c
}

func pinned(causes string) labels {
	return labels{k.LabelPinned: "it may not move", k.LabelPinnedBy: causes, k.LabelRestarts: "true"}
}

func (c *cluster) view() *k.View {
	view := k.NewView()
	effector := k.Effector{Name: "all", Actions: []string{"*"}, Mode: c.mode, Placement: c.placement}
	view.Apply(k.Record{Time: start, Body: &k.Effectors{List: []k.Effector{effector}, Safety: c.safety}})
	view.Apply(k.Record{Time: start, Body: &c.Facts})
	return view
}

func (c *cluster) rank() []keepon.Entry { return keepon.Rank(c.view(), start.Add(time.Minute)) }

func (c *cluster) lines() (lines []string) {
	for _, entry := range c.rank() {
		lines = append(lines, string(entry.Cause)+": "+entry.Summary())
	}
	return lines
}

func TestAnEmptyDirInEachPodCostsOnlyTheHostsThatTheWorkCouldSpare(t *testing.T) {
	c := kubernetes(7)
	c.Hosts[6].Labels = labels{k.LabelControlPlane: "true", k.LabelProtected: "true", k.LabelTaint + "control": "true"}
	for host := range 6 {
		c.add(host, 1500, pinned("empty_dir"))
		c.add(host, 1000, pinned("empty_dir"))
	}
	c.safety = config.DefaultSafety()
	for _, c.mode = range []k.Mode{k.ModeAct, k.ModeObserve} {
		assert.Equal(t, []string{
			"empty_dir: 270 W; holds 6 hosts, of which 3 could sleep",
			"tolerate_failures: 90 W; holds 1 host, of which 1 could sleep once also free of empty_dir",
			"no_room: needed; holds 2 hosts",
			"control_plane: needed; holds 1 host",
		}, c.lines())
	}
	first := c.rank()[0]
	assert.Regexp(t, `^t\d+ stays, as it may not move$`, first.Example)
	assert.Contains(t, first.Remedy, "evict_empty_dir: true")
}

func TestAHostThatTwoCausesHoldCountsOnce(t *testing.T) {
	c := kubernetes(5).addToEach(1000, pinned("empty_dir"))
	c.add(0, 100, pinned("disruption_budget,job"))
	c.add(1, 100, pinned("disruption_budget"))
	assert.Equal(t, []string{
		"empty_dir: 270 W; holds 5 hosts, of which 3 could sleep",
		"disruption_budget: 90 W; holds 2 hosts, of which 1 could sleep once also free of empty_dir",
		"job: 0 W; holds 1 host, which would stay on anyway",
		"no_room: needed; holds 1 host",
	}, c.lines())
}

func TestAPinOnFullHostsCostsNothing(t *testing.T) {
	c := kubernetes(3).addToEach(6000, labels{k.LabelPinned: "of a licence"})
	assert.Equal(t, []string{
		"no_room: needed; holds 3 hosts", "pinned: 0 W; holds 3 hosts, which would stay on anyway",
	}, c.lines())
}

func TestAPinnedGuestNeedsRoomOnlyOnceItsPinIsLifted(t *testing.T) {
	c := kubernetes(2)
	c.placement = k.PlacementLive
	c.safety = config.DefaultSafety()
	c.add(0, 1000, labels{k.LabelPinned: "it has a local disk", k.LabelPinnedBy: "local_disk"})
	assert.Equal(t, []string{
		"not_planned: 90 W; holds 1 host, of which 1 could sleep",
		"local_disk: 0 W; holds 1 host, which would stay on anyway",
		"no_room: needed; holds 1 host",
	}, c.lines(), "the empty host is not kept for it")

	c.add(1, 2000, labels{k.LabelProtected: "true"})
	require.Equal(t, []string{
		"tolerate_failures: 90 W; holds 1 host, of which 1 could sleep once also free of local_disk",
		"local_disk: 0 W; holds 1 host, which would stay on anyway",
		"no_room: needed; holds 1 host",
		"protected: 0 W; holds 1 host, which would stay on anyway",
	}, c.lines())
	assert.Contains(t, c.rank()[0].Example, "if pinned tasks could move")
	assert.Equal(t, "it is the last host that would be left for the tasks", c.rank()[2].Example)
}

func TestTasksThatKeepApartAreNamed(t *testing.T) {
	for cause, given := range map[string]labels{
		"replicas_apart": {k.LabelService: "zk"},
		"anti_affinity":  {k.LabelService: "zk", k.LabelApart: "zk"},
	} {
		want := []string{cause + ": 180 W; holds 2 hosts, of which 2 could sleep", "no_room: needed; holds 1 host"}
		assert.Equal(t, want, kubernetes(3).addToEach(1000, given).lines())
	}
	spread := labels{k.LabelApart: "web", k.LabelApartBecause: "its spread counts sleepers"}
	assert.Contains(t, kubernetes(2).addToEach(1000, spread).rank()[0].Example, "its spread counts sleepers")
}

func TestATaskKeepsApartFromEachOfItsGroups(t *testing.T) {
	for other, cause := range map[string]k.Cause{
		"db":         keepon.CauseAntiAffinity,
		"cache,web":  keepon.CauseAntiAffinity,
		"cache,,dns": keepon.CauseNotPlanned,
	} {
		c := kubernetes(2)
		c.add(0, 1000, labels{k.LabelApart: "db,web,"})
		c.add(1, 1000, labels{k.LabelApart: other})
		assert.Equal(t, cause, c.rank()[0].Cause, other)
	}
}

func TestATaskThatOnlyItsHostSuitsNeedsIt(t *testing.T) {
	c := kubernetes(2)
	c.Hosts[0].Labels = labels{"pool": "gpu", k.LabelTaint + "gpu": "true"}
	c.add(0, 100, labels{k.LabelRequires + "pool": "gpu", k.LabelTolerates + "gpu": "true"})
	c.add(1, 100, nil)
	assert.Equal(t, []string{"placement: needed; holds 2 hosts"}, c.lines())
}

func TestAWaitingTaskNeedsItsRoom(t *testing.T) {
	c := kubernetes(2).addToEach(4000, nil)
	require.Equal(t, 1, c.rank()[0].CouldSleep)
	c.add(0, 4000, nil)
	c.Tasks[2].State, c.Tasks[2].Host = k.TaskWaiting, ""
	assert.Equal(t, []string{"no_room: needed; holds 2 hosts"}, c.lines())
}

func TestIdleHostsShowWhatDelaysThem(t *testing.T) {
	for cause, prepare := range map[string]func(*cluster){
		"not_planned": func(*cluster) {},
		"observed":    func(c *cluster) { c.mode = k.ModeObserve },
		"keep_on":     func(c *cluster) { c.safety.Budgets = []k.Budget{{KeepOn: 2}} },
		"least_on":    func(c *cluster) { c.safety.Budgets = []k.Budget{{LeastOn: 900}} },
		"rollout": func(c *cluster) {
			for _, host := range c.Hosts {
				host.Labels["mapek/rollout"] = "kube-system/cni"
			}
		},
		"protected": func(c *cluster) { c.safety.Protected = []k.Selector{{}} },
	} {
		c := kubernetes(2)
		prepare(c)
		assert.Equal(t, []string{cause + ": 180 W; holds 2 hosts, of which 2 could sleep"}, c.lines())
	}
}

func TestVirtualMachinesCountByTheirUse(t *testing.T) {
	for percent, couldSleep := range map[float64]int{10: 3, 35: 2, 45: 0} {
		c := kubernetes(4).addToEach(9000, labels{k.LabelProtected: "true"})
		c.placement = k.PlacementLive
		for i := range c.Hosts {
			c.Tasks[i].Uses = nil
			c.Loads = append(c.Loads, k.LoadFact{Host: c.Hosts[i].Name, Percent: percent})
		}
		assert.Equal(t, couldSleep, sleepers(c.rank()), "at %v %%", percent)
	}
}

func TestBatchJobsNeedTheirHosts(t *testing.T) {
	c := kubernetes(4)
	c.Hosts[3].Labels = labels{k.LabelDrained: "a bad disk"}
	for i, taken := range []int{1, 0, 0, 0} {
		c.Nodes = append(c.Nodes, k.NodeFact{Host: c.Hosts[i].Name, Queue: "q", Taken: taken})
	}
	c.safety = config.DefaultSafety()
	assert.Equal(t, []string{
		"standby: 180 W; holds 2 hosts, of which 2 could sleep",
		"left_alone: 90 W; holds 1 host, of which 1 could sleep",
		"busy: needed; holds 1 host",
	}, c.lines())
}

func sleepers(entries []keepon.Entry) (count int) {
	for _, entry := range entries {
		count += entry.CouldSleep
	}
	return count
}

func TestTheSavingsLeaveTheWorkItsHosts(t *testing.T) {
	kinds := []labels{nil, pinned("empty_dir"), pinned("job,settling"), {k.LabelService: "a"}, {k.LabelApart: "b"}}
	rapid.Check(t, func(t *rapid.T) {
		c := kubernetes(rapid.IntRange(1, 12).Draw(t, "hosts"))
		if rapid.Bool().Draw(t, "limits") {
			c.safety = config.DefaultSafety()
		}
		requested := 0
		for host := range c.Hosts {
			for _, size := range rapid.SliceOfN(rapid.IntRange(1, 2500), 0, 4).Draw(t, "sizes") {
				c.add(host, size, rapid.SampledFrom(kinds).Draw(t, "labels"))
				requested += size
			}
		}
		entries := c.rank()
		staying := 0
		for _, entry := range entries {
			assert.LessOrEqual(t, entry.CouldSleep, entry.Hosts)
			assert.InDelta(t, 90*entry.CouldSleep, float64(entry.Watts), 0.5)
			if entry.Remedy == "" {
				staying += entry.Hosts
			}
		}
		assert.Equal(t, len(c.Hosts), staying+sleepers(entries), "each host is needed or counts once")
		assert.GreaterOrEqual(t, staying*10_000, requested)
	})
}

// large has 20 pods on each host, which book 40 % of it. They are of services of ten, one in ten of
// which must stay in one of three zones, and all have an emptyDir.
func large(hosts int) *cluster {
	c := kubernetes(hosts)
	c.safety = config.DefaultSafety()
	for i := range c.Hosts {
		c.Hosts[i].Labels = labels{"zone": fmt.Sprint(i % 3), "hostname": c.Hosts[i].Name}
	}
	for i, slot := range rand.New(rand.NewPCG(1, 2)).Perm(20 * hosts) {
		service, host := i/10, slot%hosts
		given := labels{k.LabelService: fmt.Sprint("s", service)}
		maps.Copy(given, pinned("empty_dir"))
		if service%10 == 0 {
			given[k.LabelRequires+"zone"] = fmt.Sprint(host % 3)
		}
		c.add(host, 50+100*(service%4), given)
	}
	return c
}

// The pods fill 400 hosts, and spare_percent keeps a ninth as many more.
func TestALargeClusterIsPackedNearlyFull(t *testing.T) {
	entries := large(1000).rank()
	assert.Equal(t, k.CauseEmptyDir, entries[0].Cause)
	assert.InDelta(t, 550, entries[0].CouldSleep, 5)
	assert.InDelta(t, 595, sleepers(entries), 5)
}

func BenchmarkRank(b *testing.B) {
	view := large(5000).view()
	b.ReportAllocs()
	for b.Loop() {
		keepon.Rank(view, start.Add(time.Minute))
	}
}

func TestHoldsAndDrainsAreNamedWithWhoGaveThem(t *testing.T) {
	c := kubernetes(3)
	c.add(0, 1000, nil)
	view := c.view()
	for host, order := range map[string]k.Order{"n1": k.OrderHold, "n2": k.OrderDrain} {
		view.Apply(k.Record{Time: start, Body: &k.HostOrder{Host: host, Order: order, By: "ops", Reason: "a course"}})
	}
	ranked := keepon.Rank(view, start.Add(time.Minute))
	examples := map[k.Cause]string{}
	for _, entry := range ranked {
		examples[entry.Cause] = entry.ExampleHost + ": " + entry.Example
	}
	assert.Equal(t, "n1: it is held on by ops: a course", examples[k.CauseHeld])
	assert.Equal(t, "n2: it is drained by ops: a course", examples[k.CauseDrained])
	assert.Equal(t, k.CauseDrained, ranked[0].Cause)
	assert.Equal(t, k.Watts(90), ranked[0].Watts)
	assert.Contains(t, ranked[0].Remedy, "mapek release")
}
