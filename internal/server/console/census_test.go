package console

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
)

func TestAWakeWaitsWhileALimitHoldsItOrItsBootIsOverdue(t *testing.T) {
	var ahead atomic.Int64
	safety := knowledge.Safety{
		Confirm:  true,
		Timeouts: map[string]knowledge.Seconds{knowledge.DoPowerOn: 7200},
		Budgets:  []knowledge.Budget{{Name: "cluster", WakeAtOnce: 1}},
	}
	r := start(t, knowledge.ModeAct, accept, loop.LiveOptions{
		Options: loop.Options{Safety: safety},
		Clock:   func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	})
	r.send(host("h1", knowledge.HostOff), host("h2", knowledge.HostOff), press("h1", "on"), press("h2", "on"))
	r.await(func(s *Status) bool { return len(s.Booting) == 1 && len(s.Waiting) == 1 })
	assert.Equal(t, map[WakeDelay]int{WakeUnapproved: 0, WakeHeld: 1, WakeOverdue: 0}, r.Census().WaitingWakes)

	ahead.Add(int64(10 * time.Minute))
	assert.Equal(t, map[WakeDelay]int{WakeUnapproved: 0, WakeHeld: 1, WakeOverdue: 1}, r.Census().WaitingWakes)
}

// racks starts a loop with hosts in 20 groups, which select them by a label.
func racks(tb testing.TB, hosts int) rig {
	const groups = 20
	var safety knowledge.Safety
	for i := range groups {
		inRack := knowledge.Selector{Labels: map[string]string{"rack": fmt.Sprint("r", i)}}
		safety.Budgets = append(safety.Budgets, knowledge.Budget{Name: fmt.Sprint("rack-", i), Hosts: inRack})
	}
	r := start(tb, knowledge.ModeObserve, nil, loop.LiveOptions{Options: loop.Options{Safety: safety}})
	var events []knowledge.Event
	for i := range hosts {
		labels := map[string]string{"rack": fmt.Sprint("r", i%groups)}
		fact := knowledge.HostFact{Name: fmt.Sprint("h", i), State: knowledge.HostOn, Labels: labels}
		events = append(events, fact.Event(time.Time{}))
	}
	r.send(events...)
	return r
}

func TestAGroupSelectsByReportedAndDeclaredLabels(t *testing.T) {
	r := racks(t, 2)
	r.send(host("racked", knowledge.HostFailed))
	groups := r.Census().Groups
	assert.Equal(t, 1, groups["rack-1"].Hosts[knowledge.HostOn])
	assert.Equal(t, 1, groups["rack-1"].Hosts[knowledge.HostFailed])
	assert.Equal(t, newHostTotals(), groups["rack-2"])
}

func BenchmarkCensus(b *testing.B) {
	for _, hosts := range []int{30, 5000} {
		b.Run(fmt.Sprint(hosts), func(b *testing.B) {
			r := racks(b, hosts)
			for b.Loop() {
				r.Census()
			}
		})
	}
}
