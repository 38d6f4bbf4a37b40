package loop_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/testkit/simtest"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
	"github.com/mapek-project/mapek/simbridge/plant"
)

// BenchmarkOrders times one order for a fifth of a busy cluster, from its check to its last effect. That
// includes the simulated cluster, and the loop's other work meanwhile.
func BenchmarkOrders(b *testing.B) {
	for _, size := range []int{30, 5000} {
		for _, order := range []knowledge.Order{hold, drain, powerTest} {
			b.Run(fmt.Sprint(order, "/", size), func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					o := placed(b, size)
					hosts := o.hosts(hostOn)[:size/5]
					b.StartTimer()
					o.give(order, hosts...)
					for _, host := range hosts {
						for o.latest(order, host).UnderWay() {
							o.step()
						}
						end := o.latest(order, host).State
						require.True(b, end == knowledge.Done || end == knowledge.Stands, end)
					}
				}
			})
		}
	}
}

// placed returns a cluster whose hosts are all on, and a quarter of them full.
func placed(b *testing.B, size int) *operator {
	b.Helper()
	spec := simtest.Cluster(b, fmt.Sprintf(`migration: live
types:
  a: {cores: 2, core_mips: 1000, memory_mb: 4000, transfer_mb_per_s: 100, watts: [100, 200],
      boot: {seconds: 90, watts: 150}, stop: {seconds: 30, watts: 100}}
hosts: [{prefix: h, count: %d, types: [a]}]`, size))
	world, err := plant.New(spec, lightLoad(size), plant.Options{})
	require.NoError(b, err)
	o := operate(b, loop.Options{Rules: rules.Energy(), Safety: config.DefaultSafety()}, world)
	o.give(knowledge.OrderPauseShrinking)
	o.pass(10 * time.Minute)
	return o
}
