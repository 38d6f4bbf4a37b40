package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/server/console"
	"github.com/mapek-project/mapek/internal/testkit/promtest"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

const (
	alertsFile    = "deploy/prometheus/alerts.yml"
	dashboardFile = "deploy/grafana/mapek.json"
)

var (
	metricName = regexp.MustCompile(`\bmapek_\w+`)
	// seriesSelector finds each metric in a query, with the labels that it asks for.
	seriesSelector = regexp.MustCompile(`\b(?:mapek_\w+|up)\b(?:\{[^}]*\})?`)
	// labelInText finds the labels that a legend or an alert's summary shows.
	labelInText = regexp.MustCompile(`\{\{ *(?:\$labels\.)?(\w+) *\}\}`)
)

func readFromRoot(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), path))
	require.NoError(t, err)
	return string(text)
}

// troubledRoom runs a loop with a sensor that is down. Its host n1 is on at 110 W by its meter, n2 is asleep,
// n3 has failed, and the wake of n4 awaits approval.
func troubledRoom(t *testing.T) *room {
	t.Helper()
	r := newRoom(t, "act")
	broken := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(broken.Close)
	config := strings.Replace(r.read("site.yaml"), "safety: {", `safety: {
  groups: [{name: front, hosts: {names: [n1, n2]}}], adopt: [{names: [n4]}],
  modes: [{mode: approve, actions: [power_on]}], `, 1)
	r.write("site.yaml", config+fmt.Sprintf(
		"sensors: [{name: heat, prometheus: {url: %q, query: heat, type: heat}}]\n", broken.URL))
	r.write("heat.yaml", `version: 1
events: {heat: {value: number}, order: {do: string}}
symptoms:
  - {name: unwanted, on: order, when: data.do == "sleep"}
  - {name: wanted, on: order, when: data.do == "wake"}
requests: [{name: sleep, on: unwanted}, {name: wake, on: wanted}]
plans: [{name: sleep, on: sleep, steps: [{do: power_off}]}, {name: wake, on: wake, steps: [{do: power_on}]}]
`)
	r.start()
	r.send(hostEvents("n1", 8, 100, 0, protectedLabel), hostEvents("n2", 8, 100, 0, ""))
	r.send(`{"type":"mapek.power","subject":"n2","data":{"watts":100}}`)
	r.await(func(s *console.Status) bool { return s.Accuracy.Model != nil })
	r.send(`{"type":"order","subject":"n2","data":{"do":"sleep"}}`)
	r.await(hostsOff(1))
	r.send(`{"type":"mapek.power","subject":"n1","data":{"watts":110}}`,
		`{"type":"mapek.power","subject":"n2","data":{"watts":8}}`,
		`{"type":"mapek.host","subject":"n3","data":{"state":"failed"}}`,
		`{"type":"mapek.host","subject":"n4","data":{"state":"off","hardware":
			{"cores":8,"core_mips":1000,"off_watts":5,"frequencies":[{"speed":1,"watts":[100,400]}]}}}`,
		`{"type":"order","subject":"n4","data":{"do":"wake"}}`)
	r.await(func(s *console.Status) bool { return len(s.Awaiting) == 1 && len(s.Savings) == 2 })
	return r
}

func TestMetricsAlertsAndDashboardFitARunningLoop(t *testing.T) {
	t.Parallel()
	r := troubledRoom(t)
	var page string
	await(t, "the sensor to fail", func() bool {
		page = r.loop.ask(http.MethodGet, "/metrics", "", http.StatusOK)
		return strings.Contains(page, `mapek_sensor_up{sensor="heat"} 0`)
	})
	assert.Subset(t, strings.Split(page, "\n"), []string{
		`mapek_hosts{state="on"} 1`, `mapek_hosts{state="off"} 2`, `mapek_hosts{state="failed"} 1`,
		`mapek_hosts{state="booting"} 0`, `mapek_hosts_power_unknown 1`, `mapek_saving_watts 92`,
		`mapek_power_watts{basis="measured"} 118`, `mapek_power_watts{basis="modelled"} 5`,
		`mapek_group_hosts{group="front",state="off"} 1`, `mapek_group_power_watts{basis="modelled",group="front"} 0`,
		`mapek_wakes_waiting{reason="approval"} 1`, `mapek_wakes_waiting{reason="held"} 0`,
	})
	assert.NotRegexp(t, `"n\d"`, page, "no label holds a host's name")

	namesIn := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(metricName.FindAllString(text, -1))))
	}
	assert.Equal(t, namesIn(page), namesIn(readFromRoot(t, "docs/guides/monitoring.md")))
	assert.Subset(t, namesIn(page), namesIn(readFromRoot(t, alertsFile)+readFromRoot(t, dashboardFile)))

	t.Run("with Prometheus", func(t *testing.T) {
		promtool(t, page, "check", "metrics")
		target := strings.TrimPrefix(r.loop.url, "http://")
		server := prometheusAt(promtest.Scrape(t, "mapek", target, filepath.Join(testenv.Root(), alertsFile)))
		await(t, "two scrapes", func() bool { return len(server.query(t, "rate(mapek_events_accepted_total[1m])")) > 0 })
		checkDashboard(t, server)
		checkAlerts(t, server)
	})
}

func checkDashboard(t *testing.T, server prometheusAt) {
	t.Helper()
	var dashboard struct {
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr, LegendFormat string }
		}
	}
	text := strings.NewReplacer("$job", "mapek", "$__rate_interval", "1m").Replace(readFromRoot(t, dashboardFile))
	require.NoError(t, json.Unmarshal([]byte(text), &dashboard))
	figures := map[string]string{}
	for _, panel := range dashboard.Panels {
		require.NotEmpty(t, panel.Targets, panel.Title)
		for _, target := range panel.Targets {
			server.requireSeriesOf(t, target.Expr)
			result := server.query(t, target.Expr)
			require.NotEmpty(t, result, target.Expr)
			requireLabelsOf(t, target.LegendFormat, result[0])
			if panel.Type == "stat" {
				require.Len(t, result, 1, target.Expr)
				figures[panel.Title] = fmt.Sprint(result[0].Value[1])
			}
		}
	}
	assert.Subset(t, figures, map[string]string{
		"Power": "123", "Asleep": "1", "Failed hosts": "1", "Wakes waiting": "1", "Sensors down": "1", "Loop": "0",
	})
}

func checkAlerts(t *testing.T, server prometheusAt) {
	t.Helper()
	for _, alert := range shippedAlerts(t) {
		for _, series := range server.requireSeriesOf(t, alert.Expr) {
			requireLabelsOf(t, alert.Annotations.Summary, series)
		}
	}
	want := []string{"MapekHostFailed", "MapekSensorDown", "MapekWakeWaits"}
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		pending := map[string]bool{}
		for _, alert := range server.query(t, "ALERTS") {
			pending[alert.Metric["alertname"]] = true
		}
		assert.Equal(c, want, slices.Sorted(maps.Keys(pending)))
	}, sidecarPatience/2, 100*time.Millisecond)
}

func TestEachAlertIsDescribedAndFiresWhenItsTimeIsUp(t *testing.T) {
	t.Parallel()
	const examples = "deploy/prometheus/alerts_test.yml"
	for _, alert := range shippedAlerts(t) {
		assert.Contains(t, readFromRoot(t, "docs/guides/monitoring.md"), "| `"+alert.Alert+"` |")
		assert.Contains(t, readFromRoot(t, examples), "- alertname: "+alert.Alert+"\n")
	}
	promtool(t, "", "test", "rules", filepath.Join(testenv.Root(), examples))
}

type shippedAlert struct {
	Alert, Expr string
	Annotations struct{ Summary string }
}

func shippedAlerts(t *testing.T) []shippedAlert {
	t.Helper()
	var file struct {
		Groups []struct{ Rules []shippedAlert }
	}
	require.NoError(t, yaml.Unmarshal([]byte(readFromRoot(t, alertsFile)), &file))
	require.Len(t, file.Groups, 1)
	require.NotEmpty(t, file.Groups[0].Rules)
	return file.Groups[0].Rules
}

func promtool(t *testing.T, input string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "promtool"), args...)
	cmd.Stdin = strings.NewReader(input)
	said, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", said)
}

// prometheusAt is the URL of a Prometheus.
type prometheusAt string

type promSample struct {
	Metric map[string]string
	// Value is a time and a number in quotes.
	Value [2]any
}

func (p prometheusAt) query(t *testing.T, expression string) []promSample {
	t.Helper()
	address := string(p) + "/api/v1/query?query=" + url.QueryEscape(expression)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	require.NoError(t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close() //nolint:errcheck // only read
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", expression, body)
	var answer struct {
		Data struct{ Result []promSample }
	}
	require.NoError(t, json.Unmarshal(body, &answer))
	return answer.Data.Result
}

// requireSeriesOf returns a series for each selector in a query. Prometheus itself takes a misspelt metric or
// label for one that has no data.
func (p prometheusAt) requireSeriesOf(t *testing.T, expression string) (found []promSample) {
	t.Helper()
	for _, selector := range seriesSelector.FindAllString(expression, -1) {
		series := p.query(t, selector)
		require.NotEmpty(t, series, selector)
		found = append(found, series[0])
	}
	require.NotEmpty(t, found, "%s names no metric of the loop's", expression)
	return found
}

func requireLabelsOf(t *testing.T, text string, series promSample) {
	t.Helper()
	for _, label := range labelInText.FindAllStringSubmatch(text, -1) {
		require.Contains(t, series.Metric, label[1], text)
	}
}
