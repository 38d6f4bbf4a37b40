package tariff

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/base/csvtable"
	"github.com/mapek-project/mapek/knowledge"
)

var monday = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

// load reads one text as the file t.csv.
func load(text string, source Source) (*Rates, error) {
	hints, err := source.hints()
	if err != nil {
		return nil, err
	}
	read, err := parse("t.csv", []byte(text), hints)
	if err != nil {
		return nil, err
	}
	rates := &Rates{source: source}
	return rates, rates.add(read)
}

func match(text string, source Source, span Span) (Matched, error) {
	rates, err := load(text, source)
	if err != nil {
		return Matched{}, err
	}
	return rates.Match(span, monday)
}

func (m Matched) afterHours(hours int) knowledge.Period {
	at := monday.Add(time.Duration(hours) * time.Hour)
	return m.Tariff.Mean(at, at)
}

// dated returns the span of some hours of work from a time in RFC 3339.
func dated(t *testing.T, from string, hours int) Span {
	t.Helper()
	date, err := time.Parse(time.RFC3339, from)
	require.NoError(t, err)
	_, offset := date.Zone()
	return Span{Origin: csvtable.Origin{Date: date.In(time.FixedZone("", offset))}, To: time.Duration(hours) * time.Hour}
}

func TestADailyTariffRepeatsForAsLongAsTheRun(t *testing.T) {
	for _, text := range []string{
		"time,price,carbon\n06:00,$0.25,400\n22:00,-0.5,100\n",
		"Hour;Price (EUR/MWh);CO2 [kg/kWh]\n22;-500;0,1\n6;250;0,4\n",
		"from,price,carbon\n,ct/kWh,t/MWh\n00:00,-50,0.1\n06:00,25,0.4\n22:00,-50,0.1\n24:00,-50,0.1\n",
	} {
		m, err := match(text, Source{}, Span{To: 1000 * csvtable.Day})
		require.NoError(t, err)
		for hour, want := range map[int][]float64{0: {-0.5, 100}, 6: {0.25, 400}, 23: {-0.5, 100}, 24*999 + 7: {0.25, 400}} {
			assert.InDeltaSlice(t, want, []float64{m.afterHours(hour).Price, m.afterHours(hour).Carbon}, 1e-9, text)
		}
	}
}

func TestEachHourOfARunGetsItsOwnPrice(t *testing.T) {
	const (
		daily = "time,price\n00:00,1\n09:00,2\n11:00,3\n"
		day   = "time,price\n2027-06-01 06:00,1\n2027-06-01 09:00,2\n2027-06-01 11:00,3\n"
	)
	atEight := Span{Origin: csvtable.Origin{Offset: 8 * time.Hour, OfDay: true}, To: 4 * time.Hour}
	for name, c := range map[string]struct {
		text string
		span Span
		want []float64
	}{
		"dates under dates":        {day, dated(t, "2027-06-01T10:00:00+02:00", 4), []float64{1, 2, 2, 3}},
		"dates under times of day": {day, atEight, []float64{1, 2, 2, 3}},
		"dates under lengths":      {day, Span{To: 4 * time.Hour}, []float64{1, 1, 1, 2}},
		"daily under times of day": {daily, atEight, []float64{1, 2, 2, 3}},
		"daily on the workload's clock": {
			daily, dated(t, "2027-06-01T08:00:00-04:00", 4), []float64{1, 2, 2, 3},
		},
		"daily on its own clock": {
			strings.Replace(daily, "time", "time (CET)", 1), dated(t, "2027-06-01T06:00:00Z", 4), []float64{1, 2, 2, 3},
		},
		"daily as clocks go forward": {
			"time (CET),price\n01:00,1\n02:30,9\n03:00,2\n04:00,3\n", dated(t, "2027-03-28T00:00:00Z", 3), []float64{1, 2, 3},
		},
		"lengths under lengths": {
			"time,price\n0,1\n2h,2\n", Span{Origin: csvtable.Origin{Offset: time.Hour}}, []float64{1, 2, 2},
		},
		"clocks go forward": {
			"MTU (CET/CEST),Day-ahead price [EUR/kWh]\n28.03.2027 01:00 - 28.03.2027 02:00,1\n" +
				"28.03.2027 02:00 - 28.03.2027 03:00,\n28.03.2027 03:00 - 28.03.2027 04:00,2\n",
			dated(t, "2027-03-28T00:00:00Z", 2), []float64{1, 2},
		},
		"clocks go back": {
			"Time (PT),price\n2027-11-07 00:00,1\n2027-11-07 01:00,2\n2027-11-07 01:00,3\n2027-11-07 02:00,4\n",
			dated(t, "2027-11-07T07:00:00Z", 4), []float64{1, 2, 3, 4},
		},
		"a market's words": {
			"Delivery start;Delivery end;Area price (EUR/kWh);CO2 tax\n00:00;01:00;1;x\n01:00;02:00;2;x\n", Span{}, []float64{1, 2},
		},
		"those words in a title": {"Price in EUR/kWh, from June\ntime,price\n00:00,1\n01:00,2\n", Span{}, []float64{1, 2}},
		"an empty column":        {"time,price,carbon\n00:00,1,\n01:00,2,\n", Span{}, []float64{1, 2}},
		"an empty cell":          {"time,price,carbon\n00:00,1,5\n01:00,,6\n", Span{}, []float64{1, 1}},
	} {
		m, err := match(c.text, Source{}, c.span)
		require.NoError(t, err, name)
		assert.Empty(t, m.Warnings, name)
		for hour, want := range c.want {
			assert.InDelta(t, want, m.afterHours(hour).Price, 1e-9, "%s, hour %d", name, hour)
		}
	}
}

func TestAYearOnALocalClockIsMatchedByDate(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	const hours = 365 * 24
	first := time.Date(2027, time.January, 1, 0, 0, 0, 0, zone)
	text := []byte("Time (America/New_York),price\n")
	for hour := range hours {
		text = fmt.Appendf(text, "%s,%d\n", first.Add(time.Duration(hour)*time.Hour).Format(time.DateTime), hour)
	}
	rates, err := load(string(text), Source{})
	require.NoError(t, err)
	chance := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		from := chance.IntN(hours)
		later := chance.IntN(hours - from)
		origin := csvtable.Origin{Date: first.Add(time.Duration(from) * time.Hour).UTC()}
		m, err := rates.Match(Span{Origin: origin, To: time.Duration(later+1) * time.Hour}, monday)
		require.NoError(t, err)
		assert.Empty(t, m.Warnings)
		assert.InDelta(t, from+later, m.afterHours(later).Price, 0)
	}
}

func TestATariffSaysWhenItDoesNotCoverTheRun(t *testing.T) {
	const hourly = "time,price\n2027-06-01 06:00,1\n2027-06-01 07:00,2\n2027-06-01 08:00,3\n"
	for _, span := range []Span{
		dated(t, "2027-06-01T05:00:00Z", 2), dated(t, "2027-06-01T08:00:00Z", 2), dated(t, "2028-06-01T06:00:00Z", 1),
	} {
		_, err := match(hourly, Source{}, span)
		require.ErrorContains(t, err, "t.csv does not cover the run: it is from 2027-06-01 06:00 UTC to 2027-06-01 09:00 UTC")
	}

	m, err := match(hourly, Source{}, dated(t, "2027-06-01T06:00:00Z", 3))
	require.NoError(t, err)
	assert.Empty(t, m.Overrun(monday.Add(3*time.Hour)))
	assert.Equal(t, []string{"t.csv does not cover the last 2h of the run, for which its last row holds"},
		m.Overrun(monday.Add(5*time.Hour)))

	m, err = match(hourly+"2027-06-01 09:00,4\n2027-06-01 13:00,5\n", Source{}, dated(t, "2027-06-01T06:00:00Z", 8))
	require.NoError(t, err)
	assert.Equal(t, []string{"t.csv has a row every 1h, but does not cover 3h of the run; the row before each gap holds"},
		m.Warnings)
}

func TestOptionsSayWhatTheHeaderDoesNot(t *testing.T) {
	m, err := match("when,Spot (SEK),CO2 (direct),CO2 g/kWh (all)\n00:00,500,1,2\n", Source{
		PricePer: "MWh", Columns: map[string]string{"time": "when", "price": "spot", "carbon": "CO2 g/kWh (all)"},
	}, Span{})
	require.NoError(t, err)
	assert.InDelta(t, 0.5, m.afterHours(0).Price, 1e-9)
	assert.InDelta(t, 2, m.afterHours(0).Carbon, 1e-9)
}

func TestABadTariffIsRefused(t *testing.T) {
	for text, message := range map[string]string{
		"time,watts\n0,1\n":                         "t.csv:1: the header has no column price",
		"time,price\n00:00,1\n00:00,2\n":            "t.csv:3: an earlier row has this time",
		"time,price\n00:00,\n":                      "t.csv: no row has a price",
		"time,price,carbon\n00:00,1,\n01:00,1,2\n":  "t.csv: the earliest row has no carbon",
		"time,carbon\n00:00,-1\n":                   `t.csv:2: column "carbon": "-1" is not between 0`,
		"time,carbon (oz/kWh)\n00:00,1\n":           `"oz/kwh" is not known`,
		"time,price (EUR)\n00:00,1\n":               "give --price-per kWh or --price-per MWh",
		"time,N price $,S price $\n00:00,1,2\n":     `the price could be in the column "N price $" or "S price $"`,
		"time,price\n0,1\n1,2\n":                    "unless its column is named hour",
		"time (Mars/Olympus),price\n2027-01-01,1\n": `the time zone "Mars/Olympus" is unknown`,
	} {
		_, err := load(text, Source{})
		assert.ErrorContains(t, err, message)
	}
}

func FuzzTariff(f *testing.F) {
	f.Add("time (CET),price,carbon\n2027-10-31 02:00,1,\n2027-10-31 02:00,2 ct/kWh,\n")
	f.Add("hour,price\n0,1\n30,2\n")
	for _, export := range exports {
		f.Add(export.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := match(text, Source{PricePer: "MWh", Repeat: true}, Span{To: time.Hour})
		if err != nil {
			return
		}
		require.NotEmpty(t, m.Tariff)
		for i, period := range m.Tariff[1:] {
			require.True(t, period.From.After(m.Tariff[i].From))
		}
	})
}
