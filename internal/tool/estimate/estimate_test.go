package estimate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// fourHosts draw 100 W idle and nothing when off, so that each hour of sleep saves 0.1 kWh.
const fourHosts = `
types: {a: {cores: 16, core_mips: 1000, memory_mb: 64000, watts: [100, 200], boot: {seconds: 120, watts: 100}}}
hosts: [{prefix: n, count: 4, types: [a]}]`

// began is the date of the batch log.
var began = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// batchLog has a job of two hours every six, for four days, of a changing width.
func batchLog(t *testing.T) string {
	var log strings.Builder
	fmt.Fprintf(&log, "; MaxProcs: 64\n; UnixStartTime: %d\n", began.Unix())
	for i := range 16 {
		cores := 16 * (1 + i%3)
		fmt.Fprintf(&log, "%d %d 0 7200 %d -1 -1 %[3]d 7200 -1 1 1 1 1 1 1 -1 -1\n", i+1, i*6*3600, cores)
	}
	return write(t, "jobs.swf", log.String())
}

func load(t *testing.T, path, clusterText string, more ...string) []*simulation.Scenario {
	t.Helper()
	var settings simulation.Settings
	settings.Limits = simulation.Limits{Source: simulation.DefaultLimits, Safety: config.DefaultSafety()}
	if clusterText != "" {
		settings.Cluster = write(t, "cluster.yaml", clusterText)
	}
	parts, err := Load(t.Context(), append(more, path), settings)
	require.NoError(t, err)
	return parts
}

func ignoreProgress(string, float64) {}

func estimate(t *testing.T, parts []*simulation.Scenario) *Estimate {
	t.Helper()
	e, err := Make(t.Context(), parts, ignoreProgress)
	require.NoError(t, err)
	return e
}

func TestTheSavingIsTheDifferenceThatCompareShows(t *testing.T) {
	parts := load(t, batchLog(t), fourHosts)
	strategies, err := parts[0].Kind.Field([]string{"always-on", "batch", "idle-timeout"}, nil)
	require.NoError(t, err)
	compared, err := simulation.Compare(t.Context(), parts, strategies, func(string, string) {})
	require.NoError(t, err)

	e := estimate(t, parts)
	for i, entry := range compared.Entries {
		assert.InDelta(t, entry.Mean()[keyEnergy], e.Runs[i].EnergyKWh, 1e-3, entry.Strategy)
	}
	// Four hosts idle for 92 hours, and 31 are fully busy for two.
	assert.InDelta(t, 4*92*0.1+31*2*0.1, e.BaselineKWh, 1e-3)
	assert.InDelta(t, e.BaselineKWh-e.Runs[ours].EnergyKWh, e.SavedKWh, 1e-3)
	assert.Equal(t, []float64{e.SavedKWh, e.SavedKWh}, []float64{e.SavedKWhLow, e.SavedKWhHigh})
	assert.InEpsilon(t, e.SavedKWh*365.25*24/92, e.Yearly.KWh.Saved, 1e-4)
	assert.Equal(t, Saves, e.Verdict)
}

// An idle timeout decides alike whatever hosts draw, so pricing its run again must give what another run does.
func TestPricingARunAgainAgreesWithRunningItAgain(t *testing.T) {
	scenario := load(t, batchLog(t), "")[0]
	runOn := func(spec *cluster.Spec) *trial {
		on := *scenario
		on.Cluster = spec
		run := &trial{scenario: &on, strategy: "idle-timeout", withBaseline: true}
		require.NoError(t, run.run(t.Context(), func(float64) {}))
		return run
	}
	middle := runOn(scenario.Cluster)
	for _, spec := range []*cluster.Spec{scenario.Low, scenario.High} {
		again := runOn(spec)
		priced := baselineOf(middle, nil).savedUnder(modelOf(spec), middle)
		assert.InEpsilon(t, baselineOf(again, nil).savedBy(again), priced, 1e-3)
	}
	e := estimate(t, []*simulation.Scenario{scenario})
	assert.Less(t, e.SavedKWhLow, e.SavedKWh)
	assert.Less(t, e.SavedKWh, e.SavedKWhHigh)
}

func TestWhatTheClusterAlreadySavedIsNotClaimed(t *testing.T) {
	parts := load(t, batchLog(t), fourHosts)
	alwaysOn := estimate(t, parts)

	hour := func(n int) time.Time { return began.Add(time.Duration(n) * time.Hour) }
	parts[0].Hosts = []site.Host{
		{Name: "n3", Off: []site.Span{{From: hour(5), To: hour(20)}, {To: hour(10)}}},
		{Name: "a name that the cluster file lacks", Off: []site.Span{{From: hour(82)}}},
	}
	e := estimate(t, parts)
	assert.InDelta(t, 3, e.AlreadySavedKWh, 1e-3)
	assert.InDelta(t, alwaysOn.BaselineKWh-3, e.BaselineKWh, 1e-3)
	assert.InDelta(t, alwaysOn.SavedKWh-3, e.SavedKWh, 1e-3)

	parts[0].Hosts = nil
	for i := range 4 {
		parts[0].Hosts = append(parts[0].Hosts, site.Host{Name: fmt.Sprint("n", i), Off: []site.Span{{To: hour(85)}}})
	}
	e = estimate(t, parts)
	assert.Equal(t, Nothing, e.Verdict)
	assert.Contains(t, e.headline(), "nothing to save")
}

func TestALargeHistoryIsExploredOnItsFirstDays(t *testing.T) {
	parts := load(t, batchLog(t), fourHosts)
	e := estimate(t, parts)
	assert.Equal(t, e.Days, e.GoalsDays)
	assert.Equal(t, e.Runs[ours].SavedKWh, e.Goals[1].SavedKWh)

	studies, err := studyAll(t.Context(), parts, batchProfile, ignoreProgress)
	require.NoError(t, err)
	studies[0].ours.slice = 30 * time.Hour
	e.Goals = nil
	require.NoError(t, e.explore(t.Context(), studies[0], ignoreProgress))
	assert.Equal(t, "from the first 2 days", e.sliceNote())
	usual := e.Goals[1]
	assert.InDelta(t, 4*48*0.1+15*2*0.1, usual.EnergyKWh+usual.SavedKWh, 1e-3, "the baseline is of those days too")
}

func pods(t *testing.T, count int, name, cores, safeToEvict string) string {
	text := "pod,owner,cpu,memory_gb,start_s,end_s,safe_to_evict\n"
	rows := make([]string, count)
	for i := range rows {
		rows[i] = fmt.Sprintf("%s%d,o%[2]d,%s,1,0,43200,%s", name, i, cores, safeToEvict)
	}
	return write(t, "pods.csv", text+strings.Join(rows, "\n"))
}

func TestLiftingACauseSavesWhatWasSaid(t *testing.T) {
	const kubernetes = fourHosts + "\nscheduler: kubernetes"
	held := estimate(t, load(t, pods(t, 8, "<b>p", "1", "false"), kubernetes))
	lifted := estimate(t, load(t, pods(t, 8, "p", "1", "true"), kubernetes))
	assert.Equal(t, Nothing, held.Verdict)
	assert.EqualValues(t, "do_not_disturb", held.Causes[0].Cause)
	assert.InEpsilon(t, lifted.Yearly.KWh.Saved, held.Causes[0].YearlyKWh, 0.1)

	page, err := held.Page()
	require.NoError(t, err)
	assert.Contains(t, string(page), "&lt;b&gt;p")
	assert.NotContains(t, string(page), "<b>")
}

func TestNothingIsClaimedForWorkThatWasNotDone(t *testing.T) {
	e := estimate(t, load(t, pods(t, 8, "p", "32", "true"), fourHosts+"\nscheduler: kubernetes"))
	assert.Less(t, e.Runs[ours].EnergyKWh, e.BaselineKWh)
	assert.Equal(t, Unclaimed, e.Verdict)
	for _, run := range slices.Concat(e.Runs, e.Goals) {
		assert.Zero(t, run.SavedKWh, run.Name)
	}
	assert.Zero(t, e.SavedKWhHigh)
	assert.Zero(t, e.Yearly.Money.Saved)
}

func TestASizedClusterRunsAllOfItsWork(t *testing.T) {
	usage := "time,task,cpu_cores\n0,a,20\n0,b,3\n3600,a,1\n3600,b,3\n7200,a,1\n7200,b,3\n"
	for _, path := range []string{batchLog(t), pods(t, 300, "p", "0.1", "true"), write(t, "usage.csv", usage)} {
		run := &trial{scenario: load(t, path, "")[0], withBaseline: true}
		require.NoError(t, run.run(t.Context(), func(float64) {}))
		assert.Zero(t, baselineOf(run, nil).undonePercent(run.alwaysOn), path)
		assert.LessOrEqual(t, len(run.hosts.hosts), 6, path)
	}
}

func TestRoughKeepsAFewDigits(t *testing.T) {
	for x, want := range map[float64]string{0: "0", 1e-9: "0", 0.0234: "0.023", 9.96: "10", 123456: "123,000", -45.67: "-45.7"} {
		assert.Equal(t, want, rough(x))
	}
}
