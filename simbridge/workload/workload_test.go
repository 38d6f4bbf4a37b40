package workload

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func TestTasksFallInFourBlocksInBytewiseOrder(t *testing.T) {
	load, err := Load(folder(t, map[string]string{"b": "10", "a9": "10", "a10": "10", "Z": "10", "c": "10", "d": "10", "é": "150"}))
	require.NoError(t, err)
	task := func(name string, mips knowledge.MIPS, memory knowledge.Megabytes, demand knowledge.MIPS) Task {
		reserved := knowledge.Reservation{MIPS: mips, Cores: 1, Memory: memory}
		return Task{Name: name, Reservation: reserved, Demand: []knowledge.MIPS{demand}}
	}
	assert.Equal(t, &Workload{Interval: 5 * time.Minute, Duration: 5 * time.Minute, Tasks: []Task{
		task("Z", 2500, 870, 250), task("a10", 2500, 870, 250),
		task("a9", 2000, 1740, 200), task("b", 2000, 1740, 200),
		task("c", 1000, 1740, 100), task("d", 1000, 1740, 100),
		task("é", 500, 613, 750),
	}}, load)
}

func TestAShortTraceDoesNotCutTheRun(t *testing.T) {
	dir := folder(t, map[string]string{"long": "1\n2\n3\n", "short": "1\n2\n"})
	load, err := Load(dir)
	require.NoError(t, err)
	assert.Equal(t, 15*time.Minute, load.Duration)
	assert.Equal(t, []time.Duration{0, 10 * time.Minute}, []time.Duration{load.Tasks[0].End, load.Tasks[1].End})
	assert.Equal(t, []string{filepath.Join(dir, "short") + ": ends at sample 2, while long has 3; tasks leave when their files end (1 of 2)"},
		load.Warnings)
}

var savedByPeople = map[string]string{
	"CRLF":               "12.5\r\n0\r\n100\r\n",
	"CR":                 "12.5\r0\r100",
	"byte-order mark":    "\ufeff12.5\n0\n100",
	"UTF-16":             "\xff\xfe1\x002\x00.\x005\x00\n\x000\x00\n\x001\x000\x000\x00",
	"blank lines":        "\n 12.5\t\n\n0\n100\n \n",
	"decimal commas":     "12,5\n0,0\n100,0\n",
	"percent signs":      "12.5%\n0 %\n100\u00a0%\n",
	"spreadsheet cells":  "\"12,5\",\n,\n0;\n;;\n100,,\n",
	"one row":            "12.5 0 100\n",
	"scientific numbers": "1.25E+01\n-0\n+1e2\n",
}

func TestTracesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	clean, err := Load(folder(t, map[string]string{"vm": "12.5\n0\n100\n"}))
	require.NoError(t, err)
	require.Equal(t, []knowledge.MIPS{312.5, 0, 2500}, clean.Tasks[0].Demand)
	for name, text := range savedByPeople {
		load, err := Load(folder(t, map[string]string{
			"vm": text, ".DS_Store": "\x00", "._vm": "\x00", "Thumbs.db": "\x00", "Desktop.ini": "[x]", "__MACOSX/._vm": "\x00",
		}))
		require.NoError(t, err, name)
		assert.Equal(t, clean, load, name)
	}
}

func TestAHiddenFileIsLeftOutWithAWarning(t *testing.T) {
	load, err := Load(folder(t, map[string]string{"vm": "1", ".old": "2"}))
	require.NoError(t, err)
	assert.Len(t, load.Tasks, 1)
	require.Len(t, load.Warnings, 1)
	assert.Contains(t, load.Warnings[0], `".old" is hidden`)
}

func TestABrokenTraceIsNamedByFileAndLine(t *testing.T) {
	for text, message := range map[string]string{
		"1\r\n\r\nabc\r\n":                   `vm:3: "abc" is not a number`,
		"cpu\n1\n":                           `vm:1: "cpu" is not a number`,
		"1\nNaN\n":                           `vm:2: "NaN" is not a number`,
		"inf":                                `vm:1: "inf" is not a number`,
		"0x1p4":                              `vm:1: "0x1p4" is not a number`,
		"1,2,3":                              `vm:1: "1,2,3" is not a number`,
		"1\n%\n":                             `vm:2: "%" is not a number`,
		"\x1b[2J":                            `vm:1: "\x1b[2J" is not a number`,
		"1\n-3\n":                            "vm:2: -3 is negative",
		"1\n1e9\n":                           "vm:2: 1e9 is above the limit",
		"0;12\n300;15\n":                     "vm:1: several values on a line",
		"1\n2 3\n":                           "vm:2: several values on a line",
		"":                                   "vm:1: no samples",
		" \n\n":                              "vm:1: no samples",
		strings.Repeat("\n", maxTraceSize+1): "vm: larger than the limit",
	} {
		_, err := Load(folder(t, map[string]string{"good": "1", "vm": text}))
		assert.ErrorContains(t, err, message)
	}
}

func TestWhatIsNoFolderOfTracesIsRefused(t *testing.T) {
	dir := folder(t, map[string]string{"empty/.DS_Store": "", "days/monday/vm": "1"})
	for path, message := range map[string]string{
		"empty":          "empty: no traces here",
		"days":           "monday: a folder, where a task's file should be",
		"days/monday/vm": "vm:1: no header with a column time or arrival",
	} {
		_, err := Load(filepath.Join(dir, path))
		require.ErrorContains(t, err, message)
	}
	_, err := Load(filepath.Join(dir, "missing"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestPlanetLabDaysHaveTheirKnownFigures(t *testing.T) {
	for day, want := range map[string]struct {
		files, samples int
		mean           float64
	}{
		"20110303": {1052, 302976, 12.3144},
		"20110309": {1061, 305568, 10.7032},
		"20110325": {1078, 310464, 10.5613},
		"20110409": {1358, 391104, 11.1194},
		"20110412": {1054, 303552, 11.5360},
	} {
		load, err := Load(testenv.Shared(t, "data/planetlab/"+day))
		require.NoError(t, err)
		samples, sum := 0, 0.0
		for _, task := range load.Tasks {
			for _, demand := range task.Demand {
				samples, sum = samples+1, sum+float64(100*demand/task.Reservation.MIPS)
			}
		}
		assert.Len(t, load.Tasks, want.files, day)
		assert.Equal(t, want.samples, samples, day)
		assert.InDelta(t, want.mean, sum/float64(samples), 0.00005, day)
		assert.Equal(t, 24*time.Hour, load.Duration, day)
		assert.Empty(t, load.Warnings, day)
	}
}

func TestAGeneratedDayIsQuietAtNightAndRepeatable(t *testing.T) {
	load := Generate(60, 24*time.Hour, 7)
	assert.Equal(t, load, Generate(60, 24*time.Hour, 7))
	assert.NotEqual(t, load, Generate(60, 24*time.Hour, 8))
	assert.Equal(t, "vm00", load.Tasks[0].Name)

	var night, afternoon knowledge.MIPS
	bursts := 0
	for _, task := range load.Tasks {
		require.Len(t, task.Demand, 288)
		night, afternoon = night+task.Demand[3*12], afternoon+task.Demand[15*12]
		for i, demand := range task.Demand {
			require.True(t, demand >= 0 && demand <= task.Reservation.MIPS, demand)
			if i > 0 && demand-task.Demand[i-1] > task.Reservation.MIPS/4 {
				bursts++
			}
		}
	}
	assert.InDelta(t, 5, float64(afternoon/night), 1.5)
	assert.Greater(t, bursts, 20)
}

func FuzzParseTrace(f *testing.F) {
	for _, text := range savedByPeople {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		percentages, err := parseTrace("vm", text)
		if err != nil {
			require.Regexp(t, `^vm:[1-9]\d*: [^\x00-\x1f]+$`, err.Error())
			return
		}
		var clean strings.Builder
		for _, percent := range percentages {
			require.True(t, percent >= 0 && percent <= maxPercent, percent)
			clean.WriteString(strconv.FormatFloat(percent, 'g', -1, 64) + "\n")
		}
		again, err := parseTrace("vm", clean.String())
		require.NoError(t, err)
		require.Equal(t, percentages, again)
	})
}

func BenchmarkLoadPlanetLabDay(b *testing.B) {
	day := testenv.Shared(b, "data/planetlab/20110303")
	b.ReportAllocs()
	for b.Loop() {
		_, err := Load(day)
		require.NoError(b, err)
	}
}
