package workload

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/knowledge"
)

// hourly is a series of Prometheus, with a value for each hour from 09:00 on 2 March 2026.
func hourly(labels string, values ...any) string {
	var points []string
	for i, value := range values {
		points = append(points, fmt.Sprintf(`[%d,"%v"]`, 1772442000+3600*i, value))
	}
	return fmt.Sprintf(`{"status":"success","data":{"resultType":"matrix","result":[{"metric":{%s},"values":[%s]}]}}`,
		labels, strings.Join(points, ","))
}

func parseIn(unit, text string) (*Workload, error) {
	return parseCSV("w", strings.NewReader(text), Options{Unit: unit})
}

func demandByTask(load *Workload) map[string][]knowledge.MIPS {
	demand := make(map[string][]knowledge.MIPS)
	for _, task := range load.Tasks {
		demand[task.Name] = task.Demand
	}
	return demand
}

func TestSeriesOfPrometheusAndGrafanaReadAlike(t *testing.T) {
	answers := hourly(`"instance":"a:9100"`, 25, 75) + hourly(`"instance":"b:9100"`, 50, 50, "NaN")
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	fmt.Fprint(writer, answers, answers)
	require.NoError(t, writer.Close())
	for _, text := range []string{
		answers, zipped.String(),
		"Time,Metric,Value\n1772442000000,a,25\n1772442000000,b,50\n1772445600000,a,75\n1772445600000,b,50\n",
		"sep=;\nTime;a;b\n2026-03-02 09:00:00;25%;50%\n2026-03-02 10:00:00;75%;50%\n2026-03-02 11:00:00;undefined;\n",
		`Time,"{instance=""a:9100"", job=""n""}","{instance=""b:9100"", job=""n""}"` +
			"\n1772442000000,25,50\n1772445600000,75,50\n",
	} {
		load, err := parseIn("percent", text)
		require.NoError(t, err, text)
		assert.Equal(t, map[string][]knowledge.MIPS{"a": {250, 750}, "b": {500, 500}}, demandByTask(load), text)
		assert.Equal(t, time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), load.Origin.Date.UTC())
		assert.Equal(t, 2*time.Hour, load.Duration)
		assert.Empty(t, load.Warnings)
	}
}

func TestCountersOfCPUTimeBecomeLoad(t *testing.T) {
	node := func(cpu, mode string, values ...any) string {
		const labels = `"__name__":"node_cpu_seconds_total","instance":"a:9100","cpu":%q,"mode":%q`
		return hourly(fmt.Sprintf(labels, cpu, mode), values...)
	}
	idle := node("0", "idle", 0, 3600, 3600) + node("1", "idle", 0, 1800, 3600)
	user := node("0", "user", 0, 0, 3600) + node("1", "user", 0, 1800, 3600)
	container := func(name string, values ...any) string {
		const labels = `"__name__":"container_cpu_usage_seconds_total","instance":"n","pod":"a","container":%q`
		return hourly(fmt.Sprintf(labels, name), values...)
	}
	for _, text := range []string{idle, user, idle + user, container("", 0, 1800, 7200) + container("c", 0, 1800, 7200)} {
		load, err := parseIn("", text)
		require.NoError(t, err, text)
		assert.Equal(t, map[string][]knowledge.MIPS{"a": {500, 1500}}, demandByTask(load), text)
	}
}

func TestSeriesThatAreNotWhatTheyAreTakenForAreRefused(t *testing.T) {
	a := `"instance":"a"`
	for _, c := range []struct{ unit, text, want string }{
		{"", hourly(a, 1, 2), "give --unit percent if"},
		{"fraction", hourly(a, 25, 20), "no fractions"},
		{"percent", hourly(a, 300, 400, 500), "counter"},
		{"percent", "time,a\n0,300\n60,400\n120,500\n", "counter"},
		{"cores", hourly(a, 9e6, 9.1e6), "rate()"},
		{"cores", hourly(a+`,"__name__":"busy_total"`, 1, 2), "is a counter"},
		{"percent", hourly(a, -30, 2), "no CPU load"},
		{"fraction", hourly(a+`,"mode":"user"`, 1, 1) + hourly(a+`,"mode":"idle"`, 0, 0), "one of several for its host"},
		{"cores", hourly(a+`,"__name__":"x"`, 1, 1) + hourly(a+`,"__name__":"y"`, 0, 0), "two metrics"},
		{"cores", hourly(a, 1, 1) + hourly(a, 2, 2), "several queries"},
		{"", hourly(a+`,"__name__":"ipmi_dcmi_power_consumption_watts"`, 99, 99), "holds cores, memory or power"},
		{"cores", hourly(`"instance":"\u001b"`, 1, 1), "cannot name a task"},
	} {
		_, err := parseIn(c.unit, c.text)
		assert.ErrorContains(t, err, c.want, c.text)
	}
}

func TestDoubtfulSeriesGetAWarning(t *testing.T) {
	for text, want := range map[string]string{
		hourly(`"instance":"a"`, 0.25, 0.5):                             "give --unit fraction",
		hourly(`"instance":"a"`, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12): "counter",
		hourly(`"instance":"a","mode":"idle"`, 90, 80):                  "read as busy time",
	} {
		load, err := parseIn("percent", text)
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(load.Warnings), want)
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(hourly(`"instance":"a:1"`, 25, 75) + hourly(`"instance":"a:2","pod":"p"`, 5, "NaN", 7))
	f.Add(hourly(`"__name__":"node_cpu_seconds_total","instance":"a","cpu":"0","mode":"idle"`, 0, 60, 90))
	f.Fuzz(func(t *testing.T, text string) {
		load, err := parseIn("percent", text)
		if err != nil {
			return
		}
		for _, task := range load.Tasks {
			for _, demand := range task.Demand {
				require.GreaterOrEqual(t, demand, knowledge.MIPS(0))
			}
		}
	})
}

func TestAGrafanaExportReadsAlikeWhateverItsLegends(t *testing.T) {
	for _, c := range []struct{ unit, first, second string }{
		{"", "25%,-0.2%,calm", "20 %,undefined,busy"},
		{"fraction", "0.25,-1.2e-7,", "0.2,0.5,"},
		{"millicores", "900,1.5 K,", "+Inf,1.25 K,"},
	} {
		var read []map[string][]knowledge.MIPS
		for _, legends := range []string{`"a","b"`, `"{instance=""a""}","{instance=""b""}"`} {
			text := fmt.Sprintf("\"Time\",%s,\"note\"\n1772442000000,%s\n1772445600000,%s\n", legends, c.first, c.second)
			load, err := parseIn(c.unit, text)
			require.NoError(t, err, text)
			read = append(read, demandByTask(load))
		}
		assert.Equal(t, read[0], read[1], c.first)
	}
}
