package podsim_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/internal/sim/simulation"
)

const (
	hour  = 3600
	day   = 24 * hour
	month = 30 * day
)

// history is a generated list of pods, which is cut off after some days.
type history struct {
	strings.Builder
	chance *rand.Rand
	length int
	pods   int
}

// request is that of each of an owner's pods.
type request struct {
	cores, memoryGB float64
	gpus            int
}

func (h *history) add(owner int, r request, start, end int) {
	h.pods++
	if start < h.length {
		fmt.Fprintf(
			h,
			"pod-%d,app-%d,%g,%g,%d,%d,%d\n",
			h.pods,
			owner,
			r.cores,
			r.memoryGB,
			r.gpus,
			start,
			min(end, h.length),
		)
	}
}

// popular picks one of some owners. The first few have most of the pods.
func (h *history) popular(owners int) int {
	return int(float64(owners) * math.Pow(h.chance.Float64(), 2))
}

const churnCluster = `scheduler: kubernetes
types:
  cpu: {cores: 192, core_mips: 1000, memory_mb: 1048576, watts: [250, 900], off_watts: 10,
    boot: {seconds: 180, watts: 400}, stop: {seconds: 30, watts: 250}}
  gpu: {cores: 128, core_mips: 1000, memory_mb: 1048576, watts: [700, 1200], off_watts: 10,
    boot: {seconds: 180, watts: 900}, stop: {seconds: 30, watts: 700},
    resources: {gpu: 8}, labels: {mapek/taint/gpu: "true"}}
hosts:
  - {prefix: c, count: 390, types: [cpu]}
  - {prefix: g, count: 110, types: [gpu]}
`

// churn has 10,000 large pods come and go over a month. They live for a minute to ten days.
func churn(h *history) {
	requests := []request{{64, 320, 0}, {8, 40, 1}, {64, 320, 0}, {96, 480, 0}, {8, 40, 1}, {48, 240, 0}}
	for i := range 10_000 {
		owner, start, end := h.popular(120), 0, month
		if i >= 800 {
			start = h.chance.IntN(month)
			end = start + int(60*math.Pow(10*day/60, h.chance.Float64()))
		}
		h.add(owner, requests[owner%len(requests)], start, end)
	}
}

const waveCluster = `scheduler: kubernetes
types:
  plain: {cores: 48, core_mips: 1000, memory_mb: 196608, watts: [150, 500], off_watts: 10,
    boot: {seconds: 180, watts: 300}, stop: {seconds: 30, watts: 150}}
hosts:
  - {prefix: n, count: 500, types: [plain]}
`

// wave has 10,000 small pods run throughout, and 300 more come each morning and go each evening.
func wave(h *history) {
	requests := []request{{1, 4, 0}, {2, 8, 0}, {0.5, 1, 0}, {4, 8, 0}, {0.25, 0.5, 0}, {1, 8, 0}, {2, 4, 0}}
	for range 10_000 {
		owner := h.popular(600)
		h.add(owner, requests[owner%len(requests)], 0, month)
	}
	for midnight := 0; midnight < month; midnight += day {
		for range 300 {
			owner := h.popular(40)
			start, end := 6*hour+h.chance.IntN(5*hour), 17*hour+h.chance.IntN(5*hour)
			h.add(owner, requests[owner%len(requests)], midnight+start, midnight+end)
		}
	}
}

// BenchmarkLargeCluster simulates 500 nodes under the default limits.
func BenchmarkLargeCluster(b *testing.B) {
	shapes := []struct {
		name, cluster string
		generate      func(*history)
	}{{"churn", churnCluster, churn}, {"wave", waveCluster, wave}}
	for _, days := range []int{2, 30} {
		for _, shape := range shapes {
			pods := history{chance: rand.New(rand.NewPCG(1, 2)), length: days * day}
			pods.WriteString("pod,owner,cpu,memory_gb,gpu,start_s,end_s\n")
			shape.generate(&pods)
			for _, strategy := range []string{"kubernetes", "autoscaler"} {
				b.Run(fmt.Sprintf("%dd/%s/%s", days, shape.name, strategy), func(b *testing.B) {
					simulate(b, shape.cluster, pods.String(), strategy)
				})
			}
		}
	}
}

func simulate(b *testing.B, cluster, pods, strategyName string) {
	write := func(name, text string) string {
		path := filepath.Join(b.TempDir(), name)
		require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	limits := simulation.Limits{Source: simulation.DefaultLimits, Safety: config.DefaultSafety()}
	settings := simulation.Settings{Cluster: write("cluster.yaml", cluster), Limits: limits}
	scenario, err := simulation.Load(write("pods.csv", pods), settings)
	require.NoError(b, err)
	strategy, err := scenario.Kind.Choose(strategyName, "")
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		run, err := scenario.Prepare(strategy, nil)
		require.NoError(b, err)
		result, err := run.Finish(b.Context(), nil)
		require.NoError(b, err)
		b.ReportMetric(result.Figures["node_hours"], "node-hours")
		b.ReportMetric(result.Figures["evictions"], "evictions")
	}
}
