package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"

	"github.com/mapek-project/mapek/internal/sim/simulation"
)

// writeLoad has the CLIPS comparison save its rules and events, so that grule gets the very same.
const writeLoad = `import pathlib, runpy, sys
tool = runpy.run_path(sys.argv[1])
tool["write_for_mapek"](pathlib.Path(sys.argv[2]), *tool["draw"](1))`

type firing struct{ Time, Name, Subject, State string }

// grule times a replay beside the program in benchmarks/grule.
func (b *bench) grule() (*table, error) {
	program, rules, events := filepath.Join(b.scratch, "grule"), filepath.Join(b.scratch, "rules.yaml"), filepath.Join(b.scratch, "events.jsonl")
	if _, err := b.execute("go", "build", "-C", "benchmarks/grule", "-o", program); err != nil {
		return nil, err
	}
	if _, err := b.execute("python3", "-c", writeLoad, b.tool("rulebench.py"), b.scratch); err != nil {
		return nil, err
	}
	lines, err := os.ReadFile(events)
	if err != nil {
		return nil, err
	}
	ours, ourCPU, err := b.firings(b.mapek, "replay", "--json", "--rules", rules, events)
	if err != nil {
		return nil, err
	}
	theirs, theirCPU, err := b.firings(program, rules, events)
	if err != nil {
		return nil, err
	}
	if len(ours) == 0 || !maps.Equal(ours, theirs) {
		return nil, fmt.Errorf("mapek's %d firings are not grule's %d", len(ours), len(theirs))
	}
	micros := 1e6 / float64(bytes.Count(lines, []byte("\n")))
	t, metrics := replayTable("grule")
	t.add(simulation.Figures{
		"firings": float64(len(ours)), "mapek_us_per_event": ourCPU * micros, "grule_us_per_event": theirCPU * micros, "ratio": theirCPU / ourCPU,
	}, metrics, "plain")
	return t, nil
}

// firings returns how often a rule engine prints each firing, and the least CPU seconds that it takes.
func (b *bench) firings(program string, args ...string) (fired map[firing]int, seconds float64, err error) {
	var done finished
	seconds = math.Inf(1)
	for range repeats {
		done, err = b.execute(program, args...)
		if err != nil {
			return nil, 0, err
		}
		seconds = min(seconds, done.cpuSeconds())
	}
	fired = map[firing]int{}
	for line := range bytes.Lines(done.stdout) {
		var f firing
		if err := json.Unmarshal(line, &f); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", program, err)
		}
		if f.State == "firing" {
			fired[f]++
		}
	}
	return fired, seconds, nil
}
