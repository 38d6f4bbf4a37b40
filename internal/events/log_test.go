package events

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/program"
	"github.com/mapek-project/mapek/internal/testenv"
	"github.com/mapek-project/mapek/knowledge"
	"github.com/mapek-project/mapek/rules"
)

func withExamplePatterns(t *testing.T) Options {
	t.Helper()
	set, err := rules.Load(filepath.Join(testenv.Root(), "examples", "logs"))
	require.NoError(t, err)
	return Options{Logs: program.Of(set).Logs}
}

func TestASupercomputersLogGivesTheAlertsOfItsPublishedTable(t *testing.T) {
	path := testenv.Shared(t, "data/logs/BGL_2k.log")
	table, err := os.ReadFile(path + "_structured.csv")
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(table))).ReadAll()
	require.NoError(t, err)

	recording, err := Open(t.Context(), []string{path}, withExamplePatterns(t))
	require.NoError(t, err)
	defer recording.Close()
	const line, label, seconds, node, component, level, content = 0, 1, 2, 4, 8, 9, 10
	alerts := 0
	for _, row := range rows[1:] {
		if row[label] == "-" {
			continue
		}
		alerts++
		require.True(t, recording.Next())
		event := recording.Event()
		assert.Equal(t, []string{row[line], row[seconds], row[node]},
			[]string{strconv.Itoa(recording.Place().Line), strconv.FormatInt(event.Time.Unix(), 10), event.Subject})
		for field, column := range map[string]int{"category": label, "component": component, "level": level, "message": content} {
			assert.Equal(t, knowledge.String(row[column]), event.Data.Get(field))
		}
	}
	assert.False(t, recording.Next())
	assert.Equal(t, 143, alerts)
	assert.EqualValues(t, 2000-143, recording.Unmatched())
}

func alertLine(host string, seconds int) string {
	return "A " + strconv.FormatInt(noon.Add(time.Duration(seconds)*time.Second).Unix(), 10) + " - " + host + " - - - APP FATAL oh"
}

func TestLogsAreSortedAndMergedWithOtherFormats(t *testing.T) {
	log := "noise\r\n" + alertLine("d", 4) + "\r\n\r\n" + strings.Repeat("x", 2*MaxEventSize) + "\nA 99999999999 - x - - - A B\n" + alertLine("a", 1)
	got := readPaths(t, withExamplePatterns(t), writeFiles(t,
		gzipped(t, log), cpuLine("b", 2), "time,type,subject,value\n2026-01-05 12:00:03,cpu,c,1\n", "only noise\n")...)
	require.NoError(t, got.err)
	assert.Equal(t, []string{"a", "b", "c", "d"}, got.subjects())
	assert.Equal(t, []string{
		"a:4: " + errTooLarge.Error(), `a:5: log "ras_alert": "99999999999" is outside the years 1970 to 2199`,
	}, got.bad)
	assert.Equal(t, []string{"aaaa: holds no usable event"}, got.warnings)
}

func TestALogThatNothingMatchesIsAnError(t *testing.T) {
	got := readPaths(t, withExamplePatterns(t), writeFiles(t, cpuLine("b", 2), "only noise\n")...)
	assert.ErrorContains(t, got.err, "matches a pattern")
}

func TestASpoolLetsAPipeBeReadAgain(t *testing.T) {
	options := Options{Stdin: strings.NewReader(cpuLine("b", 2) + cpuLine("a", 1)), Spool: new(Spool)}
	defer options.Spool.Close()
	for range 3 {
		assert.Equal(t, []string{"a", "b"}, readPaths(t, options, Stdin).subjects())
	}
}
