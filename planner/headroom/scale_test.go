package headroom_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/planner"
	"github.com/mapek-project/mapek/planner/headroom"
	"github.com/mapek-project/mapek/rules"
)

// BenchmarkRound times one planning round on 10,000 hosts with 100,000 tasks, with a request for
// every host: where half of the hosts could go, and where all are full.
func BenchmarkRound(b *testing.B) {
	for _, test := range []struct {
		request string
		mips    float64
	}{{"migrate_to_empty", 190}, {"migrate_to_relieve", 380}} {
		b.Run(test.request, func(b *testing.B) {
			var plans int
			for b.Loop() {
				b.StopTimer()
				step := largeCluster(b, test.mips)
				for i := range largeHosts {
					step(&knowledge.Request{Header: knowledge.Header{Name: test.request, Subject: fmt.Sprint("h", i), State: knowledge.Raised}})
				}
				runtime.GC()
				b.StartTimer()
				plans = 0
				for _, record := range step(&knowledge.Tick{}) {
					if record.Body.(*knowledge.Plan).State == knowledge.Planned {
						plans++
					}
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(plans), "plans")
			b.ReportMetric(float64(memory.Sys)/1e6, "MB")
		})
	}
}

const largeHosts, largeTasks = 10_000, 100_000

// largeCluster returns the means to step a planner that has watched such a cluster for an hour.
func largeCluster(b *testing.B, meanMIPS float64) (step func(knowledge.Body) []knowledge.Record) {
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
	step(&knowledge.Effectors{List: []knowledge.Effector{{Name: "all", Actions: []string{knowledge.AnyAction}}}})
	hardware, chance := simtest.Cluster(b, "classic").Hosts[1].Hardware, rand.New(rand.NewPCG(1, 1))
	var facts knowledge.Facts
	for i := range largeHosts {
		facts.Hosts = append(facts.Hosts, knowledge.HostFact{Name: fmt.Sprint("h", i), State: knowledge.HostOn, Hardware: hardware})
	}
	for i := range largeTasks {
		facts.Tasks = append(facts.Tasks, knowledge.TaskFact{
			Name: fmt.Sprint("t", i), State: knowledge.TaskRunning, Host: facts.Hosts[i%largeHosts].Name,
			Reservation: knowledge.Reservation{MIPS: 1000, Cores: 1, Memory: 1000},
		})
	}
	step(&facts)
	levels := make([]float64, largeTasks)
	for i := range levels {
		levels[i] = 2 * meanMIPS * chance.Float64()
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
	for range view.Tasks() { // an earlier round would have stored the pending rows
		break
	}
	return step
}
