package knowledge

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestTasksKeepTheirOwnTraitsAndThePoolKeepsNoOthers(t *testing.T) {
	// The last two have the same key in the pool.
	labelSets := []map[string]string{{}, {LabelApart: "a"}, {LabelPinned: "why"}, {"ab": "c"}, {"a": "bc"}}
	amounts := []Amounts{nil, {{"cpu", 1}}, {{"cpu", 2}}}
	rapid.Check(t, func(t *rapid.T) {
		view, reported := NewView(), map[string]TaskFact{}
		for range 30 {
			fact := TaskFact{
				Name:   rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name"),
				State:  rapid.SampledFrom([]TaskState{TaskWaiting, TaskFinished}).Draw(t, "state"),
				Labels: rapid.SampledFrom(labelSets).Draw(t, "labels"),
				Uses:   append(Amounts{}, rapid.SampledFrom(amounts).Draw(t, "uses")...),
			}
			reported[fact.Name] = fact
			view.Apply(Record{Body: &Facts{Tasks: []TaskFact{fact}}})
			if rapid.Bool().Draw(t, "restart") {
				snapshot, err := view.Snapshot()
				require.NoError(t, err)
				require.NoError(t, view.Restore(snapshot))
			}

			inUse := map[*traits]bool{}
			for task := range view.Tasks() {
				want := reported[task.Name]
				require.Equal(t, want.Labels, task.Labels)
				require.ElementsMatch(t, want.Uses, task.Uses)
				require.Equal(t, ConstraintsOf(want.Labels, want.Uses), task.Constraints())
				inUse[task.traits] = true
			}
			for _, pooled := range view.taskPool.traits.byKey {
				require.True(t, inUse[pooled])
			}
		}
	})
}

func TestReplicasShareTheirTraits(t *testing.T) {
	view := NewView()
	for _, name := range []string{"a", "b"} {
		fact := TaskFact{Name: name, State: TaskWaiting, Labels: map[string]string{LabelService: "web"}}
		view.Apply(Record{Body: &Facts{Tasks: []TaskFact{fact}}})
	}
	assert.Same(t, view.Task("a").Constraints(), view.Task("b").Constraints())
}

func TestViewsOfAPoolSayWhatTheyWouldAloneHoweverFarOneLags(t *testing.T) {
	facts := rapid.Custom(func(t *rapid.T) Record {
		return Record{Body: &Facts{Tasks: []TaskFact{{
			Name:   rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"),
			State:  rapid.SampledFrom([]TaskState{TaskRunning, TaskFinished}).Draw(t, "state"),
			Host:   rapid.SampledFrom([]string{"h1", "h2"}).Draw(t, "host"),
			Labels: rapid.SampledFrom([]map[string]string{nil, {}, {LabelApart: "x"}}).Draw(t, "labels"),
		}}}}
	})
	rapid.Check(t, func(t *rapid.T) {
		log, pool := rapid.SliceOfN(facts, 20, 20).Draw(t, "log"), new(TaskPool)
		pooled, alone := []*View{pool.NewView(), pool.NewView()}, []*View{NewView(), NewView()}
		read := make([]int, 2)
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, 1), 20, 20).Draw(t, "turns") {
			pooled[i].Apply(log[read[i]])
			alone[i].Apply(log[read[i]])
			read[i]++
			for j := range pooled {
				got, err := pooled[j].Snapshot()
				require.NoError(t, err)
				want, err := alone[j].Snapshot()
				require.NoError(t, err)
				require.Equal(t, string(want), string(got))
			}
		}
	})
}

func TestViewsOfAPoolShareARowAndThePoolForgetsIt(t *testing.T) {
	var pool TaskPool
	first, second, restored := pool.NewView(), pool.NewView(), pool.NewView()
	report := func(state TaskState) {
		for _, view := range []*View{first, second} {
			fact := TaskFact{Name: "a", State: state, Labels: map[string]string{LabelService: "web"}}
			view.Apply(Record{Body: &Facts{Tasks: []TaskFact{fact}}})
		}
	}
	report(TaskWaiting)
	snapshot, err := first.Snapshot()
	require.NoError(t, err)
	require.NoError(t, restored.Restore(snapshot))
	assert.Same(t, first.Task("a"), second.Task("a"))
	assert.Same(t, first.Task("a"), restored.Task("a"))

	report(TaskFinished)
	assert.Empty(t, pool.latest)
	assert.Empty(t, pool.traits.byKey)
}
