package plant_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// observer rebuilds a run from what the plant reports, and adds up energy one second at a time.
// That is exact here, since everything in these runs takes whole seconds.
type observer struct {
	*rig
	spec      *cluster.Spec
	load      *workload.Workload
	hosts     map[string]knowledge.HostFact
	tasks     map[string]knowledge.TaskFact
	underway  map[knowledge.ID]*knowledge.Action
	second    int
	sum, peak float64
}

func (o *observer) listen() {
	o.until(float64(o.second))
	var facts knowledge.Facts
	for _, event := range o.events {
		_, err := facts.Add(event)
		require.NoError(o.t, err)
	}
	o.events = nil
	for _, fact := range facts.Hosts {
		o.hosts[fact.Name] = fact
	}
	for _, fact := range facts.Tasks {
		o.tasks[fact.Name] = fact
	}
	for id := range o.underway {
		if _, answered := o.results[id]; answered {
			delete(o.underway, id)
		}
	}
}

// arriving returns the action that is copying a task to a host, or "".
func (o *observer) arriving(task, host string) string {
	for _, a := range o.underway {
		if a.Subject == task && a.With.Get("host") == knowledge.String(host) {
			return a.Name
		}
	}
	return ""
}

// watts also checks that the host holds only what it can.
func (o *observer) watts(host cluster.Host) knowledge.Watts {
	fact, machine := o.hosts[host.Name], host.Hardware
	var wanted knowledge.MIPS
	var memory knowledge.Megabytes
	for _, task := range o.load.Tasks {
		sample := min(max(o.second/int(o.load.Interval.Seconds())-int(task.Arrival/o.load.Interval), 0), len(task.Demand)-1)
		usable := min(task.Demand[sample], machine.CoreMIPS*knowledge.MIPS(fact.Speed))
		switch known, arriving := o.tasks[task.Name], o.arriving(task.Name, host.Name); {
		case known.Host != host.Name && arriving == "":
			continue
		case arriving == knowledge.DoMigrate:
			wanted += usable / 10
		case known.State == knowledge.TaskRunning:
			wanted += usable
		}
		memory += task.Reservation.Memory
		require.Equal(o.t, knowledge.HostOn, fact.State, "%s holds %s", host.Name, task.Name)
	}
	require.LessOrEqual(o.t, memory, machine.Memory, host.Name)
	return map[knowledge.HostState]knowledge.Watts{
		knowledge.HostOn:       machine.Frequency(fact.Speed).Curve.At(float64(wanted / machine.Capacity(fact.Speed))),
		knowledge.HostBooting:  machine.Boot.Watts,
		knowledge.HostStopping: machine.Stop.Watts,
		knowledge.HostOff:      machine.OffWatts,
		knowledge.HostFailed:   machine.OffWatts,
	}[fact.State]
}

func (o *observer) wait(seconds int) {
	for range seconds {
		power := 0.0
		for _, host := range o.spec.Hosts {
			power += float64(o.watts(host))
		}
		o.sum, o.peak = o.sum+power, max(o.peak, power)
		o.second++
		o.listen()
	}
}

func drawTime(t *rapid.T, least, most int) time.Duration {
	return time.Duration(rapid.IntRange(least, most).Draw(t, "seconds")) * time.Second
}

func drawRun(t *rapid.T) *observer {
	spec, load := hosts(), tasks()
	load.Interval, load.Duration = 5*time.Second, time.Hour
	for i := range 3 {
		machine := hardware(rapid.IntRange(1, 2).Draw(t, "cores"))
		machine.Memory, machine.OffWatts = 600, 10
		machine.Boot = knowledge.Transition{Duration: knowledge.Seconds(rapid.IntRange(0, 4).Draw(t, "boot")), Watts: 130}
		machine.Stop = knowledge.Transition{Duration: knowledge.Seconds(rapid.IntRange(0, 2).Draw(t, "stop")), Watts: 70}
		name := "h" + strconv.Itoa(i)
		spec.Hosts = append(spec.Hosts, cluster.Host{Name: name, Hardware: machine})
		for range rapid.IntRange(0, 2).Draw(t, "failures") {
			spec.Failures = append(spec.Failures, cluster.Failure{Host: name, At: drawTime(t, 0, 60), For: drawTime(t, 0, 9)})
		}
	}
	demand := rapid.Map(rapid.IntRange(0, 1200), func(n int) knowledge.MIPS { return knowledge.MIPS(n) })
	for i := range 4 {
		memory := knowledge.Megabytes(100 * rapid.IntRange(0, 4).Draw(t, "memory"))
		task := service("t"+strconv.Itoa(i), memory, rapid.SliceOfN(demand, 1, 9).Draw(t, "demand")...)
		if rapid.Bool().Draw(t, "visitor") {
			task.Arrival = drawTime(t, 0, 5)
			task.End = task.Arrival + drawTime(t, 1, 90)
		}
		load.Tasks = append(load.Tasks, task)
	}
	o := &observer{
		rig: newRig(t, spec, load), spec: spec, load: load, underway: map[knowledge.ID]*knowledge.Action{},
		hosts: map[string]knowledge.HostFact{}, tasks: map[string]knowledge.TaskFact{},
	}
	o.listen()
	return o
}

func drawActions(t *rapid.T) []string {
	task, host := fmt.Sprint("t", rapid.IntRange(0, 3).Draw(t, "task")), fmt.Sprint("h", rapid.IntRange(0, 2).Draw(t, "host"))
	install, start, stop, remove := "install "+task+" host="+host, "start "+task, "stop "+task, "delete "+task
	return rapid.SampledFrom([][]string{
		{install, start}, {"migrate " + task + " host=" + host}, {stop, remove, install}, {install}, {start}, {stop}, {remove},
		{"power_off " + host}, {"power_on " + host},
		{"set_frequency " + host + " speed=0.5"}, {"set_frequency " + host + " speed=1"}, {"set_frequency " + host + " speed=2"},
	}).Draw(t, "actions")
}

func TestEnergyIsTheSumOfItsPartsAndNoTaskIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		o := drawRun(t)
		for range 60 {
			for _, words := range drawActions(t) {
				o.underway[o.try(words)] = action("", words)
			}
			o.listen()
			o.wait(rapid.IntRange(0, 2).Draw(t, "wait"))
		}
		o.wait(5)
		require.InDelta(t, o.sum, o.joules(), 1e-6)
		require.InDelta(t, o.peak, o.Totals().PeakWatts, 1e-3)
		require.Len(t, o.results, o.actions, "every action is answered")

		// Each task is where it was last reported, and once all are taken away, every host is empty.
		for _, task := range o.load.Tasks {
			known := o.tasks[task.Name]
			if task.End != 0 && task.End <= time.Duration(o.second)*time.Second {
				require.Equal(t, knowledge.TaskFinished, known.State)
				continue
			}
			if known.State == knowledge.TaskRunning {
				o.do("stop " + task.Name + " host=" + known.Host)
			}
			if known.State != knowledge.TaskWaiting {
				o.do("delete " + task.Name + " host=" + known.Host)
			}
			require.Contains(t, o.refusal("start "+task.Name), "is waiting")
		}
		for _, host := range o.spec.Hosts {
			if o.hosts[host.Name].State == knowledge.HostOn {
				o.do("power_off " + host.Name)
			}
		}
	})
}
