package monitor_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

const diskRules = `
events:
  avail: {value: number, mount: key}
  size: {value: number, mount: key}
symptoms:
  - name: full
    on: avail
    let: {free: data.value / latest.size.value}
    when: vars.free < 0.1
    stale_after: 100s
`

// eventWith returns an event about h1, whose data is written as JSON.
func eventWith(eventType, data string, args ...any) knowledge.Event {
	event := knowledge.Event{Type: eventType, Subject: "h1"}
	if err := event.Data.UnmarshalJSON(fmt.Appendf(nil, data, args...)); err != nil {
		panic(err)
	}
	return event
}

func disk(eventType, mount string, value int) knowledge.Event {
	return eventWith(eventType, `{"value": %d, "mount": %q}`, value, mount)
}

func sentAt(at int, event knowledge.Event) knowledge.Event {
	event.Time = second(at)
	return event
}

func (r *rig) tick(at int) { r.step(at, &knowledge.Tick{}) }

// restart replaces the monitor by one that is restored from its snapshot.
func (r *rig) restart() {
	snapshot, err := r.Snapshot()
	require.NoError(r.t, err)
	r.Monitor = monitor.New(r.view, ruleSet(r.t, declarations))
	require.NoError(r.t, r.Restore(snapshot))
}

func (r *rig) reload(at int, text string) { r.step(at, ruleSet(r.t, text).Record()) }

// In each round every disk has a new size, so a mix of two rounds gives a wrong share.
func TestLatestGivesEachInstantItsOwnValuesInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := newRig(t, diskRules)
		delayed := rapid.Bool().Draw(t, "delayed")
		want, firing := map[string][]string{}, map[string]bool{}
		for round := range 6 {
			var events []knowledge.Event
			for _, mount := range []string{"/", "/var"} {
				size := rapid.SampledFrom([]int{100, 10_000}).Draw(t, "size")
				percent := rapid.SampledFrom([]int{5, 50}).Draw(t, "percent")
				events = append(events, disk("size", mount, size), disk("avail", mount, size*percent/100))
				if full := percent < 10; full != firing[mount] {
					firing[mount] = full
					want[mount] = append(want[mount], fmt.Sprint(full, float64(percent)/100))
				}
			}
			for i, event := range rapid.Permutation(events).Draw(t, "order") {
				at := round * 10
				if delayed {
					at += 1 + i/2
					r.tick(at)
				}
				r.send(at, sentAt(round*10, event))
				if rapid.IntRange(0, 9).Draw(t, "restart") == 0 {
					r.restart()
				}
			}
		}
		r.tick(52)
		got := map[string][]string{}
		for _, s := range r.symptoms {
			mount := s.Series.Get("mount")
			free, _ := s.Values.Get("vars.free").Number()
			got[mount] = append(got[mount], fmt.Sprint(s.State == knowledge.Firing, free))
		}
		assert.Equal(t, want, got)
	})
}

func TestOneBatchMayHoldSeveralInstants(t *testing.T) {
	r := newRig(t, diskRules)
	r.send(30,
		sentAt(0, disk("avail", "/", 50)), sentAt(0, disk("size", "/", 100)),
		sentAt(10, disk("size", "/", 10_000)), sentAt(10, disk("avail", "/", 5000)),
		sentAt(20, disk("avail", "/", 5)), sentAt(20, disk("size", "/", 100)),
	)
	r.tick(30)
	require.Equal(t, []string{"30 full h1 firing"}, r.story)
	assert.Equal(t, "free=0.05", r.symptoms[0].Vars.String())
}

func TestADelayedEventWaitsOnlyBrieflyForItsInstant(t *testing.T) {
	r := newRig(t, diskRules)
	r.send(1, sentAt(0, disk("size", "/", 100)))
	r.send(11, sentAt(10, disk("avail", "/", 5)))
	due, _ := r.Due()
	assert.Equal(t, second(13), due)
	r.tick(13)
	assert.Equal(t, []string{"13 full h1 firing"}, r.story)
}

func TestLatestIsUnknownOnceItIsStale(t *testing.T) {
	for at, want := range map[int][]string{100: {"100 full h1 firing"}, 101: nil} {
		r := newRig(t, diskRules)
		r.send(0, disk("size", "/", 100))
		r.send(at, disk("avail", "/", 5))
		r.tick(at)
		assert.Equal(t, want, r.story)
	}
}

func TestALaterEventOfTheOtherTypeIsNoEvidence(t *testing.T) {
	r := newRig(t, diskRules)
	r.send(0, disk("avail", "/", 5))
	r.send(1, disk("size", "/", 100))
	r.tick(5)
	assert.Empty(t, r.story)
}

func TestLatestMatchesByTheKeysAndLabelsThatAreShared(t *testing.T) {
	const text = `
events: {a: {mount: key}, b.c: {value: number, mount: key}}
symptoms: [{name: s, on: a, one_off: true, let: {got: latest.b.c.value ?? 0}}]`
	const labelled = `"mapek.labels": "%s"`
	for _, test := range []struct {
		own    string
		others []string
		want   int
	}{
		{`"mount": "/"`, []string{`"mount": "/var"`, `"mount": "/"`, ``}, 2},
		{`"mount": "/"`, []string{`"mount": "/var"`, ``}, 0},
		{`"cpu": "1", "mode": "idle", ` + fmt.Sprintf(labelled, "cpu,mode"), []string{
			`"cpu": "0", ` + fmt.Sprintf(labelled, "cpu"), `"cpu": "1", ` + fmt.Sprintf(labelled, "cpu"),
			`"cpu": "2", ` + fmt.Sprintf(labelled, "cpu"),
		}, 2},
		{`"cpu": "1", ` + fmt.Sprintf(labelled, "cpu"), []string{``}, 1},
		{``, []string{`"x": "b", ` + fmt.Sprintf(labelled, "x"), `"x": "a", ` + fmt.Sprintf(labelled, "x")}, 2},
		{``, []string{`"x": "a", ` + fmt.Sprintf(labelled, "x"), `"x": "b", ` + fmt.Sprintf(labelled, "x")}, 1},
	} {
		r := newRig(t, text)
		r.send(0, eventWith("a", "{%s}", test.own))
		for i, other := range test.others {
			r.send(0, eventWith("b.c", "{%s}", strings.TrimSuffix(fmt.Sprintf(`"value": %d, %s`, i+1, other), ", ")))
		}
		r.tick(0)
		require.Len(t, r.symptoms, 1)
		assert.Equal(t, fmt.Sprint("got=", test.want), r.symptoms[0].Vars.String(), test)
	}
}

func TestLatestSurvivesAReloadAndMerging(t *testing.T) {
	text := diskRules + "merges: [{name: same, on: size, within: 1h}]\n"
	r := newRig(t, text)
	r.send(0, disk("size", "/", 100))
	r.send(90, disk("size", "/", 100), disk("avail", "/", 50))
	r.reload(90, strings.Replace(text, "0.1", "0.6", 1))
	r.send(150, disk("avail", "/", 50))
	r.tick(150)
	assert.Equal(t, []string{"150 full h1 firing"}, r.story)
}

func TestAMaskWhoseSymptomReadsLatestCanEnd(t *testing.T) {
	r := newRig(t, diskRules+"masks: [{name: hide, on: full}]\n")
	r.send(0, disk("avail", "/", 5), disk("size", "/", 100))
	r.send(10, disk("avail", "/", 5), disk("size", "/", 10))
	r.tick(10)
	assert.Equal(t, []string{"0 full h1 firing", "10 full h1 inactive"}, r.story)
}

func TestARateOfAnotherTypesCounterAllowsForItsRestart(t *testing.T) {
	r := newRig(t, `
events: {errors: {}, requests: {total: counter}}
symptoms: [{name: s, on: errors, one_off: true, let: {rate: 'rate(latest.requests.total, "1m")'}, when: vars.rate > 0}]`)
	r.send(0, eventWith("errors", "{}"), eventWith("requests", `{"total": 500}`))
	r.send(10, eventWith("errors", "{}"), eventWith("requests", `{"total": 20}`))
	r.tick(10)
	require.Len(t, r.symptoms, 1)
	assert.Equal(t, "rate=2", r.symptoms[0].Vars.String())
}

func TestAWindowMayHoldAValueThatReadsAWindow(t *testing.T) {
	r := newRig(t, symptomRules(`name: s, one_off: true, `+
		`let: {mean: 'avg(data.value, "20s")', peak: 'max(vars.mean, "30s")'}`))
	var peaks []string
	for i, value := range []float64{10, 30, 10, 0, 0, 0, 0} {
		r.send(i*10, cpu("h1", value))
		r.restart()
		peaks = append(peaks, r.symptoms[i].Vars.Get("peak").String())
	}
	assert.Equal(t, []string{"10", "20", "20", "20", "20", "5", "0"}, peaks)
}

func TestValuesOfOneNameInTwoRulesDoNotShareAWindow(t *testing.T) {
	const top = `, top: 'max(vars.x, "1m")'}, one_off: true`
	r := newRig(t, symptomRules("name: a, let: {x: data.value"+top, "name: b, let: {x: 2 * data.value"+top))
	r.send(0, cpu("h1", 3))
	assert.Equal(t, "x=3 top=3", r.symptoms[0].Vars.String())
	assert.Equal(t, "x=6 top=6", r.symptoms[1].Vars.String())
}

func TestNestedFieldsAreReadHoweverTheyAreWritten(t *testing.T) {
	const text = `
events: {fs: {disk: {free: number, on.node: key}}, raw: {}}
normalize: [{name: rename, on: raw, type: fs}]
symptoms: [{name: low, on: fs, when: data.disk.free < 5}]`
	for _, data := range []string{
		`{"disk": {"other": [1, {"free": 9}], "free": 1, "on": {"node": 7}}}`,
		`{"disk.free": 1, "disk.on.node": "7", "disk": {"free": 50}}`,
		`{"disk": {"free": 1, "on.node": "7"}}`,
		`{"disk.free": 1, "disk.on": {"node": "7"}}`,
	} {
		for _, eventType := range []string{"fs", "raw"} {
			r := newRig(t, text)
			r.send(0, eventWith(eventType, "%s", data), eventWith(eventType, `{"disk": [1]}`))
			require.Equal(t, []string{"0 low h1 firing"}, r.story, data)
			assert.Equal(t, knowledge.Series("disk.on.node=7"), r.symptoms[0].Series)
		}
	}
	err := monitor.Check(ruleSet(t, text), eventWith("fs", `{"disk": {"free": "much"}}`))
	assert.ErrorContains(t, err, "data.disk.free is declared as a number")
}

// BenchmarkLatest has each of one subject's series read another type's, which has a label more.
func BenchmarkLatest(b *testing.B) {
	const text = `
events: {used: {pod: key, value: number}, limit: {pod: key, resource: key, value: number}}
symptoms: [{name: over, on: used, when: data.value > latest.limit.value}]`
	for _, count := range []int{10, 4000} {
		b.Run(fmt.Sprint(count, "_series"), func(b *testing.B) {
			var events []knowledge.Event
			for n := range count {
				events = append(events, eventWith("used", `{"pod": "p%d", "value": 1}`, n))
			}
			for n := range count {
				events = append(events, eventWith("limit", `{"pod": "p%d", "resource": "cpu", "value": 2}`, n))
			}
			r := newRig(b, text)
			for at := 1; b.Loop(); at += 15 {
				for i := range events {
					events[i].Time = second(at - 1)
				}
				r.send(at, events...)
				r.step(at, &knowledge.Tick{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/event")
		})
	}
}
