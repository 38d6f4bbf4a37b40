package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

func fitOne(t *testing.T, samples []Sample) Fit {
	t.Helper()
	report, err := Calibrate([]Host{{Name: "h", Samples: samples}})
	require.NoError(t, err)
	return report.Hosts[0]
}

func noisy(count int, truth model) (samples []Sample) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		load := random.Float64()
		samples = append(samples, Sample{load, truth(load) + 5*random.NormFloat64()})
	}
	return samples
}

func TestABentCurveIsRecoveredFromNoise(t *testing.T) {
	truth := func(load float64) float64 { return 100 + 150*math.Sin(load*math.Pi/2) }
	fit := fitOne(t, noisy(2000, truth))
	for i, watts := range fit.Watts {
		assert.InDelta(t, truth(float64(i)/10), float64(watts), 2)
	}
	assert.InDelta(t, 5*math.Sqrt(2/math.Pi), fit.Curve.MeanWatts, 0.3, "only the noise is left")
	assert.Greater(t, fit.Line.MeanWatts, 2*fit.Curve.MeanWatts)
}

func TestFewNoisySamplesOfALineAreNotChased(t *testing.T) {
	fit := fitOne(t, noisy(25, func(load float64) float64 { return 100 + 100*load }))
	assert.Less(t, fit.Curve.MeanWatts, 1.25*fit.Line.MeanWatts)
}

func TestAHeldOutSampleHasNoPartInItsOwnPrediction(t *testing.T) {
	fit := fitOne(t, []Sample{{0, 100}, {0.5, 190}, {0.5, 190}, {1, 200}})
	assert.Equal(t, 2, fit.HeldOut)
	assert.Equal(t, Misses{MeanWatts: 40, MeanPercent: 21.05, WorstPercent: 21.05}, fit.Curve)
	assert.Equal(t, fit.Curve, fit.Line)
	assert.InDelta(t, 190, float64(fit.Watts.At(0.5)), 0.1, "the final curve uses every sample")
}

var savedByPeople = []string{
	"load,watts\n0,100\n50,162.5\n100,200\n",
	"load,watts\n-,-\n0,0.1 kW\n20,-\n50,162.5 W\n100,200\n",
	"Rack 4\n\nTime;CPU (%);Power [W]\r\n10:00;0;100\r\n10:01;50;162,5\r\n10:02;;170\r\n10:03;100;200\r\n",
	"utilisation\tpower_kw\n0\t0.1\n0.5\t0.1625\n1\t0.2\n",
	"Target Load,Actual Load,Average Active Power (W)\nActive Idle,,100\n50%,50.1%,162.5\n100%,99.7%,200\n",
}

func TestSamplesAsPeopleSaveThemReadAlike(t *testing.T) {
	for _, text := range savedByPeople {
		m, err := parse("m.csv", []byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, []Host{{Name: "measured", Samples: []Sample{{0, 100}, {0.5, 162.5}, {1, 200}}}}, m.Hosts, text)
	}
}

func TestBadSamplesAreRefusedWithTheirPlace(t *testing.T) {
	for text, message := range map[string]string{
		"load,volts\n1,2\n":             "m.csv:1: the header has no column watts",
		"load,watts\n10,100\n400,200\n": `m.csv:3: column "load": "400" is not between 0 and 105`,
		"load,power (hp)\n10,1\n":       `m.csv:2: column "power (hp)": its unit is none of`,
		"load,watts\n10,0\n":            "none of the 1 rows has both",
		"ActiveIdle,10_AvgPower\n1,2\n": "m.csv:1: the header has no column 20_AvgPower",
	} {
		_, err := parse("m.csv", []byte(text))
		assert.ErrorContains(t, err, message)
	}
}

func TestSPECpowerCurvesBeatLinesAndMakeACluster(t *testing.T) {
	if testing.Short() {
		t.Skip("fits 619 hosts")
	}
	m, err := Read(testenv.Shared(t, "data/power/specpower_curves.csv"))
	require.NoError(t, err)
	report, err := Calibrate(m.Hosts)
	require.NoError(t, err)
	require.Len(t, report.Hosts, 619)
	for _, host := range m.Hosts {
		_, outliers := withoutOutliers(host.Samples)
		assert.Empty(t, outliers, "no published reading of %s is an outlier", host.Name)
	}
	assert.Equal(t, 9*619, report.HeldOut)
	assert.Less(t, report.Curve.MeanPercent, report.Line.MeanPercent/2)

	var text strings.Builder
	require.NoError(t, report.Print(&text))
	fmt.Fprintln(&text, "hosts: [{prefix: h, count: 1, types: [ibm-corporation-ibm-system-x3400-m3]}]")
	path := filepath.Join(t.TempDir(), "cluster.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
	spec, err := cluster.Load(path)
	require.NoError(t, err)
	assert.EqualValues(t, 12*2933, spec.Hosts[0].Hardware.Capacity(1))
	assert.Equal(t, report.Hosts[0].Watts, spec.Hosts[0].Hardware.Frequency(1).Curve)
}

func TestAReadingThatCannotBeRealIsLeftOut(t *testing.T) {
	for _, step := range []int{2, 10, 25} {
		for _, bad := range []string{
			"50,65535", "100,32767", "0,4294967295", "50,-1", "-1,150", "65535,150", "50,999", "0,9999", "100,9999", "75,3", "100,1",
		} {
			text := []byte("load,watts\n" + bad + "\n")
			for load := 0; load <= 100; load += step {
				text = fmt.Appendf(text, "%d,%d\n", load, 120+load)
			}
			m, err := parse("m.csv", text)
			require.NoError(t, err, bad)
			require.Len(t, m.Warnings, 1, "%s, every %d %%", bad, step)
			assert.Contains(t, m.Warnings[0], "left out 1 reading ", "%s, every %d %%", bad, step)
			assert.InDeltaSlice(t, []float64{120, 220}, ends(fitOne(t, m.Hosts[0].Samples)), 0.1, "%s, every %d %%", bad, step)
		}
	}
}

func ends(fit Fit) []float64 { return []float64{float64(fit.Watts.At(0)), float64(fit.Watts.At(1))} }

func TestUnusualButRealReadingsAreKept(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, samples := range map[string][]Sample{
		"one busy reading": {{0, 40}, {0.01, 41}, {0.02, 40}, {0.03, 42}, {1, 320}},
		"a deep idle":      {{0, 20}, {0.1, 110}, {0.2, 130}, {0.5, 170}, {1, 250}},
		"wide scatter":     noisy(2000, func(load float64) float64 { return (100 + 100*load) * (0.6 + random.Float64()) }),
	} {
		_, outliers := withoutOutliers(samples)
		assert.Empty(t, outliers, name)
	}
}

func FuzzCalibrate(f *testing.F) {
	for _, text := range savedByPeople {
		f.Add(text)
	}
	for _, text := range specTables {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := parse("m.csv", []byte(text))
		if err != nil {
			require.Regexp(t, `^m\.csv:\d+: [^\x00-\x1f]+$`, err.Error())
			return
		}
		if report, err := Calibrate(m.Hosts); err == nil {
			require.NotRegexp(t, `NaN|Inf`, fmt.Sprint(report.Score, report.Hosts[0].Watts))
		}
	})
}

func BenchmarkCalibrate(b *testing.B) {
	hosts := []Host{{Name: "h", Samples: noisy(200, func(load float64) float64 { return 100 + 200*load })}}
	b.ReportAllocs()
	for b.Loop() {
		_, err := Calibrate(hosts)
		require.NoError(b, err)
	}
}
