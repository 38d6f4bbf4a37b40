package monitor_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mapek-project/mapek/knowledge"
)

const awakeRule = `symptoms: [{name: awake, on: mapek.host, when: data.state == "on", stale_after: never}]`

// reportFleet reports 20 running hosts, each with a load and a task.
func reportFleet(r *rig, at int, prefix string) {
	for i := range 20 {
		host := fmt.Sprint(prefix, i)
		r.send(at,
			knowledge.HostFact{Name: host, State: knowledge.HostOn}.Event(second(at)),
			knowledge.TaskFact{Name: "on-" + host, State: knowledge.TaskRunning, Host: host}.Event(second(at)),
			knowledge.LoadFact{Host: host, Percent: 50}.Event(second(at)),
		)
	}
}

func TestHostsWhosePlaceWasTakenAreForgotten(t *testing.T) {
	r := newRig(t, awakeRule)
	for generation := range 100 {
		reportFleet(r, generation*1200, fmt.Sprint("g", generation, "-"))
		r.send(generation*1200+60, blank("nobody"))
	}
	assert.Equal(t, 26, r.view.HostCount())
	assert.Len(t, slices.Collect(r.view.Tasks()), 26)
	assert.Len(t, slices.Collect(r.view.Symptoms()), 26)
	assert.NotNil(t, r.view.Host("g99-0"))
}

func TestAnOutageForgetsNoHost(t *testing.T) {
	r := newRig(t, awakeRule)
	reportFleet(r, 0, "h")
	r.send(60, blank("nobody"))
	for day := 1; day <= 30; day++ {
		at := day * 24 * hour
		r.send(at, knowledge.LoadFact{Host: "newcomer", Percent: 50}.Event(second(at)))
	}
	assert.Equal(t, 20, r.view.HostCount())
}

func TestAnOutageRightAfterTheFirstSamplesForgetsNoHost(t *testing.T) {
	r := newRig(t, awakeRule)
	r.send(0, blank("nobody"))
	reportFleet(r, 1, "h")
	r.send(hour, blank("nobody"))
	assert.Equal(t, 20, r.view.HostCount())
}

func TestHostsThatAreWokenDuringAnOutageTakeNoHostsPlace(t *testing.T) {
	r := newRig(t, awakeRule)
	for i := range 20 {
		r.send(0, knowledge.HostFact{Name: fmt.Sprint("woken", i), State: knowledge.HostOff}.Event(second(0)))
	}
	reportFleet(r, 0, "h")
	r.send(60, blank("nobody"))
	reportFleet(r, hour, "woken") // their samples are the first to come back
	r.send(hour+60, blank("nobody"))
	assert.Equal(t, 40, r.view.HostCount())
	assert.Len(t, slices.Collect(r.view.Tasks()), 40)
}

func TestASleepingHostIsNeverForgotten(t *testing.T) {
	r := newRig(t, awakeRule)
	reportFleet(r, 0, "h")
	r.send(1, knowledge.HostFact{Name: "h0", State: knowledge.HostOff}.Event(second(1)))
	for generation := 1; generation < 10; generation++ {
		reportFleet(r, generation*1200, fmt.Sprint("g", generation, "-"))
	}
	assert.NotNil(t, r.view.Host("h0"))
	assert.Nil(t, r.view.Host("h1"))
}

func TestARemovedHostTakesItsTasksWithIt(t *testing.T) {
	r := newRig(t, awakeRule)
	reportFleet(r, 0, "h")
	r.send(1, knowledge.HostFact{Name: "h3", State: knowledge.HostRemoved}.Event(second(1)))

	_, sampled := r.view.Load("h3")
	assert.False(t, sampled)
	assert.Nil(t, r.view.Host("h3"))
	assert.Nil(t, r.view.Task("on-h3"))
	assert.NotNil(t, r.view.Task("on-h4"))
}
