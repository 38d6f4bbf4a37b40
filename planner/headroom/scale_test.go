package headroom_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/headroom"
	"github.com/mapek-project/mapek/rules"
)

// BenchmarkRound reports the CPU time of one planning round with 100,000 tasks and a request for every host: where
// half of the hosts could go, and where all are full. On Kubernetes every task has labels to meet,
// and requests may fill hosts whose CPUs are half idle.
func BenchmarkRound(b *testing.B) {
	for _, test := range []struct {
		name, request string
		cluster       large
	}{
		{"migrate_to_empty", "migrate_to_empty", large{hosts: 10_000, meanMIPS: 190}},
		{"migrate_to_relieve", "migrate_to_relieve", large{hosts: 10_000, meanMIPS: 380}},
		{"kubernetes_empty", "migrate_to_empty", large{hosts: 5000, meanMIPS: 95, requested: 0.5}},
		{"kubernetes_booked", "migrate_to_empty", large{hosts: 5000, meanMIPS: 95, requested: 0.95}},
		{"kubernetes_relieve", "migrate_to_relieve", large{hosts: 5000, meanMIPS: 190, requested: 0.8}},
		{"scheduler_empty", "migrate_to_empty", large{hosts: 5000, meanMIPS: 95, requested: 0.5, scheduled: true}},
		{"scheduler_booked", "migrate_to_empty", large{hosts: 5000, meanMIPS: 95, requested: 0.95, scheduled: true}},
	} {
		b.Run(test.name, func(b *testing.B) {
			var plans int
			var spent time.Duration
			for b.Loop() {
				b.StopTimer()
				step := test.cluster.watch(b)
				for i := range test.cluster.hosts {
					step(&knowledge.Request{Header: knowledge.Header{Name: test.request, Subject: fmt.Sprint("h", i), State: knowledge.Raised}})
				}
				runtime.GC()
				b.StartTimer()
				before := cpuTime(b)
				answers := step(&knowledge.Tick{})
				spent += cpuTime(b) - before
				plans = 0
				for _, record := range answers {
					if record.Body.(*knowledge.Plan).State == knowledge.Planned {
						plans++
					}
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(spent)/float64(b.N), "ns/op")
			b.ReportMetric(float64(plans), "plans")
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		})
	}
}

// cpuTime returns what the process has used so far, which other work on the machine changes little.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

const largeTasks = 100_000

type large struct {
	hosts    int
	meanMIPS float64
	// requested is the share of the hosts' CPU that labels ask for. At 0 nothing has labels.
	requested float64
	// scheduled leaves placing to a scheduler and sets the default limits, as in a live loop on Kubernetes.
	scheduled bool
}

// label describes hosts and tasks as the Kubernetes connector does.
func (l large) label(facts *knowledge.Facts, chance *rand.Rand) {
	const meanRequest = 300
	for i := range facts.Hosts {
		facts.Hosts[i].Labels = map[string]string{
			"kubernetes.io/hostname": facts.Hosts[i].Name, "kubernetes.io/os": "linux", "topology.kubernetes.io/zone": fmt.Sprint(i % 3),
			knowledge.LabelCapacity + "cpu":  fmt.Sprint(int(float64(meanRequest*largeTasks/l.hosts) / l.requested)),
			knowledge.LabelCapacity + "pods": "110",
		}
	}
	for i := range facts.Tasks {
		facts.Tasks[i].Reservation.Memory /= 2
		facts.Tasks[i].Labels = map[string]string{
			knowledge.LabelUses + "cpu":  fmt.Sprint(meanRequest + 100*(chance.IntN(5)-2)),
			knowledge.LabelUses + "pods": "1",
		}
		if l.scheduled { // a scheduler's tasks reserve what they request
			perTask := facts.Hosts[0].Hardware.Capacity(1) * knowledge.MIPS(l.hosts) / largeTasks
			facts.Tasks[i].Reservation.MIPS = perTask * knowledge.MIPS(l.requested)
		}
		if i%10 == 0 {
			facts.Tasks[i].Labels[knowledge.LabelApart] = fmt.Sprint("service", i/50)
			facts.Tasks[i].Labels[knowledge.LabelRequires+"topology.kubernetes.io/zone"] = fmt.Sprint(i % l.hosts % 3)
		}
	}
}

// watch returns the means to step a planner that has watched such a cluster for an hour.
func (l large) watch(b *testing.B) (step func(knowledge.Body) []knowledge.Record) {
	view, now := knowledge.NewView(), time.Unix(1e9, 0)
	p, err := planner.New(view, rules.Energy(), map[string]planner.Strategy{"headroom": headroom.New()})
	require.NoError(b, err)
	out := knowledge.NewOutbox(view)
	step = func(body knowledge.Body) []knowledge.Record {
		in := knowledge.Record{Time: now, Body: body}
		view.Apply(in)
		out.Begin(in)
		require.NoError(b, p.Step(in, out))
		return out.Records()
	}
	effectors := &knowledge.Effectors{List: []knowledge.Effector{{Name: "all", Actions: []string{knowledge.AnyAction}}}}
	if l.scheduled {
		effectors.List[0].Placement = knowledge.PlacementDelegated
		effectors.Safety = config.DefaultSafety()
	}
	step(effectors)
	hardware, chance := simtest.Cluster(b, "classic").Hosts[1].Hardware, rand.New(rand.NewPCG(1, 1))
	var facts knowledge.Facts
	for i := range l.hosts {
		facts.Hosts = append(facts.Hosts, knowledge.HostFact{Name: fmt.Sprint("h", i), State: knowledge.HostOn, Hardware: hardware})
	}
	for i := range largeTasks {
		facts.Tasks = append(facts.Tasks, knowledge.TaskFact{
			Name: fmt.Sprint("t", i), State: knowledge.TaskRunning, Host: facts.Hosts[i%l.hosts].Name,
			Reservation: knowledge.Reservation{MIPS: 1000, Cores: 1, Memory: 1000},
		})
	}
	if l.requested > 0 {
		l.label(&facts, chance)
	}
	step(&facts)
	levels := make([]float64, largeTasks)
	for i := range levels {
		levels[i] = 2 * l.meanMIPS * chance.Float64()
	}
	for range 12 {
		now = now.Add(simtest.Interval)
		var samples knowledge.Facts
		for i, task := range facts.Tasks {
			samples.Usage = append(samples.Usage, knowledge.UsageFact{Task: task.Name, MIPS: knowledge.MIPS(levels[i] * (0.5 + chance.Float64()))})
		}
		for _, host := range facts.Hosts {
			samples.Loads = append(samples.Loads, knowledge.LoadFact{Host: host.Name, Percent: 50})
		}
		step(&samples)
	}
	return step
}
