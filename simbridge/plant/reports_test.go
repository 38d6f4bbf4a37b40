package plant_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

func TestTheInventoryComesFirst(t *testing.T) {
	spec := hosts(hardware(2))
	spec.Hosts[0].Labels = map[string]string{"rack": "a"}
	r := newRig(t, spec, tasks(service("a", 512, 1)))

	var facts knowledge.Facts
	for _, event := range r.events {
		_, err := facts.Add(event)
		require.NoError(t, err)
		assert.Equal(t, at(0), event.Time)
	}
	assert.Equal(t, knowledge.EventHost, r.events[0].Type)
	assert.Equal(t, knowledge.Facts{
		Hosts: []knowledge.HostFact{
			{Name: "h0", State: knowledge.HostOn, Speed: 1, Hardware: hardware(2), Labels: spec.Hosts[0].Labels},
		},
		Tasks: []knowledge.TaskFact{{Name: "a", State: knowledge.TaskWaiting, Reservation: service("a", 512).Reservation}},
	}, facts)
}

func TestSamplesComeAtTheEndOfTheirInterval(t *testing.T) {
	r := newRig(t, hosts(hardware(2), hardware(2)), tasks(service("a", 0, 500, 1500), service("b", 0, 300), service("waits", 0, 1)))
	r.place("a", "h0")
	r.do("power_off h1")
	r.until(150)
	r.place("b", "h0")
	r.heard()
	r.until(299.999)
	assert.Empty(t, r.events)

	r.until(600)
	assert.Equal(t, []knowledge.Event{
		knowledge.UsageFact{Task: "a", MIPS: 500}.Event(at(300)),
		knowledge.UsageFact{Task: "b", MIPS: 300}.Event(at(300)),
		knowledge.LoadFact{Host: "h0", Percent: 40, Watts: (125 + 140) / 2.0}.Event(at(300)),
		knowledge.UsageFact{Task: "a", MIPS: 1500}.Event(at(600)),
		knowledge.UsageFact{Task: "b", MIPS: 300}.Event(at(600)),
		knowledge.LoadFact{Host: "h0", Percent: 65, Watts: 165}.Event(at(600)), // a can use one core
	}, r.events)
}

func TestOnlyStatesThatLastAreReported(t *testing.T) {
	slow := hardware(1)
	slow.Boot, slow.Stop = knowledge.Transition{Duration: 15, Watts: 1}, knowledge.Transition{Duration: 6, Watts: 1}
	r := newRig(t, hosts(hardware(1), slow), tasks(service("a", 0, 1), service("b", 0, 1)))
	r.heard()

	r.do("power_off h0", "power_on h0", "power_off h1", "set_frequency h0 speed=1", "set_frequency h0 speed=0.5")
	r.place("a", "h0")
	r.do("install b host=h0")
	r.until(10)
	r.do("power_on h1")
	r.until(100)
	assert.Equal(t, []string{
		`0s mapek.host h0 state="off" speed=1`,
		`0s mapek.host h0 state="on" speed=1`,
		`0s mapek.host h1 state="stopping" speed=1`,
		`0s mapek.host h0 state="on" speed=0.5`,
		`0s mapek.task a state="running" host="h0"`,
		`0s mapek.task b state="stopped" host="h0"`,
		`6s mapek.host h1 state="off" speed=1`,
		`10s mapek.host h1 state="booting" speed=1`,
		`25s mapek.host h1 state="on" speed=1`,
	}, r.heard())
}

func TestALateAdvanceReportsEverythingInOrder(t *testing.T) {
	r := newRig(t, hosts(hardware(1)), tasks(job("a", 500, 500*450, 1)))
	r.place("a", "h0")
	r.heard()
	r.advance(at(660))
	assert.Equal(t, []string{
		`11m0s mapek.usage a mips=500`,
		`11m0s mapek.load h0 percent=50 watts=150`,
		`11m0s mapek.task a state="finished"`,
		`11m0s mapek.load h0 percent=0 watts=125`,
	}, r.heard())
	r.advance(at(1))
	assert.Equal(t, at(660), r.Now(), "the clock never goes back")
}

func TestNothingIsReportedOrDoneAtTheEnd(t *testing.T) {
	load := tasks(service("a", 0, 1))
	load.Duration = 2 * load.Interval
	r := newRig(t, hosts(hardware(1), hardware(1)), load)
	r.place("a", "h0")
	for next, ok := r.Next(); ok; next, ok = r.Next() {
		r.advance(next)
	}
	assert.Equal(t, r.End(), r.Now())
	assert.Equal(t, at(300), r.events[len(r.events)-1].Time)

	assert.NotContains(t, r.results, r.try("power_off h1"))
	assert.NotContains(t, r.rows(), "power_off")
	before := r.Totals()
	r.advance(at(5000))
	assert.Equal(t, before, r.Totals())
}

func TestNothingRevealsTheFuture(t *testing.T) {
	run := func(later knowledge.MIPS) (before, after []string) {
		r := newRig(t, hosts(hardware(1)), tasks(service("a", 0, 100, later)))
		r.place("a", "h0")
		r.until(599.999)
		before = r.heard()
		r.until(600)
		return before, r.heard()
	}
	quietBefore, quietAfter := run(10)
	busyBefore, busyAfter := run(900)
	assert.Equal(t, quietBefore, busyBefore)
	assert.NotEqual(t, quietAfter, busyAfter)
}

func TestWatchingARunDoesNotChangeIt(t *testing.T) {
	run := func(looks int) float64 {
		r := newRig(t, hosts(hardware(3)), tasks(service("a", 0, 123.4, 567.8)))
		r.place("a", "h0")
		for i := range looks {
			r.until(float64(i) * 0.77)
			r.Totals()
		}
		r.until(1000)
		return r.joules()
	}
	assert.Equal(t, run(0), run(1000))
}
