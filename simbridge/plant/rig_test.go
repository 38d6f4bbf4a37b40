package plant_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

// rig drives a plant as a loop would, and keeps all that it reports.
type rig struct {
	*plant.Plant
	t       require.TestingT
	events  []knowledge.Event
	results map[knowledge.ID]string
	actions int
	csv     strings.Builder
}

func newRig(t require.TestingT, spec *cluster.Spec, load *workload.Workload) *rig {
	r := &rig{t: t, results: map[knowledge.ID]string{}}
	var err error
	r.Plant, err = plant.New(spec, load, plant.Options{Actions: &r.csv})
	require.NoError(t, err)
	r.until(0)
	return r
}

func at(seconds float64) time.Time { return plant.Start().Add(knowledge.Seconds(seconds).Duration()) }

func (r *rig) advance(to time.Time) {
	events, results := r.Advance(to)
	for _, event := range events {
		event.Data = slices.Clone(event.Data)
		r.events = append(r.events, event)
	}
	for _, result := range results {
		require.NotContains(r.t, r.results, result.Action, "answered twice")
		r.results[result.Action] = result.Error
	}
}

// until takes every report up to and including a time.
func (r *rig) until(seconds float64) {
	for next, ok := r.Next(); ok && !next.After(at(seconds)); next, ok = r.Next() {
		r.advance(next)
	}
	r.advance(at(seconds))
}

// action reads words such as "install a host=h0".
func action(id knowledge.ID, words string) *knowledge.Action {
	fields := strings.Fields(words)
	a := &knowledge.Action{Header: knowledge.Header{ID: id, Name: fields[0], Subject: fields[1]}}
	for _, pair := range fields[2:] {
		name, text, _ := strings.Cut(pair, "=")
		value := knowledge.String(text)
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			value = knowledge.Number(n)
		}
		a.With = append(a.With, knowledge.Field{Name: name, Value: value})
	}
	return a
}

// try begins an action, and takes its answer if that is instant.
func (r *rig) try(words string) knowledge.ID {
	r.actions++
	id := knowledge.ID(strconv.Itoa(r.actions))
	r.Perform(action(id, words))
	r.advance(r.Now())
	return id
}

func (r *rig) do(actions ...string) {
	for _, words := range actions {
		require.Empty(r.t, r.results[r.try(words)], words)
	}
}

func (r *rig) refusal(words string) string { return r.results[r.try(words)] }

func (r *rig) place(task, host string) {
	r.do("install "+task+" host="+host, "start "+task+" host="+host)
}

// heard returns the events since it was last called, as lines.
func (r *rig) heard() []string {
	var lines []string
	for _, e := range r.events {
		lines = append(lines, fmt.Sprint(e.Time.Sub(plant.Start()), " ", e.Type, " ", e.Subject, " ", e.Data))
	}
	r.events = nil
	return lines
}

func (r *rig) rows() string {
	require.NoError(r.t, r.Flush())
	return r.csv.String()
}

func (r *rig) joules() float64 { return float64(r.Totals().Energy) }

// hardware is a host of 1000-MIPS cores that draws 100 W idle and 200 W busy.
func hardware(cores int) *knowledge.Hardware {
	return &knowledge.Hardware{
		Cores: cores, CoreMIPS: 1000, TransferRate: 100,
		Frequencies: []knowledge.Frequency{
			{Speed: 0.5, Curve: knowledge.Curve{90, 140}},
			{Speed: 1, Curve: knowledge.Curve{100, 200}},
		},
	}
}

func hosts(kinds ...*knowledge.Hardware) *cluster.Spec {
	spec := &cluster.Spec{LiveMigration: true}
	for i, kind := range kinds {
		spec.Hosts = append(spec.Hosts, cluster.Host{Name: "h" + strconv.Itoa(i), Hardware: kind})
	}
	return spec
}

func service(name string, memory knowledge.Megabytes, demand ...knowledge.MIPS) workload.Task {
	return workload.Task{Name: name, Reservation: knowledge.Reservation{MIPS: 1000, Cores: 1, Memory: memory}, Demand: demand}
}

func job(name string, demand knowledge.MIPS, work, cpuBound float64) workload.Task {
	task := service(name, 1000, demand)
	task.Job = &workload.Job{Work: work, CPUBound: cpuBound}
	return task
}

// tasks is a run of 1000 s, sampled every 300 s.
func tasks(list ...workload.Task) *workload.Workload {
	return &workload.Workload{Tasks: list, Interval: 300 * time.Second, Duration: 1000 * time.Second}
}
