package tariff

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testenv"
	"github.com/mapek-project/mapek/knowledge"
)

var monday = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

func TestADailyTariffRepeats(t *testing.T) {
	for _, text := range []string{
		"time,price,carbon\n06:00,$0.25,400\n22:00,-0.5,100\n",
		"Hour;Price (EUR/MWh);CO2 [kg/kWh]\n22;-500;0,1\n6;250;0,4\n",
	} {
		tariff, err := parse("t.csv", []byte(text), monday)
		require.NoError(t, err)
		for hour, want := range map[int][2]float64{0: {-0.5, 100}, 6: {0.25, 400}, 23: {-0.5, 100}, 24*300 + 7: {0.25, 400}} {
			at := monday.Add(time.Duration(hour) * time.Hour)
			period := tariff.Mean(at, at)
			assert.Equal(t, want, [2]float64{period.Price, period.Carbon}, text)
		}
	}
}

func TestADatedTariffBeginsWithTheRun(t *testing.T) {
	tariff, err := parse("t.csv", []byte("time,carbon\n2025-06-01T00:00:00+02:00,300\n2025-06-01T01:00:00+02:00,200\n"), monday)
	require.NoError(t, err)
	assert.Equal(t, knowledge.Tariff{{From: monday, Carbon: 300}, {From: monday.Add(time.Hour), Carbon: 200}}, tariff)
}

func TestABadTariffIsRefused(t *testing.T) {
	for text, message := range map[string]string{
		"time,watts\n0,1\n":              "t.csv:1: the header has no column price",
		"time,price\n00:00,1\n00:00,2\n": "t.csv:3: an earlier row has this time",
		"time,price\n00:00,\n":           `t.csv:2: column "price": "" is not a number`,
		"time,carbon\n00:00,-1\n":        `t.csv:2: column "carbon": "-1" is not between 0`,
		"time,price\n0,1\n1,2\n":         "unless its column is named hour",
	} {
		_, err := parse("t.csv", []byte(text), monday)
		assert.ErrorContains(t, err, message)
	}
}

func TestTheExampleLoads(t *testing.T) {
	tariff, err := Load(filepath.Join(testenv.Root(), "examples", "workloads", "prices.csv"), monday)
	require.NoError(t, err)
	assert.NotEmpty(t, tariff)
}
