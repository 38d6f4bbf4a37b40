// Package promtest runs a real Prometheus that has a past, or that scrapes a target.
package promtest

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// Past is the samples that a Prometheus starts with.
type Past struct{ text strings.Builder }

// Add gives a series, such as `up{job="node"}`, a sample at each of some steps. The series of one
// metric must be added one after another.
func (p *Past) Add(series string, start time.Time, step time.Duration, steps int, value func(step int) float64) {
	for i := range steps {
		fmt.Fprintf(&p.text, "%s %v %d\n", series, value(i), start.Add(time.Duration(i)*step).Unix())
	}
}

// Serve starts Prometheus with some more flags, and returns its URL once it answers queries.
func (p *Past) Serve(tb testing.TB, flags ...string) string {
	tb.Helper()
	folder := tb.TempDir()
	samples := filepath.Join(folder, "past.txt")
	config := filepath.Join(folder, "prometheus.yml")
	data := filepath.Join(folder, "data")
	require.NoError(tb, os.WriteFile(samples, []byte(p.text.String()+"# EOF\n"), 0o600))
	require.NoError(tb, os.WriteFile(config, nil, 0o600))
	output, err := exec.CommandContext(tb.Context(), testenv.Program(tb, "promtool"),
		"tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=1000h", samples, data).CombinedOutput()
	require.NoError(tb, err, "%s", output)

	return serve(tb, config, data, flags)
}

// Scrape starts a Prometheus that scrapes a target twice a second, and evaluates a file of rules as often.
// It returns its URL. The first scrape takes some seconds more.
func Scrape(tb testing.TB, job, target, rules string) string {
	tb.Helper()
	folder := tb.TempDir()
	config := filepath.Join(folder, "prometheus.yml")
	text := fmt.Appendf(nil, `global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [%q]
scrape_configs: [{job_name: %q, static_configs: [{targets: [%q]}]}]
`, rules, job, target)
	require.NoError(tb, os.WriteFile(config, text, 0o600))
	return serve(tb, config, filepath.Join(folder, "data"), nil)
}

func serve(tb testing.TB, config, data string, flags []string) string {
	tb.Helper()
	address := testenv.FreeAddress(tb)
	testenv.Serve(tb, address, "prometheus", append([]string{
		"--config.file=" + config, "--storage.tsdb.path=" + data, "--storage.tsdb.retention.time=100y",
		"--web.listen-address=" + address,
	}, flags...)...)
	url := "http://" + address
	require.Eventually(tb, func() bool { return isReady(tb, url) }, time.Minute, 50*time.Millisecond)
	return url
}

func isReady(tb testing.TB, url string) bool {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), http.MethodGet, url+"/-/ready", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}
