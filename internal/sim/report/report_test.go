package report_test

import (
	"html"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/report"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/loop"
)

func entry(name string, kWh, unserved float64) simulation.Entry {
	return simulation.Entry{Strategy: name, Results: []*simulation.Result{{
		Figures: simulation.Figures{"energy_kwh": kWh, "unserved_percent": unserved},
		History: []simulation.Span{{To: time.Hour, Power: 500, HostsOn: 3}},
	}}}
}

func page(t *testing.T, workload string, entries ...simulation.Entry) string {
	t.Helper()
	scenario, err := simulation.Load("generated", simulation.Settings{Tasks: 1})
	require.NoError(t, err)
	scenario.Workload = workload
	text, err := report.Page(&simulation.Comparison{Scenarios: []*simulation.Scenario{scenario}, Entries: entries})
	require.NoError(t, err)
	return string(text)
}

func TestTheBestStrategyIsSetBesideTheRunnerUp(t *testing.T) {
	got := page(t, "day", entry("wasteful", 900, 0), entry("frugal", 200, 0.1), entry("best", 150, 0.5))
	assert.Contains(t, got, "best has the lowest energy")
	assert.Contains(t, got, "25.0 % less than the 200.0 kWh of frugal")
	assert.Contains(t, got, "against 0.100 % for frugal")
	assert.Equal(t, 3, strings.Count(got, `<svg class="chart wide"`))
}

func TestTheHeadlineIsInWhatWasMinimized(t *testing.T) {
	for _, goal := range []struct{ name, key, beside string }{
		{"cost", "cost", "20.0 % less than the 50.00 of frugal"},
		{"carbon", "carbon_kg", "20.0 % less than the 50.0 kg of frugal"},
	} {
		frugal, timely := entry("frugal", 100, 0), entry("timely", 120, 0)
		frugal.Results[0].Figures[goal.key] = 50
		timely.Results[0].Figures[goal.key] = 40
		timely.Minimizes = goal.name
		got := page(t, "day", frugal, timely)
		assert.Contains(t, got, "timely has the lowest "+goal.name)
		assert.Contains(t, got, goal.beside)
	}
}

func TestAStrategyThatLeavesTheWorkUndoneIsNotTheBest(t *testing.T) {
	got := page(t, "day", entry("idle", 1, 100), entry("working", 200, 0.1))
	assert.Contains(t, got, "working has the lowest energy")
	assert.Equal(t, 1, strings.Count(got, "is not ranked"))
}

func TestEveryBuiltInStrategySaysWhatItDoes(t *testing.T) {
	for _, builtin := range loop.Builtins() {
		for _, preset := range builtin.Presets {
			assert.NotEmpty(t, preset.Summary, preset.Name)
		}
	}
	scenario, err := simulation.Load("generated", simulation.Settings{Tasks: 1})
	require.NoError(t, err)
	strategies, err := scenario.Kind.Field([]string{"first-fit"}, nil)
	require.NoError(t, err)
	got := page(t, "day", entry("other", 2, 0), strategies[0].Entry(entry("", 1, 0).Results...))
	assert.Contains(t, got, "<dd>Gives each task the first host with room")
}

func TestThePageLoadsNothingAndNamesStayText(t *testing.T) {
	const name = `<script src="x">&`
	got := page(t, name, entry(name, 0, 0), entry("other", 0, 0))
	assert.Contains(t, got, html.EscapeString(name))
	assert.NotRegexp(t, `<script|https?:|url\(|@import|NaN|ZgotmplZ`, got)
}
