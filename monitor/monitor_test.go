package monitor_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

func TestForStartsAgainAfterRecovery(t *testing.T) {
	r := newRig(t, symptomRules("name: hot, when: data.value > 90, for: 60s"))
	for at := 0; at <= 300; at += 10 {
		if at >= 110 && at < 200 {
			r.send(at, cpu("n1", 20))
		} else {
			r.send(at, cpu("n1", 95))
		}
	}
	assert.Equal(t, []string{"0 hot n1 pending", "60 hot n1 firing", "110 hot n1 inactive", "200 hot n1 pending", "260 hot n1 firing"}, r.story)
}

func TestOneEventFiresEveryRuleThatItMeets(t *testing.T) {
	r := newRig(t, symptomRules("name: a, when: data.value > 70", "name: b, when: data.value > 80", "name: c, when: data.value > 90"))
	r.send(0, cpu("n1", 95))
	require.Equal(t, []string{"0 a n1 firing", "0 b n1 firing", "0 c n1 firing"}, r.story)
	for _, symptom := range r.symptoms {
		assert.Equal(t, knowledge.EventID(1), symptom.Cause)
	}
}

func TestWindowForgetsOldSamples(t *testing.T) {
	r := newRig(t, symptomRules(`name: low, when: 'avg(data.value, "60s") < 50 && count(data.value, "60s") > 0'`))
	r.send(0, cpu("n1", 100))
	r.send(50, cpu("n1", 20))
	r.send(70, cpu("n1", 40))
	require.Equal(t, []string{"70 low n1 firing"}, r.story)
	assert.Equal(t, `avg(data.value, "60s")=30 count(data.value, "60s")=2`, r.symptoms[0].Values.String())
}

func TestClearIsHysteresis(t *testing.T) {
	r := newRig(t, symptomRules("name: hot, when: data.value > 90, clear: data.value < 50"))
	for i, value := range []float64{95, 70, 95, 40, 70} {
		r.send(i, cpu("n1", value))
	}
	assert.Equal(t, []string{"0 hot n1 firing", "3 hot n1 inactive"}, r.story)
}

func TestStaleIsNotRecovery(t *testing.T) {
	r := newRig(t, symptomRules(`name: hot, when: 'max(data.value, "1h") > 90 && data.value > 0', for: 90s, stale_after: 1m`))
	r.send(0, cpu("n1", 95))
	r.send(30, blank("n1"))
	r.step(60, &knowledge.Tick{})
	r.send(60, cpu("n1", 95)) // exactly at the deadline
	r.send(100, blank("n1"))
	r.send(200, cpu("n1", 95))
	r.step(260, &knowledge.Tick{Final: true})
	r.send(300, cpu("n1", 0))
	assert.Equal(t, []string{"0 hot n1 pending", "120 hot n1 stale", "200 hot n1 pending", "260 hot n1 stale", "300 hot n1 inactive"}, r.story)
	assert.Equal(t, []monitor.RuleCounts{{Kind: "symptom", Name: "hot", Place: "test.yaml:3", Unknown: 2,
		Missing: `max(data.value, "1h"), data.value`, Gaps: 1}}, r.Counts().Rules)
}

func TestAbsentWatchesKnownSubjects(t *testing.T) {
	r := newRig(t, symptomRules("name: silent, absent: 20s"))
	r.send(0, cpu("n1", 7), blank("n2"))
	r.send(20, cpu("n2", 1))
	due, _ := r.Due()
	assert.Equal(t, second(20), due)
	r.send(35, cpu("n1", 1))
	assert.Equal(t, []string{"20 silent n1 firing", "35 silent n1 inactive"}, r.story)
	assert.Equal(t, "value=7", r.symptoms[0].Data.String())
}

func TestDroppedEventsAreCounted(t *testing.T) {
	r := newRig(t, symptomRules("name: hot, when: data.value > 90", `name: broken, when: 'int(subject) > 1'`))
	first, elsewhere, late := cpu("n1", 95), cpu("n2", 95), cpu("n3", 95)
	first.ID, elsewhere.ID, elsewhere.Source, late.Time = "7", "7", "other", second(-1000)
	wrong := knowledge.Event{Type: "cpu", Subject: "n4", Data: knowledge.Data{{Name: "value", Value: knowledge.String("95")}}}
	impossible := knowledge.LoadFact{Host: "n5", Percent: -1}.Event(start)
	r.send(0, first, first, elsewhere, late, wrong, impossible, knowledge.Event{Type: "disk", Subject: "n1"})

	assert.Equal(t, []string{"0 hot n1 firing", "0 hot n2 firing"}, r.story)
	counts := r.Counts()
	assert.EqualValues(t, 2, counts.Accepted)
	assert.Equal(t, []monitor.Drop{
		{Reason: monitor.Duplicate, Name: "cpu", Events: 1},
		{Reason: monitor.Malformed, Name: "cpu", Events: 1},
		{Reason: monitor.Malformed, Name: knowledge.EventLoad, Events: 1},
		{Reason: monitor.Late, Name: "cpu", Events: 1},
		{Reason: monitor.Undeclared, Name: "disk", Events: 1},
	}, counts.Dropped)
	require.Len(t, counts.Rules, 1)
	assert.EqualValues(t, 2, counts.Rules[0].Errors)
	assert.Contains(t, counts.Rules[0].FirstError, "int(n1)")
	assert.ErrorContains(t, monitor.Check(ruleSet(t, declarations), wrong), `data.value is declared as a number, but "95" is a string`)
}

func TestRulesSeeTheFactsOfTheirOwnBatch(t *testing.T) {
	r := newRig(t, declarations+`symptoms: [{name: busy, on: mapek.load, when: 'labels.rack == "r1" && host.tasks == 1'}]`)
	r.send(0,
		knowledge.HostFact{Name: "h1", State: knowledge.HostOn, Labels: map[string]string{"rack": "r1"}}.Event(start),
		knowledge.TaskFact{Name: "t1", State: knowledge.TaskRunning, Host: "h1"}.Event(start),
		knowledge.LoadFact{Host: "h1", Percent: 40}.Event(start))
	assert.Equal(t, []string{"0 busy h1 firing"}, r.story)
	load, _ := r.view.Load("h1")
	assert.Equal(t, 40.0, load.Percent)
}

func TestRulesSeeTheLoadsOfTheirOwnBatch(t *testing.T) {
	r := newRig(t, symptomRules("name: idle, when: host.load < 5"))
	r.send(0,
		knowledge.HostFact{Name: "h1", State: knowledge.HostOn}.Event(start),
		knowledge.LoadFact{Host: "h1", Percent: 1}.Event(start))
	r.send(10, knowledge.LoadFact{Host: "h1", Percent: 90}.Event(second(10)), cpu("h1", 1))
	assert.Empty(t, r.story)
	r.send(20, knowledge.LoadFact{Host: "h1", Percent: 1}.Event(second(20)), cpu("h1", 1))
	assert.Equal(t, []string{"20 idle h1 firing"}, r.story)
}

func TestReloadKeepsWhatDidNotChange(t *testing.T) {
	const kept = `name: kept, when: 'avg(data.value, "1h") > 50', for: 20s`
	r := newRig(t, symptomRules("name: changed, when: data.value > 90", kept))
	r.send(0, cpu("n1", 100))
	r.step(10, ruleSet(t, symptomRules(kept, `name: changed, when: 'max(data.value, "1h") > 90'`)).Record())
	r.send(20, cpu("n1", 10))
	assert.Equal(t, []string{
		"0 changed n1 firing", "0 kept n1 pending", "10 changed n1 inactive", "20 kept n1 firing", "20 changed n1 firing",
	}, r.story)
}

func TestBatchesAndTicksChangeNothing(t *testing.T) {
	text := symptomRules("name: a, when: data.value > 5, for: 3s, stale_after: 4s", "name: b, absent: 4s",
		`name: c, when: 'avg(data.value, "5s") > 5', clear: data.value < 2, stale_after: 6s`)
	rapid.Check(t, func(t *rapid.T) {
		single, batched := newRig(t, text), newRig(t, text)
		for at := range 40 {
			var batch []knowledge.Event
			for range rapid.IntRange(0, 3).Draw(t, "events") {
				event := cpu(rapid.SampledFrom([]string{"x", "y", "z"}).Draw(t, "subject"), float64(rapid.IntRange(0, 10).Draw(t, "value")))
				batch = append(batch, event)
				single.send(at, event)
			}
			batched.step(at, &knowledge.Tick{})
			batched.send(at, batch...)
			batched.step(at, &knowledge.Tick{Final: true})
		}
		single.step(39, &knowledge.Tick{Final: true})
		require.Equal(t, single.story, batched.story)
		require.Equal(t, single.symptoms, batched.symptoms)
	})
}

func manyRules(n int) string {
	symptoms := []string{`name: window, when: 'avg(data.value, "1m") > 200'`}
	for i := range n {
		symptoms = append(symptoms, fmt.Sprintf("name: r%d, when: data.value > 95.%d && data.other > 92", i, i))
	}
	return symptomRules(symptoms...)
}

func TestAnEventThatChangesNothingAllocatesNothing(t *testing.T) {
	r, event := newRig(t, manyRules(100)), cpu("n1", 96)
	event.Data = append(event.Data, knowledge.Field{Name: "other", Value: knowledge.Number(1)})
	in, at := knowledge.Record{Body: &knowledge.Events{Batch: []knowledge.Event{event}}}, 0
	steps := func() {
		for range 500 {
			at, in.Time = at+1, second(at)
			if err := r.Step(in, r.out); err != nil {
				t.Fatal(err)
			}
		}
	}
	// The count is the whole process's, so a stray allocation of the runtime must round away.
	assert.Zero(t, testing.AllocsPerRun(10, steps))
}

func BenchmarkHundredRules(b *testing.B) {
	r, chance := newRig(b, manyRules(100)), rand.New(rand.NewPCG(1, 1))
	events := make([]knowledge.Event, 10_000)
	for i := range events {
		events[i] = cpu(fmt.Sprint("h", i%1000), 100*chance.Float64())
		events[i].Data = append(events[i].Data, knowledge.Field{Name: "other", Value: knowledge.Number(90)})
	}
	batch := new(knowledge.Events)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		batch.Batch = events[i%len(events):][:1]
		if err := r.Step(knowledge.Record{Time: second(i / 100), Body: batch}, r.out); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnOutageIsNeitherSilenceNorEvidence(t *testing.T) {
	r := newRig(t, symptomRules("name: hot, when: data.value > 90, for: 30s, stale_after: 1m", "name: silent, absent: 50s"))
	r.send(0, cpu("n1", 95), cpu("n2", 1))
	r.step(1010, &knowledge.Tick{Gap: 1000})
	r.send(1020, cpu("n1", 95))
	r.send(1060, cpu("n1", 95))
	assert.Equal(t, []string{"0 hot n1 pending", "1050 silent n2 firing", "1060 hot n1 firing"}, r.story)
}

func TestAnEditedAbsentStillMissesASubjectThatIsDead(t *testing.T) {
	r := newRig(t, symptomRules("name: silent, absent: 1m"))
	r.send(0, blank("h1"))
	r.step(30, ruleSet(t, symptomRules("name: silent, absent: 2m")).Record())
	r.step(600, &knowledge.Tick{})
	assert.Equal(t, []string{"150 silent h1 firing"}, r.story)
}

func TestACountersLateSampleIsNoRestart(t *testing.T) {
	r := newRig(t, `
events: {cpu: {value: counter}}
symptoms: [{name: jumped, on: cpu, when: 'increase(data.value, "1m") > 100'}]`)
	for arrival, stamp := range []int{0, 10, 30, 20, 40} {
		event := cpu("h1", float64(1000+stamp))
		event.Time = second(stamp)
		r.send(40+arrival, event)
	}
	assert.Empty(t, r.story)
}

func TestARuleSeesTheSymptomThatAnEarlierOneHasJustFired(t *testing.T) {
	r := newRig(t, symptomRules(
		`name: high, when: data.value > 90`,
		`name: direct, when: 'firing("high")'`,
		`name: named, let: {after: 'firing("high")'}, when: vars.after`,
	))
	r.send(0, cpu("h1", 95))
	assert.Equal(t, []string{"0 high h1 firing", "0 direct h1 firing", "0 named h1 firing"}, r.story)
}
