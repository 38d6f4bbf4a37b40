package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testenv"
)

func TestEventsManualIsTrue(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "events.md"))
	require.NoError(t, err)
	blocks := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		blocks[block[1]] = block[2]
	}
	t.Chdir(t.TempDir())
	for language, name := range map[string]string{"yaml": "cpu.yaml", "csv": "day.csv", "json": "one.jsonl"} {
		require.NoError(t, os.WriteFile(name, []byte(blocks[language]), 0o600))
	}

	var day, one strings.Builder
	line, want, _ := strings.Cut(strings.TrimPrefix(blocks["console"], "$ "), "\n")
	runInProcess(t, line, &day)
	assert.Equal(t, want, day.String())
	runInProcess(t, "mapek replay --rules cpu.yaml one.jsonl", &one)
	assert.Contains(t, one.String(), "= 12.5")
}

// BenchmarkReplay has 100 rules watch 1,000 hosts, and now and then one fires.
func BenchmarkReplay(b *testing.B) {
	const count = 200_000
	chance := rand.New(rand.NewPCG(1, 2))
	rules := []byte("version: 1\nevents: {sample: {cpu: number, temp: number}}\nsymptoms:\n")
	for n := range 100 {
		rules = fmt.Appendf(rules, "  - {name: r%d, on: sample, when: data.cpu > %.2f && data.temp > %.2f}\n",
			n, 95+4.5*chance.Float64(), 92+2.5*chance.Float64())
	}
	var events []byte
	for n := range count {
		events = fmt.Appendf(events, `{"type":"sample","subject":"h%d","time":"%s","data":{"cpu":%.1f,"temp":%.1f}}`+"\n",
			n%1000, time.Unix(int64(n/1000*10), 0).UTC().Format(time.RFC3339), 100*chance.Float64(), 30+65*chance.Float64())
	}
	b.Chdir(b.TempDir())
	require.NoError(b, os.WriteFile("rules.yaml", rules, 0o600))
	require.NoError(b, os.WriteFile("events.jsonl", events, 0o600))
	b.ReportAllocs()
	for b.Loop() {
		runInProcess(b, "mapek replay --rules rules.yaml --json events.jsonl", io.Discard)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/event")
}

func runInProcess(tb testing.TB, line string, out io.Writer) {
	tb.Helper()
	root := newRootCommand()
	root.SetArgs(strings.Fields(line)[1:])
	root.SetOut(out)
	root.SetErr(out)
	require.NoError(tb, root.ExecuteContext(tb.Context()))
}
