package grafanacsv_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/mapek-project/mapek/internal/base/csvfile"
	"github.com/mapek-project/mapek/internal/base/grafanacsv"
)

// read returns a line for each sample and each bad cell.
func read(t *testing.T, text string) (lines []string) {
	t.Helper()
	rows, err := grafanacsv.NewReader(strings.NewReader(text))
	for err == nil || errors.Is(err, csvfile.ErrBadRow) && rows.Line() > 1 {
		var s grafanacsv.Sample
		s, err = rows.Next()
		if err == nil {
			require.False(t, math.IsNaN(s.Value) || math.IsInf(s.Value, 0))
			lines = append(
				lines,
				fmt.Sprintf("%s %v %v%s", s.At.Format("15:04"), s.Series.Labels, s.Value, s.Series.Unit),
			)
		} else if !errors.Is(err, io.EOF) {
			lines = append(lines, fmt.Sprintf("%d: %v", rows.Line(), err))
		}
	}
	return lines
}

const joined = "\ufeff\"Time\",\"web\",\"db\"\r\n2026-03-02 09:00:00,1.5,undefined\r\n2026-03-02 09:01:00,,2\r\n"

func TestEachLayoutGivesTheSameSamples(t *testing.T) {
	forExcel, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewEncoder().
		String(strings.ReplaceAll(joined[len("\ufeff"):], ",", "\t"))
	require.NoError(t, err)
	for _, text := range []string{
		joined, forExcel,
		"sep=;\r\nTime;web;db\r\n1772442000000;1,5;null\r\n1772442060000;NaN;2\r\n",
		"Time,Metric,Value\n2026-03-02 09:00:00,web,1.5\n2026-03-02 09:01:00,db,2\n",
		"Series;Time;Value\n\"web\";\"2026-03-02T10:00:00+01:00\";1.5\n\"db\";\"2026-03-02T09:01:00.000Z\";2",
		"Time,web,note,db\n1772442000000,1.5,calm,\n1772442060000,,a deploy,2\n",
		"Time,host,busy\n1772442000000,web,1.5\n1772442000000,db,\n1772442060000,db,2\n",
		"Time (CET),instance,Value #A\n2026-03-02 10:00,web,1.5\n2026-03-02 10:01,db,2\n",
	} {
		assert.Equal(t, []string{`09:00 {instance="web"} 1.5`, `09:01 {instance="db"} 2`}, read(t, text), text)
	}
}

func TestALegendOrColumnsGiveLabels(t *testing.T) {
	const want = `09:00 up{instance="a:1", job="x, \"y\""} 1`
	for _, text := range []string{
		`Time,"up{instance=""a:1"", job=""x, \""y\""""}"` + "\n1772442000000,1",
		`Time,"{__name__=""up"",instance=""a:1"",job=""x, ""y""""}"` + "\n1772442000000,1",
		"Time,Metric,Value\n" + `1772442000000,"up {instance=""a:1"", job=""x, ""y""""}",1`,
		"Time,__name__,instance,job,Value\n" + `1772442000000,up,a:1,"x, ""y""",1`,
	} {
		assert.Equal(t, []string{want}, read(t, text), text)
	}
}

func TestFormattedValuesAreReadInTheirBaseUnit(t *testing.T) {
	for cell, want := range map[string]string{
		"25.5%": "25.5%", "1.5 KiB": "1536B", "2 kB/s": "2000B/s", "1.25 kW": "1250W", "500 mW": "0.5W", "250 ms": "0.25s",
		"2 mins": "120s", "1.5 K": "1500", "1.5K req/s": "1500req/s", "-4 °C": "-4°C", "1e-3": "0.001",
	} {
		assert.Equal(t, []string{`09:00 {instance="a"} ` + want}, read(t, "Time,a\n1772442000000,"+cell), cell)
	}
}

func TestABadCellSpoilsNoOther(t *testing.T) {
	assert.Contains(t, read(t, "Time,a,b\n1772442000000,1 W,high"), `2: column "b": "high" is not a number`)
	lines := read(t, "Time,a,b\n09:01,1,1\n1772442000000,1 W,\n1772442120000,2 V,3")
	assert.Equal(t, []string{
		`2: "09:01" has no date`, `09:00 {instance="a"} 1W`,
		`4: column "a": "2 V" is not in "W", as the values above are; export without "Formatted data"`,
		`09:02 {instance="b"} 3`,
	}, lines)
}

func FuzzReader(f *testing.F) {
	f.Add(joined)
	f.Add("Time,Metric,Value\n" + `1772442000000,"up{a=""1"", b=""2""}",1 GiB`)
	f.Fuzz(func(t *testing.T, text string) { read(t, text) })
}
