package simulation_test

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/sim/simulation"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

// firstOfSWF returns the header and the first jobs of a log, and the same jobs with a step each as sacct lists them.
func firstOfSWF(t *testing.T, path string, count int) (swf, sacct string) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close() //nolint:errcheck // only read
	unzipped, err := textfile.Unzip(file)
	require.NoError(t, err)
	text, err := io.ReadAll(unzipped)
	require.NoError(t, err)

	var kept, rows strings.Builder
	rows.WriteString("State|NCPUS|JobID|End|Start|Submit|TimelimitRaw|Timelimit\n")
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		if count == 0 {
			break
		}
		kept.WriteString(line)
		if len(fields) == 0 || fields[0][0] == ';' {
			continue
		}
		count--
		field := func(position int) int64 {
			number, err := strconv.ParseInt(fields[position-1], 10, 64)
			require.NoError(t, err)
			return max(number, 0)
		}
		at := func(seconds int64) string { return time.Unix(1e9+seconds, 0).UTC().Format("2006-01-02T15:04:05") }
		start, limit := field(2)+field(3), "UNLIMITED"
		if field(9) > 0 {
			limit = fmt.Sprintf("%d:%02d:%02d", field(9)/3600, field(9)/60%60, field(9)%60)
		}
		for _, step := range []string{"", ".batch"} {
			fmt.Fprintf(&rows, "COMPLETED|%d|%s%s|%s|%s|%s||%s\n",
				field(5), fields[0], step, at(start+field(4)), at(start), at(field(2)), limit)
		}
	}
	return kept.String(), rows.String()
}

func figuresOf(t *testing.T, strategy string, settings simulation.Settings, paths ...string) map[string]float64 {
	t.Helper()
	settings.Strategies = []string{strategy}
	scenario, err := simulation.LoadHistory(paths, settings)
	require.NoError(t, err)
	chosen, err := scenario.Kind.Choose(strategy, "")
	require.NoError(t, err)
	run, err := scenario.Prepare(chosen, nil)
	require.NoError(t, err)
	result, err := run.Finish(t.Context(), func(knowledge.Record) error { return nil })
	require.NoError(t, err)
	return result.Figures
}

func TestALogWrittenAsSacctOutputGivesTheSameRun(t *testing.T) {
	for name, nodes := range map[string]int{"KTH-SP2.swf": 25, "hpc2n-excerpt.swf": 60, "NASA-iPSC-1993-3.1-cln.swf.gz": 32} {
		swf, sacct := firstOfSWF(t, testenv.Shared(t, "data/swf/"+name), 1000)
		settings := simulation.Settings{
			Cluster: write(t, "nodes.txt", fmt.Sprintf("NODELIST CPUS\nn[1-%d] 4\n", nodes)),
		}
		want := figuresOf(t, "idle-timeout", settings, write(t, "jobs.swf", swf))
		assert.Positive(t, want["boots"])
		assert.Equal(t, want, figuresOf(t, "idle-timeout", settings, write(t, "sacct.txt", sacct)), name)
	}
}

func TestTheStrategySettlesWhatACSVWithSacctsColumnsIs(t *testing.T) {
	settings := simulation.Settings{Cluster: write(t, "cluster.yaml",
		"version: 1\ntypes:\n  t: {cores: 100, core_mips: 1000, watts: [0, 100000]}\nhosts:\n  - {prefix: h, count: 1, types: [t]}\n")}
	for _, text := range []string{
		"JobID,Submit,Elapsed,AllocCPUS\n1,2026-03-02T00:00:00,02:00:00,8\n",
		"JobID;Submit;Elapsed;AllocCPUS;State\n1;2026-03-02T00:00:00;02:00:00;8;COMPLETED\n",
	} {
		for _, strategy := range []string{"first-fit", "always-on"} {
			assert.InDelta(t, 16, figuresOf(t, strategy, settings, write(t, "jobs.csv", text))["energy_kwh"], 1e-3)
		}
	}
}

func TestAJobWaitsForItsOwnPartitionWhileAnotherIsIdle(t *testing.T) {
	jobs := write(t, "sacct.txt", "JobID|Partition|Submit|Elapsed|NCPUS\n"+
		"1|a|2026-03-02T00:00:00|01:00:00|4\n2|a|2026-03-02T00:00:00|01:00:00|4\n")
	for partitions, wait := range map[string]float64{"n1 a 4\nn2 b 4": 1800, "n1 a 4\nn2 a 4\nn2 b 4": 0} {
		nodes := write(t, "sinfo.txt", "NODELIST PARTITION CPUS\n"+partitions)
		assert.InDelta(t, wait, figuresOf(t, "always-on", simulation.Settings{}, jobs, nodes)["mean_wait_s"], 0.1)
		assert.InDelta(t, 2, figuresOf(t, "batch", simulation.Settings{}, jobs, nodes)["jobs"], 0)
	}
}
