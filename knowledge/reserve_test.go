package knowledge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

var reserveTime = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// booked is a cluster whose own scheduler places tasks, by their requests.
type booked struct{ knowledge.Facts }

func amounts(cpus, gpus int) (list knowledge.Amounts) {
	list.Set("cpu", knowledge.Units(int64(cpus)))
	if gpus > 0 {
		list.Set("gpu", knowledge.Units(int64(gpus)))
	}
	return list
}

func (c *booked) host(name string, cpus, gpus int) *knowledge.HostFact {
	hardware := &knowledge.Hardware{Cores: cpus, CoreMIPS: 1000, Memory: 16_000}
	fact := knowledge.HostFact{Name: name, State: knowledge.HostOn, Hardware: hardware, Capacity: amounts(cpus, gpus)}
	c.Hosts = append(c.Hosts, fact)
	return &c.Hosts[len(c.Hosts)-1]
}

func (c *booked) task(host string, cpus, gpus int) *knowledge.TaskFact {
	c.Tasks = append(c.Tasks, knowledge.TaskFact{
		Name: fmt.Sprint("t", len(c.Tasks)), State: knowledge.TaskRunning, Host: host, Uses: amounts(cpus, gpus),
		Reservation: knowledge.Reservation{MIPS: knowledge.MIPS(1000 * cpus), Cores: cpus, Memory: 100},
	})
	return &c.Tasks[len(c.Tasks)-1]
}

func (c *booked) view(budget knowledge.Budget) *knowledge.View {
	view := knowledge.NewView()
	view.Apply(knowledge.Record{Time: reserveTime, Body: &knowledge.Effectors{
		List:   []knowledge.Effector{{Name: "scheduler", Placement: knowledge.PlacementDelegated}},
		Safety: knowledge.Safety{Budgets: []knowledge.Budget{budget}},
	}})
	view.Apply(knowledge.Record{Time: reserveTime, Body: &c.Facts})
	return view
}

var oneFailure = knowledge.Budget{Name: "all", TolerateFailures: 1}

// needed lists the hosts that the reserve keeps on.
func (c *booked) needed(budget knowledge.Budget) (names []string) {
	view := c.view(budget)
	reserve := view.Reserve(reserveTime)
	for host := range view.Hosts() {
		if reserve.Without(host, nil).Blocks() {
			names = append(names, host.Name)
		}
	}
	return names
}

func TestAHostWhoseSwitchingOffFailedIsLostOnlyIfItHasTasks(t *testing.T) {
	var cluster booked
	cluster.host("busy", 4, 0)
	cluster.host("empty", 4, 0)
	cluster.task("busy", 1, 0)
	view := cluster.view(oneFailure)
	for _, name := range []string{"busy", "empty"} {
		for _, state := range []knowledge.State{knowledge.Started, knowledge.Failed} {
			header := knowledge.Header{ID: knowledge.ID(name), Name: knowledge.DoPowerOff, Subject: name, State: state}
			view.Apply(knowledge.Record{Time: reserveTime, Body: &knowledge.Action{Header: header, Attempt: 1}})
		}
		require.Equal(t, knowledge.SleepInDoubt, view.Host(name).Sleep)
		death := &knowledge.Facts{Hosts: []knowledge.HostFact{{Name: name, State: knowledge.HostFailed}}}
		view.Apply(knowledge.Record{Time: reserveTime, Body: death})
	}
	assert.Equal(t, reserveTime, view.Host("busy").Lost)
	assert.Zero(t, view.Host("empty").Lost)
}

func TestRoomForALostHost(t *testing.T) {
	t.Run("a task cannot be split", func(t *testing.T) {
		var c booked
		c.host("big", 8, 0)
		c.host("spare", 8, 0)
		c.host("small1", 4, 0)
		c.host("small2", 4, 0)
		c.task("big", 6, 0)
		assert.Equal(t, []string{"big", "spare"}, c.needed(oneFailure))
	})
	t.Run("every resource counts", func(t *testing.T) {
		var c booked
		c.host("gpu1", 8, 1)
		c.host("gpu2", 8, 1)
		c.host("plain", 64, 0)
		c.task("gpu1", 1, 1)
		assert.Equal(t, []string{"gpu1", "gpu2"}, c.needed(oneFailure))
	})
	t.Run("a task that fits nowhere else keeps no other host on", func(t *testing.T) {
		var c booked
		c.host("gpu", 8, 1)
		c.host("plain", 8, 0)
		c.task("gpu", 1, 1)
		assert.Equal(t, []string{"gpu"}, c.needed(oneFailure))
	})
	t.Run("replicas that must be apart need one host more", func(t *testing.T) {
		var c booked
		for _, name := range []string{"a", "b", "c"} {
			c.host(name, 8, 0)
			c.task(name, 1, 0).Labels = map[string]string{knowledge.LabelApart: "quorum"}
		}
		c.host("d", 8, 0)
		assert.Contains(t, c.needed(oneFailure), "d")
		c.host("e", 8, 0)
		assert.Empty(t, c.needed(oneFailure))
	})
	t.Run("a task keeps apart from each of its groups", func(t *testing.T) {
		var c booked
		for _, groups := range []string{"db,web", "db", "web"} {
			c.host(groups, 8, 0)
			c.task(groups, 1, 0).Labels = map[string]string{knowledge.LabelApart: groups}
		}
		c.host("spare", 8, 0)
		assert.Contains(t, c.needed(oneFailure), "spare")
		c.Tasks[0].Labels[knowledge.LabelApart] = "db,cache"
		assert.NotContains(t, c.needed(oneFailure), "spare")
	})
	t.Run("a task keeps apart from each of its groups in a large cluster", func(t *testing.T) {
		var c booked
		for i := range 100 {
			name := fmt.Sprint("h", i)
			c.host(name, 8, 0)
			c.task(name, 1, 0).Labels = map[string]string{knowledge.LabelApart: name + ",db"}
		}
		c.host("spare", 8, 0)
		view := c.view(oneFailure)
		assert.True(t, view.Reserve(reserveTime).Without(view.Host("spare"), nil).Blocks())
	})
	t.Run("a task that waits for a host keeps its room", func(t *testing.T) {
		var c booked
		c.host("a", 8, 0)
		c.host("b", 8, 0)
		c.host("c", 8, 0)
		c.task("a", 6, 0)
		assert.Empty(t, c.needed(oneFailure))
		c.task("", 6, 0).State = knowledge.TaskWaiting
		assert.Len(t, c.needed(oneFailure), 3)
	})
	t.Run("a pinned task needs no room, unless it restarts", func(t *testing.T) {
		var c booked
		c.host("a", 8, 0)
		c.host("b", 8, 0)
		pinned := c.task("a", 1, 0)
		pinned.Labels = map[string]string{knowledge.LabelPinned: "it belongs to its host"}
		assert.NotContains(t, c.needed(oneFailure), "b")
		pinned.Labels[knowledge.LabelRestarts] = "true"
		assert.Contains(t, c.needed(oneFailure), "b")
	})
}

func TestOnlyHostsForOrdinaryWorkAreReserve(t *testing.T) {
	labelled := func(name string) func(*knowledge.HostFact) {
		return func(h *knowledge.HostFact) { h.Labels = map[string]string{name: "true"} }
	}
	for name, spoil := range map[string]func(*knowledge.HostFact){
		"tainted":       labelled(knowledge.LabelTaint + "gpu"),
		"control plane": labelled(knowledge.LabelControlPlane),
		"drained":       labelled(knowledge.LabelDrained),
		"cordoned":      labelled(knowledge.LabelCordoned),
		"failed":        func(h *knowledge.HostFact) { h.State = knowledge.HostFailed },
	} {
		t.Run(name, func(t *testing.T) {
			var c booked
			c.host("worker", 8, 0)
			spoil(c.host("other", 8, 0))
			c.task("other", 8, 0)
			assert.Contains(t, c.needed(knowledge.Budget{KeepOn: 1}), "worker")
			view := c.view(knowledge.Budget{KeepOn: 1, Spare: 0.6})
			assert.Empty(t, view.ReserveToCome(reserveTime).Shortfalls(), "its demand does not count either")
		})
	}
}

func TestASilentHostIsNoReserve(t *testing.T) {
	var c booked
	c.host("a", 8, 0)
	c.host("b", 8, 0)
	view := c.view(knowledge.Budget{KeepOn: 2})
	later := reserveTime.Add(time.Hour)
	view.Apply(knowledge.Record{Time: later, Body: &knowledge.Facts{Loads: []knowledge.LoadFact{{Host: "a"}}}})
	lacking := view.ReserveToCome(later).Shortfalls()
	require.Len(t, lacking, 1)
	assert.Equal(t, knowledge.CauseKeepOn, lacking[0].Cause)
}

func TestAHostOnItsWayIsAGoalMetButNoBrake(t *testing.T) {
	var c booked
	c.host("running", 8, 0)
	c.host("booting", 8, 0).State = knowledge.HostBooting
	c.host("cordoned", 8, 0).Labels = map[string]string{knowledge.LabelCordoned: "true"}
	lift := &knowledge.Plan{
		Header: knowledge.Header{ID: "lift", State: knowledge.Planned},
		Steps:  []knowledge.Step{{ID: "step", Do: knowledge.DoUncordon, Subject: "cordoned"}},
	}
	view := c.view(knowledge.Budget{KeepOn: 3})
	assert.NotEmpty(t, view.ReserveToCome(reserveTime).Shortfalls())
	view.Apply(knowledge.Record{Time: reserveTime, Body: lift})
	assert.Empty(t, view.ReserveToCome(reserveTime).Shortfalls())
	assert.NotEmpty(t, view.ReserveToCome(reserveTime.Add(5*time.Minute)).Shortfalls(), "the boot is overdue")
	assert.Contains(t, c.needed(knowledge.Budget{KeepOn: 1}), "running")
}

// fitsExactly tries every way to put some sizes into some spaces.
func fitsExactly(sizes, spaces []int) bool {
	if len(sizes) == 0 {
		return true
	}
	for i := range spaces {
		left := slices.Clone(spaces)
		left[i] -= sizes[0]
		if left[i] >= 0 && fitsExactly(sizes[1:], left) {
			return true
		}
	}
	return false
}

func survivesAnyLoss(held [][]int, free []int) bool {
	for lost := range held {
		if !fitsExactly(held[lost], slices.Delete(slices.Clone(free), lost, lost+1)) {
			return false
		}
	}
	return true
}

// The brake and the goal must also agree about an empty host, or it would be woken and switched off in turn.
func TestTheReserveAgreesWithExhaustiveSearch(t *testing.T) {
	survivors := 0
	for seed := range uint64(1000) {
		chance := rand.New(rand.NewPCG(seed, 0))
		var c booked
		held := make([][]int, 2+chance.IntN(5))
		free := make([]int, len(held))
		for i := range held {
			name := fmt.Sprint("h", i)
			free[i] = 8 + 4*chance.IntN(3)
			c.host(name, free[i], 0)
			for range chance.IntN(6) {
				if size := 1 + chance.IntN(5); size <= free[i] {
					c.task(name, size, 0)
					held[i] = append(held[i], size)
					free[i] -= size
				}
			}
		}
		survives := survivesAnyLoss(held, free)
		lacking := c.view(oneFailure).ReserveToCome(reserveTime).Shortfalls()
		require.Equal(t, survives, len(lacking) == 0, "seed %d", seed)
		c.host("spare", 16, 0)
		require.Equal(t, !survives, slices.Contains(c.needed(oneFailure), "spare"), "seed %d", seed)
		if survives {
			survivors++
		}
	}
	assert.InDelta(t, 500, survivors, 300, "both answers are common")
}

// BenchmarkReserve asks about each of 10,000 hosts, and books those that may go.
func BenchmarkReserve(b *testing.B) {
	var c booked
	for i := range 10_000 {
		name := fmt.Sprint("h", i)
		c.host(name, 16, 0)
		for range 10 * (i % 2) {
			c.task(name, 1, 0)
		}
	}
	view := c.view(knowledge.Budget{KeepOn: 1, Spare: 0.1, TolerateFailures: 1})
	b.Run("one question", func(b *testing.B) {
		for b.Loop() {
			view.Reserve(reserveTime).Without(view.Host("h0"), nil)
		}
	})
	b.Run("every host", func(b *testing.B) {
		for b.Loop() {
			reserve := view.Reserve(reserveTime)
			for host := range view.Hosts() {
				if !reserve.Without(host, nil).Blocks() {
					off := knowledge.Step{Do: knowledge.DoPowerOff, Subject: host.Name}
					reserve.Book(&knowledge.Plan{Steps: []knowledge.Step{off}})
				}
			}
		}
	})
}
