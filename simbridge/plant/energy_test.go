package plant_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

// The clock and the totals are those that SimGrid 3.32 gives for the same platform and work.
func TestEnergyMatchesSimGrid(t *testing.T) {
	machine := hardware(4)
	machine.CoreMIPS, machine.OffWatts = 100, 10
	load := tasks(job("a", 100, 1000, 1), job("z", 100, 200, 1))
	for _, name := range []string{"b", "c", "d", "e", "f", "g"} {
		load.Tasks = append(load.Tasks, job(name, 100, 500, 1))
	}
	r := newRig(t, hosts(machine), load)
	finish := func(names ...string) {
		for _, name := range names {
			r.place(name, "h0")
		}
		r.heard()
		next, _ := r.Next()
		r.advance(next)
		require.Len(t, r.events, len(names))
		for _, event := range r.events {
			assert.Equal(t, `state="finished"`, event.Data.String())
		}
	}
	check := func(clock, joules float64) {
		t.Helper()
		assert.Equal(t, at(clock), r.Now())
		assert.InDelta(t, joules, r.joules(), 1e-9)
	}

	r.until(10)
	check(10, 1000)
	finish("a")
	check(20, 2250)
	finish("b", "c", "d", "e")
	check(25, 3250)
	r.do("set_frequency h0 speed=0.5")
	finish("f", "g")
	check(35, 4400)
	r.until(40)
	check(40, 4850)
	r.do("power_off h0")
	r.until(60)
	check(60, 5050)
	r.do("power_on h0", "set_frequency h0 speed=1")
	finish("z")
	check(62, 5300)
}

func TestEnergyDoesNotDependOnTheSamplingPeriod(t *testing.T) {
	for _, interval := range []time.Duration{time.Second, time.Minute, 5 * time.Minute} {
		load := tasks(job("a", 1000, 130*1000, 1))
		load.Interval, load.Duration = interval, 600*time.Second
		r := newRig(t, hosts(hardware(1)), load)
		r.place("a", "h0")
		r.until(600)
		assert.InDelta(t, 73_000, r.joules(), 1e-9, interval)
		assert.Zero(t, r.Totals().UnservedPercent, interval)
	}
}

func TestEnergyFirstReadAfterSwitchingOffCountsTheTimeOn(t *testing.T) {
	machine := hardware(1)
	machine.Frequencies[1].Curve, machine.OffWatts = knowledge.Curve{150, 150}, 10
	r := newRig(t, hosts(machine), tasks())
	r.until(20)
	r.do("power_off h0")
	r.until(50)
	assert.Equal(t, 3300.0, r.joules())
}

func TestBootsAndStopsHaveTheirOwnCost(t *testing.T) {
	machine := hardware(1)
	machine.OffWatts = 10
	machine.Stop = knowledge.Transition{Duration: 10, Watts: 100}
	machine.Boot = knowledge.Transition{Duration: 150, Watts: 19_000.0 / 150}
	r := newRig(t, hosts(machine), tasks())
	r.do("power_off h0")
	r.until(30)
	r.do("power_on h0")
	assert.Zero(t, r.Totals().HostsOn)
	r.until(180)
	assert.InDelta(t, 20_200, r.joules(), 1e-9)
	assert.Equal(t, 1, r.Totals().HostsOn)
	assert.Equal(t, knowledge.Watts(100), r.Totals().Power)
}

func TestALowerFrequencySlowsOnlyTheCPUBoundShare(t *testing.T) {
	r := newRig(t, hosts(hardware(1)), tasks(job("a", 1000, 100*1000, 0.4)))
	r.do("set_frequency h0 speed=0.5")
	r.place("a", "h0")
	next, _ := r.Next()
	assert.Equal(t, at(100*(0.4/0.5+0.6)), next)
}

func TestTasksAreCutInProportionAndGrowBack(t *testing.T) {
	r := newRig(t, hosts(hardware(1)), tasks(job("a", 1000, 8000, 1), job("b", 250, 7000, 1)))
	r.place("a", "h0")
	r.place("b", "h0")
	r.heard()
	r.until(100)
	// Both get 80 % until a is done. Then b has 5000 left, and runs at its own 250 MIPS.
	assert.Equal(t, []string{`10s mapek.task a state="finished"`, `30s mapek.task b state="finished"`}, r.heard())
	assert.Equal(t, 10.0, r.Totals().OverloadedPercent)
}

func TestDemandIsUnservedWhileWaitingAndPastOneCore(t *testing.T) {
	r := newRig(t, hosts(hardware(4)), tasks(service("a", 0, 1250)))
	r.until(500)
	r.place("a", "h0")
	r.until(1000)
	assert.Equal(t, 60.0, r.Totals().UnservedPercent)
	assert.Zero(t, r.Totals().OverloadedPercent)
}

func TestTotalsAreNumbersWhenNothingHappened(t *testing.T) {
	r := newRig(t, hosts(hardware(1)), tasks(service("a", 0, 0)))
	r.do("power_off h0")
	for _, seconds := range []float64{0, 1000} {
		r.until(seconds)
		text, err := json.Marshal(r.Totals())
		require.NoError(t, err)
		assert.JSONEq(t, `{"energy_kwh":0,"unserved_percent":0,"overloaded_percent":0, "peak_watts": 0,"migrations":0,"boots":0}`, string(text))
	}
}

func TestBaselineDealsTasksToHostsThatStayOn(t *testing.T) {
	small, large := hardware(1), hardware(1)
	small.Memory, large.Memory = 1000, 4000
	r := newRig(t, hosts(small, large, small), tasks(
		service("needs-h1", 2000, 500), service("fits-nowhere", 9000, 250), service("on-h2", 500, 250)))
	r.do("power_off h0", "power_off h1")
	r.until(400)

	baseline := r.Baseline()
	assert.InDelta(t, (100+150+125)*400, float64(baseline.Energy), 1e-9)
	assert.Equal(t, 25.0, baseline.UnservedPercent)
	assert.Equal(t, 3, baseline.HostsOn)
	assert.Equal(t, 100.0*400, r.joules(), "the run itself is untouched")
}
