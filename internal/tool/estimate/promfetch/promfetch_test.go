package promfetch_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/endpoint"
	"github.com/mapek-project/mapek/internal/base/secret"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/internal/tool/estimate/promfetch"
)

var monday = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

const minutes = 2 * 24 * 60

// twoDays has host a with 2 CPUs that are a quarter busy, and b with 4 that are half busy for one day.
func twoDays() *promtest.Past {
	past := new(promtest.Past)
	add := func(series string, steps int, first, perMinute float64) {
		past.Add(series, monday, time.Minute, steps, func(i int) float64 { return first + perMinute*float64(i) })
	}
	const cpu = `node_cpu_seconds_total{instance="%s:9100",cpu="%d",mode=%q}`
	for i := range 2 {
		add(fmt.Sprintf(cpu, "a", i, "idle"), minutes, 1e6, 40)
		add(fmt.Sprintf(cpu, "a", i, "iowait"), minutes, 1e6, 5)
	}
	for i := range 4 {
		add(fmt.Sprintf(cpu, "b", i, "idle"), minutes/2, 1e6, 30)
	}
	add(`node_memory_MemTotal_bytes{instance="a:9100"}`, minutes, 8<<30, 0)
	add(`node_memory_MemAvailable_bytes{instance="a:9100"}`, minutes, 6<<30, 0)
	add(`ipmi_dcmi_power_consumption_watts{instance="a-ipmi"}`, minutes, 120, 0)
	for i := range 2 {
		add(fmt.Sprintf(`node_rapl_package_joules_total{instance="b:9100",index="%d"}`, i), minutes/2, 1e6, 1800)
	}
	return past
}

func TestHostsAreWorkedOutFromARealPrometheus(t *testing.T) {
	options := promfetch.Options{
		Server: endpoint.HTTP{URL: secret.Value{Text: twoDays().Serve(t, "--query.max-samples=1500")}},
	}
	since, until := monday.Add(time.Hour), monday.Add(47*time.Hour)
	paths, err := promfetch.Fetch(t.Context(), t.TempDir(), since, until, options)
	require.NoError(t, err)
	scenario, err := simulation.LoadHistory(paths, simulation.Settings{})
	require.NoError(t, err)
	assert.Empty(t, scenario.Warnings)
	require.Len(t, scenario.Hosts, 2)
	a, b := scenario.Hosts[0], scenario.Hosts[1]
	assert.Equal(
		t,
		"a 2 8192, b 4 0",
		fmt.Sprint(a.Name, " ", a.Cores, a.MemoryMB, ", ", b.Name, " ", b.Cores, b.MemoryMB),
	)
	require.Len(t, a.Readings, 46*12)
	for _, reading := range a.Readings {
		require.InDelta(t, 0.25, reading.Load, 1e-6)
		require.EqualValues(t, 120, reading.Watts)
	}
	assert.InDelta(t, 60, float64(b.ProcessorReadings[0].Watts), 1e-6)
	assert.Empty(t, a.Off)
	require.Len(t, b.Off, 1)
	assert.WithinDuration(t, monday.Add(24*time.Hour), b.Off[0].From, 5*time.Minute)

	options.Query = `100 * (1 - avg by (instance) (rate(node_cpu_seconds_total{mode="idle"}[5m])))`
	paths, err = promfetch.Fetch(t.Context(), t.TempDir(), since, until, options)
	require.NoError(t, err)
	scenario, err = simulation.LoadHistory(paths, simulation.Settings{Unit: "percent"})
	require.NoError(t, err)
	assert.InDelta(t, 1.0/3, scenario.Hosts[0].Readings[0].Load, 1e-6)

	_, err = promfetch.Fetch(t.Context(), t.TempDir(), since.AddDate(0, -1, 0), until.AddDate(0, -1, 0), options)
	require.ErrorContains(t, err, "gives no sample in Prometheus from 2026-02-02")
}

func TestAPrometheusThatIsDownIsNamed(t *testing.T) {
	options := promfetch.Options{Server: endpoint.HTTP{URL: secret.Value{Text: "http://" + testenv.FreeAddress(t)}}}
	_, err := promfetch.Fetch(t.Context(), t.TempDir(), monday, monday.Add(time.Hour), options)
	require.ErrorContains(t, err, "from Prometheus: dial tcp")
}
