package main

import (
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// repeats is how many runs a time that is set beside another program's is the least of.
const repeats = 3

// coreCount is what `go test` adds to the name of a benchmark, which may have hyphens of its own.
var coreCount = regexp.MustCompile(`-\d+$`)

func (b *bench) tool(name string) string { return filepath.Join(b.data, "..", "tools", name) }

// simulatedDay times a day's simulation beside the referee, which only scores its actions.
func (b *bench) simulatedDay() (*table, error) {
	var (
		refereesCPU = simulation.Metric{Key: "referee", Label: "Referee's CPU", Unit: "s", Decimals: 1}
		ratio       = simulation.Metric{Key: "ratio", Label: "Ratio", Decimals: 1}
		metrics     = []simulation.Metric{energyDifference, cpu, refereesCPU, ratio}
	)
	t := newTable(metrics, "Strategy", limitsHeading)
	day := b.in("planetlab", planetLabDays[0])[0]
	for _, strategy := range []string{"headroom", "lr-mmt"} {
		row := simulation.Figures{cpu.Key: math.Inf(1), refereesCPU.Key: math.Inf(1)}
		var limits string
		for range repeats {
			ours, theirs, err := b.refereed("classic", day, strategy)
			if err != nil {
				return nil, err
			}
			limits = ours.limits
			row[energyDifference.Key] = theirs.figures[energyDifference.Key]
			row[cpu.Key] = min(row[cpu.Key], ours.figures[cpu.Key])
			row[refereesCPU.Key] = min(row[refereesCPU.Key], theirs.figures[cpu.Key])
		}
		row[ratio.Key] = row[cpu.Key] / row[refereesCPU.Key]
		t.add(row, metrics, "`"+strategy+"`", limits)
	}
	return t, nil
}

func (b *bench) replay() (*table, error) {
	t, metrics := replayTable("CLIPS")
	for _, shape := range []string{"plain", "arithmetic", "abs", "max"} {
		run, err := b.measure("python3", b.tool("rulebench.py"), b.mapek, "1", shape)
		if err != nil {
			return nil, err
		}
		t.add(run.figures, metrics, shape)
	}
	return t, nil
}

func replayTable(rival string) (*table, []simulation.Metric) {
	metrics := []simulation.Metric{
		{Key: "firings", Label: "Firings"},
		{Key: "mapek_us_per_event", Label: "`mapek replay`", Unit: "µs an event", Decimals: 1},
		{Key: strings.ToLower(rival) + "_us_per_event", Label: rival, Unit: "µs an event", Decimals: 1},
		{Key: "ratio", Label: "Ratio", Decimals: 1},
	}
	t := newTable(metrics, "Rules")
	t.timed = true
	return t, metrics
}

// goBenchmark makes a row of each case of a Go benchmark, and a column of each of its units.
func (b *bench) goBenchmark(pkg, name, heading string) (*table, error) {
	done, err := b.execute("go", "test", "-run", "^$", "-bench", "^Benchmark"+name+"$", pkg)
	if err != nil {
		return nil, err
	}
	return benchmarkTable(string(done.stdout), name, heading)
}

func benchmarkTable(output, name, heading string) (t *table, err error) {
	for line := range strings.Lines(output) {
		words := strings.Fields(line) // the name, the count, then pairs of value and unit
		if len(words) < 4 || !strings.HasPrefix(words[0], "Benchmark"+name+"/") {
			continue
		}
		figures, metrics := simulation.Figures{}, []simulation.Metric(nil)
		for pair := range slices.Chunk(words[2:], 2) {
			value, err := strconv.ParseFloat(pair[0], 64)
			if err != nil || len(pair) < 2 {
				return nil, fmt.Errorf("cannot read the result %q", line)
			}
			if pair[1] == "B/op" || pair[1] == "allocs/op" {
				continue // these help whoever tunes the code, and say little to a user
			}
			metric := simulation.Metric{Key: pair[1], Label: pair[1]}
			if metric.Key == "ns/op" {
				metric.Label, metric.Unit, metric.Decimals, value = "Time", "ms", 1, value/1e6
			}
			figures[metric.Key], metrics = value, append(metrics, metric)
		}
		if t == nil {
			t = newTable(metrics, heading)
			t.timed = true
		}
		subtest := coreCount.ReplaceAllString(strings.TrimPrefix(words[0], "Benchmark"+name+"/"), "")
		t.add(figures, metrics, subtest)
	}
	if t == nil {
		return nil, fmt.Errorf("no results of Benchmark%s", name)
	}
	return t, nil
}
