package timeline

import (
	"encoding/json"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/monitor"
)

var ten = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// drawDecision fills the fields by reflection, so that one added later is not forgotten.
func drawDecision(t *rapid.T) knowledge.Decision {
	text := rapid.StringMatching(`[a-z"\\\n ]{0,4}`)
	if rapid.Bool().Draw(t, "odd text") {
		text = rapid.OneOf(text, rapid.String(), rapid.SampledFrom([]string{"<", "\b", "\x7f", "\xff", "\u2028", "\x1b[2J"}))
	}
	value := rapid.OneOf(rapid.Map(rapid.Float64(), knowledge.Number), rapid.Map(text, knowledge.String),
		rapid.Map(rapid.Bool(), knowledge.Bool), rapid.SampledFrom([]knowledge.Value{{}, knowledge.JSON("[1, 2]")}))
	data := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) knowledge.Field {
		return knowledge.Field{Name: text.Draw(t, "name"), Value: value.Draw(t, "value")}
	}), 0, 2)
	return rapid.MakeCustom[knowledge.Decision](rapid.MakeConfig{
		Types: map[reflect.Type]*rapid.Generator[any]{
			reflect.TypeFor[time.Time]():             rapid.SampledFrom([]time.Time{ten, ten.Add(time.Millisecond)}).AsAny(),
			reflect.TypeFor[knowledge.Data]():        rapid.Map(data, func(d []knowledge.Field) knowledge.Data { return d }).AsAny(),
			reflect.TypeFor[knowledge.Kind]():        rapid.Just(knowledge.KindPlan).AsAny(),
			reflect.TypeFor[knowledge.State]():       rapid.Just(knowledge.Planned).AsAny(),
			reflect.TypeFor[*knowledge.Prediction](): rapid.Just((*knowledge.Prediction)(nil)).AsAny(),
		},
		Kinds: map[reflect.Kind]*rapid.Generator[any]{reflect.String: text.AsAny()},
	}).Draw(t, "decision")
}

type writer interface {
	Write(knowledge.Decision) error
	Flush() error
}

func written[W writer](t require.TestingT, open func(io.Writer) W, decisions ...knowledge.Decision) string {
	var out strings.Builder
	w := open(&out)
	for _, decision := range decisions {
		require.NoError(t, w.Write(decision))
	}
	require.NoError(t, w.Flush())
	return out.String()
}

func TestJSONIsWhatEncodingJSONGives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		decision := drawDecision(t)
		unpriced, priced := decision, decision
		unpriced.Strategy, priced.Prediction = "", &knowledge.Prediction{Horizon: 60}
		unpriced.Choice = nil
		var want strings.Builder
		for _, d := range []knowledge.Decision{unpriced, decision, priced} {
			require.NoError(t, json.NewEncoder(&want).Encode(d))
		}
		require.Equal(t, want.String(), written(t, NewJSON, unpriced, decision, priced))
	})
}

func TestNoTextCanLeaveItsLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		decision := drawDecision(t)
		lines := 1
		if decision.Choice != nil {
			lines += len(decision.Choice.Losers)
		}
		line := strings.Replace(written(t, NewText, decision), "\n", "", lines)
		require.True(t, utf8.ValidString(line))
		require.False(t, strings.ContainsFunc(line, func(c rune) bool { return !strconv.IsPrint(c) }), "%q", line)
	})
}

func decided(kind knowledge.Kind, name string, state knowledge.State) knowledge.Decision {
	return knowledge.Decision{Time: ten, Kind: kind, Header: knowledge.Header{ID: "0123456789abcdef", Name: name, Subject: "h1", State: state}}
}

func TestTextShowsValuesArgumentsReasonsAndPrices(t *testing.T) {
	symptom := decided(knowledge.KindSymptom, "low", knowledge.Firing)
	symptom.Values = knowledge.Data{{Name: "mean", Value: knowledge.Number(37.0 / 3)}, {Name: "data.os", Value: knowledge.String("é")}}
	plan := decided(knowledge.KindPlan, "empty", knowledge.Planned)
	plan.Strategy, plan.Prediction = "headroom", &knowledge.Prediction{
		Horizon:   3600,
		Chosen:    knowledge.Price{Summary: "empty h1", Joules: 3.6e5, Cost: 7.2e5},
		Nothing:   knowledge.Price{Joules: 3.6e6, Cost: 3.6e6},
		RunnersUp: []knowledge.Price{{Summary: "empty\nh2", Joules: 7.2e5, Unserved: 90_000, Cost: 1.8e6}},
	}
	action := decided(knowledge.KindAction, "migrate", knowledge.Dropped)
	action.With, action.Reason = knowledge.Data{{Name: "host", Value: knowledge.String("h2")}}, "h2 is off"

	assert.Equal(t, `2026-01-05T10:00:00Z  01234567  h1        symptom  low               firing      mean = 12.333333; data.os = "é"
2026-01-05T10:00:00Z  01234567  h1        plan     empty             planned     by headroom
    chosen         0.100 kWh in 1h, no work held up, cost 0.200 kWh  empty h1
    doing nothing  1.000 kWh in 1h, no work held up, cost 1.000 kWh
    runner-up      0.200 kWh in 1h, 1m30s of CPU work held up, cost 0.500 kWh  empty\nh2
2026-01-05T10:00:00Z  01234567  h1        action   migrate           dropped     host="h2"; h2 is off
`, written(t, NewText, symptom, plan, action))
}

func TestSummaryAndWarnings(t *testing.T) {
	summary := NewSummary(&program.Program{
		Symptoms: []*program.Symptom{{Rule: program.Rule{Name: "low", Place: "a:1"}}, {Rule: program.Rule{Name: "hot", Place: "a:2"}}},
		Requests: []*program.Request{{Rule: program.Rule{Name: "hot", Place: "a:3"}}},
	})
	for _, state := range []knowledge.State{knowledge.Pending, knowledge.Firing, knowledge.Inactive, knowledge.Pending} {
		summary.Add(decided(knowledge.KindSymptom, "low", state))
	}
	summary.Add(decided(knowledge.KindAction, "notify", knowledge.Observed))
	counts := monitor.Counts{
		Accepted: 40,
		Dropped:  []monitor.Drop{{Reason: "some reason", Name: "\x1b", Events: 2}},
		Rules: []monitor.RuleCounts{
			{Kind: "filter", Name: "low", Place: "a:4", Unknown: 3},
			{Kind: "request", Name: "hot", Place: "a:3", Errors: 2, FirstError: "bad\npattern"},
		},
	}

	var out strings.Builder
	require.NoError(t, summary.Print(&out, counts, Skipped{Bad: 1, Unmatched: 7}))
	assert.Equal(t, `
Rules
  symptom  low     a:1  1 firing, 1 inactive, 2 pending
  symptom  hot     a:2  never fired
  request  hot     a:3  never raised, 2 errors
  action   notify       1 observed
  filter   low     a:4  3 unknowns

Events
  40  accepted
  2   dropped: some reason (\x1b)
  7   skipped: no pattern matches
  1   skipped: bad line
`, out.String())
	assert.Equal(t, []string{
		`a:4: filter "low" could not judge 3 events: its condition was unknown`,
		`a:3: request "hot" had 2 errors, first: bad\npattern`,
	}, Warnings(counts))
}
