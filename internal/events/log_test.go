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

	"github.com/mapek-project/mapek/internal/rulelang/program"
	"github.com/mapek-project/mapek/internal/testkit/testenv"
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

	recording, err := Open(t.Context(), []string{path}, complete(withExamplePatterns(t)))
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
		event := *recording.Event()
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

func TestLinesMayEndInABareCR(t *testing.T) {
	text := cpuLine("a", 0) + "stray\n" + cpuLine("b", 1)
	want := read(t, text)
	require.Equal(t, []string{"a", "b"}, want.subjects())
	assert.Equal(t, want, read(t, strings.ReplaceAll(text, "\n", "\r")))

	set, err := rules.Parse(knowledge.RuleFile{Name: "r.yaml", Text: `
events: {note: {}}
logs: [{name: l, type: note, time_layout: unix, pattern: '^(?P<time>\d+) (?P<subject>\w+)'}]`})
	require.NoError(t, err)
	subjects := func(log string) []string {
		return readPaths(t, Options{Logs: program.Of(set).Logs}, writeFiles(t, log)...).subjects()
	}
	assert.Equal(t, []string{"a", "b"}, subjects("1 a\r2 b\r"))
	assert.Equal(t, []string{"a", "c"}, subjects("1 a said\r2 b\n3 c\n"), "a CR inside a message starts no line")
}

func TestTheFilesOfARotatedLogFollowNewYear(t *testing.T) {
	set, err := rules.Parse(knowledge.RuleFile{Name: "r.yaml", Text: `
events: {note: {}}
logs: [{name: l, type: note, time_layout: 'Jan 2 15:04', pattern: '^(?P<subject>\w+) (?P<time>.+)'}]`})
	require.NoError(t, err)
	days := func(logs ...string) (days []string) {
		for _, event := range readPaths(t, Options{Logs: program.Of(set).Logs, Year: 2025}, writeFiles(t, logs...)...).events {
			days = append(days, event.Time.Format(time.DateOnly))
		}
		return days
	}
	assert.Equal(t, []string{"2025-12-28", "2026-01-02", "2026-01-04"},
		days("h Jan 4 10:00\n", "h Dec 28 10:00\nh Jan 2 10:00\n"))
	assert.Equal(t, []string{"2025-01-04", "2025-06-01", "2025-12-28"},
		days("h Jan 4 10:00\nh Jun 1 10:00\n", "h Dec 28 10:00\n"), "these fill one year")
}
