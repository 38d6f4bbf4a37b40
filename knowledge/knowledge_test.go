package knowledge_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
)

var now = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

var hardware = &knowledge.Hardware{
	Cores: 2, CoreMIPS: 1000, Memory: 4096, Boot: knowledge.Transition{Duration: 150, Watts: 125},
	Frequencies: []knowledge.Frequency{{Speed: 0.5, Curve: knowledge.Curve{80, 100}}, {Speed: 1, Curve: knowledge.Curve{100, 160, 200}}},
}

func TestEveryRecordSurvivesStorage(t *testing.T) {
	data := knowledge.Data{
		{Name: "n", Value: knowledge.Number(0.1)}, {Name: "s", Value: knowledge.String("a\"\n\u00e9")},
		{Name: "b", Value: knowledge.Bool(true)}, {Name: "j", Value: knowledge.JSON(`[1,{"a":2}]`)}, {Name: "unknown"},
	}
	header := knowledge.Header{Name: "n", Subject: "s", State: knowledge.Firing, ID: "i", Cause: "c", Rule: "r.yaml:1", Reason: "why"}
	for _, body := range []knowledge.Body{
		&knowledge.Events{Batch: []knowledge.Event{{ID: "1", Source: "x", Type: "t", Subject: "s", Time: now, Data: data}}},
		&knowledge.Tick{Final: true},
		&knowledge.RuleSet{Files: []knowledge.RuleFile{{Name: "r.yaml", Text: "version: 1"}}},
		&knowledge.Effectors{List: []knowledge.Effector{{Name: "e", Actions: []string{"a"}, Mode: knowledge.ModeAct}}},
		&knowledge.Result{Action: "i", Error: "no"},
		&knowledge.Facts{Hosts: []knowledge.HostFact{{Name: "h", Hardware: hardware, Labels: map[string]string{}}}},
		&knowledge.Symptom{Header: header, Data: data, Values: data},
		&knowledge.Request{Header: header, Data: data},
		&knowledge.Plan{Header: header, Steps: []knowledge.Step{{ID: "a", With: data, Timeout: 1.5}}, Prediction: &knowledge.Prediction{}},
		&knowledge.Action{Header: header, With: data, Effector: "e"},
		&knowledge.Outcome{Header: header},
	} {
		written := knowledge.Record{Input: 7, Time: now, Body: body}
		text, err := json.Marshal(written)
		require.NoError(t, err)
		var read knowledge.Record
		require.NoError(t, json.Unmarshal(text, &read))
		assert.Equal(t, written, read)
	}
	require.ErrorContains(t, json.Unmarshal([]byte(`{"kind":"wish"}`), new(knowledge.Record)), `"wish"`)
}

func TestNumbersThatMeasureNothingAreUnknown(t *testing.T) {
	assert.False(t, knowledge.Number(math.NaN()).Known())
	assert.False(t, knowledge.Number(math.Inf(-1)).Known())
	assert.NotEqual(t, knowledge.Value{}, knowledge.Number(0))
}

func TestCurvesAreLinearBetweenTheirPoints(t *testing.T) {
	curve := hardware.Frequency(0.9).Curve
	for load, watts := range map[float64]knowledge.Watts{0: 100, 0.25: 130, 0.75: 180, 1: 200, 1.5: 200} {
		assert.Equal(t, watts, curve.At(load))
	}
}

func TestFactsSurviveTheirEvents(t *testing.T) {
	labels := map[string]string{"rack": "r1"}
	want := knowledge.Facts{
		Hosts: []knowledge.HostFact{{Name: "h", State: knowledge.HostOn, Speed: 0.5, Hardware: hardware, Labels: labels}},
		Tasks: []knowledge.TaskFact{{
			Name: "t", State: knowledge.TaskRunning, Host: "h", Labels: labels,
			Reservation: knowledge.Reservation{MIPS: 500, Cores: 1, Memory: 613},
		}},
		Loads: []knowledge.LoadFact{{Host: "h", Percent: 120, Watts: 200}},
		Usage: []knowledge.UsageFact{{Task: "t", MIPS: 0}},
	}
	var got knowledge.Facts
	for _, event := range []knowledge.Event{want.Hosts[0].Event(now), want.Tasks[0].Event(now), want.Loads[0].Event(now), want.Usage[0].Event(now)} {
		isFact, err := got.Add(event)
		require.NoError(t, err)
		assert.True(t, isFact)
	}
	assert.Equal(t, want, got)
}

func TestImpossibleFactsAreRefused(t *testing.T) {
	for _, c := range []struct{ kind, data, message string }{
		{knowledge.EventHost, `{"state":"asleep"}`, `data.state: "asleep" is not one of`},
		{knowledge.EventHost, `{"hardware":{"cores":0}}`, "at least one core"},
		{knowledge.EventHost, `{"hardware":{"cors":2}}`, `unknown field "cors"`},
		{knowledge.EventTask, `{"state":"running"}`, "data.host: is required"},
		{knowledge.EventLoad, `{"percent":"high"}`, "data.percent: is a string, not a number"},
		{knowledge.EventUsage, `{"mips":-1}`, "data.mips: -1 is not between"},
		{knowledge.EventUsage, `{}`, "data.mips: is required"},
	} {
		event := knowledge.Event{Type: c.kind, Subject: "s"}
		require.NoError(t, json.Unmarshal([]byte(c.data), &event.Data))
		var facts knowledge.Facts
		_, err := facts.Add(event)
		require.ErrorContains(t, err, c.message)
		assert.Zero(t, facts)
	}
}

// Listing moves rows into go-memdb, so mixing it with writes covers both places where a row can be.
func TestTheViewAgreesWithAPlainMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		view, model := knowledge.NewView(), map[string]knowledge.TaskFact{}
		name, host := rapid.SampledFrom([]string{"a", "ab", "a\x00", "b"}), rapid.SampledFrom([]string{"h1", "h2"})
		apply := func(fact knowledge.TaskFact) {
			view.Apply(knowledge.Record{Body: &knowledge.Facts{Tasks: []knowledge.TaskFact{fact}}})
		}
		t.Repeat(map[string]func(*rapid.T){
			"run": func(t *rapid.T) {
				fact := knowledge.TaskFact{Name: name.Draw(t, "task"), State: knowledge.TaskRunning, Host: host.Draw(t, "host")}
				fact.Reservation.Memory = knowledge.Megabytes(rapid.IntRange(1, 9).Draw(t, "memory"))
				apply(fact)
				model[fact.Name] = fact
			},
			"finish": func(t *rapid.T) {
				fact := knowledge.TaskFact{Name: name.Draw(t, "task"), State: knowledge.TaskFinished}
				apply(fact)
				delete(model, fact.Name)
				assert.Nil(t, view.Task(fact.Name))
			},
			"list": func(t *rapid.T) {
				var names []string
				for task := range view.Tasks() {
					names = append(names, task.Name)
				}
				assert.Equal(t, slices.Sorted(maps.Keys(model)), names)
			},
			"": func(t *rapid.T) {
				var onFirst knowledge.Occupancy
				for _, fact := range model {
					assert.Equal(t, fact.Host, view.Task(fact.Name).Host)
					if fact.Host == "h1" {
						onFirst.Tasks, onFirst.Memory = onFirst.Tasks+1, onFirst.Memory+fact.Reservation.Memory
					}
				}
				assert.Equal(t, onFirst, view.Occupancy("h1"))
			},
		})
	})
}

func TestAnIDDependsOnEveryPart(t *testing.T) {
	ids := map[knowledge.ID]bool{
		knowledge.DeriveID(knowledge.KindPlan, "c", "r", "s", now, 0):        true,
		knowledge.DeriveID(knowledge.KindAction, "c", "r", "s", now, 0):      true,
		knowledge.DeriveID(knowledge.KindPlan, "cr", "", "s", now, 0):        true,
		knowledge.DeriveID(knowledge.KindPlan, "c", "", "rs", now, 0):        true,
		knowledge.DeriveID(knowledge.KindPlan, "c", "r", "s", now.Add(1), 0): true,
		knowledge.DeriveID(knowledge.KindPlan, "c", "r", "s", now, 1):        true,
	}
	assert.Len(t, ids, 6)
}

func FuzzData(f *testing.F) {
	f.Add(`{"a":1.5,"b":"x","c":[1,{}],"d":null,"e":true}`)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second knowledge.Data
		if json.Unmarshal([]byte(text), &first) != nil {
			return
		}
		written, err := first.MarshalJSON()
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(written, &second))
		assert.Equal(t, first, second)
	})
}

func BenchmarkSymptomComesAndGoes(b *testing.B) {
	view := knowledge.NewView()
	for i := 0; b.Loop(); i++ {
		for _, state := range []knowledge.State{knowledge.Firing, knowledge.Inactive} {
			view.Apply(knowledge.Record{Body: &knowledge.Symptom{Header: knowledge.Header{Name: "r", Subject: fmt.Sprint(i % 1000), State: state}}})
		}
	}
}
