package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/bus/retrace"
	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/loop"
	"github.com/mapek-project/mapek/rules"
)

const storyRules = `events: {heat: {value: number}, fan: {value: number}, door: {value: number}, pad: {text: string}}
symptoms:
  - {name: hot, on: heat, when: data.value > 50, for: 4m, stale_after: 5m}
  - {name: warm, on: heat, when: 'avg(data.value, "8m") > 60'}
  - {name: mute, on: heat, absent: 7m}
  - {name: slow, on: fan, when: data.value < 50}
  - {name: open, on: door, when: data.value > 90, one_off: true}
requests:
  - {name: cool, on: hot, when: data.value > 70}
  - {name: look, on: mute, wait: 3m}
  - {name: mend, on: warm, together: [slow]}
  - {name: shut, on: open}
plans:
  - {name: urgently, on: cool, when: data.value > 90, steps: [{do: notify, with: {text: now}}]}
  - {name: calmly, on: cool, when: data.value > 80, steps: [{do: notify, with: {text: soon}}]}
  - {name: look, on: look, steps: [{do: notify, with: {text: look}}]}
  - {name: mend, on: mend, when: data.value > 60, steps: [{do: notify, with: {text: mend}}]}
`

var storySubjects = []string{"h1", "h2", `h"3<`, "quiet", "nobody"}

// story is a loop on a clock of its own, whose log has many snapshots.
type story struct {
	rig
	start   time.Time
	minutes atomic.Int64
}

func (s *story) now() time.Time { return s.start.Add(time.Duration(s.minutes.Load()) * time.Minute) }

func parseRules(t testing.TB, text string) *rules.Set {
	t.Helper()
	set, err := rules.Parse(knowledge.RuleFile{Name: "story.yaml", Text: text})
	require.NoError(t, err)
	return set
}

func newStory(t testing.TB, mode knowledge.Mode, options loop.LiveOptions) *story {
	t.Helper()
	s := &story{start: time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)}
	options.Clock = s.now
	s.rig = start(t, mode, accept, options)
	require.NoError(t, s.live.Reload(t.Context(), parseRules(t, storyRules)))
	return s
}

func reading(kind, subject string, value int) knowledge.Event {
	data := knowledge.Data{{Name: "value", Value: knowledge.Number(float64(value))}}
	return knowledge.Event{Type: kind, Subject: subject, Data: data}
}

// minute sends some events a minute after the last, with padding that brings the next snapshot nearer.
func (s *story) minute(batch ...knowledge.Event) {
	s.t.Helper()
	s.minutes.Add(1)
	padding := knowledge.Data{{Name: "text", Value: knowledge.String(strings.Repeat("a", 50<<10))}}
	s.send(append(batch, knowledge.Event{Type: "pad", Subject: "pad", Data: padding})...)
	for range 2 {
		require.NoError(s.t, s.live.Tick(s.t.Context()))
		require.NoError(s.t, s.live.Settle(s.t.Context()))
	}
}

func (s *story) unfold(random *rand.Rand, minutes int) {
	s.t.Helper()
	s.minute(reading("fan", "quiet", 10), reading("door", "quiet", 20), reading("door", "h1", 95))
	silent := map[string]bool{}
	for range minutes {
		var batch []knowledge.Event
		for _, subject := range storySubjects[:3] {
			silent[subject] = silent[subject] != (random.IntN(12) == 0)
			if !silent[subject] {
				batch = append(batch, reading("heat", subject, 40+random.IntN(60)))
			}
			if random.IntN(15) == 0 {
				batch = append(batch, reading("fan", subject, random.IntN(100)))
			}
		}
		s.minute(batch...)
	}
}

// wholeLog is what [loop.Verify] hears in a recording: decisions and verdicts, in order.
type wholeLog []any

func (s *story) readWhole() (log wholeLog) {
	s.t.Helper()
	var recording bytes.Buffer
	require.NoError(s.t, s.live.Export(s.t.Context(), &recording))
	_, err := loop.Verify(s.t.Context(), loop.Options{
		OnVerdict: func(verdict knowledge.Verdict) { log = append(log, verdict) },
		OnRecord: func(record knowledge.Record) error {
			if decision, ok := record.Entry(); ok {
				log = append(log, decision)
			}
			return nil
		},
	}, &recording)
	require.NoError(s.t, err)
	return log
}

// source leaves out what the monitor made of the events outside a period. A zero end is that of the log.
func (w wholeLog) source(period explain.Period) explain.Source {
	return func(until time.Time, listener explain.Listener) error {
		upTo := func(at, end time.Time) bool { return end.IsZero() || !at.After(end) }
		for _, item := range w {
			switch item := item.(type) {
			case knowledge.Decision:
				if upTo(item.Time, until) {
					listener.Decision(item)
				}
			case knowledge.Verdict:
				ofEvent := item.Kind == knowledge.KindEvents || item.Kind == knowledge.KindSymptom
				inPeriod := item.Time.After(period.From) && upTo(item.Time, period.To)
				if listener.Verdict != nil && upTo(item.Time, until) && (inPeriod || !ofEvent) {
					listener.Verdict(item, events.Place{})
				}
			}
		}
		return nil
	}
}

func (w wholeLog) ids() (ids []string) {
	for _, item := range w {
		if decision, ok := item.(knowledge.Decision); ok && !slices.Contains(ids, string(decision.ID)) {
			ids = append(ids, string(decision.ID))
		}
	}
	return ids
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.MarshalIndent(value, "", " ")
	require.NoError(t, err)
	return string(text)
}

var (
	boundless = effort{stepped: math.MaxInt, searched: math.MaxInt, revisited: math.MaxInt, skimmed: math.MaxInt}
	// slight steps about two stretches of a story.
	slight = effort{stepped: 400 << 10, searched: math.MaxInt, revisited: math.MaxInt, skimmed: math.MaxInt}
)

func TestAnswersAreThoseOfTheWholeLog(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			s := newStory(t, knowledge.ModeObserve, loop.LiveOptions{Retention: loop.Retention{LogBytes: 1 << 20}})
			s.unfold(random, 70)
			inForce, err := s.rules()
			require.NoError(t, err)
			whole := s.readWhole()
			s.checkChains(t, whole, inForce, random)
			for _, subject := range storySubjects {
				for _, at := range []time.Time{{}, s.start.Add(time.Duration(random.IntN(70)) * time.Minute)} {
					s.checkSubject(t, whole, inForce, explain.Question{Subject: subject, At: at})
				}
			}
		})
	}
}

func (s *story) checkChains(t *testing.T, whole wholeLog, inForce *program.Program, random *rand.Rand) {
	t.Helper()
	ids := whole.ids()
	require.Greater(t, len(ids), 50)
	random.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for i, id := range ids[:40] {
		want, err := explain.Chain(whole.source(explain.Period{}), inForce, id)
		require.NoError(t, err)
		s.effort = []effort{boundless, {}}[i%2]
		got, err := s.Decision(t.Context(), id[:8])
		require.NoError(t, err)
		if got.Caveat != "" {
			require.NotEqual(t, boundless, s.effort, got.Caveat)
			all, err := s.DecisionWithAllEvents(t.Context(), id)
			require.NoError(t, err)
			require.Equal(t, asJSON(t, want), asJSON(t, all.Chain))
			for j := range min(len(want), len(got.Chain)) {
				got.Chain[j].Events, got.Chain[j].Omitted = want[j].Events, want[j].Omitted
			}
		}
		require.Equal(t, asJSON(t, want), asJSON(t, got.Chain))
	}
}

func (s *story) checkSubject(t *testing.T, whole wholeLog, inForce *program.Program, question explain.Question) {
	t.Helper()
	ask := func(limit effort, all bool) *Inquiry {
		s.effort, question.All = limit, all
		inquiry, err := s.Subject(t.Context(), question)
		require.NoError(t, err)
		return inquiry
	}
	over := func(period explain.Period, since time.Time) []explain.Answer {
		limited := question
		limited.EventsSince = since
		answers, err := explain.Subject(whole.source(period), inForce, limited)
		require.NoError(t, err)
		return answers
	}
	want := over(explain.Period{}, time.Time{})
	for _, unbounded := range []*Inquiry{ask(boundless, false), ask(slight, true)} {
		require.Equal(t, asJSON(t, want), asJSON(t, unbounded.Rules), question)
		require.Empty(t, unbounded.Caveat)
	}

	got := ask(slight, false)
	require.Len(t, got.Rules, len(want))
	require.True(t, !got.EventsSince.IsZero() || !question.At.IsZero(), "the story is too short to be cut")
	for i, answer := range got.Rules {
		period := answer.Period
		if period == (explain.Period{}) {
			period.From = got.EventsSince
		}
		answer.Period = explain.Period{}
		require.Equal(t, asJSON(t, over(period, got.EventsSince)[i]), asJSON(t, answer), question)
		require.Equal(t, want[i].SawNoEvents(), answer.SawNoEvents(), "%v: %s", question, answer.Name)
	}

	for i, answer := range ask(effort{stepped: 1}, false).Rules {
		require.Equal(t, want[i].State, answer.State, "%v: %s", question, answer.Name)
	}
}

func TestAQuietSubjectIsNotSaidToHaveHadNoEvent(t *testing.T) {
	s := newStory(t, knowledge.ModeObserve, loop.LiveOptions{Retention: loop.Retention{LogBytes: 1 << 20}})
	s.minute(reading("fan", "quiet", 10))
	for range 20 {
		s.minute()
	}
	ask := func(limit effort) string {
		s.effort = limit
		inquiry, err := s.Subject(t.Context(), explain.Question{Subject: "quiet", Rule: "slow"})
		require.NoError(t, err)
		return text(t, inquiry)
	}
	assert.Regexp(t, `stale\n  these findings are of its events up to .*\n  it fired 1 time`, ask(slight))
	assert.Regexp(t, `(?s)stale\n  it went stale.*no event of type "fan" has been about "quiet" since 2026.*`+
		`note: events are counted from 2026\S+ on; .*--all`, ask(effort{stepped: 1}))
}

func TestAPlanKeepsTheConditionThatItsRuleHasSinceLost(t *testing.T) {
	s := newStory(t, knowledge.ModeObserve, loop.LiveOptions{})
	s.minute(reading("heat", "h1", 99), reading("fan", "h1", 1))
	plan := s.await(func(status *Status) bool { return len(status.Latest) == 1 }).Latest[0].Cause
	edited := strings.Replace(storyRules, "on: mend, when: data.value > 60,", "on: mend,", 1)
	require.NoError(t, s.live.Reload(t.Context(), parseRules(t, edited)))
	s.minute()
	account, err := s.Decision(t.Context(), string(plan))
	require.NoError(t, err)
	assert.Equal(t, "data.value > 60", account.Chain[0].Condition)
}

func TestANewRuleMayReadTheSymptomsOfOtherSubjects(t *testing.T) {
	s := newStory(t, knowledge.ModeObserve, loop.LiveOptions{})
	s.minute(reading("heat", "h2", 99))
	const along = `  - {name: along, on: door, when: 'firing("warm", "h2") && data.value > 50'}` + "\nrequests:"
	require.NoError(t, s.live.Reload(t.Context(), parseRules(t, strings.Replace(storyRules, "requests:", along, 1))))
	s.minute(reading("door", "h1", 10))
	inquiry, err := s.Subject(t.Context(), explain.Question{Subject: "h1", Rule: "along"})
	require.NoError(t, err)
	assert.Contains(t, text(t, inquiry), `firing("warm", "h2") = true`)
	assert.Empty(t, inquiry.Caveat)
}

// BenchmarkExplain asks about the first decision and about a subject, in a short log and in a long one.
func BenchmarkExplain(b *testing.B) {
	const hosts = 1000
	for _, minutes := range []int{150, 1500} {
		s := newStory(b, knowledge.ModeObserve, loop.LiveOptions{DataDir: b.TempDir()})
		random := rand.New(rand.NewPCG(1, 0))
		for range minutes {
			batch := make([]knowledge.Event, hosts)
			for i := range batch {
				batch[i] = reading("heat", fmt.Sprint("h", i), random.IntN(52))
			}
			s.minutes.Add(1)
			s.send(batch...)
		}
		require.NoError(b, retrace.Of(s.live).Log.IndexArchive(b.Context()))
		var first knowledge.Decision
		for record, err := range s.live.Decisions(b.Context(), 0) {
			require.NoError(b, err)
			first, _ = record.Decision()
			break
		}
		b.Run(fmt.Sprintf("decision/events=%d", minutes*hosts), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := s.Decision(b.Context(), string(first.ID[:8]))
				require.NoError(b, err)
			}
		})
		b.Run(fmt.Sprintf("subject/events=%d", minutes*hosts), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := s.Subject(b.Context(), explain.Question{Subject: "h7"})
				require.NoError(b, err)
			}
		})
	}
}

// BenchmarkExplainWithWindows asks a loop whose monitor holds a million samples, from 5,000 hosts in half an hour.
func BenchmarkExplainWithWindows(b *testing.B) {
	const hosts, rounds, samplesPerRound = 5000, 50, 6
	s := newStory(b, knowledge.ModeObserve, loop.LiveOptions{DataDir: b.TempDir()})
	text := strings.Replace(storyRules, `avg(data.value, "8m") > 60`, `avg(data.value, "33m") > 40`, 1)
	require.NoError(b, s.live.Reload(b.Context(), parseRules(b, text)))
	random := rand.New(rand.NewPCG(1, 0))
	s.send(reading("fan", "quiet", 60))
	for round := range rounds {
		s.minutes.Add(1)
		for range samplesPerRound {
			batch := make([]knowledge.Event, hosts)
			for i := range batch {
				batch[i] = reading("heat", fmt.Sprint("h", i), 0)
				batch[i].Data[0].Value = knowledge.Number(float64(random.IntN(4000)) / 100)
			}
			batch[0] = reading("heat", "h0", 20+2*round) // its average passes 40 after 21 rounds
			s.send(batch...)
		}
	}
	require.NoError(b, retrace.Of(s.live).Log.IndexArchive(b.Context()))
	var warm knowledge.Decision
	for record, err := range s.live.Decisions(b.Context(), 0) {
		require.NoError(b, err)
		warm, _ = record.Decision()
		if warm.Name == "warm" {
			break
		}
	}
	b.Run("decision", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := s.Decision(b.Context(), string(warm.ID))
			require.NoError(b, err)
		}
	})
	for _, subject := range []string{"h7", "quiet"} {
		b.Run("subject="+subject, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := s.Subject(b.Context(), explain.Question{Subject: subject})
				require.NoError(b, err)
			}
		})
	}
}
