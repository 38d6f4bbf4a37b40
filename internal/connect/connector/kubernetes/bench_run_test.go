package kubernetes_test

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

var (
	churnFor  = flag.Duration("churn-for", 5*time.Minute, "how long BenchmarkRun lasts")
	churnRate = flag.Float64("churn-rate", 10, "how many pods BenchmarkRun replaces in a second")
	mode      = flag.String("mode", "observe", "the `mode` of the config in BenchmarkRun: observe or act")
	safety    = flag.String("safety", "{}", "the `safety` of the config in BenchmarkRun")
	program   = flag.String("mapek", "", "the program that BenchmarkRun measures, in place of one built from this checkout")
)

// runConfig leaves every limit at its default, unless a flag sets one.
const runConfig = `
mode: %s
connectors:
  - name: cluster
    actions: [cordon, uncordon, soft_cordon, soft_uncordon, evict, place]
    kubernetes: {kubeconfig: %q}
effectors:
  - {name: power, actions: [power_on, power_off], webhook: {url: %q}}
safety: %s
`

// runRules are the built-in ones. In a short run nodes count as under-used sooner, so that there is planning.
const runRules = `
include: [kubernetes]
policies:
  - {name: site, limits: {under_used_for: %s}}
`

// BenchmarkRun measures the memory of `mapek run`, as a process of its own, on a large cluster whose pods
// keep being replaced. It prints a line for each twentieth of the run, and then restarts the loop.
func BenchmarkRun(b *testing.B) {
	cluster := largeCluster(b)
	rollouts := addChurn(cluster, *churnRate)
	rollouts.allowActions()
	for b.Loop() {
		folder := b.TempDir()
		loop := startLoop(b, cluster, folder)
		loop.printProgress(rollouts)
		plans := loop.decisions("plan", "planned")
		assert.Positive(b, plans, "the loop planned nothing")
		b.ReportMetric(plans, "plans")
		b.ReportMetric(loop.cpuSeconds(), "CPU-s")
		b.ReportMetric(loop.stop(), "peak-MB")

		loop = startLoop(b, cluster, folder)
		loop.awaitReady()
		b.ReportMetric(loop.stop(), "restart-peak-MB")
	}
}

// runningLoop is a process of `mapek run`.
type runningLoop struct {
	b       *testing.B
	command *exec.Cmd
	process procfs.Proc
	address string
	// metrics is the last scrape that succeeded.
	metrics string
}

func startLoop(b *testing.B, cluster *server, folder string) *runningLoop {
	write := func(name, text string) string {
		path := filepath.Join(folder, name)
		require.NoError(b, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	config := fmt.Sprintf(runConfig, *mode, cluster.kubeconfig, cluster.web.URL+powerPath, *safety)
	loop := &runningLoop{b: b, address: testenv.FreeAddress(b)}
	loop.command = exec.CommandContext(b.Context(), programIn(b, folder), "run", "--log-level", "warn",
		"--listen", loop.address, "--data", filepath.Join(folder, "data"),
		"--config", write("mapek.yaml", config),
		"--rules", write("rules.yaml", fmt.Sprintf(runRules, min(10*time.Minute, *churnFor/5))))
	tunesCollector := func(setting string) bool {
		return strings.HasPrefix(setting, "GOGC=") || strings.HasPrefix(setting, "GOMEMLIMIT=")
	}
	loop.command.Env = slices.DeleteFunc(os.Environ(), tunesCollector)
	loop.command.Stderr = os.Stderr
	require.NoError(b, loop.command.Start())
	var err error
	loop.process, err = procfs.NewProc(loop.command.Process.Pid)
	require.NoError(b, err)
	return loop
}

// printProgress prints a table until the run is over. The memory and the cores are those since the line
// before, and the decisions are counted as of that line.
func (l *runningLoop) printProgress(rollouts *churn) {
	const parts = 20
	fmt.Println("    time  pods replaced  least MB  most MB  CPU s  cores  plans  actions done  failed")
	start := time.Now()
	before, cpuBefore := start, 0.0
	for part := 1; part <= parts; part++ {
		var scraping sync.WaitGroup // beside the watch, since a scrape takes memory too
		scraping.Go(l.scrape)
		least, most := l.watchMemory(time.Until(start.Add(*churnFor / parts * time.Duration(part))))
		scraping.Wait()
		now, cpu := time.Now(), l.cpuSeconds()
		fmt.Printf("%8s %14d %9.0f %8.0f %6.0f %6.2f %6.0f %13.0f %7.0f\n",
			now.Sub(start).Round(time.Second), len(rollouts.advance()), least, most,
			cpu, (cpu-cpuBefore)/now.Sub(before).Seconds(),
			l.decisions("plan", "planned"), l.decisions("action", "done"), l.decisions("action", "failed"))
		before, cpuBefore = now, cpu
	}
}

// scrape reads the metrics, as Prometheus would. There are none while the loop starts.
func (l *runningLoop) scrape() {
	if text, ok := l.get("/metrics"); ok {
		l.metrics = text
	}
}

func programIn(b *testing.B, folder string) string {
	if *program != "" {
		return *program
	}
	path := filepath.Join(folder, "mapek")
	build := exec.CommandContext(b.Context(), "go", "build", "-o", path, "./cmd/mapek")
	build.Dir = testenv.Root()
	output, err := build.CombinedOutput()
	require.NoError(b, err, string(output))
	return path
}

func (l *runningLoop) status() procfs.ProcStatus {
	status, err := l.process.NewStatus()
	require.NoError(l.b, err)
	require.Positive(l.b, status.VmRSS, "the loop has ended")
	return status
}

func (l *runningLoop) cpuSeconds() float64 {
	stat, err := l.process.Stat()
	require.NoError(l.b, err)
	return stat.CPUTime()
}

// watchMemory returns the least and the most resident megabytes over a time.
func (l *runningLoop) watchMemory(span time.Duration) (least, most float64) {
	least = float64(l.status().VmRSS) / 1e6
	most = least
	for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		resident := float64(l.status().VmRSS) / 1e6
		least = min(least, resident)
		most = max(most, resident)
	}
	return least, most
}

// get returns the body of an answer, and whether there was one with the status 200.
func (l *runningLoop) get(path string) (body string, ok bool) {
	request, err := http.NewRequestWithContext(l.b.Context(), http.MethodGet, "http://"+l.address+path, nil)
	require.NoError(l.b, err)
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", false
	}
	defer answer.Body.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(answer.Body)
	return string(text), err == nil && answer.StatusCode == http.StatusOK
}

func (l *runningLoop) awaitReady() {
	require.Eventually(l.b, func() bool {
		_, ready := l.get("/readyz")
		return ready
	}, 10*time.Minute, 100*time.Millisecond)
}

// decisions returns how many of a kind the loop has made in a state.
func (l *runningLoop) decisions(kind, state string) (total float64) {
	series := fmt.Sprintf("mapek_decisions_total{kind=%q,state=%q}", kind, state)
	for line := range strings.Lines(l.metrics) {
		if strings.HasPrefix(line, series) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			require.NoError(l.b, err)
			total += value
		}
	}
	return total
}

// stop returns the most resident megabytes that the process ever had, with the snapshots that it takes as it ends.
func (l *runningLoop) stop() float64 {
	require.NoError(l.b, l.command.Process.Signal(os.Interrupt))
	var peak uint64
	for {
		status, err := l.process.NewStatus()
		if err != nil || status.VmHWM == 0 {
			break
		}
		peak = status.VmHWM
		time.Sleep(10 * time.Millisecond)
	}
	require.NoError(l.b, l.command.Wait())
	return float64(peak) / 1e6
}
