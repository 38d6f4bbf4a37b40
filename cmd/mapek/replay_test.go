package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkReplay has 100 rules watch 1,000 hosts, and now and then one fires.
func BenchmarkReplay(b *testing.B) {
	const count = 200_000
	chance := rand.New(rand.NewPCG(1, 2))
	var events []byte
	for n := range count {
		events = fmt.Appendf(events, `{"type":"sample","subject":"h%d","time":"%s","data":{"cpu":%.1f,"temp":%.1f}}`+"\n",
			n%1000, time.Unix(int64(n/1000*10), 0).UTC().Format(time.RFC3339), 100*chance.Float64(), 30+65*chance.Float64())
	}
	b.Chdir(b.TempDir())
	require.NoError(b, os.WriteFile("events.jsonl", events, 0o600))
	for _, shape := range []struct{ name, value string }{
		{"plain", "data.cpu"},
		{"round", "round(data.cpu)"},
		{"lower", "data.cpu + len(lower(subject)) - 4"},
		{"20_averages", `avg(data.cpu, "Nm")`},
		{"20_minima", `min(data.cpu, "Nm")`},
		{"20_quantiles", `quantile(data.cpu, 0.5, "Nm")`},
		{"20_deviations", `stddev(data.cpu, "Nm")`},
		{"20_forecasts", `forecast(data.cpu, "5m", "Nm") / 9`},
		{"20_increases", `increase(data.cpu, "Nm") / 60`},
		{"20_averages_alone", `avg(data.cpu, "Nm")`},
		{"20_deviations_alone", `stddev(data.cpu, "Nm")`},
		{"20_long_quantiles", `quantile(data.cpu, 0.9, "Nh")`},
		{"own_arithmetic", "data.cpu - data.temp * 0.00N"},
	} {
		rules := []byte("version: 1\nevents: {sample: {cpu: number, temp: number}}\nsymptoms:\n")
		for n := range 100 {
			value := strings.ReplaceAll(shape.value, "N", strconv.Itoa(1+n%20))
			condition := fmt.Sprintf("%s > %.2f", value, 95+4.5*chance.Float64())
			if !strings.HasSuffix(shape.name, "_alone") {
				condition += fmt.Sprintf(" && data.temp > %.2f", 92+2.5*chance.Float64())
			}
			rules = fmt.Appendf(rules, "  - {name: r%d, on: sample, when: '%s'}\n", n, condition)
		}
		require.NoError(b, os.WriteFile("rules.yaml", rules, 0o600))
		b.Run(shape.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				runInProcess(b, "mapek replay --rules rules.yaml --json events.jsonl", io.Discard)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/event")
		})
	}
}

func runInProcess(tb testing.TB, line string, out io.Writer) {
	tb.Helper()
	root := newRootCommand()
	root.SetArgs(strings.Fields(line)[1:])
	root.SetOut(out)
	root.SetErr(out)
	if err := root.ExecuteContext(tb.Context()); !errors.Is(err, errFound) {
		require.NoError(tb, err)
	}
}
