package knowledge

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const crowdHosts = maxCandidates + 6

var crowdTime = time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)

// crowd is a cluster whose scheduler fills it at random.
type crowd struct {
	*rand.Rand
	*View
}

func newCrowd(seed uint64) crowd { return newCrowdOf(seed, crowdHosts) }

func newCrowdOf(seed uint64, hosts int) crowd {
	c := crowd{rand.New(rand.NewPCG(seed, 0)), NewView()}
	c.Apply(Record{Time: crowdTime, Body: &Effectors{
		List:   []Effector{{Name: "scheduler", Placement: PlacementDelegated}},
		Safety: Safety{Budgets: []Budget{{Name: "all", TolerateFailures: 1}}},
	}})
	for i := range hosts {
		c.report(Facts{Hosts: []HostFact{{
			Name: fmt.Sprint("h", i), State: HostOn, Hardware: &Hardware{Cores: 8, CoreMIPS: 1000, Memory: 8000},
			Capacity: Amounts{{"cpu", Units(8)}}, Labels: map[string]string{"zone": fmt.Sprint(i % 10)},
		}}})
	}
	return c
}

func (c crowd) report(facts Facts) { c.Apply(Record{Time: crowdTime, Body: &facts}) }

func (c crowd) anyHost() *Host { return c.Host(fmt.Sprint("h", c.IntN(c.HostCount()))) }

// change starts, moves or ends a task, or has a host fail or come back.
func (c crowd) change() {
	host := c.anyHost()
	task := TaskFact{
		Name: fmt.Sprint("t", c.IntN(600)), State: TaskRunning, Host: host.Name, Labels: map[string]string{},
		Reservation: Reservation{MIPS: 1000, Cores: 1, Memory: Megabytes(500 + 500*c.IntN(4))},
		Uses:        Amounts{{"cpu", Units(int64(1 + c.IntN(2)))}},
	}
	switch c.IntN(200) {
	case 0, 1, 2, 3:
		task.Labels[LabelRequires+"zone"] = host.Labels["zone"]
	case 4, 5, 6, 7:
		task.Labels[LabelApart] = "db"
	case 8, 9:
		task.Labels[LabelPinned] = "it is a bare pod"
	case 10, 11, 12, 13:
		task.State = TaskFinished
	case 14:
		task.State = TaskWaiting
		task.Host = ""
	case 15:
		state := []HostState{HostOn, HostOn, HostFailed}[c.IntN(3)]
		c.report(Facts{Hosts: []HostFact{{Name: host.Name, State: state}}})
	}
	free := c.Free(host.Name)
	if task.Uses[0].Quantity <= free.Named.Of("cpu") && task.Reservation.Memory <= free.Memory {
		c.report(Facts{Tasks: []TaskFact{task}})
	}
}

func TestTasksByHostEqualThoseListedAfresh(t *testing.T) {
	c := newCrowd(1)
	for range 1500 {
		c.change()
		for _, host := range []string{c.anyHost().Name, ""} {
			tasks := slices.DeleteFunc(
				slices.Clone(c.TasksInOrder()),
				func(task *Task) bool { return task.Host != host },
			)
			require.True(t, slices.Equal(tasks, c.tasksOn(host).list()))
			require.Equal(t, sumsOf(tasks), c.tasksOn(host).summed())
		}
	}
}

func TestArrivalsEqualThoseListedAfresh(t *testing.T) {
	c := newCrowd(1)
	arrivals := 0
	for range 1500 {
		c.change()
		to := c.anyHost().Name
		if tasks := c.TasksInOrder(); len(tasks) > 0 {
			task := tasks[c.IntN(len(tasks))]
			migration := Migration{Active: c.IntN(3) > 0, To: to}
			c.report(Facts{Tasks: []TaskFact{{Name: task.Name, State: task.State, Host: task.Host, Migration: migration}}})
		}
		tasks := slices.DeleteFunc(slices.Clone(c.TasksInOrder()), func(task *Task) bool { return task.Target != to })
		require.True(t, slices.Equal(tasks, c.tasksOn(to).arrivals()))
		arrivals += len(tasks)
	}
	require.Positive(t, arrivals)
}

func TestWhereRoomIsAmplePackingFindsItToo(t *testing.T) {
	ample, lacking := 0, 0
	for seed := range uint64(6) {
		c := newCrowd(seed)
		for range 60 {
			for range 25 {
				c.change()
			}
			leaver, intended := c.anyHost(), map[string]string{}
			if tasks := c.TasksAt(leaver.Name); len(tasks) > 0 {
				intended[tasks[0].Name] = c.anyHost().Name
			}
			p := c.Reserve(crowdTime).count()[0]
			isAmple, isAmpleWithout := p.hasAmpleRoom(nil, nil), p.hasAmpleRoom(leaver, intended)
			stranded := p.packer().allStranded()
			if isAmple {
				ample++
				require.Empty(t, stranded, "seed %d", seed)
			}
			if isAmpleWithout {
				require.Empty(t, p.needs(leaver, nil, intended), "seed %d", seed)
			}
			lacking += min(len(stranded), 1)
		}
	}
	require.Greater(t, min(ample, lacking), 30, "the cluster must be roomy at times, and full at others")
}

// someMoves sends nearly all of a host's tasks to some of the fullest hosts, as a plan does.
func (c crowd) someMoves(from *Host) map[string]string {
	fullest := slices.SortedFunc(c.Hosts(), func(a, b *Host) int { return cmp.Compare(c.Booked(b), c.Booked(a)) })
	moves := map[string]string{}
	for _, task := range c.TasksAt(from.Name) {
		switch c.IntN(60) {
		case 0:
		case 1:
			moves[task.Name] = c.anyHost().Name
		default:
			moves[task.Name] = fullest[c.IntN(15)].Name
		}
	}
	return moves
}

func TestHostRoomsThatFollowBookingsAnswerAsNewOnesDo(t *testing.T) {
	answers := map[bool]int{}
	for seed := range uint64(20) {
		c := newCrowdOf(seed, crowdHosts+30)
		for range 200 + 45*seed {
			c.change()
		}
		p := c.Reserve(crowdTime).count()[0]
		for range 20 {
			leaver := c.anyHost()
			intended := c.someMoves(leaver)
			kept := p.hostRooms
			want, _ := p.newHostRooms(leaver).areAmple(leaver, intended)
			require.Equal(t, want, p.hasAmpleRoom(leaver, intended), "seed %d", seed)
			if p.hostRooms == kept && len(kept.arrived) > 0 {
				answers[want]++
			}
			if c.IntN(4) > 0 {
				p.book(planned{stopped: []*Host{leaver}, moves: intended})
			}
		}
	}
	require.Greater(t, min(answers[true], answers[false]), 20, "kept estimates must give both answers")
}
