package sidecar

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/connect/config"
	"github.com/mapek-project/mapek/knowledge"
)

func TestTheTariffIsReportedOnlyWhenThereIsNews(t *testing.T) {
	folder := t.TempDir()
	save := func(text string) {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "prices.csv"), []byte(text), 0o600))
	}
	settings, err := config.Parse(filepath.Join(folder, "site.yaml"), []byte("tariff: {files: [prices.csv]}"))
	require.NoError(t, err)
	now := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	sensor := newTariffSensor(settings.Tariff, zerolog.Nop())
	sensor.now = func() time.Time { return now }
	// turns takes enough of them for a changed file to hold still, and counts their events.
	turns := func() (events int, err error) {
		for range 3 {
			err = sensor.turn(t.Context(), func(batch []knowledge.Event) error {
				events += len(batch)
				return nil
			})
		}
		return events, err
	}
	for _, step := range []struct {
		name    string
		change  func()
		events  int
		trouble string
	}{
		{"no file", func() {}, 0, "prices.csv: no such file"},
		{"a file", func() { save("date,price\n2026-03-02,1\n2026-03-03,2\n") }, 1, ""},
		{"later that day", func() { now = now.Add(time.Hour) }, 0, ""},
		{"a bad file", func() { save("date,price (EUR)\n2026-03-02,1\n") }, 0, "give price_per: kWh"},
		{"the next day", func() { now = now.Add(24 * time.Hour) }, 1, "keeps the rates that it has"},
		{"a mended file", func() { save("date,price\n2026-03-02,10\n2026-03-03,2\n") }, 1, ""},
		{"the lease comes back", sensor.follower().Rest, 1, ""},
		{"past its end", func() { now = now.Add(24 * time.Hour) }, 1, "ran out at 2026-03-04 00:00 UTC"},
	} {
		step.change()
		events, err := turns()
		assert.Equal(t, step.events, events, step.name)
		if step.trouble == "" {
			assert.NoError(t, err, step.name)
		} else {
			assert.ErrorContains(t, err, step.trouble, step.name)
		}
	}
}
