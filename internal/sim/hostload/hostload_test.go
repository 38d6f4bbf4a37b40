package hostload_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/sim/hostload"
	"github.com/mapek-project/mapek/internal/sim/site"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
	"github.com/mapek-project/mapek/simbridge/plant"
	"github.com/mapek-project/mapek/simbridge/workload"
)

var nine = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

// series is one of Prometheus, with a value for each hour from nine o'clock.
func series(labels string, values ...any) string {
	var points []string
	for i, value := range values {
		points = append(points, fmt.Sprintf(`[%d,"%v"]`, nine.Unix()+3600*int64(i), value))
	}
	return fmt.Sprintf(`{"metric":{%s},"values":[%s]}`, labels, strings.Join(points, ","))
}

// split reads files, each given as its name and then its text.
func split(t *testing.T, unit string, known []hostload.Known, files ...string) (*hostload.Result, error) {
	t.Helper()
	var paths []string
	for i := 0; i < len(files); i += 2 {
		paths = append(paths, filepath.Join(t.TempDir(), files[i]))
		require.NoError(t, os.WriteFile(paths[i/2], []byte(files[i+1]), 0o600))
	}
	history, err := workload.LoadHistory(paths, workload.Options{Unit: unit})
	if err != nil {
		return nil, err
	}
	return hostload.Split(history, known)
}

var twoHosts = series(`"instance":"a.example.org:9100"`, 25, 50) + series(`"instance":"b.example.org:9100"`, 100, 0)

func TestOtherFilesGiveSizesAndReadings(t *testing.T) {
	result, err := split(t, "percent", nil, "cpu.json", twoHosts,
		"cores.json", series(`"instance":"a.example.org:9100"`, 8),
		"x.json", series(`"__name__":"node_memory_MemTotal_bytes","instance":"a.example.org:9100"`, 16<<30)+
			series(`"__name__":"node_memory_MemAvailable_bytes","instance":"a.example.org:9100"`, 12<<30, 8<<30),
		"panel.csv", "Time,a-bmc,c-bmc\n2026-03-02 09:00:00,900 W,1 W\n2026-03-02 10:00:00,1.1 kW,1 W\n")
	require.NoError(t, err)
	readings := []site.Reading{{Load: 0.25, Watts: 900}, {Load: 0.5, Watts: 1100}}
	assert.Equal(t, []site.Host{
		{Name: "a.example.org", Cores: 8, MemoryMB: 16384, Readings: readings},
		{Name: "b.example.org", Cores: 8, Guess: site.SizeGuessed},
	}, result.Hosts)
	assert.Equal(t, workload.Task{
		Name: "a.example.org/1", Host: "a.example.org", Demand: []knowledge.MIPS{500, 1000},
		Reservation: knowledge.Reservation{MIPS: 2000, Cores: 2, Memory: 2048},
	}, result.Workload.Tasks[0])
	assert.Contains(t, fmt.Sprint(result.Assumptions), "the median of the others")
	assert.Contains(t, fmt.Sprint(result.Workload.Warnings), `such as {instance="c-bmc"}`)
}

func TestUnmanagedEachHostCarriesItsOwnLoad(t *testing.T) {
	known := []hostload.Known{
		{Host: site.Host{Name: "b", Cores: 2}, CoreMIPS: 3000}, {Host: site.Host{Name: "a", Cores: 10}, CoreMIPS: 500},
	}
	result, err := split(t, "percent", known, "cpu.json", twoHosts)
	require.NoError(t, err)
	spec := &cluster.Spec{}
	for i, host := range known {
		curve := knowledge.Curve{0, []knowledge.Watts{100, 1000}[i]}
		spec.Hosts = append(spec.Hosts, cluster.Host{Name: host.Name, Hardware: &knowledge.Hardware{
			Cores: host.Cores, CoreMIPS: host.CoreMIPS, Frequencies: []knowledge.Frequency{{Speed: 1, Curve: curve}},
		}})
	}
	world, err := plant.New(spec, result.Workload, plant.Options{})
	require.NoError(t, err)
	world.Advance(world.End())
	assert.InDelta(t, (100+250+500)*3600, float64(world.Baseline().Energy), 1)
}

func TestAHostIsOffWhileOnlyOthersHaveSamples(t *testing.T) {
	const no = "NaN"
	result, err := split(t, "fraction", nil, "cpu.json",
		series(`"instance":"a"`, 1, 1, 1, 1, no, 1, 1, 1)+series(`"instance":"b"`, 1, no, no, 1, no, 1, 1))
	require.NoError(t, err)
	hour := func(n int) time.Time { return nine.Add(time.Duration(n) * time.Hour) }
	assert.Empty(t, result.Hosts[0].Off)
	assert.Equal(t, []site.Span{{From: hour(1), To: hour(3)}, {From: hour(7), To: hour(8)}}, result.Hosts[1].Off)
	assert.Equal(t, []knowledge.MIPS{8000, 0, 0, 8000, 8000, 8000, 8000, 0}, result.Workload.Tasks[4].Demand)
}

func TestWhatIsNoHostStaysATask(t *testing.T) {
	for text, known := range map[string][]hostload.Known{
		"time,vm,cpu\n0,a,5\n60,a,5\n":           nil,
		series(`"instance":"n","pod":"p"`, 5, 5): nil,
		twoHosts:                                 {{Host: site.Host{Name: "h0", Cores: 100}}},
	} {
		result, err := split(t, "percent", known, "usage", text)
		require.NoError(t, err)
		assert.Empty(t, result.Hosts, text)
		assert.Len(t, result.Assumptions, 1)
	}
}

func TestALoadAboveItsHostIsRefused(t *testing.T) {
	_, err := split(t, "percent", nil, "cpu.json", series(`"instance":"a"`, 800, 300))
	require.ErrorContains(t, err, "reaches 800 % of the host")
}

func TestWorkStartsOnItsOwnHostWhenThatJoins(t *testing.T) {
	result, err := split(
		t,
		"fraction",
		nil,
		"cpu.json",
		series(`"instance":"a"`, 1, 1, 1)+series(`"instance":"b"`, "NaN", 1, 0),
	)
	require.NoError(t, err)
	late := result.Workload.Tasks[4]
	assert.Equal(t, []any{"b", time.Hour, []knowledge.MIPS{8000, 0}}, []any{late.Host, late.Arrival, late.Demand})
}

func TestADayOfFineSamplesIsAveraged(t *testing.T) {
	var text strings.Builder
	text.WriteString("time,a (%)\n")
	for minute := range 24 * 60 {
		fmt.Fprintf(&text, "%d,%d\n", 60*minute, 10*(minute%5))
	}
	result, err := split(t, "", nil, "cpu.csv", text.String())
	require.NoError(t, err)
	assert.Equal(t, 5*time.Minute, result.Workload.Interval)
	require.Len(t, result.Workload.Tasks[0].Demand, 24*12)
	assert.InDelta(t, 1600, float64(result.Workload.Tasks[0].Demand[7]), 1e-6)
}
