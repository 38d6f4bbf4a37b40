package inventory

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/connector"
	"github.com/mapek-project/mapek/internal/inspect/keepon"
	"github.com/mapek-project/mapek/knowledge"
)

func (f *farm) addGuestsToAll(count int, memory knowledge.Megabytes) {
	for i := range len(f.hosts) {
		f.addGuests(fmt.Sprint("h", i+1), count, memory)
	}
}

func (f *farm) awaitOff(count int, limit time.Duration) []string {
	f.t.Helper()
	f.await(fmt.Sprint(count, " hosts are off"), limit, func() bool { return len(f.inState(knowledge.HostOff)) == count })
	return f.inState(knowledge.HostOff)
}

func (f *farm) isStarved() bool {
	demand := map[string]knowledge.MIPS{}
	for _, g := range f.guests {
		demand[g.host] += g.demand
		if demand[g.host] > farmCores*knowledge.StandardCoreMIPS {
			return true
		}
	}
	return false
}

// awaitMove returns a guest once part of it has been copied.
func (f *farm) awaitMove() (name string, moving *guest) {
	f.t.Helper()
	f.await("a migration is reported", 30*time.Minute, func() bool {
		for task := range f.view.Tasks() {
			if task.Migration.Copied > 0 {
				name = task.Name
			}
		}
		return name != ""
	})
	return name, f.guests[name]
}

func (f *farm) keptOn() string { return fmt.Sprint(keepon.Rank(f.view, time.Now())) }

func TestIdleGuestsArePackedAndAHostIsWokenWhenTheyStarve(t *testing.T) {
	for name, withBMCs := range map[string]bool{"with BMCs": true, "with Wake-on-LAN": false} {
		t.Run(name, func(t *testing.T) {
			runFarm(t, 4, withBMCs, func(f *farm) {
				f.addGuestsToAll(4, 2048)
				asleep := f.awaitOff(2, time.Hour)
				assert.Equal(f.t, [2]int{2, 2}, [2]int{f.mostOut, f.mostIn})

				f.restart()
				f.pass(3 * time.Hour)
				require.Equal(f.t, asleep, f.inState(knowledge.HostOff), "one host more than the guests need stays on")
				for _, name := range asleep {
					host := f.view.Host(name)
					assert.Equal(f.t, [2]int{farmCores, farmMemory}, [2]int{host.Hardware.Cores, int(host.Hardware.Memory)})
					assert.Equal(f.t, "epyc", host.Labels["cpu"])
				}

				for _, g := range f.guests {
					g.demand = 1500
				}
				f.await("a host is woken", 5*time.Minute, func() bool { return len(f.inState(knowledge.HostBooting)) > 0 })
				f.restart()
				f.await("no host is starved", 20*time.Minute, func() bool { return !f.isStarved() })
				assert.Empty(f.t, f.inState(knowledge.HostFailed))
				assert.Equal(f.t, 16, f.view.TaskCount())
			})
		})
	}
}

func TestDemandAboveTheGuestsProcessorsWakesAHost(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuestsToAll(3, 2048)
		f.awaitOff(1, time.Hour)
		f.pass(time.Hour)
		for _, g := range f.guests {
			g.demand = 2300
		}
		f.await("no host is starved", 20*time.Minute, func() bool { return !f.isStarved() })
		assert.Len(f.t, f.inState(knowledge.HostOn), 3)
	})
}

func TestAHostThatStarvesSoonAfterALookGetsAnotherAtOnce(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuestsToAll(1, 2048)
		f.awaitOff(1, time.Hour)
		f.pass(time.Hour)
		// demand has the guests of each host want so many percent of it together.
		demand := func(percent knowledge.MIPS) {
			guestsOn := map[string]knowledge.MIPS{}
			for _, g := range f.guests {
				guestsOn[g.host]++
			}
			for _, g := range f.guests {
				g.demand = percent / 100 * farmCores * knowledge.StandardCoreMIPS / guestsOn[g.host]
			}
		}
		for _, g := range f.guests {
			g.cores = farmCores
		}
		demand(72)
		f.pass(90 * time.Second)
		require.Len(f.t, f.inState(knowledge.HostOff), 1, "near overload, no wake pays")

		demand(140)
		f.await("a host is woken", 2*time.Minute, func() bool { return len(f.inState(knowledge.HostOff)) == 0 })
	})
}

func TestASilentHostIsUncertainThenFailedAndNeverEmpty(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuestsToAll(2, 20000)
		f.pass(30 * time.Second)
		f.hosts["h2"].cutOff = true
		f.pass(30 * time.Second)
		assert.Equal(f.t, knowledge.HostOn, f.view.Host("h2").State)
		standing := f.view.Standing(f.view.Host("h2"), time.Now())
		assert.Contains(f.t, standing.Work().Reason, "it does not answer (no route to host)")
		assert.Equal(f.t, knowledge.CauseUncertain, standing.SwitchOff().Cause)

		f.pass(2 * time.Minute)
		assert.Equal(f.t, []string{"h2"}, f.inState(knowledge.HostFailed))
		f.restart()
		f.pass(2 * time.Hour)
		assert.Equal(f.t, []string{"h2"}, f.inState(knowledge.HostFailed))
		assert.Equal(f.t, 2, f.view.Occupancy("h2").Tasks)
		assert.Zero(f.t, f.count("power_off h2"))

		f.hosts["h2"].cutOff = false
		f.pass(2 * time.Minute)
		assert.Zero(f.t, f.view.Standing(f.view.Host("h2"), time.Now()).Work())
	})
}

func TestAHostThatHasNeverAnsweredGetsNoSize(t *testing.T) {
	for withBMCs, state := range map[bool]knowledge.HostState{true: knowledge.HostOff, false: knowledge.HostFailed} {
		runFarm(t, 2, withBMCs, func(f *farm) {
			f.hosts["h2"].powered = false
			f.pass(5 * time.Minute)
			assert.Equal(f.t, state, f.view.Host("h2").State)
			assert.Nil(f.t, f.view.Host("h2").Hardware)
		})
	}
}

func TestAGuestThatLeavesForASilentHostIsNotForgotten(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuestsToAll(1, 8192)
		name, g := f.awaitMove()
		target := g.to
		f.hosts[target].cutOff = true
		f.pass(30 * time.Minute)
		require.Equal(f.t, target, g.host)
		assert.Equal(f.t, target, f.view.Task(name).Host)
	})
}

func TestAGuestIsFreeAgainOnceItsTargetHasLostPower(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuestsToAll(1, 8192)
		name, g := f.awaitMove()
		source, target := g.host, g.to
		f.hosts[target].powered = false
		f.pass(5 * time.Minute)
		assert.Equal(f.t, knowledge.HostFailed, f.view.Host(target).State)
		assert.False(f.t, f.view.Task(name).Moving())
		assert.Zero(f.t, f.count("power_off "+source))
	})
}

func TestAHostThatMayBeShuttingDownGetsNoGuests(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuests("h1", 5, 2048)
		f.addGuests("h2", 5, 2048)
		f.hosts["h3"].stubborn = true
		f.await("a shutdown is tried", time.Hour, func() bool { return f.count("power_off h3") == 1 })
		for _, g := range f.guests {
			g.demand = 2000
		}
		f.pass(10 * time.Minute)
		f.restart()
		f.pass(19 * time.Minute)
		assert.Zero(f.t, f.view.Occupancy("h3").Tasks)
		f.await("it is back in service", 15*time.Minute, func() bool { return !f.isStarved() })
	})
}

func TestTheRateOfPastMigrationsSetsTheTimeoutOfTheNext(t *testing.T) {
	runFarm(t, 4, true, func(f *farm) {
		f.rate = 10
		f.addGuestsToAll(3, 5000) // each takes 500 s, and the first are given 400
		f.awaitOff(2, 8*time.Hour)
		assert.InDelta(f.t, 400, float64(f.timeouts[0]), 1)
		assert.InDelta(f.t, 1300, float64(slices.Max(f.timeouts)), 100)
		for host := range f.view.Hosts() {
			assert.InDelta(f.t, 10, host.Hardware.TransferRate, 1)
		}
	})
}

func TestAGuestThatFailsToMoveIsTriedEverMoreSeldom(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.addGuestsToAll(1, 2048)
		for _, g := range f.guests {
			g.refusal = connector.Refuse("its disk cache is unsafe")
		}
		f.pass(12 * time.Hour)
		for name := range f.guests {
			assert.LessOrEqual(f.t, f.count("migrate "+name), 7, "after 10, 20, 40, 80, 160 and 320 minutes")
		}
		assert.Contains(f.t, f.keptOn(), "its last migration failed (its disk cache is unsafe)")
		for _, g := range f.guests {
			g.refusal = nil
		}
		f.awaitOff(1, 12*time.Hour)
	})
}

func TestLabelsSayWhereAGuestMayGo(t *testing.T) {
	runFarm(t, 5, true, func(f *farm) {
		f.addGuestsToAll(1, 2048)
		f.guests["g1"].labels = map[string]string{knowledge.LabelPinned: "it has a local disk", knowledge.LabelApart: "db"}
		f.guests["g2"].labels = map[string]string{knowledge.LabelProtected: "true"}
		f.guests["g3"].labels = map[string]string{knowledge.LabelApart: "etcd,db"}
		f.guests["g2"].labels[knowledge.LabelApart] = "etcd"
		f.guests["g4"].labels = map[string]string{}
		for _, host := range []string{"h1", "h3", "h5"} {
			f.guests["g4"].labels[knowledge.LabelBarred+host] = "its CPU lacks avx2"
		}
		f.pass(4 * time.Hour)
		assert.Zero(f.t, f.count("migrate g1")+f.count("migrate g2"))
		assert.NotContains(f.t, []string{"h1", "h2"}, f.guests["g3"].host)
		assert.Contains(f.t, f.keptOn(), "g1 stays, as it has a local disk")

		require.Contains(f.t, f.inState(knowledge.HostOff), "h5")
		f.restart()
		f.pass(time.Minute)
		assert.Contains(f.t, f.view.Task("g4").Constraints().Barred, "h5", "a sleeping host cannot be asked again")
	})
}

func TestAPersonsMigrationsAreLeftAloneAndCount(t *testing.T) {
	runFarm(t, 3, true, func(f *farm) {
		f.rate = 20
		f.addGuests("h1", 2, 20000)
		f.addGuests("h3", 4, 1024)
		f.guests["g7"] = &guest{host: "h2", cores: 2, memory: 1024, demand: 50, labels: map[string]string{knowledge.LabelProtected: "true"}}
		for _, name := range []string{"g1", "g2"} {
			go func() { assert.NoError(f.t, f.migrate(f.ctx, name, "h2")) }()
		}
		// The first survey may come before those begin, so nothing is free to move until the next.
		for _, g := range f.guests {
			if g.host != "h2" {
				g.labels = map[string]string{knowledge.LabelPinned: "it is too early"}
			}
		}
		f.pass(time.Minute)
		for _, g := range f.guests {
			delete(g.labels, knowledge.LabelPinned)
		}
		f.pass(4 * time.Minute)
		assert.Equal(f.t, "h2", f.view.Task("g1").Target)
		assert.InDelta(f.t, 6000, int(f.view.Task("g1").Migration.Copied), 300)
		f.awaitOff(1, 2*time.Hour)
		f.pass(30 * time.Minute)
		assert.Equal(f.t, 2, f.mostIn)
		assert.False(f.t, f.view.Task("g1").Moving())
	})
}

func TestAMigrationThatIsOlderThanTheLoopHoldsBothItsHosts(t *testing.T) {
	runFarm(t, 4, true, func(f *farm) {
		f.addGuests("h3", 1, 2048)
		f.addGuests("h4", 1, 2048)
		f.guests["theirs"] = &guest{host: "h1", to: "h2", cores: 1, memory: 2048} // and it makes no progress
		f.pass(time.Hour)
		assert.Equal(f.t, "h2", f.view.Task("theirs").Target)
		assert.Zero(f.t, f.count("power_off h1")+f.count("power_off h2"))
		assert.Empty(f.t, f.dropped)
	})
}
