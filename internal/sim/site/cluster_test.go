package site

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/simbridge/cluster"
)

func wattsAt(spec *cluster.Spec, host int, load float64) float64 {
	return float64(spec.Hosts[host].Hardware.Frequency(1).Curve.At(load))
}

func modelsOf(t *testing.T, hosts ...Host) Models {
	t.Helper()
	models, err := Cluster("site", hosts)
	require.NoError(t, err)
	return models
}

func TestLikeHostsShareATypeAndKeepTheirNames(t *testing.T) {
	gpus := knowledge.Amounts{
		{Resource: "gres/gpu", Quantity: knowledge.Units(4)}, {Resource: "gres/gpu:a100", Quantity: knowledge.Units(4)},
		{Resource: "gres/gpumem", Quantity: knowledge.Units(320)},
	}
	models := modelsOf(
		t,
		Host{Name: "b", Cores: 64},
		Host{Name: "g", Cores: 64, Resources: gpus},
		Host{Name: "a", Cores: 64},
	)
	hosts := models.Middle.Hosts
	assert.Equal(t, []string{"b", "g", "a"}, []string{hosts[0].Name, hosts[1].Name, hosts[2].Name})
	assert.Same(t, hosts[0].Hardware, hosts[2].Hardware)
	assert.InDelta(t, wattsAt(models.Middle, 0, 0)+4*40, wattsAt(models.Middle, 1, 0), 1)
	said := fmt.Sprint(models.Assumptions)
	for _, text := range []string{`2 hosts with 64 CPUs, such as "b"`, "4 GPUs", "unknown age", "threads", "A boot takes"} {
		assert.Contains(t, said, text)
	}
}

func TestReadingsReplaceTheModelForLikeHosts(t *testing.T) {
	readings := []Reading{{0.5, 65535}, {0.5, 0}}
	for percent := 0.0; percent <= 100; percent += 5 {
		readings = append(readings, Reading{percent / 100, knowledge.Watts(200 + 3*percent)})
	}
	models := modelsOf(t,
		Host{Name: "metered", Cores: 8, MemoryMB: 64_000, Readings: readings},
		Host{Name: "twin", Cores: 8, MemoryMB: 63_900}, Host{Name: "other", Cores: 16})
	assert.InDelta(t, 200, wattsAt(models.Middle, 1, 0), 1)
	assert.InDelta(t, 500, wattsAt(models.Middle, 1, 1), 1)
	assert.InDelta(t, 190, wattsAt(models.Low, 1, 0), 1)
	assert.Less(t, wattsAt(models.Middle, 2, 0), 100.0)
	assert.Contains(t, models.Assumptions[0], "a curve through 21 readings at 0 to 100 % load, leaving out 2 readings")
}

func TestALoneReadingAnchorsTheModel(t *testing.T) {
	plain := modelsOf(t, Host{Name: "h", Cores: 64})
	idle := modelsOf(t, Host{Name: "h", Cores: 64, Readings: []Reading{{0, 150}}})
	assert.InDelta(t, 150, wattsAt(idle.Middle, 0, 0), 0.1)
	assert.InDelta(t, 150+wattsAt(plain.Middle, 0, 1)-wattsAt(plain.Middle, 0, 0), wattsAt(idle.Middle, 0, 1), 0.1)
	assert.InEpsilon(t, 150, wattsAt(idle.High, 0, 0), 0.06)

	busy := modelsOf(t, Host{Name: "h", Cores: 64, Readings: []Reading{{1, 600}}})
	assert.InDelta(t, 600, wattsAt(busy.Middle, 0, 1), 0.1)
	assert.Greater(t, wattsAt(busy.High, 0, 0), 1.3*wattsAt(busy.Low, 0, 0), "its idle watts are still a guess")
}

func TestReadingsOfProcessorsGiveOnlyTheRise(t *testing.T) {
	plain := modelsOf(t, Host{Name: "h", Cores: 64})
	rapl := modelsOf(t, Host{Name: "h", Cores: 64, ProcessorReadings: []Reading{{0, 30}, {0.25, 130}, {0.5, 230}}})
	assert.InDelta(t, wattsAt(plain.Low, 0, 0), wattsAt(rapl.Low, 0, 0), 0.1)
	assert.InDelta(t, wattsAt(plain.Middle, 0, 0)+440, wattsAt(rapl.Middle, 0, 1), 1)
}

func TestTheUsersWordWinsOverTheSource(t *testing.T) {
	own := []Host{{Name: "a", Cores: 8, Year: 2015}, {Name: "b", Cores: 8, Readings: []Reading{{0, 50}}}}
	hosts, _, err := Power{IdleWatts: 120, Year: 2020}.Apply(own)
	require.NoError(t, err)
	assert.Equal(t, []int{2015, 2020, 0}, []int{hosts[0].Year, hosts[1].Year, own[1].Year})
	assert.InDelta(t, 120, wattsAt(modelsOf(t, hosts...).Middle, 1, 0), 0.1)
	for _, bad := range []Power{{Year: 19}, {IdleWatts: -1}, {IdleWatts: math.NaN()}, {IdleWatts: 1, File: "f"}} {
		_, _, err := bad.Apply(own)
		assert.Error(t, err, bad)
	}
}

func TestTheThreeModelsAreInOrder(t *testing.T) {
	reading := rapid.Custom(func(t *rapid.T) Reading {
		loads := rapid.OneOf(rapid.Float64Range(-0.1, 2), rapid.Just(math.NaN()))
		return Reading{loads.Draw(t, "load"), knowledge.Watts(rapid.IntRange(-1, 3000).Draw(t, "watts"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		host := Host{
			Name: "h", Cores: rapid.IntRange(1, 1024).Draw(t, "cores"),
			ThreadsPerCore: rapid.IntRange(0, 8).Draw(t, "threads"),
			Year:           rapid.SampledFrom([]int{0, 1999, 2012, 2020, 2030}).Draw(t, "year"),
			Readings:       rapid.SliceOfN(reading, 0, 6).Draw(t, "readings"),
		}
		models, err := Cluster("site", []Host{host})
		require.NoError(t, err)
		require.NoError(t, models.Low.Validate())
		require.NoError(t, models.High.Validate())
		for _, load := range []float64{0, 0.5, 1} {
			require.LessOrEqual(t, wattsAt(models.Low, 0, load), wattsAt(models.Middle, 0, load))
			require.LessOrEqual(t, wattsAt(models.Middle, 0, load), wattsAt(models.High, 0, load))
		}
	})
}

func TestHostsThatCannotBeSimulatedAreRefused(t *testing.T) {
	for message, hosts := range map[string][]Host{
		"describes no host": nil,
		"at least one core": {{Name: "h"}},
		"a name of its own": {{Name: "h", Cores: 1}, {Name: "h", Cores: 2}},
	} {
		_, err := Cluster("site", hosts)
		assert.ErrorContains(t, err, message)
	}
}

func TestAFileOfReadingsFindsItsHosts(t *testing.T) {
	read := func(text string) (hosts []Host, warnings []string, err error) {
		path := filepath.Join(t.TempDir(), "power.csv")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		hosts = []Host{{Name: "n1", Cores: 8}, {Name: "n2.example.org", Cores: 16}}
		return Power{File: path}.Apply(hosts)
	}
	hosts, warnings, err := read("host,load %,watts\nn1.example.org:9290,0,90\nn2,50,200\nn3,0,70\n")
	require.NoError(t, err)
	assert.Equal(t, []Reading{{0, 90}}, hosts[0].Readings)
	assert.Equal(t, []Reading{{0.5, 200}}, hosts[1].Readings)
	assert.Contains(t, fmt.Sprint(warnings), `"n3"`)

	hosts, _, err = read("load %,watts\n0,90\n")
	require.NoError(t, err)
	assert.Equal(t, []Reading{{0, 90}}, hosts[1].Readings)

	_, _, err = read("host,load %,watts\nx,0,90\ny,0,70\n")
	assert.ErrorContains(t, err, "none of its hosts")
}
