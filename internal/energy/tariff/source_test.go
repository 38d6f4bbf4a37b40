package tariff

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/mapek-project/mapek/internal/base/csvtable"
)

func files(t *testing.T, texts ...string) (paths []string) {
	t.Helper()
	for i, text := range texts {
		path := filepath.Join(t.TempDir(), fmt.Sprintf("%d.csv", i))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		paths = append(paths, path)
	}
	return paths
}

const (
	earlyPrices = "time,price\n2026-03-02 00:00,1\n2026-03-02 01:00,2\n"
	latePrices  = "time,price\n2026-03-02 01:00,2\n2026-03-02 02:00,3\n"
	twoCarbons  = "time,CO2 g/kWh (a),CO2 g/kWh (b)\n2026-03-02 01:00,10,0\n2026-03-02 01:30,20,0\n2026-03-02 02:30,30,0\n"
)

func TestPriceAndCarbonMayComeFromSeveralFiles(t *testing.T) {
	rates, err := Load(Source{
		Paths: files(t, latePrices, twoCarbons, earlyPrices), Columns: map[string]string{"carbon": "CO2 g/kWh (a)"},
	})
	require.NoError(t, err)
	for _, span := range []Span{dated(t, "2026-03-02T01:00:00Z", 2), {To: 2 * time.Hour}} {
		m, err := rates.Match(span, monday)
		require.NoError(t, err)
		mean := m.Tariff.Mean(monday, monday.Add(2*time.Hour))
		assert.InDeltaSlice(t, []float64{2.5, 20}, []float64{mean.Price, mean.Carbon}, 1e-9)
	}
}

func TestAFlatRateGoesBesideAFile(t *testing.T) {
	rates, err := Load(Source{Paths: files(t, earlyPrices), Carbon: new(300.0)})
	require.NoError(t, err)
	m, err := rates.Match(Span{To: 2 * time.Hour}, monday)
	require.NoError(t, err)
	assert.True(t, m.HasPrice && m.HasCarbon)
	assert.InDeltaSlice(t, []float64{2, 300}, []float64{m.afterHours(1).Price, m.afterHours(1).Carbon}, 1e-9)
}

func TestASourceThatContradictsItselfIsRefused(t *testing.T) {
	for message, source := range map[string]Source{
		"a flat price too":          {Paths: files(t, earlyPrices), Price: new(0.2)},
		"other figures for 2026":    {Paths: files(t, earlyPrices, "time,price\n2026-03-02 01:00,9\n")},
		"they need dates":           {Paths: files(t, earlyPrices, "time,price\n01:00,9\n")},
		`there is no column "area"`: {Paths: files(t, earlyPrices), Where: map[string]string{"area": "A"}},
		"is no time zone":           {Paths: files(t, earlyPrices), Zone: "paris"},
		"need --prices":             {PricePer: "MWh"},
		"--carbon -1":               {Carbon: new(-1.0)},
	} {
		_, err := Load(source)
		assert.ErrorContains(t, err, message)
	}
}

// hourly returns some days of prices that give the hour of the week.
func hourly(first time.Time, days int) string {
	var text strings.Builder
	text.WriteString("time,price\n")
	for hour := range 24 * days {
		at := first.Add(time.Duration(hour) * time.Hour)
		fmt.Fprintf(&text, "%s,%d\n", at.Format(time.DateTime), hourOfWeek(at))
	}
	return text.String()
}

func hourOfWeek(at time.Time) int { return 24*int(at.Weekday()) + at.Hour() }

func TestARepeatedTariffKeepsTheWeekday(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := hourly(monday, rapid.IntRange(7, 20).Draw(t, "days"))
		from := monday.Add(time.Duration(rapid.IntRange(-3000, 3000).Draw(t, "offset")) * time.Hour)
		hours := rapid.IntRange(1, 1000).Draw(t, "hours")
		span := Span{Origin: csvtable.Origin{Date: from}, To: time.Duration(hours) * time.Hour}
		m, err := match(text, Source{Repeat: true}, span)
		require.NoError(t, err)
		require.LessOrEqual(t, len(m.Warnings), 1)
		for hour := range hours {
			require.InDelta(t, hourOfWeek(from.Add(time.Duration(hour)*time.Hour)), m.afterHours(hour).Price, 0)
		}
	})
}

func TestARepeatedYearKeepsTheSeason(t *testing.T) {
	text := "time,price\n2024-01-01,1\n2024-05-01,2\n2024-09-01,3\n"
	m, err := match(text, Source{Repeat: true}, dated(t, "2026-07-01T00:00:00Z", 1))
	require.NoError(t, err)
	assert.InDelta(t, 2, m.afterHours(0).Price, 0)
	assert.Contains(t, m.Warnings[0], "with the same season")
}

func TestALiveLoopGetsTheDaysRoundThePresent(t *testing.T) {
	rates, err := load(hourly(monday, 70), Source{Carbon: new(300.0)})
	require.NoError(t, err)
	now := monday.Add(30*csvtable.Day + 5*time.Hour)
	m, err := rates.Around(now)
	require.NoError(t, err)
	assert.Less(t, len(m.Tariff), 11*24)
	for _, at := range []time.Time{now.Add(-csvtable.Day), now, now.Add(week)} {
		assert.InDelta(t, hourOfWeek(at), m.Tariff.Mean(at, at).Price, 0)
		assert.InDelta(t, 300, m.Tariff.Mean(at, at).Carbon, 0)
	}
	require.NoError(t, rates.Covers(now))

	late := monday.Add(100 * csvtable.Day)
	m, err = rates.Around(late)
	require.NoError(t, err)
	assert.InDelta(t, 167.0/2, m.Tariff.Mean(late, late).Price, 1e-6)
	require.ErrorContains(t, rates.Covers(late), "t.csv ran out at 2026-03-16 00:00 UTC")
	require.ErrorContains(t, rates.Covers(monday.Add(-time.Hour)), "begins only at")
}

func TestALiveLoopFollowsTimesOfDayOnTheirClock(t *testing.T) {
	rates, err := load("time,price\n06:00,2\n22:00,1\n", Source{Zone: "Asia/Tokyo"})
	require.NoError(t, err)
	m, err := rates.Around(monday)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{2, 1}, []float64{m.afterHours(12).Price, m.afterHours(13).Price}, 0)

	rates, err = load("time,price\n0,2\n1h,1\n", Source{})
	require.NoError(t, err)
	_, err = rates.Around(monday)
	assert.ErrorContains(t, err, "needs dates or times of day")
}
