package estimate

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/energy/powermodel"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/knowledge"
)

// recorder writes the recording of a loop that only observes.
type recorder struct {
	t        *testing.T
	view     *knowledge.View
	heading  string
	lines    strings.Builder
	position uint64
	now      time.Time
}

func emptyRecorder(t *testing.T) *recorder {
	return &recorder{
		t:       t,
		view:    knowledge.NewView(),
		heading: `{"kind":"mapek recording","format":1,"after":0}`,
		now:     began,
	}
}

// newRecorder starts with four batch nodes, of which one is always busy.
func newRecorder(t *testing.T, labels map[string]string) *recorder {
	r := emptyRecorder(t)
	hardware := &knowledge.Hardware{
		Cores: 16, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}},
	}
	facts := &knowledge.Facts{
		Jobs: []knowledge.JobFact{{Name: "j", Queue: "main", State: knowledge.JobRunning, Cores: 16}},
	}
	for i := range 4 {
		name := fmt.Sprint("n", i)
		facts.Hosts = append(facts.Hosts,
			knowledge.HostFact{Name: name, State: knowledge.HostOn, Hardware: hardware, Labels: labels})
		facts.Nodes = append(facts.Nodes, knowledge.NodeFact{Host: name, Queue: "main"})
	}
	r.add(facts)
	return r
}

func (r *recorder) add(body knowledge.Body) {
	r.position++
	record := knowledge.Record{Position: r.position, Time: r.now, Body: body}
	r.view.Apply(record)
	encoded, err := json.Marshal(record)
	require.NoError(r.t, err)
	fmt.Fprintf(&r.lines, `{"position":%d,"record":%s,"writer":"monitor"}`+"\n", r.position, encoded)
}

func (r *recorder) watch(length time.Duration) *recorder {
	const pace = 10 * time.Minute
	for range length / pace {
		r.now = r.now.Add(pace)
		r.add(&knowledge.Facts{Queues: []knowledge.QueueFact{{Name: "main", Running: 1}}})
	}
	return r
}

// trim replaces the records so far with a snapshot, as a loop does when they are old.
func (r *recorder) trim() *recorder {
	view, err := r.view.Snapshot()
	require.NoError(r.t, err)
	r.heading = fmt.Sprintf(`{"kind":"mapek recording","format":1,"after":%d,`+
		`"snapshots":{"planner":{"position":%[1]d,"state":{"view":%s}}}}`, r.position, view)
	r.lines.Reset()
	return r
}

func (r *recorder) save() string {
	return write(r.t, "recording", r.heading+"\n"+r.lines.String()+`{"end":true}`+"\n")
}

func TestARecordingOfSeveralDaysIsEstimatedWhole(t *testing.T) {
	for name, r := range map[string]*recorder{
		"from its start":  newRecorder(t, nil).watch(3 * day),
		"from a snapshot": newRecorder(t, nil).watch(day).trim().watch(3 * day),
	} {
		e := estimate(t, load(t, r.save(), ""))
		assert.InDelta(t, 3, e.Days, 0.01, name)
		assert.InDelta(t, 72*0.5, e.BaselineKWh, 0.1, name)
		assert.InDelta(t, 72*0.3, e.SavedKWh, 0.7, name)
		assert.Equal(t, e.SavedKWh, e.SavedKWhHigh, name)
	}
}

func TestASilenceIsLeftOutOfARecording(t *testing.T) {
	r := newRecorder(t, map[string]string{powermodel.Label: powermodel.Assumed}).watch(day)
	r.now = r.now.Add(5 * day)
	e := estimate(t, load(t, r.watch(2*day).save(), ""))
	assert.InDelta(t, 3, e.Days, 0.02)
	assert.InDelta(t, 72*0.3, e.SavedKWh, 0.7)
	assert.Less(t, e.SavedKWhLow, e.SavedKWhHigh, "the loop guessed the power")
	assert.Contains(t, e.Cautions[0], "of the recording's 192.0 hours count")
}

func TestARecordingThatCannotBeUsedSaysWhy(t *testing.T) {
	r := newRecorder(t, nil).watch(30 * time.Minute)
	for want, paths := range map[string][]string{
		"it takes 60 minutes":                {r.save()},
		"give it alone":                      {r.save(), batchLog(t)},
		"line 6: the recording is cut short": {write(t, "cut", r.heading+"\n"+r.lines.String())},
	} {
		_, err := Load(t.Context(), paths, simulation.Settings{})
		assert.ErrorContains(t, err, want)
	}
}

func TestRecordingsOfPodsAndTasksAreEstimated(t *testing.T) {
	hardware := &knowledge.Hardware{
		Cores: 16, CoreMIPS: 1000, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: knowledge.Curve{100, 200}}},
	}
	for work, placement := range map[string]knowledge.Placement{
		"pods": knowledge.PlacementDelegated, "load": knowledge.PlacementLive,
	} {
		r := emptyRecorder(t)
		r.add(&knowledge.Effectors{List: []knowledge.Effector{{Name: "observer", Placement: placement}}})
		cluster, samples := new(knowledge.Facts), new(knowledge.Facts)
		for i := range 4 {
			host, task := fmt.Sprint("n", i), fmt.Sprint("t", i)
			cluster.Hosts = append(cluster.Hosts,
				knowledge.HostFact{Name: host, State: knowledge.HostOn, Hardware: hardware})
			cluster.Tasks = append(cluster.Tasks, knowledge.TaskFact{
				Name: task, State: knowledge.TaskRunning, Host: host,
				Reservation: knowledge.Reservation{MIPS: 1000, Cores: 1},
			})
			samples.Loads = append(samples.Loads, knowledge.LoadFact{Host: host, Percent: 5})
			samples.Usage = append(samples.Usage, knowledge.UsageFact{Task: task, MIPS: 800})
		}
		r.add(cluster)
		for range 12 * 12 {
			r.now = r.now.Add(5 * time.Minute)
			r.add(samples)
		}
		e := estimate(t, load(t, r.save(), ""))
		assert.Equal(t, work, e.Work)
		assert.InDelta(t, 12*0.2, e.SavedKWh, 0.2, "two hosts sleep, and the reserve keeps a second on: "+work)
	}
}
